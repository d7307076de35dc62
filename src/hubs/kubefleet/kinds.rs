//! What is watched on KubeFleet.

use crate::{
    api::{
        names::Names,
        object::{Key, Labels},
    },
    engine::{Application, ApplicationKind, Form, HubId, HubKind, KindSpec, Naming, Role},
};

pub const HUB: HubId = HubId("KubeFleet");
/// A cluster's works are in the namespace of this prefix and its name.
pub const NAMESPACE_PREFIX: &str = "fleet-member-";
pub const PLACEMENT_LABEL: &str = "kubernetes-fleet.io/parent-CRP";
const API_VERSION: &str = "placement.kubernetes-fleet.io/v1beta1";

/// KubeFleet's v1 lacks the back-reported status and most namespaced kinds.
const fn placement_api(kind: &'static str, plural: &'static str) -> Names<'static> {
    Names { group: "placement.kubernetes-fleet.io", version: "v1beta1", kind, plural }
}

pub const CLUSTER_PLACEMENT: &ApplicationKind = &ApplicationKind {
    kind: "ClusterResourcePlacement",
    api_version: API_VERSION,
    short_name: "crp",
    is_namespaced: false,
    hub: HUB,
    intent_kinds: &[CLUSTER_PLACEMENTS, CLUSTER_BINDINGS, CLUSTER_SNAPSHOTS, CLUSTER_RUNS],
    naming: Naming::AfterShortName,
    reconciler: None,
};
pub const PLACEMENT: &ApplicationKind = &ApplicationKind {
    kind: "ResourcePlacement",
    api_version: API_VERSION,
    short_name: "rp",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[PLACEMENTS, BINDINGS, SNAPSHOTS, RUNS],
    naming: Naming::AfterShortName,
    reconciler: None,
};

pub const WORKS: HubKind = &KindSpec {
    names: placement_api("Work", "works"),
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Whole,
    if_missing: "no cluster has a report",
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
    form: Form::Whole,
    if_missing: "every cluster is Unknown",
};

/// A snapshot repeats every manifest, Secrets included, and only its metadata is needed.
pub const CLUSTER_SNAPSHOTS: HubKind = &KindSpec {
    names: placement_api("ClusterResourceSnapshot", "clusterresourcesnapshots"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "kubernetes-fleet.io/is-latest-snapshot=true",
    form: Form::Metadata,
    if_missing: "a rollout that has reached no cluster goes unseen",
};

pub const SNAPSHOTS: HubKind =
    &KindSpec { names: placement_api("ResourceSnapshot", "resourcesnapshots"), ..*CLUSTER_SNAPSHOTS };

pub const CLUSTER_PLACEMENTS: HubKind = &KindSpec {
    names: placement_api("ClusterResourcePlacement", "clusterresourceplacements"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "a placement that found too few clusters goes unseen",
};

pub const PLACEMENTS: HubKind =
    &KindSpec { names: placement_api("ResourcePlacement", "resourceplacements"), ..*CLUSTER_PLACEMENTS };

pub const CLUSTER_BINDINGS: HubKind = &KindSpec {
    names: placement_api("ClusterResourceBinding", "clusterresourcebindings"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "an override that failed, or has not been rolled out, goes unseen",
};

pub const BINDINGS: HubKind =
    &KindSpec { names: placement_api("ResourceBinding", "resourcebindings"), ..*CLUSTER_BINDINGS };

pub const CLUSTER_RUNS: HubKind = &KindSpec {
    names: placement_api("ClusterStagedUpdateRun", "clusterstagedupdateruns"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "a staged run that has not finished goes unseen",
};

pub const RUNS: HubKind = &KindSpec { names: placement_api("StagedUpdateRun", "stagedupdateruns"), ..*CLUSTER_RUNS };

pub fn label<'a>(labels: &'a Labels, name: &str) -> Option<&'a str> {
    labels.get(&format!("kubernetes-fleet.io/{name}")).map(String::as_str)
}

pub fn placement_at(key: &Key) -> Application {
    let kind = if key.namespace.is_empty() { CLUSTER_PLACEMENT } else { PLACEMENT };
    Application { kind, key: key.clone() }
}
