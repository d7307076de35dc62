//! The values that a set's template gives an Application. Helm values can be secret, so only digests are kept.

use serde_json::Value;

use crate::{api::annotations::REVISION, report::Digest};

/// Sorted. `syncPolicy` is left out, since RollingSync rewrites it.
pub fn values_of(spec: &Value, annotations: &Value) -> Vec<Digest> {
    let mut found = Vec::new();
    for field in ["source", "sources", "sourceHydrator", "destination"] {
        collect(&spec[field], Digest::of(field), &mut found);
    }
    collect(&annotations[REVISION], Digest::of(REVISION), &mut found);
    found.sort();
    found
}

/// Leaves out what is empty, and what a generator's parameters fill in.
fn collect(value: &Value, path: Digest, found: &mut Vec<Digest>) {
    match value {
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| !key.contains("{{")) {
                collect(member, path.and(key), found);
            }
        }
        Value::Array(items) => {
            for (position, item) in (0..).zip(items) {
                collect(item, path.and_number(position), found);
            }
        }
        Value::String(text) if text.is_empty() || text.contains("{{") => {}
        Value::Null | Value::Bool(false) => {}
        _ => found.push(path.and_digest(Digest::of_json(value))),
    }
}
