//! Clusternet: Descriptions and HelmReleases become reports; the rest says what was asked for.

mod description;
mod manifest;
mod subscription;

use jiff::SignedDuration;
use serde_json::Value;

pub use self::{
    description::{Description, Release},
    manifest::{Manifest, Override},
    subscription::{Intent, Subscription},
};
use crate::{
    api::{json::Json, object::Object, status::ResourceId},
    report::{Cluster, Heartbeat},
};

/// Lets a shard ask the server for its own Descriptions and HelmReleases only.
pub const NAMESPACE_LABEL: &str = "apps.clusternet.io/subs.namespace";
const DEFAULT_HEARTBEAT_SECONDS: i64 = 180;

pub(super) fn cluster(object: &Object) -> Cluster {
    let status = object.status.value();
    let period = status["heartbeatFrequencySeconds"]
        .as_i64()
        .filter(|seconds| *seconds > 0)
        .unwrap_or(DEFAULT_HEARTBEAT_SECONDS);
    let written = object.metadata.writes().of_status();
    Cluster {
        // The Subscription's CRD would refuse a whole status for one malformed id.
        id: object.spec.value()["clusterId"]
            .as_str()
            .filter(|id| id.len() == 36 && uuid::Uuid::try_parse(id).is_ok())
            .map(Into::into),
        labels: object.metadata.label_map(),
        unready: Cluster::unready_by(status.condition("Ready")),
        unready_from: None,
        heartbeat: status["lastObservedTime"].time().map(|stamp| Heartbeat {
            stamp,
            heard: written.map_or(stamp, |written| {
                written.checked_add(SignedDuration::from_secs(1)).unwrap_or(written).min(stamp)
            }),
            patience: SignedDuration::from_secs(period.saturating_mul(3)),
        }),
        is_leaving: object.metadata.is_deleting(),
    }
}

fn feed_id(feed: &Value) -> ResourceId {
    ResourceId::new(feed["apiVersion"].text(), feed["kind"].text(), feed["namespace"].text(), feed["name"].text())
}
