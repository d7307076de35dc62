//! The kinds whose status statusfold knows how to read.

use crate::api::status::ResourceId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Deployment,
    StatefulSet,
    ReplicaSet,
    DaemonSet,
    Job,
    CronJob,
    Pod,
    Service,
    Ingress,
    Claim,
    Volume,
    Autoscaler,
    DisruptionBudget,
    ApiService,
    Definition,
    Namespace,
    /// Clusternet's HelmChart; its status is that of the cluster's HelmRelease.
    HelmChart,
    /// A built-in kind that has nothing to report, such as a ConfigMap.
    Plain,
    Custom,
}

/// The groups that Kubernetes itself serves under `k8s.io`. Others there, such as Gateway API's, are CRDs.
const BUILT_IN_GROUPS: [&str; 14] = [
    "admissionregistration",
    "apiextensions",
    "apiregistration",
    "certificates",
    "coordination",
    "discovery",
    "events",
    "flowcontrol.apiserver",
    "networking",
    "node",
    "rbac.authorization",
    "resource",
    "scheduling",
    "storage",
];

impl Kind {
    pub fn of(id: &ResourceId) -> Self {
        Self::named(id.group(), &id.kind)
    }

    pub fn named(group: &str, kind: &str) -> Self {
        match (group, kind) {
            ("apps" | "extensions", "Deployment") => Self::Deployment,
            ("apps", "StatefulSet") => Self::StatefulSet,
            ("apps" | "extensions", "ReplicaSet") | ("", "ReplicationController") => Self::ReplicaSet,
            ("apps" | "extensions", "DaemonSet") => Self::DaemonSet,
            ("batch", "Job") => Self::Job,
            ("batch", "CronJob") => Self::CronJob,
            ("", "Pod") => Self::Pod,
            ("", "Service") => Self::Service,
            ("networking.k8s.io" | "extensions", "Ingress") => Self::Ingress,
            ("", "PersistentVolumeClaim") => Self::Claim,
            ("", "PersistentVolume") => Self::Volume,
            ("autoscaling", "HorizontalPodAutoscaler") => Self::Autoscaler,
            ("policy", "PodDisruptionBudget") => Self::DisruptionBudget,
            ("apiregistration.k8s.io", "APIService") => Self::ApiService,
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Definition,
            ("", "Namespace") => Self::Namespace,
            ("apps.clusternet.io", "HelmChart") => Self::HelmChart,
            ("" | "apps" | "batch" | "policy" | "autoscaling" | "extensions", _) => Self::Plain,
            _ if group.strip_suffix(".k8s.io").is_some_and(|name| BUILT_IN_GROUPS.contains(&name)) => Self::Plain,
            _ => Self::Custom,
        }
    }

    /// Whether a status without `observedGeneration` means that its controller has not seen the object.
    pub fn always_observes(self) -> bool {
        matches!(self, Self::Deployment | Self::ReplicaSet | Self::DaemonSet)
    }

    /// Whether `spec.replicas` says how many pods to run.
    pub fn is_replicated(self) -> bool {
        matches!(self, Self::Deployment | Self::StatefulSet | Self::ReplicaSet)
    }
}
