//! Whether what we hold of the hub is good enough to fold from.

use crate::{
    api::Reason,
    fold::{Problem, View},
    hubs::{Hub, HubKind, Index, WatchState, clusternet::kinds::CHARTS, ours::RULES},
    report::Verdict,
};

pub enum Inputs {
    Current,
    /// One is being listed, or has only just failed. Nothing is written meanwhile.
    Pending,
    /// One has been unreadable for so long that statuses must say so.
    Lost(Problem),
}

impl Inputs {
    /// What every fold needs.
    pub fn of_rules(index: &Index) -> Self {
        Self::of(index, [RULES].into_iter())
    }

    pub fn of_clusternet(index: &Index) -> Self {
        let essential = Hub::Clusternet.kinds().iter().copied().filter(|kind| kind.is_essential());
        let charts = (*index.watch_state(CHARTS) == WatchState::Syncing).then_some(CHARTS);
        Self::of(index, essential.chain(charts).chain([RULES]))
    }

    fn of(index: &Index, kinds: impl Iterator<Item = HubKind>) -> Self {
        match kinds.map(|kind| (index.watch_state(kind), kind)).max() {
            Some((WatchState::Lost(error), kind)) => Self::Lost(unreadable(kind, error)),
            Some((state, _)) if !state.is_current() => Self::Pending,
            _ => Self::Current,
        }
    }

    pub fn is_current(&self) -> bool {
        matches!(self, Self::Current)
    }

    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending)
    }

    /// Makes every row Unknown if an input is lost.
    pub fn apply_to(self, view: &mut View) {
        let Self::Lost(problem) = self else { return };
        for member in &mut view.fleet.members {
            member.outage = Some(Verdict::source_unreadable(problem.reason.clone()));
        }
        view.fleet.blocker = Some(problem);
    }
}

/// Only a Subscription with a Helm feed needs HelmCharts, and the first release's role does not grant them.
pub fn unreadable_charts(index: &Index) -> Option<Problem> {
    match index.watch_state(CHARTS) {
        WatchState::Failing(error) | WatchState::Lost(error) => Some(unreadable(CHARTS, error)),
        _ => None,
    }
}

fn unreadable(kind: HubKind, error: &str) -> Problem {
    Problem::new(
        Reason::SourceUnavailable,
        format!("unverified, since statusfold cannot list and watch {kind}: {error}"),
    )
}
