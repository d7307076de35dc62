//! All that the engine knows of a hub. No method has a default, so an omission does not compile.

use std::{any::Any, collections::BTreeSet, task::Poll};

use jiff::Timestamp;

use super::{
    application::{Application, ApplicationKind, TargetRef},
    clusters::Clusters,
    collection::Collection,
    dirty::Dirty,
    finding::Finding,
    gate::Selection,
    kinds::{Change, HubId, HubKind, Reduce, Role, WatchedKind},
    messages::Effect,
    pace::Impact,
    plan::Plan,
    publisher::Publisher,
    read::Read,
    reconciler::Reconciler,
    target::Target,
    world::World,
    write::{Version, Write},
};
use crate::{
    api::{
        HubError, Text,
        annotations::Annotations,
        gate::Source,
        names::Names,
        object::{Key, Labels},
        status::{FoldedStatus, ResourceId},
    },
    fold::{NewCondition, Tracker, View},
    report::{Report, Way},
};

pub trait Hub: Any {
    fn info(&self) -> &'static HubInfo;

    fn watches(&self, need: Need, world: World) -> Vec<Collection>;

    /// Takes in a new version of an object, or its absence.
    fn apply(&mut self, kind: &WatchedKind, key: &Key, change: Change, context: &mut Context);

    /// Makes what a rollup selects one more application. `None` ends that.
    fn select(&mut self, rollup: &Key, selection: Option<&Selection>) -> Option<Application>;

    /// The applications that an overview lists.
    fn applications(&self, world: World) -> BTreeSet<Application>;

    /// The applications that a name or a label can find, which may be parts of others.
    fn nameable(&self, world: World) -> BTreeSet<Application>;

    fn find(&self, application: &Application, world: World) -> Option<Found<'_>>;

    /// The object that users know the application by, whether or not it exists.
    fn id_of(&self, application: &Application) -> ResourceId;

    fn reports(&self, target: &Target, world: World) -> Vec<&Report>;

    /// Pending while it is being listed. What is missing or unreadable is a blocker.
    fn view<'a>(&'a self, request: Request<'a>, tracker: &mut Tracker) -> Poll<View<'a>>;

    /// What the application's own status says beyond its rows.
    fn remarks(&self, application: &Application, previous: &FoldedStatus, world: World) -> Remarks;

    /// The hub's own proxy, if it has one. A context of the members' kubeconfig comes first.
    fn way_to(&self, cluster: &Key) -> Option<Way>;

    fn clusters(&self) -> &Clusters;

    /// The clusters or the Leases, by the role of their kind. `None` for any other.
    fn heartbeats_mut(&mut self, role: Role) -> Option<&mut Clusters>;

    /// The application's rows may have changed, for whatever cause.
    fn on_changed(&mut self, application: &Application, impact: Impact, dirty: &mut Dirty);

    /// All that its own reconcilers look at.
    fn targets(&self) -> Vec<Target>;

    fn plan(&mut self, target: &Target, context: &mut Context) -> Plan;

    fn on_read(&mut self, answer: Change, context: &mut Context);

    /// For a write that is not of a folded status.
    fn on_written(&mut self, write: &Write, result: Result<Version, &HubError>, dirty: &mut Dirty);

    /// Another process writes from now on.
    fn stand_by(&mut self);

    /// Reads of what differs between the hub and the clusters. Each answers with a `Vec<Difference>`.
    fn differences(&self, application: &Application, world: World) -> Vec<Read>;

    /// The kinds that the application is judged by, so that a dump can be told what it lacks.
    fn needed_kinds(&self, application: &Application, world: World, publisher: &Publisher) -> Vec<HubKind>;

    /// For `doctor`. `statuses` has each of its applications that is shown, with every row.
    fn findings(&self, statuses: &[(Application, FoldedStatus)], world: World, publisher: &Publisher) -> Vec<Finding>;
}

pub struct HubInfo {
    pub id: HubId,
    /// What a rollup calls it, if rollups can select its works.
    pub source: Option<Source>,
    pub kinds: &'static [(HubKind, Reduce)],
    /// The kinds of template that the shipped role covers.
    pub templates: &'static [Names<'static>],
    pub applications: &'static [&'static ApplicationKind],
    /// Set if an object of any other kind can be an application.
    pub any_kind: Option<fn(&TargetRef) -> Application>,
    /// Empty where we only read.
    pub reconcilers: &'static [&'static Reconciler],
    /// For a hub that is reached through events: the hub whose clusters are expected to answer.
    pub answers_from: Option<HubId>,
}

impl HubInfo {
    /// The kinds that are watched, except templates.
    pub fn kinds(&self) -> impl Iterator<Item = HubKind> {
        self.kinds.iter().map(|(kind, _)| *kind).filter(|kind| kind.is_watchable())
    }

    pub fn kind_for(&self, role: Role) -> Option<HubKind> {
        self.kinds.iter().map(|(kind, _)| *kind).find(|kind| kind.role == role)
    }

    pub fn is_reached_through_events(&self) -> bool {
        self.answers_from.is_some()
    }

    /// The hub that its clusters have joined.
    pub fn hub_of_clusters(&self) -> HubId {
        self.answers_from.unwrap_or(self.id)
    }

    pub fn stores_statuses(&self) -> bool {
        !self.reconcilers.is_empty()
    }
}

/// How much of a hub is asked for.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    /// No gate is about it, and nothing is being discovered.
    Nothing,
    /// All of it, if this is such a hub.
    IfPresent,
    All,
    One(&'a Application),
}

/// What a hub may change beside itself.
pub struct Context<'a> {
    pub world: World<'a>,
    pub publisher: &'a mut Publisher,
    pub dirty: &'a mut Dirty,
    pub effects: &'a mut Vec<Effect>,
}

pub struct Found<'a> {
    pub created_at: Option<Timestamp>,
    pub labels: Option<&'a Labels>,
    /// An overview lists it, rather than only the applications that it is a part of.
    pub is_listed: bool,
    /// Its gates inherit each of these that they lack.
    pub annotations: Annotations,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub application: &'a Application,
    /// The clusters that must run it; if there are none, the hub decides.
    pub listed: &'a [Text],
    /// Clusters that had works before a restart, and the status from then.
    pub awaited: Option<(&'a BTreeSet<Text>, &'a FoldedStatus)>,
    pub world: World<'a>,
}

impl<'a> Request<'a> {
    pub fn new(application: &'a Application, world: World<'a>) -> Self {
        Self { application, listed: &[], awaited: None, world }
    }
}

#[derive(Default)]
pub struct Remarks {
    pub conditions: Vec<NewCondition>,
    /// For Ready's message.
    pub remark: Option<String>,
}

/// For a terminal only, since values can be secret.
pub struct Difference {
    pub cluster: String,
    pub resource: String,
    pub path: String,
    pub in_member: String,
    pub in_hub: String,
}
