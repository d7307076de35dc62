//! Prometheus metrics. Every label comes from a fixed set, but for the names of a bounded number of objects.

mod applications;

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use self::applications::{ApplicationSeries, Labels, escaped};
use crate::{
    api::NAME,
    engine::{Engine, HubKind, Role, Target, WatchedKind},
};

pub struct Metrics {
    registry: Registry,
    latency: Family<Labels<1>, Histogram>,
    queue_depth: Family<Labels<1>, Gauge>,
    writes: Family<Labels<2>, Counter>,
    skipped: Family<Labels<2>, Counter>,
    overwritten: Counter,
    member_reads: Family<Labels<1>, Counter>,
    watch_errors: Family<Labels<1>, Counter>,
    watch_stale: Family<Labels<1>, Gauge>,
    leader: Gauge,
    applications: Mutex<ApplicationSeries>,
    rollouts: Family<Labels<1>, Histogram>,
    events: Family<Labels<1>, Counter>,
    connected: Family<Labels<1>, Gauge>,
}

fn kind_label(kind: HubKind) -> (&'static str, String) {
    ("kind", kind.names.kind.to_owned())
}

fn resource_label(kind: &WatchedKind) -> Labels<1> {
    [("resource", kind.to_string())]
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix(NAME);
        let r = &mut registry;
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 14));
        let long_buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(1.0, 2.0, 13));
        let applications = ApplicationSeries::default();
        add(r, "clusters", "Clusters by health, per application; on the leader only", applications.clusters.clone());
        add(r, "application_ready", "1 while an application is Ready; on the leader only", applications.ready.clone());
        add(
            r,
            "cluster_unhealthy",
            "1 for each of an application's worst clusters; on the leader only",
            applications.troubled.clone(),
        );
        Self {
            latency: add(
                r,
                "change_to_write_seconds",
                "From seeing a change until its write is done",
                Family::new_with_constructor(buckets),
            ),
            queue_depth: add(r, "queue_depth", "Objects with a change that has not been looked at", Family::default()),
            writes: add(r, "writes", "Status writes, by outcome", Family::default()),
            skipped: add(r, "writes_skipped", "Looks at an object that led to no write", Family::default()),
            overwritten: add(r, "overwrites", "Times that someone else changed our fields", Counter::default()),
            member_reads: add(r, "member_reads", "Questions put to members, by outcome", Family::default()),
            watch_errors: add(r, "watch_errors", "Failed lists and watches", Family::default()),
            watch_stale: add(
                r,
                "watch_stale",
                "1 while the view of a resource is known to be stale",
                Family::default(),
            ),
            leader: add(r, "leader", "1 while this process may write", Gauge::default()),
            rollouts: add(
                r,
                "rollout_duration_seconds",
                "From when an application stopped being Ready until it was again",
                Family::new_with_constructor(long_buckets),
            ),
            events: add(r, "cloudevents", "CloudEvents received, by outcome", Family::default()),
            connected: add(r, "source_connected", "1 while the event driver has a connection", Family::default()),
            applications: Mutex::new(applications),
            registry,
        }
    }
}

impl Metrics {
    pub fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    pub fn count_write(&self, kind: HubKind, outcome: &str) {
        self.writes.get_or_create(&[kind_label(kind), ("outcome", outcome.to_owned())]).inc();
    }

    pub fn observe_latency(&self, kind: HubKind, latency: Duration) {
        self.latency.get_or_create(&[kind_label(kind)]).observe(latency.as_secs_f64());
    }

    pub fn count_skip(&self, kind: HubKind, reason: &str) {
        self.skipped.get_or_create(&[kind_label(kind), ("reason", reason.to_owned())]).inc();
    }

    /// Returns whether this is the first.
    pub fn count_overwrite(&self) -> bool {
        self.overwritten.inc() == 0
    }

    pub fn count_member_read(&self, outcome: &str) {
        self.member_reads.get_or_create(&[("outcome", outcome.to_owned())]).inc();
    }

    pub fn set_queue_depths(&self, engine: &Engine) {
        let waiting: Vec<HubKind> = engine.waiting().filter_map(Target::kind).collect();
        for kind in engine.hubs().kinds().filter(|kind| matches!(kind.role, Role::Subject | Role::Workload)) {
            let depth = waiting.iter().filter(|other| **other == kind).count();
            self.queue_depth.get_or_create(&[kind_label(kind)]).set(depth.try_into().unwrap_or(i64::MAX));
        }
    }

    pub fn count_watch_error(&self, kind: &WatchedKind) {
        self.watch_errors.get_or_create(&resource_label(kind)).inc();
    }

    pub fn set_watch_stale(&self, kind: &WatchedKind, is_stale: bool) {
        self.watch_errors.get_or_create(&resource_label(kind)).inc_by(0);
        self.watch_stale.get_or_create(&resource_label(kind)).set(is_stale.into());
    }

    pub fn watch_stopped(&self, kind: &WatchedKind) {
        self.watch_stale.remove(&resource_label(kind));
    }

    pub fn set_leader(&self, is_leader: bool) {
        self.leader.set(is_leader.into());
        if !is_leader {
            self.applications().clear();
        }
    }

    pub fn applications(&self) -> MutexGuard<'_, ApplicationSeries> {
        self.applications.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn observe_rollout(&self, kind: &str, duration: Duration) {
        self.rollouts.get_or_create(&[("kind", escaped(kind))]).observe(duration.as_secs_f64());
    }

    pub fn count_events(&self, outcome: &str, count: u64) {
        self.events.get_or_create(&[("outcome", outcome.to_owned())]).inc_by(count);
    }

    pub fn set_connected(&self, is_connected: bool) {
        self.connected.get_or_create(&[("source", "CloudEvents".to_owned())]).set(is_connected.into());
    }
}
