//! What is kept of a part of a status that is too large: each different sign of health in it, once.

use std::collections::HashSet;

use serde_json::Value;

use super::Digest;

/// The fields that health is read from, beside counts.
const SIGNS: [&str; 15] = [
    "type",
    "status",
    "reason",
    "severity",
    "state",
    "phase",
    "health",
    "ready",
    "healthy",
    "available",
    "error",
    "errors",
    "errorMessage",
    "failureReason",
    "failureMessage",
];
const MAX_TEXT_BYTES: usize = 256;

/// Returns whether anything is left of the field `name`.
pub fn keep_only_signs(name: &str, value: &mut Value) -> bool {
    let mut seen = HashSet::new();
    let mut is_new = |part: &Value| !part.is_object() || seen.insert(Digest::of_json(part));
    let is_a_sign = SIGNS.contains(&name);
    match value {
        Value::Object(members) => {
            // The count that a ready count is held against has no such word in its name.
            let has_counts = members.keys().any(|key| key.starts_with("ready") || key.starts_with("available"));
            members.retain(|key, member| {
                (has_counts && member.is_number())
                    || (name.starts_with("error") && key == "message" && keep_only_signs(name, member))
                    || (keep_only_signs(key, member) && is_new(member))
            });
            !members.is_empty()
        }
        Value::Array(items) => {
            items.retain_mut(|item| keep_only_signs(name, item) && is_new(item));
            !items.is_empty()
        }
        Value::String(text) => {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
            is_a_sign
        }
        Value::Bool(_) | Value::Number(_) | Value::Null => is_a_sign,
    }
}
