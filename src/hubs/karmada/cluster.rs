//! Karmada's Cluster, and the affinities that select it.

use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use crate::{
    api::{json::Json, object::Object},
    engine::parse_selector,
    hubs::works,
    report::{Cluster, Taint},
};

pub fn read(object: &Object) -> Cluster {
    let spec = object.spec.value();
    let zones = spec["zones"].items().iter().map(|zone| ("zone", zone));
    let fields = [("provider", &spec["provider"]), ("region", &spec["region"])].into_iter().chain(zones);
    let taints = spec["taints"].items().iter().map(Taint::of);
    Cluster {
        fields: fields.filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned()))).collect(),
        is_pulling: spec["syncMode"] == "Pull",
        taints: taints.filter(|taint| !taint.key.starts_with("cluster.karmada.io/")).collect(),
        ..works::cluster(object, "Ready")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Affinity {
    /// With none, any name.
    pub names: Vec<String>,
    excluded: Vec<String>,
    labels: Selector,
    fields: Vec<FieldTest>,
}

#[derive(Clone, Debug, PartialEq)]
struct FieldTest {
    field: String,
    wants_one: bool,
    values: Vec<String>,
}

impl Affinity {
    /// Null selects every cluster. `None` if it cannot be read.
    pub fn of(affinity: &Value) -> Option<Self> {
        let texts = |list: &Value| list.items().iter().map(|name| name.text().to_owned()).collect();
        let test = |term: &Value| FieldTest {
            field: term["key"].text().to_owned(),
            wants_one: term["operator"] == "In",
            values: texts(&term["values"]),
        };
        Some(Self {
            names: texts(&affinity["clusterNames"]),
            excluded: texts(&affinity["exclude"]),
            labels: affinity.get("labelSelector").map_or(Ok(Selector::default()), parse_selector).ok()?,
            fields: affinity["fieldSelector"]["matchExpressions"].items().iter().map(test).collect(),
        })
    }

    pub fn excludes(&self, name: &str) -> bool {
        self.excluded.iter().any(|excluded| excluded == name)
    }

    pub fn matches(&self, name: &str, cluster: &Cluster) -> bool {
        let passes = |test: &FieldTest| {
            let has_one = cluster.values_of(&test.field).any(|value| test.values.iter().any(|listed| listed == value));
            has_one == test.wants_one
        };
        (self.names.is_empty() || self.names.iter().any(|listed| listed == name))
            && !self.excludes(name)
            && self.labels.matches(&cluster.labels)
            && self.fields.iter().all(passes)
    }
}
