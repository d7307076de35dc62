//! Whether a copy has been applied, where no report dates that: a sign of life after it was sent stands in.

use jiff::{SignedDuration, Timestamp};

use super::counter::{MOMENT, UNCONFIRMED_AFTER};
use crate::{
    fold::{MarkKey, Proof, Sending, Timer, Tracker},
    report::{Outcome, Report, Resource, Verdict},
};

/// A report that lands this soon after a send may have been made before it. The hub's times are cut to the second.
const CROSSES_WITHIN: SignedDuration = SignedDuration::from_secs(1);

/// What a report says of the apply, beside that its agent lives.
#[derive(Clone, Copy, PartialEq)]
pub enum Says {
    Nothing,
    Applied,
    /// An agent that has just woken may first tell of the spec before. Its next report is then close behind.
    AppliedUnlessCorrected,
}

/// `heartbeat_after` gives the agent's last heartbeat, if that is later than a time.
pub fn proof(
    report: &Report,
    resource: &Resource,
    says: Says,
    heartbeat_after: impl FnOnce(Timestamp, &mut Timer) -> Option<Timestamp>,
    tracker: &mut Tracker,
) -> Proof {
    let copy = resource.sent().storable_digest(report.generation).short();
    let generation = report.generation.unsigned_abs();
    // The first report on a delivery is about the only spec that there has been.
    let is_first = report.generation <= 1 && !matches!(resource.outcome, Outcome::Pending(_));
    tracker.check(MarkKey::of(report, resource), |before, after, timer| {
        let shown = Sending { copy, generation, sent_at: None, heard_at: None };
        after.proofs.sending = Some(shown);
        let known = before.proofs.sending.filter(|sending| sending.is_still_of(copy, generation));
        let Some(sent_at) = known.map_or(report.sent_at, |sending| sending.sent_at) else { return Proof::Shown };
        if is_first || says == Says::Applied {
            return Proof::Shown;
        }

        let awaited = Sending { sent_at: Some(sent_at), ..shown };
        let has_reported = report.has_moved || report.reported_at > Some(sent_at);
        let heard_at = known.and_then(|sending| sending.heard_at).or_else(|| heartbeat_after(sent_at, timer));
        if !has_reported && heard_at.is_none() {
            after.proofs.sending = Some(awaited);
            return Proof::Lacking(Verdict::awaiting_life());
        }
        let is_under_way = known.is_some() || timer.now.duration_since(sent_at) < UNCONFIRMED_AFTER;
        if says == Says::AppliedUnlessCorrected && is_under_way {
            let heard_at = heard_at.filter(|_| !has_reported);
            if heard_at.or(report.reported_at).is_some_and(|sign| timer.is_within(MOMENT, sign)) {
                after.proofs.sending = Some(Sending { heard_at, ..awaited });
                return Proof::Lacking(Verdict::awaiting_report());
            }
            // The agent may have stopped just then, so the report that ends this rollout must stand for a moment too.
            let may_have_crossed = report.reported_at.is_some_and(|at| at.duration_since(sent_at) <= CROSSES_WITHIN);
            if may_have_crossed && has_old_pods(resource) {
                after.proofs.sending = Some(awaited);
            }
        } else if !report.has_moved {
            // A heartbeat leads to no fold, so the ledger must not depend on one.
            after.proofs.sending = Some(awaited);
        }
        Proof::Shown
    })
}

fn has_old_pods(resource: &Resource) -> bool {
    resource.observation.status().is_some_and(|status| status.counters.updated_replicas < status.counters.replicas)
}
