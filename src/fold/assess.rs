//! One feed in one cluster → one row.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Content, Delivery, Feed, Freshness, GRACE, IntendedClusters, Ledger, MarkKey, Problem, Timer, Tracker, View,
    progress,
};
use crate::{
    api::{
        Reason, Text,
        status::{Counters, Drift, Health, ResourceId},
    },
    health::{self, Rules},
    report::{Digest, Evidence, Observation, Outcome, Sent, Verdict},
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
    /// It was sent several copies, with different stamps.
    pub has_mixed_revisions: bool,
    /// It was not sent the revision that a gate asks for.
    pub is_behind: bool,
    /// Why the cluster is not known to have applied its copy.
    pub unapplied: Option<Verdict>,
    /// All that keeps it from Healthy is a change of its count, and the replicas from before still serve.
    pub is_only_scaling: bool,
    /// The hub's last write of the copy or its report.
    pub written_at: Option<Timestamp>,
    /// When its health last changed; `None` while it is Healthy.
    pub since: Option<Timestamp>,
}

impl Rows {
    /// Of something that has no rows at all.
    pub fn blocked(problem: Problem, now: Timestamp) -> Self {
        let fleet = IntendedClusters { blocker: Some(problem), ..IntendedClusters::default() };
        Self { fleet, feeds: Vec::new(), ledger: Ledger::default(), timer: Timer::new(now) }
    }

    /// The same at a later time, unless time alone has changed it.
    pub fn at(&self, now: Timestamp) -> Option<Self> {
        let mut timer = self.timer;
        timer.now = Timer::new(now).now;
        timer.wake().is_none_or(|wake| timer.now < wake).then(|| Self { timer, ..self.clone() })
    }
}

impl AssessedFeed {
    pub fn is_stamped(&self) -> bool {
        self.revision.is_some() || self.rows.iter().any(|row| row.revision().is_some() || row.has_mixed_revisions)
    }
}

impl Row {
    pub fn revision(&self) -> Option<&Text> {
        self.sent.as_ref()?.revision.as_ref()
    }

    pub fn is_sent_revision(&self, wanted: &Text) -> bool {
        self.revision() == Some(wanted) && !self.has_mixed_revisions
    }

    fn without_report(member: usize, verdict: Verdict) -> Self {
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
            has_mixed_revisions: false,
            is_behind: false,
            unapplied: None,
            is_only_scaling: false,
            written_at: None,
            since: None,
        }
    }
}

/// `tracker` is the one that the view was built with.
pub fn assess(view: View, mut tracker: Tracker, rules: &Rules) -> Rows {
    let feeds = view.feeds.iter().map(|feed| assess_feed(feed, &view.fleet, &mut tracker, rules)).collect();
    Rows { fleet: view.fleet, feeds, ledger: tracker.after, timer: tracker.timer }
}

fn assess_feed(feed: &Feed, fleet: &IntendedClusters, tracker: &mut Tracker, rules: &Rules) -> AssessedFeed {
    let mut deliveries = feed.slots.iter().filter_map(|slot| slot.delivery());
    let has_status_somewhere = deliveries.any(|delivery| delivery.resource.observation.status().is_some());
    let mut rows = Vec::new();
    for slots in feed.slots.chunk_by(|a, b| a.member == b.member) {
        let mut parts = Vec::with_capacity(slots.len());
        for slot in slots {
            // A dead cluster's copy is judged too, so that its marks are right when it returns.
            let mut row = match &slot.content {
                Content::Absent(verdict) => Row::without_report(slot.member, verdict.clone()),
                Content::Delivered(delivery) => row_of(slot.member, delivery, has_status_somewhere, tracker, rules),
            };
            if let Some(outage) = &fleet.members[slot.member].outage {
                row = Row { desired: row.desired, sent: row.sent, ..Row::without_report(slot.member, outage.clone()) };
            }
            parts.push((slot.delivery().map(|delivery| delivery.resource.sent().key), row));
        }
        rows.extend(merge(parts));
    }
    AssessedFeed { id: feed.id.clone(), revision: feed.revision.clone(), rows, is_ignored: false }
}

