//! The source-neutral `Report`: what one cluster was sent, and what it said about it.

mod cluster;
mod digest;
mod kind;
mod leaves;
mod observation;
mod pool;
mod route;
mod secrets;
mod sent;
mod signs;
mod taint;
mod text;
mod verdict;
mod version;
mod volatile;

use std::{num::NonZeroU32, sync::Arc};

use jiff::Timestamp;

pub use self::{
    cluster::{Cluster, Heartbeat},
    digest::{Digest, ShortDigest},
    kind::Kind,
    leaves::{Leaves, Likeness},
    observation::{
        Evidence, Observation, Partial, Reading, Status, lags_behind, newest_generation, observed_generation,
    },
    pool::{Pool, RuledKinds, SentObjects},
    route::{Route, Way},
    secrets::without_secrets,
    sent::{Comparison, Sent, has_time_to_live, id_of},
    taint::{Taint, Toleration},
    text::{abridged, printable, shell_word, with_causes},
    verdict::{BRIEF_BYTES, Verdict},
    version::{revision_text, stamp_in},
};
use crate::api::status::Drift;

/// One delivery to one cluster, such as a work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// Differs when the delivery is deleted and created again.
    pub identity: Digest,
    /// The delivery's own generation.
    pub generation: i64,
    pub sent_at: Option<Timestamp>,
    pub reported_at: Option<Timestamp>,
    /// We have seen what it says change since it was last sent, which the hub's times cannot show within a second.
    pub has_moved: bool,
    pub resources: Box<[Resource]>,
    /// Why `resources` may lack some of what was sent.
    pub unreadable: Option<Box<Verdict>>,
}

/// How to tell whether a report is about the spec that was last sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FreshnessCheck {
    /// The source says so, through `Outcome::Outdated`.
    #[default]
    Stated,
    /// Only by waiting for the resource's marker to move, which it does for every change of spec.
    ByMarker,
    /// The same, but some changes of spec leave the marker where it is, so the wait is bounded.
    ByLooseMarker,
    /// As `ByMarker`, and the hub's write times are no help: an edited work that we have not followed is unverifiable.
    ByMarkerAlone,
    /// The source says so, but may do that a moment before the feedback has caught up.
    StatedEarly,
    /// The agent creates the object and applies no edit.
    NeverUpdated,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub observation: Arc<Observation>,
    pub outcome: Outcome,
    pub freshness_check: FreshnessCheck,
    pub drift: Option<Box<Drift>>,
    /// When its controller last saw a rollout move, in Unix seconds by the cluster's clock. It is kept apart from the
    /// status, which clusters share.
    pub progressed_second: Option<NonZeroU32>,
}

/// What became of the attempt to apply a resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Applied,
    /// The cluster has said nothing yet.
    Pending(Arc<Verdict>),
    Failed(Arc<Verdict>),
    /// The cluster's last word is about an earlier spec.
    Outdated(Arc<Verdict>),
    /// Whatever the status says, the resource is no better than this.
    Limited(Arc<Verdict>),
}

impl Outcome {
    /// The verdict on a resource whose own status says `judged`.
    pub fn limit(&self, judged: Verdict) -> Verdict {
        match self {
            Self::Limited(limit) if limit.reason == judged.reason && limit.health == judged.health => (**limit).clone(),
            // A lack of proof must not hide bad news that the status does show.
            Self::Limited(limit) if limit.reason.is_lack_of_proof() && !judged.is_healthy() => judged,
            Self::Limited(limit) => judged.max((**limit).clone()),
            Self::Applied | Self::Pending(_) | Self::Failed(_) | Self::Outdated(_) => judged,
        }
    }
}

impl Report {
    /// Whether the hub dates the last change of spec after the last report. The same second is not after.
    pub fn predates_spec(&self) -> bool {
        let (Some(sent_at), Some(reported_at)) = (self.sent_at, self.reported_at) else { return false };
        self.generation > 1 && sent_at > reported_at
    }

    /// Whether the cluster's agent has spoken on it since it was last sent.
    pub fn follows_spec(&self) -> bool {
        self.has_moved || (self.sent_at.is_some() && self.reported_at > self.sent_at)
    }

    /// Notes whether this version tells of something that `old` did not.
    pub fn compare_with(&mut self, old: &Self) {
        let is_same_spec = self.identity == old.identity && self.generation == old.generation;
        let is_legible = self.unreadable.is_none() && old.unreadable.is_none();
        self.has_moved = is_same_spec && (old.has_moved || (is_legible && self.resources != old.resources));
    }

    /// Whether this is the same delivery as `old`, with another spec.
    pub fn is_new_spec_of(&self, old: &Self) -> bool {
        self.identity == old.identity && self.generation != old.generation
    }

    /// Equal but for the time of the report, which moves with every heartbeat in a status.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.identity == other.identity
            && self.generation == other.generation
            && self.sent_at == other.sent_at
            && self.predates_spec() == other.predates_spec()
            && self.resources == other.resources
            && self.unreadable == other.unreadable
    }
}

impl Resource {
    pub fn new(observation: Arc<Observation>, outcome: Outcome) -> Self {
        Self { observation, outcome, freshness_check: FreshnessCheck::Stated, drift: None, progressed_second: None }
    }

    /// Whether its status has more than a Service's empty `loadBalancer`, and so can change.
    pub fn can_have_news(&self) -> bool {
        self.observation.status().is_some()
            && (self.sent().kind != Kind::Service || self.sent().body()["spec"]["type"] == "LoadBalancer")
    }

    /// Whether its status has something that moves with each new spec.
    pub fn has_counter(&self) -> bool {
        self.observation.status().is_some_and(|status| status.marker.is_some())
    }

    pub fn progressed_at(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.progressed_second?.get().into()).ok()
    }

    pub fn sent(&self) -> &Sent {
        &self.observation.sent
    }
}

#[cfg(test)]
mod tests;
