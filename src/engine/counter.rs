//! Freshness for a report that does not say which spec it is about.
//!
//! Its marker, usually the member's `observedGeneration`, moves whenever the member sees a new spec. So the ledger
//! keeps the spec and the marker that were last accepted together, and a new spec waits for a new marker.

use jiff::SignedDuration;

use crate::{
    api::Reason,
    fold::{Freshness, GRACE, Ledger, Mark, MarkKey, Render, Timer, Tracker},
    report::{FreshnessCheck, Outcome, Report, Resource, ShortDigest, Verdict},
};

const LOOSE_MARKER_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
pub const UNCONFIRMED_AFTER: SignedDuration = SignedDuration::from_mins(10);
/// For an agent to correct a report that it has just made. The hub's times are cut to the second.
pub const MOMENT: SignedDuration = SignedDuration::from_secs(3);

pub enum Currency {
    Current,
    /// A newer report is expected.
    Old(Verdict),
    /// There is no telling. Bad news is believed, and good news is not.
    Unverifiable(Verdict),
}

/// Where the ledger does not cover a copy, a report that the hub dates before its spec is waited for as long as
/// `patience`.
pub fn freshness(report: &Report, resource: &Resource, patience: SignedDuration, tracker: &mut Tracker) -> Currency {
    match resource.freshness_check {
        FreshnessCheck::Stated => return Currency::Current,
        FreshnessCheck::NeverUpdated => return of_create_only(report, resource, tracker),
        FreshnessCheck::ByMarker
        | FreshnessCheck::ByLooseMarker
        | FreshnessCheck::ByMarkerAlone
        | FreshnessCheck::StatedEarly => {}
    }
    tracker.check(MarkKey::of(report, resource), |before, after, timer| {
        let before = before.freshness;
        after.freshness = before.accepted().map_or(before, Freshness::Accepted);
        let Some((spec, marker)) = spec_and_marker(resource) else { return Currency::Current };

        let is_new_spec = before.spec() != Some(spec);
        let freshness = if before.spec().is_none() && resource.freshness_check == FreshnessCheck::ByMarkerAlone {
            after.freshness = Freshness::Undated { marker };
            first_look_at_undated(report, before, marker)
        } else if before.spec().is_none() && resource.freshness_check == FreshnessCheck::StatedEarly {
            first_look_at_early(report, resource, timer)
        } else if before.is_relapse(spec, marker) && resource.freshness_check != FreshnessCheck::StatedEarly {
            // After a conflict an agent resends the status that it had read. A recreated object can come back to
            // that marker too, so this wait has an end.
            wait_since_sent(report, UNCONFIRMED_AFTER, timer)
        } else if is_new_spec && before.marker() == Some(marker) {
            wait_for_marker(resource, before, after, timer)
        } else if (is_new_spec || before.marker().is_none()) && report.predates_spec() {
            wait_since_sent(report, patience, timer)
        } else {
            Currency::Current
        };
        if matches!(freshness, Currency::Current) {
            after.freshness = after.freshness.accepting(spec, marker);
        }
        freshness
    })
}

fn awaited_if(is_awaited: bool) -> Currency {
    if is_awaited { Currency::Old(Verdict::awaiting_report()) } else { Currency::Current }
}

fn wait_since_sent(report: &Report, patience: SignedDuration, timer: &mut Timer) -> Currency {
    awaited_if(report.sent_at.is_some_and(|sent_at| timer.is_within(patience, sent_at)))
}

/// A work that was never edited has only one spec to be about.
fn first_look_at_undated(report: &Report, before: Freshness, marker: ShortDigest) -> Currency {
    let has_moved = before.marker().is_some_and(|seen| seen != marker);
    if report.generation <= 1 || has_moved { Currency::Current } else { Currency::Unverifiable(Verdict::undated()) }
}

fn first_look_at_early(report: &Report, resource: &Resource, timer: &mut Timer) -> Currency {
    let is_just_made = |timer: &mut Timer| report.reported_at.is_some_and(|at| timer.is_within(MOMENT, at));
    awaited_if(is_outdated(resource) || (report.generation > 1 && is_just_made(timer)))
}

fn is_outdated(resource: &Resource) -> bool {
    matches!(resource.outcome, Outcome::Outdated(_) | Outcome::Pending(_))
}

fn wait_for_marker(resource: &Resource, before: Freshness, after: &mut Mark, timer: &mut Timer) -> Currency {
    // The wait is for the feedback to catch up with the agent, so it starts once the agent has applied the spec.
    if resource.freshness_check == FreshnessCheck::StatedEarly && is_outdated(resource) {
        return awaited_if(true);
    }
    let since = before.awaited_since().unwrap_or(timer.now);
    if let Some(accepted) = before.accepted() {
        after.freshness = Freshness::Awaited { accepted, since };
    }
    match resource.freshness_check {
        FreshnessCheck::StatedEarly => awaited_if(timer.is_within(GRACE, since)),
        FreshnessCheck::ByLooseMarker => awaited_if(timer.is_within(LOOSE_MARKER_PATIENCE, since)),
        _ if timer.is_within(UNCONFIRMED_AFTER, since) => awaited_if(true),
        _ => Currency::Old(Verdict::progressing(
            Reason::RevisionUnconfirmed,
            "no report on the new spec for 10 minutes. If the edit changed nothing once defaulted, \
             undo it or make one that does; otherwise check the agent",
        )),
    }
}

/// The cluster keeps the first content that it was sent.
fn of_create_only(report: &Report, resource: &Resource, tracker: &mut Tracker) -> Currency {
    let copy = resource.sent().storable_digest(report.generation).short();
    tracker.check(MarkKey::of(report, resource), |before, after, _| {
        after.render = if report.generation <= 1 { Render::First { copy } } else { before.render };
        if after.render.copy() == Some(copy) {
            return Currency::Current;
        }
        let message = "its updateStrategy is CreateOnly and the work was edited, so the cluster may run the earlier \
                       spec; use the strategy Update, or trust-source";
        Currency::Unverifiable(Verdict::unknown(Reason::RevisionUnverifiable, message))
    })
}

/// Folds are coalesced, so a report can come and go between two of them. This notes the last report before a change
/// of spec, which is the one that later reports must differ from.
pub fn note_replaced(ledger: &mut Ledger, report: &Report) {
    for resource in &report.resources {
        if matches!(resource.freshness_check, FreshnessCheck::Stated | FreshnessCheck::NeverUpdated) {
            continue;
        }
        let Some((spec, marker)) = spec_and_marker(resource) else { continue };
        let mark = ledger.marks.entry(MarkKey::of(report, resource)).or_default();
        if mark.freshness.marker() != Some(marker) && !mark.freshness.is_relapse(spec, marker) {
            mark.freshness = mark.freshness.accepting(spec, marker);
        }
    }
}

fn spec_and_marker(resource: &Resource) -> Option<(ShortDigest, ShortDigest)> {
    let marker = resource.observation.status()?.marker?;
    Some((resource.sent().spec_digest().short(), marker.short()))
}
