//! What the metrics say of one application.

use std::cmp::Reverse;

use crate::{
    api::{
        Reason, Text,
        status::{Health, ResourceId, State, Summary},
    },
    fold::{Folded, worst_causes},
};

/// Of one application, only the worst are named.
const MAX_TROUBLED: usize = 20;

#[derive(Clone)]
pub struct Gauges {
    pub id: ResourceId,
    pub summary: Summary,
    pub is_ready: bool,
    /// Clusters that are not Healthy.
    pub troubled: Vec<(Text, Health, Reason)>,
}

impl Gauges {
    pub(super) fn of(id: ResourceId, folded: &Folded) -> Self {
        let mut troubled = Vec::new();
        for (member, cause) in folded.fleet.members.iter().zip(worst_causes(&folded.fleet, &folded.feeds)) {
            let Some(cause) = cause else { continue };
            troubled.push((member.name.clone(), cause.verdict.health, cause.verdict.reason));
        }
        troubled.extend(folded.fleet.lost.iter().map(|name| (name.clone(), Health::Unknown, Reason::ClusterNotReady)));
        troubled.sort_by_key(|(_, health, _)| Reverse(*health));
        troubled.truncate(MAX_TROUBLED);
        Self {
            id,
            summary: folded.status.summary.clone().unwrap_or_default(),
            is_ready: folded.status.state() == Some(State::Ready),
            troubled,
        }
    }
}
