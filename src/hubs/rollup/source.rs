//! Whether what we hold of a source can be believed at all.

use std::collections::BTreeSet;

use crate::{
    api::{Reason, gate::Source},
    fold::Problem,
    hubs::{ApplicationKind, Hub, HubKind, Index, Role, WatchState},
    report::Verdict,
};

#[derive(Default)]
pub struct SourceTrouble {
    /// Rules out Ready.
    pub blocker: Option<Problem>,
    /// Makes every row Unknown.
    pub outage: Option<Verdict>,
}

impl SourceTrouble {
    /// Looks at what these kinds of application need. `None` while one of them is still being listed.
    pub fn of(index: &Index, source: Source, kinds: impl Iterator<Item = &'static ApplicationKind>) -> Option<Self> {
        let hub = Hub::Works(source);
        let mut needed: BTreeSet<HubKind> = hub.kinds().iter().copied().filter(|kind| kind.is_essential()).collect();
        needed.extend(kinds.flat_map(|kind| kind.intent_kinds));

        // Any kind of the hub may hold an owner that has no work yet.
        let is_listing = |kind: HubKind| *index.watch_state(kind) == WatchState::Syncing;
        if hub.kinds().iter().copied().any(is_listing) || index.is_listing_templates(source) {
            return None;
        }

        let (state, kind) = needed.into_iter().map(|kind| (index.watch_state(kind), kind)).max()?;
        Some(match state {
            WatchState::Unwatched if !kind.is_from_api() => Self::cut_off(
                Reason::SourceMissing,
                "statusfold runs without an event driver; set --work-driver".into(),
            ),
            WatchState::Unwatched | WatchState::Syncing => return None,
            WatchState::Failing(error) | WatchState::Lost(error) if !kind.is_from_api() => {
                Self::cut_off(Reason::SourceUnavailable, format!("cut off from the event source: {error}"))
            }
            WatchState::Failing(error) | WatchState::Lost(error) => {
                Self::cut_off(Reason::SourceUnavailable, format!("cannot list and watch {kind}: {error}"))
            }
            WatchState::Resyncing => Self::blocked(Reason::Resyncing, "waiting for agents to answer a resync".into()),
            WatchState::Synced | WatchState::NotInstalled => {
                let works = hub.kind_for(Role::Report)?;
                if *index.watch_state(works) == WatchState::NotInstalled {
                    Self::blocked(Reason::SourceMissing, format!("this hub does not serve {works}"))
                } else {
                    Self::default()
                }
            }
        })
    }

    fn blocked(reason: Reason, message: String) -> Self {
        Self { blocker: Some(Problem::new(reason, message)), outage: None }
    }

    fn cut_off(reason: Reason, message: String) -> Self {
        Self { outage: Some(Verdict::source_unreadable(reason.clone())), ..Self::blocked(reason, message) }
    }
}
