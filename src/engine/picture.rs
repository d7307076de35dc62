//! One folded object, with everything that a person is shown.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{Engine, Target};
use crate::{
    api::{
        Text,
        rollup::Source,
        status::{FoldedStatus, Health, READY, State},
    },
    fold::Folded,
    hubs::Stored,
    report::printable,
};

pub struct Picture {
    pub target: Target,
    pub created_at: Option<Timestamp>,
    /// As the controller would store it.
    pub written: Arc<FoldedStatus>,
    /// With every row.
    pub status: FoldedStatus,
    /// For each feed, each row's desired replicas. Empty if the picture is of a stored status.
    pub desired: Vec<Vec<Option<i32>>>,
    pub ignored: Vec<bool>,
    pub clusters: Vec<(Text, Health)>,
    pub lost: Vec<Text>,
    /// How many clusters must be Healthy; `None` if the picture is of a stored status.
    pub required: Option<usize>,
    /// It was not folded here: only the controller is connected to an event source.
    pub is_stored: bool,
}

impl Engine {
    /// `None` if there is no such object, or its source has not been heard from yet.
    pub fn picture(&self, target: &Target, now: Timestamp) -> Option<Picture> {
        let stored = self.stored(target)?;
        if let Target::Rollup(key) = target
            && self.index.rollups.get(key)?.selection.source == Source::CloudEvents
        {
            return Some(Picture::of_stored(target, stored));
        }
        Some(Picture::of_fold(target, stored.created_at, self.fold(target, now)?))
    }

    pub fn fold(&self, target: &Target, now: Timestamp) -> Option<Folded> {
        match target {
            Target::Subscription(key) => self.subscriptions.fold(key, &self.workloads, self.world(now)),
            Target::Rollup(key) => self.rollups.fold(key, self.world(now)),
            Target::Workload(_) | Target::Rule(_) => None,
        }
    }
}

impl Picture {
    fn of_fold(target: &Target, created_at: Option<Timestamp>, folded: Folded) -> Self {
        let Folded { status, fleet, feeds, cluster_health, required, .. } = folded;
        let aggregated_statuses = feeds.iter().map(|feed| feed.in_full(&fleet)).collect();
        Self {
            target: target.clone(),
            created_at,
            status: FoldedStatus { aggregated_statuses, omitted_feeds: 0, ledger: String::new(), ..status.clone() },
            written: Arc::new(status),
            desired: feeds.iter().map(|feed| feed.rows.iter().map(|row| row.desired).collect()).collect(),
            ignored: feeds.iter().map(|feed| feed.is_ignored).collect(),
            clusters: fleet.members.iter().map(|member| member.name.clone()).zip(cluster_health).collect(),
            lost: fleet.lost,
            required: Some(required),
            is_stored: false,
        }
    }

    /// A status counts only at the object's current generation.
    fn of_stored(target: &Target, stored: &Stored) -> Self {
        let is_current = stored.status.observed_generation == Some(stored.generation);
        let written = if is_current { stored.status.clone() } else { Arc::default() };
        let mut clusters: BTreeMap<Text, Health> = BTreeMap::new();
        for row in written.aggregated_statuses.iter().flat_map(|feed| &feed.feed_status_details) {
            let worst = clusters.entry(row.cluster_name.clone()).or_insert(Health::Healthy);
            *worst = row.health.unwrap_or(Health::Unknown).max(*worst);
        }
        Self {
            target: target.clone(),
            created_at: stored.created_at,
            status: FoldedStatus { ledger: String::new(), ..(*written).clone() },
            written,
            desired: Vec::new(),
            ignored: Vec::new(),
            clusters: clusters.into_iter().collect(),
            lost: Vec::new(),
            required: None,
            is_stored: true,
        }
    }

    /// As the commands take it.
    pub fn short_name(&self) -> String {
        let name = printable(&self.target.key().name, 253);
        if matches!(self.target, Target::Rollup(_)) { format!("rollup/{name}") } else { name }
    }

    pub fn health(&self) -> Health {
        self.status.summary.as_ref().and_then(|summary| summary.health).unwrap_or(Health::Unknown)
    }

    pub fn state(&self) -> State {
        self.status.state().unwrap_or(State::Reconciling)
    }

    pub fn message(&self) -> &str {
        match self.status.condition(READY) {
            Some(ready) => &ready.message,
            None => "the controller has not written a status for this spec yet",
        }
    }
}
