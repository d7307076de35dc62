//! Whether a copy, and the report on it, are about what was last asked for. A Description cannot say,
//! so each check compares with the mark that the last fold left, and leaves a new one.

use jiff::Timestamp;

use super::Intent;
use crate::{
    api::Reason,
    fold::{GRACE, Ledger, MarkKey, ScheduleMark, Timer, Tracker},
    hubs::counter,
    report::{Digest, Report, Resource, Sent, Verdict},
};

/// The template that a copy is made from.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub template: &'a Sent,
    /// The cluster's share, or else the template's count.
    pub replicas: Option<i32>,
    /// The template's last write by someone else.
    pub edited_at: Option<Timestamp>,
    /// A user's override targets the feed, so the copy may differ for good.
    pub is_overridden: bool,
}

impl Wanted<'_> {
    fn digest(self) -> Digest {
        self.template.shape.and_number(self.replicas.map_or(-1, i64::from))
    }
}

/// One cluster's copy of a feed.
pub struct Checks<'a> {
    pub report: &'a Report,
    pub resource: &'a Resource,
    pub wanted: Option<Wanted<'a>>,
}

impl Checks<'_> {
    /// The first reason to wait. Every check runs, since each leaves its mark.
    pub fn stale(&self, is_strict: bool, tracker: &mut Tracker) -> Option<Verdict> {
        let is_copy_old = self.copy_is_old(tracker);
        let is_content_old = is_strict && self.content_is_old(&mut tracker.timer);
        // Without `is_strict` the wait is short, since the later write may have been for another feed.
        let was_edited_since = self.wanted.and_then(|wanted| wanted.edited_at) > self.report.reported_at;
        let patience = if is_strict && was_edited_since { counter::UNCONFIRMED_AFTER } else { GRACE };
        let old_report = counter::report_is_old(self.report, self.resource, patience, tracker);
        if is_copy_old || is_content_old {
            return Some(Verdict::progressing(
                Reason::AwaitingRender,
                "the cluster has not been sent the new spec yet",
            ));
        }
        old_report
    }

    /// Whether the copy has yet to follow its template.
    fn copy_is_old(&self, tracker: &mut Tracker) -> bool {
        let Some(wanted) = self.wanted else { return false };
        let sent = self.resource.sent();
        let agrees = sent.shape == wanted.template.shape && sent.replicas == wanted.replicas;
        if agrees && !wanted.is_overridden {
            return false;
        }
        let (template, copy) = (Some(wanted.digest().short()), Some(sent.spec_digest().short()));
        tracker.check(MarkKey::of(self.report, self.resource), |before, after, timer| {
            let was_accepted = before.template == template && before.copy == copy;
            let is_rendered =
                before.template == template || (before.copy != copy && self.report.sent_at >= wanted.edited_at);
            let mut was_just_edited = || wanted.edited_at.is_some_and(|edited_at| timer.is_within(GRACE, edited_at));
            let has_followed = agrees || was_accepted || (wanted.is_overridden && (is_rendered || !was_just_edited()));
            (after.template, after.copy) = if has_followed { (template, copy) } else { (before.template, before.copy) };
            !has_followed
        })
    }

    /// Whether an edit outside the spec, such as a ConfigMap's data, has yet to be sent.
    fn content_is_old(&self, timer: &mut Timer) -> bool {
        let Some(wanted) = self.wanted else { return false };
        let (Some(edited_at), Some(sent_at)) = (wanted.edited_at, self.report.sent_at) else { return false };
        if wanted.template.content == self.resource.sent().content {
            return false;
        }
        // An overridden copy always differs, and may not change at all.
        if wanted.is_overridden {
            edited_at > sent_at && timer.is_within(GRACE, edited_at)
        } else {
            edited_at >= sent_at
        }
    }

    /// A failure stays in place after its cause was fixed, until the agent tries again.
    /// The fix may be any edit that changes `inputs_digest`.
    pub fn failure_is_old(&self, failure: &Verdict, inputs_digest: Digest, tracker: &mut Tracker) -> bool {
        let report = self.report;
        let template = self.wanted.map(Wanted::digest).unwrap_or_default();
        tracker.check(MarkKey::of(report, self.resource), |before, after, timer| {
            after.failure = Some(Digest::of(&*failure.message).short());
            after.failed_inputs = Some(template.and_number(report.revision).and_digest(inputs_digest).short());
            let since = if before.failure != after.failure {
                if report.predates_spec() { report.sent_at } else { None }
            } else if before.failed_inputs != after.failed_inputs {
                Some(timer.now)
            } else {
                before.leftover_since
            };
            after.leftover_since = since.filter(|since| timer.is_within(GRACE, *since));
            after.leftover_since.is_some()
        })
    }
}

/// Waits for the scheduler's hash to move after a change of the Subscription's spec.
pub fn schedule_is_old(intent: &Intent, tracker: &mut Tracker) -> Option<Verdict> {
    let (current, before) = (schedule_mark(intent)?, tracker.before.schedule);
    let is_behind = match before.spec {
        None => intent.is_schedule_older,
        Some(_) => before.spec != current.spec && before.spec_hash == current.spec_hash,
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
        spec_hash: intent.spec_hash?.unsigned_abs(),
        awaited_since: None,
    })
}

/// Notes the hash that the scheduler had written for a spec that has just been edited, in case no fold saw it.
pub fn note_replaced_schedule(ledger: &mut Ledger, replaced: &Intent) {
    let Some(mark) = schedule_mark(replaced) else { return };
    if ledger.schedule.spec.is_none() || ledger.schedule.spec_hash != mark.spec_hash {
        ledger.schedule = mark;
    }
    ledger.schedule.awaited_since = None;
}
