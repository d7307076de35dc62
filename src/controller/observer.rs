//! Keeps a `State` in step with a hub: starts the watches that it needs, and knows which of them can be trusted.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use tokio::{
    sync::{Notify, mpsc, watch},
    time::{Interval, MissedTickBehavior},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    hub::{Hub, HubError},
    metrics::Metrics,
    state::{Relist, Sight, State},
    watch::{Collection, Signal, Watch},
};
use crate::{
    api::{Text, kinds::HubKind, rollup::Source},
    report::{Pool, RuledKinds},
    source::{
        clusternet::NAMESPACE_LABEL,
        events::{Driver, Link, Notice},
        kubefleet::LATEST_SNAPSHOT,
    },
};

/// Failures in a row after which a watch counts as failing, rather than as hiccuping.
const FAILING_AFTER: usize = 3;

/// What to watch.
#[derive(Clone, Default)]
pub struct Scope {
    /// The namespaces of Subscriptions: `None` for no Subscriptions at all, empty for all.
    pub namespaces: Option<Vec<String>>,
    pub reserved_namespace: String,
    pub rollups: Rollups,
    pub events: Option<Arc<Driver>>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Rollups {
    #[default]
    None,
    All,
    /// Starts no driver that this one does not need.
    Named(Text),
}

enum Message {
    Watch(u64, Signal),
    Events(Notice),
}

impl From<Notice> for Message {
    fn from(notice: Notice) -> Self {
        Self::Events(notice)
    }
}

struct Running {
    /// Tells its signals from those of a watch that it replaced.
    id: u64,
    sight: Sight,
    failures: usize,
    has_listed: bool,
    blind_since: Option<Timestamp>,
    error: Option<HubError>,
    listing: Option<Relist>,
    relist: Arc<Notify>,
    is_relist_asked: bool,
    _task: AbortOnDropHandle<()>,
}

pub struct Observer {
    pub state: State,
    pub(super) metrics: Arc<Metrics>,
    hub: Hub,
    scope: Scope,
    watches: BTreeMap<Collection, Running>,
    next_id: u64,
    ruled: RuledKinds,
    driver: Option<AbortOnDropHandle<()>>,
    expected: watch::Sender<BTreeSet<Text>>,
    sender: mpsc::Sender<Message>,
    receiver: mpsc::Receiver<Message>,
    tick: Interval,
}

impl Observer {
    pub fn new(hub: Hub, scope: Scope, state: State) -> Self {
        let (sender, receiver) = mpsc::channel(32);
        let mut tick = tokio::time::interval(Duration::from_millis(500));
        tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (metrics, watches, ruled, expected) = Default::default();
        let mut observer = Self {
            state,
            metrics,
            hub,
            scope,
            watches,
            next_id: 0,
            ruled,
            driver: None,
            expected,
            sender,
            receiver,
            tick,
        };
        observer.align();
        observer
    }

    /// Waits for news and applies it. Safe to cancel.
    pub async fn step(&mut self) {
        tokio::select! {
            Some(message) = self.receiver.recv() => {
                self.handle(message);
                while let Ok(message) = self.receiver.try_recv() {
                    self.handle(message);
                }
            }
            _ = self.tick.tick() => {
                self.confirm_silences();
                self.state.end_rebindings(Timestamp::now());
            }
        }
        if self.state.take_needs_changed() {
            self.align();
        }
    }

    /// Steps until every watch has listed or failed. A hub that is only busy, as after a change to a CRD, gets a few tries.
    pub async fn settle(&mut self) {
        let is_busy = |error: &HubError| matches!(error.code(), Some(410 | 429 | 500..));
        let may_come = |watch: &Running| {
            watch.error.as_ref().map_or(!watch.has_listed, |error| is_busy(error) && watch.failures < 2 * FAILING_AFTER)
        };
        while self.watches.values().any(may_come) {
            self.step().await;
        }
    }

    /// The last error of each watch that has never listed.
    pub fn start_errors(&self) -> impl Iterator<Item = (HubKind, &HubError)> {
        let unlisted = self.watches.iter().filter(|(_, watch)| !watch.has_listed);
        unlisted.filter_map(|(collection, watch)| Some((collection.kind, watch.error.as_ref()?)))
    }

    pub fn has_reached_hub(&self) -> bool {
        self.watches.values().any(|watch| watch.has_listed)
    }

