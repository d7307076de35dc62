//! One folded object with everything that a view shows.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use crate::{
    api::{
        Text,
        kinds::HubKind,
        rollup::Source,
        status::{FoldedStatus, Health, READY, RECONCILING},
    },
    controller::state::{State, Target},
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
    /// It was not folded here: only the controller is connected to an event source.
    pub is_stored: bool,
}

impl Picture {
    pub fn take(state: &mut State, target: &Target, now: Timestamp) -> Option<Self> {
        let stored = state.stored(target)?.clone();
        let rollup = state.index().rollups.get(&target.key).filter(|_| target.kind == HubKind::StatusRollup);
        if rollup.is_some_and(|rollup| rollup.selection.source == Source::CloudEvents) {
            let is_current = stored.status.observed_generation == Some(stored.generation);
            return Some(Self::of_stored(
                target,
                stored.created_at,
                if is_current { stored.status } else { Arc::default() },
            ));
        }
        let (reconciled, picture) = state.reconcile(target, now, |view, folded| Self {
            target: target.clone(),
            created_at: stored.created_at,
            written: Arc::default(),
            status: FoldedStatus {
                aggregated_statuses: folded.feeds.iter().map(|feed| feed.in_full(view)).collect(),
                omitted_feeds: 0,
                ledger: String::new(),
                ..folded.status.clone()
            },
            desired: folded.feeds.iter().map(|feed| feed.rows.iter().map(|row| row.desired).collect()).collect(),
            ignored: folded.feeds.iter().map(|feed| feed.is_ignored).collect(),
            clusters: view
                .members
                .iter()
                .map(|member| member.name.clone())
                .zip(folded.cluster_health.iter().copied())
                .collect(),
            lost: view.lost.clone(),
            is_stored: false,
        })?;
        Some(Self { written: reconciled.status, ..picture })
    }

    fn of_stored(target: &Target, created_at: Option<Timestamp>, written: Arc<FoldedStatus>) -> Self {
        let mut clusters: BTreeMap<Text, Health> = BTreeMap::new();
        for row in written.aggregated_statuses.iter().flat_map(|feed| &feed.feed_status_details) {
            let worst = clusters.entry(row.cluster_name.clone()).or_insert(Health::Healthy);
            *worst = row.health.unwrap_or(Health::Unknown).max(*worst);
        }
        let (status, clusters) =
            (FoldedStatus { ledger: String::new(), ..(*written).clone() }, clusters.into_iter().collect());
        Self {
            target: target.clone(),
            created_at,
            written,
            status,
            desired: Vec::new(),
            ignored: Vec::new(),
            clusters,
            lost: Vec::new(),
            is_stored: true,
        }
    }

    /// As the commands take it.
    pub fn short_name(&self) -> String {
        let name = crate::report::printable(&self.target.key.name, 253);
        if self.target.kind == HubKind::StatusRollup { format!("rollup/{name}") } else { name }
    }

    pub fn health(&self) -> Health {
        self.status.summary.as_ref().and_then(|summary| summary.health).unwrap_or(Health::Unknown)
    }

    pub fn state(&self) -> &'static str {
        self.status.state().unwrap_or(RECONCILING)
    }

    pub fn message(&self) -> &str {
        self.status
            .condition(READY)
            .map_or("the controller has not written a status for this spec yet", |ready| &ready.message)
    }
}
