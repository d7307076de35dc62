//! A ClusterResourcePlacement or a ResourcePlacement.

use jiff::Timestamp;
use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use crate::{
    api::{Text, json::Json, object::Object, status::ResourceId},
    engine::parse_selector,
    fold::Problem,
    report::Cluster,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub policy: Policy,
    /// Staged update runs roll it out, and choose the revision.
    pub is_external: bool,
    /// What keeps the scheduler's answer from being whole.
    pub problem: Option<Problem>,
    /// The clusters that the scheduler says it has picked.
    pub picked: Vec<Text>,
    pub resources: Vec<ResourceId>,
    pub created_at: Option<Timestamp>,
    pub is_deleting: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Policy {
    /// Every cluster that one of the selectors matches; with none, every cluster.
    All {
        selectors: Vec<Selector>,
        has_tolerations: bool,
    },
    Count(usize),
    Fixed(Vec<Text>),
    Unreadable,
}

impl Placement {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        let spec = object.spec.value();
        let status = object.status.value();
        let kind = if metadata.namespace.is_empty() { "ClusterResourcePlacement" } else { "ResourcePlacement" };
        let what = format!("{kind} {}", metadata.key());
        let scheduled = status.condition(&format!("{kind}Scheduled"));
        let is_current = scheduled["observedGeneration"] == metadata.generation;
        let problem = if is_current && scheduled.is_true() {
            None
        } else if is_current && scheduled.is_denied() {
            Some(Problem::unplaced(what, scheduled))
        } else {
            Some(Problem::unscheduled(what))
        };
        let picked = status["placementStatuses"].items().iter().filter_map(|entry| entry["clusterName"].as_str());
        Self {
            policy: Policy::of(&spec["policy"]).unwrap_or(Policy::Unreadable),
            is_external: spec["strategy"]["type"] == "External",
            problem,
            picked: picked.filter(|name| !name.is_empty()).map(Into::into).collect(),
            resources: status["selectedResources"].items().iter().map(resource_id).collect(),
            created_at: metadata.creation_timestamp,
            is_deleting: metadata.is_deleting(),
        }
    }
}

fn resource_id(entry: &Value) -> ResourceId {
    let api_version = format!("{}/{}", entry["group"].text(), entry["version"].text());
    ResourceId::new(
        api_version.trim_start_matches('/'),
        entry["kind"].text(),
        entry["namespace"].text(),
        entry["name"].text(),
    )
}

impl Policy {
    fn of(policy: &Value) -> Option<Self> {
        match policy["placementType"].as_str().unwrap_or("PickAll") {
            "PickN" => Some(Self::Count(u16::try_from(policy["numberOfClusters"].as_u64()?).ok()?.into())),
            "PickFixed" => {
                Some(Self::Fixed(policy["clusterNames"].as_array()?.iter().map(|name| name.text().into()).collect()))
            }
            _ => {
                let required = &policy["affinity"]["clusterAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
                let selector =
                    |term: &Value| term.get("labelSelector").map_or(Ok(Selector::default()), parse_selector).ok();
                let selectors = required["clusterSelectorTerms"].items().iter().map(selector).collect::<Option<_>>()?;
                Some(Self::All { selectors, has_tolerations: !policy["tolerations"].items().is_empty() })
            }
        }
    }

    /// Whether the cluster would be picked if it were alive, whatever other clusters there are.
    pub fn always_picks(&self, cluster: &Cluster) -> bool {
        let Self::All { selectors, has_tolerations } = self else { return false };
        let matches = selectors.is_empty() || selectors.iter().any(|selector| selector.matches(&cluster.labels));
        matches && (*has_tolerations || !cluster.is_reserved)
    }
}
