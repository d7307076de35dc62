//! A view → rows, summary and conditions. It names no hub, and has no client, lock or clock.
//!
//! A fold has two steps. [`assess`] gives each resource in each cluster a row. [`conclude`] applies one object's
//! [`Terms`] to those rows, and makes its status.

mod assess;
mod conditions;
mod details;
mod ledger;
mod policy;
mod tally;
mod tracker;
mod view;

use jiff::{SignedDuration, Timestamp};

use self::tally::Tally;
pub use self::{
    assess::{AssessedFeed, Assessment, Row, assess},
    conditions::{Claim, Problem, name_some},
    details::MAX_OBJECT_BYTES,
    ledger::{Ledger, Mark, MarkKey, ScheduleMark},
    policy::Policy,
    tracker::{GRACE, Timer, Tracker},
    view::{Content, Delivery, Feed, Fleet, Member, Slot, View},
};
use crate::api::{
    Text,
    status::{FoldedStatus, Health},
};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub stall_after: SignedDuration,
    pub max_details: usize,
    /// For `wait`: where nothing is stored about an edited feed, wait for a report rather than for 30 s.
    pub is_strict: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stall_after: SignedDuration::from_secs(10), max_details: 500, is_strict: false }
    }
}

/// What the object that gets the status asks of it.
#[derive(Default)]
pub struct Terms {
    pub generation: i64,
    pub policy: Policy,
    /// Conditions to add after Ready and its companion.
    pub claims: Vec<Claim>,
    pub known_clusters: Vec<Text>,
    /// The size that the status may take.
    pub room: usize,
}

/// What a fold takes over from the one before it.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub previous: &'a FoldedStatus,
    pub ledger: &'a Ledger,
    pub settings: Settings,
    pub now: Timestamp,
}

pub struct Folded {
    pub status: FoldedStatus,
    pub ledger: Ledger,
    pub fleet: Fleet,
    /// Every row, also those that `status` leaves out.
    pub feeds: Vec<AssessedFeed>,
    /// Of each member of the fleet.
    pub cluster_health: Vec<Health>,
    /// How many clusters must be Healthy.
    pub required: usize,
    /// When time alone will next change the result.
    pub wake: Option<Timestamp>,
}

pub fn conclude(assessment: Assessment, terms: &Terms, basis: Basis) -> Folded {
    let Assessment { fleet, mut feeds, mut ledger, mut timer } = assessment;
    for feed in &mut feeds {
        terms.policy.apply_to(feed);
    }
    let tally = Tally::new(&fleet, &feeds, terms, basis, &mut ledger, &mut timer);
    let mut status = FoldedStatus {
        observed_generation: Some(terms.generation),
        conditions: conditions::of(&fleet, &feeds, &tally, terms, basis),
        completed_releases: tally.summary.healthy,
        summary: Some(tally.summary),
        known_clusters: terms.known_clusters.clone(),
        ledger: ledger.encode(terms.room / 4),
        ..FoldedStatus::default()
    };
    details::fill(&mut status, &fleet, &feeds, terms.room, basis.settings.max_details);
    let Tally { cluster_health, required, .. } = tally;
    Folded { status, ledger, fleet, feeds, cluster_health, required, wake: timer.wake() }
}
