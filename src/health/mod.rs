//! One resource in one cluster → a verdict.

mod builtin;
mod bundled;
mod cel;
mod facts;
mod generic;
mod lua;
pub mod pods;
mod reads;
mod rule;
mod rules;
pub mod sync;

use serde_json::Value;

use self::facts::Facts;
pub use self::{reads::Read, rule::Rule, rules::Rules};
use crate::{
    api::{
        Reason,
        json::Json,
        status::{Health, ResourceId},
    },
    report::{Evidence, Kind, Observation, Reading, Sent, Status, Verdict, newest_generation, observed_generation},
};

/// Judges a resource that has been applied.
pub fn judge(observation: &Observation, rules: &Rules) -> Verdict {
    let rule = rules.find(&observation.sent.id);
    let rule_digest = rule.map(|rule| rule.digest()).unwrap_or_default();
    if let Some(verdict) = observation.remembered(rule_digest) {
        return verdict;
    }
    let sent = &observation.sent;
    let mut body = sent.body();
    // No report has the object's generation, but a condition can still be seen to lag behind the rest.
    if (rule.is_some() || sent.kind == Kind::Custom)
        && let Some(generation) = observation.status().and_then(|status| newest_generation(&status.value()))
        && let Some(metadata) = body.get_mut("metadata").and_then(Value::as_object_mut)
    {
        metadata.insert("generation".into(), generation.into());
    }
    let verdict = judge_evidence(sent, &body, &observation.evidence, rule.map(AsRef::as_ref));
    observation.remember(rule_digest, verdict.clone());
    verdict
}

/// Whether `judge` would run a user's rule. That can be slow, so the engine has it done on another thread first.
pub fn needs_user_rule(observation: &Observation, rules: &Rules) -> bool {
    rules.of_user(&observation.sent.id).is_some_and(|rule| observation.remembered(rule.digest()).is_none())
}

/// Judges a whole object, whose metadata also tells of its generation and deletion.
pub fn judge_saved(object: &Value, rules: &Rules) -> Verdict {
    let id = ResourceId::new(object["apiVersion"].text(), object["kind"].text(), "", "");
    let rule = rules.find(&id).map(AsRef::as_ref);
    if !object["metadata"]["deletionTimestamp"].is_null() {
        return Verdict::terminating();
    }
    // Argo CD's scripts expect the whole object, and get the answers that they give there.
    if let Some(script) = rule.filter(|rule| rule.is_script()) {
        return script.judge(&Facts::new(&id, object, &object["status"], None));
    }
    let sent = Sent::named(id);
    let is_stored = ["uid", "resourceVersion", "creationTimestamp", "generation"]
        .iter()
        .any(|field| !object["metadata"][field].is_null());
    let evidence = Evidence::of(sent.kind, Reading::Whole(object["status"].clone()));
    if !is_stored && evidence == Evidence::Empty && rule.is_none_or(Rule::is_bundled) {
        return Verdict::unknown(
            Reason::NeverApplied,
            "it has never been applied, so it has no health; save it with kubectl get",
        );
    }
    unless_behind(judge_evidence(&sent, object, &evidence, rule), object)
}

/// The same for a member's object, whose status must be about its spec even where a script does not ask.
pub fn judge_in_member(object: &Value, rules: &Rules) -> Verdict {
    let verdict = judge_saved(object, rules);
    if verdict.is_healthy() { unless_behind(verdict, object) } else { verdict }
}

/// The verdict, unless the status is about an earlier generation of the object.
fn unless_behind(verdict: Verdict, object: &Value) -> Verdict {
    let Some((seen, latest)) = observed_generation(&object["status"]).zip(object["metadata"]["generation"].as_i64())
    else {
        return verdict;
    };
    // Some controllers move the counter only on success, and date a failure in its condition.
    let has_failed_on_it = verdict.health == Health::Degraded && newest_generation(&object["status"]) >= Some(latest);
    if seen >= latest || has_failed_on_it {
        return verdict;
    }
    Verdict::progressing(Reason::AwaitingReport, format!("its controller has seen generation {seen} of {latest}"))
}

/// Whether a built-in kind cannot be called Healthy without a status.
pub fn needs_status(sent: &Sent) -> bool {
    builtin::needs_status(sent.kind, &sent.body()["spec"])
}

/// How many pods a cluster was asked to run, for the kinds that say.
pub fn desired_replicas(observation: &Observation) -> Option<i32> {
    let counters = observation.status().map(|status| status.counters).unwrap_or_default();
    let running = counters.replicas;
    let least = i32::from(counters.observed_generation <= 1 || counters.unavailable_replicas > 0);
    match observation.sent.kind {
        Kind::DaemonSet => Some(running),
        // Without spec.replicas an autoscaler may own the count.
        kind if kind.is_replicated() => Some(observation.sent.replicas.unwrap_or(running.max(least))),
        _ => None,
    }
}

fn judge_evidence(sent: &Sent, body: &Value, evidence: &Evidence, rule: Option<&Rule>) -> Verdict {
    let needs_status = rule.is_some() || builtin::needs_status(sent.kind, &body["spec"]);
    let is_custom = sent.kind == Kind::Custom;
    match evidence {
        Evidence::Unreadable(verdict) => verdict.clone(),
        Evidence::Status(status) => judge_status(sent, body, status, rule),
        Evidence::Withheld(verdict) if needs_status || is_custom => verdict.clone(),
        Evidence::Missing(verdict) if needs_status => verdict.clone(),
        Evidence::Empty if needs_status => judge_empty(sent, body, rule),
        _ if is_custom => generic::paused(&body["spec"]).unwrap_or_else(without_status),
        _ => Verdict::healthy(),
    }
}

fn without_status() -> Verdict {
    Verdict::new(Health::Healthy, Reason::NoStatus, "applied; this kind reports no status")
}

/// A user's rule, and a few of ours, may be for a kind that needs no status, so its Healthy or Suspended stands. Any other answer more
/// likely means that the status is still to come.
fn judge_empty(sent: &Sent, body: &Value, rule: Option<&Rule>) -> Verdict {
    let status = Value::Object(Default::default());
    let rule = rule.filter(|rule| (!rule.is_bundled() || bundled::may_lack_a_status(&sent.id)) && !sent.is_cut);
    match rule.map(|rule| rule.judge(&Facts::new(&sent.id, body, &status, None))) {
        Some(verdict) if verdict.is_healthy() => without_status(),
        Some(verdict) if verdict.health == Health::Suspended => verdict,
        _ => Verdict::progressing(Reason::AwaitingStatus, "applied, but its status is still empty"),
    }
}

fn judge_status(sent: &Sent, body: &Value, status: &Status, rule: Option<&Rule>) -> Verdict {
    let value = status.value();
    let facts = Facts::new(&sent.id, body, &value, status.partial.as_deref());
    match rule {
        Some(rule) if !rule.is_bundled() && (sent.is_cut || status.is_cut) => Verdict::unknown(
            Reason::RuleFailed,
            "the spec or status is larger than the 64 KiB that a HealthRule is given",
        ),
        Some(rule) => rule.judge(&facts),
        None if sent.kind == Kind::Custom => generic::judge(&facts),
        None if sent.kind == Kind::Plain => {
            generic::veto(&facts).or_else(|| generic::unready(&facts)).unwrap_or_else(Verdict::healthy)
        }
        None => facts.unless_unverifiable(builtin::judge(sent.kind, &facts)),
    }
}

#[cfg(test)]
mod tests;
