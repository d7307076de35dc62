//! For a hub whose reports do not date the apply: the Leases of those who apply works and relay their reports.

use jiff::{SignedDuration, Timestamp};

use super::work::Works;
use crate::{
    api::{
        Reason,
        json::Json,
        object::{Key, Object},
    },
    engine::{Clusters, Narrowing},
    report::{Cluster, Heartbeat, Verdict},
};

/// A Lease of 15 s changes hands well within this.
const LEAST_PATIENCE: SignedDuration = SignedDuration::from_secs(30);

pub struct Relays {
    /// Of the Lease of the hub's own controller, without which nothing is sent or noticed.
    pub controller_namespace: &'static str,
    pub controller_name: &'static str,
    /// Each agent has a Lease here, of its cluster's name. The controller serves a cluster that has no agent.
    pub agent_namespace: &'static str,
    /// How long the hub takes to notice a dead cluster.
    pub notices_death_in: SignedDuration,
}

impl Relays {
    pub(super) fn narrowings(&self) -> Vec<Narrowing> {
        vec![
            Narrowing::named(self.controller_namespace, self.controller_name),
            Narrowing::in_namespace(self.agent_namespace),
        ]
    }

    fn controller_key(&self) -> Key {
        Key::new(self.controller_namespace, self.controller_name)
    }

    fn agent_key(&self, cluster: &str) -> Key {
        Key::new(self.agent_namespace, cluster)
    }

    pub(super) fn outage(&self, cluster: &str, leases: &Clusters) -> Option<Verdict> {
        [self.controller_key(), self.agent_key(cluster)].into_iter().find_map(|key| {
            let missed = leases.outage(leases.get(&key)?)?;
            let message =
                format!("the Lease {key} has {}, so nobody relays its reports; start its holder", missed.message);
            Some(Verdict::unknown(Reason::HeartbeatMissed, message))
        })
    }

    /// The heartbeat of whoever applies the cluster's works.
    pub(super) fn heartbeat(&self, cluster: &str, all: &Works) -> Option<Heartbeat> {
        let controller = all.leases.get(&self.controller_key()).and_then(|lease| lease.heartbeat);
        let agent = all.leases.get(&self.agent_key(cluster)).and_then(|lease| lease.heartbeat);
        let is_pulling = all.clusters.get(&Key::new("", cluster)).is_some_and(|cluster| cluster.is_pulling);
        agent.or(controller.filter(|_| !is_pulling))
    }
}

/// `None` for a Lease that has never been held.
pub fn lease(object: &Object) -> Option<Cluster> {
    if object.spec.is_damaged() {
        let unready = Some(Verdict::unknown(Reason::HeartbeatMissed, "a spec that cannot be read"));
        return Some(Cluster { unready, ..Cluster::default() });
    }
    let spec = object.spec.value();
    let renewed: Timestamp = spec["renewTime"].time()?;
    let duration = SignedDuration::from_secs(spec["leaseDurationSeconds"].as_i64().unwrap_or(0).clamp(0, 3600));
    let heartbeat = Heartbeat::new(renewed, object.metadata.writes().of_spec(), duration.max(LEAST_PATIENCE));
    Some(Cluster { heartbeat: Some(heartbeat), ..Cluster::default() })
}
