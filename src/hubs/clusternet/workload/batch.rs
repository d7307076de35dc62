//! Jobs and CronJobs.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ObjectReference;
use serde::Deserialize;
use serde_json::{Value, json};

use super::copies::{Copies, nonzero};
use crate::api::json::{Json, int32};

const MAX_ACTIVE_RUNS: usize = 500;

pub fn job(copies: &Copies) -> Value {
    let stored = copies.input.stored;
    // These may never go down, as they would when a cluster falls silent.
    let counted = |field: &str| {
        let floor = if copies.is_whole { 0 } else { stored[field].as_u64().map_or(0, int32) };
        nonzero(copies.sum(field).max(floor))
    };
    let is_complete = copies.is_healthy();
    let has_failed =
        copies.clusters.iter().any(|copy| copy.row.is_current && copy.status.condition("Failed").is_true());
    let is_failed = !is_complete && (has_failed || copies.is_stalled) && copies.sum("active") == 0;
    let is_finished = is_complete || is_failed;
    // The API server wants each final condition with its forerunner, and both with their times.
    let conditions = match (is_complete, is_failed) {
        (true, _) => {
            Some(["SuccessCriteriaMet", "Complete"].map(|name| copies.condition(name, true, "CompletionsReached")))
        }
        (_, true) => Some(["FailureTarget", "Failed"].map(|name| copies.condition(name, true, "ClusterFailed"))),
        _ => None,
    };
    let or_invented = |field: &str| stored[field].time().unwrap_or_else(|| copies.this_second());
    let end =
        is_complete.then(|| copies.times("completionTime").max().unwrap_or_else(|| or_invented("completionTime")));
    let start = copies.times("startTime").min().or(end).or_else(|| is_finished.then(|| or_invented("startTime")));
    let active = if is_finished { 0 } else { copies.sum("active") };
    json!({
        "active": nonzero(active),
        "ready": nonzero(copies.sum("ready").min(active)),
        "succeeded": counted("succeeded"),
        "failed": counted("failed"),
        "startTime": start,
        "completionTime": end.map(|end| end.max(start.unwrap_or(end))),
        "conditions": conditions,
    })
}

pub fn cron_job(copies: &Copies) -> Value {
    let runs = copies
        .statuses()
        .flat_map(|status| status["active"].items())
        .filter_map(|run| ObjectReference::deserialize(run).ok());
    let runs: BTreeMap<_, _> = runs
        .map(|run| ((run.name.clone(), run.uid.clone()), ObjectReference { resource_version: None, ..run }))
        .collect();
    json!({
        "active": (!runs.is_empty()).then(|| runs.values().take(MAX_ACTIVE_RUNS).collect::<Vec<_>>()),
        "lastScheduleTime": copies.times("lastScheduleTime").max(),
        "lastSuccessfulTime": copies.times("lastSuccessfulTime").max(),
    })
}
