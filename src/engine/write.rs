//! A write. Each changes our own fields alone, under a precondition on the version that it was computed from.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::Target;
use crate::{
    api::{Text, object::Key, rule::HealthRuleStatus, status::FoldedStatus},
    hubs::Stored,
};

pub struct Write {
    pub target: Target,
    /// The `resourceVersion` that the object must still have.
    pub over: Text,
    /// A JSON Patch for a Manifest, and the object with its whole status for the rest.
    pub body: Vec<u8>,
    pub(super) content: Content,
}

pub(super) enum Content {
    Folded(Arc<FoldedStatus>),
    Workload(Value),
    Rule,
}

/// Of an object after a write.
pub struct Version {
    pub resource_version: Text,
    pub generation: i64,
}

impl Write {
    pub(super) fn of_status(target: Target, stored: &Stored, status: Arc<FoldedStatus>) -> Self {
        let body = whole_status(&target, stored, &*status);
        Self { target, over: stored.resource_version.clone(), body, content: Content::Folded(status) }
    }

    pub(super) fn of_rule(key: &Key, stored: &Stored, status: &HealthRuleStatus) -> Self {
        let target = Target::Rule(key.clone());
        let body = whole_status(&target, stored, status);
        Self { target, over: stored.resource_version.clone(), body, content: Content::Rule }
    }

    /// A JSON Patch, since a merge would leave the old status's fields behind. Null removes the status.
    pub(super) fn of_workload(key: &Key, over: &Text, status: Value) -> Self {
        let change = match &status {
            Value::Null => json!({"op": "remove", "path": "/template/status"}),
            _ => json!({"op": "add", "path": "/template/status", "value": status}),
        };
        let patch = json!([{"op": "replace", "path": "/metadata/resourceVersion", "value": over}, change]);
        let body = patch.to_string().into_bytes();
        Self { target: Target::Workload(key.clone()), over: over.clone(), body, content: Content::Workload(status) }
    }
}

/// Replacing the whole status costs the API server a third less than a merge patch. The precondition makes it safe:
/// the members that others wrote go back as they are.
fn whole_status(target: &Target, stored: &Stored, ours: &impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Body {
        #[serde(flatten)]
        head: Value,
        status: Box<RawValue>,
    }
    let mut head = target.id().object();
    if let Some(metadata) = head["metadata"].as_object_mut() {
        metadata.extend(serde_json::from_str::<Map<String, Value>>(&stored.foreign_metadata).unwrap_or_default());
    }
    head["metadata"]["resourceVersion"] = json!(stored.resource_version);
    serde_json::to_vec(&Body { head, status: stored.foreign_status.with(ours) }).unwrap_or_default()
}
