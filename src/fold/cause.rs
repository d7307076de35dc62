//! The one cause that speaks for a cluster that is not Healthy.

use super::{AssessedFeed, IntendedClusters};
use crate::{
    api::status::{Health, ResourceId},
    report::Verdict,
};

/// Why a cluster is not Healthy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    /// `None` if it is about the cluster as a whole.
    pub feed: Option<ResourceId>,
    pub verdict: Verdict,
}

impl Cause {
    /// `Display` gives only as much as a stored row holds.
    pub fn in_full(&self) -> String {
        match &self.feed {
            Some(feed) => self.verdict.about(feed),
            None => self.verdict.message.to_string(),
        }
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.feed {
            Some(feed) => f.write_str(&self.verdict.brief().about(feed)),
            None => f.write_str(&self.verdict.brief().message),
        }
    }
}

/// For each member; `None` for a Healthy one.
pub fn worst_causes(fleet: &IntendedClusters, feeds: &[AssessedFeed]) -> Vec<Option<Cause>> {
    let mut worst: Vec<_> = fleet.members.iter().map(|member| Some((None, member.outage.as_ref()?))).collect();
    for feed in feeds {
        for row in feed.rows.iter().filter(|row| feed.counts(row)) {
            let known = worst[row.member].map(|(_, verdict)| verdict);
            if row.verdict.health > known.map_or(Health::Healthy, |verdict| verdict.health) {
                worst[row.member] = Some((Some(&feed.id), &row.verdict));
            } else if known == Some(&row.verdict) && row.verdict.reason.is_about_a_whole_delivery() {
                worst[row.member] = Some((None, &row.verdict));
            }
        }
    }
    worst
        .into_iter()
        .map(|cause| cause.map(|(feed, verdict)| Cause { feed: feed.cloned(), verdict: verdict.clone() }))
        .collect()
}