    /// Why this process cannot do its job yet, or any more.
    pub fn unreadiness(&self) -> Option<String> {
        self.watches.iter().find_map(|(Collection { kind, .. }, watch)| match &watch.sight {
            Sight::Failing(error) => Some(format!("cannot watch {kind}: {error}")),
            _ if !watch.has_listed => Some(format!("still listing {kind}")),
            _ => None,
        })
    }

    fn wanted(&self) -> BTreeSet<Collection> {
        let collection = |kind: HubKind, namespace: &str, labels: &str| Collection {
            kind,
            namespace: namespace.into(),
            labels: labels.into(),
        };
        let mut wanted = BTreeSet::from([collection(HubKind::HealthRule, "", "")]);
        if let Some(namespaces) = &self.scope.namespaces {
            let own = if namespaces.is_empty() {
                String::new()
            } else {
                format!("{NAMESPACE_LABEL} in ({})", namespaces.join(","))
            };
            for kind in HubKind::CLUSTERNET {
                match kind {
                    HubKind::Subscription if !namespaces.is_empty() => {
                        wanted.extend(namespaces.iter().map(|name| collection(kind, name, "")))
                    }
                    HubKind::Description | HubKind::HelmRelease => wanted.extend([collection(kind, "", &own)]),
                    HubKind::Manifest => wanted.extend([collection(kind, &self.scope.reserved_namespace, "")]),
                    _ => wanted.extend([collection(kind, "", "")]),
                }
            }
        }
        if self.scope.rollups != Rollups::None {
            wanted.insert(collection(HubKind::StatusRollup, "", ""));
        }
        let is_wanted = |name: &Text| !matches!(&self.scope.rollups, Rollups::Named(only) if only != name);
        let sources: BTreeSet<Source> = self
            .state
            .rollups()
            .filter(|(key, _)| is_wanted(&key.name))
            .map(|(_, rollup)| rollup.selection.source)
            .collect();
        for kind in sources.into_iter().flat_map(HubKind::of_source) {
            let is_snapshot = matches!(kind, HubKind::FleetClusterSnapshot | HubKind::FleetSnapshot);
            wanted.insert(collection(
                *kind,
                "",
                &if is_snapshot { format!("{LATEST_SNAPSHOT}=true") } else { String::new() },
            ));
        }
        wanted
    }

    /// Starts and stops watches to match what rollups and rules now need.
    fn align(&mut self) {
        let (wanted, ruled, now) = (self.wanted(), self.state.rules().ruled_built_in_kinds(), Timestamp::now());
        // A new rule for a built-in kind needs specs that were not kept, so the reports are read again.
        let needs_more = !ruled.is_subset(&self.ruled);
        if needs_more {
            self.ruled = ruled;
            self.driver = None;
        }
        for (collection, _) in self.watches.extract_if(.., |collection, _| !wanted.contains(collection)) {
            self.state.finish_relist(Relist::new(collection.kind, &collection.namespace), now);
            self.metrics.watch_stopped(collection.kind);
        }
        for collection in wanted {
            if !self.watches.contains_key(&collection) || (needs_more && collection.kind.carries_reports()) {
                self.start(collection);
            }
        }
        if let Some(driver) = self.scope.events.clone().filter(|_| self.driver.is_none()) {
            self.state.restart_events();
            self.driver = Some(AbortOnDropHandle::new(tokio::spawn(driver.run(
                self.ruled.clone(),
                self.expected.subscribe(),
                self.sender.clone(),
            ))));
        }
        self.expected.send_replace(self.state.expected_event_clusters());
    }

    fn start(&mut self, collection: Collection) {
        self.next_id += 1;
        let (id, relist) = (self.next_id, Arc::new(Notify::new()));
        let watch = Watch {
            hub: self.hub.clone(),
            collection: collection.clone(),
            pool: Pool::new(self.ruled.clone()),
            relist: relist.clone(),
            sink: self.sender.clone(),
            wrap: Box::new(move |signal| Message::Watch(id, signal)),
        };
        self.state.set_sight(collection.kind, Sight::Blurred);
        let _task = AbortOnDropHandle::new(tokio::spawn(watch.run()));
        let running = Running {
            id,
            sight: Sight::Blurred,
            failures: 0,
            has_listed: false,
            blind_since: None,
            error: None,
            listing: None,
            relist,
            is_relist_asked: false,
            _task,
        };
        self.watches.insert(collection, running);
    }

