//! A write. Each changes our own fields alone, under a precondition on the version that it was computed from.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{kinds::HubKind, ours, stored::Stored, target::Target};
use crate::api::{Text, object::Key, rule::HealthRuleStatus, status::FoldedStatus};

pub struct Write {
    pub target: Target,
    pub kind: HubKind,
    /// The `resourceVersion` that the object must still have.
    pub over: Text,
    pub body: Vec<u8>,
    pub content: Content,
}

pub enum Content {
    /// The body is the object with this whole status.
    Folded(Arc<FoldedStatus>),
    /// The body is a JSON Patch that sets this value. Null removes it.
    Patched(Value),
    Rule,
}

/// Of an object after a write.
pub struct Version {
    pub resource_version: Text,
    pub generation: i64,
}

impl Write {
    pub(super) fn of_status(target: Target, kind: HubKind, stored: &Stored, status: Arc<FoldedStatus>) -> Self {
        let body = whole_status(&target, stored, &*status);
        Self { target, kind, over: stored.resource_version.clone(), body, content: Content::Folded(status) }
    }

    pub(super) fn of_rule(key: &Key, stored: &Stored, status: &HealthRuleStatus) -> Self {
        let target = Target::Rule(key.clone());
        let body = whole_status(&target, stored, status);
        Self { target, kind: ours::RULES, over: stored.resource_version.clone(), body, content: Content::Rule }
    }

    /// A JSON Patch, since a merge would leave the old value's fields behind. Null removes the field.
    pub fn of_field(target: Target, over: &Text, path: &str, value: Value) -> Self {
        let change = match &value {
            Value::Null => json!({"op": "remove", "path": path}),
            _ => json!({"op": "add", "path": path, "value": value}),
        };
        let patch = json!([{"op": "replace", "path": "/metadata/resourceVersion", "value": over}, change]);
        let body = patch.to_string().into_bytes();
        Self { kind: target.reconciler().kind, target, over: over.clone(), body, content: Content::Patched(value) }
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
