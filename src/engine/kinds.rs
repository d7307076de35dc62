//! How a watched kind is described. Each hub has a table of these.

use std::{any::Any, cmp::Ordering, fmt, hash::Hash, sync::Arc};

use crate::{
    api::{Text, names::Names, object::Object},
    report::Pool,
};

/// A system that sends applications to clusters, by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HubId(pub &'static str);

/// Watches, the check of the shipped role and `fold`'s notes all go by this. No field has a default, so that an
/// omission does not compile.
#[derive(Debug)]
pub struct KindSpec {
    pub names: Names<'static>,
    /// `None` for statusfold's own kinds.
    pub hub: Option<HubId>,
    pub role: Role,
    /// Only objects with these labels are watched.
    pub selector: &'static str,
    pub form: Form,
    /// What a dump loses if it lacks the kind, to follow "so".
    pub if_missing: &'static str,
}

pub type HubKind = &'static KindSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// We write its status.
    Subject,
    /// We read its template, and patch a status into it.
    Workload,
    /// It holds what was sent to a cluster, and the cluster's report.
    Report,
    /// It reduces to an `Option<Cluster>`, which the engine keeps.
    Cluster,
    /// It reduces to an `Option<Cluster>` with just a heartbeat, which is that of whoever relays reports.
    Lease,
    /// It changes what is rendered, so that nothing may be written without it.
    Override,
    /// It says what was asked for, and only the applications that have one need it.
    Intent,
    /// The one object of this name in each namespace. Without it we only know less, so it blocks nothing.
    Settings(&'static str),
    /// It is read from a dump, and never from a hub.
    SavedOnly,
    /// It stands for the kinds that users send, which are found as the hub names them.
    Template,
}

/// How the objects reach us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Whole,
    Metadata,
    /// No API server has them. An event driver signals the engine as a watch does.
    Events,
}

impl KindSpec {
    pub fn is_from_api(&self) -> bool {
        self.form != Form::Events
    }

    /// Whether the kind can be watched under its own names.
    pub(super) fn is_watchable(&self) -> bool {
        !matches!(self.role, Role::Template | Role::SavedOnly)
    }
}

/// A kind is known by its names.
impl PartialEq for KindSpec {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl Eq for KindSpec {}

impl Ord for KindSpec {
    fn cmp(&self, other: &Self) -> Ordering {
        self.names.cmp(&other.names)
    }
}

impl PartialOrd for KindSpec {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for KindSpec {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.names.hash(state);
    }
}

impl fmt::Display for KindSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names.fmt(f)
    }
}

/// A kind from a table, or a kind of template that was found on the hub.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WatchedKind {
    pub spec: HubKind,
    found: Option<Arc<FoundKind>>,
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct FoundKind {
    group: Text,
    version: Text,
    kind: Text,
}

impl WatchedKind {
    /// `None` for names that no kind can have, since they go into URLs.
    pub fn found(spec: HubKind, api_version: &str, kind: &str) -> Option<Self> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_name =
            |text: &str| text.len() <= 253 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        if kind.is_empty() || version.is_empty() || ![group, version, kind].into_iter().all(is_name) {
            return None;
        }
        let found = FoundKind { group: group.into(), version: version.into(), kind: kind.into() };
        Some(Self { spec, found: Some(Arc::new(found)) })
    }

    /// A kind that was found has no plural: the server's discovery must tell.
    pub fn names(&self) -> Names<'_> {
        match &self.found {
            Some(found) => Names { group: &found.group, version: &found.version, kind: &found.kind, plural: "" },
            None => self.spec.names,
        }
    }
}

impl From<HubKind> for WatchedKind {
    fn from(spec: HubKind) -> Self {
        Self { spec, found: None }
    }
}

impl fmt::Display for WatchedKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names().fmt(f)
    }
}

/// An object or an answer, reduced to what a fold needs. Only the hub that made it knows its type.
pub struct Change(Box<dyn Any + Send>);

impl Change {
    pub fn new(reduced: impl Any + Send) -> Self {
        Self(Box::new(reduced))
    }

    /// Gives the change back if it has another type.
    pub fn take<T: Any>(self) -> Result<T, Self> {
        self.0.downcast().map(|reduced| *reduced).map_err(Self)
    }
}

/// Gets `None` for an object that is gone. It never fails: what cannot be read says so in the change.
pub type Reduce = fn(Option<&Object>, &mut Pool) -> Change;

/// What is being deleted no longer says what should run, and its status may be frozen.
pub fn unless_deleting<'o, 'a>(object: Option<&'o Object<'a>>) -> Option<&'o Object<'a>> {
    object.filter(|object| !object.metadata.is_deleting())
}
