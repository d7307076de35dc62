//! Freshness for a report that does not say which spec it is about.
//!
//! Its marker, usually the member's `observedGeneration`, moves whenever the member sees a new spec. So the ledger
//! keeps the spec and the marker that were last accepted together, and a new spec waits for a new marker.

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::Reason,
    fold::{Ledger, Mark, MarkKey, Timer, Tracker},
    report::{Dating, Report, Resource, ShortDigest, Verdict},
};

const LOOSE_MARKER_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
pub const UNCONFIRMED_AFTER: SignedDuration = SignedDuration::from_mins(10);

/// Why the report is not known to be about the spec that was last sent. Where the ledger does not cover the copy, a
/// report that the hub dates before its spec is waited for as long as `patience`.
pub fn report_is_old(
    report: &Report,
    resource: &Resource,
    patience: SignedDuration,
    tracker: &mut Tracker,
) -> Option<Verdict> {
    if report.dating == Dating::Stated {
        return None;
    }
    tracker.check(MarkKey::of(report, resource), |before, after, timer| {
        after.spec = before.spec;
        after.marker = before.marker;
        after.superseded = before.superseded;
        let (spec, marker) = spec_and_marker(resource)?;
        let is_new_spec = before.spec != Some(spec);

        let waiting = if before.is_relapse(spec, marker) {
            // After a conflict an agent resends the status that it had read. A recreated object can come back to
            // that marker too, so this wait has an end.
            wait_since_sent(report, UNCONFIRMED_AFTER, timer)
        } else if is_new_spec && before.marker == Some(marker) {
            wait_for_marker(report.dating, before, after, timer)
        } else if (is_new_spec || before.marker.is_none()) && report.predates_spec() {
            wait_since_sent(report, patience, timer)
        } else {
            None
        };
        if waiting.is_none() {
            after.accept(spec, marker);
        }
        waiting
    })
}

fn wait_since_sent(report: &Report, patience: SignedDuration, timer: &mut Timer) -> Option<Verdict> {
    timer.is_within(patience, report.sent_at?).then(Verdict::awaiting_report)
}

fn wait_for_marker(dating: Dating, before: &Mark, after: &mut Mark, timer: &mut Timer) -> Option<Verdict> {
    let since: Timestamp = before.awaited_since.unwrap_or(timer.now);
    after.awaited_since = Some(since);
    if dating == Dating::ByLooseMarker {
        return timer.is_within(LOOSE_MARKER_PATIENCE, since).then(Verdict::awaiting_report);
    }
    if timer.is_within(UNCONFIRMED_AFTER, since) {
        return Some(Verdict::awaiting_report());
    }
    let message = "no report on the new spec for 10 minutes. If the edit changed nothing once defaulted, \
        undo it or make one that does (kubectl rollout restart); otherwise check the agent";
    Some(Verdict::progressing(Reason::RevisionUnconfirmed, message))
}

/// Folds are coalesced, so a report can come and go between two of them. This notes the last report before a change
/// of spec, which is the one that later reports must differ from.
pub fn note_replaced(ledger: &mut Ledger, report: &Report) {
    if report.dating == Dating::Stated {
        return;
    }
    for resource in &report.resources {
        let Some((spec, marker)) = spec_and_marker(resource) else { continue };
        let mark = ledger.marks.entry(MarkKey::of(report, resource)).or_default();
        if mark.marker != Some(marker) && !mark.is_relapse(spec, marker) {
            mark.accept(spec, marker);
        }
    }
}

fn spec_and_marker(resource: &Resource) -> Option<(ShortDigest, ShortDigest)> {
    let marker = resource.observation.status()?.marker?;
    Some((resource.sent().spec_digest().short(), marker.short()))
}
