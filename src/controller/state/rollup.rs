//! The rollup reconciler: selects works, and builds the same view of them that a Subscription gets.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use kube::core::SelectorExt;

use super::{
    Sight, State, Target,
    index::set_in,
    rollup_feeds::{Expected, Feeds},
};
use crate::{
    api::{Text, kinds::HubKind, object::Key, rollup::Source},
    fold::{IGNORE_HEALTH, MIN_HEALTHY, Member, Policy, Problem, View},
    report::{Digest, Verdict},
    source::{
        Owner, Rollup, Selection, Work,
        events::{Link, Notice, resource_id},
    },
};

/// More names than this are not stored.
const MAX_KNOWN_CLUSTERS: usize = 5000;

impl State {
    pub(super) fn set_rollup(&mut self, key: &Key, mut new: Option<Rollup>) {
        let target = Target::new(HubKind::StatusRollup, key);
        let old = self.index.rollups.remove(key);
        let needs_look =
            self.remember(&target, old.as_ref().map(|old| &old.stored), new.as_mut().map(|new| &mut new.stored));
        let is_same = old.as_ref().map(|old| &old.selection) == new.as_ref().map(|new| &new.selection);
        if !is_same {
            self.index.selected.remove(key);
            let selection = new.as_ref().map(|new| &new.selection);
            let works = selection.and_then(|selection| self.index.works.get(&selection.source)).into_iter().flatten();
            let selected: BTreeMap<_, _> = works
                .filter(|(id, work)| selection.is_some_and(|s| self.selects(s, id, work)))
                .map(|(id, work)| (id.clone(), work.clone()))
                .collect();
            self.index.selected.extend((!selected.is_empty()).then(|| (key.clone(), selected)));
        }
        // An edit of the spec is how a user says to stop waiting for a cluster that is gone for good.
        if old.zip(new.as_ref()).is_some_and(|(old, new)| old.stored.generation != new.stored.generation) {
            self.memories.get_mut(&target).into_iter().for_each(|memory| memory.awaited.clear());
        }
        self.index.rollups.extend(new.map(|new| (key.clone(), new)));
        self.needs_changed |=
            needs_look || !is_same || self.memories.get(&target).is_some_and(|memory| !memory.has_folded);
        if needs_look || !is_same {
            self.changed.insert(target);
        }
    }

    fn selects(&self, selection: &Selection, key: &Key, work: &Work) -> bool {
        let source_id = self.config.source_id.as_deref().filter(|_| selection.source == Source::CloudEvents);
        let is_named = |name: &String| {
            **name == *work.name
                || source_id.is_some_and(|source| resource_id(source, &work.cluster, name) == *key.name)
        };
        let Ok(selector) = &selection.selector else { return false };
        let selector = selector.as_ref().filter(|selector| !selector.selects_all());
        // Names can be generated, so the name decides only where labels cannot.
        match selection.work_name.as_ref().filter(|_| selector.is_none() || !work.has_own_labels()) {
            Some(name) => is_named(name),
            None => selector.is_none_or(|selector| work.labels.as_ref().is_some_and(|labels| selector.matches(labels))),
        }
    }

    pub(super) fn set_work(&mut self, source: Source, key: &Key, new: Option<Arc<Work>>) {
        let old = set_in(&mut self.index.works, source, key.clone(), new.clone());
        if old == new {
            return;
        }
        let rollups = self.index.rollups.iter().filter(|(_, rollup)| rollup.selection.source == source);
        let choices: Vec<_> = rollups
            .map(|(name, rollup)| (name.clone(), new.clone().filter(|work| self.selects(&rollup.selection, key, work))))
            .collect();
        for (name, selected) in choices {
            let (target, is_selected) = (Target::new(HubKind::StatusRollup, &name), selected.is_some());
            let was_selected = set_in(&mut self.index.selected, name, key.clone(), selected);
            if let Some((gone, memory)) =
                was_selected.as_ref().filter(|_| !is_selected).zip(self.memories.get_mut(&target))
            {
                memory.awaited.remove(&gone.cluster);
            }
            if is_selected || was_selected.is_some() {
                self.changed.insert(target);
            }
        }
    }

    pub(super) fn set_owner(&mut self, kind: HubKind, key: Key, new: Option<Owner>) {
        if set_in(&mut self.index.owners, kind, key, new.clone()) != new {
            self.all_changed.insert(HubKind::StatusRollup);
        }
    }

