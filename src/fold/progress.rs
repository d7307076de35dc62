//! What a workload's past says that its present status does not: an outage, or a rollout that has stopped.

use jiff::SignedDuration;

use super::{Delivery, MarkKey, Progress, Tracker};
use crate::{
    api::{Reason, status::Health},
    report::{Digest, Kind, Observation, Verdict},
};

/// As in Kubernetes.
const DEFAULT_DEADLINE_SECONDS: i64 = 600;

/// `judged` is the verdict on a current report, or `None` if there is no such report. Returns a worse one.
pub fn failure(delivery: &Delivery, judged: Option<&Verdict>, tracker: &mut Tracker) -> Option<Verdict> {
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
        if after.progress.ran_at() == Some(spec) && running == Some(0) {
            return Some(
                Verdict::degraded(Reason::NoReplicasAvailable, "was running, and now has no replica available")
                    .starting_with_a_verb(),
            );
        }

        let deadline = untimed_deadline(observation)?;
        let counters = counters_digest(observation).short();
        let since = match before.progress {
            Progress::Timed { counters: earlier, since, .. } if earlier == counters => since,
            _ => timer.now,
        };
        after.progress = Progress::Timed { ran_at: after.progress.ran_at(), counters, since };
        if timer.is_within(deadline, since) {
            return None;
        }
        let message = format!("made no progress for {deadline:#}: {}", verdict.message);
        Some(Verdict::degraded(Reason::ProgressDeadlineExceeded, message).starting_with_a_verb())
    })
}

/// The deadline of a Deployment whose source does not relay the condition that would tell of it.
fn untimed_deadline(observation: &Observation) -> Option<SignedDuration> {
    if observation.sent.kind != Kind::Deployment
        || observation.status().is_some_and(|status| status.has_progress_reason)
    {
        return None;
    }
    let seconds = observation.sent.body()["spec"]["progressDeadlineSeconds"].as_i64();
    Some(SignedDuration::from_secs(seconds.unwrap_or(DEFAULT_DEADLINE_SECONDS).clamp(1, i32::MAX.into())))
}

fn counters_digest(observation: &Observation) -> Digest {
    let counters = observation.status().map(|status| status.counters).unwrap_or_default();
    let counts = [counters.replicas, counters.updated_replicas, counters.ready_replicas, counters.available_replicas];
    counts.into_iter().map(i64::from).fold(observation.sent.spec_digest(), Digest::and_number)
}
