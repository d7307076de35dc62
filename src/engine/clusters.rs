//! One hub's clusters, and whether each is alive, by the hub's word and by our own timer.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::maps::put;
use crate::{
    api::object::Key,
    report::{Cluster, Verdict},
};

/// How long the scheduler gets to bind a cluster that has come back. Until then the rest would look like the whole fleet.
const REBINDING_TAKES: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, Default, PartialEq)]
pub struct Clusters {
    by_key: BTreeMap<Key, Cluster>,
    /// The time up to which a list has shown every heartbeat.
    heard_until: Option<Timestamp>,
    /// When each cluster that has only just come back did so.
    returned: BTreeMap<Key, Timestamp>,
}

impl Clusters {
    pub fn get(&self, key: &Key) -> Option<&Cluster> {
        self.by_key.get(key)
    }

    pub fn all(&self) -> impl Iterator<Item = (&Key, &Cluster)> {
        self.by_key.iter()
    }

    pub fn outage(&self, cluster: &Cluster) -> Option<Verdict> {
        cluster.outage(self.heard_until.unwrap_or(Timestamp::MIN))
    }

    pub fn is_alive(&self, key: &Key) -> bool {
        self.get(key).is_some_and(|cluster| self.outage(cluster).is_none())
    }

    pub fn is_dead(&self, key: &Key) -> bool {
        self.get(key).is_some_and(|cluster| self.counts_as_dead(key, cluster))
    }

    pub fn counts_as_dead(&self, key: &Key, cluster: &Cluster) -> bool {
        cluster.has_joined && !cluster.is_leaving && (self.outage(cluster).is_some() || self.returned.contains_key(key))
    }

    /// The clusters that a scheduler may have dropped only because they are dead, or were a moment ago.
    pub fn dead(&self) -> impl Iterator<Item = (&Key, &Cluster)> {
        self.by_key.iter().filter(|(key, cluster)| self.counts_as_dead(key, cluster))
    }

    /// Returns whether a status could show the change. A heartbeat alone is no news.
    pub fn put(&mut self, key: &Key, mut new: Option<Cluster>, now: Timestamp) -> bool {
        let old = self.by_key.get(key);
        let mut is_news = old.is_some() != new.is_some();
        if let Some(new) = &mut new {
            new.time_heartbeat(old, now);
        }
        if let (Some(old), Some(new)) = (old, &new) {
            let old_outage = self.outage(old);
            let new_outage = self.outage(new);
            is_news = old_outage != new_outage || !old.is_the_same_member_as(new);
            if old.has_joined && old_outage.is_some() && new_outage.is_none() {
                self.returned.insert(key.clone(), now);
            }
        }
        put(&mut self.by_key, key, new);
        is_news
    }

    /// When the first live cluster will be overdue, unless it is heard from.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let alive = self.by_key.values().filter(|cluster| self.outage(cluster).is_none());
        alive.filter_map(Cluster::deadline).min()
    }

    /// A list has shown every heartbeat up to `as_of`. Returns whether that puts a cluster out.
    pub fn confirm(&mut self, as_of: Timestamp) -> bool {
        let is_news = self.next_deadline().is_some_and(|deadline| deadline < as_of);
        self.heard_until = Some(as_of);
        is_news
    }

    /// While we could not see the hub, agents may not have reached it either. That time is not held against them.
    pub fn excuse_silence(&mut self, unseen_since: Timestamp, now: Timestamp) {
        let Some(heard_until) = self.heard_until else { return };
        for cluster in self.by_key.values_mut() {
            if cluster.outage(heard_until).is_none()
                && let Some(beat) = &mut cluster.heartbeat
            {
                // A hang may have begun long before we noticed it, so each cluster also gets time for one more beat.
                let shifted = beat.heard.checked_add(now.duration_since(unseen_since)).unwrap_or(now);
                beat.heard = shifted.max(now.checked_sub(beat.patience / 2).unwrap_or(now)).min(now);
            }
        }
    }

    pub fn next_rebinding_end(&self) -> Option<Timestamp> {
        self.returned.values().min()?.checked_add(REBINDING_TAKES).ok()
    }

    /// A cluster that has come back and is still not bound is meant not to be. Returns whether any wait ended.
    pub fn end_rebindings(&mut self, now: Timestamp) -> bool {
        let waiting = self.returned.len();
        self.returned.retain(|_, since| now.duration_since(*since) < REBINDING_TAKES);
        self.returned.len() < waiting
    }
}
