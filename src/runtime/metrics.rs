//! Prometheus metrics. Every label comes from a fixed set, but for the names of a bounded number of objects.

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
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

use crate::{
    api::{
        NAME,
        status::{Health, Summary},
    },
    engine::Target,
    hubs::HubKind,
};

/// Objects past this number get no series of their own.
const MAX_LABELLED_OBJECTS: usize = 1000;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    latency: Family<Labels<1>, Histogram>,
    queue_depth: Family<Labels<1>, Gauge>,
    writes: Family<Labels<2>, Counter>,
    skipped: Family<Labels<2>, Counter>,
    overwritten: Counter,
    watch_errors: Family<Labels<1>, Counter>,
    watch_stale: Family<Labels<1>, Gauge>,
    leader: Gauge,
    clusters: Family<Labels<4>, Gauge>,
    labelled: Mutex<HashSet<Target>>,
    events: Family<Labels<1>, Counter>,
    connected: Family<Labels<1>, Gauge>,
}

fn kind_label(kind: HubKind) -> (&'static str, String) {
    ("kind", kind.names.kind.to_owned())
}

fn resource_label(kind: HubKind) -> Labels<1> {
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
            watch_errors: add(r, "watch_errors", "Failed lists and watches", Family::default()),
            watch_stale: add(
                r,
                "watch_stale",
                "1 while the view of a resource is known to be stale",
                Family::default(),
            ),
            leader: add(r, "leader", "1 while this process may write", Gauge::default()),
            clusters: add(
                r,
                "clusters",
                "Clusters by health, per Subscription and rollup; on the leader only",
                Family::default(),
            ),
            events: add(r, "cloudevents", "CloudEvents received, by outcome", Family::default()),
            connected: add(r, "source_connected", "1 while the event driver has a connection", Family::default()),
            labelled: Mutex::default(),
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

    pub fn set_queue_depth(&self, kind: HubKind, depth: usize) {
        self.queue_depth.get_or_create(&[kind_label(kind)]).set(depth.try_into().unwrap_or(i64::MAX));
    }

    pub fn count_watch_error(&self, kind: HubKind) {
        self.watch_errors.get_or_create(&resource_label(kind)).inc();
    }

    pub fn set_watch_stale(&self, kind: HubKind, is_stale: bool) {
        self.watch_errors.get_or_create(&resource_label(kind)).inc_by(0);
        self.watch_stale.get_or_create(&resource_label(kind)).set(is_stale.into());
    }

    pub fn watch_stopped(&self, kind: HubKind) {
        self.watch_stale.remove(&resource_label(kind));
    }

    pub fn set_leader(&self, is_leader: bool) {
        self.leader.set(is_leader.into());
        if !is_leader {
            self.clusters.clear();
            self.labelled.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
    }

    /// `None` once the object is gone.
    pub fn set_clusters(&self, target: &Target, summary: Option<&Summary>) {
        let mut labelled = self.labelled.lock().unwrap_or_else(PoisonError::into_inner);
        match summary {
            Some(_) if labelled.len() >= MAX_LABELLED_OBJECTS && !labelled.contains(target) => return,
            Some(_) => labelled.insert(target.clone()),
            None => labelled.remove(target),
        };
        for health in Health::WORST_FIRST {
            let (namespace, name) = (target.key().namespace.to_string(), target.key().name.to_string());
            let labels =
                [kind_label(target.kind()), ("namespace", namespace), ("name", name), ("health", health.to_string())];
            match summary {
                Some(summary) => drop(self.clusters.get_or_create(&labels).set(summary.count(health).into())),
                None => drop(self.clusters.remove(&labels)),
            }
        }
    }

    pub fn count_events(&self, outcome: &str, count: u64) {
        self.events.get_or_create(&[("outcome", outcome.to_owned())]).inc_by(count);
    }

    pub fn set_connected(&self, is_connected: bool) {
        self.connected.get_or_create(&[("source", "CloudEvents".to_owned())]).set(is_connected.into());
    }
}
