//! The series that name an application, or a cluster of one. Their number is capped.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use prometheus_client::metrics::{family::Family, gauge::Gauge};

use crate::{
    api::{Text, status::Health},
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
    /// Those that are shown, by their namespace. The last of each is the first to give way: a Ready one, if there is any.
    by_namespace: BTreeMap<Text, BTreeSet<(bool, Target)>>,
    /// Those for which there is no room.
    waiting: BTreeMap<Target, Gauges>,
    /// How many series of troubled clusters each namespace has.
    troubled_counts: HashMap<Text, usize>,
}

struct Shown {
    gauges: Gauges,
    application: Labels<3>,
    troubled: Vec<Labels<6>>,
}

fn with_health([kind, namespace, name]: Labels<3>, health: Health) -> Labels<4> {
    [kind, namespace, name, ("health", health.to_string())]
}

impl ApplicationSeries {
    /// `None` once the application is gone.
    pub fn set(&mut self, target: &Target, gauges: Option<&Gauges>) {
        self.waiting.remove(target);
        self.remove(target);
        let Some(gauges) = gauges else {
            self.fill_room();
            return;
        };
        if self.shown.len() >= MAX_APPLICATIONS
            && let Some(other) = self.giving_way_to(gauges)
            && let Some(removed) = self.remove(&other)
        {
            self.waiting.insert(other, removed);
        }
        if self.shown.len() < MAX_APPLICATIONS {
            self.show(target, gauges);
        } else {
            self.waiting.insert(target.clone(), gauges.clone());
        }
    }

    /// Shows one of the applications that wait, if there is room. One that is not Ready comes first.
    fn fill_room(&mut self) {
        if self.shown.len() >= MAX_APPLICATIONS {
            return;
        }
        let Some((next, _)) = self.waiting.iter().min_by_key(|(_, gauges)| gauges.is_ready) else { return };
        let next = next.clone();
        if let Some(gauges) = self.waiting.remove(&next) {
            self.show(&next, &gauges);
        }
    }

    /// The last application of the namespace that has the most series. It gives way if that namespace has more than
    /// its share, or if it is Ready and the new application is not.
    fn giving_way_to(&self, new: &Gauges) -> Option<Target> {
        let largest = self.by_namespace.values().max_by_key(|targets| targets.len())?;
        let own = self.by_namespace.get(&new.id.namespace).map_or(0, BTreeSet::len);
        let (is_ready, target) = largest.last()?;
        (largest.len() > own + 1 || (*is_ready && !new.is_ready)).then(|| target.clone())
    }

    fn show(&mut self, target: &Target, gauges: &Gauges) {
        let id = &gauges.id;
        self.by_namespace.entry(id.namespace.clone()).or_default().insert((gauges.is_ready, target.clone()));
        let application = [("kind", &id.kind), ("namespace", &id.namespace), ("name", &id.name)]
            .map(|(label, value)| (label, escaped(value)));
        self.ready.get_or_create(&application).set(gauges.is_ready.into());
        for health in Health::WORST_FIRST {
            self.clusters
                .get_or_create(&with_health(application.clone(), health))
                .set(gauges.summary.count(health).into());
        }
        let mut troubled = Vec::new();
        for (cluster, health, reason) in
            gauges.troubled.iter().take(self.make_room(&id.namespace, gauges.troubled.len()))
        {
            let [kind, namespace, name, health] = with_health(application.clone(), *health);
            let labels = [kind, namespace, name, ("cluster", escaped(cluster)), health, ("reason", reason.to_string())];
            self.troubled.get_or_create(&labels).set(1);
            troubled.push(labels);
        }
        self.count_troubled(&id.namespace, |count| count + troubled.len());
        self.shown.insert(target.clone(), Shown { gauges: gauges.clone(), application, troubled });
    }

    /// For this many series of troubled clusters, at the cost of namespaces that have more. Returns how many now fit.
    fn make_room(&mut self, namespace: &Text, wanted: usize) -> usize {
        let own = self.troubled_counts.get(namespace).copied().unwrap_or(0);
        let mut room = MAX_TROUBLED_CLUSTERS - self.troubled_counts.values().sum::<usize>();
        while room < wanted {
            let Some((largest, count)) = self.troubled_counts.iter().max_by_key(|(_, count)| **count) else { break };
            if *count <= own + room + 1 {
                break;
            }
            let largest = largest.clone();
            let mut targets = self.by_namespace.get(&largest).into_iter().flatten();
            let Some(labels) = targets.find_map(|(_, target)| self.shown.get_mut(target)?.troubled.pop()) else {
                break;
            };
            self.troubled.remove(&labels);
            self.count_troubled(&largest, |count| count - 1);
            room += 1;
        }
        room
    }

    fn count_troubled(&mut self, namespace: &Text, change: impl FnOnce(usize) -> usize) {
        let count = change(self.troubled_counts.remove(namespace).unwrap_or(0));
        if count > 0 {
            self.troubled_counts.insert(namespace.clone(), count);
        }
    }

    fn remove(&mut self, target: &Target) -> Option<Gauges> {
        let Shown { gauges, application, troubled } = self.shown.remove(target)?;
        if let Some(targets) = self.by_namespace.get_mut(&gauges.id.namespace) {
            targets.remove(&(gauges.is_ready, target.clone()));
            if targets.is_empty() {
                self.by_namespace.remove(&gauges.id.namespace);
            }
        }
        self.ready.remove(&application);
        for health in Health::WORST_FIRST {
            self.clusters.remove(&with_health(application.clone(), health));
        }
        for labels in &troubled {
            self.troubled.remove(labels);
        }
        self.count_troubled(&gauges.id.namespace, |count| count - troubled.len());
        Some(gauges)
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        for target in Vec::from_iter(self.shown.keys().cloned()) {
            self.remove(&target);
        }
    }
}

/// The library writes a label's value as it is, and a cluster's name can come from any string field.
pub fn escaped(text: &str) -> String {
    text.chars().take(253).map(|c| if c.is_ascii_alphanumeric() || "-._:".contains(c) { c } else { '_' }).collect()
}

#[test]
fn one_namespaces_outage_leaves_series_for_anothers() {
    use crate::api::{Reason, object::Key, status::ResourceId};

    let mut series = ApplicationSeries::default();
    for (namespace, count) in [("noisy", 150), ("quiet", 1)] {
        for name in (0..count).map(|number| format!("shop-{number}")) {
            let troubled =
                (0..20).map(|number| (format!("edge-{number}").into(), Health::Unknown, Reason::ClusterNotReady));
            let id = ResourceId::new("statusfold.io/v1alpha1", "StatusGate", namespace, &name);
            let gauges = Gauges { id, summary: Default::default(), is_ready: false, troubled: troubled.collect() };
            series.set(&Target::Gate(Key::new(namespace, &name)), Some(&gauges));
        }
    }
    assert_eq!([series.troubled_counts["noisy"], series.troubled_counts["quiet"]], [1980, 20]);
}
