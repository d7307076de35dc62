//! What a workload's past says that its present status does not: an outage, or a rollout that has stopped.

use jiff::SignedDuration;

use super::{Delivery, GRACE, MarkKey, Progress, Served, Timer, Tracker};
use crate::{
    api::{
        Reason,
        json::Json,
        status::{Health, whole_second},
    },
    health,
    report::{Digest, Kind, Observation, Verdict},
};

/// What ends the wait for a report that was lost.
pub const FREE_A_REPORT: &str = "add an annotation to the feed, or give a route to the member";
/// For a Deployment's controller to take a step that waits for no pod, and for the report to arrive.
const A_STEP_TAKES: SignedDuration = SignedDuration::from_secs(20);
const PODS_USUALLY_TAKE: SignedDuration = SignedDuration::from_mins(1);
/// As in Kubernetes.
const DEFAULT_DEADLINE_SECONDS: i64 = 600;
/// A kind with no deadline of its own is said to stand still after this long.
const STANDSTILL: SignedDuration = SignedDuration::from_mins(5);
/// For a Deployment's controller to tell of its deadline, and for the report to arrive.
const DEADLINE_IS_TOLD_IN: SignedDuration = SignedDuration::from_secs(15);

/// `judged` is the verdict on a current report, or `None` if there is no such report. Returns a worse one,
/// or one that says more.
pub fn explain(delivery: &Delivery, judged: Option<&Verdict>, tracker: &mut Tracker) -> Option<Verdict> {
    let observation = &delivery.resource.observation;
    let sent = &observation.sent;
    if !sent.kind.is_replicated() && sent.kind != Kind::DaemonSet {
        return None;
    }
    let spec = sent.spec_digest().short();
    let running = observation.running_replicas();
    tracker.check(MarkKey::of(delivery.report, delivery.resource), |before, after, timer| {
        if before.progress.ran_at() == Some(spec) {
            after.progress = Progress::Ran { spec };
        }
        let verdict = judged?;
        if verdict.is_healthy() {
            after.progress =
                if running.is_some_and(|count| count > 0) { Progress::Ran { spec } } else { Progress::Unseen };
        }
        if verdict.health != Health::Progressing {
            return None;
        }
        if after.progress.ran_at() == Some(spec) && is_of_the_rollouts_start(delivery) {
            return Some(report_lost(verdict));
        }
        if after.progress.ran_at() == Some(spec) && running == Some(0) {
            return Some(
                Verdict::degraded(Reason::NoReplicasAvailable, "was running, and now has no replica available")
                    .starting_with_a_verb(),
            );
        }

        if observation.status().is_some_and(|status| status.has_progress_reason) && sent.kind == Kind::Deployment {
            return lost_report(delivery, verdict, timer);
        }
        let counters = counters_digest(observation).short();
        let since = match before.progress {
            Progress::Timed { counters: earlier, since, .. } if earlier == counters => since,
            _ => timer.now,
        };
        after.progress = Progress::Timed { ran_at: after.progress.ran_at(), counters, since };
        if sent.kind != Kind::Deployment {
            let has_stopped = !timer.is_within(STANDSTILL, since);
            return has_stopped.then(|| verdict.adding(format!("nothing has moved since {}", whole_second(since))));
        }
        let deadline = deadline_of(observation);
        if timer.is_within(deadline, since) {
            return None;
        }
        let message = format!("made no progress for {deadline:#}: {}", verdict.message);
        Some(Verdict::degraded(Reason::ProgressDeadlineExceeded, message).starting_with_a_verb())
    })
}

fn deadline_of(observation: &Observation) -> SignedDuration {
    let seconds = observation.sent.body()["spec"]["progressDeadlineSeconds"].as_i64();
    SignedDuration::from_secs(seconds.unwrap_or(DEFAULT_DEADLINE_SECONDS).clamp(1, i32::MAX.into()))
}

