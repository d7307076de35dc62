//! A custom kind: its schema is not ours to add up, so one cluster's status stands for all.

use serde_json::{Value, json};

use super::copies::Copies;

/// `None` while no cluster has ever reported a status.
pub fn least_healthy(copies: &Copies, generation: i64) -> Option<Value> {
    let reporting = copies.clusters.iter().filter(|(.., status)| status.is_object());
    let chosen = reporting.rev().max_by_key(|(_, row, _)| row.verdict.health);
    let mut status = chosen.map_or(copies.input.stored, |(.., status)| status).clone();
    // The worst cluster may have no status, or an old one. The status shown must then not read as current.
    let speaks_for_all = chosen.is_some_and(|(_, row, _)| row.is_current && row.verdict.health == copies.health);
    let members = status.as_object_mut()?;
    if !speaks_for_all {
        members.entry("observedGeneration").or_insert(json!(0));
    }
    translate(&mut status, copies.observed(generation, speaks_for_all));
    Some(status)
}

/// A member's own counter means nothing on the hub, and copying it is what made the loop.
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
        Value::Array(items) => items.iter_mut().for_each(|item| translate(item, generation)),
        _ => {}
    }
}
