//! What is watched on OCM.

use super::{Change, replica_set::ReplicaSet, work};
use crate::{
    api::{names::Names, rollup::Source},
    hubs::{self, ApplicationKind, Hub, HubKind, KindSpec, Role, kinds::unless_deleting, rollup},
};

pub const ALL: &[HubKind] = &[WORKS, CLUSTERS, REPLICA_SETS];

const HUB: Hub = Hub::Works(Source::Ocm);
const WORK_GROUP: &str = "work.open-cluster-management.io";
const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";

pub const REPLICA_SET: &ApplicationKind = &ApplicationKind {
    kind: "ManifestWorkReplicaSet",
    api_version: "work.open-cluster-management.io/v1alpha1",
    hub: HUB,
    intent_kinds: &[REPLICA_SETS],
};

pub const WORKS: HubKind = &KindSpec {
    names: Names { group: WORK_GROUP, version: "v1", kind: "ManifestWork", plural: "manifestworks" },
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    metadata_only: false,
    if_missing: "no cluster has a report",
    reduce: |object, pool| {
        hubs::Change::Work(
            Source::Ocm,
            unless_deleting(object).and_then(|object| work::read(object, pool)).map(Into::into),
        )
    },
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names { group: CLUSTER_GROUP, version: "v1", kind: "ManagedCluster", plural: "managedclusters" },
    hub: Some(HUB),
    role: Role::Cluster,
    selector: "",
    metadata_only: false,
    if_missing: "every cluster is Unknown",
    reduce: |object, _| {
        hubs::Change::Cluster(
            HUB,
            object.map(|object| rollup::cluster(object, "ManagedClusterConditionAvailable").into()),
        )
    },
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
    metadata_only: false,
    if_missing: "an old template, or a cluster with no work yet, goes unseen",
    reduce: |object, _| hubs::Change::Ocm(Change::ReplicaSet(object.map(ReplicaSet::of))),
};