    /// Silence may be our watch's rather than the cluster's, so a fresh list must confirm it.
    fn confirm_silences(&mut self) {
        for (collection, watch) in self.watches.iter_mut().filter(|(collection, _)| collection.kind.is_cluster()) {
            if !watch.is_relist_asked
                && watch.sight == Sight::Clear
                && self.state.has_overdue_cluster(collection.kind, Timestamp::now())
            {
                watch.is_relist_asked = true;
                watch.relist.notify_one();
            }
        }
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Watch(id, signal) => self.handle_signal(id, signal, Timestamp::now()),
            Message::Events(Notice::Counted(outcome, count)) => self.metrics.count_events(outcome, count),
            Message::Events(notice) => {
                if let Notice::Link(link) = &notice {
                    self.metrics.set_connected(!matches!(link, Link::Down(_)));
                }
                self.state.apply_notice(notice);
            }
        }
    }

    fn handle_signal(&mut self, id: u64, signal: Signal, now: Timestamp) {
        let Some((collection, watch)) = self.watches.iter_mut().find(|(_, watch)| watch.id == id) else { return };
        let (kind, fresh_list) = (collection.kind, || Relist::new(collection.kind, &collection.namespace));
        match signal {
            Signal::Listing => return watch.listing = Some(fresh_list()),
            Signal::Changes(changes) => {
                for (key, item) in changes {
                    watch.listing.iter_mut().for_each(|listing| listing.saw(&key));
                    self.state.apply(kind, key, item, now);
                }
                return;
            }
            Signal::Listed(as_of) => {
                self.state.finish_relist(watch.listing.take().unwrap_or_else(fresh_list), now);
                watch.recover(kind, Sight::Clear, &mut self.state, now);
                self.state.confirm_clusters(kind, as_of);
            }
            Signal::Resumed => watch.recover(kind, Sight::Clear, &mut self.state, now),
            Signal::Absent if watch.sight == Sight::Absent => return,
            Signal::Absent => {
                warn_absent(kind);
                self.state.finish_relist(fresh_list(), now);
                watch.recover(kind, Sight::Absent, &mut self.state, now);
            }
            Signal::Failed(error) => {
                self.metrics.count_watch_error(kind);
                watch.fail(kind, error, now);
            }
        }
        let sights =
            self.watches.iter().filter(|(collection, _)| collection.kind == kind).map(|(_, watch)| &watch.sight);
        let worst = sights.max().cloned().unwrap_or(Sight::Clear);
        self.metrics.set_watch_stale(kind, !worst.is_trusted());
        self.state.set_sight(kind, worst);
    }
}

impl Running {
    fn recover(&mut self, kind: HubKind, sight: Sight, state: &mut State, now: Timestamp) {
        if matches!(self.sight, Sight::Failing(_)) {
            tracing::info!(%kind, "watching again");
        }
        if let Some(since) = self.blind_since.take() {
            state.excuse_silence(kind, since, now);
        }
        (self.sight, self.failures, self.has_listed, self.error, self.is_relist_asked) = (sight, 0, true, None, false);
    }

    fn fail(&mut self, kind: HubKind, error: HubError, now: Timestamp) {
        self.failures += 1;
        self.blind_since.get_or_insert(now);
        if self.failures == FAILING_AFTER {
            tracing::warn!(%kind, %error, "cannot watch; nothing that depends on it is written until it recovers");
        }
        // The first cause stays, so that a status that quotes it is written once.
        self.sight = match &self.sight {
            Sight::Failing(cause) => Sight::Failing(cause.clone()),
            _ if self.failures >= FAILING_AFTER || error.code() == Some(403) => Sight::Failing(error.to_string()),
            _ => Sight::Blurred,
        };
        self.error = Some(error);
    }
}

fn warn_absent(kind: HubKind) {
    match kind {
        HubKind::Subscription => {
            tracing::warn!("the CRD {kind} is not installed; install Clusternet, or ignore this on another kind of hub")
        }
        HubKind::StatusRollup => {
            tracing::warn!("statusfold's own CRDs are not installed; run `statusfold crds install`")
        }
        _ => tracing::debug!(%kind, "not installed"),
    }
}
