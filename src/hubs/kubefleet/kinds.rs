//! What is watched on KubeFleet.

use super::{Binding, Change, Placement, Run, Snapshot, cluster, work};
use crate::{
    api::{gate::Source, names::Names},
    hubs::{self, ApplicationKind, Hub, HubKind, KindSpec, Role, kinds::unless_deleting},
};

pub const ALL: &[HubKind] = &[
    WORKS,
    CLUSTERS,
    CLUSTER_PLACEMENTS,
    PLACEMENTS,
    CLUSTER_BINDINGS,
    BINDINGS,
    CLUSTER_SNAPSHOTS,
    SNAPSHOTS,
    CLUSTER_RUNS,
    RUNS,
];

const HUB: Hub = Hub::Works(Source::KubeFleet);
const API_VERSION: &str = "placement.kubernetes-fleet.io/v1beta1";

/// KubeFleet's v1 lacks the back-reported status and most namespaced kinds.
const fn placement_api(kind: &'static str, plural: &'static str) -> Names {
    Names { group: "placement.kubernetes-fleet.io", version: "v1beta1", kind, plural }
}

pub const CLUSTER_PLACEMENT: &ApplicationKind = &ApplicationKind {
    kind: "ClusterResourcePlacement",
    api_version: API_VERSION,
    short_name: "crp",
    is_namespaced: false,
    hub: HUB,
    intent_kinds: &[CLUSTER_PLACEMENTS, CLUSTER_BINDINGS, CLUSTER_SNAPSHOTS, CLUSTER_RUNS],
};
pub const PLACEMENT: &ApplicationKind = &ApplicationKind {
    kind: "ResourcePlacement",
    api_version: API_VERSION,
    short_name: "rp",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[PLACEMENTS, BINDINGS, SNAPSHOTS, RUNS],
};

pub const WORKS: HubKind = &KindSpec {
    names: placement_api("Work", "works"),
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    metadata_only: false,
    if_missing: "no cluster has a report",
    reduce: |object, pool| {
        hubs::Change::Work(
            Source::KubeFleet,
            unless_deleting(object).and_then(|object| work::read(object, pool)).map(Into::into),
        )
    },
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names {
        group: "cluster.kubernetes-fleet.io",
        version: "v1beta1",
        kind: "MemberCluster",
        plural: "memberclusters",
    },
    hub: Some(HUB),
    role: Role::Cluster,
    selector: "",
    metadata_only: false,
    if_missing: "every cluster is Unknown",
    reduce: |object, _| hubs::Change::Cluster(HUB, object.map(cluster::read).map(Box::new)),
};

/// A snapshot repeats every manifest, Secrets included, and only its metadata is needed.
pub const CLUSTER_SNAPSHOTS: HubKind = &KindSpec {
    names: placement_api("ClusterResourceSnapshot", "clusterresourcesnapshots"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "kubernetes-fleet.io/is-latest-snapshot=true",
    metadata_only: true,
    if_missing: "a rollout that has reached no cluster goes unseen",
    reduce: |object, _| hubs::Change::KubeFleet(Change::Snapshot(object.and_then(Snapshot::of))),
};

pub const SNAPSHOTS: HubKind =
    &KindSpec { names: placement_api("ResourceSnapshot", "resourcesnapshots"), ..*CLUSTER_SNAPSHOTS };

pub const CLUSTER_PLACEMENTS: HubKind = &KindSpec {
    names: placement_api("ClusterResourcePlacement", "clusterresourceplacements"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    metadata_only: false,
    if_missing: "a placement that found too few clusters goes unseen",
    reduce: |object, _| hubs::Change::KubeFleet(Change::Placement(object.map(Placement::of).map(Box::new))),
};

pub const PLACEMENTS: HubKind =
    &KindSpec { names: placement_api("ResourcePlacement", "resourceplacements"), ..*CLUSTER_PLACEMENTS };

pub const CLUSTER_BINDINGS: HubKind = &KindSpec {
    names: placement_api("ClusterResourceBinding", "clusterresourcebindings"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    metadata_only: false,
    if_missing: "an override that failed, or has not been rolled out, goes unseen",
    reduce: |object, _| hubs::Change::KubeFleet(Change::Binding(object.and_then(Binding::of))),
};

pub const BINDINGS: HubKind =
    &KindSpec { names: placement_api("ResourceBinding", "resourcebindings"), ..*CLUSTER_BINDINGS };

pub const CLUSTER_RUNS: HubKind = &KindSpec {
    names: placement_api("ClusterStagedUpdateRun", "clusterstagedupdateruns"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    metadata_only: false,
    if_missing: "a staged run that has not finished goes unseen",
    reduce: |object, _| hubs::Change::KubeFleet(Change::Run(unless_deleting(object).map(Run::of))),
};

pub const RUNS: HubKind = &KindSpec { names: placement_api("StagedUpdateRun", "stagedupdateruns"), ..*CLUSTER_RUNS };
