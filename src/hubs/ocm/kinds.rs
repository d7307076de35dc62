//! What is watched on OCM.

use crate::{
    api::names::Names,
    engine::{ApplicationKind, Form, HubId, HubKind, KindSpec, Naming, Role},
};

pub const HUB: HubId = HubId("OCM");
const WORK_GROUP: &str = "work.open-cluster-management.io";
const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";
const ADD_ON_GROUP: &str = "addon.open-cluster-management.io";

pub const REPLICA_SET: &ApplicationKind = &ApplicationKind {
    kind: "ManifestWorkReplicaSet",
    api_version: "work.open-cluster-management.io/v1alpha1",
    short_name: "mwrs",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[REPLICA_SETS, PLACEMENTS, DECISIONS, CLUSTER_SETS, SET_BINDINGS],
    naming: Naming::AfterShortName,
    reconciler: None,
};

pub const ADD_ON: &ApplicationKind = &ApplicationKind {
    kind: "ClusterManagementAddOn",
    api_version: "addon.open-cluster-management.io/v1alpha1",
    short_name: "addon",
    is_namespaced: false,
    hub: HUB,
    intent_kinds: &[INSTALLATIONS, ADD_ONS, PLACEMENTS, DECISIONS, CLUSTER_SETS, SET_BINDINGS],
    naming: Naming::AfterShortName,
    reconciler: None,
};

/// The works of one name that have no owner.
pub const PLAIN_WORKS: &ApplicationKind = &ApplicationKind {
    kind: "ManifestWork",
    api_version: "work.open-cluster-management.io/v1",
    short_name: "work",
    is_namespaced: false,
    hub: HUB,
    intent_kinds: &[],
    naming: Naming::AfterShortName,
    reconciler: None,
};

pub const WORKS: HubKind = &KindSpec {
    names: Names { group: WORK_GROUP, version: "v1", kind: "ManifestWork", plural: "manifestworks" },
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Whole,
    if_missing: "no cluster has a report",
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names { group: CLUSTER_GROUP, version: "v1", kind: "ManagedCluster", plural: "managedclusters" },
    hub: Some(HUB),
    role: Role::Cluster,
    selector: "",
    form: Form::Whole,
    if_missing: "every cluster is Unknown",
};

pub const REPLICA_SETS: HubKind = &KindSpec {
    names: Names {
        group: WORK_GROUP,
        version: "v1alpha1",
        kind: "ManifestWorkReplicaSet",
        plural: "manifestworkreplicasets",
    },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "an old template, or a cluster with no work yet, goes unseen",
};

pub const PLACEMENTS: HubKind = &KindSpec {
    names: Names { group: CLUSTER_GROUP, version: "v1beta1", kind: "Placement", plural: "placements" },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "a placement that found too few clusters goes unseen",
};

pub const DECISIONS: HubKind = &KindSpec {
    names: Names { group: CLUSTER_GROUP, version: "v1beta1", kind: "PlacementDecision", plural: "placementdecisions" },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "a cluster with no work yet goes unseen",
};

pub const CLUSTER_SETS: HubKind = &KindSpec {
    names: Names { group: CLUSTER_GROUP, version: "v1beta2", kind: "ManagedClusterSet", plural: "managedclustersets" },
    if_missing: "a cluster that was dead before it got a work goes unseen",
    ..*PLACEMENTS
};
pub const SET_BINDINGS: HubKind = &KindSpec {
    names: Names { kind: "ManagedClusterSetBinding", plural: "managedclustersetbindings", ..CLUSTER_SETS.names },
    ..*CLUSTER_SETS
};
pub const ADD_ONS: HubKind = &KindSpec {
    names: Names {
        group: ADD_ON_GROUP,
        version: "v1alpha1",
        kind: "ClusterManagementAddOn",
        plural: "clustermanagementaddons",
    },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "a cluster that an add-on has not been installed in yet goes unseen",
};

pub const INSTALLATIONS: HubKind = &KindSpec {
    names: Names {
        group: ADD_ON_GROUP,
        version: "v1alpha1",
        kind: "ManagedClusterAddOn",
        plural: "managedclusteraddons",
    },
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "an add-on's old configuration, or a cluster with no work yet, goes unseen",
};
