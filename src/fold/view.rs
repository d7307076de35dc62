//! The input of a fold: one application's clusters and reports, whatever their hub, with freshness already decided.

use std::sync::Arc;

use jiff::Timestamp;

use super::Problem;
use crate::{
    api::{Text, object::Key, status::ResourceId},
    report::{Digest, Report, Resource, Route, Verdict},
};

#[derive(Default)]
pub struct View<'a> {
    pub fleet: IntendedClusters,
    pub feeds: Vec<Feed<'a>>,
}

/// The clusters that should run an application.
#[derive(Clone, Default)]
pub struct IntendedClusters {
    /// The clusters that get rows, in the order of the rows.
    pub members: Vec<Member>,
    /// Dead clusters that the scheduler has unbound.
    pub lost: Vec<Text>,
    /// Clusters that should have a report, but whose names are not known.
    pub unnamed: usize,
    /// Rules out Ready, whatever the clusters say.
    pub blocker: Option<Problem>,
    /// The application is meant to run nowhere.
    pub is_scaled_to_zero: bool,
    /// The stamps on templates that are meant to run nowhere, and so have no rows.
    pub idle_revisions: Vec<(ResourceId, Text)>,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Unique among the members.
    pub key: Digest,
    /// That of the hub's object for it.
    pub cluster: Key,
    pub route: Option<Arc<Route>>,
    /// The hub does not show its death, so it is asked itself.
    pub needs_probe: bool,
    pub name: Text,
    /// The name as a row may hold it.
    pub label: Text,
    pub id: Option<Text>,
    /// Why the cluster's reports cannot be believed.
    pub outage: Option<Verdict>,
    /// When the hub last changed its mind on whether the cluster is ready.
    pub turned_at: Option<Timestamp>,
}

/// One resource of the application.
pub struct Feed<'a> {
    pub id: ResourceId,
    /// The stamp on its template, where the hub shows that.
    pub revision: Option<Text>,
    /// Ordered by member. A member with several slots gets one row, and one with none gets none.
    pub slots: Vec<Slot<'a>>,
}

pub struct Slot<'a> {
    /// An index into `IntendedClusters::members`.
    pub member: usize,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Absent(Verdict),
    Delivered(Delivery<'a>),
}

/// One of the things that must be shown before a copy is Healthy. It has no default.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    Shown,
    Lacking(Verdict),
}

impl Proof {
    pub fn unless(objection: Option<Verdict>) -> Self {
        objection.map_or(Self::Shown, Self::Lacking)
    }

    pub fn objection(&self) -> Option<&Verdict> {
        match self {
            Self::Shown => None,
            Self::Lacking(verdict) => Some(verdict),
        }
    }
}

/// One cluster's copy of a feed, and its report. A hub must state each proof.
pub struct Delivery<'a> {
    pub report: &'a Report,
    pub resource: &'a Resource,
    /// The hub has sent what was last asked for.
    pub is_sent: Proof,
    /// The cluster has applied it. Only a copy with a stamp, or under a named revision, waits for this.
    pub is_applied: Proof,
    /// The report is about it.
    pub is_reported: Proof,
    /// Its template was last edited before the report was made, so a later send was for another feed.
    pub is_unedited: bool,
    /// Its failure to apply is about an earlier spec, and may be about to clear.
    pub is_old_failure: bool,
    /// Why good news in its report cannot be believed, though bad news can.
    pub unverifiable: Option<Verdict>,
    /// What to do about a status that has been awaited for long.
    pub advice: Option<&'static str>,
    /// Its agent can lose its last report, and then sends no other.
    pub may_lose_a_report: bool,
}

impl View<'_> {
    /// Of something that has no rows at all.
    pub fn blocked(problem: Problem) -> Self {
        Self { fleet: IntendedClusters::blocked(problem), feeds: Vec::new() }
    }
}

impl Member {
    /// A live cluster of a hub whose clusters have no namespace.
    pub fn named(name: &Text) -> Self {
        Self {
            key: Digest::of(&**name),
            cluster: Key { namespace: Text::default(), name: name.clone() },
            route: None,
            needs_probe: false,
            name: name.clone(),
            label: name.clone(),
            id: None,
            outage: None,
            turned_at: None,
        }
    }
}

impl Feed<'_> {
    pub fn new(id: ResourceId) -> Self {
        Self { id, revision: None, slots: Vec::new() }
    }
}

impl Delivery<'_> {
    /// Why the copy or its report is not known to be about what was last asked for.
    pub fn stale(&self) -> Option<&Verdict> {
        self.is_sent.objection().or(self.is_reported.objection())
    }
}

impl IntendedClusters {
    pub(super) fn blocked(problem: Problem) -> Self {
        Self { blocker: Some(problem), ..Self::default() }
    }

    pub fn total(&self) -> usize {
        self.members.len() + self.lost.len() + self.unnamed
    }
}

impl<'a> Slot<'a> {
    pub fn delivery(&self) -> Option<&Delivery<'a>> {
        match &self.content {
            Content::Delivered(delivery) => Some(delivery),
            Content::Absent(_) => None,
        }
    }
}
