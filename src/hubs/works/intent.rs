//! What a hub wants of one owner's works.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::work::Work;
use crate::{
    api::{Reason, Text, json::Json, status::ResourceId},
    engine::{Application, Clusters, HubKind, WatchStates},
    fold::{Problem, Timer},
    report::{Verdict, printable},
};

pub struct Intent {
    /// The clusters that should have works. `None` where the hub does not say.
    pub clusters: Option<BTreeSet<Text>>,
    /// What they should be sent, as far as that is known without any work.
    pub resources: Vec<ResourceId>,
    /// The stamp on each template, where the hub shows templates.
    pub revisions: Vec<(ResourceId, Text)>,
    /// The clusters that do not have the wanted revision, each with the hub's reason.
    pub waiting: BTreeMap<Text, Verdict>,
    /// The same by the name of a work, where a cluster's other works go their own way.
    pub waiting_works: BTreeMap<Text, Verdict>,
    /// For some clusters, the verdict that replaces Healthy, since the hub has a doubt of its own.
    pub limits: BTreeMap<Text, Verdict>,
    /// How many more clusters are wanted than were found.
    pub shortfall: usize,
    /// Dead clusters that would have a copy if they were alive.
    pub lost: Vec<Text>,
    /// Rules out Ready.
    pub blocker: Option<Problem>,
    /// It is meant to run nowhere, as when its replicas are divided and there are none.
    pub is_scaled_to_zero: bool,
}

impl Intent {
    /// The hub does not say what it wants, so its works must stand for that.
    pub fn unstated() -> Self {
        Self {
            clusters: None,
            resources: Vec::new(),
            revisions: Vec::new(),
            waiting: BTreeMap::new(),
            waiting_works: BTreeMap::new(),
            limits: BTreeMap::new(),
            shortfall: 0,
            lost: Vec::new(),
            blocker: None,
            is_scaled_to_zero: false,
        }
    }

    pub fn blocked(problem: Problem) -> Self {
        Self { blocker: Some(problem), ..Self::unstated() }
    }

    pub fn unreadable(what: impl std::fmt::Display) -> Self {
        Self::blocked(Problem::new(Reason::UnreadableIntent, format!("{what} has a field of the wrong type")))
    }

    pub fn terminating(what: impl std::fmt::Display) -> Self {
        Self::blocked(Problem::new(Reason::Terminating, format!("{what} is being deleted")))
    }
}

impl Problem {
    /// Quotes the scheduler's condition.
    pub(in crate::hubs) fn unplaced(what: impl std::fmt::Display, condition: &Value) -> Self {
        let reason = Reason::parse(condition["reason"].text());
        let message = printable(condition["message"].text(), 400);
        Self::new(Reason::NotScheduled, format!("{what} cannot be placed: {reason}: {message}"))
    }

    pub(in crate::hubs) fn unscheduled(what: impl std::fmt::Display) -> Self {
        Self::new(Reason::AwaitingSchedule, format!("the scheduler has not finished with {what}"))
    }
}

/// What an owner's intent is read beside.
pub struct Surroundings<'a, 't> {
    pub watches: &'a WatchStates,
    pub application: &'a Application,
    /// Every owner that is a part of the application.
    pub owners: &'a BTreeSet<Application>,
    /// A selector has picked the owner or one of its works.
    pub is_selected: bool,
    /// All the owner's works.
    pub works: Vec<&'a Work>,
    pub clusters: &'a Clusters,
    pub timer: &'t mut Timer,
}

impl Surroundings<'_, '_> {
    /// Whether the hub, or the dump, has this kind at all.
    pub fn has(&self, kind: HubKind) -> bool {
        self.watches.has(kind)
    }
}
