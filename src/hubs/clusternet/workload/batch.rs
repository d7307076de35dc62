//! Jobs and CronJobs.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ObjectReference;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fleet, nonzero};
use crate::api::json::{Json, int32};

const MAX_ACTIVE_RUNS: usize = 500;

pub fn job(fleet: &Fleet) -> Value {
    let stored = fleet.input.stored;
    // These may never go down, as they would when a cluster falls silent.
    let counted = |field: &str| {
        let floor = if fleet.is_whole { 0 } else { stored[field].as_u64().map_or(0, int32) };
        nonzero(fleet.sum(field).max(floor))
    };
    let is_complete = fleet.is_healthy();
    let has_failed = fleet.clusters.iter().any(|(_, row, status)| row.is_current && status.condition("Failed").holds());
    let is_failed = !is_complete && (has_failed || fleet.is_stalled) && fleet.sum("active") == 0;
    let is_finished = is_complete || is_failed;
    // The API server wants each final condition with its forerunner, and both with their times.
    let conditions = match (is_complete, is_failed) {
        (true, _) => {
            Some(["SuccessCriteriaMet", "Complete"].map(|name| fleet.condition(name, true, "CompletionsReached")))
        }
        (_, true) => Some(["FailureTarget", "Failed"].map(|name| fleet.condition(name, true, "ClusterFailed"))),
        _ => None,
    };
    let or_invented = |field: &str| stored[field].time().unwrap_or_else(|| fleet.this_second());
    let end = is_complete.then(|| fleet.times("completionTime").max().unwrap_or_else(|| or_invented("completionTime")));
    let start = fleet.times("startTime").min().or(end).or_else(|| is_finished.then(|| or_invented("startTime")));
    let active = if is_finished { 0 } else { fleet.sum("active") };
    json!({
        "active": nonzero(active),
        "ready": nonzero(fleet.sum("ready").min(active)),
        "succeeded": counted("succeeded"),
        "failed": counted("failed"),
        "startTime": start,
        "completionTime": end.map(|end| end.max(start.unwrap_or(end))),
        "conditions": conditions,
    })
}

pub fn cron_job(fleet: &Fleet) -> Value {
    let runs = fleet
        .statuses()
        .flat_map(|status| status["active"].items())
        .filter_map(|run| ObjectReference::deserialize(run).ok());
    let runs: BTreeMap<_, _> = runs
        .map(|run| ((run.name.clone(), run.uid.clone()), ObjectReference { resource_version: None, ..run }))
        .collect();
    json!({
        "active": (!runs.is_empty()).then(|| runs.values().take(MAX_ACTIVE_RUNS).collect::<Vec<_>>()),
        "lastScheduleTime": fleet.times("lastScheduleTime").max(),
        "lastSuccessfulTime": fleet.times("lastSuccessfulTime").max(),
    })
}
