//! A ManagedCluster, and what a Placement selects it by.

use kube::core::{Selector, SelectorExt};
use serde_json::{Value, json};

use crate::{
    api::{json::Json, object::Object},
    engine::parse_selector,
    hubs::works,
    report::{Cluster, Taint, Toleration},
};

pub fn read(object: &Object) -> Cluster {
    let claim = |claim: &Value| (claim["name"].text().to_owned(), claim["value"].text().to_owned());
    // The hub's own taints say only that the cluster is dead.
    let is_a_users = |taint: &Taint| {
        !matches!(taint.key.strip_prefix("cluster.open-cluster-management.io/"), Some("unreachable" | "unavailable"))
            && taint.effect != "PreferNoSelect"
    };
    Cluster {
        fields: object.status.value()["clusterClaims"].items().iter().map(claim).collect(),
        taints: object.spec.value()["taints"].items().iter().map(Taint::of).filter(is_a_users).collect(),
        ..works::cluster(object, "ManagedClusterConditionAvailable")
    }
}

/// The clusters of a ManagedClusterSet. `None` if its selector cannot be read.
pub fn set_selector(object: &Object) -> Option<Selector> {
    let selector = &object.spec.value()["clusterSelector"];
    if selector["selectorType"] == "LabelSelector" {
        return parse_selector(&selector["labelSelector"]).ok();
    }
    parse_selector(&json!({"matchLabels": {"cluster.open-cluster-management.io/clusterset": object.metadata.name}}))
        .ok()
}

/// What a Placement asks of each cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    /// One must be met, unless there are none.
    predicates: Vec<Predicate>,
    tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, PartialEq)]
struct Predicate {
    labels: Selector,
    claims: Selector,
    /// Expressions are not evaluated, so only a work that the cluster has shows that they were true.
    has_expressions: bool,
}

impl Filter {
    pub fn of(spec: &Value) -> Self {
        let predicate = |entry: &Value| {
            let required = &entry["requiredClusterSelector"];
            let selector =
                |name: &str| required.get(name).and_then(|found| parse_selector(found).ok()).unwrap_or_default();
            let has_expressions = !required["celSelector"]["celExpressions"].items().is_empty();
            Predicate { labels: selector("labelSelector"), claims: selector("claimSelector"), has_expressions }
        };
        Self {
            predicates: spec["predicates"].items().iter().map(predicate).collect(),
            tolerations: Toleration::all_in(&spec["tolerations"]),
        }
    }

    /// Whether it would pass if it were alive.
    pub fn passes(&self, cluster: &Cluster, has_work: bool) -> bool {
        let claims = cluster.fields.iter().cloned().collect();
        let is_met = |predicate: &Predicate| {
            predicate.labels.matches(&cluster.labels)
                && predicate.claims.matches(&claims)
                && (has_work || !predicate.has_expressions)
        };
        let lets_in =
            |taint: &Taint| taint.is_tolerated_by(&self.tolerations) || (has_work && taint.effect == "NoSelectIfNew");
        (self.predicates.is_empty() || self.predicates.iter().any(is_met)) && cluster.taints.iter().all(lets_in)
    }
}
