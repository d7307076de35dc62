//! Strips the fields that change although nothing happened.

use serde_json::{Map, Value};

const METADATA: [&str; 6] = ["generation", "managedFields", "resourceVersion", "uid", "creationTimestamp", "selfLink"];
const TIMES: [&str; 8] = [
    "lastHeartbeatTime",
    "lastProbeTime",
    "lastUpdateTime",
    "lastObservedTime",
    "observationTime",
    "lastReconcileTime",
    "lastCheckTime",
    "lastChecked",
];

/// Leaves what a user asked for.
pub fn strip_desired(object: &mut Map<String, Value>) {
    object.remove("status");
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|key, _| !METADATA.contains(&key.as_str()));
    }
}

/// Removes heartbeat and probe times, at any depth.
pub fn strip_status(status: &mut Value) {
    match status {
        Value::Object(members) => {
            members.retain(|key, _| !TIMES.contains(&key.as_str()));
            members.values_mut().for_each(strip_status);
        }
        Value::Array(items) => items.iter_mut().for_each(strip_status),
        _ => {}
    }
}
