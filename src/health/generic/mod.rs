//! The rule for custom kinds that have no rule of their own. It gathers every sign in the
//! status; one bad sign outweighs any number of good ones, and no sign at all is Unknown.

mod veto;
mod words;

use serde_json::Value;

pub use self::veto::{find as veto, find_beside as veto_beside};
use self::{
    veto::error_sign,
    words::{is_a_run, is_preliminary, meaning, sounds_failed},
};
use super::facts::Facts;
use crate::{
    api::{Reason, json::Json, names::group_of, status::Health},
    report::Verdict,
};

/// Conditions that speak for the whole object, so that False always counts.
const PRINCIPAL: [&str; 14] = [
    "Ready",
    "Available",
    "Healthy",
    "Synced",
    "Accepted",
    "Programmed",
    "ResolvedRefs",
    "Established",
    "Reconciled",
    "Valid",
    "Succeeded",
    "Installed",
    "Deployed",
    "Admitted",
];
/// Gateway API, and the policies modelled on it, report here even beside conditions of their own.
const PER_PARENT: [&str; 3] = ["parents", "ancestors", "listeners"];
/// A field whose name starts or ends with one of these tells of the past.
const PAST: [&str; 4] = ["history", "previous", "last", "old"];
const PHASE_FIELDS: [&str; 8] =
    ["phase", "state", "health", "status", "currentStatus", "printableStatus", "overallStatus", "provisioningState"];
const READY_FIELDS: [&str; 4] = ["ready", "healthy", "available", "readyToUse"];

pub fn paused(spec: &Value) -> Option<Verdict> {
    (spec["suspend"] == true || spec["paused"] == true).then(|| Verdict::paused("is paused"))
}

pub fn judge(facts: &Facts) -> Verdict {
    if let Some(paused) = paused(facts.spec) {
        return paused;
    }
    let mut signs = condition_signs(facts);
    signs.extend(phase_signs(facts));
    signs.extend(error_sign(facts.status));
    signs.extend(replica_sign(facts));
    // What the object says of itself comes first: its parts may be optional, or history.
    if signs.is_empty() {
        signs = signs_of_parts(facts);
    }
    if signs.iter().all(Verdict::is_healthy) {
        if is_only_taken_in(facts) {
            signs.clear();
        } else if signs.is_empty() && only_denies_faults(facts) {
            signs.push(Verdict::healthy());
        }
        signs.extend(veto(facts));
    }
    // An object that is paused is often not ready either, and the pause is the cause.
    let weight = |sign: &Verdict| match sign.health {
        Health::Degraded => 3,
        Health::Suspended => 2,
        Health::Progressing | Health::Unknown => 1,
        Health::Healthy => 0,
    };
    let gravest = signs.into_iter().rev().max_by_key(weight);
    gravest.unwrap_or_else(|| {
        Verdict::unknown(
            Reason::NoRule,
            format!("cannot read this status; start a HealthRule from: {}", starter(facts)),
        )
    })
}

/// Whether the object is to run pods, but says only that its spec was accepted.
fn is_only_taken_in(facts: &Facts) -> bool {
    let conditions = facts.status["conditions"].items();
    facts.spec["replicas"].as_i64().is_some_and(|count| count > 0)
        && !conditions.is_empty()
        && conditions.iter().all(|condition| is_preliminary(condition["type"].text()))
        && phase_signs(facts).is_empty()
        && replica_sign(facts).is_none()
}

/// Every condition names a fault or a change under way, and is False.
fn only_denies_faults(facts: &Facts) -> bool {
    let conditions = facts.status["conditions"].items();
    let meanings = || conditions.iter().map(|condition| meaning(condition["type"].text()));
    !facts.is_partial()
        && conditions.iter().all(Json::is_false)
        && meanings().all(|named| named.is_some_and(|health| health != Health::Healthy))
        && meanings().any(|named| named == Some(Health::Degraded))
}

/// The spec of a rule that would call this object Healthy as it is, by the first of its conditions or words.
fn starter(facts: &Facts) -> String {
    let is_word = |text: &str| (1..=40).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric());
    let condition = facts.status["conditions"]
        .items()
        .iter()
        .find(|condition| condition.is_true() && is_word(condition["type"].text()));
    let field =
        facts.status.as_object().into_iter().flatten().find(|(name, value)| is_word(name) && is_word(value.text()));
    let test = match (condition, field) {
        (Some(condition), _) => {
            format!("status.conditions.exists(c, c.type == '{}' && c.status == 'True')", condition["type"].text())
        }
        (None, Some((name, value))) => format!("status.{name} == '{}'", value.text()),
        (None, None) => "true".to_owned(),
    };
    format!(r#"{{group: {}, kind: {}, current: "{test}"}}"#, group_of(facts.api_version), facts.kind)
}

