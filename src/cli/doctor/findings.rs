//! What `doctor` can tell from the hub's objects alone.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{
        Reason,
        status::{READY, ResourceId, WORKLOAD_SYNCED},
    },
    engine::{Engine, Finding, Target, ours},
    hubs::clusternet::doctor,
};

/// Finds a stock Subscription CRD by the statuses that it has stored, for a caller who may not read CRDs.
pub fn unextended(engine: &Engine) -> Option<Finding> {
    let is_stock = |target: &Target| engine.stored(target).is_some_and(|stored| !stored.is_extended());
    engine.subjects().iter().any(is_stock).then(doctor::stock_crd)
}

pub fn of_objects(engine: &Engine, now: Timestamp) -> Vec<Finding> {
    let mut found = Vec::new();
    for target in engine.subjects().iter().filter(|target| engine.sees(target)) {
        found.extend(of_subject(engine, target, now));
    }
    found.extend(engine.findings(now));
    for key in engine.rule_keys() {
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
    let Some(picture) = engine.picture(target, now) else { return Vec::new() };
    let mut found = Vec::new();
    for condition in [READY, WORKLOAD_SYNCED].into_iter().filter_map(|name| picture.status.condition(name)) {
        if let Some(fix) = fix_for(&condition.reason) {
            found.push(Finding::new(about(&condition.message), fix));
        }
    }
    for feed in &picture.status.aggregated_statuses {
        if let Some(row) = feed.feed_status_details.iter().find(|row| row.reason == Reason::NoRule) {
            found.push(Finding::new(
                about(&format!("{}: {}", feed.id, row.message)),
                format!("Put the test of a healthy status in place of `current`, and apply: {}", sample_rule(&feed.id)),
            ));
        }
    }
    found
}

fn sample_rule(id: &ResourceId) -> Value {
    json!({
        "apiVersion": ours::RULES.names.api_version(),
        "kind": "HealthRule",
        "metadata": {"name": id.kind.to_lowercase()},
        "spec": {"group": id.group(), "kind": id.kind, "current": "status.phase == 'Ready'"},
    })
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
