//! What is watched on Karmada.

use super::{Binding, Change, Template, cluster, work};
use crate::{
    api::{gate::Source, names::Names},
    hubs::{self, ApplicationKind, Hub, HubKind, KindSpec, Role, kinds::unless_deleting},
};

pub const ALL: &[HubKind] = &[WORKS, CLUSTERS, BINDINGS, CLUSTER_BINDINGS];

/// The templates that the shipped role covers. A kind is watched only while a binding names it.
pub const TEMPLATES: &[HubKind] = &[
    &template("apps", "v1", "Deployment", "deployments"),
    &template("apps", "v1", "StatefulSet", "statefulsets"),
    &template("apps", "v1", "DaemonSet", "daemonsets"),
    &template("apps", "v1", "ReplicaSet", "replicasets"),
    &template("batch", "v1", "Job", "jobs"),
    &template("batch", "v1", "CronJob", "cronjobs"),
];

const HUB: Hub = Hub::Works(Source::Karmada);

pub const POLICY: &ApplicationKind = &ApplicationKind {
    kind: "PropagationPolicy",
    api_version: "policy.karmada.io/v1alpha1",
    short_name: "pp",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[BINDINGS, CLUSTER_BINDINGS],
};

pub const CLUSTER_POLICY: &ApplicationKind =
    &ApplicationKind { kind: "ClusterPropagationPolicy", short_name: "cpp", is_namespaced: false, ..*POLICY };

/// One template with its dependencies, under the key of its binding.
pub const TEMPLATE: &ApplicationKind =
    &ApplicationKind { kind: "ResourceBinding", api_version: "work.karmada.io/v1alpha2", short_name: "rb", ..*POLICY };

pub const WORKS: HubKind = &KindSpec {
    names: Names { group: "work.karmada.io", version: "v1alpha1", kind: "Work", plural: "works" },
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    metadata_only: false,
    if_missing: "no cluster has a report",
    reduce: |object, pool| {
        hubs::Change::Work(
            Source::Karmada,
            unless_deleting(object).and_then(|object| work::read(object, pool)).map(Into::into),
        )
    },
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names { group: "cluster.karmada.io", version: "v1alpha1", kind: "Cluster", plural: "clusters" },
    hub: Some(HUB),
    role: Role::Cluster,
    selector: "",
    metadata_only: false,
    if_missing: "every cluster is Unknown",
    reduce: |object, _| hubs::Change::Cluster(HUB, object.map(cluster::read).map(Box::new)),
};

pub const BINDINGS: HubKind = &KindSpec {
    names: Names { group: "work.karmada.io", version: "v1alpha2", kind: "ResourceBinding", plural: "resourcebindings" },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    metadata_only: false,
    if_missing: "what could not be placed, or has no work yet, goes unseen",
    reduce: |object, _| hubs::Change::Karmada(Change::Binding(object.map(Binding::of).map(Box::new))),
};

pub const CLUSTER_BINDINGS: HubKind = &KindSpec {
    names: Names { kind: "ClusterResourceBinding", plural: "clusterresourcebindings", ..BINDINGS.names },
    ..*BINDINGS
};

pub(super) const fn template(
    group: &'static str,
    version: &'static str,
    kind: &'static str,
    plural: &'static str,
) -> KindSpec {
    KindSpec {
        names: Names { group, version, kind, plural },
        hub: Some(HUB),
        role: Role::Template,
        selector: "",
        metadata_only: true,
        if_missing: "a work that lacks the latest edit goes unseen",
        reduce: |object, _| hubs::Change::Karmada(Change::Template(object.map(Template::of).map(Box::new))),
    }
}
