//! What the members have said themselves, and how that changes a row. It may lower a verdict, add a cause, or supply a
//! proof that was lacking. A failed read never raises one.

use std::{collections::HashMap, sync::Arc};

use super::{
    ledger::{Confirmed, MarkKey},
    row::{Confirmation, Occasion, Row},
    tracker::Tracker,
    view::{Delivery, Proof},
};
use crate::{
    api::{
        Reason, Text,
        status::{Counters, Health},
    },
    report::{Digest, Kind, Outcome, Route, Sent, Verdict},
};

/// What a member has of one copy.
#[derive(Clone, Debug, PartialEq)]
pub enum Sight {
    /// The verdict is on the object there, with its pods' cause.
    Has {
        verdict: Verdict,
        counters: Counters,
        /// It has no item or key that an earlier copy may have left.
        is_exact: bool,
    },
    /// It has the object, with a value that a webhook may have changed. The verdict is on that object.
    HasSimilar(Verdict),
    Lacks(Verdict),
    /// It has no such Job, as is right once one with a TTL has finished.
    MayHaveExpired(Verdict),
}

impl Sight {
    pub fn verdict(&self) -> &Verdict {
        match self {
            Self::Has { verdict, .. }
            | Self::HasSimilar(verdict)
            | Self::Lacks(verdict)
            | Self::MayHaveExpired(verdict) => verdict,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub occasion: Occasion,
    pub sight: Sight,
    /// No later read has failed.
    pub is_fresh: bool,
}

#[derive(Default)]
pub struct Sightings(pub HashMap<Arc<Route>, OfMember>);

#[derive(Default)]
pub struct OfMember {
    /// By the copy, since two applications may each send their own of one object.
    pub seen: HashMap<Digest, Sighting>,
    /// Why the last read of each object failed.
    pub failures: HashMap<Digest, Text>,
    /// Why its API server does not answer at all.
    pub silence: Option<Text>,
}

/// Something to ask a member.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub route: Arc<Route>,
    /// `None` asks only whether the member is alive.
    pub about: Option<(Arc<Sent>, Occasion)>,
    /// It stays open whatever the answer, and is asked again from time to time.
    pub is_lasting: bool,
}

/// Secrets are never read, and the objects of a chart are not known on the hub.
pub fn is_readable(sent: &Sent) -> bool {
    let has_something = sent.comparison.as_ref().is_none_or(|comparison| !comparison.workloads.is_empty());
    !sent.is_secret() && sent.kind != Kind::HelmChart && has_something
}

/// Changes a row that has the hub's verdict by what the member has said of its copy.
pub fn weigh(row: &mut Row, delivery: &Delivery, member: Option<&OfMember>, tracker: &mut Tracker) {
    let sent = delivery.resource.sent();
    if !is_readable(sent) || delivery.is_sent.objection().is_some() {
        return;
    }
    let marker = delivery.resource.observation.status().and_then(|status| status.marker).unwrap_or_default();
    let report = marker.and(row.verdict.health.as_str());
    let copy = sent.digest().and_digest(sent.key).and_number(delivery.report.generation);
    let sighting = member.and_then(|member| member.seen.get(&copy));
    let is_dated = sighting.is_some_and(|sighting| is_of_this_copy(sighting, delivery));
    let trusts_ledger = !tracker.must_read_again;
    let failure = member.and_then(|member| member.failures.get(&sent.key));
    let said = sighting.map(|sighting| sighting.sight.verdict());
    let is_bad_news = said.is_some_and(|said| !said.is_healthy() && !said.reason.is_lack_of_proof());
    let confirmed = tracker.check(MarkKey::of(delivery.report, delivery.resource), |before, after, _| {
        let confirmed = match sighting {
            Some(Sighting { is_fresh: false, .. }) if is_bad_news => None,
            Some(Sighting { occasion, .. }) if is_dated => {
                Some(Confirmed { copy: copy.short(), report: occasion.report.short() })
            }
            Some(Sighting { sight: Sight::HasSimilar(_) | Sight::Lacks(_) | Sight::MayHaveExpired(_), .. }) => None,
            Some(_) | None => {
                before.proofs.confirmed.filter(|confirmed| trusts_ledger && confirmed.copy == copy.short())
            }
        };
        // The ledger keeps no verdict, so a confirmation there would outlive the bad news that came with it.
        after.proofs.confirmed = confirmed.filter(|_| !is_bad_news);
        confirmed
    });
    row.occasion = Occasion { copy, report, is_after_the_apply: is_applied(delivery) };
    let is_undated =
        confirmed.is_none() && sighting.is_some_and(|sighting| matches!(sighting.sight, Sight::Has { .. }));
    row.is_in_doubt = !row.verdict.is_healthy() || (row.unapplied.is_some() && confirmed.is_none());
    row.confirmation = match (confirmed, failure, sighting) {
        (Some(confirmed), ..) => Confirmation::Confirmed { is_outdated: confirmed.report != report.short() },
        (None, Some(failure), _) => Confirmation::Unreadable(failure.clone()),
        (None, None, Some(_)) if is_undated => Confirmation::Undated,
        (None, None, Some(_)) => Confirmation::Differs,
        (None, None, None) => Confirmation::Awaited,
    };
    if confirmed.is_some() {
        row.unapplied = None;
    }
    // Bad news stands through a failed read, until the hub has been told something newer.
    let Some(sighting) = sighting.filter(|sighting| sighting.is_fresh || sighting.occasion.report == report) else {
        return;
    };
    match &sighting.sight {
        // The hub has been told that it finished.
        Sight::MayHaveExpired(_) if row.verdict.is_healthy() => {
            row.confirmation = Confirmation::Confirmed { is_outdated: sighting.occasion.report != report };
        }
        Sight::Lacks(verdict) | Sight::MayHaveExpired(verdict)
            if row.verdict.health < Health::Unknown || row.is_only_unverified =>
        {
            lower(row, verdict)
        }
        Sight::Lacks(_) | Sight::MayHaveExpired(_) => {}
        Sight::Has { verdict, .. } | Sight::HasSimilar(verdict) if is_worse(verdict, row) => lower(row, verdict),
        Sight::Has { verdict, counters, .. }
            if is_dated
                && sighting.is_fresh
                && sighting.occasion.report == report
                && may_replace(verdict, row, delivery) =>
        {
            row.verdict = verdict.clone();
            row.counters = *counters;
            row.available = true;
            row.is_current = true;
            row.is_only_unverified = false;
        }
        Sight::Has { .. } | Sight::HasSimilar(_) => {}
    }
}

/// By what the hub knows, the member no longer has an earlier copy.
fn is_applied(delivery: &Delivery) -> bool {
    let is_shown = delivery.is_applied == Proof::Shown && !matches!(delivery.resource.outcome, Outcome::Outdated(_));
    is_shown || delivery.report.generation <= 1 || delivery.is_unedited
}

/// An edit may only take a value away, and the earlier copy then has every value of this one. So likeness alone does
/// not show which of them the member has.
fn is_of_this_copy(sighting: &Sighting, delivery: &Delivery) -> bool {
    let Sight::Has { counters, is_exact, .. } = sighting.sight else { return false };
    let resource = delivery.resource;
    let has_seen_a_newer_spec = resource
        .observation
        .status()
        .is_some_and(|status| counters.observed_generation > status.counters.observed_generation);
    let is_telling = match (resource.sent().revision.is_some(), resource.has_counter()) {
        (true, false) => true,
        (true, true) | (false, false) => is_exact,
        (false, true) => false,
    };
    sighting.occasion.is_after_the_apply || has_seen_a_newer_spec || is_telling
}

fn lower(row: &mut Row, verdict: &Verdict) {
    row.verdict = verdict.clone();
    row.is_in_doubt = true;
    row.is_only_unverified = false;
}

/// A pod's own cause says more than a deadline does.
fn is_worse(seen: &Verdict, row: &Row) -> bool {
    let is_a_pods_failure = seen.health == Health::Degraded && matches!(seen.reason, Reason::Foreign(_));
    let is_a_pods_wait = matches!(seen.reason, Reason::Unschedulable | Reason::ContainerFailing | Reason::PodPending);
    let says_more =
        seen.health == row.verdict.health && (is_a_pods_wait || row.verdict.reason == Reason::StatusNotReady);
    !seen.reason.is_lack_of_proof() && (seen.health > row.verdict.health || is_a_pods_failure || says_more)
}

/// The member outranks a report, but not what the hub knows for itself.
fn may_replace(seen: &Verdict, row: &Row, delivery: &Delivery) -> bool {
    let says_nothing = seen.reason.is_lack_of_proof() || seen.reason == Reason::NoStatus;
    let sent = delivery.resource.sent();
    let hub_knows_better = match &delivery.resource.outcome {
        Outcome::Failed(_) => true,
        Outcome::Limited(limit) => !limit.reason.is_lack_of_proof() && sent.kind == Kind::Custom,
        Outcome::Applied | Outcome::Pending(_) | Outcome::Outdated(_) => false,
    };
    // Where only the object's name is known, the member cannot show which copy it has.
    let is_comparable = sent.leaves.is_some() || (row.is_only_unverified && sent.comparison.is_none());
    let is_held_back = delivery.unverifiable.as_ref().is_some_and(|limit| !limit.reason.is_lack_of_proof())
        || row.verdict.health == Health::Suspended
        || matches!(row.verdict.reason, Reason::Terminating | Reason::AwaitingSchedule)
        // A member does not remember that the workload once ran, or how long it has stood still.
        || (row.verdict.health == Health::Degraded && !seen.is_healthy());
    !row.verdict.is_healthy() && is_comparable && !says_nothing && !hub_knows_better && !is_held_back
}
