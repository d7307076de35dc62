//! Karmada's Work: one manifest, and a selection of its status.

use serde_json::Value;

use super::{
    kinds::TEMPLATE,
    policy::{entry_digest, overrides_digest},
};
use crate::{
    api::{Reason, json::Json, object::Object},
    engine::Application,
    hubs::works::{Entry, Revision, Work, entry_of, kind_of, outdated, report_on, without_replicas},
    report::{Digest, FreshnessCheck, Kind, Outcome, Pool, Reading, Verdict, lags_behind},
};

pub const BINDING_LABELS: [&str; 2] =
    ["resourcebinding.karmada.io/permanent-id", "clusterresourcebinding.karmada.io/permanent-id"];

/// `None` for Karmada's own works, such as those that sync namespaces.
pub fn read(object: &Object, pool: &mut Pool) -> Option<Work> {
    let cluster = object.metadata.namespace.strip_prefix("karmada-es-")?;
    let mut labels = object.metadata.label_map();
    if !BINDING_LABELS.iter().any(|label| labels.contains_key(*label)) {
        return None;
    }
    let spec = object.spec.value();
    let status = object.status.value();
    let manifests = spec["workload"]["manifests"].items();
    // The application's own labels are on the manifest, not on the work.
    for (key, value) in manifests.iter().filter_map(|manifest| manifest["metadata"]["labels"].as_object()).flatten() {
        labels.entry(key.clone()).or_insert_with(|| value.text().to_owned());
    }
    let has_secret = manifests.iter().any(|manifest| manifest["kind"] == "Secret");
    let as_run: Vec<Value> = manifests
        .iter()
        .map(|manifest| if retains_replicas(manifest) { without_replicas(manifest) } else { manifest.clone() })
        .collect();
    let report = report_on(&as_run, pool, |ordinal, manifest| {
        let applied = status.condition("Applied");
        let mut read = match applied {
            _ if applied.is_true() => read_entry(
                entry_of(status["manifestStatuses"].items(), "identifier", ordinal, manifest, false),
                manifest,
            ),
            _ if applied.is_false() => Entry::failed(applied, has_secret),
            _ => Entry::pending(),
        };
        if spec["suspendDispatching"] == true || status.condition("Dispatching").is_false() {
            read.outcome = suspended(read.outcome);
        }
        read
    });
    let annotations = object.metadata.annotations.value();
    let revision = manifests.first().map_or(Revision::Unknown, |manifest| revision_of(manifest, &annotations));
    Some(Work {
        labels: Some(labels.into()),
        owner: owner_of(&annotations),
        revision,
        ..Work::of(object, cluster, report)
    })
}

/// The member's own count is kept, so that an autoscaler there can own it.
fn retains_replicas(manifest: &Value) -> bool {
    manifest["metadata"]["labels"]["resourcetemplate.karmada.io/retain-replicas"] == "true"
}

fn owner_of(annotations: &Value) -> Option<Application> {
    let name = annotations["resourcebinding.karmada.io/name"]
        .as_str()
        .or(annotations["clusterresourcebinding.karmada.io/name"].as_str())?;
    Some(Application::new(TEMPLATE, annotations["resourcebinding.karmada.io/namespace"].text(), name))
}

fn revision_of(manifest: &Value, of_work: &Value) -> Revision {
    let overrides = ["policy.karmada.io/applied-overrides", "policy.karmada.io/applied-cluster-overrides"];
    let lists = overrides.map(|name| serde_json::from_str::<Value>(of_work[name].text()).unwrap_or_default());
    let entries =
        lists.iter().flat_map(Json::items).map(|entry| entry_digest(entry["policyName"].text(), &entry["overriders"]));
    Revision::Template {
        uid: manifest["metadata"]["annotations"]["resourcetemplate.karmada.io/uid"].as_str().map(Digest::of),
        generation: template_generation(manifest),
        overrides: overrides_digest(entries),
    }
}

fn template_generation(manifest: &Value) -> Option<i64> {
    manifest["metadata"]["annotations"]["resourcetemplate.karmada.io/generation"].text().parse().ok()
}

fn read_entry(entry: &Value, manifest: &Value) -> Entry {
    if entry.is_null() {
        return Entry::new(
            Outcome::Applied,
            Reading::Missing(Verdict::progressing(Reason::AwaitingStatus, "applied, but no status yet")),
        );
    }
    let kind = kind_of(manifest);
    let mut status = entry["status"].clone();
    let outcome = match entry["health"].text() {
        _ if is_outdated(kind, &status, manifest) => outdated(),
        // A budget beside divided replicas has nothing to protect where the share is 0.
        _ if kind == Kind::DisruptionBudget && status["expectedPods"] == 0 => Outcome::Applied,
        // Karmada has no word for a failure, and calls every Job healthy: only its doubts count.
        "Unhealthy" => {
            Outcome::Limited(Verdict::progressing(Reason::NotAvailable, "Karmada reports it as not healthy yet").into())
        }
        // Up to 1.11, Karmada says this of every kind that it has no test for.
        "Unknown" if has_a_test(kind) => {
            Outcome::Limited(Verdict::unknown(Reason::SourceUnsure, "Karmada's health test failed on it").into())
        }
        _ => Outcome::Applied,
    };
    // The template's generation does not move with an override, so a counter is followed as well.
    let is_dated = status["generation"].is_number() || kind != Kind::Custom;
    let freshness_check = if is_dated { FreshnessCheck::ByLooseMarker } else { FreshnessCheck::ByMarkerAlone };
    if let Some(status) = status.as_object_mut() {
        status.retain(|key, _| key != "generation" && key != "resourceTemplateGeneration");
    }
    match kind {
        // The selection lacks the conditions that our rule reads, so Karmada's own test stands in.
        Kind::DisruptionBudget if entry["health"].is_string() => {
            Entry::new(outcome, Reading::Withheld(Verdict::healthy()))
        }
        _ => Entry { freshness_check, ..Entry::new(outcome, Reading::Whole(status)) },
    }
}

fn has_a_test(kind: Kind) -> bool {
    kind.is_replicated() || matches!(kind, Kind::DaemonSet | Kind::DisruptionBudget)
}

/// Without Karmada's two added fields, freshness is unknown rather than stale.
fn is_outdated(kind: Kind, status: &Value, manifest: &Value) -> bool {
    let sent = template_generation(manifest);
    let generation = status["generation"].as_i64();
    // Zeros are left out of a selection that has the added fields.
    let applied = status["resourceTemplateGeneration"].as_i64().or(generation.map(|_| 0));
    let is_old_template = matches!((applied, sent), (Some(applied), Some(sent)) if applied < sent);
    // A smaller share moves no generation here, and unlike the other kinds' rules a ReplicaSet's allows a surplus.
    let counts = (status["replicas"].as_i64(), manifest["spec"]["replicas"].as_i64());
    let has_surplus = kind == Kind::ReplicaSet && matches!(counts, (Some(running), Some(share)) if running > share);
    is_old_template || has_surplus || lags_behind(kind, status, generation)
}

/// A pause hides nothing that is worse.
fn suspended(outcome: Outcome) -> Outcome {
    let paused =
        Verdict::suspended(Reason::SuspendDispatching, "dispatching is suspended, so changes are not sent").into();
    match outcome {
        Outcome::Applied => Outcome::Limited(paused),
        Outcome::Pending(_) | Outcome::Outdated(_) => Outcome::Outdated(paused),
        Outcome::Failed(_) | Outcome::Limited(_) => outcome,
    }
}
