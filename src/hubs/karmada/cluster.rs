//! Karmada's Cluster, and the placements that select it.

use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use crate::{
    api::{json::Json, object::Object},
    engine::parse_selector,
    hubs::works,
    report::Cluster,
};

pub fn read(object: &Object) -> Cluster {
    let spec = object.spec.value();
    let fields = [("provider", &spec["provider"]), ("region", &spec["region"]), ("zone", &spec["zones"][0])];
    let is_a_users =
        |taint: &Value| taint["effect"] == "NoSchedule" && !taint["key"].text().starts_with("cluster.karmada.io/");
    Cluster {
        fields: fields
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned())))
            .collect(),
        is_reserved: spec["taints"].items().iter().any(is_a_users),
        ..works::cluster(object, "Ready")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Affinity {
    /// With none, any name.
    names: Vec<String>,
    excluded: Vec<String>,
    labels: Selector,
    fields: Selector,
    has_tolerations: bool,
}

impl Affinity {
    /// `None` for a placement that chooses among the clusters that match, so that one can take another's place.
    pub fn of_every_match(placement: &Value) -> Option<Self> {
        let chooses = ["spreadConstraints", "clusterAffinities"].iter().any(|list| !placement[list].items().is_empty());
        if chooses || !placement.is_object() {
            return None;
        }
        let affinity = &placement["clusterAffinity"];
        let names = |list: &str| affinity[list].items().iter().map(|name| name.text().to_owned()).collect();
        let selector = |name: &str| affinity.get(name).map_or(Ok(Selector::default()), parse_selector).ok();
        let is_a_users = |toleration: &Value| !toleration["key"].text().starts_with("cluster.karmada.io/");
        Some(Self {
            names: names("clusterNames"),
            excluded: names("exclude"),
            labels: selector("labelSelector")?,
            fields: selector("fieldSelector")?,
            has_tolerations: placement["clusterTolerations"].items().iter().any(is_a_users),
        })
    }

    pub fn matches(&self, name: &str, cluster: &Cluster) -> bool {
        let is_among = |names: &[String]| names.iter().any(|listed| listed == name);
        (self.names.is_empty() || is_among(&self.names))
            && !is_among(&self.excluded)
            && self.labels.matches(&cluster.labels)
            && self.fields.matches(&cluster.fields)
            && (self.has_tolerations || !cluster.is_reserved)
    }
}
