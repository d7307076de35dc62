//! What differs between the hubs that send works. No method has a default, since a default would fail open.

use std::{any::Any, collections::HashSet};

use jiff::Timestamp;

use super::{
    intent::{Intent, Surroundings},
    nesting::Nesting,
    relays::Relays,
    work::Work,
};
use crate::{
    api::{
        Text,
        object::{Key, Labels},
    },
    engine::{Application, ApplicationKind, HubInfo, HubKind, Narrowing, Read, WatchedKind},
    report::Way,
};

pub trait WorkSource: 'static {
    /// What its kinds reduce to, but for works and clusters.
    type Change: Any;
    const INFO: &'static HubInfo;
    const SELECTION: &'static ApplicationKind;
    /// Kinds that most hubs have no object of, so that a dump is not said to lack them.
    const RARE_KINDS: &'static [HubKind];
    /// `None` where a report says which generation of its work was applied.
    const RELAYS: Option<&'static Relays>;

    /// Returns the owners whose intent has changed.
    fn apply(&mut self, kind: &WatchedKind, key: &Key, change: Self::Change) -> Vec<Application>;

    fn intent(&self, owner: &Application, surroundings: Surroundings) -> Intent;

    /// Every owner whose own object is known.
    fn owners(&self) -> Vec<Application>;

    fn find(&self, application: &Application) -> Option<Owner<'_>>;

    fn nesting(&self) -> &dyn Nesting;
    /// The kinds of template that its objects name.
    fn template_kinds(&self) -> Vec<WatchedKind>;

    /// What to watch of `kind` for one application alone.
    fn narrow(&self, kind: &WatchedKind, application: &Application) -> Vec<Narrowing>;

    /// For a work whose report tells of drift. It answers with a `Vec<Difference>`.
    fn read_differences(&self, work: &Work) -> Option<Read>;

    fn way_to(&self, cluster: &str) -> Option<Way>;

    /// `None` where works are read from the API server.
    fn events(&self) -> Option<&EventState>;
}

pub struct Owner<'a> {
    pub created_at: Option<Timestamp>,
    /// By these a selector finds it while it has no work.
    pub labels: Option<&'a Labels>,
}

/// Of a source whose works arrive as events, which cannot be listed.
pub struct EventState {
    pub has_driver: bool,
    /// Where objects of this kind exist, they say which clusters should answer.
    pub clusters: HubKind,
    pub answered: HashSet<Text>,
    /// A complete list stands in for every cluster's answer.
    pub is_listed: bool,
    /// Answers were dropped on the way, so a whole cluster may be unheard.
    pub is_lossy: bool,
    /// An event may name its work only by an id that is made from the name.
    pub is_id_of: Box<IsIdOf>,
}

type IsIdOf = dyn Fn(&Key, &Work, &str) -> bool;
