//! The series that name an application, or a cluster of one. Their number is capped.

use std::collections::HashMap;

use prometheus_client::metrics::{family::Family, gauge::Gauge};

use crate::{
    api::status::Health,
    engine::{Gauges, Target},
};

pub type Labels<const N: usize> = [(&'static str, String); N];

const MAX_APPLICATIONS: usize = 1000;
const MAX_TROUBLED_CLUSTERS: usize = 2000;

#[derive(Default)]
pub struct ApplicationSeries {
    pub clusters: Family<Labels<4>, Gauge>,
    pub ready: Family<Labels<3>, Gauge>,
    pub troubled: Family<Labels<6>, Gauge>,
    shown: HashMap<Target, Shown>,
    troubled_count: usize,
}

struct Shown {
    application: Labels<3>,
    troubled: Vec<Labels<6>>,
}

fn with_health([kind, namespace, name]: Labels<3>, health: Health) -> Labels<4> {
    [kind, namespace, name, ("health", health.to_string())]
}

impl ApplicationSeries {
    /// `None` once the application is gone.
    pub fn set(&mut self, target: &Target, standing: Option<&Gauges>) {
        self.remove(target);
        let Some(standing) = standing else { return };
        if self.shown.len() >= MAX_APPLICATIONS {
            return;
        }
        let id = &standing.id;
        let application = [("kind", &id.kind), ("namespace", &id.namespace), ("name", &id.name)]
            .map(|(label, value)| (label, escaped(value)));
        self.ready.get_or_create(&application).set(standing.is_ready.into());
        for health in Health::WORST_FIRST {
            self.clusters
                .get_or_create(&with_health(application.clone(), health))
                .set(standing.summary.count(health).into());
        }
        let mut troubled = Vec::new();
        for (cluster, health, reason) in standing.troubled.iter().take(MAX_TROUBLED_CLUSTERS - self.troubled_count) {
            let [kind, namespace, name, health] = with_health(application.clone(), *health);
            let labels = [kind, namespace, name, ("cluster", escaped(cluster)), health, ("reason", reason.to_string())];
            self.troubled.get_or_create(&labels).set(1);
            troubled.push(labels);
        }
        self.troubled_count += troubled.len();
        self.shown.insert(target.clone(), Shown { application, troubled });
    }

    fn remove(&mut self, target: &Target) {
        let Some(Shown { application, troubled }) = self.shown.remove(target) else { return };
        self.ready.remove(&application);
        for health in Health::WORST_FIRST {
            self.clusters.remove(&with_health(application.clone(), health));
        }
        for labels in &troubled {
            self.troubled.remove(labels);
        }
        self.troubled_count -= troubled.len();
    }

    pub fn clear(&mut self) {
        for target in Vec::from_iter(self.shown.keys().cloned()) {
            self.remove(&target);
        }
    }
}

/// The library writes a label's value as it is, and a cluster's name can come from any string field.
pub fn escaped(text: &str) -> String {
    text.chars().take(253).map(|c| if c.is_ascii_alphanumeric() || "-._:".contains(c) { c } else { '_' }).collect()
}
