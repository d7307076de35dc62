//! Whether a source's works can be believed at all.

use crate::{
    api::{Reason, rollup::Source},
    fold::Problem,
    hubs::{Hub, Index, Role, WatchState},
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
    /// `None` while the source is still being listed.
    pub fn of(index: &Index, source: Source) -> Option<Self> {
        let kinds = Hub::Works(source).kinds().iter().copied();
        let (state, kind) = kinds.map(|kind| (index.watch_state(kind), kind)).max()?;
        Some(match state {
            WatchState::Unwatched if !kind.is_from_api() => Self::cut_off(
                Reason::SourceMissing,
                "statusfold runs without an event driver; set --work-driver".into(),
            ),
            WatchState::Unwatched | WatchState::Syncing => return None,
            WatchState::Failing(error) if !kind.is_from_api() => {
                Self::cut_off(Reason::SourceUnavailable, format!("cut off from the event source: {error}"))
            }
            WatchState::Failing(error) => {
                Self::cut_off(Reason::SourceUnavailable, format!("cannot watch {kind}: {error}"))
            }
            WatchState::Resyncing => Self::blocked(Reason::Resyncing, "waiting for agents to answer a resync".into()),
            WatchState::Synced | WatchState::NotInstalled => {
                let works = Hub::Works(source).kind_for(Role::Report)?;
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
        Self {
            outage: Some(Verdict::unknown(reason.clone(), "its source cannot be read")),
            ..Self::blocked(reason, message)
        }
    }
}
