//! Whether a copy, and the report on it, are about what was last asked for. A Description cannot say,
//! so each check compares with the mark that the last fold left, and leaves a new one.

use jiff::{SignedDuration, Timestamp};

use super::{expected::Expected, render::Prediction, subscription::Intent};
use crate::{
    api::Reason,
    engine::{
        applied::{self, Says},
        counter::{self, Currency, Edit},
    },
    fold::{FREE_A_REPORT, Failure, GRACE, Ledger, Mark, MarkKey, Proof, Render, ScheduleMark, Timer, Tracker},
    report::{Digest, Heartbeat, Report, Resource, ShortDigest, Verdict},
};

const REPORTS_CROSS_WITHIN: SignedDuration = SignedDuration::from_secs(6);
const REPORT_IS_OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(1);

/// Whether a copy has all that was asked for. A staged override is not part of that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rendered {
    Yes,
    NotYet,
}

/// One cluster's copy of a feed.
pub struct Checks<'a> {
    pub report: &'a Report,
    pub resource: &'a Resource,
}

impl Checks<'_> {
    /// `copy` is the digest that predictions are compared with.
    pub fn rendered(&self, expected: &Expected, copy: Digest, tracker: &mut Tracker) -> Rendered {
        let is_predicted = expected.render.allows(copy);
        if is_predicted && expected.overrides.is_empty() {
            return Rendered::Yes;
        }
        let is_proven = is_predicted || expected.unstaged.iter().any(|prediction| prediction.allows(copy));
        let asked = expected.asked.short();
        let copy = self.resource.sent().storable_digest(self.report.generation).short();
        tracker.check(MarkKey::of(self.report, self.resource), |before, after, timer| {
            let was_accepted = matches!(before.render, Render::Accepted { asked: earlier, .. } if earlier == asked);
            if is_proven
                || (expected.orphan().is_none() && (was_accepted || self.is_dated_later(expected, copy, before, timer)))
            {
                after.render = Render::Accepted { asked, copy };
                return Rendered::Yes;
            }
            after.render = before.render;
            Rendered::NotYet
        })
    }

    /// Without a proof, the hub's write times may show that the copy was rendered after the last edit.
    fn is_dated_later(&self, expected: &Expected, copy: ShortDigest, before: &Mark, timer: &mut Timer) -> bool {
        let (Some(sent_at), Some(asked_at)) = (self.report.sent_at, expected.asked_at) else { return false };
        let has_another_share = expected.share.is_some() && expected.share != self.resource.sent().replicas;
        if before.render.copy() == Some(copy)
            || has_another_share
            || sent_at < asked_at
            || matches!(expected.render, Prediction::Unknown | Prediction::Fails(_))
        {
            return false;
        }
        // The times are cut to the second. Within one, a copy that was seen to change is taken to be the later.
        let is_later = sent_at > asked_at || before.render.copy().is_some();
        let is_staged_since = expected.newest_staged().is_some_and(|(_, rule)| rule.edited_at >= Some(sent_at));
        if matches!(expected.render, Prediction::Approximate(_)) || (is_later && is_staged_since) {
            return true;
        }
        // An override may have been deleted since. Or the deployer was slow, and then it is about to render again.
        sent_at > asked_at && !timer.is_within(GRACE, sent_at)
    }

    /// Why the report is not known to be about the copy. `edited_at` is the template's last edit.
    pub fn old_report(&self, edited_at: Option<Timestamp>, is_first: bool, tracker: &mut Tracker) -> Option<Verdict> {
        // A later write of the Description may have been for another feed, unless this one was edited since.
        let patience = if edited_at > self.report.reported_at { counter::UNCONFIRMED_AFTER } else { GRACE };
        let has_news = |other: &Resource| other.sent().key != self.resource.sent().key && other.can_have_news();
        let edit = Edit {
            at: edited_at,
            patience,
            shares_report: edited_at.is_some()
                && self.resource.progressed_at().is_some()
                && self.report.resources.iter().any(has_news),
        };
        if let Currency::Old(verdict) = counter::freshness(self.report, self.resource, edit, tracker) {
            let is_overdue = verdict == Verdict::awaiting_report()
                && self
                    .report
                    .sent_at
                    .is_some_and(|sent_at| !tracker.timer.is_within(REPORT_IS_OVERDUE_AFTER, sent_at));
            let advice = format!("if the member is done, {FREE_A_REPORT}");
            return Some(if is_overdue { verdict.adding(advice) } else { verdict });
        }
        // The agent writes nothing when an edit succeeds, so a kind with no counter can only be given time to fail.
        if self.resource.has_counter() || self.report.generation <= 1 || is_first {
            return None;
        }
        let sent_at = self.report.sent_at?;
        let was_just_edited = edited_at.is_some_and(|edited_at| sent_at.duration_since(edited_at) < GRACE);
        (was_just_edited && tracker.timer.is_within(counter::MOMENT, sent_at)).then(Verdict::awaiting_apply)
    }

    /// `is_first` says that the agent has an entry for the only version that there has been.
    pub fn applied(
        &self,
        heartbeat: Option<Heartbeat>,
        edited_at: Option<Timestamp>,
        is_first: bool,
        tracker: &mut Tracker,
    ) -> Proof {
        let heartbeat_after =
            |sent_at, _: &mut Timer| heartbeat.map(|beat| beat.written).filter(|written| *written > sent_at);
        let says = if is_first {
            Says::Applied
        } else if self.resource.has_counter() && self.resource.sent().revision.is_some() {
            Says::AppliedUnlessCorrected
        } else {
            Says::Nothing
        };
        let proof = applied::proof(self.report, self.resource, says, heartbeat_after, tracker);
        if matches!(proof, Proof::Shown) && self.may_be_of_the_edit_before(edited_at, &mut tracker.timer) {
            return Proof::Lacking(Verdict::awaiting_report());
        }
        proof
    }

    /// Of two quick edits, the report on the first can land after the second was sent, and nothing in it tells which
    /// it is about. The report on the second is then close behind.
    fn may_be_of_the_edit_before(&self, edited_at: Option<Timestamp>, timer: &mut Timer) -> bool {
        let (Some(sent_at), Some(edited_at)) = (self.report.sent_at, edited_at) else { return false };
        let has_had_two_edits = self.report.generation > 2;
        self.resource.has_counter()
            && has_had_two_edits
            && sent_at.duration_since(edited_at) < GRACE
            && timer.is_within(REPORTS_CROSS_WITHIN, sent_at)
    }

    /// A failure stays in place after its cause was fixed, until the agent tries again.
    /// The fix may be any edit that changes `inputs_digest`; the last was at `edited_at`.
    pub fn failure_is_old(
        &self,
        failure: &Verdict,
        inputs_digest: Digest,
        edited_at: Option<Timestamp>,
        tracker: &mut Tracker,
    ) -> bool {
        let report = self.report;
        let follows_every_edit = report.sent_at.is_some() && report.reported_at > edited_at.max(report.sent_at);
        tracker.check(MarkKey::of(report, self.resource), |before, after, timer| {
            let text = Digest::of(&*failure.message).short();
            let inputs = inputs_digest.and_number(report.generation).short();
            let (earlier, outlived_since) = match before.failure {
                Failure::None => (None, None),
                Failure::Current { text, inputs } => (Some((text, inputs)), None),
                Failure::Outlived { text, inputs, since } => (Some((text, inputs)), Some(since)),
            };
            let since = match earlier.filter(|(earlier_text, _)| *earlier_text == text) {
                None => report.sent_at.filter(|_| report.predates_spec()),
                Some((_, earlier_inputs)) if earlier_inputs != inputs && !follows_every_edit => Some(timer.now),
                Some(_) => outlived_since,
            };
            after.failure = match since.filter(|since| timer.is_within(GRACE, *since)) {
                Some(since) => Failure::Outlived { text, inputs, since },
                None => Failure::Current { text, inputs },
            };
            matches!(after.failure, Failure::Outlived { .. })
        })
    }
}

