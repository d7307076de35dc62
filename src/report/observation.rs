//! One resource as sent, with what its cluster reported about it.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::{Digest, Kind, Sent, Verdict, sent::MAX_KEPT_BYTES, signs, volatile};
use crate::api::{
    Reason,
    json::{Json, int32},
    status::Counters,
};

#[derive(Debug)]
pub struct Observation {
    pub sent: Arc<Sent>,
    pub evidence: Evidence,
    /// The last verdict and the rule that gave it, so that a report is judged once rather than at every fold.
    judged: Mutex<Option<(Digest, Verdict)>>,
}

#[derive(Debug, PartialEq)]
pub enum Evidence {
    /// No entry, though one is expected. The verdict applies if the kind needs a status.
    Missing(Verdict),
    /// The source does not carry statuses. Its own verdict applies unless the kind is known to need none.
    Withheld(Verdict),
    /// The object has no status.
    Empty,
    Status(Status),
    Unreadable(Verdict),
}

#[derive(Debug, PartialEq)]
pub struct Status {
    json: Box<str>,
    pub counters: Counters,
    /// Moves when the cluster's controller has seen a new spec; usually `observedGeneration`.
    pub marker: Option<Digest>,
    /// Of the name that the cluster gave the newest pod template: a ReplicaSet's, or `updateRevision`.
    pub rollout: Option<Digest>,
    pub partial: Option<Box<Partial>>,
    /// It has the reason of the condition Progressing, by which a Deployment tells of its deadline.
    pub has_progress_reason: bool,
    /// Large fields were dropped.
    pub is_cut: bool,
}

/// Says that a status holds only some fields. The others are unknown, not 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Partial {
    /// Dotted paths under the status. A member of one condition is `conditions.TYPE.MEMBER`.
    pub fields: Vec<String>,
}

impl Partial {
    /// Whether all of this path was reported.
    pub fn has(&self, path: &str) -> bool {
        self.fields.iter().any(|field| is_within(path, field))
    }

    /// Whether some of it was.
    pub fn has_part_of(&self, path: &str) -> bool {
        self.fields.iter().any(|field| is_within(field, path))
    }
}

fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// What a source read about a resource, before it is checked and shared.
pub enum Reading {
    Missing(Verdict),
    Withheld(Verdict),
    Unreadable(Verdict),
    Whole(Value),
    Partial(Value, Partial),
}

impl PartialEq for Observation {
    fn eq(&self, other: &Self) -> bool {
        (&self.sent, &self.evidence) == (&other.sent, &other.evidence)
    }
}

impl Observation {
    pub(super) fn new(sent: Arc<Sent>, evidence: Evidence) -> Self {
        Self { sent, evidence, judged: Mutex::new(None) }
    }

    pub fn status(&self) -> Option<&Status> {
        match &self.evidence {
            Evidence::Status(status) => Some(status),
            _ => None,
        }
    }

    /// How many replicas are ready or available. `None` if the source reports neither count.
    pub fn running_replicas(&self) -> Option<i32> {
        let status = self.status()?;
        let counts = ["readyReplicas", "availableReplicas", "numberReady", "numberAvailable"];
        let is_reported = status.partial.as_ref().is_none_or(|partial| counts.iter().any(|name| partial.has(name)));
        is_reported.then(|| status.counters.ready_replicas.max(status.counters.available_replicas))
    }

    pub fn remembered(&self, rule: Digest) -> Option<Verdict> {
        let judged = self.judged.lock().ok()?;
        judged.as_ref().filter(|(by, _)| *by == rule).map(|(_, verdict)| verdict.clone())
    }

    pub fn remember(&self, rule: Digest, verdict: Verdict) {
        if let Ok(mut judged) = self.judged.lock() {
            *judged = Some((rule, verdict));
        }
    }
}