/// For a built-in kind with no rule, such as a Node.
pub fn unready(facts: &Facts) -> Option<Verdict> {
    condition_signs(facts).into_iter().filter(|sign| !sign.is_healthy()).max()
}

pub fn has_bad_sign(facts: &Facts) -> bool {
    matches!(judge(facts).health, Health::Suspended | Health::Progressing | Health::Degraded)
}

/// Words for a verdict that a rule gave without any.
pub fn explain(facts: &Facts) -> Option<String> {
    let sign = condition_signs(facts).into_iter().chain(phase_signs(facts)).filter(|sign| !sign.is_healthy()).max();
    sign.map(|sign| sign.message.to_string()).or_else(|| facts.status["message"].as_str().map(str::to_owned))
}

/// The objects one level down, and the items of the lists there, each with the name of its field.
fn parts(status: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let is_current = |name: &str| {
        let lower = name.to_lowercase();
        name != "conditions" && !PAST.iter().any(|word| lower.starts_with(word) || lower.ends_with(word))
    };
    let fields = status.as_object().into_iter().flatten().filter(move |(name, _)| is_current(name));
    fields.flat_map(|(name, value)| {
        value.items().iter().chain([value]).filter(|part| part.is_object()).map(move |part| (name.as_str(), part))
    })
}

/// Signs in fields such as `clusterState` and `ready`, of the status and of its parts.
fn signs_of_parts(facts: &Facts) -> Vec<Verdict> {
    let is_state =
        |name: &str| ["state", "status", "phase", "health"].iter().any(|end| name.to_lowercase().ends_with(end));
    let mut signs = Vec::new();
    for (place, part) in std::iter::once(("status", facts.status)).chain(parts(facts.status)) {
        for (name, value) in part.as_object().into_iter().flatten() {
            let health = match value {
                Value::String(state) if is_state(name) => phase_health(state, facts.kind),
                Value::Bool(is_ready) if READY_FIELDS.contains(&name.as_str()) => Some(readiness(*is_ready)),
                _ => None,
            };
            signs.extend(health.map(|health| sign(health, format!("{place}.{name} is {value}"))));
        }
        signs.extend(error_sign(part));
    }
    signs
}

fn readiness(is_ready: bool) -> Health {
    if is_ready { Health::Healthy } else { Health::Progressing }
}

fn sign(health: Health, message: impl AsRef<str>) -> Verdict {
    match health {
        Health::Healthy => Verdict::healthy(),
        Health::Suspended => Verdict::suspended(Reason::Paused, message),
        Health::Degraded => Verdict::degraded(Reason::StatusFailed, message),
        Health::Progressing | Health::Unknown => Verdict::progressing(Reason::StatusNotReady, message),
    }
}

fn condition_signs(facts: &Facts) -> Vec<Verdict> {
    let status = facts.status;

    let mut signs = Vec::new();
    let has_own_conditions = !status["conditions"].items().is_empty();
    let nested =
        parts(status).filter(|(name, _)| !has_own_conditions || PER_PARENT.contains(name)).map(|(_, part)| part);
    for holder in std::iter::once(status).chain(nested) {
        let is_ready = ["Ready", "Available", "Healthy"].iter().any(|name| holder.condition(name).is_true());
        for condition in holder["conditions"].items() {
            let Some(mut health) = condition_health(condition, is_ready, facts.kind) else { continue };
            if PRINCIPAL.contains(&condition["type"].text())
                && let Some(seen) = condition["observedGeneration"].as_i64()
                && let Some(latest) = facts.metadata["generation"].as_i64()
                && seen < latest
            {
                health = Health::Progressing;
            }
            signs.push(sign(
                health,
                format!("{}={}: {}", condition["type"].text(), condition["status"].text(), condition.explanation()),
            ));
        }
    }
    let is_awaited =
        |name: &&str| facts.was_asked_for(&format!("conditions.{name}")) && status.condition(name).is_null();
    let awaited = PRINCIPAL.into_iter().filter(is_awaited);
    signs.extend(awaited.map(|name| sign(Health::Progressing, format!("it has no {name} condition yet"))));
    signs
}

