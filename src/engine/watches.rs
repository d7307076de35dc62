//! The running watches: how far each can be believed, and which objects a list has shown to be gone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};

use super::{
    collection::Collection,
    kinds::{HubKind, Reduce, Role, WatchedKind},
    messages::{Effect, Note, WatchId},
    ours::is_essential,
    registry::Hubs,
    signal::{Signal, Update, WatchState},
};
use crate::{
    api::{HubError, object::Key},
    report::{Pool, RuledKinds},
};

/// Failures in a row after which a watch counts as failing.
const FAILING_AFTER: usize = 3;
const SLOW_LIST: SignedDuration = SignedDuration::from_secs(2);
/// Long enough for an API server to restart.
const LOST_AFTER: SignedDuration = SignedDuration::from_secs(15);

#[derive(Default)]
pub struct Watches {
    running: BTreeMap<WatchId, Watch>,
    last_id: WatchId,
    ruled: RuledKinds,
}

struct Watch {
    collection: Collection,
    reduce: Reduce,
    state: WatchState,
    has_listed: bool,
    is_relist_asked: bool,
    /// A hub that is always slow must not excuse a cluster for ever.
    was_list_slow: bool,
    failure: Option<FailureStreak>,
    /// Each object that the watch has named, and whether it has done so since its last list began.
    objects: HashMap<Key, bool>,
}

struct FailureStreak {
    since: Timestamp,
    count: usize,
    last: HubError,
}

/// What a signal means for the rest of the engine.
pub struct News {
    pub kind: WatchedKind,
    pub changes: Vec<Update>,
    /// The watch works again, after failing since then.
    pub unseen_since: Option<Timestamp>,
    pub listed_at: Option<Timestamp>,
    /// A source that cannot list starts from nothing.
    pub has_restarted: bool,
}

/// Why what we hold of a kind may not be what the hub holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Lapse {
    /// We have never been allowed to list it.
    Forbidden,
    Failing(HubError),
    Listing,
}

impl News {
    fn of(kind: &WatchedKind, changes: Vec<Update>) -> Self {
        Self { kind: kind.clone(), changes, unseen_since: None, listed_at: None, has_restarted: false }
    }
}

impl Watches {
    /// Starts and stops watches.
    pub fn align(
        &mut self,
        mut wanted: BTreeSet<Collection>,
        ruled: RuledKinds,
        hubs: &Hubs,
        effects: &mut Vec<Effect>,
    ) -> Vec<News> {
        // A new rule for a built-in kind needs specs that were not kept, so the reports are read again.
        let needs_specs = !ruled.is_subset(&self.ruled);
        if needs_specs {
            self.ruled = ruled;
        }
        let mut news = Vec::new();
        for (id, mut watch) in std::mem::take(&mut self.running) {
            let kind = &watch.collection.kind.clone();
            let is_wanted = wanted.remove(&watch.collection);
            if is_wanted && !(needs_specs && kind.spec.role == Role::Report) {
                self.running.insert(id, watch);
                continue;
            }
            effects.push(Effect::StopWatch(id));
            if !is_wanted {
                effects.push(Effect::Note(Note::WatchStopped(kind.clone())));
                news.push(News::of(kind, watch.remove_all()));
            } else if kind.spec.is_from_api() {
                self.start(watch.collection, watch.reduce, watch.objects, effects);
                news.push(News::of(kind, Vec::new()));
            } else {
                news.push(News { has_restarted: true, ..News::of(kind, watch.remove_all()) });
                self.start(watch.collection, watch.reduce, HashMap::new(), effects);
            }
        }
        for collection in wanted {
            let Some(reduce) = hubs.reducer(collection.kind.spec) else { continue };
            news.push(News::of(&collection.kind, Vec::new()));
            self.start(collection, reduce, HashMap::new(), effects);
        }
        news
    }

