//! KubeFleet's MemberCluster.

use jiff::SignedDuration;
use serde_json::Value;

use crate::{
    api::{Reason, json::Json, object::Object},
    report::{Cluster, Heartbeat, Verdict},
};

/// As KubeFleet's scheduler has it.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// A dead agent stays Healthy, since it writes that condition itself. Only its heartbeat ages.
pub fn read(object: &Object) -> Cluster {
    let status = object.status.value();
    let agent =
        status["agentStatus"].items().iter().find(|agent| agent["type"] == "MemberAgent").unwrap_or(&Value::Null);
    let healthy = agent.condition("Healthy");
    let heartbeat =
        agent["lastReceivedHeartbeat"].time().map(|stamp| Heartbeat { stamp, heard: stamp, patience: PATIENCE });
    let out = match heartbeat {
        _ if object.metadata.is_deleting() => {
            Some(Verdict::unknown(Reason::ClusterNotReady, "the cluster is leaving the fleet"))
        }
        None => Cluster::unready_by(&Value::Null),
        Some(_) => Cluster::unready_by(agent.condition("Joined")),
    };
    let unhealthy_from = if out.is_none() && !healthy.holds() { healthy["lastTransitionTime"].time() } else { None };
    Cluster {
        unready_from: unhealthy_from.and_then(|since| since.checked_add(PATIENCE).ok()),
        unready: out.or_else(|| Cluster::unready_by(healthy)),
        heartbeat,
        ..Cluster::default()
    }
}
