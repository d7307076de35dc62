//! What is watched on Karmada.

use super::work;
use crate::{
    api::{names::Names, rollup::Source},
    hubs::{self, Hub, HubKind, KindSpec, Role, kinds::unless_deleting, rollup},
};

pub const ALL: &[HubKind] = &[WORKS, CLUSTERS];

const HUB: Hub = Hub::Works(Source::Karmada);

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
    reduce: |object, _| hubs::Change::Cluster(HUB, object.map(|object| rollup::cluster(object, "Ready").into())),
};
