//! A user's Localization or Globalization.

use std::sync::Arc;

use jiff::Timestamp;
use kube::core::Selector;
use serde::Deserialize;

use super::{
    kinds::{CREATOR_LABEL, feed_id, is_a_uid},
    patch::Patch,
};
use crate::{
    api::{
        json::Json,
        object::{Key, Object},
        status::ResourceId,
    },
    engine::parse_selector,
    report::Digest,
};

const DEFAULT_PRIORITY: i64 = 500;

#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub feed: ResourceId,
    /// Of the uids of the Manifests and HelmCharts that Clusternet has labelled it with. A render goes by these alone.
    pub labelled: Vec<Digest>,
    /// A Globalization's clusters; `None` for all.
    pub affinity: Option<Selector>,
    /// An edit takes effect at the next render, whoever causes it.
    pub applies_later: bool,
    /// Of its uid and generation.
    pub version: Digest,
    pub edited_at: Option<Timestamp>,
    pub rank: Rank,
    pub patches: Arc<[Patch]>,
    /// What a staged override was before its last edit, if we saw that. The copies still have it.
    pub previous: Option<Box<Self>>,
}

/// Overrides apply in this order. Among equals it is chance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub is_local: bool,
    pub priority: i64,
    /// Clusternet compares only the seconds of the minute in which each was created.
    second: i64,
}

impl Override {
    /// `None` for those that Clusternet makes itself, to carry each cluster's share of replicas.
    pub fn of(object: &Object) -> Option<Self> {
        let metadata = &object.metadata;
        if is_a_share(object) {
            return None;
        }
        let spec = object.spec.value();
        let patches =
            Option::<Vec<Patch>>::deserialize(&spec["overrides"]).unwrap_or_else(|_| Some(vec![Patch::unreadable()]));
        Some(Self {
            feed: feed_id(&spec["feed"]),
            labelled: metadata.label_map().keys().filter(|key| is_a_uid(key)).map(Digest::of).collect(),
            affinity: spec.get("clusterAffinity").and_then(|affinity| parse_selector(affinity).ok()),
            applies_later: spec["overridePolicy"] != "ApplyNow",
            version: Digest::of_parts(metadata.identity()).and_number(metadata.generation),
            edited_at: metadata.writes().of_spec().or(metadata.creation_timestamp),
            rank: Rank {
                is_local: !metadata.namespace.is_empty(),
                priority: spec["priority"].as_i64().unwrap_or(DEFAULT_PRIORITY),
                second: metadata.creation_timestamp.map_or(0, |time| time.as_second().rem_euclid(60)),
            },
            patches: patches.unwrap_or_default().into(),
            previous: None,
        })
    }
}

/// One of the Localizations that Clusternet makes itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    pub feed: ResourceId,
    pub patches: Digest,
}

impl Share {
    pub fn of(object: &Object) -> Option<Self> {
        let spec = is_a_share(object).then(|| object.spec.value())?;
        Some(Self { feed: feed_id(&spec["feed"]), patches: Digest::of_json(&spec["overrides"]) })
    }
}

fn is_a_share(object: &Object) -> bool {
    object.metadata.owner_references.value().items().iter().any(|owner| owner["kind"] == "Base")
        || object
            .metadata
            .label_map()
            .get(CREATOR_LABEL)
            .is_some_and(|creator| creator == "clusternet-controller-manager")
}

pub fn describe(key: &Key) -> String {
    format!("{} {key}", if key.namespace.is_empty() { "Globalization" } else { "Localization" })
}
