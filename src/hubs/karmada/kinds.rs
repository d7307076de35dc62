//! What is watched on Karmada.

use crate::{
    api::names::Names,
    engine::{ApplicationKind, Form, HubId, HubKind, KindSpec, Naming, Role},
};

/// How many of `SHIPPED_TEMPLATES`, from the start, are workloads. Those are watched even if no binding names them,
/// since a policy may have missed one.
pub const WORKLOAD_COUNT: usize = 6;
/// The templates that the shipped role covers. Other than a workload, a kind is watched only while a binding names it.
pub const SHIPPED_TEMPLATES: &[Names] = &[
    names("apps", "v1", "Deployment", "deployments"),
    names("apps", "v1", "StatefulSet", "statefulsets"),
    names("apps", "v1", "DaemonSet", "daemonsets"),
    names("apps", "v1", "ReplicaSet", "replicasets"),
    names("batch", "v1", "Job", "jobs"),
    names("batch", "v1", "CronJob", "cronjobs"),
    names("", "v1", "ConfigMap", "configmaps"),
    names("", "v1", "Service", "services"),
    names("", "v1", "ServiceAccount", "serviceaccounts"),
    names("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
    names("", "v1", "ResourceQuota", "resourcequotas"),
    names("", "v1", "LimitRange", "limitranges"),
    names("networking.k8s.io", "v1", "Ingress", "ingresses"),
    names("networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies"),
    names("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"),
    names("policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets"),
    names("rbac.authorization.k8s.io", "v1", "Role", "roles"),
    names("rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings"),
    names("rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles"),
    names("rbac.authorization.k8s.io", "v1", "ClusterRoleBinding", "clusterrolebindings"),
    names("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions"),
];

const POLICY_GROUP: &str = "policy.karmada.io";

pub const HUB: HubId = HubId("Karmada");

pub const POLICY: &ApplicationKind = &ApplicationKind {
    kind: "PropagationPolicy",
    api_version: "policy.karmada.io/v1alpha1",
    short_name: "pp",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[
        BINDINGS,
        CLUSTER_BINDINGS,
        POLICIES,
        CLUSTER_POLICIES,
        OVERRIDES,
        CLUSTER_OVERRIDES,
        TAINT_POLICIES,
        LEASES,
    ],
    naming: Naming::AfterShortName,
    reconciler: None,
};

pub const CLUSTER_POLICY: &ApplicationKind =
    &ApplicationKind { kind: "ClusterPropagationPolicy", short_name: "cpp", is_namespaced: false, ..*POLICY };

/// One template with its dependencies, under the key of its binding.
pub const TEMPLATE: &ApplicationKind = &ApplicationKind {
    kind: "ResourceBinding",
    api_version: "work.karmada.io/v1alpha2",
    short_name: "rb",
    naming: Naming::AfterItsKind,
    ..*POLICY
};

pub const WORKS: HubKind = &KindSpec {
    names: Names { group: "work.karmada.io", version: "v1alpha1", kind: "Work", plural: "works" },
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Whole,
    if_missing: "no cluster has a report",
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names { group: "cluster.karmada.io", version: "v1alpha1", kind: "Cluster", plural: "clusters" },
    hub: Some(HUB),
    role: Role::Cluster,
    selector: "",
    form: Form::Whole,
    if_missing: "every cluster is Unknown",
};

pub const BINDINGS: HubKind = &KindSpec {
    names: Names { group: "work.karmada.io", version: "v1alpha2", kind: "ResourceBinding", plural: "resourcebindings" },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "what could not be placed, or has no work yet, goes unseen",
};

pub const CLUSTER_BINDINGS: HubKind = &KindSpec {
    names: Names { kind: "ClusterResourceBinding", plural: "clusterresourcebindings", ..BINDINGS.names },
    ..*BINDINGS
};

pub const POLICIES: HubKind = &KindSpec {
    names: names(POLICY_GROUP, "v1alpha1", "PropagationPolicy", "propagationpolicies"),
    if_missing: "an edit of a policy that has not reached its bindings goes unseen",
    ..*BINDINGS
};
pub const CLUSTER_POLICIES: HubKind = &KindSpec {
    names: names(POLICY_GROUP, "v1alpha1", "ClusterPropagationPolicy", "clusterpropagationpolicies"),
    ..*POLICIES
};
pub const OVERRIDES: HubKind = &KindSpec {
    names: names(POLICY_GROUP, "v1alpha1", "OverridePolicy", "overridepolicies"),
    if_missing: "an override that has not reached its works goes unseen",
    ..*BINDINGS
};
pub const CLUSTER_OVERRIDES: HubKind = &KindSpec {
    names: names(POLICY_GROUP, "v1alpha1", "ClusterOverridePolicy", "clusteroverridepolicies"),
    ..*OVERRIDES
};
pub const TAINT_POLICIES: HubKind = &KindSpec {
    names: names(POLICY_GROUP, "v1alpha1", "ClusterTaintPolicy", "clustertaintpolicies"),
    if_missing: "a taint that a dead cluster was given is taken for a user's",
    ..*BINDINGS
};
pub const LEASES: HubKind = &KindSpec {
    names: names("coordination.k8s.io", "v1", "Lease", "leases"),
    role: Role::Lease,
    if_missing: "a stopped agent or controller manager goes unseen",
    ..*BINDINGS
};
pub const TEMPLATES: HubKind = &KindSpec {
    names: names("", "", "Template", ""),
    hub: Some(HUB),
    role: Role::Template,
    selector: "",
    form: Form::Metadata,
    if_missing: "a work that lacks the latest edit goes unseen",
};

const fn names(group: &'static str, version: &'static str, kind: &'static str, plural: &'static str) -> Names<'static> {
    Names { group, version, kind, plural }
}
