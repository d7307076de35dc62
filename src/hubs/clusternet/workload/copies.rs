//! A workload's copies in every cluster, from which its status is made.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{
        json::{Json, int32},
        status::{Health, whole_second},
    },
    fold::{Row, Rows},
    report::{Digest, Sent, observed_generation, printable},
};

/// One Subscription's rows for the workload.
pub struct Placement<'a> {
    pub is_divided: bool,
    pub is_stalled: bool,
    /// Also counts the clusters that have no row.
    pub health: Health,
    pub lost: usize,
    /// With each cluster's key and name.
    pub rows: Vec<(Digest, &'a str, &'a Row)>,
}

impl<'a> Placement<'a> {
    /// `assessed` has just the workload's feed.
    pub fn new(assessed: &'a Rows, is_divided: bool, is_stalled: bool) -> Option<Self> {
        let fleet = &assessed.fleet;
        let feed = assessed.feeds.first()?;
        let named = |row: &'a Row| (fleet.members[row.member].key, &*fleet.members[row.member].name, row);
        Some(Self {
            is_divided,
            is_stalled: is_stalled && !feed.is_ignored,
            health: feed.health(fleet),
            lost: fleet.lost.len(),
            rows: feed.rows.iter().map(named).collect(),
        })
    }
}

pub struct Input<'a> {
    pub template: &'a Sent,
    pub placements: &'a [Placement<'a>],
    /// `template.status` as it is now.
    pub stored: &'a Value,
    /// The Manifest's.
    pub generation: i64,
    pub now: Timestamp,
}

/// One cluster's copy of the workload.
pub struct ClusterCopy<'a> {
    name: &'a str,
    pub row: &'a Row,
    /// Null if it has none that can be believed, and for the kinds whose rows have all their counters.
    pub status: Value,
}

/// The clusters of every placement, each once.
pub struct Copies<'a> {
    pub input: &'a Input<'a>,
    /// In the order of their names.
    pub clusters: Vec<ClusterCopy<'a>>,
    pub health: Health,
    pub is_stalled: bool,
    /// Every cluster has reported on the spec last asked for.
    pub is_whole: bool,
}

impl<'a> Copies<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        let mut worst: BTreeMap<(&str, Digest), &Row> = BTreeMap::new();
        for (key, name, row) in input.placements.iter().flat_map(|placement| &placement.rows) {
            let known = worst.entry((name, *key)).or_insert(row);
            if row.verdict > known.verdict {
                *known = row;
            }
        }
        // Counters are in the rows already, so the common kinds need nothing parsed.
        let needs_statuses = !input.template.kind.is_replicated();
        let status_of = |row: &Row| match row.observation.as_ref().and_then(|observation| observation.status()) {
            Some(status) if needs_statuses => status.value(),
            _ => Value::Null,
        };
        let stalls = |placement: &Placement| {
            placement.is_stalled && placement.rows.iter().any(|(.., row)| row.verdict.can_stall)
        };
        let is_whole = |placement: &Placement| {
            placement.lost == 0
                && !placement.rows.is_empty()
                && placement.rows.iter().all(|(.., row)| row.is_current && row.available)
        };
        Self {
            input,
            clusters: worst
                .into_iter()
                .map(|((name, _), row)| ClusterCopy { name, row, status: status_of(row) })
                .collect(),
            health: input.placements.iter().map(|placement| placement.health).max().unwrap_or(Health::Progressing),
            is_stalled: input.placements.iter().any(stalls),
            is_whole: input.placements.iter().all(is_whole),
        }
    }

    pub fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }

    pub fn statuses(&self) -> impl Iterator<Item = &Value> {
        self.clusters.iter().map(|copy| &copy.status)
    }

    pub fn sum(&self, field: &str) -> i32 {
        self.statuses().map(|status| status[field].as_u64().map_or(0, int32)).fold(0, i32::saturating_add)
    }

    pub fn times(&self, field: &str) -> impl Iterator<Item = Timestamp> {
        self.statuses().filter_map(move |status| status[field].time())
    }

    /// `observedGeneration`. One that is behind keeps every tool waiting, whatever else the status says.
    pub fn observed(&self, generation: i64, is_current: bool) -> i64 {
        let stored =
            observed_generation(self.input.stored).filter(|stored| (1..self.input.generation).contains(stored));
        if is_current { generation } else { stored.unwrap_or(generation - 1) }
    }

    /// The fleet's totals and its worst cluster, for a condition's message.
    pub fn message(&self) -> String {
        let rows = || self.clusters.iter().map(|copy| copy.row);
        let lost = self.input.placements.iter().map(|placement| placement.lost).max().unwrap_or(0);
        let mut message = format!(
            "{}/{} clusters healthy",
            rows().filter(|row| row.verdict.is_healthy()).count(),
            rows().count() + lost
        );
        if let Some(desired) = rows().filter_map(|row| row.desired).reduce(i32::saturating_add) {
            let ready = rows().map(|row| row.counters.ready_replicas).fold(0, i32::saturating_add);
            message += &format!(", {ready} of {desired} replicas ready");
        }
        if let Some(worst) = self.worst().filter(|worst| !worst.row.verdict.is_healthy()) {
            message += &format!("; {}: {}", worst.name, worst.row.verdict.message);
        }
        printable(&message, 512)
    }

    fn worst(&self) -> Option<&ClusterCopy<'a>> {
        self.clusters.iter().rev().max_by_key(|copy| copy.row.verdict.health)
    }

    pub fn condition(&self, name: &str, is_true: bool, reason: &str) -> Value {
        let stored = self.input.stored.condition(name);
        let since = match stored["lastTransitionTime"].time() {
            Some(since) if stored.is_true() == is_true => since,
            _ => self.this_second(),
        };
        json!({"type": name, "status": if is_true { "True" } else { "False" }, "reason": reason, "message": self.message(), "lastTransitionTime": since})
    }

    pub fn this_second(&self) -> Timestamp {
        whole_second(self.input.now)
    }
}

/// As in Kubernetes, an optional counter is left out at zero.
pub fn nonzero(count: i32) -> Option<i32> {
    (count != 0).then_some(count)
}
