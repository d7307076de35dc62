//! Whether each cluster is alive, by the hub's word and by our own timer.

use jiff::{SignedDuration, Timestamp};

use super::{State, index::set_in};
use crate::{
    api::{kinds::HubKind, object::Key},
    report::{Cluster, Verdict},
};

/// How long the scheduler gets to bind a cluster that has come back. Until then the rest would look like the whole fleet.
const REBINDING_TAKES: SignedDuration = SignedDuration::from_secs(5);

impl State {
    pub fn outage(&self, kind: HubKind, cluster: &Cluster) -> Option<Verdict> {
        cluster.outage(self.heard_until(kind))
    }

    fn heard_until(&self, kind: HubKind) -> Timestamp {
        self.heard_until.get(&kind).copied().unwrap_or(Timestamp::MIN)
    }

    pub(super) fn set_cluster(&mut self, kind: HubKind, key: Key, mut new: Option<Cluster>, now: Timestamp) {
        let old = self.index.cluster(kind, &key);
        new.iter_mut().for_each(|new| new.time_heartbeat(old, now));
        // A heartbeat alone is no news.
        let essence = |cluster: &Cluster| {
            (self.outage(kind, cluster), cluster.id.clone(), cluster.heartbeat.is_some(), cluster.is_leaving)
        };
        let has_returned = old.is_some_and(|old| old.heartbeat.is_some() && self.outage(kind, old).is_some())
            && new.as_ref().is_some_and(|new| self.outage(kind, new).is_none());
        if old.map(|old| (essence(old), &old.labels)) != new.as_ref().map(|new| (essence(new), &new.labels)) {
            self.clusters_changed(kind);
        }
        if has_returned && kind == HubKind::ClusternetCluster {
            self.returned.insert(key.clone(), now);
        }
        set_in(&mut self.index.clusters, kind, key, new);
    }

    /// A cluster that has come back and is still not bound is meant not to be.
    pub fn end_rebindings(&mut self, now: Timestamp) {
        if self.returned.extract_if(|_, since| now.duration_since(*since) >= REBINDING_TAKES).count() > 0 {
            self.clusters_changed(HubKind::ClusternetCluster);
        }
    }

    /// Whether some cluster would be out if we were sure to have heard everything up to `now`.
    pub fn has_overdue_cluster(&self, kind: HubKind, now: Timestamp) -> bool {
        let as_of = self.heard_until(kind);
        self.index.clusters_of(kind).any(|(_, cluster)| {
            cluster.deadline().is_some_and(|due| (as_of..now).contains(&due)) && cluster.outage(as_of).is_none()
        })
    }

    /// A list has shown every heartbeat up to `as_of`.
    pub fn confirm_clusters(&mut self, kind: HubKind, as_of: Timestamp) {
        if self.has_overdue_cluster(kind, as_of) {
            self.clusters_changed(kind);
        }
        self.heard_until.insert(kind, as_of);
    }

    /// While we could not see the hub, agents may not have reached it either. That time is not held against them.
    pub fn excuse_silence(&mut self, kind: HubKind, blind_since: Timestamp, now: Timestamp) {
        let as_of = self.heard_until(kind);
        let clusters = self.index.clusters.get_mut(&kind).into_iter().flat_map(|clusters| clusters.values_mut());
        let was_alive = clusters.filter(|cluster| as_of != Timestamp::MIN && cluster.outage(as_of).is_none());
        for beat in was_alive.filter_map(|cluster| cluster.heartbeat.as_mut()) {
            beat.heard = beat.heard.checked_add(now.duration_since(blind_since)).unwrap_or(now).min(now);
        }
    }

    fn clusters_changed(&mut self, kind: HubKind) {
        self.all_changed.insert(if kind == HubKind::ClusternetCluster {
            HubKind::Subscription
        } else {
            HubKind::StatusRollup
        });
    }
}