    pub fn apply_notice(&mut self, notice: Notice) {
        match notice {
            Notice::Work(key, work) => return self.set_work(Source::CloudEvents, &key, work),
            Notice::Answered(cluster) => drop(self.answered.insert(cluster)),
            Notice::Link(link) => self.link = link,
            Notice::Counted(..) => return,
        }
        self.all_changed.insert(HubKind::StatusRollup);
    }

    /// A new event driver knows nothing yet, so the clusters known so far are waited for.
    pub fn restart_events(&mut self) {
        let keys: Vec<Key> =
            self.index.works.get(&Source::CloudEvents).into_iter().flat_map(|works| works.keys().cloned()).collect();
        keys.iter().for_each(|key| self.set_work(Source::CloudEvents, key, None));
        for memory in self.memories.values_mut() {
            memory.awaited = memory.status.known_clusters.iter().cloned().collect();
        }
        self.answered.clear();
        self.link = Link::Starting;
    }

    pub fn expected_event_clusters(&self) -> BTreeSet<Text> {
        let rollups = self.index.rollups.values().filter(|rollup| rollup.selection.source == Source::CloudEvents);
        rollups
            .flat_map(|rollup| rollup.selection.clusters.iter().chain(&rollup.stored.status.known_clusters))
            .cloned()
            .collect()
    }

