//! Rows → the status of the source workload, such that `kubectl rollout status`, kstatus and
//! Argo CD read it as finished exactly when the feed is Healthy.

mod batch;
mod custom;
mod others;
mod replicas;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{
        json::{Json, int32},
        status::{Health, whole_second},
    },
    fold::{Assessment, Row},
    report::{Digest, Kind, Sent, observed_generation, printable},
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
    /// `assessment` has just the workload's feed.
    pub fn new(assessment: &'a Assessment, is_divided: bool, is_stalled: bool) -> Option<Self> {
        let (fleet, feed) = (&assessment.fleet, assessment.feeds.first()?);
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

/// Whether the fold gives this workload a status. A write makes Clusternet render again, so none is made for nothing.
pub fn has_status(template: &Sent) -> bool {
    match template.kind {
        Kind::Service => template.body()["spec"]["type"] == "LoadBalancer",
        Kind::ApiService | Kind::Definition | Kind::Namespace | Kind::HelmChart | Kind::Plain => false,
        _ => true,
    }
}

/// The status to write, unless the stored one already says the same.
pub fn next_status(input: &Input) -> Option<Value> {
    let fleet = Fleet::new(input);
    // The write itself raises the Manifest's generation.
    let next = render(&fleet, input.generation.saturating_add(1))?;
    (render(&fleet, input.generation).as_ref() != Some(input.stored)).then_some(next)
}

/// The status as it should read on a Manifest of this generation.
fn render(fleet: &Fleet, generation: i64) -> Option<Value> {
    let mut status = match fleet.input.template.kind {
        Kind::Deployment => replicas::deployment(fleet, generation),
        Kind::StatefulSet => replicas::stateful_set(fleet, generation),
        Kind::ReplicaSet => replicas::replica_set(fleet, generation),
        Kind::DaemonSet => replicas::daemon_set(fleet, generation),
        Kind::Job => batch::job(fleet),
        Kind::CronJob => batch::cron_job(fleet),
        Kind::Service | Kind::Ingress => others::load_balancer(fleet),
        Kind::Claim | Kind::Volume => others::storage(fleet),
        Kind::Pod => others::pod(fleet),
        Kind::DisruptionBudget => others::disruption_budget(fleet, generation),
        Kind::Autoscaler => others::autoscaler(fleet, generation),
        Kind::Custom => custom::least_healthy(fleet, generation)?,
        Kind::ApiService | Kind::Definition | Kind::Namespace | Kind::HelmChart | Kind::Plain => return None,
    };
    status.as_object_mut()?.retain(|_, value| !value.is_null());
    let says_nothing = fleet.input.stored.is_null() && [json!({}), json!({"loadBalancer": {}})].contains(&status);
    (!says_nothing).then_some(status)
}

/// The clusters of every placement, each once.
struct Fleet<'a> {
    input: &'a Input<'a>,
    /// By name, each with its status, or null if it has none that can be believed.
    clusters: Vec<(&'a str, &'a Row, Value)>,
    health: Health,
    is_stalled: bool,
    /// Every cluster has reported on the spec last asked for.
    is_whole: bool,
}

impl<'a> Fleet<'a> {
    fn new(input: &'a Input<'a>) -> Self {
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
            clusters: worst.into_iter().map(|((name, _), row)| (name, row, status_of(row))).collect(),
            health: input.placements.iter().map(|placement| placement.health).max().unwrap_or(Health::Progressing),
            is_stalled: input.placements.iter().any(stalls),
            is_whole: input.placements.iter().all(is_whole),
        }
    }

    fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }

    fn statuses(&self) -> impl Iterator<Item = &Value> {
        self.clusters.iter().map(|(.., status)| status)
    }

    fn sum(&self, field: &str) -> i32 {
        self.statuses().map(|status| status[field].as_u64().map_or(0, int32)).fold(0, i32::saturating_add)
    }

    fn times(&self, field: &str) -> impl Iterator<Item = Timestamp> {
        self.statuses().filter_map(move |status| status[field].time())
    }

    /// `observedGeneration`. One that is behind keeps every tool waiting, whatever else the status says.
    fn observed(&self, generation: i64, is_current: bool) -> i64 {
        let stored =
            observed_generation(self.input.stored).filter(|stored| (1..self.input.generation).contains(stored));
        if is_current { generation } else { stored.unwrap_or(generation - 1) }
    }

    /// The fleet's totals and its worst cluster, for a condition's message.
    fn message(&self) -> String {
        let rows = || self.clusters.iter().map(|(_, row, _)| *row);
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
        if let Some((name, row, _)) = self.worst().filter(|(_, row, _)| !row.verdict.is_healthy()) {
            message += &format!("; {name}: {}", row.verdict.message);
        }
        printable(&message, 512)
    }

    fn worst(&self) -> Option<&(&'a str, &'a Row, Value)> {
        self.clusters.iter().rev().max_by_key(|(_, row, _)| row.verdict.health)
    }

    fn condition(&self, name: &str, holds: bool, reason: &str) -> Value {
        let stored = self.input.stored.condition(name);
        let since = match stored["lastTransitionTime"].time() {
            Some(since) if stored.holds() == holds => since,
            _ => self.this_second(),
        };
        json!({"type": name, "status": if holds { "True" } else { "False" }, "reason": reason, "message": self.message(), "lastTransitionTime": since})
    }

    fn this_second(&self) -> Timestamp {
        whole_second(self.input.now)
    }
}

/// As in Kubernetes, an optional counter is left out at zero.
fn nonzero(count: i32) -> Option<i32> {
    (count != 0).then_some(count)
}
