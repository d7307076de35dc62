//! What `doctor` can tell from the hub's objects alone.

use jiff::Timestamp;
use serde_json::json;

use crate::{
    api::{
        Reason,
        status::{READY, WORKLOAD_SYNCED},
    },
    engine::{Engine, Target},
    hubs::{Finding, clusternet::doctor, ours},
};

/// For a caller who may not read CRDs.
pub fn unextended(engine: &Engine) -> Option<Finding> {
    let mut subscriptions = engine.index().clusternet.subscriptions.values();
    subscriptions.any(|subscription| !subscription.stored.is_extended()).then(doctor::stock_crd)
}

pub fn of_objects(engine: &Engine, now: Timestamp) -> Vec<Finding> {
    let mut found = Vec::new();
    for target in engine.subjects().iter().filter(|target| engine.sees_inputs_of(target)) {
        found.extend(of_subject(engine, target, now));
    }
    if engine.sees_clusternet() {
        found.extend(doctor::of_agents(&engine.index().clusternet, now));
        found.extend(doctor::abandoned_statuses(&engine.index().clusternet));
    }
    found.extend(doctor::rival(&engine.index().clusternet));
    for key in engine.index().rules.keys() {
        if let Some(problem) = engine.rules().named(&key.name).and_then(|rule| rule.problem()) {
            found.push(Finding::new(
                format!("The HealthRule {key} does not compile, so its kind is Unknown: {problem}"),
                "Correct it; try it first with `statusfold health -f OBJECT --rules RULE`.",
            ));
        }
    }
    found
}

fn of_subject(engine: &Engine, target: &Target, now: Timestamp) -> Vec<Finding> {
    let about = |message: &str| format!("{}: {message}.", engine.id_of(target));
    let mut found = Vec::new();
    if let Some(picture) = engine.picture(target, now) {
        for fault in [READY, WORKLOAD_SYNCED].into_iter().filter_map(|name| picture.status.condition(name)) {
            found.extend(fix_for(&fault.reason).map(|fix| Finding::new(about(&fault.message), fix)));
        }
        for feed in &picture.status.aggregated_statuses {
            if let Some(row) = feed.feed_status_details.iter().find(|row| row.reason == Reason::NoRule) {
                let spec =
                    json!({"group": feed.id.group(), "kind": feed.id.kind, "current": "status.phase == 'Ready'"});
                let rule = json!({"apiVersion": ours::RULES.names.api_version(), "kind": "HealthRule", "metadata": {"name": feed.id.kind.to_lowercase()}, "spec": spec});
                found.push(Finding::new(
                    about(&format!("{}: {}", feed.id, row.message)),
                    format!("Put the test of a healthy status in place of `current`, and apply: {rule}"),
                ));
            }
        }
        if let Target::Subscription(key) = target {
            found.extend(doctor::of_rows(key, &picture.status, &engine.index().clusternet));
        }
    }
    let index = &engine.index().clusternet;
    if let Target::Subscription(key) = target
        && let Some(subscription) = index.subscriptions.get(key)
    {
        let synced = subscription.stored.status.condition(WORKLOAD_SYNCED);
        let is_kept = subscription.intent.asks_for_workload_status
            || synced.is_some_and(|synced| synced.reason != Reason::StatusLeftBehind);
        if !is_kept {
            found.extend(doctor::statuses_left_behind(subscription, index));
        } else if let Some(hold) = engine.hold(key, now).filter(|hold| hold.reason != Reason::AwaitingRender) {
            let fix = if hold.reason == Reason::StagedOverride {
                "When it is time to roll that out, add an annotation to one of the feeds. \
                 Or run with --workload-status=always."
            } else {
                "Mend the override as the message says, or run with --workload-status=always to accept a render."
            };
            let problem = format!(
                "the source workloads' statuses are held, and may be green ({}): {}",
                hold.reason, hold.message
            );
            found.push(Finding::new(about(&problem), fix));
        }
        found.extend(doctor::of_subscription(key, subscription, index));
    }
    found
}

fn fix_for(reason: &Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::InvalidAnnotation => "Correct or remove the annotation.",
        Reason::InvalidSpec | Reason::TargetMissing => {
            "Correct the field that the message names, or create the application."
        }
        Reason::RevisionNotStamped => "Put the annotation on a feed's own metadata, not on its pod template.",
        Reason::InvalidSelector | Reason::NoMatchingWorks => {
            "Correct spec.selector or spec.workName; `kubectl get --show-labels` on the works shows what they have."
        }
        Reason::SourceMissing => "Correct spec.source, or give the controller what the message names.",
        Reason::SourceUnavailable | Reason::WriteRefused => {
            "Remove the cause that the message names; the controller keeps trying."
        }
        Reason::ManifestMissing | Reason::InvalidTemplate => "Apply the object through Clusternet's shadow API.",
        Reason::SharedManifest => "Annotate that Subscription too.",
        Reason::OtherShard => "Put the namespaces of the Subscriptions that share it into one shard.",
        _ => return None,
    })
}
