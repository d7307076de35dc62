//! A member cluster, and whether its reports can be believed.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Taint, Verdict};
use crate::api::{Reason, Text, json::Json, object::Labels, status::whole_second};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub id: Option<Text>,
    /// Its agent keeps a tunnel to the hub.
    pub has_tunnel: bool,
    /// It has an agent of its own, for which the hub's controller cannot vouch.
    pub is_pulling: bool,
    pub labels: Labels,
    /// What else a placement can select it by. A name can have several values.
    pub fields: Vec<(String, String)>,
    /// The same, for amounts that move all the time. They matter only once it is dead, and then they stand still.
    pub amounts: Labels,
    /// Those that keep applications away whether it is alive or not.
    pub taints: Vec<Taint>,
    /// When the hub last changed its mind on whether it is ready.
    pub turned_at: Option<Timestamp>,
    /// What the hub itself holds against the cluster.
    pub unready: Option<Verdict>,
    /// When `unready` starts to count, if not at once.
    pub unready_from: Option<Timestamp>,
    pub heartbeat: Option<Heartbeat>,
    /// It has been alive at some time.
    pub has_joined: bool,
    pub is_leaving: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heartbeat {
    /// By the cluster's clock, which may be far from ours.
    pub stamp: Timestamp,
    /// By our clock once we have seen one arrive; until then by the hub's.
    pub heard: Timestamp,
    /// When it reached the hub, by the hub's clock and to the second.
    pub written: Timestamp,
    /// How long a silence may last.
    pub patience: SignedDuration,
}

impl Heartbeat {
    /// `written` is the hub's time for the write that carried it. Only a dump can lack that.
    pub fn new(stamp: Timestamp, written: Option<Timestamp>, patience: SignedDuration) -> Self {
        // The hub's time is cut to the second, so the write may be up to a second later.
        let latest = written.and_then(|time| time.checked_add(SignedDuration::from_secs(1)).ok());
        Self { stamp, heard: latest.unwrap_or(stamp), written: written.unwrap_or(whole_second(stamp)), patience }
    }

    /// Corrects a time from the cluster's clock by how far this heartbeat shows it to be off.
    pub fn on_the_hubs_clock(self, time: Timestamp) -> Timestamp {
        time.checked_add(self.heard.duration_since(self.stamp)).unwrap_or(time)
    }

    fn deadline(self) -> Timestamp {
        self.heard.checked_add(self.patience).unwrap_or(Timestamp::MAX)
    }
}

impl Cluster {
    /// Equal but for whether it is alive.
    pub fn is_the_same_member_as(&self, other: &Self) -> bool {
        self.id == other.id
            && self.has_tunnel == other.has_tunnel
            && self.labels == other.labels
            && self.fields == other.fields
            && self.taints == other.taints
            && self.has_joined == other.has_joined
            && self.is_leaving == other.is_leaving
    }

    pub fn values_of<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a str> {
        self.fields.iter().filter(move |(name, _)| name == field).map(|(_, value)| value.as_str())
    }

    /// When the cluster will be out, unless its object changes first.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.heartbeat.map(Heartbeat::deadline).into_iter().chain(self.unready_from).min()
    }

    /// Why the cluster's reports cannot be believed, given that we have heard every heartbeat up to `as_of`.
    pub fn outage(&self, as_of: Timestamp) -> Option<Verdict> {
        if self.unready.is_some() && self.unready_from.is_none_or(|from| from < as_of) {
            return self.unready.clone();
        }
        let missed = self.heartbeat.filter(|beat| beat.deadline() < as_of)?;
        Some(Verdict::unknown(Reason::HeartbeatMissed, format!("no heartbeat since {}", missed.stamp)))
    }

    /// The verdict of a cluster whose readiness is one condition, which may be absent.
    pub fn unready_by(condition: &Value) -> Option<Verdict> {
        let message = match condition["status"].as_str() {
            Some(status) => {
                format!("the cluster is not ready ({}={status}): {}", condition["type"].text(), condition.explanation())
            }
            None => "the cluster has not reported whether it is ready".to_owned(),
        };
        (!condition.is_true()).then(|| Verdict::unknown(Reason::ClusterNotReady, message))
    }

    /// Sets our own timer for a new version of the cluster's object.
    pub fn time_heartbeat(&mut self, before: Option<&Self>, now: Timestamp) {
        let Some(beat) = &mut self.heartbeat else { return };
        beat.heard = match before.and_then(|cluster| cluster.heartbeat) {
            Some(last) if beat.stamp == last.stamp => last.heard,
            // The cluster's clock may also have been set back.
            Some(_) => now,
            None => beat.heard.min(now),
        };
    }
}