/// A Deployment's controller ends each rollout by its deadline, one way or the other.
fn lost_report(delivery: &Delivery, verdict: &Verdict, timer: &mut Timer) -> Option<Verdict> {
    let observation = &delivery.resource.observation;
    let reported_at = delivery.report.reported_at.filter(|_| delivery.may_lose_a_report)?;
    if !is_rolling(observation) {
        return None;
    }
    let patience = if is_before_its_first_pod(observation) {
        A_STEP_TAKES
    } else {
        deadline_of(observation) + DEADLINE_IS_TOLD_IN
    };
    if !timer.is_within(patience, reported_at) {
        return Some(report_lost(verdict));
    }
    // A gate's timeout is shorter than the deadline. Pods may be slow, but an old one's removal is not.
    let suspect_after = if verdict.reason == Reason::ReplicasSurplus { A_STEP_TAKES } else { PODS_USUALLY_TAKE };
    let advice = format!("if the member is done, its agent has overwritten its last report: {FREE_A_REPORT}");
    (!timer.is_within(suspect_after, reported_at)).then(|| verdict.adding(advice))
}

/// A new Deployment's controller counts its pods at once, or says why it has none.
fn is_before_its_first_pod(observation: &Observation) -> bool {
    observation.status().is_some_and(|status| {
        let is_refused = status.value().condition("ReplicaFailure").is_true();
        status.counters.replicas == 0 && status.counters.observed_generation <= 1 && !is_refused
    })
}

/// A rollout that has finished never begins again, whatever becomes of its pods. So such a report has overtaken a later one.
fn is_of_the_rollouts_start(delivery: &Delivery) -> bool {
    let times = delivery.resource.progressed_at().zip(delivery.report.sent_at);
    let is_early = times.is_some_and(|(progressed_at, sent_at)| progressed_at.duration_since(sent_at).abs() < GRACE);
    delivery.may_lose_a_report && is_early && is_rolling(&delivery.resource.observation)
}

fn is_rolling(observation: &Observation) -> bool {
    observation
        .status()
        .is_some_and(|status| status.value().condition("Progressing")["reason"] != "NewReplicaSetAvailable")
}

fn report_lost(verdict: &Verdict) -> Verdict {
    let message =
        format!("its agent has most likely overwritten its last report ({}); {FREE_A_REPORT}", verdict.message);
    Verdict::progressing(Reason::ReportLost, message)
}

/// Whether only the count has changed since it was Healthy, and the replicas that served then still do.
pub fn is_only_scaling(delivery: &Delivery, verdict: &Verdict, tracker: &mut Tracker) -> bool {
    let observation = &delivery.resource.observation;
    let Some(running) = observation.running_replicas().filter(|_| observation.sent.kind.is_replicated()) else {
        return false;
    };
    let running = u64::from(running.unsigned_abs());
    let shape = observation.sent.shape.short();
    tracker.check(MarkKey::of(delivery.report, delivery.resource), |before, after, _| {
        if verdict.is_healthy() {
            after.proofs.served = Some(Served { shape, replicas: running });
            return false;
        }
        after.proofs.served = before.proofs.served.filter(|served| served.shape == shape);
        let desired = health::desired_replicas(observation).map_or(u64::MAX, |count| count.unsigned_abs().into());
        let still_serve = after.proofs.served.is_some_and(|served| running >= served.replicas.min(desired));
        let is_counting = matches!(
            verdict.reason,
            Reason::RollingOut | Reason::ReplicasUnavailable | Reason::ReplicasSurplus | Reason::AwaitingReport
        );
        still_serve && is_counting
    })
}

fn counters_digest(observation: &Observation) -> Digest {
    let counters = observation.status().map(|status| status.counters).unwrap_or_default();
    let counts = [counters.replicas, counters.updated_replicas, counters.ready_replicas, counters.available_replicas];
    counts.into_iter().map(i64::from).fold(observation.sent.spec_digest(), Digest::and_number)
}
