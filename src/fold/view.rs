//! The input of a fold: one Subscription or rollup with its clusters and reports, whatever their source.

use jiff::Timestamp;

use super::{Policy, Problem};
use crate::{
    api::{Text, status::ResourceId},
    report::{Digest, Report, Resource, Sent, Verdict},
};

#[derive(Default)]
pub struct View<'a> {
    pub generation: i64,
    /// Changes with every edit of the object or of one of its feeds.
    pub edition: Digest,
    pub policy: Policy,
    /// Rules out Ready, whatever the clusters say.
    pub obstacle: Option<Problem>,
    pub schedule: Option<Schedule>,
    /// The clusters that get rows, in the order of the rows.
    pub members: Vec<Member>,
    /// Dead clusters that the scheduler has unbound.
    pub lost: Vec<Text>,
    /// Clusters that should have a report, but whose names are not known.
    pub unnamed: usize,
    pub feeds: Vec<Feed<'a>>,
    /// `None` leaves out the condition WorkloadStatusSynced.
    pub workload_sync: Option<Result<(), Problem>>,
    pub known_clusters: Vec<Text>,
    /// The size that the status may take.
    pub room: usize,
}

/// What tells whether the scheduler has seen the current spec.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    pub spec: Digest,
    pub spec_hash: i64,
    pub edited_at: Option<Timestamp>,
    /// The hub dates the spec later than the hash.
    pub is_dated_behind: bool,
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

pub struct Feed<'a> {
    pub id: ResourceId,
    /// Ordered by member. A member with several slots gets one row, and one with none gets none.
    pub slots: Vec<Slot<'a>>,
    /// Why no copy of this feed is the one that was asked for.
    pub unsettled: Option<Verdict>,
}

pub struct Slot<'a> {
    /// An index into `View::members`.
    pub member: usize,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Absent(Verdict),
    /// Absent, which is taken to be on purpose once the feed is 30 s older than this.
    MaybeComing(Timestamp),
    Copy(Copy<'a>),
}

/// One cluster's copy of a feed.
pub struct Copy<'a> {
    pub report: &'a Report,
    pub resource: &'a Resource,
    pub wanted: Option<Wanted<'a>>,
    /// Why the hub knows that the copy is not the latest, or cannot vouch for it.
    pub doubt: Option<Verdict>,
}

impl<'a> Copy<'a> {
    pub fn new(report: &'a Report, resource: &'a Resource) -> Self {
        Self { report, resource, wanted: None, doubt: None }
    }
}

/// The template that a copy is made from.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub template: &'a Sent,
    /// The cluster's share, or else the template's count.
    pub replicas: Option<i32>,
    /// The template's last write by someone else.
    pub edited_at: Option<Timestamp>,
    /// A user's override targets the feed, so the copy may differ for good.
    pub is_overridden: bool,
}
