//! A member cluster, and whether its reports can be believed.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::Verdict;
use crate::api::{Reason, Text, json::Json, object::Labels};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub id: Option<Text>,
    pub labels: Labels,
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
    /// By our clock once we have seen one arrive; until then the stamp, or the hub's time if that is earlier.
    pub heard: Timestamp,
    /// How long a silence may last.
    pub patience: SignedDuration,
}

impl Heartbeat {
    fn deadline(self) -> Timestamp {
        self.heard.checked_add(self.patience).unwrap_or(Timestamp::MAX)
    }
}

impl Cluster {
    /// Equal but for whether it is alive.
    pub fn is_the_same_member_as(&self, other: &Self) -> bool {
        (&self.id, &self.labels, self.has_joined, self.is_leaving)
            == (&other.id, &other.labels, other.has_joined, other.is_leaving)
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
        (!condition.holds()).then(|| Verdict::unknown(Reason::ClusterNotReady, message))
    }

    /// Sets our own timer for a new version of the cluster's object.
    pub fn time_heartbeat(&mut self, before: Option<&Self>, now: Timestamp) {
        let Some(beat) = &mut self.heartbeat else { return };
        beat.heard = match before.and_then(|cluster| cluster.heartbeat) {
            Some(last) if beat.stamp > last.stamp => now,
            Some(last) if beat.stamp == last.stamp => last.heard,
            _ => beat.heard.min(now),
        };
    }
}
