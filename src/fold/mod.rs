//! A view → rows, summary and conditions. It names no hub, and has no client or clock.
//!
//! A fold has two steps. [`assess`] gives each resource in each cluster a row. [`conclude`] applies one object's
//! [`Terms`] to those rows, and makes its status.

mod assess;
mod canary;
mod cause;
mod combine;
mod conditions;
mod confirm;
mod details;
mod history;
mod ledger;
mod policy;
mod problem;
mod progress;
mod release;
mod row;
mod sighting;
mod since;
mod soak;
mod tally;
mod terms;
mod tracker;
mod view;

use jiff::Timestamp;

use self::tally::Tally;
pub use self::{
    assess::assess,
    cause::{Cause, worst_causes},
    conditions::name_some,
    details::MAX_OBJECT_BYTES,
    ledger::{
        Failure, Freshness, Ledger, Mark, MarkKey, Progress, ReleaseMark, Render, Rollout, ScheduleMark, Sending,
        Served,
    },
    policy::{Policy, Trust},
    problem::{NewCondition, Problem},
    progress::FREE_A_REPORT,
    release::Release,
    row::{AssessedFeed, Confirmation, Occasion, Row, Rows},
    sighting::{Question, Sight, Sighting, Sightings},
    terms::{Basis, Settings, Terms},
    tracker::{GRACE, Timer, Tracker},
    view::{Content, Delivery, Feed, IntendedClusters, Member, Proof, Slot, View},
};
use crate::api::{
    json::int32,
    status::{FoldedStatus, Health, State},
};

pub struct Folded {
    pub status: FoldedStatus,
    pub ledger: Ledger,
    pub fleet: IntendedClusters,
    /// Every row, also those that `status` leaves out.
    pub feeds: Vec<AssessedFeed>,
    /// Of each member of the fleet.
    pub cluster_health: Vec<Health>,
    /// How many clusters must be Healthy.
    pub required: usize,
    /// All that keeps it from Ready is a change of counts, and the replicas from before still serve.
    pub is_only_scaling: bool,
    pub questions: Vec<Question>,
    /// When time alone will next change the result.
    pub wake: Option<Timestamp>,
}

impl Folded {
    /// How many clusters must change their health before Ready can change.
    pub fn clusters_to_flip(&self) -> usize {
        let healthy = self.cluster_health.iter().filter(|health| **health == Health::Healthy).count();
        match self.status.state() {
            Some(State::Ready) => healthy.saturating_sub(self.required) + 1,
            Some(State::Reconciling) => self.required.saturating_sub(healthy).max(1),
            Some(State::Stalled) | None => 1,
        }
    }

    pub fn rows(&self) -> usize {
        self.feeds.iter().map(|feed| feed.rows.len()).sum()
    }
}

pub fn conclude(rows: Rows, terms: &Terms, basis: Basis) -> Folded {
    let Rows { fleet, mut feeds, mut ledger, mut timer } = rows;
    for feed in &mut feeds {
        terms.policy.apply_to(feed);
    }
    let questions = confirm::require(&fleet, &mut feeds, terms, basis);
    terms.release.require_applied(&fleet, &mut feeds, &mut timer);
    let unstamped = terms.release.require_revision(&fleet, &mut feeds);
    let problem =
        terms.invalid.clone().or(fleet.blocker.clone()).or_else(|| terms.policy.problem(&feeds)).or(unstamped);
    let confirmed = confirm::count(&fleet, &feeds);
    for feed in &mut feeds {
        feed.merge_parts();
    }
    since::date_rows(&fleet, &mut feeds, basis);

    let mut tally = Tally::new(&fleet, &feeds, terms, problem, basis, &mut ledger, &mut timer);
    tally.summary.confirmed = int32(confirmed);
    ledger.release = basis.ledger.release;
    let course = soak::Course::of(&fleet, &feeds, &tally, terms, basis);
    if let Some((state, problem)) = soak::time(&terms.release, course, &mut ledger.release, &mut timer) {
        tally.state = state;
        tally.timed = Some(problem);
    }
    let mut status = FoldedStatus {
        observed_generation: Some(terms.generation),
        conditions: conditions::of(&fleet, &feeds, &tally, terms, basis),
        completed_releases: tally.summary.healthy,
        summary: Some(tally.summary),
        known_clusters: terms.known_clusters.clone(),
        revision: terms.release.revision.clone(),
        history: history::of(terms.release.revision.as_ref(), &feeds, tally.state, basis),
        ledger: ledger.encode((MAX_OBJECT_BYTES / 4).min(terms.room / 2)),
        ..FoldedStatus::default()
    };
    details::fill(&mut status, &fleet, &feeds, terms.room, basis.settings.max_details);
    let Tally { cluster_health, required, is_only_scaling, .. } = tally;
    Folded { status, ledger, fleet, feeds, cluster_health, required, is_only_scaling, questions, wake: timer.wake() }
}
