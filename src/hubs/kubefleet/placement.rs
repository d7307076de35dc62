//! A ClusterResourcePlacement or a ResourcePlacement.

use jiff::Timestamp;
use serde_json::Value;

use super::{
    kinds::{CLUSTER_PLACEMENT, PLACEMENT},
    term::Term,
};
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Labels, Object},
        status::ResourceId,
    },
    fold::Problem,
    hubs::works::id_in,
    report::{Cluster, Toleration},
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
    pub labels: Labels,
    pub is_deleting: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Policy {
    /// Every cluster that one of the terms matches; with none, every cluster.
    All {
        terms: Vec<Term>,
        tolerations: Vec<Toleration>,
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
        let kind = if metadata.namespace.is_empty() { CLUSTER_PLACEMENT.kind } else { PLACEMENT.kind };
        let what = format!("{kind} {}", metadata.key());
        let scheduled = status.condition(&format!("{kind}Scheduled"));
        let is_current = scheduled["observedGeneration"] == metadata.generation;
        let resources: Vec<ResourceId> = status["selectedResources"].items().iter().map(id_in).collect();
        let is_external = spec["strategy"]["type"] == "External";
        let problem = if is_current && scheduled.is_true() {
            // Until a run has taken a snapshot, the status of such a placement lists nothing.
            unselected(&what, &spec, &resources).filter(|_| !is_external || !resources.is_empty())
        } else if is_current && scheduled.is_false() {
            let problem = Problem::unplaced(what, scheduled);
            Some(Problem::new(
                problem.reason,
                format!("{}; add a cluster that fits, or ask for fewer", problem.message),
            ))
        } else {
            Some(Problem::unscheduled(what))
        };
        let picked = status["placementStatuses"].items().iter().filter_map(|entry| entry["clusterName"].as_str());
        Self {
            policy: Policy::of(&spec["policy"]).unwrap_or(Policy::Unreadable),
            is_external,
            labels: metadata.label_map(),
            problem,
            picked: picked.filter(|name| !name.is_empty()).map(Into::into).collect(),
            resources,
            created_at: metadata.creation_timestamp,
            is_deleting: metadata.is_deleting(),
        }
    }
}

/// The hub skips a name that matches nothing, without a word.
fn unselected(what: &str, spec: &Value, selected: &[ResourceId]) -> Option<Problem> {
    let selectors = spec["resourceSelectors"].items();
    let is_selected = |id: &ResourceId| selected.iter().any(|found| (&found.kind, &found.name) == (&id.kind, &id.name));
    let message = match selectors.iter().map(id_in).find(|id| !id.name.is_empty() && !is_selected(id)) {
        Some(missing) => format!("{what} selects {missing}, which is not on the hub; create it, or drop its selector"),
        None if selected.is_empty() && !selectors.is_empty() => format!("{what} selects nothing"),
        None => return None,
    };
    Some(Problem::new(Reason::TargetMissing, message))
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
                let terms = required["clusterSelectorTerms"].items().iter().map(Term::of).collect::<Option<_>>()?;
                Some(Self::All { terms, tolerations: Toleration::all_in(&policy["tolerations"]) })
            }
        }
    }

    /// Whether the cluster would be picked if it were alive, whatever other clusters there are.
    pub fn always_picks(&self, cluster: &Cluster) -> bool {
        let Self::All { terms, tolerations } = self else { return false };
        (terms.is_empty() || terms.iter().any(|term| term.matches(cluster)))
            && cluster.taints.iter().all(|taint| taint.is_tolerated_by(tolerations))
    }
}
