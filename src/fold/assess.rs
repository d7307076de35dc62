//! One feed in one cluster → one row.

use super::{
    AssessedFeed, Confirmation, Content, Delivery, Feed, Freshness, GRACE, MarkKey, Occasion, Row, Rows, Sightings,
    Slot, Tracker, View, canary, progress, sighting,
};
use crate::{
    api::{Reason, status::Health},
    health::{self, Rules},
    report::{Evidence, Outcome, Verdict},
};

/// `tracker` is the one that the view was built with.
pub fn assess(mut view: View, mut tracker: Tracker, rules: &Rules, sightings: &Sightings) -> Rows {
    for member in view.fleet.members.iter_mut().filter(|member| member.needs_probe && member.outage.is_none()) {
        let silence = member.route.as_ref().and_then(|route| sightings.0.get(route)?.silence.as_ref());
        member.outage = silence
            .map(|cause| Verdict::unknown(Reason::ClusterNotReady, format!("its API server does not answer: {cause}")));
    }
    let feeds = view.feeds.iter().map(|feed| assess_feed(feed, &view, &mut tracker, rules, sightings)).collect();
    Rows { fleet: view.fleet, feeds, ledger: tracker.after, timer: tracker.timer }
}

fn assess_feed(feed: &Feed, view: &View, tracker: &mut Tracker, rules: &Rules, sightings: &Sightings) -> AssessedFeed {
    let fleet = &view.fleet;
    let mut deliveries = feed.slots.iter().filter_map(|slot| slot.delivery());
    let has_status_somewhere = deliveries.any(|delivery| delivery.resource.observation.status().is_some());
    let mut rows = Vec::with_capacity(feed.slots.len());
    for slot in &feed.slots {
        // A dead cluster's copy is judged too, so that its marks are right when it returns.
        let mut row = match &slot.content {
            Content::Absent(verdict) => Row::without_report(slot.member, verdict.clone()),
            Content::Delivered(delivery) => row_of(slot.member, delivery, has_status_somewhere, tracker, rules),
        };
        if let Some(lag) = canary::lag(slot, &view.feeds, tracker)
            && !has_failed_to_apply(slot)
        {
            row.verdict = lag;
        }
        if let (Some(delivery), Some(route)) = (slot.delivery(), &fleet.members[slot.member].route) {
            sighting::weigh(&mut row, delivery, sightings.0.get(route), tracker);
        }
        if let Some(outage) = &fleet.members[slot.member].outage {
            row = Row { desired: row.desired, sent: row.sent, ..Row::without_report(slot.member, outage.clone()) };
        }
        rows.push(row);
    }
    AssessedFeed { id: feed.id.clone(), revision: feed.revision.clone(), rows, is_ignored: false }
}

fn has_failed_to_apply(slot: &Slot) -> bool {
    slot.delivery().is_some_and(|delivery| matches!(delivery.resource.outcome, Outcome::Failed(_)))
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

        is_behind: false,
        unapplied: delivery.is_applied.objection().cloned(),
        is_only_scaling,
        confirmation: Confirmation::NotAsked,
        is_in_doubt: false,
        occasion: Occasion::default(),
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
