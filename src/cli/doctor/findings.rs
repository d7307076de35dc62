//! What `doctor` can tell from the hub's objects alone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::agents::{self, Agent};
use crate::{
    api::{
        kinds::HubKind,
        object::Key,
        rollup::Source,
        status::{READY, WORKLOAD_SYNCED},
    },
    controller::state::{State, Target},
    fold::{Folded, View, name_some},
    health,
    report::{Digest, Kind},
    source::clusternet::Subscription,
};

pub struct Finding {
    pub problem: String,
    pub fix: String,
}

impl Finding {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}

pub fn stock_crd() -> Finding {
    Finding::new(
        "The Subscription CRD is not extended: it drops health and conditions, and Helm and Flux pass without waiting.",
        "Run `statusfold crds install`, and again after each upgrade of Clusternet.",
    )
}

/// For a caller who may not read CRDs.
pub fn unextended(state: &State) -> Option<Finding> {
    state.index().subscriptions.values().any(|subscription| !subscription.stored.is_extended()).then(stock_crd)
}

pub fn of_state(state: &mut State, now: Timestamp) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut agents: BTreeMap<String, Agent> = BTreeMap::new();
    for target in state.targets() {
        if !state.can_write(target.kind) {
            continue;
        }
        found.extend(of_target(state, &target, now, &mut agents));
    }
    found.extend(agents::findings(&agents));
    found.extend(rival(state));
    for key in state.index().rules.keys() {
        let problem = state.rules().named(&key.name).and_then(|rule| rule.problem());
        found.extend(problem.map(|problem| {
            Finding::new(
                format!("The HealthRule {key} does not compile, so its kind is Unknown: {problem}"),
                "Correct it; try it first with `statusfold health -f OBJECT --rules RULE`.",
            )
        }));
    }
    found
}

fn of_target(state: &mut State, target: &Target, now: Timestamp, agents: &mut BTreeMap<String, Agent>) -> Vec<Finding> {
    let key = &target.key;
    let is_events = target.kind == HubKind::StatusRollup
        && state.index().rollups.get(key).is_some_and(|rollup| rollup.selection.source == Source::CloudEvents);
    let note_entries = |view: &View, _: &Folded| {
        if target.kind == HubKind::Subscription && !key.name.contains('.') {
            agents::note_entries(key, view, now, agents);
        }
    };
    // Only the controller is connected to an event source, so its word stands.
    let status = if is_events {
        state.stored(target).map(|stored| stored.status.clone())
    } else {
        state.reconcile(target, now, note_entries).map(|(done, ())| done.status)
    };
    let faults = [READY, WORKLOAD_SYNCED].into_iter().filter_map(|name| status.as_ref()?.condition(name));
    let about = |message: &str| format!("{} {key}: {message}.", target.kind.names().kind);
    let mut found: Vec<Finding> =
        faults.filter_map(|fault| Some(Finding::new(about(&fault.message), fix_for(&fault.reason)?))).collect();
    if let Some(subscription) = state.index().subscriptions.get(key).filter(|_| target.kind == HubKind::Subscription) {
        found.extend(state.hold(key, now).map(|hold| {
            Finding::new(
                about(&format!("the source workloads' statuses are held ({}): {}", hold.reason, hold.message)),
                "Roll it out by editing a feed or setting overridePolicy: ApplyNow, or run with --workload-status=always to accept that.",
            )
        }));
        found.extend(naming(key, subscription, state));
        found.extend(duplicates(key, subscription, state));
    }
    found
}

fn fix_for(reason: &str) -> Option<&'static str> {
    Some(match reason {
        "InvalidAnnotation" => "Correct or remove the annotation.",
        "InvalidSelector" | "NoMatchingWorks" => {
            "Correct spec.selector or spec.workName; `kubectl get --show-labels` on the works shows what they have."
        }
        "SourceMissing" => "Correct spec.source, or give the controller what the message names.",
        "SourceUnavailable" | "WriteRefused" => "Remove the cause that the message names; the controller keeps trying.",
        "ManifestMissing" | "InvalidTemplate" => "Apply the object through Clusternet's shadow API.",
        "OtherShard" => "Put the namespaces of the Subscriptions that share it into one shard.",
        _ => return None,
    })
}

fn naming(key: &Key, subscription: &Subscription, state: &State) -> Vec<Finding> {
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
        let templates = state.index().manifests_of(feed);
        let needs_status =
            templates.iter().filter_map(|(_, manifest)| manifest.template.as_deref()).any(health::needs_status);
        if let Some(winner) = winner.filter(|_| needs_status || Kind::of(feed) == Kind::Custom) {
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

/// Clusternet's deployer can race its own cache, and create a second Base that it then never updates.
fn duplicates(key: &Key, subscription: &Subscription, state: &State) -> Option<Finding> {
    let has_two = |cluster: &&Key| {
        let reports = state.index().reports_in(subscription.owner(), cluster);
        reports.filter(|report| !report.resources.is_empty()).count() > 1
    };
    let clusters: Vec<&str> = subscription.intent.bound.iter().filter(has_two).map(|cluster| &*cluster.name).collect();
    (!clusters.is_empty()).then(|| {
        Finding::new(
            format!(
                "Subscription {key} has two Descriptions in {}. Clusternet updates only one, and the agent applies both in turn.",
                name_some(&clusters)
            ),
            format!(
                "Do not delete either Base: the agent would delete every feed in that cluster, and a Namespace feed \
                 takes everything in it along, data included. Clusternet has no safe way to drop one. \
                 List them with `kubectl get bases -A -l apps.clusternet.io/subs.uid={}`.",
                subscription.stored.uid
            ),
        )
    })
}

fn rival(state: &State) -> Option<Finding> {
    let index = state.index();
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
