//! Rows → each cluster's health, the summary, and which of Ready, Reconciling and Stalled holds.

use super::{
    AssessedFeed, Basis, Ledger, Timer, View,
    ledger::{moment, time_of},
};
use crate::api::{
    json::int32,
    status::{Health, READY, RECONCILING, STALLED, Summary},
};

pub struct Tally {
    pub cluster_health: Vec<Health>,
    pub summary: Summary,
    pub required: usize,
    pub state: &'static str,
}

impl Tally {
    pub(super) fn new(
        view: &View,
        feeds: &[AssessedFeed],
        basis: Basis,
        ledger: &mut Ledger,
        timer: &mut Timer,
    ) -> Self {
        let (cluster_health, can_stall) = clusters(view, feeds);
        let summary = summarise(view, &cluster_health);
        let total = view.members.len() + view.lost.len() + view.unnamed;
        let required = view.policy.required(total);

        // The previous condition counts too, in case the ledger was too large to store.
        let was_stalled = basis.previous.holds(STALLED) && basis.ledger.degraded.is_empty();
        let mut given_up = 0;
        for (member, _) in view.members.iter().zip(can_stall).filter(|(_, can_stall)| *can_stall) {
            let key = member.key.short();
            let since =
                basis.ledger.degraded.get(&key).copied().unwrap_or(if was_stalled { 1 } else { moment(basis.now) });
            ledger.degraded.insert(key, since);
            given_up += usize::from(!timer.is_within(basis.settings.stall_after, time_of(since)));
        }

        let is_obstructed = view.obstacle.is_some() || view.policy.invalid.is_some();
        let state = if !is_obstructed && summary.healthy >= int32(required) {
            READY
        } else if given_up > 0 && total - given_up < required {
            STALLED
        } else {
            RECONCILING
        };
        Self { cluster_health, summary, required, state }
    }
}

/// The health of each member, and whether it is Degraded in a way that may stall.
fn clusters(view: &View, feeds: &[AssessedFeed]) -> (Vec<Health>, Vec<bool>) {
    // A cluster that was sent nothing is not running the application.
    let idle = if feeds.is_empty() { Health::Progressing } else { Health::Healthy };
    let mut health: Vec<Health> =
        view.members.iter().map(|member| member.outage.as_ref().map_or(idle, |outage| outage.health)).collect();
    let mut can_stall = vec![false; health.len()];
    // Ignoring a feed's health does not excuse a cluster that has reported nothing at all.
    let is_only_sign = feeds.iter().all(|feed| feed.is_ignored);
    for feed in feeds {
        for row in
            feed.rows.iter().filter(|row| !feed.is_ignored || (is_only_sign && !row.available && !row.is_current))
        {
            health[row.member] = health[row.member].max(row.verdict.health);
            can_stall[row.member] |= row.verdict.can_stall;
        }
    }
    (health, can_stall)
}

fn summarise(view: &View, cluster_health: &[Health]) -> Summary {
    let lost = std::iter::repeat_n(Health::Unknown, view.lost.len());
    let count =
        |health: Health| cluster_health.iter().copied().chain(lost.clone()).filter(|other| *other == health).count();
    let total = cluster_health.len() + view.lost.len() + view.unnamed;
    let unnamed = (view.unnamed > 0).then_some(Health::Progressing);
    let obstacle = view.obstacle.as_ref().map(|_| Health::Progressing);
    let worst = cluster_health.iter().copied().chain(lost.clone()).chain(unnamed).chain(obstacle).max();
    Summary {
        health: Some(worst.unwrap_or(Health::Progressing)),
        ready: format!("{}/{total}", count(Health::Healthy)),
        total: int32(total),
        healthy: int32(count(Health::Healthy)),
        progressing: int32(count(Health::Progressing) + view.unnamed),
        degraded: int32(count(Health::Degraded)),
        suspended: int32(count(Health::Suspended)),
        unknown: int32(count(Health::Unknown)),
        lost: int32(view.lost.len()),
    }
}
