//! StatusGate and StatusRollup: objects of ours that hold an application's status.

use k8s_openapi::apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{json::Json, status::FoldedStatus};

/// The application to gate on, and when it counts as Ready.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "statusfold.io", version = "v1alpha1", kind = "StatusGate", namespaced, status = "FoldedStatus")]
#[kube(shortname = "gate", doc = "Ready when an application of this namespace runs everywhere, at the named revision.")]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.targetRef) != has(self.selector)", "message": "set either targetRef or selector"}
]))]
pub struct StatusGateSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_ref: Option<LocalTarget>,
    /// Matches the labels of the applications in this namespace, and those of Karmada's templates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    #[serde(flatten)]
    pub terms: GateTerms,
}

/// The works to fold into one status, and when they count as Ready.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "statusfold.io", version = "v1alpha1", kind = "StatusRollup", status = "FoldedStatus")]
#[kube(shortname = "rollup", doc = "One status over the works that send an application to many clusters.")]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.targetRef) || has(self.source)", "message": "set targetRef or source"},
    {"rule": "has(self.targetRef) || has(self.selector) || has(self.workName)", "message": "set selector, workName or both"},
    {"rule": "!has(self.targetRef) || !(has(self.selector) || has(self.workName))", "message": "targetRef replaces selector and workName"}
]))]
pub struct StatusRollupSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_ref: Option<AnyTarget>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Matches the works' labels. It also matches those of a ManifestWorkReplicaSet, and of Karmada's templates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// Matches the works' name. Beside a selector, it is used only for works that have no labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub work_name: Option<String>,

    #[serde(flatten)]
    pub terms: GateTerms,
}

/// An application in the gate's own namespace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LocalTarget {
    /// Needed only for a Karmada template whose kind has the name of one of the hubs' own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Such as Subscription, ManifestWorkReplicaSet, ResourcePlacement, PropagationPolicy or Deployment.
    #[schemars(length(min = 1, max = 63))]
    pub kind: String,
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
}

/// An application, in place of source and selector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnyTarget {
    #[serde(flatten)]
    pub target: LocalTarget,
    /// Left out for a cluster-scoped kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GateTerms {
    /// The clusters that must run the application. Otherwise those that the hub intends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 5000), inner(length(min = 1, max = 253)))]
    pub clusters: Vec<String>,
    /// Only the clusters with these labels are judged, as for one stage of a rollout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_selector: Option<LabelSelector>,
    /// Ready only when each member has been read itself, and has its copies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<bool>,
    /// Every copy of a feed that has the annotation statusfold.io/revision must have this value.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub revision: Option<String>,
    /// How many clusters must be Healthy for Ready: a count, or a percentage that is rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("pattern" = "^([0-9]{1,9}|(100|[0-9]{1,2})%)$", "minimum" = 0))]
    pub min_healthy_clusters: Option<IntOrString>,
    /// How long a new revision must stay healthy before it is Ready, such as 5m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soak: Option<String>,
    /// How long a new revision may take to become Ready before it is Stalled, such as 15m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress_deadline: Option<String>,
}

/// The system that delivers the works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Source {
    #[serde(rename = "OCM")]
    Ocm,
    KubeFleet,
    Karmada,
    CloudEvents,
    #[serde(rename = "ArgoCD")]
    ArgoCd,
}

impl Source {
    /// For messages.
    pub fn names() -> String {
        let schema = schemars::schema_for!(Self).to_value();
        Vec::from_iter(schema["enum"].items().iter().map(Json::text)).join(", ")
    }
}
