//! The kinds that run a number of pods. Tools compare their counters with the template's own
//! `spec.replicas`, so sums such as 9 of 3 would block some for ever and hide an outage from others.

use serde_json::{Value, json};

use super::copies::{Copies, Placement, nonzero};
use crate::{api::json::int32, fold::Row, report::Kind};

/// Ordered by how far a rollout has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Progress {
    /// The lesser of updated and available.
    done: i32,
    available: i32,
    ready: i32,
    updated: i32,
    /// More surplus pods are less progress.
    negated_replicas: i32,
}

impl Progress {
    /// Within what the API server accepts.
    fn new(replicas: i32, updated: i32, ready: i32, available: i32) -> Self {
        let updated = updated.min(replicas);
        let ready = ready.min(replicas);
        let available = available.min(ready);
        Self { done: updated.min(available), available, ready, updated, negated_replicas: -replicas }
    }

    fn finished(count: i32) -> Self {
        Self::new(count, count, count, count)
    }

    fn replicas(self) -> i32 {
        -self.negated_replicas
    }

    /// The sum of `rows`, in terms of `target` replicas.
    fn of<'a>(rows: impl Iterator<Item = &'a Row> + Clone, target: i32) -> Self {
        let sum = |count: &dyn Fn(&Row) -> i32| rows.clone().map(|row| i64::from(count(row))).sum::<i64>();
        // A missing share, or one for an earlier spec, is no measure for the template's count.
        let desired = if rows.clone().all(|row| row.is_current && row.desired.is_some()) {
            sum(&|row| row.desired.unwrap_or(0))
        } else {
            target.into()
        };
        let scale = |count: i64| {
            if desired == 0 {
                int32(count)
            } else {
                int32(i128::from(count) * i128::from(target) / i128::from(desired))
            }
        };
        let updated = |row: &Row| match row.observation.as_ref().map(|observation| observation.sent.kind) {
            _ if !row.is_current => 0,
            Some(Kind::ReplicaSet) => row.counters.replicas,
            _ => row.counters.updated_replicas,
        };
        let replicas = scale(sum(&|row| row.counters.replicas));
        let updated = scale(sum(&updated));
        let ready = scale(sum(&|row| row.counters.ready_replicas));
        let available = scale(sum(&|row| row.counters.available_replicas));
        Self::new(replicas, updated, ready, available)
    }
}

/// The template's count, and how far the least advanced placement has come towards it.
fn progress(copies: &Copies) -> (i32, Progress) {
    let target = copies.input.template.replicas.unwrap_or(1);
    if copies.is_healthy() {
        return (target, Progress::finished(target));
    }
    let of_placement = |placement: &Placement| {
        let rows = placement.rows.iter().map(|(.., row)| *row);
        let of_row = |row: &Row| {
            if row.verdict.is_healthy() { Progress::finished(target) } else { Progress::of([row].into_iter(), target) }
        };
        match placement.lost {
            0 if placement.is_divided => Progress::of(rows, target),
            0 => rows.map(of_row).min().unwrap_or_default(),
            _ => Progress::default(),
        }
    };
    (target, copies.input.placements.iter().map(of_placement).min().unwrap_or_default())
}

pub fn deployment(copies: &Copies, generation: i64) -> Value {
    let (target, progress) = progress(copies);
    let looks_finished =
        progress.updated >= target && progress.replicas() <= progress.updated && progress.available >= progress.updated;
    let is_available = progress.available >= target;
    let (is_progressing, reason) = match (copies.is_healthy(), copies.is_stalled) {
        (true, _) => (true, "NewReplicaSetAvailable"),
        (_, true) => (false, "ProgressDeadlineExceeded"),
        _ => (true, "ReplicaSetUpdated"),
    };
    json!({
        "observedGeneration": copies.observed(generation, copies.is_healthy() || copies.is_stalled || !looks_finished),
        "replicas": nonzero(progress.replicas()),
        "updatedReplicas": nonzero(progress.updated),
        "readyReplicas": nonzero(progress.ready),
        "availableReplicas": nonzero(progress.available),
        "unavailableReplicas": nonzero((target.max(progress.replicas()) - progress.available).max(0)),
        "conditions": [
            copies.condition("Available", is_available, if is_available { "MinimumReplicasAvailable" } else { "MinimumReplicasUnavailable" }),
            copies.condition("Progressing", is_progressing, reason),
        ],
    })
}