    fn start(
        &mut self,
        collection: Collection,
        reduce: Reduce,
        objects: HashMap<Key, bool>,
        effects: &mut Vec<Effect>,
    ) {
        self.last_id.0 += 1;
        effects.push(Effect::StartWatch {
            id: self.last_id,
            collection: collection.clone(),
            reduce,
            ruled: self.ruled.clone(),
        });
        let watch = Watch {
            collection,
            reduce,
            state: WatchState::Syncing,
            has_listed: false,
            is_relist_asked: false,
            was_list_slow: false,
            failure: None,
            objects,
        };
        self.running.insert(self.last_id, watch);
    }

    /// `None` for a watch that has been stopped.
    pub fn receive(&mut self, id: WatchId, signal: Signal, now: Timestamp, effects: &mut Vec<Effect>) -> Option<News> {
        let watch = self.running.get_mut(&id)?;
        let kind = &watch.collection.kind.clone();
        let mut news = News::of(kind, Vec::new());
        match signal {
            Signal::Changes(changes) => {
                watch.note(&changes);
                return Some(News::of(kind, changes));
            }
            Signal::Listing => watch.begin_list(),
            Signal::Listed(as_of) => {
                news.changes = watch.remove_unnamed();
                news.listed_at = Some(as_of);
                // A list that was slow to come shows that the hub was out of reach, though no call failed.
                let is_slow = now.duration_since(as_of) > SLOW_LIST;
                let hung_since = (is_slow && !watch.was_list_slow).then_some(as_of);
                watch.was_list_slow = is_slow;
                news.unseen_since = watch.recover(WatchState::Synced, effects).or(hung_since);
            }
            Signal::Resumed => news.unseen_since = watch.recover(WatchState::Synced, effects),
            Signal::NotInstalled => {
                if watch.state != WatchState::NotInstalled {
                    effects.push(Effect::Note(Note::NotInstalled(kind.clone())));
                }
                news.changes = watch.remove_all();
                watch.recover(WatchState::NotInstalled, effects);
            }
            Signal::Failed(error) => watch.fail(error, now, effects),
            Signal::CutOff(cause) => watch.state = WatchState::Refused(cause),
            Signal::Resyncing => watch.state = WatchState::Resyncing,
            Signal::Restarted => watch.state = WatchState::Syncing,
        }
        if kind.spec.is_from_api() {
            effects.push(Effect::Note(Note::WatchIsCurrent(kind.clone(), self.state_of(kind).is_current())));
        }
        Some(news)
    }

    /// The worst of the kind's watches.
    pub fn state_of(&self, kind: &WatchedKind) -> WatchState {
        let watches = self.running.values().filter(|watch| watch.collection.kind == *kind);
        watches.map(|watch| &watch.state).max().cloned().unwrap_or(WatchState::Unwatched)
    }

    /// Whether a new list of the kind can be asked for.
    pub fn can_relist(&self, kind: HubKind) -> bool {
        self.running.values().any(|watch| watch.collection.kind.spec == kind && watch.can_relist())
    }

    pub fn relist(&mut self, kind: HubKind, effects: &mut Vec<Effect>) {
        for (id, watch) in &mut self.running {
            if watch.collection.kind.spec == kind && watch.can_relist() {
                watch.is_relist_asked = true;
                effects.push(Effect::Relist(*id));
            }
        }
    }

    /// The event driver's trouble is reported on its rollups, and does not make the process unready.
    fn of_the_api(&self) -> impl Iterator<Item = &Watch> {
        self.running.values().filter(|watch| watch.collection.kind.spec.is_from_api())
    }

    /// A hub that is only busy, as after a change to a CRD, gets a few tries.
    pub fn have_settled(&self) -> bool {
        let has_settled = |watch: &Watch| match &watch.failure {
            Some(failure) => {
                !matches!(failure.last.code(), Some(410 | 429 | 500..)) || failure.count >= 2 * FAILING_AFTER
            }
            None => watch.has_listed && watch.state != WatchState::Syncing,
        };
        !self.running.is_empty() && self.of_the_api().all(has_settled)
    }

    pub fn start_errors(&self) -> impl Iterator<Item = (&WatchedKind, &HubError)> {
        let unlisted = self.of_the_api().filter(|watch| !watch.has_listed);
        unlisted.filter_map(|watch| Some((&watch.collection.kind, &watch.failure.as_ref()?.last)))
    }

