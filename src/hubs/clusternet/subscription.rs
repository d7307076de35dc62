//! A Subscription: the user's spec and the scheduler's answer.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::core::Selector;
use serde::Deserialize;

use super::kinds::feed_id;
use crate::{
    api::{
        Text,
        annotations::{Annotations, WORKLOAD_STATUS},
        json::Json,
        object::{Key, Labels, Object, Part},
        status::ResourceId,
    },
    engine::{Stored, parse_selector},
    report::{Digest, Pool, Toleration},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Subscription {
    pub uid: Text,
    pub generation: i64,
    pub created_at: Option<Timestamp>,
    pub is_deleting: bool,
    pub labels: Labels,
    pub intent: Intent,
    /// Another manager that owns `aggregatedStatuses`.
    pub rival: Option<Text>,
}

/// Everything in a Subscription that others write and the fold reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Intent {
    pub feeds: Vec<ResourceId>,
    pub subscribers: Vec<Selector>,
    pub tolerations: Vec<Toleration>,
    pub is_divided: bool,
    /// Every cluster that matches a subscriber is meant to run it.
    pub wants_every_match: bool,
    pub annotations: Annotations,
    pub asks_for_workload_status: bool,
    pub spec: Digest,
    pub edited_at: Option<Timestamp>,
    pub bound: Vec<Key>,
    shares: BTreeMap<String, Option<Vec<i32>>>,
    pub spec_hash: Option<i64>,
    /// The hub dates the spec later than the scheduler's hash.
    pub is_schedule_older: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scheduled<'a> {
    #[serde(borrow)]
    binding_clusters: Part<'a>,
    #[serde(borrow)]
    replicas: Part<'a>,
    #[serde(borrow)]
    spec_hash: Part<'a>,
}

impl Subscription {
    /// What its Descriptions and HelmReleases are grouped by.
    pub fn owner(&self) -> Digest {
        Digest::of(&*self.uid)
    }

    pub fn of(object: &Object, pool: &mut Pool) -> (Self, Stored) {
        let spec = object.spec.value();
        let writes = object.metadata.writes();
        let stored = Stored::of(object);
        let scheduled: Scheduled = serde_json::from_str(stored.foreign_status.json()).unwrap_or_default();
        let bound: Vec<String> = scheduled.binding_clusters.decode().unwrap_or_default();
        let is_divided = spec["schedulingStrategy"] == "Dividing";
        let hashed_at = writes.latest(|write| write.owns(&["status", "specHash"]));
        let intent = Intent {
            feeds: spec["feeds"].items().iter().map(feed_id).collect(),
            subscribers: spec["subscribers"]
                .items()
                .iter()
                .filter_map(|entry| parse_selector(&entry["clusterAffinity"]).ok())
                .collect(),
            tolerations: Toleration::all_in(&spec["clusterTolerations"]),
            is_divided,
            wants_every_match: !is_divided && spec["schedulingBySubGroup"] != true,
            annotations: Annotations::of(object),
            asks_for_workload_status: object.metadata.annotations.value()[WORKLOAD_STATUS]
                .text()
                .eq_ignore_ascii_case("true"),
            spec: Digest::of_json(&spec),
            edited_at: writes.of_spec(),
            bound: bound
                .iter()
                .map(|name| name.split_once('/').unwrap_or(("", name)))
                .map(|(namespace, name)| pool.key(namespace, name))
                .collect(),
            shares: scheduled.replicas.decode().unwrap_or_default(),
            spec_hash: scheduled.spec_hash.decode().flatten(),
            is_schedule_older: object.metadata.generation > 1 && hashed_at.is_some() && writes.of_spec() > hashed_at,
        };
        let rival =
            writes.iter().find(|write| !write.is_named_like_us() && write.owns(&["status", "aggregatedStatuses"]));
        let subscription = Self {
            uid: stored.uid.clone(),
            generation: stored.generation,
            created_at: stored.created_at,
            is_deleting: stored.is_deleting,
            labels: object.metadata.label_map(),
            intent,
            rival: rival.map(|write| write.manager.as_ref().into()),
        };
        (subscription, stored)
    }
}

impl Intent {
    /// Under Dividing, each bound cluster's replicas of a feed. The list can be short, or empty.
    pub fn shares(&self, feed: &ResourceId) -> &[i32] {
        if !self.is_divided {
            return &[];
        }
        let key = match &*feed.namespace {
            "" => format!("{}/{}/{}", feed.api_version, feed.kind, feed.name),
            namespace => format!("{}/{}/{namespace}/{}", feed.api_version, feed.kind, feed.name),
        };
        self.shares.get(&key).and_then(Option::as_deref).unwrap_or_default()
    }
}
