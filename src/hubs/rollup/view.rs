//! Works, and what their owners want → the view to fold.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Intent, Work, feeds::Feeds, source::SourceTrouble};
use crate::{
    api::{Reason, Text, gate::Source, object::Key, status::ResourceId},
    fold::{Fleet, Member, Problem, Tracker, View},
    hubs::{Application, ApplicationKind, Hub, Index, Role},
    report::{Digest, Verdict},
};

/// What to fold.
pub struct Scope<'a> {
    pub source: Source,
    /// Of the application, unless works were selected.
    pub kind: Option<&'static ApplicationKind>,
    pub works: Vec<&'a Work>,
    /// The owners of those works, and any that have none yet.
    pub owners: BTreeSet<Application>,
    /// The clusters that must run the application; if there are none, the hub decides.
    pub listed: &'a [Text],
    /// Clusters that had works before a restart and have not answered since, and the feeds that they then had.
    pub awaited: BTreeSet<&'a Text>,
    pub remembered: Vec<&'a ResourceId>,
    /// What to say if there is neither a work nor an owner.
    pub if_empty: Problem,
}

impl<'a> Scope<'a> {
    pub fn of_application(index: &'a Index, application: &Application, source: Source) -> Self {
        let owners =
            if index.find(application).is_some() { index.intents(source).parts(application) } else { BTreeSet::new() };
        let works = owners.iter().flat_map(|owner| index.works(source).of(owner)).collect();
        let if_empty = Problem::target_missing(&index.id_of(application));
        Self {
            source,
            kind: Some(application.kind),
            works,
            owners,
            listed: &[],
            awaited: BTreeSet::new(),
            remembered: Vec::new(),
            if_empty,
        }
    }

    /// Adds the owners of selected works, and what those depend on.
    pub fn of_selected(
        index: &'a Index,
        source: Source,
        mut works: Vec<&'a Work>,
        mut owners: BTreeSet<Application>,
    ) -> Self {
        let with_works: BTreeSet<&Application> = works.iter().filter_map(|work| work.owner.as_ref()).collect();
        owners.extend(with_works.iter().copied().cloned());
        let owners: BTreeSet<Application> =
            owners.iter().flat_map(|owner| index.intents(source).parts(owner)).collect();
        for owner in owners.iter().filter(|owner| !with_works.contains(owner)) {
            works.extend(index.works(source).of(owner));
        }
        let if_empty = Problem::new(Reason::NoMatchingWorks, "no work matches the selector or workName");
        Self {
            source,
            kind: None,
            works,
            owners,
            listed: &[],
            awaited: BTreeSet::new(),
            remembered: Vec::new(),
            if_empty,
        }
    }
}

/// `None` while the source is still being listed.
pub fn view<'a>(index: &'a Index, scope: Scope<'a>, tracker: &mut Tracker) -> Option<View<'a>> {
    let trouble =
        SourceTrouble::of(index, scope.source, scope.owners.iter().map(|owner| owner.kind).chain(scope.kind))?;
    let intents = intents_of(index, &scope, tracker);

    let mut by_cluster: BTreeMap<&Text, Vec<&Work>> = BTreeMap::new();
    for work in scope.works.iter().filter(|work| is_wanted(work, &intents)) {
        by_cluster.entry(&work.cluster).or_default().push(work);
    }
    // Neither a rollout that is under way nor a half-finished resync may shrink the denominator.
    let intended = intents.values().flat_map(|intent| intent.clusters.iter().flatten());
    let seen: BTreeSet<&Text> = by_cluster.keys().chain(&scope.awaited).copied().chain(intended).collect();
    let names: Vec<&Text> =
        if scope.listed.is_empty() { seen.iter().copied().collect() } else { scope.listed.iter().collect() };
    let works: Vec<Vec<&Work>> = names.iter().map(|name| by_cluster.remove(name).unwrap_or_default()).collect();

    let mut fleet = Fleet::default();
    for (name, works) in names.iter().zip(&works) {
        let outage = trouble.outage.clone().or_else(|| outage(index, scope.source, name, !works.is_empty()));
        fleet.members.push(Member {
            key: Digest::of(&***name),
            name: (*name).clone(),
            label: (*name).clone(),
            id: None,
            outage,
        });
    }
    if scope.listed.is_empty() {
        let lost: BTreeSet<&Text> = intents.values().flat_map(|intent| &intent.lost).collect();
        fleet.lost = lost.difference(&seen).copied().cloned().collect();
        fleet.unnamed =
            intents.values().map(|intent| intent.shortfall).max().unwrap_or(0).saturating_sub(fleet.lost.len());
    }
    let is_empty = seen.is_empty() && intents.values().all(|intent| intent.clusters.is_none());
    // What cannot be placed at all says more than what is still being scheduled.
    let blockers = intents.values().filter_map(|intent| intent.blocker.as_ref());
    let of_owners = blockers.min_by_key(|problem| problem.reason == Reason::AwaitingSchedule).cloned();
    fleet.blocker = trouble.blocker.or(of_owners).or_else(|| is_empty.then(|| scope.if_empty.clone()));
    fleet.is_scaled_to_zero = fleet.total() == 0 && intents.values().any(|intent| intent.is_scaled_to_zero);

    let feeds = Feeds { index, scope: &scope, names: &names, works: &works, intents: &intents }.build(tracker);
    Some(View { fleet, feeds })
}

fn intents_of(index: &Index, scope: &Scope, tracker: &mut Tracker) -> BTreeMap<Application, Intent> {
    let all = index.works(scope.source);
    let selected: BTreeSet<_> = scope.works.iter().map(|work| (work.owner.as_ref(), &work.cluster)).collect();
    let mut intents = BTreeMap::new();
    for owner in &scope.owners {
        let context =
            Context { index, works: all.of(owner).collect(), clusters: &all.clusters, timer: &mut tracker.timer };
        let mut intent = index.intents(scope.source).intent(owner, context);
        // A selector may pick some of an owner's clusters on purpose.
        for work in all.of(owner).filter(|work| !selected.contains(&(Some(owner), &work.cluster))) {
            intent.lost.retain(|name| *name != work.cluster);
            if let Some(clusters) = &mut intent.clusters {
                clusters.remove(&work.cluster);
            }
        }
        intents.insert(owner.clone(), intent);
    }
    intents
}

/// A work that the hub is taking away is no part of the application.
fn is_wanted(work: &Work, intents: &BTreeMap<Application, Intent>) -> bool {
    let intended = work.owner.as_ref().and_then(|owner| intents.get(owner)?.clusters.as_ref());
    !work.is_deleting && intended.is_none_or(|clusters| clusters.contains(&work.cluster))
}

/// A cluster that has no work, and is unknown to the hub, is simply waited for.
pub(super) fn outage(index: &Index, source: Source, name: &Text, has_works: bool) -> Option<Verdict> {
    let kind = Hub::Works(source).kind_for(Role::Cluster)?;
    let clusters = &index.works(source).clusters;
    match clusters.get(&Key { namespace: Text::default(), name: name.clone() }) {
        Some(cluster) => clusters.outage(cluster),
        None if has_works => {
            Some(Verdict::unknown(Reason::ClusterMissing, format!("the cluster has no {}", kind.names.kind)))
        }
        None => None,
    }
}
