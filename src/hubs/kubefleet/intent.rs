//! What a placement wants: its clusters, and whether each has the wanted revision.

use std::collections::{BTreeSet, HashMap};

use super::{
    index::KubeFleet,
    kinds,
    placement::{Placement, Policy},
    run::Run,
};
use crate::{
    api::{Reason, Text, object::Key},
    engine::Application,
    fold::Problem,
    hubs::works::{Intent, Surroundings},
    report::Verdict,
};

pub fn of(index: &KubeFleet, owner: &Application, mut surroundings: Surroundings) -> Intent {
    let placement = index.placements.get(&owner.key);
    let mut intent = match placement {
        Some(placement) if placement.is_deleting => return Intent::terminating(owner.id()),
        Some(placement) if placement.policy == Policy::Unreadable => return Intent::unreadable(owner.id()),
        Some(placement) => clusters_of(placement, index, &owner.key, &surroundings),
        None => Intent::unstated(),
    };
    for (name, binding) in index.bindings.of(&owner.key) {
        let Some(cluster) = &binding.cluster else { return Intent::unreadable(format!("the binding {name}")) };
        intent.clusters.get_or_insert_default().insert(cluster.clone());
        if let Some(waiting) = &binding.waiting {
            intent.waiting.insert(cluster.clone(), waiting.clone());
        }
    }
    if placement.is_some_and(|placement| placement.is_external) {
        follow_newest_run(&mut intent, index, &owner.key, &surroundings);
    } else {
        follow_latest_snapshot(&mut intent, index, owner, &mut surroundings);
    }
    intent
}

fn clusters_of(placement: &Placement, index: &KubeFleet, key: &Key, surroundings: &Surroundings) -> Intent {
    let bound = index.bindings.of(key).filter_map(|(_, binding)| binding.cluster.clone());
    let mut clusters: BTreeSet<Text> = placement.picked.iter().cloned().chain(bound).collect();
    let mut intent =
        Intent { blocker: placement.problem.clone(), resources: placement.resources.clone(), ..Intent::unstated() };
    match &placement.policy {
        Policy::Fixed(names) => clusters.extend(names.iter().cloned()),
        Policy::Count(count) => {
            intent.shortfall = count.saturating_sub(clusters.len());
            intent.is_scaled_to_zero = *count == 0;
        }
        Policy::All { .. } | Policy::Unreadable => {}
    }
    // The scheduler keeps a cluster that dies, but never picks one that is dead already.
    for (name, cluster) in surroundings.clusters.dead() {
        if placement.policy.always_picks(cluster) && !clusters.contains(&name.name) {
            intent.lost.push(name.name.clone());
        }
    }
    // The scheduler may be behind, or stopped. For a ResourcePlacement it also asks for the namespace, which we cannot.
    for (name, cluster) in surroundings.clusters.all().filter(|_| key.namespace.is_empty()) {
        let is_alive =
            cluster.has_joined && !cluster.is_leaving && !surroundings.clusters.counts_as_dead(name, cluster);
        if is_alive && !clusters.contains(&name.name) && placement.policy.always_picks(cluster) {
            clusters.insert(name.name.clone());
        }
    }
    Intent { clusters: Some(clusters), ..intent }
}

fn follow_latest_snapshot(
    intent: &mut Intent,
    index: &KubeFleet,
    owner: &Application,
    surroundings: &mut Surroundings,
) {
    let latest = index.latest_snapshots.of(&owner.key).max_by_key(|(_, snapshot)| snapshot.index);
    let of_works = surroundings.works.iter().filter_map(|work| work.revision.number());
    let wanted = of_works.chain(latest.map(|(_, snapshot)| snapshot.index)).max();
    wait_for_index(intent, wanted, surroundings);

    let snapshots = if owner.key.namespace.is_empty() { kinds::CLUSTER_SNAPSHOTS } else { kinds::SNAPSHOTS };
    // The label moves from one snapshot to the next in two writes.
    let is_between_two = latest.is_none() && surroundings.has(snapshots) && index.placements.contains_key(&owner.key);
    if is_between_two || latest.is_some_and(|(_, snapshot)| snapshot.is_about_to_be_replaced(surroundings.timer)) {
        let verdict = Verdict::progressing(Reason::AwaitingSnapshot, "the hub has yet to take a snapshot of an edit");
        for work in &surroundings.works {
            intent.waiting.insert(work.cluster.clone(), verdict.clone());
        }
        return;
    }

    let Some((name, snapshot)) = latest else { return };
    let mut works: HashMap<&Text, usize> = HashMap::new();
    for work in &surroundings.works {
        *works.entry(&work.cluster).or_default() += 1;
    }
    for (_, binding) in index.bindings.of(&owner.key) {
        let Some(cluster) = &binding.cluster else { continue };
        // An override can delete an envelope, and its work with it.
        let lacks_works = !binding.has_overrides && works.get(cluster).is_some_and(|count| *count < snapshot.works);
        if binding.snapshot != name.name || lacks_works {
            intent.waiting.entry(cluster.clone()).or_insert_with(Verdict::awaiting_rollout);
        }
    }
}

fn follow_newest_run(intent: &mut Intent, index: &KubeFleet, key: &Key, surroundings: &Surroundings) {
    let newest = index.runs.of(key).max_by_key(|(_, run)| run.active_at);
    let last_rolled = index.bindings.of(key).map(|(_, binding)| binding).max_by_key(|binding| binding.started_at);
    // A run can be deleted, and then only the bindings show what it did.
    let is_the_last =
        |run: &Run| run.unfinished.is_some() || run.active_at >= last_rolled.and_then(|binding| binding.started_at);
    let Some((name, run)) = newest.filter(|(_, run)| is_the_last(run)) else {
        let its_cluster =
            last_rolled.filter(|binding| binding.started_at.is_some()).and_then(|binding| binding.cluster.as_ref());
        let works = surroundings.works.iter().filter(|work| its_cluster.is_none_or(|cluster| work.cluster == *cluster));
        return wait_for_index(intent, works.filter_map(|work| work.revision.number()).max(), surroundings);
    };
    if let Some(cause) = &run.unfinished {
        let message = format!("the update run {name} has not finished: {cause}");
        for cluster in intent.clusters.iter().flatten().filter(|cluster| !run.reached.contains(*cluster)) {
            let verdict =
                Verdict::progressing(Reason::AwaitingRollout, format!("the update run {name} has not reached it"));
            intent.waiting.insert(cluster.clone(), verdict);
        }
        intent.blocker.get_or_insert(Problem::new(Reason::AwaitingRollout, message));
    }
    wait_for_index(intent, run.index, surroundings);
}

fn wait_for_index(intent: &mut Intent, wanted: Option<i64>, surroundings: &Surroundings) {
    for work in &surroundings.works {
        if let (Some(sent), Some(wanted)) = (work.revision.number(), wanted)
            && sent != wanted
        {
            intent.waiting.entry(work.cluster.clone()).or_insert_with(Verdict::awaiting_rollout);
        }
    }
}
