//! Whether a report is about the spec that was last asked for. A Description cannot say,
//! so each check compares with the last fold's mark and leaves a new one.

use jiff::{SignedDuration, Timestamp};

use super::{
    Copy, Ledger, Schedule, Timer, Wanted,
    ledger::{Mark, Moment, ScheduleMark, key_of, moment, time_of},
};
use crate::report::{Dating, Digest, Report, Resource, Verdict};

/// For everything that normally takes a moment, and whose end cannot always be seen.
pub const GRACE: SignedDuration = SignedDuration::from_secs(30);
const LOOSE_MARKER_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
const UNCONFIRMED_AFTER: SignedDuration = SignedDuration::from_mins(10);

/// The checks of one copy.
pub struct Check<'a, 'b> {
    pub copy: &'a Copy<'b>,
    pub before: Mark,
    pub after: Mark,
    pub timer: &'a mut Timer,
}

impl Check<'_, '_> {
    /// Waits for the marker to move after a change of the spec that was sent.
    pub fn report_is_old(&mut self, is_strict: bool) -> Option<Verdict> {
        let (report, before) = (self.copy.report, self.before);
        if report.dating == Dating::Stated {
            return None;
        }
        (self.after.spec, self.after.marker, self.after.superseded) = (before.spec, before.marker, before.superseded);
        let (spec, marker) = spec_and_marker(self.copy.resource)?;

        // After a conflict the agent resends the status that it had read, which can land last. A recreated
        // object can come back to that marker too, so this wait has an end.
        if before.is_relapse(spec, marker)
            && report.sent_at.is_some_and(|sent_at| self.timer.is_within(UNCONFIRMED_AFTER, sent_at))
        {
            return Some(Verdict::awaiting_report());
        } else if before.marker == marker && before.spec != spec {
            self.after.since = self.or_now(before.since);
            let is_loose = report.dating == Dating::ByLooseMarker;
            if self
                .timer
                .is_within(if is_loose { LOOSE_MARKER_PATIENCE } else { UNCONFIRMED_AFTER }, time_of(self.after.since))
            {
                return Some(Verdict::awaiting_report());
            } else if !is_loose {
                let message = "no report on the new spec for 10 minutes. If the edit changed nothing once defaulted, \
                    undo it or make one that does (kubectl rollout restart); otherwise check the agent";
                return Some(Verdict::progressing("RevisionUnconfirmed", message));
            }
        } else if (before.marker == 0 || before.spec != spec) && report.predates_spec() {
            // Nothing stored covers this, and the later write may have been for another feed.
            let edited_at = self.copy.wanted.and_then(|wanted| wanted.edited_at);
            let patience = if is_strict && edited_at > report.reported_at { UNCONFIRMED_AFTER } else { GRACE };
            if report.sent_at.is_some_and(|sent_at| self.timer.is_within(patience, sent_at)) {
                return Some(Verdict::awaiting_report());
            }
        }
        self.after.accept(spec, marker);
        None
    }

    /// Waits for the copy to follow its template.
    pub fn copy_is_old(&mut self) -> Option<Verdict> {
        let (wanted, sent, before) = (self.copy.wanted?, self.copy.resource.sent(), self.before);
        let agrees = sent.shape == wanted.template.shape && sent.replicas == wanted.replicas;
        if agrees && !wanted.is_overridden {
            return None;
        }
        let (template, copy) = (digest_of(wanted).short(), sent.spec_digest().short());
        let was_accepted = (before.template, before.copy) == (template, copy);
        let is_rendered =
            before.template == template || (before.copy != copy && self.copy.report.sent_at >= wanted.edited_at);
        let has_followed = agrees
            || was_accepted
            || (wanted.is_overridden
                && (is_rendered || !wanted.edited_at.is_some_and(|edited_at| self.timer.is_within(GRACE, edited_at))));
        (self.after.template, self.after.copy) =
            if has_followed { (template, copy) } else { (before.template, before.copy) };
        (!has_followed).then(awaiting_render)
    }

    /// For a gate: also waits for an edit outside the spec, such as a ConfigMap's data, to be sent.
    pub fn content_is_old(&mut self) -> Option<Verdict> {
        let wanted = self.copy.wanted.filter(|wanted| wanted.template.content != self.copy.resource.sent().content)?;
        let (edited_at, sent_at) = wanted.edited_at.zip(self.copy.report.sent_at)?;
        // An overridden copy always differs, and may not change at all.
        let is_old = if wanted.is_overridden {
            edited_at > sent_at && self.timer.is_within(GRACE, edited_at)
        } else {
            edited_at >= sent_at
        };
        is_old.then(awaiting_render)
    }

