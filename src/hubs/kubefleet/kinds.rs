//! What is watched on KubeFleet.

use super::{Change, cluster, snapshot, work};
use crate::{
    api::{names::Names, rollup::Source},
    hubs::{self, ApplicationKind, Hub, HubKind, KindSpec, Role, kinds::unless_deleting},
};

pub const ALL: &[HubKind] = &[WORKS, CLUSTERS, CLUSTER_SNAPSHOTS, SNAPSHOTS];

const HUB: Hub = Hub::Works(Source::KubeFleet);
const API_VERSION: &str = "placement.kubernetes-fleet.io/v1beta1";

/// KubeFleet's v1 lacks the back-reported status and most namespaced kinds.
const fn placement_api(kind: &'static str, plural: &'static str) -> Names {
    Names { group: "placement.kubernetes-fleet.io", version: "v1beta1", kind, plural }
}

pub const CLUSTER_PLACEMENT: &ApplicationKind = &ApplicationKind {
    kind: "ClusterResourcePlacement",
    api_version: API_VERSION,
    hub: HUB,
    intent_kinds: &[CLUSTER_SNAPSHOTS],
};
pub const PLACEMENT: &ApplicationKind =
    &ApplicationKind { kind: "ResourcePlacement", api_version: API_VERSION, hub: HUB, intent_kinds: &[SNAPSHOTS] };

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
    reduce: |object, _| hubs::Change::KubeFleet(Change::Snapshot(object.and_then(snapshot))),
};

pub const SNAPSHOTS: HubKind =
    &KindSpec { names: placement_api("ResourceSnapshot", "resourcesnapshots"), ..*CLUSTER_SNAPSHOTS };