fn row_of(member: usize, delivery: &Delivery, has_status_somewhere: bool, tracker: &mut Tracker, rules: &Rules) -> Row {
    let resource = delivery.resource;
    let observation = &delivery.resource.observation;
    let unjudged = why_not_judged(delivery);
    let is_current = unjudged.is_none();
    let mut verdict = unjudged.unwrap_or_else(|| resource.outcome.limit(health::judge(observation, rules)));
    if verdict.reason == Reason::NoStatus && (status_may_still_come(delivery, tracker) || has_status_somewhere) {
        let message = "applied, but its operator has not written a status yet";
        verdict = Verdict::progressing(Reason::AwaitingStatus, message);
    }
    if let (Reason::AwaitingStatus, Some(advice)) = (&verdict.reason, delivery.advice) {
        verdict = Verdict::progressing(Reason::AwaitingStatus, format!("{}. {advice}", verdict.message));
    }
    if let Some(explained) = progress::explain(delivery, is_current.then_some(&verdict), tracker) {
        verdict = explained;
    }
    let is_only_scaling = progress::is_only_scaling(delivery, &verdict, tracker);
    if verdict.is_healthy()
        && let Some(unverifiable) = &delivery.unverifiable
    {
        verdict = unverifiable.clone();
    }
    let has_bad_sign = matches!(&resource.outcome, Outcome::Limited(limit) if !limit.reason.is_lack_of_proof());
    let is_only_unverified = is_current && !has_bad_sign && verdict.reason.is_lack_of_proof();
    let is_unreported =
        matches!(observation.evidence, Evidence::Missing(_)) || matches!(resource.outcome, Outcome::Pending(_));
    Row {
        member,
        available: !is_unreported || verdict.is_healthy(),
        verdict,
        counters: observation.status().map(|status| status.counters).unwrap_or_default(),
        desired: health::desired_replicas(observation),
        drift: resource.drift.clone(),
        observation: Some(observation.clone()),
        is_current,
        is_only_unverified,
        sent: Some(observation.sent.clone()),
        has_mixed_revisions: false,
        is_behind: false,
        unapplied: delivery.is_applied.objection().cloned(),
        is_only_scaling,
        written_at: delivery.report.sent_at.max(delivery.report.reported_at),
        since: None,
    }
}

/// The first reason, if any, why the resource's own status cannot decide its row.
fn why_not_judged(delivery: &Delivery) -> Option<Verdict> {
    let resource = delivery.resource;
    // Such a verdict says that nothing in the report can be believed, or that the hub itself has failed.
    if let Some(stale) = delivery.stale()
        && stale.health >= Health::Unknown
    {
        return Some(stale.clone());
    }
    if let Outcome::Failed(failure) = &resource.outcome
        && delivery.is_old_failure
    {
        let message = format!("an earlier spec failed: {}", failure.message);
        return Some(Verdict::progressing(Reason::AwaitingRetry, message));
    }
    if let Outcome::Pending(verdict) | Outcome::Failed(verdict) = &resource.outcome {
        return Some((**verdict).clone());
    }
    if let Evidence::Unreadable(verdict) = &resource.observation.evidence {
        return Some(verdict.clone());
    }
    if let Some(stale) = delivery.stale() {
        return Some(stale.clone());
    }
    if let Outcome::Outdated(verdict) = &resource.outcome {
        return Some((**verdict).clone());
    }
    None
}

/// An operator that has not written a status yet looks the same as one that never will, so it gets a grace per spec.
fn status_may_still_come(delivery: &Delivery, tracker: &mut Tracker) -> bool {
    tracker.check(MarkKey::of(delivery.report, delivery.resource), |before, after, timer| {
        let spec = delivery.resource.sent().spec_digest().short();
        let since = if before.freshness.spec() == Some(spec) {
            before.freshness.awaited_since()
        } else {
            Some(delivery.report.sent_at.map_or(timer.now, |sent_at| sent_at.min(timer.now)))
        };
        let awaited_since = since.filter(|since| timer.is_within(GRACE, *since));
        after.freshness = Freshness::Silent { spec, awaited_since };
        awaited_since.is_some()
    })
}

/// The worst part speaks for the row. Two deliveries of one object count once; different objects add up.
fn merge(mut parts: Vec<(Option<Digest>, Row)>) -> Option<Row> {
    if parts.len() == 1 {
        return parts.pop().map(|(_, row)| row);
    }
    let mut copies = parts.iter().filter_map(|(_, row)| row.sent.as_ref());
    let first = copies.next().cloned();
    let has_mixed_revisions = copies.any(|copy| first.as_ref().is_some_and(|first| first.revision != copy.revision));
    let is_only_unverified = parts.iter().all(|(_, row)| row.is_only_unverified || row.verdict.is_healthy());

    parts.sort_by(|(a_object, a), (b_object, b)| a_object.cmp(b_object).then_with(|| b.verdict.cmp(&a.verdict)));
    parts.dedup_by_key(|(object, _)| *object);
    let worst = parts.into_iter().map(|(_, row)| row).reduce(|a, b| Row {
        available: a.available && b.available,
        counters: a.counters.plus(b.counters),
        unapplied: a.unapplied.clone().or(b.unapplied.clone()),
        written_at: a.written_at.max(b.written_at),
        desired: a.desired.into_iter().chain(b.desired).reduce(i32::saturating_add),
        ..if b.verdict > a.verdict { b } else { a }
    })?;
    Some(Row {
        has_mixed_revisions,
        is_only_unverified: is_only_unverified && worst.is_only_unverified,
        sent: worst.sent.clone().or(first),
        ..worst
    })
}
