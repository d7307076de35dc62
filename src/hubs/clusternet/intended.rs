//! The clusters that a Subscription should run in, and whether each is alive.

use std::collections::HashSet;

use kube::core::SelectorExt;

use super::{index::Index, subscription::Subscription};
use crate::{
    api::{Reason, Text, object::Key},
    fold::{IntendedClusters, Member},
    report::{Cluster, Digest, Taint, Verdict},
};

/// The Subscription's CRD would refuse a whole status for one longer name.
const MAX_CLUSTER_NAME: usize = 30;
const HUBS_TAINTS: &str = "clusters.clusternet.io/";
const DEAD_TAINT: &str = "clusters.clusternet.io/unschedulable";

impl Index {
    pub(super) fn intended_clusters(&self, subscription: &Subscription) -> IntendedClusters {
        let members = subscription.intent.bound.iter().map(|cluster| self.member(cluster)).collect();
        IntendedClusters { members, lost: self.lost(subscription), ..IntendedClusters::default() }
    }

    fn member(&self, key: &Key) -> Member {
        let cluster = self.clusters.get(key);
        let outage = match cluster {
            Some(cluster) => self.clusters.outage(cluster),
            None => Some(Verdict::unknown(Reason::ClusterMissing, "the cluster has no ManagedCluster")),
        };
        Member {
            key: Digest::of(&*key.namespace).and(&*key.name),
            cluster: key.clone(),
            route: None,
            needs_probe: false,
            name: key.name.clone(),
            label: row_name(&key.name),
            id: cluster.and_then(|cluster| cluster.id.clone()),
            outage,
            turned_at: cluster.and_then(|cluster| cluster.turned_at),
        }
    }

    /// Under plain Replication the scheduler unbinds a dead cluster, which would turn an outage green.
    fn lost(&self, subscription: &Subscription) -> Vec<Text> {
        let intent = &subscription.intent;
        if !intent.wants_every_match {
            return Vec::new();
        }
        // The hub takes its taint off some time after a cluster has come back.
        let is_kept_out =
            |cluster: &Cluster| !cluster.is_leaving && cluster.taints.iter().any(|taint| taint.key == DEAD_TAINT);
        let dead: Vec<_> = self
            .clusters
            .all()
            .filter(|(key, cluster)| {
                self.clusters.counts_as_dead(key, cluster) || (cluster.has_joined && is_kept_out(cluster))
            })
            .collect();
        if dead.is_empty() {
            return Vec::new();
        }
        let bound: HashSet<&Key> = intent.bound.iter().collect();
        let mut lost = Vec::new();
        for (key, cluster) in dead {
            let lets_in =
                |taint: &Taint| taint.key.starts_with(HUBS_TAINTS) || taint.is_tolerated_by(&intent.tolerations);
            let is_wanted = intent.subscribers.iter().any(|wanted| wanted.matches(&cluster.labels));
            if !bound.contains(key) && is_wanted && cluster.taints.iter().all(lets_in) {
                lost.push(key.name.clone());
            }
        }
        lost
    }
}

fn row_name(name: &Text) -> Text {
    let is_plain = name.chars().any(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if is_plain && name.len() <= MAX_CLUSTER_NAME {
        return name.clone();
    }
    let head = &name[..name.floor_char_boundary(MAX_CLUSTER_NAME - 7)];
    format!("{head}-{}", &Digest::of(&**name).to_string()[..6]).into()
}
