//! Rows → each cluster's health, the summary, and which of Ready, Reconciling and Stalled is True.

use jiff::Timestamp;

use super::{AssessedFeed, Basis, IntendedClusters, Ledger, Problem, Row, Terms, Timer};
use crate::api::{
    Reason,
    json::int32,
    status::{Health, STALLED, State, Summary},
};

/// The earliest time that a ledger can store, where 0 stands for no time.
const LONG_AGO: Timestamp = Timestamp::constant(0, 1_000_000);

pub struct Tally {
    pub cluster_health: Vec<Health>,
    pub summary: Summary,
    pub required: usize,
    pub state: State,
    /// It would be Ready if no workload were changing its count.
    pub is_only_scaling: bool,
    /// What decides the state, other than the rows.
    pub problem: Option<Problem>,
    /// A soak or a deadline that has changed the state.
    pub timed: Option<Problem>,
}

impl Tally {
    pub fn new(
        fleet: &IntendedClusters,
        feeds: &[AssessedFeed],
        terms: &Terms,
        problem: Option<Problem>,
        basis: Basis,
        ledger: &mut Ledger,
        timer: &mut Timer,
    ) -> Self {
        let (cluster_health, can_stall) = clusters(fleet, feeds);
        let summary = summarise(fleet, &cluster_health);
        let required = if fleet.is_scaled_to_zero { 0 } else { terms.policy.required(fleet.total()) };
        let stalled = count_stalled(fleet, &can_stall, basis, ledger, timer);

        let has_enough = |is_good: fn(&Row) -> bool| {
            problem.is_none()
                && count_serving(feeds, &cluster_health, is_good) >= required
                && feeds.iter().all(|feed| runs_widely_enough(feed, terms, is_good))
        };
        let is_ready = has_enough(|row| row.verdict.is_healthy());
        let is_only_scaling = !is_ready && has_enough(|row| row.verdict.is_healthy() || row.is_only_scaling);
        let state = if is_ready {
            State::Ready
        } else if stalled > 0 && fleet.total() - stalled < required {
            State::Stalled
        } else {
            State::Reconciling
        };
        Self { cluster_health, summary, required, state, is_only_scaling, problem, timed: None }
    }
}

/// The clusters that are Healthy, and those that are scaling while every row of theirs is good.
fn count_serving(feeds: &[AssessedFeed], cluster_health: &[Health], is_good: fn(&Row) -> bool) -> usize {
    let mut is_scaling = vec![false; cluster_health.len()];
    let mut has_bad_row = vec![false; cluster_health.len()];
    for feed in feeds {
        for row in &feed.rows {
            is_scaling[row.member] |= row.is_only_scaling;
            has_bad_row[row.member] |= feed.counts(row) && !is_good(row);
        }
    }
    let is_serving = |member: &usize| match cluster_health[*member] {
        Health::Healthy => true,
        Health::Progressing => is_scaling[*member] && !has_bad_row[*member],
        Health::Suspended | Health::Unknown | Health::Degraded => false,
    };
    (0..cluster_health.len()).filter(is_serving).count()
}

/// The required number applies to each feed, or the clusters that lack a feed could stand in for those that fail it.
fn runs_widely_enough(feed: &AssessedFeed, terms: &Terms, is_good: fn(&Row) -> bool) -> bool {
    let good = feed.rows.iter().filter(|row| is_good(row) || !feed.counts(row)).count();
    good >= terms.policy.required(feed.rows.len()).min(feed.rows.len())
}

/// How many clusters have been Degraded for `--stall-after`.
fn count_stalled(
    fleet: &IntendedClusters,
    can_stall: &[bool],
    basis: Basis,
    ledger: &mut Ledger,
    timer: &mut Timer,
) -> usize {
    // A ledger can be too large to store. The stored condition then shows that the time is up.
    let was_stalled = basis
        .previous
        .condition(STALLED)
        .is_some_and(|stalled| stalled.is_true() && stalled.reason == Reason::Degraded)
        && basis.ledger.degraded.is_empty();
    let first_seen = if was_stalled { LONG_AGO } else { timer.now };
    let mut stalled = 0;
    for (member, can_stall) in fleet.members.iter().zip(can_stall) {
        if !can_stall {
            continue;
        }
        let since = basis.ledger.degraded.get(&member.key.short()).copied().unwrap_or(first_seen);
        ledger.degraded.insert(member.key.short(), since);
        if !timer.is_within(basis.settings.stall_after, since) {
            stalled += 1;
        }
    }
    stalled
}

/// The health of each member, and whether it is Degraded in a way that may stall.
fn clusters(fleet: &IntendedClusters, feeds: &[AssessedFeed]) -> (Vec<Health>, Vec<bool>) {
    // A cluster that was sent nothing is not running the application.
    let without_rows = if feeds.is_empty() { Health::Progressing } else { Health::Healthy };
    let outages = fleet.members.iter().map(|member| member.outage.as_ref());
    let mut health: Vec<Health> = outages.map(|outage| outage.map_or(without_rows, |outage| outage.health)).collect();
    let mut can_stall = vec![false; health.len()];
    let are_all_ignored = feeds.iter().all(|feed| feed.is_ignored);
    for feed in feeds {
        for row in &feed.rows {
            // Ignoring every feed does not excuse a cluster that has reported nothing at all.
            let is_silent = !row.available && !row.is_current;
            if feed.counts(row) || (are_all_ignored && is_silent) {
                health[row.member] = health[row.member].max(row.verdict.health);
                can_stall[row.member] |= row.verdict.can_stall;
            }
        }
    }
    (health, can_stall)
}

fn summarise(fleet: &IntendedClusters, cluster_health: &[Health]) -> Summary {
    let count = |health: Health| cluster_health.iter().filter(|other| **other == health).count();
    let mut worst = fleet.worst_with(cluster_health.iter().copied());
    if fleet.blocker.is_some() {
        worst = worst.max(Health::Progressing);
    }
    Summary {
        health: Some(worst),
        ready: format!("{}/{}", count(Health::Healthy), fleet.total()),
        total: int32(fleet.total()),
        healthy: int32(count(Health::Healthy)),
        progressing: int32(count(Health::Progressing) + fleet.unnamed),
        degraded: int32(count(Health::Degraded)),
        suspended: int32(count(Health::Suspended)),
        unknown: int32(count(Health::Unknown) + fleet.lost.len()),
        lost: int32(fleet.lost.len()),
        confirmed: 0,
    }
}

impl IntendedClusters {
    /// The worst of the members' health and that of the clusters which have no row.
    pub(super) fn worst_with(&self, members: impl Iterator<Item = Health>) -> Health {
        let lost = (!self.lost.is_empty()).then_some(Health::Unknown);
        let unnamed = (self.unnamed > 0).then_some(Health::Progressing);
        let of_none = if self.is_scaled_to_zero { Health::Healthy } else { Health::Progressing };
        members.chain(lost).chain(unnamed).max().unwrap_or(of_none)
    }
}
