//! The kinds that run a number of pods.

use super::check::{Checked, fail_if};
use crate::{
    api::{Reason, json::Json},
    health::facts::Facts,
    report::Verdict,
};

pub fn deployment(facts: &Facts) -> Checked {
    let desired = desired(facts);
    let progressing = facts.status.condition("Progressing");
    let available = facts.status.condition("Available");
    let failure = facts.status.condition("ReplicaFailure");
    fail_if(facts.spec["paused"] == true, || Verdict::paused("is paused"))?;
    fail_if(progressing["reason"] == "ProgressDeadlineExceeded", || {
        let counts = facts.count("availableReplicas").map(|count| format!(", {count} of {desired} replicas available"));
        let cause = if failure.is_true() { format!(": {}", failure.explanation()) } else { String::new() };
        Verdict::degraded(
            Reason::ProgressDeadlineExceeded,
            format!("exceeded its progress deadline{}{cause}", counts.unwrap_or_default()),
        )
        .starting_with_a_verb()
    })?;
    // Without spec.replicas, pods that were never created show in no other counter.
    let lacking =
        if facts.spec["replicas"].is_null() { facts.count("unavailableReplicas").unwrap_or(0).max(0) } else { 0 };
    let counted = updated(facts.needed_count("updatedReplicas"), desired)
        .and_then(|()| running(facts.needed_count("availableReplicas"), desired, "available"))
        .and_then(|()| running(facts.count("readyReplicas"), desired, "ready"))
        .and_then(|()| no_surplus(facts, desired))
        .and_then(|()| running(Some(desired), desired.saturating_add(lacking), "available"));
    // A refused pod explains the counts, and the controller keeps trying until its deadline.
    fail_if(counted.is_err() && failure.is_true(), || {
        Verdict::progressing(Reason::ReplicaFailure, failure.explanation())
    })?;
    counted?;
    let is_unavailable = !available["status"].is_null() && !available.is_true();
    fail_if(is_unavailable, || Verdict::progressing(Reason::ReplicasUnavailable, available.explanation()))?;
    let is_rolling = progressing["reason"].as_str().is_some_and(|reason| reason != "NewReplicaSetAvailable");
    fail_if(is_rolling, || Verdict::progressing(Reason::RollingOut, progressing.explanation()))
}

pub fn stateful_set(facts: &Facts) -> Checked {
    let desired = desired(facts);
    let strategy = &facts.spec["updateStrategy"];
    let partition = strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0).max(0);
    running(facts.needed_count("readyReplicas"), desired, "ready")?;
    // Servers that know this counter never leave it out.
    running(facts.status["availableReplicas"].as_i64(), desired, "available")?;
    no_surplus(facts, desired)?;
    if strategy["type"] == "OnDelete" {
        return Ok(());
    }
    let current = facts.status["currentRevision"].text();
    let update = facts.status["updateRevision"].text();
    // Old servers drop updatedReplicas once the revisions agree.
    if !current.is_empty() && current == update && facts.count("currentReplicas") == Some(desired) {
        return Ok(());
    }
    updated(facts.needed_count("updatedReplicas"), desired.saturating_sub(partition))?;
    let is_rolling = partition == 0 && desired > 0 && !current.is_empty() && !update.is_empty() && current != update;
    fail_if(is_rolling, || Verdict::progressing(Reason::RollingOut, "not yet at its new revision"))
}

pub fn replica_set(facts: &Facts) -> Checked {
    let failure = facts.status.condition("ReplicaFailure");
    fail_if(failure.is_true(), || Verdict::degraded(Reason::ReplicaFailure, failure.explanation()))?;
    running(facts.needed_count("availableReplicas"), desired(facts), "available")
}

pub fn daemon_set(facts: &Facts) -> Checked {
    let Some(desired) = facts.needed_count("desiredNumberScheduled") else { return Ok(()) };
    // The server fills a new DaemonSet's status with zeros, which would read as "no node wants it".
    fail_if(desired == 0 && facts.needed_count("observedGeneration") == Some(0), || {
        Verdict::progressing(Reason::AwaitingStatus, "its controller has not seen it yet")
    })?;
    if facts.spec["updateStrategy"]["type"] != "OnDelete" {
        updated(facts.needed_count("updatedNumberScheduled"), desired)?;
    }
    running(facts.needed_count("numberAvailable"), desired, "available")
}

/// Without `spec.replicas` an autoscaler may own the count.
fn desired(facts: &Facts) -> i64 {
    if let Some(replicas) = facts.spec["replicas"].as_i64() {
        return replicas;
    }
    // A workload starts with one replica. Zero can be meant only once it has rolled out, or its spec has changed.
    let has_rolled_out = facts.status.condition("Progressing")["reason"] == "NewReplicaSetAvailable";
    let was_scaled = has_rolled_out || facts.count("observedGeneration").is_some_and(|generation| generation > 1);
    let lacks_none = facts.count("unavailableReplicas") == Some(0) || facts.kind == "StatefulSet";
    match facts.count("replicas") {
        Some(0) if was_scaled && lacks_none && !facts.status.condition("ReplicaFailure").is_true() => 0,
        count => count.unwrap_or(0).max(1),
    }
}

fn updated(count: Option<i64>, desired: i64) -> Checked {
    match count {
        Some(count) if count < desired => {
            Err(Verdict::counted(Reason::RollingOut, format!("{count} of {desired} replicas updated")))
        }
        _ => Ok(()),
    }
}

fn running(count: Option<i64>, desired: i64, state: &str) -> Checked {
    match count {
        Some(count) if count < desired => {
            Err(Verdict::counted(Reason::ReplicasUnavailable, format!("{count} of {desired} replicas {state}")))
        }
        _ => Ok(()),
    }
}

fn no_surplus(facts: &Facts, desired: i64) -> Checked {
    match facts.needed_count("replicas") {
        Some(count) if count > desired => {
            Err(Verdict::counted(Reason::ReplicasSurplus, format!("{count} replicas where {desired} are wanted")))
        }
        _ => Ok(()),
    }
}
