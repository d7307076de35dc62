//! The input of a fold: one application's clusters and reports, whatever their hub, with freshness already decided.

use super::Problem;
use crate::{
    api::{Text, status::ResourceId},
    report::{Digest, Report, Resource, Verdict},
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
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Unique among the members.
    pub key: Digest,
    pub name: Text,
    /// The name as a row may hold it.
    pub label: Text,
    pub id: Option<Text>,
    /// Why the cluster's reports cannot be believed.
    pub outage: Option<Verdict>,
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

/// One cluster's copy of a feed, and its report.
pub struct Delivery<'a> {
    pub report: &'a Report,
    pub resource: &'a Resource,
    /// Why the copy or its report is not known to be about what was last asked for.
    pub stale: Option<Verdict>,
    /// Its failure to apply is about an earlier spec, and may be about to clear.
    pub is_old_failure: bool,
    /// Why good news in its report cannot be believed, though bad news can.
    pub unverifiable: Option<Verdict>,
    /// What to do about a status that has been awaited for long.
    pub advice: Option<&'static str>,
}

impl View<'_> {
    /// Of something that has no rows at all.
    pub fn blocked(problem: Problem) -> Self {
        Self { fleet: IntendedClusters { blocker: Some(problem), ..IntendedClusters::default() }, feeds: Vec::new() }
    }
}

impl Feed<'_> {
    pub fn new(id: ResourceId) -> Self {
        Self { id, revision: None, slots: Vec::new() }
    }
}

impl<'a> Delivery<'a> {
    pub fn new(report: &'a Report, resource: &'a Resource) -> Self {
        Self { report, resource, stale: None, is_old_failure: false, unverifiable: None, advice: None }
    }
}

impl IntendedClusters {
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
