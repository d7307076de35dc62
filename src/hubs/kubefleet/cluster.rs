//! KubeFleet's MemberCluster.

use jiff::SignedDuration;
use serde_json::Value;

use crate::{
    api::{
        Reason,
        json::Json,
        object::{Labels, Object},
    },
    report::{Cluster, Heartbeat, Taint, Verdict},
};

/// As KubeFleet's scheduler has it.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
const MAX_PERIOD_SECONDS: i64 = 600;

/// A dead agent stays Healthy, since it writes that condition itself. Only its heartbeat ages.
pub fn read(object: &Object) -> Cluster {
    let spec = object.spec.value();
    let status = object.status.value();
    let agent =
        status["agentStatus"].items().iter().find(|agent| agent["type"] == "MemberAgent").unwrap_or(&Value::Null);
    let period = spec["heartbeatPeriodSeconds"].as_i64().unwrap_or(0).clamp(0, MAX_PERIOD_SECONDS);
    let patience = PATIENCE.max(SignedDuration::from_secs(3 * period));
    let written = object.metadata.writes().latest(|write| write.owns(&["status", "agentStatus"]));
    let heartbeat = agent["lastReceivedHeartbeat"].time().map(|stamp| Heartbeat::new(stamp, written, patience));

    let out = match heartbeat {
        _ if object.metadata.is_deleting() => {
            Some(Verdict::unknown(Reason::ClusterNotReady, "the cluster is leaving the fleet"))
        }
        None => Cluster::unready_by(&Value::Null),
        Some(_) => Cluster::unready_by(agent.condition("Joined")),
    };
    let healthy = agent.condition("Healthy");
    let mut unready_from = None;
    if out.is_none()
        && !healthy.is_true()
        && let Some(beat) = heartbeat
        && let Some(since) = healthy["lastTransitionTime"].time()
    {
        unready_from = beat.on_the_hubs_clock(since).checked_add(PATIENCE).ok();
    }
    Cluster {
        labels: object.metadata.label_map(),
        taints: spec["taints"].items().iter().map(Taint::of).collect(),
        amounts: properties(&status),
        turned_at: healthy["lastTransitionTime"].time(),
        unready: out.or_else(|| Cluster::unready_by(healthy)),
        unready_from,
        has_joined: agent.condition("Joined").is_true() || object.status.is_damaged(),
        is_leaving: object.metadata.is_deleting(),
        heartbeat,
        ..Cluster::default()
    }
}

/// Under the names that a `propertySelector` uses.
fn properties(status: &Value) -> Labels {
    let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
    let mut properties: Labels = members(&status["properties"])
        .into_iter()
        .map(|(name, property)| (name, property["value"].text().to_owned()))
        .collect();
    for (prefix, field) in [("total", "capacity"), ("allocatable", "allocatable"), ("available", "available")] {
        for (resource, amount) in members(&status["resourceUsage"][field]) {
            properties.insert(format!("resources.kubernetes-fleet.io/{prefix}-{resource}"), amount.text().to_owned());
        }
    }
    properties
}
