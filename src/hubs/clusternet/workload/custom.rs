//! A custom kind: its schema is not ours to add up, so one cluster's status stands for all.

use serde_json::{Value, json};

use super::copies::Copies;

/// `None` while no cluster has ever reported a status.
pub fn least_healthy(copies: &Copies, generation: i64) -> Option<Value> {
    let reporting = copies.clusters.iter().filter(|copy| copy.status.is_object());
    let chosen = reporting.rev().max_by_key(|copy| copy.row.verdict.health);
    let mut status = chosen.map_or(copies.input.stored, |copy| &copy.status).clone();
    // The worst cluster may have no status, or an old one. The status shown must then not read as current.
    let speaks_for_all = chosen.is_some_and(|copy| copy.row.is_current && copy.row.verdict.health == copies.health);
    let members = status.as_object_mut()?;
    if !speaks_for_all {
        members.entry("observedGeneration").or_insert(json!(0));
    }
    translate(&mut status, copies.observed(generation, speaks_for_all));
    Some(status)
}

/// Replaces every `observedGeneration`. A member's own counter means nothing on the hub, and a copy of it would
/// change with each render that our write causes.
fn translate(value: &mut Value, generation: i64) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                match (key.as_str(), &member) {
                    ("observedGeneration", Value::String(_)) => *member = json!(generation.to_string()),
                    ("observedGeneration", _) => *member = json!(generation),
                    _ => translate(member, generation),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                translate(item, generation);
            }
        }
        _ => {}
    }
}
