//! The rows of an application: one for each feed in each cluster.

use std::sync::Arc;

use jiff::Timestamp;

use super::{IntendedClusters, Ledger, Problem, Timer, tracker::LOOK_FOR_LIFE_EVERY};
use crate::{
    api::{
        Text,
        status::{Counters, Drift, ResourceId},
    },
    report::{Digest, Observation, Sent, Verdict},
};

/// The rows of an application, before any object's terms are applied to them.
#[derive(Clone)]
pub struct Rows {
    pub fleet: IntendedClusters,
    pub feeds: Vec<AssessedFeed>,
    pub ledger: Ledger,
    pub timer: Timer,
}

#[derive(Clone)]
pub struct AssessedFeed {
    pub id: ResourceId,
    /// The stamp on its template.
    pub revision: Option<Text>,
    /// Ordered by member. Until `merge_parts`, a member has one for each copy that it was sent.
    pub rows: Vec<Row>,
    /// Its health does not count towards its clusters'.
    pub is_ignored: bool,
}

#[derive(Clone)]
pub struct Row {
    /// An index into `IntendedClusters::members`.
    pub member: usize,
    pub verdict: Verdict,
    /// The cluster has reported on the feed.
    pub available: bool,
    pub counters: Counters,
    pub desired: Option<i32>,
    pub drift: Option<Box<Drift>>,
    /// What the cluster reported, if it can be believed.
    pub observation: Option<Arc<Observation>>,
    /// The verdict comes from a status that is about the spec last asked for.
    pub is_current: bool,
    /// Nothing is known against the resource, but its health cannot be shown.
    pub is_only_unverified: bool,
    /// What the cluster was sent, whether or not it is alive.
    pub sent: Option<Arc<Sent>>,
    /// It was not sent the revision that a gate asks for.
    pub is_behind: bool,
    /// Why the cluster is not known to have applied its copy.
    pub unapplied: Option<Verdict>,
    /// All that keeps it from Healthy is a change of its count, and the replicas from before still serve.
    pub is_only_scaling: bool,
    /// The hub's last write of the copy or its report.
    pub written_at: Option<Timestamp>,
    pub confirmation: Confirmation,
    /// The hub alone does not show it to be Healthy, or the member has said otherwise.
    pub is_in_doubt: bool,
    pub occasion: Occasion,
    /// When its health last changed; `None` while it is Healthy.
    pub since: Option<Timestamp>,
}

impl Rows {
    /// Of something that has no rows at all.
    pub fn blocked(problem: Problem, now: Timestamp) -> Self {
        let fleet = IntendedClusters::blocked(problem);
        Self { fleet, feeds: Vec::new(), ledger: Ledger::default(), timer: Timer::new(now) }
    }

    /// The same rows at a later time. `None` if time alone may have changed them.
    pub fn at(&self, now: Timestamp) -> Option<Self> {
        let mut timer = self.timer;
        timer.now = Timer::new(now).now;
        let awaits_life = self.feeds.iter().flat_map(|feed| &feed.rows).any(|row| row.unapplied.is_some());
        let may_have_come = awaits_life && timer.now.duration_since(self.timer.now) >= LOOK_FOR_LIFE_EVERY;
        (!may_have_come && timer.wake().is_none_or(|wake| timer.now < wake)).then(|| Self { timer, ..self.clone() })
    }
}

impl AssessedFeed {
    /// Whether the row counts towards its cluster's health. Ignoring a feed does not excuse an old revision of it.
    pub(super) fn counts(&self, row: &Row) -> bool {
        !self.is_ignored || row.is_behind
    }

    /// Leaves one row for each member. Terms and proofs are applied before this, since each copy must meet them.
    pub fn merge_parts(&mut self) {
        if self.rows.is_sorted_by(|a, b| a.member < b.member) {
            return;
        }
        self.rows = self.rows.chunk_by(|a, b| a.member == b.member).filter_map(merged).collect();
    }

    pub fn is_stamped(&self) -> bool {
        self.revision.is_some() || self.rows.iter().any(|row| row.revision().is_some() || row.is_unresolved())
    }
}

impl Row {
    pub fn revision(&self) -> Option<&Text> {
        self.sent.as_ref()?.revision.as_ref()
    }

    pub fn is_unresolved(&self) -> bool {
        self.sent.as_ref().is_some_and(|sent| sent.is_unresolved())
    }

    pub fn is_sent_revision(&self, wanted: &Text) -> bool {
        self.sent.as_ref().is_some_and(|sent| sent.is_at(wanted))
    }

    pub(super) fn without_report(member: usize, verdict: Verdict) -> Self {
        Self {
            member,
            verdict,
            available: false,
            counters: Counters::default(),
            desired: None,
            drift: None,
            observation: None,
            is_current: false,
            is_only_unverified: false,
            sent: None,

            is_behind: false,
            unapplied: None,
            is_only_scaling: false,
            written_at: None,
            confirmation: Confirmation::NotAsked,
            is_in_doubt: false,
            occasion: Occasion::default(),
            since: None,
        }
    }
}

/// The worst part speaks for the row. Two deliveries of one object count once; different objects add up.
fn merged(parts: &[Row]) -> Option<Row> {
    let object_of = |row: &Row| row.sent.as_ref().map(|sent| sent.key);
    let mut objects = parts.to_vec();
    objects.sort_by(|a, b| object_of(a).cmp(&object_of(b)).then_with(|| b.verdict.cmp(&a.verdict)));
    objects.dedup_by_key(|row| object_of(row));
    let worst = objects.into_iter().reduce(|a, b| Row {
        available: a.available && b.available,
        counters: a.counters.plus(b.counters),
        written_at: a.written_at.max(b.written_at),
        desired: a.desired.into_iter().chain(b.desired).reduce(i32::saturating_add),
        ..if b.verdict > a.verdict { b } else { a }
    })?;
    let all_but_the_healthy = |has: fn(&Row) -> bool| parts.iter().all(|row| has(row) || row.verdict.is_healthy());
    Some(Row {
        is_behind: parts.iter().any(|row| row.is_behind),
        is_only_unverified: worst.is_only_unverified && all_but_the_healthy(|row| row.is_only_unverified),
        is_only_scaling: worst.is_only_scaling && all_but_the_healthy(|row| row.is_only_scaling),
        sent: worst.sent.clone().or_else(|| parts.iter().find_map(|row| row.sent.clone())),
        ..worst
    })
}

/// Whether the member itself has been seen to have a copy.
#[derive(Clone, Debug, PartialEq)]
pub enum Confirmation {
    /// There is no route, there is nothing to read yet, or the object is of a kind that is never read.
    NotAsked,
    Awaited,
    Unreadable(Text),
    Differs,
    /// It has all that was sent, but so may the copy before.
    Undated,
    Confirmed {
        /// The hub has been told something newer since the member was read.
        is_outdated: bool,
    },
}

impl Confirmation {
    pub fn is_confirmed(&self) -> bool {
        matches!(self, Self::Confirmed { .. })
    }
}

/// What a member is asked about. A change of any part makes a new question.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Occasion {
    /// Of the copy and its delivery's generation, since a rollback sends an earlier copy again.
    pub copy: Digest,
    /// Of what the hub has been told of it.
    pub report: Digest,
    /// The hub has some sign that the copy was applied.
    pub is_after_the_apply: bool,
}
