//! What a binding or a policy wants: which clusters, and what keeps that from being known.

use std::collections::BTreeSet;

use super::{
    binding::Binding,
    index::{Karmada, binding_at, binding_key},
    kinds,
    sent::Asked,
};
use crate::{
    api::{Reason, Text, object::Key},
    engine::{Application, Inputs, WatchState},
    fold::Problem,
    hubs::works::{Intent, Surroundings},
    report::{Cluster, Taint, Verdict},
};

pub fn of(index: &Karmada, owner: &Application, mut surroundings: Surroundings) -> Intent {
    if !owner.is(kinds::TEMPLATE) {
        return of_policy(index, owner, &surroundings);
    }
    let Some(binding) = index.bindings.get(&owner.key) else { return without_binding(index, owner, &surroundings) };
    let Some(scheduled) = &binding.clusters else {
        return Intent::unreadable(format!("the binding of {}", binding.resource));
    };
    let asked = Asked::of(index, &owner.key, binding);
    let mut intent = Intent { resources: vec![binding.resource.clone()], ..Intent::unstated() };
    if let Some(revision) = asked.template.and_then(|template| template.revision.clone()) {
        intent.revisions.push((binding.resource.clone(), revision));
    }

    // A dependency counts only where this application needs it.
    let is_a_part = |user: &Key| surroundings.owners.contains(&binding_at(user));
    let is_needed = binding.required_by.iter().any(|(user, _)| is_a_part(user));
    let users = binding.required_by.iter().filter(|(user, _)| !is_needed || is_a_part(user));
    let mut clusters: BTreeSet<Text> = users.flat_map(|(_, clusters)| clusters).cloned().collect();
    let application = surroundings.application;
    if !is_needed || surroundings.is_selected || application == owner || binding.policy.as_ref() == Some(application) {
        clusters.extend(scheduled.keys().cloned());
        intent.blocker = binding.problem.clone().or_else(|| asked.policy_problem());
        intent.is_scaled_to_zero = clusters.is_empty() && intent.blocker.is_none() && binding.everywhere.is_none();
        add_left_out(&mut intent, &mut clusters, index, binding, &surroundings);
    }
    intent.blocker = intent.blocker.or_else(|| template_problem(&asked, &surroundings));
    for work in surroundings.works.clone() {
        if let Some(verdict) = asked.lacked_by(work, &mut surroundings) {
            intent.waiting.insert(work.cluster.clone(), verdict);
        }
    }
    Intent { clusters: Some(clusters), ..intent }
}

fn of_policy(index: &Karmada, owner: &Application, surroundings: &Surroundings) -> Intent {
    let Some(policy) = index.policies.get(&owner.key) else { return Intent::unstated() };
    // A cluster-wide policy that names no namespace means any.
    let is_bound = |key: Key| {
        index.bindings.contains_key(&key)
            || index.bindings.contains_key(&Key::new("", &key.name))
            || (key.namespace.is_empty() && index.bindings.keys().any(|other| other.name == key.name))
    };
    let message = match policy.named.iter().find(|named| !is_bound(binding_key(named))) {
        Some(missing) => {
            format!("{} names {missing}, which has no binding; create it, or take it out of the policy", owner.id())
        }
        None if surroundings.owners.len() == 1 => format!("{} selects nothing", owner.id()),
        None => return Intent::unstated(),
    };
    if surroundings.has(kinds::BINDINGS) {
        Intent::blocked(Problem::new(Reason::TargetMissing, message))
    } else {
        Intent::unstated()
    }
}

fn without_binding(index: &Karmada, owner: &Application, surroundings: &Surroundings) -> Intent {
    match index.stamped.get(&owner.key) {
        Some(template) if surroundings.has(kinds::BINDINGS) => {
            let message = format!("no policy sends {template}; add it to the resourceSelectors of one");
            Intent::blocked(Problem::new(Reason::NotScheduled, message))
        }
        _ => Intent::unstated(),
    }
}

/// Without its template, nothing shows that the works have the latest edit.
fn template_problem(asked: &Asked, surroundings: &Surroundings) -> Option<Problem> {
    let resource = &asked.binding.resource;
    let kind = asked.binding.template_kind.clone()?;
    if let Inputs::Unreadable(problem) = surroundings.watches.inputs([kind.clone()]) {
        let advice = "Grant that with a ClusterRole labelled statusfold.io/aggregate-to-controller=true";
        return Some(Problem::new(problem.reason, format!("{}. {advice}", problem.message)));
    }
    let message = match surroundings.watches.of(kind) {
        WatchState::NotInstalled => format!(
            "the hub does not serve {} in {}; apply it in a version that it does",
            resource, resource.api_version
        ),
        WatchState::Synced if asked.template.is_none() => format!("{resource} has a binding, but is not on the hub"),
        WatchState::Failing(error) => format!("{resource} cannot be read: {error}"),
        _ => return None,
    };
    Some(Problem::new(Reason::UnreadableIntent, message))
}

/// The scheduler says Scheduled whatever it has dropped. Where every match was to get a copy, each one counts.
fn add_left_out(
    intent: &mut Intent,
    clusters: &mut BTreeSet<Text>,
    index: &Karmada,
    binding: &Binding,
    surroundings: &Surroundings,
) {
    let Some(affinity) = &binding.everywhere else { return };
    let is_for_its_conditions = |key: &String| index.taint_keys.values().flatten().any(|known| known == key);
    let is_open = |key: &Key, cluster: &Cluster| {
        // NoExecute is how a dead cluster is emptied, by hand or by a policy.
        let is_for_death = |taint: &Taint| {
            is_for_its_conditions(&taint.key) || (taint.effect == "NoExecute" && surroundings.clusters.is_dead(key))
        };
        cluster.taints.iter().all(|taint| is_for_death(taint) || taint.is_tolerated_by(&binding.tolerations))
    };
    let mut left_out = Vec::new();
    for (key, cluster) in surroundings.clusters.all() {
        if clusters.contains(&key.name)
            || cluster.is_leaving
            || !affinity.matches(&key.name, cluster)
            || !is_open(key, cluster)
        {
            continue;
        }
        if surroundings.clusters.is_dead(key) {
            // Where replicas are divided, a completed failover is Ready.
            intent.lost.extend((!binding.is_divided).then(|| key.name.clone()));
        } else if let Some(reason) = binding.evicted.get(&key.name) {
            left_out
                .push((key.name.clone(), format!("Karmada has evicted it ({reason}), and no cluster takes its place")));
        } else if cluster.has_joined || !affinity.names.is_empty() {
            let kind = &binding.resource.kind;
            left_out.push((
                key.name.clone(),
                format!("the scheduler has left this cluster out; install the API of {kind} there, or exclude it"),
            ));
        }
    }
    for name in affinity.names.iter().filter(|name| !affinity.excludes(name) && !clusters.contains(name.as_str())) {
        if surroundings.clusters.get(&Key::new("", name)).is_none() {
            left_out.push((
                name.as_str().into(),
                "the policy names this cluster, and there is none of that name".to_owned(),
            ));
        }
    }
    // The blocker already tells of a binding that is not placed, or not yet.
    if binding.problem.is_some() {
        return;
    }
    for (name, message) in left_out {
        intent.waiting.insert(name.clone(), Verdict::progressing(Reason::NotDelivered, message));
        clusters.insert(name);
    }
}