impl Status {
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

impl Evidence {
    pub fn of(kind: Kind, reading: Reading) -> Self {
        match reading {
            Reading::Missing(verdict) => Self::Missing(verdict),
            Reading::Withheld(verdict) => Self::Withheld(verdict),
            Reading::Unreadable(verdict) => Self::Unreadable(verdict),
            Reading::Whole(status) if status.is_null() || status.as_object().is_some_and(|s| s.is_empty()) => {
                Self::Empty
            }
            Reading::Whole(status) => Self::checked(kind, status, None),
            Reading::Partial(status, partial) => Self::checked(kind, status, Some(Box::new(partial))),
        }
    }

    fn checked(kind: Kind, mut status: Value, partial: Option<Box<Partial>>) -> Self {
        if let Err(problem) = check_types(kind, &status) {
            return Self::Unreadable(Verdict::unknown(Reason::UnreadableReport, problem.to_string()));
        }
        volatile::strip_status(&mut status);
        if kind != Kind::Custom {
            drop_transition_times(&mut status);
        }
        let counters = counters_of(kind, &status);
        let marker = marker_of(kind, &status);
        let mut json = status.to_string();
        let is_cut = json.len() > MAX_KEPT_BYTES;
        if is_cut {
            shrink(&mut status);
            json = status.to_string();
        }
        if json.len() > MAX_KEPT_BYTES {
            return Self::Unreadable(Verdict::unknown(Reason::UnreadableReport, "the status is larger than 64 KiB"));
        }
        let has_progress_reason = status.condition("Progressing")["reason"].is_string();
        let rollout = rollout_of(kind, &status);
        Self::Status(Status { json: json.into(), has_progress_reason, counters, marker, rollout, partial, is_cut })
    }

    /// Equal for evidence that can be shared.
    pub(super) fn fingerprint(&self) -> Digest {
        match self {
            Self::Status(Status { json, partial: None, is_cut: false, .. }) => Digest::of(json.as_bytes()),
            other => Digest::of(format!("{other:?}")),
        }
    }
}

/// Without them, clusters that run the same thing report the same bytes, and share one copy.
fn drop_transition_times(status: &mut Value) {
    let conditions = status.get_mut("conditions").and_then(Value::as_array_mut);
    for condition in conditions.into_iter().flatten().filter_map(Value::as_object_mut) {
        condition.remove("lastTransitionTime");
    }
}

/// Drops inventories and histories, and shortens messages. Conditions and other signs stay, since health rests on them.
fn shrink(status: &mut Value) {
    let Some(members) = status.as_object_mut() else { return };
    members.retain(|key, value| {
        key == "conditions" || value.to_string().len() <= MAX_KEPT_BYTES / 16 || signs::keep_only_signs(key, value)
    });
    for condition in members.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(Value::String(message)) = condition.get_mut("message") {
            message.truncate(message.floor_char_boundary(1024));
        }
    }
}

const REPLICA_COUNTERS: [&str; 6] =
    ["replicas", "updatedReplicas", "currentReplicas", "readyReplicas", "availableReplicas", "unavailableReplicas"];
const DAEMON_COUNTERS: [&str; 6] = [
    "desiredNumberScheduled",
    "updatedNumberScheduled",
    "currentNumberScheduled",
    "numberReady",
    "numberAvailable",
    "numberUnavailable",
];

fn counter_names(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Deployment | Kind::StatefulSet | Kind::ReplicaSet => &REPLICA_COUNTERS,
        Kind::DaemonSet => &DAEMON_COUNTERS,
        Kind::Job => &["active", "succeeded", "failed", "ready"],
        Kind::Autoscaler => &["currentReplicas", "desiredReplicas"],
        Kind::DisruptionBudget => &["currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"],
        _ => &[],
    }
}

/// Never quotes the value, which may be secret.
#[derive(Debug, thiserror::Error)]
enum WrongType {
    #[error("the status is not an object")]
    Status,
    #[error("status.{name} is not {wanted}")]
    Field { name: &'static str, wanted: &'static str },
}

