//! Works, and what their owners want → the view to fold.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    feeds::Feeds,
    intent::{Intent, Surroundings},
    parts::Parts,
    source::WorkSource,
    work::{Work, Works},
};
use crate::{
    api::{Reason, Text, object::Key},
    engine::{Application, Request, Role},
    fold::{IntendedClusters, Member, Problem, Tracker, View},
    report::Verdict,
};

pub fn view<'a, S: WorkSource>(
    source: &S,
    all: &'a Works,
    parts: &Parts<'a>,
    request: Request<'a>,
    tracker: &mut Tracker,
) -> View<'a> {
    let intents = intents_of(source, all, parts, request, tracker);
    let mut awaited = BTreeSet::new();
    let mut remembered = Vec::new();
    if let (Some(events), Some((known, previous))) = (source.events(), request.awaited) {
        awaited.extend(known.iter().filter(|name| !events.is_listed && !events.answered.contains(*name)));
        remembered.extend(previous.aggregated_statuses.iter().map(|feed| &feed.id).filter(|_| !awaited.is_empty()));
    }

    let mut by_cluster: BTreeMap<&Text, Vec<&Work>> = BTreeMap::new();
    for work in parts.works.iter().filter(|work| is_wanted(work, &intents)) {
        by_cluster.entry(&work.cluster).or_default().push(work);
    }
    // Neither a rollout that is under way nor a half-finished resync may shrink the denominator.
    let intended = intents.values().flat_map(|intent| intent.clusters.iter().flatten());
    let seen: BTreeSet<&Text> = by_cluster.keys().chain(&awaited).copied().chain(intended).collect();
    let names: Vec<&Text> =
        if request.listed.is_empty() { seen.iter().copied().collect() } else { request.listed.iter().collect() };
    let works: Vec<Vec<&Work>> = names.iter().map(|name| by_cluster.remove(name).unwrap_or_default()).collect();

    let needs_probe = S::INFO.kind_for(Role::Cluster).is_none() && source.events().is_none();
    let mut fleet = IntendedClusters::default();
    for (name, works) in names.iter().zip(&works) {
        let outage = outage::<S>(all, name, !works.is_empty());
        let turned_at = all.clusters.get(&Key::new("", name)).and_then(|cluster| cluster.turned_at);
        fleet.members.push(Member { outage, turned_at, needs_probe, ..Member::named(name) });
    }
    if request.listed.is_empty() {
        let lost: BTreeSet<&Text> = intents.values().flat_map(|intent| &intent.lost).collect();
        fleet.lost = lost.difference(&seen).copied().cloned().collect();
        fleet.unnamed =
            intents.values().map(|intent| intent.shortfall).max().unwrap_or(0).saturating_sub(fleet.lost.len());
    }
    let is_empty = seen.is_empty() && intents.values().all(|intent| intent.clusters.is_none());
    // What cannot be placed at all says more than what is still being scheduled.
    let blockers = intents.values().filter_map(|intent| intent.blocker.as_ref());
    let of_owners = blockers.min_by_key(|problem| problem.reason == Reason::AwaitingSchedule).cloned();
    fleet.blocker = of_owners.or_else(|| is_empty.then(|| nothing_found(source, request.application)));
    fleet.is_scaled_to_zero = fleet.total() == 0 && intents.values().any(|intent| intent.is_scaled_to_zero);

    let idle = intents.values().filter(|intent| intent.is_scaled_to_zero);
    fleet.idle_revisions = idle.flat_map(|intent| intent.revisions.clone()).collect();
    let feeds = Feeds {
        outage: outage::<S>,
        relays: S::RELAYS,
        all,
        listed: request.listed,
        awaited: &awaited,
        remembered: &remembered,
        names: &names,
        works: &works,
        intents: &intents,
    }
    .build(tracker);
    View { fleet, feeds }
}

/// A cluster that has no work, and is unknown to the hub, is simply waited for.
fn outage<S: WorkSource>(all: &Works, name: &Text, has_works: bool) -> Option<Verdict> {
    let kind = S::INFO.kind_for(Role::Cluster)?;
    let clusters = &all.clusters;
    match clusters.get(&Key { namespace: Text::default(), name: name.clone() }) {
        Some(cluster) => clusters.outage(cluster).or_else(|| S::RELAYS?.outage(name, &all.leases)),
        None if has_works => {
            Some(Verdict::unknown(Reason::ClusterMissing, format!("the cluster has no {}", kind.names.kind)))
        }
        None => None,
    }
}

fn nothing_found(source: &impl WorkSource, application: &Application) -> Problem {
    if application.is_selection() {
        Problem::new(Reason::NoMatchingWorks, "no work matches the selector or workName")
    } else {
        Problem::target_missing(&source.nesting().id(application))
    }
}

fn intents_of(
    source: &impl WorkSource,
    all: &Works,
    parts: &Parts,
    request: Request,
    tracker: &mut Tracker,
) -> BTreeMap<Application, Intent> {
    let selected: BTreeSet<_> = parts.works.iter().map(|work| (work.owner.as_ref(), &work.cluster)).collect();
    let mut intents = BTreeMap::new();
    for owner in &parts.owners {
        let surroundings = Surroundings {
            watches: request.world.watches,
            application: request.application,
            owners: &parts.owners,
            is_selected: parts.selected.contains(owner),
            works: all.of(owner).collect(),
            clusters: &all.clusters,
            timer: &mut tracker.timer,
        };
        let mut intent = source.intent(owner, surroundings);
        // A selector may leave out some of an owner's clusters on purpose. An empty work shows no such purpose, since
        // it may have lost its labels with its manifests.
        let filled = all.of(owner).filter(|work| !work.report.resources.is_empty() && !parts.whole.contains(owner));
        for work in filled.filter(|work| !selected.contains(&(Some(owner), &work.cluster))) {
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