pub fn stateful_set(copies: &Copies, generation: i64) -> Value {
    let (target, progress) = progress(copies);
    let template = copies.input.template;
    let strategy = &template.body()["spec"]["updateStrategy"];
    let partition = strategy["rollingUpdate"]["partition"].as_u64().map_or(0, int32);
    let looks_finished =
        strategy["type"] == "OnDelete" || (progress.ready >= target && progress.updated >= target - partition);
    // Each cluster names its revisions itself, so these are ours.
    let update = format!("{}-{}", template.id.name, template.shape);
    let current = if copies.is_healthy() { update.clone() } else { format!("{}-previous", template.id.name) };
    json!({
        "observedGeneration": copies.observed(generation, copies.is_healthy() || !looks_finished),
        "replicas": progress.replicas(),
        "updatedReplicas": nonzero(progress.updated),
        "currentReplicas": nonzero(if copies.is_healthy() { target } else { progress.replicas() - progress.updated }),
        "readyReplicas": nonzero(progress.ready),
        "availableReplicas": progress.available,
        "currentRevision": current,
        "updateRevision": update,
        "conditions": [fleet_condition(copies)],
    })
}

pub fn replica_set(copies: &Copies, generation: i64) -> Value {
    let (target, progress) = progress(copies);
    let failure = copies.is_stalled.then(|| copies.condition("ReplicaFailure", true, "FailedCreate"));
    json!({
        "observedGeneration": copies.observed(generation, copies.is_healthy() || copies.is_stalled || progress.available < target),
        "replicas": progress.replicas(),
        "fullyLabeledReplicas": nonzero(progress.replicas()),
        "readyReplicas": nonzero(progress.ready),
        "availableReplicas": nonzero(progress.available),
        "conditions": failure.into_iter().chain([fleet_condition(copies)]).collect::<Vec<_>>(),
    })
}

pub fn daemon_set(copies: &Copies, generation: i64) -> Value {
    let desired = copies.sum("desiredNumberScheduled");
    // Under OnDelete a Healthy fleet may keep old pods, which kstatus would wait on.
    let at_least = |field: &str| if copies.is_healthy() { desired } else { copies.sum(field) };
    let current = copies.clusters.iter().filter(|copy| copy.row.is_current);
    let updated = current.map(|copy| copy.row.counters.updated_replicas).fold(0, i32::saturating_add);
    let updated = if copies.is_healthy() { desired } else { updated };
    let available = at_least("numberAvailable");
    let looks_finished = copies.input.template.body()["spec"]["updateStrategy"]["type"] == "OnDelete"
        || (updated >= desired && available >= desired);
    json!({
        "observedGeneration": copies.observed(generation, copies.is_healthy() || ((copies.is_whole || copies.is_stalled) && !looks_finished)),
        "desiredNumberScheduled": desired,
        "currentNumberScheduled": at_least("currentNumberScheduled"),
        "numberMisscheduled": copies.sum("numberMisscheduled"),
        "numberReady": at_least("numberReady"),
        "updatedNumberScheduled": nonzero(updated),
        "numberAvailable": nonzero(available),
        "numberUnavailable": nonzero(copies.sum("numberUnavailable")),
        "conditions": [fleet_condition(copies)],
    })
}

/// Carries the fleet's totals for kinds with no condition of their own. kstatus fails any kind on Stalled.
fn fleet_condition(copies: &Copies) -> Value {
    if copies.is_stalled {
        copies.condition("Stalled", true, "Degraded")
    } else {
        copies.condition("FleetHealthy", copies.is_healthy(), copies.health.as_str())
    }
}
