//! Bad signs that outweigh a good word, wherever in a status they are, and whichever rule found the good word.

use serde_json::Value;

use super::words::{is_optional, meaning, sounds_failed};
use crate::{
    api::{Reason, json::Json, status::Health},
    health::{
        facts::Facts,
        sync::{Echo, unchecked_sync},
    },
    report::Verdict,
};

const MAX_DEPTH: usize = 3;
const ERROR_FIELDS: [&str; 5] = ["error", "errors", "errorMessage", "failureReason", "failureMessage"];
/// What is counted, as in `readyInstances`.
const UNITS: [&str; 7] = ["Replicas", "Instances", "Nodes", "Pods", "Members", "Machines", "Shards"];
/// These parts tell of the past, or of something that the object only watches.
const ELSEWHERE: [&str; 10] =
    ["history", "previous", "last", "old", "deprecated", "parents", "ancestors", "operationstate", "events", "results"];

pub fn find(facts: &Facts) -> Option<Verdict> {
    // A bundled rule may know an error field to be left over, so only this way in reads them.
    let errors = parts_of(facts.status).into_iter().filter_map(|(_, part)| error_sign(part));
    errors.chain(find_beside(facts, |_| false)).max()
}

/// `is_judged` says whether a rule has already weighed the fault that a condition of this type names.
pub fn find_beside(facts: &Facts, is_judged: impl Fn(&str) -> bool) -> Option<Verdict> {
    let is_excused = |name: &str| meaning(name) == Some(Health::Degraded) && is_judged(name);
    let mut signs = Vec::new();
    for (place, part) in &parts_of(facts.status) {
        let is_own = place == "status";
        let conditions = part["conditions"].items().iter().filter(|condition| !is_excused(condition["type"].text()));
        signs.extend(conditions.filter_map(|condition| of_condition(condition, is_own, facts)));
        signs.extend(of_counts(part, if is_own { facts.spec } else { &Value::Null }, facts));
        signs.extend(of_state(place, part).filter(|_| !is_own));
        signs.extend(of_echo(part, facts.spec));
    }
    if facts.status["phase"].text().eq_ignore_ascii_case("unknown") {
        signs.push(Verdict::progressing(Reason::StatusNotReady, "its phase is Unknown"));
    }
    // Other kinds can have an `operationState` and never say when they last looked.
    if facts.status["reconciledAt"].time().is_some() {
        signs.extend(unchecked_sync(facts.status));
    }
    signs.into_iter().max()
}

/// Each with its path.
fn parts_of(status: &Value) -> Vec<(String, &Value)> {
    let mut parts = Vec::new();
    collect_parts(status, "status".to_owned(), 0, &mut parts);
    parts
}

fn collect_parts<'a>(value: &'a Value, place: String, depth: usize, parts: &mut Vec<(String, &'a Value)>) {
    let Some(members) = value.as_object() else { return };
    for (name, member) in members.iter().filter(|(name, _)| depth < MAX_DEPTH && *name != "conditions") {
        let lower = name.to_lowercase();
        if ELSEWHERE.iter().any(|word| lower.starts_with(word) || lower.ends_with(word)) {
            continue;
        }
        for part in member.items().iter().chain([member]) {
            let which = part["name"].as_str().map(|name| format!("[{name}]")).unwrap_or_default();
            collect_parts(part, format!("{place}.{name}{which}"), depth + 1, parts);
        }
    }
    parts.push((place, value));
}