    /// A failure stays in place after its cause was fixed, until the agent tries again.
    /// The fix may be any edit that changes the view's `edition`.
    pub fn failure_is_leftover(&mut self, failure: &Verdict, edition: Digest) -> bool {
        let (report, before) = (self.copy.report, self.before);
        if report.dating == Dating::Stated {
            return false;
        }
        let template = self.copy.wanted.map(digest_of).unwrap_or_default();
        self.after.failure = Digest::of(&*failure.message).short();
        self.after.failed_inputs = template.and_number(report.revision).and_digest(edition).short();
        let since = if before.failure != self.after.failure {
            report.sent_at.filter(|_| report.predates_spec()).map_or(0, moment)
        } else if before.failed_inputs != self.after.failed_inputs {
            moment(self.timer.now)
        } else {
            before.leftover_since
        };
        let is_leftover = since != 0 && self.timer.is_within(GRACE, time_of(since));
        self.after.leftover_since = if is_leftover { since } else { 0 };
        is_leftover
    }

    /// An operator that has not written a status yet looks the same as one that never will.
    pub fn status_may_still_come(&mut self) -> bool {
        self.after.spec = self.copy.resource.sent().spec_digest().short();
        let sent_at = self.copy.report.sent_at.map_or(0, |sent_at| moment(sent_at.min(self.timer.now)));
        let since = if self.before.spec == self.after.spec { self.before.since } else { self.or_now(sent_at) };
        let may_come = since != 0 && self.timer.is_within(GRACE, time_of(since));
        (self.after.marker, self.after.since) = (0, if may_come { since } else { 0 });
        may_come
    }

    fn or_now(&self, since: Moment) -> Moment {
        if since == 0 { moment(self.timer.now) } else { since }
    }
}

fn awaiting_render() -> Verdict {
    Verdict::progressing("AwaitingRender", "the cluster has not been sent the new spec yet")
}

fn spec_and_marker(resource: &Resource) -> Option<(u64, u64)> {
    let marker = resource.observation.status()?.marker?;
    Some((resource.sent().spec_digest().short(), marker.short()))
}

fn digest_of(wanted: Wanted) -> Digest {
    wanted.template.shape.and_number(wanted.replicas.map_or(-1, i64::from))
}

/// Waits for the scheduler's hash to move after a change of the Subscription's spec.
pub fn schedule_is_old(schedule: Schedule, before: ScheduleMark, timer: &mut Timer) -> (ScheduleMark, Option<Verdict>) {
    let current = mark_of(schedule);
    let is_behind = match before.spec {
        0 => schedule.is_dated_behind,
        spec => spec != current.spec && before.spec_hash == current.spec_hash,
    };
    let edited_at: Timestamp = schedule.edited_at.map_or(timer.now, |edited_at| edited_at.min(timer.now));
    let since = if before.since == 0 { moment(edited_at) } else { before.since };
    if is_behind && timer.is_within(GRACE, time_of(since)) {
        let verdict = Verdict::progressing("AwaitingSchedule", "the scheduler has not seen the new spec yet");
        return (ScheduleMark { since, ..before }, Some(verdict));
    }
    (current, None)
}

fn mark_of(schedule: Schedule) -> ScheduleMark {
    ScheduleMark { spec: schedule.spec.short(), spec_hash: schedule.spec_hash.unsigned_abs(), since: 0 }
}

/// Folds are coalesced, so a version can come and go between two. These note the last version
/// before a change of spec, which is the one that later reports must differ from.
impl Ledger {
    pub fn note_replaced(&mut self, report: &Report) {
        for resource in report.resources.iter().filter(|_| report.dating != Dating::Stated) {
            let Some((spec, marker)) = spec_and_marker(resource) else { continue };
            let mark = self.marks.entry(key_of(report, resource)).or_default();
            if mark.marker != marker && !mark.is_relapse(spec, marker) {
                mark.accept(spec, marker);
            }
        }
    }

    pub fn note_replaced_schedule(&mut self, schedule: Schedule) {
        let mark = mark_of(schedule);
        if self.schedule.spec == 0 || self.schedule.spec_hash != mark.spec_hash {
            self.schedule = mark;
        }
        self.schedule.since = 0;
    }
}
