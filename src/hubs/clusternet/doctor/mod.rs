//! What `doctor` can tell from Clusternet's objects.

mod agents;
mod rows;

use std::collections::BTreeSet;

use self::rows::patch_command;
pub(super) use self::{agents::findings as of_agents, rows::findings as of_rows};
use super::{index::Index, manifest::Manifest, subscription::Subscription};
use crate::{
    api::{Reason, annotations::WORKLOAD_STATUS, object::Key},
    engine::Finding,
    fold::{Problem, name_some},
    health,
    report::{Digest, Kind},
};

pub fn stock_crd() -> Finding {
    Finding::new(
        "The Subscription CRD is not extended: it drops health and conditions, and Helm and Flux pass without waiting.",
        "Run `statusfold crds install`, and again after each upgrade of Clusternet.",
    )
}

pub fn held(key: &Key, hold: &Problem) -> Finding {
    let fix = if hold.reason == Reason::StagedOverride {
        "When it is time to roll that out, add an annotation to one of the feeds. Or run with --workload-status=always."
    } else {
        "Mend the override as the message says, or run with --workload-status=always to accept a render."
    };
    let Problem { reason, message } = hold;
    Finding::new(
        format!("Subscription {key}: the source workloads' statuses are held, and may be green ({reason}): {message}."),
        fix,
    )
}

pub fn of_subscription(key: &Key, subscription: &Subscription, index: &Index) -> Vec<Finding> {
    naming(key, subscription, index).into_iter().chain(duplicates(key, subscription, index)).collect()
}

fn naming(key: &Key, subscription: &Subscription, index: &Index) -> Vec<Finding> {
    let feeds: Vec<_> = subscription.intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::HelmChart).collect();
    let mut found = Vec::new();
    if key.name.contains('.') && !feeds.is_empty() {
        let problem =
            format!("Subscription {key} has a dot in its name, so Clusternet's agents never report statuses for it.");
        found.push(Finding::new(
            problem,
            "Create a second Subscription for the same feeds, with no dot in its name, and gate on that one. \
                   Keep this one: deleting a Subscription deletes its feeds in every cluster.",
        ));
    }
    // The agent keeps one entry per name, and the later feed wins.
    for (position, feed) in feeds.iter().enumerate() {
        let winner = feeds[position + 1..]
            .iter()
            .rfind(|later| (&later.namespace, &later.name) == (&feed.namespace, &feed.name) && later.kind != feed.kind);
        let templates = index.manifests_of(feed);
        let needs_status =
            templates.iter().filter_map(|(_, manifest)| manifest.template.as_deref()).any(health::needs_status);
        if let Some(winner) = winner
            && (needs_status || Kind::of(feed) == Kind::Custom)
        {
            let problem = format!(
                "Subscription {key}: the feeds {feed} and {winner} share a name, so the agent reports only the {}.",
                winner.kind
            );
            found.push(Finding::new(
                problem,
                format!(
                    "If the {} needs no status, list the {} last and annotate it, so that the agent reports again. \
                     Otherwise one needs another name; the clusters then delete the object of the old name, with its data.",
                    winner.kind, feed.kind
                ),
            ));
        }
    }
    found
}

fn duplicates(key: &Key, subscription: &Subscription, index: &Index) -> Option<Finding> {
    let has_two = |cluster: &&Key| index.has_two_descriptions(subscription.owner(), cluster);
    let clusters: Vec<&str> = subscription.intent.bound.iter().filter(has_two).map(|cluster| &*cluster.name).collect();
    (!clusters.is_empty()).then(|| {
        Finding::new(
            format!(
                "Subscription {key} has two Descriptions in {}. Clusternet may update only one, and the agent applies both in turn.",
                name_some(&clusters)
            ),
            format!(
                "Do not delete either Base: the agent would delete every feed in that cluster, and a Namespace feed \
                 takes everything in it along, data included. Clusternet has no safe way to drop one. \
                 List them with `kubectl get bases -A -l apps.clusternet.io/subs.uid={}`.",
                subscription.uid
            ),
        )
    })
}

/// Statuses that no controller keeps, on Manifests that no Subscription uses.
pub fn abandoned_statuses(index: &Index) -> Vec<Finding> {
    let mut found = Vec::new();
    for (key, manifest) in &index.manifests {
        let is_unused = manifest.subscriptions.is_empty() && index.users_of(key, manifest).is_empty();
        if is_unused && manifest.has_status_from_a_statusfold() {
            let managers = &manifest.status_managers;
            found.push(Finding::new(
                format!("No Subscription uses {}, yet it has a status from {}.", manifest.id, name_some(managers)),
                format!("statusfold removes only what it wrote itself. To remove this one: {}", removal_command(key)),
            ));
        }
    }
    found
}

/// For a Subscription whose workloads' statuses are not kept.
pub fn statuses_left_behind(subscription: &Subscription, index: &Index) -> Vec<Finding> {
    let left = index.manifests_in(subscription).filter(|(_, manifest)| manifest.has_status_from_a_statusfold());
    let finding = |(key, manifest): (&Key, &Manifest)| {
        Finding::new(
            format!(
                "{} has a status that is no longer kept, so `kubectl rollout status` may pass in an outage.",
                manifest.id
            ),
            format!(
                "Annotate the Subscription with {WORKLOAD_STATUS}=true to keep it. Or remove it, which rolls out any staged override: {}",
                removal_command(key)
            ),
        )
    };
    left.map(finding).collect()
}

fn removal_command(manifest: &Key) -> String {
    patch_command(manifest, "json", r#"[{"op":"remove","path":"/template/status"}]"#)
}

pub fn rival(index: &Index) -> Option<Finding> {
    let woken: BTreeSet<Digest> = index
        .descriptions
        .all()
        .filter(|(_, description)| description.wakes_rival)
        .map(|(_, description)| description.owner)
        .collect();
    let is_contested =
        |subscription: &Subscription| subscription.rival.is_some() || woken.contains(&subscription.owner());
    let contested: Vec<String> = index
        .subscriptions
        .iter()
        .filter(|(_, subscription)| is_contested(subscription))
        .map(|(key, _)| key.to_string())
        .collect();
    (!contested.is_empty()).then(|| {
        Finding::new(
            format!("Clusternet's own aggregator overwrites the status of {}.", name_some(&contested)),
            "On Clusternet v0.17 or later, run `kubectl label descriptions -A --all apps.clusternet.io/subs.name-`. Earlier versions put that label back; upgrade them.",
        )
    })
}
