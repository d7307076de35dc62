//! Clusternet's ManagedCluster.

use jiff::SignedDuration;

use super::kinds::is_a_uid;
use crate::{
    api::{json::Json, object::Object},
    report::{Cluster, Heartbeat, Taint},
};

const DEFAULT_HEARTBEAT_SECONDS: i64 = 180;

pub fn read(object: &Object) -> Cluster {
    let spec = object.spec.value();
    let status = object.status.value();
    let period = status["heartbeatFrequencySeconds"].as_i64().filter(|seconds| *seconds > 0);
    let patience = SignedDuration::from_secs(period.unwrap_or(DEFAULT_HEARTBEAT_SECONDS).saturating_mul(3));
    let written = object.metadata.writes().latest(|write| write.owns(&["status", "lastObservedTime"]));
    let heartbeat = status["lastObservedTime"].time().map(|stamp| Heartbeat::new(stamp, written, patience));
    // The Subscription's CRD would refuse a whole status for one malformed id.
    let id = spec["clusterId"].as_str().filter(|id| is_a_uid(id));
    Cluster {
        id: id.map(Into::into),
        has_tunnel: status["useSocket"] == true,
        labels: object.metadata.label_map(),
        taints: spec["taints"]
            .items()
            .iter()
            .map(Taint::of)
            .filter(|taint| taint.effect != "PreferNoSchedule")
            .collect(),
        unready: Cluster::unready_by(status.condition("Ready")),
        heartbeat,
        turned_at: status.condition("Ready")["lastTransitionTime"]
            .time()
            .filter(|time| Some(*time) != heartbeat.map(|beat| beat.stamp)),
        has_joined: heartbeat.is_some(),
        is_leaving: object.metadata.is_deleting(),
        ..Cluster::default()
    }
}