    /// `Err` while the source is still being listed; then, what rules out Ready and what makes every row Unknown.
    fn source_trouble(&self, source: Source) -> Result<(Option<Problem>, Option<Verdict>), Unlisted> {
        let cut_off = |reason: &'static str, message: String| {
            Ok((Some(Problem::new(reason, message)), Some(Verdict::unknown(reason, "its source cannot be read"))))
        };
        let kinds = HubKind::of_source(source);
        let worst = kinds.iter().map(|kind| (self.sight(*kind), kind)).max();
        match (source, &self.link, worst) {
            (Source::CloudEvents, Link::Absent, _) => {
                cut_off("SourceMissing", "statusfold runs without an event driver; set --work-driver".into())
            }
            (Source::CloudEvents, Link::Starting, _) | (.., Some((Sight::Blurred, _))) => Err(Unlisted),
            (Source::CloudEvents, Link::Down(error), _) => {
                cut_off("SourceUnavailable", format!("cut off from the event source: {error}"))
            }
            (Source::CloudEvents, Link::Resyncing, _) => {
                Ok((Some(Problem::new("Resyncing", "waiting for agents to answer a resync")), None))
            }
            (.., Some((Sight::Failing(error), kind))) => {
                cut_off("SourceUnavailable", format!("cannot watch {kind}: {error}"))
            }
            _ => match kinds.first().filter(|works| *self.sight(**works) == Sight::Absent) {
                Some(works) => {
                    Ok((Some(Problem::new("SourceMissing", format!("this hub does not serve {works}"))), None))
                }
                None => Ok((None, None)),
            },
        }
    }

    pub(super) fn rollup_view(&self, key: &Key) -> Option<View<'_>> {
        let (rollup, memory) =
            self.index.rollups.get(key).zip(self.memories.get(&Target::new(HubKind::StatusRollup, key)))?;
        let selection = &rollup.selection;
        let (trouble, blackout) = self.source_trouble(selection.source).ok()?;
        let mut by_cluster: BTreeMap<&Text, Vec<&Work>> = BTreeMap::new();
        for work in self.index.selected.get(key).into_iter().flat_map(BTreeMap::values) {
            by_cluster.entry(&work.cluster).or_default().push(work);
        }
        // A half-finished resync must not shrink the denominator.
        let is_events = selection.source == Source::CloudEvents;
        let awaited: BTreeSet<&Text> = memory
            .awaited
            .iter()
            .filter(|name| is_events && self.link != Link::Listed && !self.answered.contains(*name))
            .collect();
        let names: Vec<&Text> = match &selection.clusters[..] {
            [] => by_cluster.keys().chain(&awaited).copied().collect::<BTreeSet<_>>().into_iter().collect(),
            listed => listed.iter().collect(),
        };
        let works: Vec<&[&Work]> =
            names.iter().map(|name| by_cluster.get(name).map_or(&[][..], Vec::as_slice)).collect();
        let latest = self.latest_revisions(selection.source, &works);

        let is_awaited = names.iter().map(|name| awaited.contains(name)).collect();
        let expected = Expected {
            awaited: is_awaited,
            is_listed: !selection.clusters.is_empty(),
            short: short_owners(&by_cluster, &latest),
        };
        let feeds = Feeds::new(&works, expected, |work| self.doubt(selection.source, work, &latest));
        let remembered = memory.status.aggregated_statuses.iter().map(|feed| &feed.id).filter(|_| !awaited.is_empty());
        let invalid = selection
            .selector
            .as_ref()
            .err()
            .map(|error| Problem::new("InvalidSelector", format!("the selector is invalid: {error}")));
        let unmatched = (by_cluster.is_empty() && awaited.is_empty())
            .then(|| Problem::new("NoMatchingWorks", "no work matches the selector or workName"));
        let owed = latest.values().map(|owner| owner.clusters).max().filter(|_| selection.clusters.is_empty());
        let min_healthy = selection.min_healthy.as_deref().or(selection.annotations[MIN_HEALTHY].as_str());
        let member = |(name, works): (&&Text, &&[&Work])| {
            let outage = blackout.clone().or_else(|| self.cluster_outage(selection.source, name, !works.is_empty()));
            Member { key: Digest::of(&***name), name: (*name).clone(), label: (*name).clone(), id: None, outage }
        };
        Some(View {
            generation: rollup.stored.generation,
            policy: Policy::parse(min_healthy, selection.annotations[IGNORE_HEALTH].as_str()),
            obstacle: invalid.or(trouble).or(unmatched),
            members: names.iter().zip(&works).map(member).collect(),
            unnamed: owed.unwrap_or(0).saturating_sub(names.len()),
            feeds: feeds.finish(remembered),
            known_clusters: names
                .iter()
                .filter(|_| is_events)
                .take(MAX_KNOWN_CLUSTERS)
                .map(|name| (*name).clone())
                .collect(),
            room: memory.room(&rollup.stored),
            ..View::default()
        })
    }

    /// A cluster that is only named in the rollup, and unknown to the hub, is simply waited for.
    fn cluster_outage(&self, source: Source, name: &Text, has_works: bool) -> Option<Verdict> {
        let kind = *HubKind::of_source(source).iter().find(|kind| kind.is_cluster())?;
        match self.index.cluster(kind, &Key { namespace: Text::default(), name: name.clone() }) {
            Some(cluster) => self.outage(kind, cluster),
            None => has_works
                .then(|| Verdict::unknown("ClusterMissing", format!("the cluster has no {}", kind.names().kind))),
        }
    }

    /// The newest that is known of each owner of these works: from the owner itself, or else from another work.
    fn latest_revisions<'a>(&'a self, source: Source, works: &[&[&'a Work]]) -> HashMap<&'a Key, &'a Owner> {
        let mut latest: HashMap<&Key, &Owner> = HashMap::new();
        for made_by in works.iter().copied().flatten().filter_map(|work| work.made_by.as_ref()) {
            let known = latest.entry(&made_by.key).or_insert(made_by);
            if made_by.number() > known.number() {
                *known = made_by;
            }
        }
        let mut owned: HashMap<&Key, &Owner> =
            latest.iter().filter(|(_, owner)| owner.number().is_some()).map(|(key, owner)| (*key, *owner)).collect();
        for owner in
            HubKind::of_source(source).iter().filter_map(|kind| self.index.owners.get(kind)).flat_map(BTreeMap::values)
        {
            if latest.contains_key(&owner.key)
                && owned.get(&owner.key).is_none_or(|known| known.number() <= owner.number())
            {
                owned.insert(&owner.key, owner);
            }
        }
        owned
    }

    fn doubt(&self, source: Source, work: &Work, latest: &HashMap<&Key, &Owner>) -> Option<Verdict> {
        let host = work.host.as_ref().and_then(|host| Some((host, self.cluster_outage(source, host, true)?)));
        let host = host
            .map(|(host, outage)| Verdict::unknown(&outage.reason, format!("hosted in {host}: {}", outage.message)));
        let is_behind = work
            .made_by
            .as_ref()
            .is_some_and(|made_by| latest.get(&made_by.key).is_some_and(|owner| made_by.is_behind(owner)));
        let behind =
            is_behind.then(|| Verdict::progressing("AwaitingRollout", "the rollout has not reached this cluster yet"));
        host.or_else(|| work.doubt.clone()).or(behind)
    }
}

struct Unlisted;

/// The owners that want works in more clusters than have them.
fn short_owners<'a>(by_cluster: &BTreeMap<&Text, Vec<&Work>>, owners: &HashMap<&Key, &'a Owner>) -> Vec<&'a Key> {
    let served = |owner: &Owner| {
        by_cluster.values().filter(|works| works.iter().any(|work| work.is_made_by(&owner.key))).count()
    };
    owners
        .values()
        .filter(|owner| owner.clusters > 0 && served(owner) < owner.clusters)
        .map(|owner| &owner.key)
        .collect()
}
