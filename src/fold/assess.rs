//! One feed in one cluster → one row.

use super::{
    Basis, Content, Copy, Feed, Ledger, Slot, Timer, View,
    freshness::{Check, GRACE, schedule_is_old},
    ledger::{Mark, key_of},
};
use crate::{
    api::status::{Counters, Drift, Health, ResourceId},
    health::{self, NO_STATUS},
    report::{Digest, Evidence, Observation, Outcome, Verdict},
};

pub struct AssessedFeed<'a> {
    pub id: ResourceId,
    pub rows: Vec<Row<'a>>,
    /// Its health does not count towards its clusters'.
    pub is_ignored: bool,
}

#[derive(Clone)]
pub struct Row<'a> {
    /// An index into `View::members`.
    pub member: usize,
    pub verdict: Verdict,
    /// The cluster has reported on the feed.
    pub available: bool,
    pub counters: Counters,
    pub desired: Option<i32>,
    pub drift: Option<&'a Drift>,
    /// What the cluster reported, if it can be believed.
    pub observation: Option<&'a Observation>,
    /// The verdict comes from a status that is about the spec last asked for.
    pub is_current: bool,
}

impl Row<'_> {
    fn bare(member: usize, verdict: Verdict) -> Self {
        Self {
            member,
            verdict,
            available: false,
            counters: Counters::default(),
            desired: None,
            drift: None,
            observation: None,
            is_current: false,
        }
    }
}

pub struct Assessor<'v, 'a> {
    view: &'v View<'a>,
    basis: Basis<'v>,
    unscheduled: Option<Verdict>,
    ledger: Ledger,
    timer: Timer,
}

impl<'v, 'a> Assessor<'v, 'a> {
    pub fn new(view: &'v View<'a>, basis: Basis<'v>) -> Self {
        let mut timer = Timer { now: basis.now, wake: None };
        let (schedule, unscheduled) = view
            .schedule
            .map(|schedule| schedule_is_old(schedule, basis.ledger.schedule, &mut timer))
            .unwrap_or_default();
        Self {
            view,
            basis,
            unscheduled,
            ledger: Ledger { schedule, unstable: basis.ledger.unstable, ..Ledger::default() },
            timer,
        }
    }

    pub(super) fn finish(self) -> (Ledger, Timer) {
        (self.ledger, self.timer)
    }

    pub fn feed(&mut self, feed: &Feed<'a>) -> AssessedFeed<'a> {
        let has_status =
            |slot: &Slot| matches!(&slot.content, Content::Copy(copy) if copy.resource.observation.status().is_some());
        let reports_elsewhere = feed.slots.iter().any(has_status);
        let mut rows = Vec::with_capacity(self.view.members.len());
        for slots in feed.slots.chunk_by(|a, b| a.member == b.member) {
            let parts = slots.iter().filter_map(|slot| self.slot(feed, slot, reports_elsewhere)).collect();
            rows.extend(merge(parts));
        }
        AssessedFeed { id: feed.id.clone(), rows, is_ignored: self.view.policy.ignores(&feed.id) }
    }

    fn slot(&mut self, feed: &Feed, slot: &Slot<'a>, reports_elsewhere: bool) -> Option<(Option<Digest>, Row<'a>)> {
        let (key, row) = match &slot.content {
            Content::Absent(verdict) => (None, Row::bare(slot.member, verdict.clone())),
            Content::MaybeComing(since) => {
                let verdict = self.timer.is_within(GRACE, *since).then(Verdict::not_delivered)?;
                (None, Row::bare(slot.member, verdict))
            }
            // A dead cluster's copy is checked too, so that its marks are right when it returns.
            Content::Copy(copy) => {
                (Some(copy.resource.sent().key), self.copy(feed, slot.member, copy, reports_elsewhere))
            }
        };
        Some(match self.view.members.get(slot.member)?.outage.clone() {
            Some(outage) => (key, Row { desired: row.desired, ..Row::bare(slot.member, outage) }),
            None => (key, row),
        })
    }

    fn copy(&mut self, feed: &Feed, member: usize, copy: &Copy<'a>, reports_elsewhere: bool) -> Row<'a> {
        let (resource, key) = (copy.resource, key_of(copy.report, copy.resource));
        let observation: &Observation = &resource.observation;
        let before = self.basis.ledger.marks.get(&key).copied().unwrap_or_default();
        let mut check = Check { copy, before, after: Mark::default(), timer: &mut self.timer };
        let is_strict = self.basis.settings.is_strict;
        let reasons_to_wait =
            [check.copy_is_old(), is_strict.then(|| check.content_is_old()).flatten(), check.report_is_old(is_strict)];
        let waiting = copy
            .doubt
            .iter()
            .chain(&feed.unsettled)
            .chain(reasons_to_wait.iter().flatten())
            .chain(&self.unscheduled)
            .next();

        let (verdict, is_current) = match (&resource.outcome, &observation.evidence, waiting) {
            (.., Some(doubt)) if doubt.health == Health::Unknown => (doubt.clone(), false),
            (Outcome::Pending(verdict), ..) => ((**verdict).clone(), false),
            (Outcome::Failed(failure), ..) if check.failure_is_leftover(failure, self.view.edition) => {
                (Verdict::progressing("AwaitingRetry", format!("an earlier spec failed: {}", failure.message)), false)
            }
            (Outcome::Failed(failure), ..) => ((**failure).clone(), false),
            (_, Evidence::Unreadable(verdict), _) => (verdict.clone(), false),
            (.., Some(waiting)) => (waiting.clone(), false),
            (Outcome::Outdated(verdict), ..) => ((**verdict).clone(), false),
            (Outcome::Limited(limit), ..) => {
                (health::judge(observation, self.basis.rules).max((**limit).clone()), true)
            }
            (Outcome::Applied, ..) => (health::judge(observation, self.basis.rules), true),
        };
        let verdict = match &*verdict.reason {
            NO_STATUS if check.status_may_still_come() || reports_elsewhere => {
                Verdict::progressing("AwaitingStatus", "applied, but its operator has not written a status yet")
            }
            _ => verdict,
        };
        if check.after != Mark::default() {
            self.ledger.marks.insert(key, check.after);
        }
        let has_entry =
            !matches!(observation.evidence, Evidence::Missing(_)) && !matches!(resource.outcome, Outcome::Pending(_));
        Row {
            member,
            available: has_entry || verdict.is_healthy(),
            verdict,
            counters: observation.status().map(|status| status.counters).unwrap_or_default(),
            desired: health::desired_replicas(observation),
            drift: resource.drift.as_deref(),
            observation: Some(observation),
            is_current,
        }
    }
}

/// The worst part speaks for the row. Two deliveries of one object count once; different objects add up.
fn merge(mut parts: Vec<(Option<Digest>, Row<'_>)>) -> Option<Row<'_>> {
    parts.sort_by(|(a_key, a), (b_key, b)| a_key.cmp(b_key).then_with(|| b.verdict.cmp(&a.verdict)));
    parts.dedup_by_key(|(key, _)| *key);
    parts.into_iter().map(|(_, row)| row).reduce(|a, b| Row {
        available: a.available && b.available,
        counters: a.counters.plus(b.counters),
        desired: a.desired.into_iter().chain(b.desired).reduce(i32::saturating_add),
        ..if b.verdict > a.verdict { b } else { a }
    })
}