/// Waits for the scheduler's hash to move after a change of the Subscription's spec.
pub fn schedule_is_old(intent: &Intent, tracker: &mut Tracker) -> Option<Verdict> {
    let current = schedule_mark(intent)?;
    let before = tracker.before.schedule;
    let is_behind = match before.spec {
        None => intent.is_schedule_older,
        Some(_) => before.spec != current.spec && before.marker == current.marker,
    };
    let now = tracker.timer.now;
    let since = before.awaited_since.or(intent.edited_at).map_or(now, |since| since.min(now));
    if is_behind && tracker.timer.is_within(GRACE, since) {
        tracker.after.schedule = ScheduleMark { awaited_since: Some(since), ..before };
        return Some(Verdict::progressing(Reason::AwaitingSchedule, "the scheduler has not seen the new spec yet"));
    }
    tracker.after.schedule = current;
    None
}

/// `None` until the scheduler has written a hash.
fn schedule_mark(intent: &Intent) -> Option<ScheduleMark> {
    Some(ScheduleMark {
        spec: Some(intent.spec.short()),
        marker: intent.spec_hash?.unsigned_abs(),
        awaited_since: None,
    })
}

/// Notes the hash that the scheduler had written for a spec that has just been edited, in case no fold saw it.
pub fn note_replaced_schedule(ledger: &mut Ledger, replaced: &Intent) {
    let Some(mark) = schedule_mark(replaced) else { return };
    if ledger.schedule.spec.is_none() || ledger.schedule.marker != mark.marker {
        ledger.schedule = mark;
    }
    ledger.schedule.awaited_since = None;
}
