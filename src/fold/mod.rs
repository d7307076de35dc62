//! Reports → summary, conditions and workload status. No client, lock or clock: time is an argument.

mod assess;
mod conditions;
mod details;
mod freshness;
mod ledger;
mod policy;
mod tally;
mod view;
pub mod workload;

use jiff::{SignedDuration, Timestamp};

use self::{assess::Assessor, tally::Tally};
pub use self::{
    assess::{AssessedFeed, Row},
    conditions::{Problem, condition, name_some},
    details::MAX_OBJECT_BYTES,
    ledger::Ledger,
    policy::{IGNORE_HEALTH, MIN_HEALTHY, Policy},
    view::{Content, Copy, Feed, Member, Schedule, Slot, View, Wanted},
};
use crate::{
    api::status::{FoldedStatus, Health},
    health::Rules,
};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub stall_after: SignedDuration,
    pub max_details: usize,
    /// For a gate: where nothing is stored about an edited feed, wait for a report rather than for 30 s.
    pub is_strict: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stall_after: SignedDuration::from_secs(10), max_details: 500, is_strict: false }
    }
}

/// Everything that a fold depends on, beside its view.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub previous: &'a FoldedStatus,
    /// `previous.ledger`, decoded, and brought up to date with any report that was replaced since.
    pub ledger: &'a Ledger,
    pub rules: &'a Rules,
    pub settings: Settings,
    pub now: Timestamp,
}

pub struct Folded<'a> {
    pub status: FoldedStatus,
    pub ledger: Ledger,
    /// Every row, also those that `status` leaves out.
    pub feeds: Vec<AssessedFeed<'a>>,
    /// Of each member of the view.
    pub cluster_health: Vec<Health>,
    /// When time alone will next change the result.
    pub wake: Option<Timestamp>,
}

pub fn fold<'a>(view: &View<'a>, basis: Basis) -> Folded<'a> {
    let mut assessor = Assessor::new(view, basis);
    let feeds: Vec<AssessedFeed> = view.feeds.iter().map(|feed| assessor.feed(feed)).collect();
    let (mut ledger, mut timer) = assessor.finish();
    let tally = Tally::new(view, &feeds, basis, &mut ledger, &mut timer);
    let mut status = FoldedStatus {
        observed_generation: Some(view.generation),
        conditions: conditions::of(view, &feeds, &tally, basis),
        completed_releases: tally.summary.healthy,
        summary: Some(tally.summary),
        known_clusters: view.known_clusters.clone(),
        ..FoldedStatus::default()
    };
    details::fill(&mut status, view, &feeds, &ledger, basis.settings.max_details);
    Folded { status, ledger, feeds, cluster_health: tally.cluster_health, wake: timer.wake }
}

/// The rows of a view alone, and when time will next change them.
pub fn assess<'a>(view: &View<'a>, basis: Basis) -> (Vec<AssessedFeed<'a>>, Option<Timestamp>) {
    let mut assessor = Assessor::new(view, basis);
    let feeds = view.feeds.iter().map(|feed| assessor.feed(feed)).collect();
    (feeds, assessor.finish().1.wake)
}

/// Answers questions about time, and remembers when the first answer will change.
struct Timer {
    now: Timestamp,
    wake: Option<Timestamp>,
}

impl Timer {
    /// Whether less than `span` has passed since `start`.
    fn is_within(&mut self, span: SignedDuration, start: Timestamp) -> bool {
        let end = start.checked_add(span).unwrap_or(Timestamp::MAX);
        if self.now < end {
            self.wake = Some(self.wake.map_or(end, |wake| wake.min(end)));
        }
        self.now < end
    }
}