fn condition_health(condition: &Value, is_ready: bool, kind: &str) -> Option<Health> {
    let name = condition["type"].text();
    let reason = condition["reason"].text();
    let is_principal = PRINCIPAL.contains(&name);
    let named = if is_principal { Some(Health::Healthy) } else { phase_health(name, kind) };
    let cause = meaning(reason);
    let blames_failure = condition["severity"] == "Error"
        || cause == Some(Health::Degraded)
        || (cause != Some(Health::Progressing) && sounds_failed(condition["message"].text()));
    let unmet = match cause {
        Some(Health::Suspended) => Health::Suspended,
        _ if blames_failure => Health::Degraded,
        _ => Health::Progressing,
    };
    match named? {
        // These say that something is going on, not that it is well; False is often just "idle".
        Health::Healthy
            if name == "Running" || name == "Active" || name.ends_with("Created") || name.ends_with("Started") =>
        {
            None
        }
        Health::Healthy if condition.is_true() => Some(Health::Healthy),
        Health::Healthy if condition.is_false() => {
            (is_principal || !is_ready || cause == Some(Health::Degraded)).then_some(unmet)
        }
        Health::Healthy => (is_principal || !is_ready).then_some(Health::Progressing),
        // As on a Deployment, Progressing can stay True when all is done, and False can mean that it gave up.
        Health::Progressing if name == "Progressing" && condition.is_true() => {
            (cause != Some(Health::Healthy)).then_some(unmet)
        }
        Health::Progressing if name == "Progressing" => cause.filter(|cause| *cause == Health::Degraded),
        Health::Progressing if condition.is_true() => {
            Some(if name.starts_with("Not") { unmet } else { Health::Progressing })
        }
        // Some operators list an error as a condition with no status, and remove it when it is over.
        Health::Degraded if condition["status"].is_null() => Some(Health::Degraded),
        other => condition.is_true().then_some(other),
    }
}

fn phase_health(phase: &str, kind: &str) -> Option<Health> {
    let is_under_way = ["running", "active", "started", "created"].iter().any(|word| phase.eq_ignore_ascii_case(word));
    if is_under_way && is_a_run(kind) { Some(Health::Progressing) } else { meaning(phase) }
}

fn phase_signs(facts: &Facts) -> Vec<Verdict> {
    let status = facts.status;
    let mut signs = Vec::new();
    for field in PHASE_FIELDS {
        let value = &status[field];
        let Some(phase) =
            [value, &value["status"], &value["state"], &value["phase"]].into_iter().find_map(Value::as_str)
        else {
            continue;
        };
        let detail = [&value["message"], &status["message"], &status["reason"]].into_iter().find_map(Value::as_str);
        let message =
            format!("its {field} is {phase}{}", detail.map(|detail| format!(": {detail}")).unwrap_or_default());
        signs.extend(phase_health(phase, facts.kind).map(|health| sign(health, message)));
    }
    for field in READY_FIELDS {
        let health = status[field].as_bool().map(readiness);
        signs.extend(health.map(|health| sign(health, format!("{field} is false"))));
    }
    signs
}

fn replica_sign(facts: &Facts) -> Option<Verdict> {
    let count = |name: &str| facts.status[name].as_i64();
    let either = |names: [&str; 2]| {
        names.into_iter().find_map(count).or(names.iter().any(|name| facts.was_asked_for(name)).then_some(0))
    };
    let (desired, ready) = if let Some(desired) = count("desiredNumberScheduled") {
        (desired, either(["numberAvailable", "numberReady"]))
    } else {
        let ready = either(["availableReplicas", "readyReplicas"]);
        // Zeros are left out, but a bare `replicas` may only be there for the scale subresource.
        let counts_pods = ready.or(count("updatedReplicas")).or(count("unavailableReplicas")).is_some();
        if !counts_pods {
            return None;
        }
        (facts.spec["replicas"].as_i64().or(count("replicas"))?, ready)
    };
    let ready = ready.unwrap_or(0);
    let updated = either(["updatedReplicas", "updatedNumberScheduled"]).unwrap_or(desired);
    Some(if ready < desired {
        Verdict::counted(Reason::ReplicasUnavailable, format!("{ready} of {desired} replicas available"))
    } else if updated < desired {
        Verdict::counted(Reason::RollingOut, format!("{updated} of {desired} replicas updated"))
    } else {
        Verdict::healthy()
    })
}
