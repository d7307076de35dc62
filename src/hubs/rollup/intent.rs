//! What a hub wants of one owner's works.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;

use super::Work;
use crate::{
    api::{Reason, Text, json::Json, object::Labels, status::ResourceId},
    fold::{Problem, Timer},
    hubs::{Application, Clusters, HubKind, Index, WatchState},
    report::{Verdict, printable},
};

#[derive(Default)]
pub struct Intent {
    /// The clusters that should have works. `None` where the hub does not say.
    pub clusters: Option<BTreeSet<Text>>,
    /// What they should be sent, as far as that is known without any work.
    pub resources: Vec<ResourceId>,
    /// The stamp on each template, where the hub shows templates.
    pub revisions: Vec<(ResourceId, Text)>,
    /// The clusters that do not have the wanted revision, each with the hub's reason.
    pub waiting: BTreeMap<Text, Verdict>,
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
    pub fn blocked(problem: Problem) -> Self {
        Self { blocker: Some(problem), ..Self::default() }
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
        let (reason, message) =
            (Reason::parse(condition["reason"].text()), printable(condition["message"].text(), 400));
        Self::new(Reason::NotScheduled, format!("{what} cannot be placed: {reason}: {message}"))
    }

    pub(in crate::hubs) fn unscheduled(what: impl std::fmt::Display) -> Self {
        Self::new(Reason::AwaitingSchedule, format!("the scheduler has not finished with {what}"))
    }
}

pub struct Context<'a, 't> {
    pub index: &'a Index,
    /// All the owner's works.
    pub works: Vec<&'a Work>,
    pub clusters: &'a Clusters,
    pub timer: &'t mut Timer,
}

impl Context<'_, '_> {
    /// Whether the hub, or the dump, has this kind at all.
    pub fn has(&self, kind: HubKind) -> bool {
        *self.index.watch_state(kind) == WatchState::Synced
    }
}

/// Which objects of a kind one application needs. Empty parts select everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Narrowing {
    pub namespace: String,
    pub name: String,
    pub labels: String,
}

impl Narrowing {
    pub fn in_namespace(namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..Self::default() }
    }

    pub fn named(namespace: &str, name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::in_namespace(namespace) }
    }

    /// A value that no label can have is left out, since the server would refuse the selector.
    pub fn labelled<'a>(label: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let is_valid = |value: &&str| {
            let is_edge = |c: char| c.is_ascii_alphanumeric();
            value.len() <= 63
                && value.starts_with(is_edge)
                && value.ends_with(is_edge)
                && value.chars().all(|c| is_edge(c) || "-_.".contains(c))
        };
        let values: BTreeSet<&str> = values.into_iter().filter(is_valid).collect();
        let labels = match values.len() {
            0 => format!("{label},!{label}"),
            // A request line has a limit.
            1..=200 => format!("{label} in ({})", Vec::from_iter(values).join(",")),
            _ => label.to_owned(),
        };
        Self { labels, ..Self::default() }
    }
}

/// Each hub's index answers these. The defaults are for a source that tells of no owner.
pub trait Intents {
    fn intent(&self, _owner: &Application, _context: Context) -> Intent {
        Intent::default()
    }

    /// Every owner whose own object is known.
    fn owners(&self) -> Vec<Application> {
        Vec::new()
    }

    /// `None` if there is no such object, and the time of its creation otherwise.
    fn find(&self, _application: &Application) -> Option<Option<Timestamp>> {
        None
    }

    /// The object that users know the application by.
    fn id(&self, application: &Application) -> ResourceId {
        application.id()
    }

    /// The labels by which a selector finds an owner that has no work yet.
    fn labels(&self, _owner: &Application) -> Option<&Labels> {
        None
    }

    /// The owners whose works make up the application.
    fn parts(&self, application: &Application) -> BTreeSet<Application> {
        BTreeSet::from([application.clone()])
    }

    /// The reverse: every application that the owner is a part of.
    fn wholes(&self, owner: &Application) -> BTreeSet<Application> {
        BTreeSet::from([owner.clone()])
    }

    /// The application under which an overview lists the owner, unless it is listed as a part of others.
    fn listed_as(&self, owner: &Application) -> Option<Application> {
        Some(owner.clone())
    }

    /// What to watch of `kind` for one application alone.
    fn narrow(&self, _kind: HubKind, _application: &Application) -> Vec<Narrowing> {
        vec![Narrowing::default()]
    }
}
