//! A ClusterResourceBinding or a ResourceBinding: one cluster of a placement.

use jiff::Timestamp;
use serde_json::Value;

use super::kinds::PLACEMENT_LABEL;
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Key, Object},
    },
    hubs::works::reason_or,
    report::{Verdict, without_secrets},
};

/// The steps from a new revision to its works, in order.
const STEPS: [&str; 3] = ["RolloutStarted", "Overridden", "WorkSynchronized"];

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// `None` if it cannot be read.
    pub cluster: Option<Text>,
    pub snapshot: Text,
    pub has_overrides: bool,
    /// When a rollout last gave it a snapshot.
    pub started_at: Option<Timestamp>,
    /// The first step that is not done.
    pub waiting: Option<Verdict>,
}

impl Binding {
    /// With its placement. `None` for one that is on its way out.
    pub fn of(object: &Object) -> Option<(Key, Box<Self>)> {
        let metadata = &object.metadata;
        let spec = object.spec.value();
        let status = object.status.value();
        if metadata.is_deleting() || spec["state"] == "Unscheduled" {
            return None;
        }
        let overrides = ["clusterResourceOverrideSnapshots", "resourceOverrideSnapshots"];
        let binding = Self {
            cluster: spec["targetCluster"].as_str().filter(|name| !name.is_empty()).map(Into::into),
            snapshot: spec["resourceSnapshotName"].text().into(),
            has_overrides: overrides.iter().any(|list| !spec[list].items().is_empty()),
            started_at: Some(status.condition(STEPS[0]))
                .filter(|step| step.is_true())
                .and_then(|step| step["lastTransitionTime"].time()),
            waiting: STEPS.iter().find_map(|step| waiting_for(status.condition(step), metadata.generation)),
        };
        Some((Key::new(&metadata.namespace, metadata.label_map().get(PLACEMENT_LABEL)?), Box::new(binding)))
    }
}

fn waiting_for(step: &Value, generation: i64) -> Option<Verdict> {
    if step["observedGeneration"] != generation {
        return Some(Verdict::awaiting_rollout());
    }
    if step.is_true() {
        return None;
    }
    if step.is_false() && step["type"] != STEPS[0] {
        // KubeFleet names the kind of the object that it failed on.
        return Some(Verdict::degraded(
            reason_or(step, Reason::ApplyFailed),
            without_secrets(step.explanation(), false, "binding"),
        ));
    }
    Some(Verdict::progressing(Reason::AwaitingRollout, format!("{}: {}", step["reason"].text(), step.explanation())))
}
