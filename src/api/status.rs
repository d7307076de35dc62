//! The status that statusfold writes on a Subscription, a StatusGate or a StatusRollup.
//!
//! Doc comments in this file become the descriptions that `kubectl explain` shows.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Reason, Text, names::group_of};

pub const READY: &str = "Ready";
pub const RECONCILING: &str = "Reconciling";
pub const STALLED: &str = "Stalled";
pub const WORKLOAD_SYNCED: &str = "WorkloadStatusSynced";
pub const OUR_CONDITIONS: [&str; 4] = [READY, RECONCILING, STALLED, WORKLOAD_SYNCED];

/// Exactly one of these three conditions is True.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    Reconciling,
    Stalled,
}

impl State {
    /// The type of its condition.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ready => READY,
            Self::Reconciling => RECONCILING,
            Self::Stalled => STALLED,
        }
    }
}

/// Kubernetes keeps its times to the second.
pub fn whole_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// From best to worst: Healthy, Suspended, Progressing, Unknown, Degraded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Health {
    Healthy,
    Suspended,
    Progressing,
    Unknown,
    Degraded,
}

impl Health {
    pub const WORST_FIRST: [Self; 5] =
        [Self::Degraded, Self::Unknown, Self::Progressing, Self::Suspended, Self::Healthy];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Healthy => "Healthy",
            Self::Suspended => "Suspended",
            Self::Progressing => "Progressing",
            Self::Unknown => "Unknown",
            Self::Degraded => "Degraded",
        }
    }
}

impl From<Health> for Reason {
    fn from(health: Health) -> Self {
        match health {
            Health::Healthy => Self::Healthy,
            Health::Suspended => Self::Suspended,
            Health::Progressing => Self::Progressing,
            Health::Unknown => Self::Unknown,
            Health::Degraded => Self::Degraded,
        }
    }
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Every cluster's report, folded into one status.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FoldedStatus {
    /// The generation that this status describes; -1 until statusfold has written it.
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub summary: Option<Summary>,
    /// Ready, and while that is False, either Reconciling or Stalled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// Clusters where every feed is Healthy.
    #[serde(skip_serializing_if = "is_default")]
    pub completed_releases: i32,
    /// One entry per feed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aggregated_statuses: Vec<FeedStatus>,
    /// Feeds left out to keep the object small. They still count in summary and conditions.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted_feeds: i32,
    /// For an event source: the clusters that must answer again after a restart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known_clusters: Vec<Text>,
    /// The revision that this status is about.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<Text>,
    /// The last ten revisions, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<PastRelease>,
    /// What statusfold must remember across restarts to tell old reports from new. Opaque.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ledger: String,
}

impl FoldedStatus {
    pub fn condition(&self, name: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == name)
    }

    /// For one that stays in memory.
    pub fn shrink_to_fit(&mut self) {
        self.ledger.shrink_to_fit();
        self.aggregated_statuses.shrink_to_fit();
        for feed in &mut self.aggregated_statuses {
            feed.feed_status_details.shrink_to_fit();
        }
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.condition(name).is_some_and(Condition::is_true)
    }

    /// `None` before the first write.
    pub fn state(&self) -> Option<State> {
        [State::Ready, State::Stalled, State::Reconciling].into_iter().find(|state| self.is_true(state.as_str()))
    }

    /// What two controllers agree on, though they saw each change at different times.
    pub fn without_times(&self) -> Self {
        let mut status = Self { ledger: String::new(), ..self.clone() };
        for condition in &mut status.conditions {
            condition.last_transition_time = Timestamp::default();
            if condition.reason == Reason::Soaking {
                condition.message.clear();
            }
        }
        for release in &mut status.history {
            release.started_at = Timestamp::default();
            release.ready_at = None;
        }
        for row in status.aggregated_statuses.iter_mut().flat_map(|feed| &mut feed.feed_status_details) {
            row.since = None;
        }
        status
    }

    /// What is left of this status after Clusternet's stock CRD has pruned it.
    pub fn stock(&self) -> Self {
        let stock_row = |row: &ClusterRow| ClusterRow {
            cluster_id: row.cluster_id.clone(),
            cluster_name: row.cluster_name.clone(),
            available: row.available,
            replica_status: row.replica_status,
            ..ClusterRow::default()
        };
        let stock_feed = |feed: &FeedStatus| FeedStatus {
            id: feed.id.clone(),
            feed_status_summary: FeedSummary {
                health: None,
                desired_replicas: None,
                versions: Vec::new(),
                ..feed.feed_status_summary
            },
            omitted_clusters: 0,
            feed_status_details: feed.feed_status_details.iter().map(stock_row).collect(),
        };
        Self {
            completed_releases: self.completed_releases,
            aggregated_statuses: self.aggregated_statuses.iter().map(stock_feed).collect(),
            ..Self::default()
        }
    }
}