/// A condition of a type that we do not know is read by its reason.
fn of_condition(condition: &Value, is_own: bool, facts: &Facts) -> Option<Verdict> {
    let name = condition["type"].text();
    let reason = condition["reason"].text();
    let message = format!("{name}={}: {}", condition["status"].text(), condition.explanation());
    let named = meaning(name);
    let is_good_if_true = matches!(named, None | Some(Health::Healthy));
    let is_old = condition["observedGeneration"]
        .as_i64()
        .zip(facts.metadata["generation"].as_i64())
        .is_some_and(|(seen, latest)| 0 < seen && seen < latest);
    if is_own && is_old && ["Ready", "Available"].contains(&name) {
        return Some(Verdict::progressing(
            Reason::AwaitingReport,
            format!("its condition {name} is about an earlier spec"),
        ));
    }
    if is_optional(reason) || matches!(condition["severity"].text(), "Info" | "Warning") {
        return None;
    }
    let has_failed = match (condition.is_true(), condition.is_false()) {
        (true, _) => named == Some(Health::Degraded),
        (_, true) => is_good_if_true && sounds_failed(reason),
        _ => false,
    };
    let is_a_readiness = ["Ready", "Healthy", "Available", "Programmed"].iter().any(|end| name.ends_with(end));
    if has_failed {
        Some(Verdict::degraded(Reason::StatusFailed, message))
    } else {
        (condition.is_false() && is_good_if_true && is_a_readiness)
            .then(|| Verdict::progressing(Reason::StatusNotReady, message))
    }
}

pub fn error_sign(status: &Value) -> Option<Verdict> {
    let errors = ERROR_FIELDS.iter().map(|field| status[field].items().first().unwrap_or(&status[field]));
    let message =
        errors.map(|error| error.as_str().unwrap_or_else(|| error["message"].text())).find(|text| !text.is_empty())?;
    Some(Verdict::degraded(Reason::StatusFailed, message))
}

fn of_state(place: &str, part: &Value) -> Option<Verdict> {
    let (field, state) = ["status", "state", "phase", "health"].into_iter().find_map(|field| {
        Some((
            field,
            part[field].as_str().filter(|state| state.len() <= 40 && meaning(state) == Some(Health::Degraded))?,
        ))
    })?;
    let detail = part["message"].as_str().map(|message| format!(": {message}")).unwrap_or_default();
    Some(Verdict::degraded(Reason::StatusFailed, format!("{place}.{field} is {state}{detail}")))
}

fn of_counts(part: &Value, spec: &Value, facts: &Facts) -> Option<Verdict> {
    UNITS.into_iter().find_map(|unit| {
        let plain = unit.to_lowercase();
        let count = |prefix: &str| part[format!("{prefix}{unit}")].as_i64();
        let present = part[&plain].as_i64();
        let wanted = count("desired").or(spec[&plain].as_i64());
        let Some(ready) = count("ready").into_iter().chain(count("available")).min() else {
            let (present, wanted) =
                present.zip(wanted).filter(|(present, wanted)| present < wanted && !is_autoscaled(spec))?;
            return Some(Verdict::counted(Reason::ReplicasUnavailable, format!("{present} of {wanted} {plain} exist")));
        };
        match (wanted.or(present)?, present) {
            (wanted, _) if ready < wanted => {
                Some(Verdict::counted(Reason::ReplicasUnavailable, format!("{ready} of {wanted} {plain} ready")))
            }
            // With an autoscaler, the count in a spec is only where it began.
            (wanted, Some(present))
                if present > wanted && (count("desired").is_some() || !is_autoscaled(spec)) && !facts.is_partial() =>
            {
                Some(Verdict::counted(Reason::ReplicasSurplus, format!("{present} {plain} where {wanted} are wanted")))
            }
            _ => None,
        }
    })
}

fn is_autoscaled(spec: &Value) -> bool {
    let mut fields = spec.as_object().into_iter().flatten().map(|(field, _)| field.to_lowercase());
    fields.any(|field| ["autoscal", "hpa", "maxreplicas"].iter().any(|word| field.contains(word)))
}

/// A status with no counter may repeat the spec that it is about.
fn of_echo(part: &Value, spec: &Value) -> Option<Verdict> {
    let differs = |field: &&str| Echo::of(field, &part["comparedTo"], spec) == Echo::Different;
    let field = ["source", "sources"].into_iter().find(differs)?;
    Some(Verdict::progressing(Reason::AwaitingReport, format!("its status is about an earlier spec.{field}")))
}
