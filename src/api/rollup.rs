//! StatusRollup: one status over the works of a hub other than Clusternet.

use k8s_openapi::apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::FoldedStatus;

/// The works to fold into one status.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "statusfold.io", version = "v1alpha1", kind = "StatusRollup", status = "FoldedStatus")]
#[kube(shortname = "rollup", doc = "One status over the works that send an application to many clusters.")]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.selector) || has(self.workName)", "message": "set selector, workName or both"}
]))]
pub struct StatusRollupSpec {
    pub source: Source,
    /// Matches the works' labels, and for Karmada also the manifest's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    /// Matches the works' name. Beside a selector, it is used only for works that have no labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub work_name: Option<String>,
    /// The clusters that must run the application. Otherwise the owner's count, or the clusters seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 5000), inner(length(min = 1, max = 63)))]
    pub clusters: Vec<String>,
    /// How many clusters must be Healthy for Ready: a count, or a percentage that is rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("pattern" = "^([0-9]{1,9}|(100|[0-9]{1,2})%)$", "minimum" = 0))]
    pub min_healthy_clusters: Option<IntOrString>,
}

/// The system that delivers the works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Source {
    #[serde(rename = "OCM")]
    Ocm,
    KubeFleet,
    Karmada,
    CloudEvents,
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Ocm, Self::KubeFleet, Self::Karmada, Self::CloudEvents];
}