/// Clusters by health. A cluster's health is the worst of its feeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Summary {
    pub health: Option<Health>,
    /// Healthy clusters over all clusters, such as "1/2".
    pub ready: String,
    pub total: i32,
    pub healthy: i32,
    pub progressing: i32,
    pub degraded: i32,
    pub suspended: i32,
    pub unknown: i32,
    /// Dead clusters that the scheduler has unbound. They also count in total and unknown.
    pub lost: i32,
    /// Clusters that were read themselves, and had their current copies.
    #[serde(skip_serializing_if = "is_default")]
    pub confirmed: i32,
}

impl Summary {
    pub fn count(&self, health: Health) -> i32 {
        match health {
            Health::Healthy => self.healthy,
            Health::Suspended => self.suspended,
            Health::Progressing => self.progressing,
            Health::Unknown => self.unknown,
            Health::Degraded => self.degraded,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub type_: String,
    pub status: String,
    pub reason: Reason,
    pub message: String,
    pub observed_generation: i64,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub last_transition_time: Timestamp,
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceId {
    pub api_version: Text,
    pub kind: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub namespace: Text,
    pub name: Text,
}

impl ResourceId {
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { api_version: api_version.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// The object with just its name.
    pub fn object(&self) -> Value {
        let mut metadata = json!({"name": self.name});
        if !self.namespace.is_empty() {
            metadata["namespace"] = json!(self.namespace);
        }
        json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata})
    }

    pub fn object_with(&self, status: Value) -> Value {
        let mut object = self.object();
        object["status"] = status;
        object
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }

    /// Whether this feed names `object`. A feed without a namespace names it in every namespace.
    pub fn covers(&self, object: &Self) -> bool {
        self.name == object.name
            && self.kind == object.kind
            && (self.namespace.is_empty() || self.namespace == object.namespace)
            && self.group() == object.group()
    }
}

impl fmt::Display for ResourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.namespace {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FeedStatus {
    #[serde(flatten)]
    pub id: ResourceId,
    pub feed_status_summary: FeedSummary,
    /// Rows left out to keep the object small. Totals still count them.
    pub omitted_clusters: i32,
    /// One row per cluster.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub feed_status_details: Vec<ClusterRow>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct FeedSummary {
    /// Every cluster has reported on the feed, whatever its health.
    #[serde(skip_serializing_if = "is_default")]
    pub available: bool,
    pub replica_status: Counters,
    #[serde(skip_serializing_if = "is_default")]
    pub health: Option<Health>,
    /// The replicas that the clusters were asked to run, in total.
    #[serde(skip_serializing_if = "is_default")]
    pub desired_replicas: Option<i32>,
    /// What was sent to how many clusters: the five most common versions, most common first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<Version>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Version {
    /// The annotation statusfold.io/revision.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Text>,
    pub clusters: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PastRelease {
    pub revision: Text,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started_at: Timestamp,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub ready_at: Option<Timestamp>,
    pub outcome: ReleaseOutcome,
    /// The images that were sent with this revision.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Text>,
}

/// Superseded is for a revision that was replaced while Progressing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ReleaseOutcome {
    #[default]
    Progressing,
    Ready,
    Stalled,
    Superseded,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterRow {
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_id: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub cluster_name: Text,
    /// The cluster has reported on the feed, whatever its health.
    #[serde(skip_serializing_if = "is_default")]
    pub available: bool,
    pub replica_status: Counters,
    #[serde(skip_serializing_if = "is_default")]
    pub health: Option<Health>,
    /// The cause, in CamelCase.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Reason,
    /// The cause, for people.
    #[serde(skip_serializing_if = "is_default")]
    pub message: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub drift: Option<Box<Drift>>,
    /// On a row that is not Healthy: when its health last changed.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub since: Option<Timestamp>,
    /// On a row that is not Healthy: the revision that the cluster was sent.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<Text>,
}

/// Where the object in the cluster differs from the hub's. Values are left out, since they can be secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Drift {
    /// Drift for an object that the fleet owns, Diff for one that it does not.
    pub kind: String,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub since: Option<Timestamp>,
    pub paths: Vec<String>,
    pub omitted_paths: i32,
}

/// Clusternet's counters. An absent one is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Counters {
    #[serde(skip_serializing_if = "is_default")]
    pub observed_generation: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub updated_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub current_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub ready_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub available_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub unavailable_replicas: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub active: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub succeeded: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub failed: i32,
}

impl Counters {
    /// Clusternet's arithmetic: sums, and the greatest generation.
    pub fn plus(self, other: Self) -> Self {
        Self {
            observed_generation: self.observed_generation.max(other.observed_generation),
            replicas: self.replicas.saturating_add(other.replicas),
            updated_replicas: self.updated_replicas.saturating_add(other.updated_replicas),
            current_replicas: self.current_replicas.saturating_add(other.current_replicas),
            ready_replicas: self.ready_replicas.saturating_add(other.ready_replicas),
            available_replicas: self.available_replicas.saturating_add(other.available_replicas),
            unavailable_replicas: self.unavailable_replicas.saturating_add(other.unavailable_replicas),
            active: self.active.saturating_add(other.active),
            succeeded: self.succeeded.saturating_add(other.succeeded),
            failed: self.failed.saturating_add(other.failed),
        }
    }
}
