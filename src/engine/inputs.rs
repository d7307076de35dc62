//! Whether what we hold of the hub is good enough to fold from. A kind that an application needs, and that cannot be
//! read, blocks that application.

use std::{collections::BTreeMap, task::Poll};

use super::{
    kinds::{Role, WatchedKind},
    maps::put,
    signal::WatchState,
};
use crate::{
    api::Reason,
    fold::{Problem, View},
    report::Verdict,
};

#[derive(Debug, Default, PartialEq)]
pub struct WatchStates(BTreeMap<WatchedKind, WatchState>);

pub enum Inputs {
    Current,
    /// One is being listed, or has only just failed. Nothing is written meanwhile.
    Pending,
    /// What we hold can be believed, but there may be more.
    Partial(Problem),
    Unreadable(Problem),
}

impl WatchStates {
    pub fn of(&self, kind: impl Into<WatchedKind>) -> &WatchState {
        self.0.get(&kind.into()).unwrap_or(&WatchState::Unwatched)
    }

    /// Whether the hub, or the dump, has this kind at all.
    pub fn has(&self, kind: impl Into<WatchedKind>) -> bool {
        *self.of(kind) == WatchState::Synced
    }

    pub fn templates(&self) -> impl Iterator<Item = &WatchedKind> {
        self.0.keys().filter(|kind| kind.spec.role == Role::Template)
    }

    /// Returns whether that is news.
    pub(super) fn set(&mut self, kind: &WatchedKind, state: WatchState) -> bool {
        let is_news = *self.of(kind.clone()) != state;
        put(&mut self.0, kind, (state != WatchState::Unwatched).then_some(state));
        is_news
    }

    pub fn inputs(&self, needed: impl IntoIterator<Item = impl Into<WatchedKind>>) -> Inputs {
        let needed = needed.into_iter().map(Into::into);
        let Some((state, kind)) = needed.map(|kind: WatchedKind| (self.of(kind.clone()), kind)).max() else {
            return Inputs::Current;
        };
        let unavailable = |message: String| Inputs::Unreadable(Problem::new(Reason::SourceUnavailable, message));
        match state {
            WatchState::Synced | WatchState::NotInstalled => Inputs::Current,
            WatchState::Resyncing => {
                Inputs::Partial(Problem::new(Reason::Resyncing, "waiting for agents to answer a resync"))
            }
            WatchState::Unwatched if !kind.spec.is_from_api() => Inputs::Unreadable(Problem::new(
                Reason::SourceMissing,
                "statusfold runs without an event driver; set --work-driver",
            )),
            WatchState::Unwatched | WatchState::Syncing | WatchState::Failing(_) => Inputs::Pending,
            WatchState::Refused(error) | WatchState::Lost(error) if kind.spec.is_from_api() => {
                unavailable(format!("unverified, since statusfold cannot list and watch {kind}: {error}"))
            }
            WatchState::Refused(error) | WatchState::Lost(error) => {
                unavailable(format!("cut off from the event source: {error}"))
            }
        }
    }
}

impl Inputs {
    pub fn is_current(&self) -> bool {
        matches!(self, Self::Current)
    }

    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending)
    }

    /// Builds the view, and takes from it what these inputs cannot bear out.
    pub fn limit<'a>(self, build: impl FnOnce() -> Poll<View<'a>>) -> Poll<View<'a>> {
        match self {
            Self::Current => build(),
            Self::Pending => Poll::Pending,
            Self::Partial(problem) => build().map(|mut view| {
                view.fleet.blocker = Some(problem);
                view
            }),
            Self::Unreadable(problem) => build().map(|mut view| {
                for member in &mut view.fleet.members {
                    member.outage = Some(Verdict::source_unreadable(problem.reason.clone()));
                }
                view.fleet.blocker = Some(problem);
                view
            }),
        }
    }
}