/// Finds the first field of a built-in kind that has the wrong type.
fn check_types(kind: Kind, status: &Value) -> Result<(), WrongType> {
    if !status.is_object() {
        return Err(WrongType::Status);
    }
    if matches!(kind, Kind::Custom | Kind::Plain) {
        return Ok(());
    }
    let check = |names: &[&'static str], wanted: &'static str, fits: &dyn Fn(&Value) -> bool| {
        let wrong = names.iter().find(|name| !status[**name].is_null() && !fits(&status[**name]));
        wrong.map_or(Ok(()), |name| Err(WrongType::Field { name, wanted }))
    };
    let is_object_list = |value: &Value| value.as_array().is_some_and(|items| items.iter().all(Value::is_object));
    check(counter_names(kind), "a count", &Value::is_u64)?;
    check(&["observedGeneration"], "a count", &Value::is_u64)?;
    check(&["conditions", "containerStatuses", "initContainerStatuses"], "a list of objects", &is_object_list)?;
    check(&["phase", "currentRevision", "updateRevision"], "a string", &Value::is_string)?;
    check(&["startTime", "completionTime", "lastScheduleTime", "lastSuccessfulTime"], "a time", &|v| {
        v.time().is_some()
    })?;
    check(&["loadBalancer"], "an object with a list of addresses", &|v| {
        v.is_object() && (v["ingress"].is_null() || is_object_list(&v["ingress"]))
    })
}

fn counters_of(kind: Kind, status: &Value) -> Counters {
    let count = |name: &str| status[name].as_u64().map_or(0, int32);
    let names = match kind {
        Kind::Deployment | Kind::StatefulSet | Kind::ReplicaSet | Kind::Custom => REPLICA_COUNTERS,
        Kind::DaemonSet => DAEMON_COUNTERS,
        Kind::Job => {
            return Counters {
                active: count("active"),
                succeeded: count("succeeded"),
                failed: count("failed"),
                ..Counters::default()
            };
        }
        _ => return Counters::default(),
    };
    let [replicas, updated_replicas, current_replicas, ready_replicas, available_replicas, unavailable_replicas] =
        names.map(count);
    Counters {
        observed_generation: status["observedGeneration"].as_i64().unwrap_or(0).max(0),
        replicas,
        updated_replicas,
        current_replicas,
        ready_replicas,
        available_replicas,
        unavailable_replicas,
        ..Counters::default()
    }
}

fn marker_of(kind: Kind, status: &Value) -> Option<Digest> {
    let generation = &status["observedGeneration"];
    match kind {
        Kind::HelmChart => Some(Digest::of_json(&status["version"]).and(status["phase"].text())),
        _ if !generation.is_null() => Some(Digest::of_json(generation)),
        Kind::Custom => newest_condition_generation(status).map(|generation| Digest::of(generation.to_string())),
        _ => None,
    }
}

/// Only the message of a Deployment's condition names its ReplicaSet, in quotes.
fn rollout_of(kind: Kind, status: &Value) -> Option<Digest> {
    let name = match kind {
        Kind::Deployment => status.condition("Progressing")["message"].text().split('"').nth(1),
        Kind::StatefulSet => status["updateRevision"].as_str(),
        _ => None,
    };
    name.map(Digest::of)
}

/// The latest generation that any part of a status has observed. The object's own is at least that.
pub fn newest_generation(status: &Value) -> Option<i64> {
    observed_generation(status).max(newest_condition_generation(status))
}

/// Argo Rollouts writes it as a string.
pub fn observed_generation(status: &Value) -> Option<i64> {
    status["observedGeneration"].as_i64().or_else(|| status["observedGeneration"].text().parse().ok())
}

/// Whether a status is about an earlier spec than the object's, which has this generation.
pub fn lags_behind(kind: Kind, status: &Value, generation: Option<i64>) -> bool {
    let observed = newest_generation(status).or(kind.always_observes().then_some(0));
    matches!((observed, generation), (Some(observed), Some(generation)) if observed < generation)
}

/// Many operators date only their conditions. Gateway API nests those under each parent.
fn newest_condition_generation(status: &Value) -> Option<i64> {
    let nested = ["parents", "ancestors"].into_iter().flat_map(|list| status[list].items());
    let conditions = std::iter::once(status).chain(nested).flat_map(|holder| holder["conditions"].items());
    conditions.filter_map(|condition| condition["observedGeneration"].as_i64()).max()
}