    pub fn lapses(&self) -> BTreeMap<WatchedKind, Lapse> {
        let mut lapses = BTreeMap::new();
        for watch in self.of_the_api().filter(|watch| !watch.state.is_current()) {
            let lapse = match &watch.failure {
                Some(failure) if !watch.has_listed && failure.last.is_forbidden() => Lapse::Forbidden,
                Some(failure) => Lapse::Failing(failure.last.clone()),
                None => Lapse::Listing,
            };
            lapses.insert(watch.collection.kind.clone(), lapse);
        }
        lapses
    }

    pub fn has_any_listed(&self) -> bool {
        self.of_the_api().any(|watch| watch.has_listed)
    }

    /// Any other kind's trouble is reported on the applications that need it.
    fn essential(&self) -> impl Iterator<Item = &Watch> {
        self.of_the_api().filter(|watch| is_essential(watch.collection.kind.spec))
    }

    pub fn has_lost_any(&self) -> bool {
        self.essential().any(|watch| matches!(watch.state, WatchState::Lost(_)))
    }

    pub fn unreadiness(&self) -> Option<String> {
        self.essential().find_map(|watch| match watch.state.error() {
            Some(error) => Some(format!("cannot watch {}: {error}", watch.collection.kind)),
            _ if !watch.has_listed => Some(format!("still listing {}", watch.collection.kind)),
            _ => None,
        })
    }
}

impl Watch {
    fn can_relist(&self) -> bool {
        self.state == WatchState::Synced && !self.is_relist_asked
    }

    fn note(&mut self, updates: &[Update]) {
        for update in updates {
            if update.is_gone {
                self.objects.remove(&update.key);
            } else {
                self.objects.insert(update.key.clone(), true);
            }
        }
    }

    fn begin_list(&mut self) {
        for is_named in self.objects.values_mut() {
            *is_named = false;
        }
    }

    /// Objects that a list never names are gone, though no event said so.
    fn remove_unnamed(&mut self) -> Vec<Update> {
        let mut gone: Vec<Key> = self.objects.extract_if(|_, is_named| !*is_named).map(|(key, _)| key).collect();
        gone.sort();
        gone.into_iter()
            .map(|key| Update { key, change: (self.reduce)(None, &mut Pool::default()), is_gone: true })
            .collect()
    }

    fn remove_all(&mut self) -> Vec<Update> {
        self.begin_list();
        self.remove_unnamed()
    }

    /// Returns since when the watch had been failing.
    fn recover(&mut self, state: WatchState, effects: &mut Vec<Effect>) -> Option<Timestamp> {
        if self.state.error().is_some() && self.collection.kind.spec.is_from_api() {
            effects.push(Effect::Note(Note::WatchRecovered(self.collection.kind.clone())));
        }
        self.state = state;
        self.has_listed = true;
        self.is_relist_asked = false;
        self.failure.take().map(|failure| failure.since)
    }

    fn fail(&mut self, error: HubError, now: Timestamp, effects: &mut Vec<Effect>) {
        let (since, count) = self.failure.as_ref().map_or((now, 1), |failure| (failure.since, failure.count + 1));
        effects.push(Effect::Note(Note::WatchFailed(self.collection.kind.clone())));
        if count == FAILING_AFTER {
            effects.push(Effect::Note(Note::WatchKeepsFailing(self.collection.kind.clone(), error.clone())));
        }
        // The first cause stays, so that a status that quotes it is written once.
        self.state = match std::mem::replace(&mut self.state, WatchState::Syncing) {
            WatchState::Failing(cause) | WatchState::Refused(cause) if now.duration_since(since) >= LOST_AFTER => {
                WatchState::Lost(cause)
            }
            known @ (WatchState::Failing(_) | WatchState::Refused(_) | WatchState::Lost(_)) => known,
            _ if error.is_forbidden() => WatchState::Refused(error.to_string()),
            _ if count >= FAILING_AFTER => WatchState::Failing(error.to_string()),
            _ => WatchState::Syncing,
        };
        self.failure = Some(FailureStreak { since, count, last: error });
    }
}
