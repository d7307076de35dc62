//! What is watched on Clusternet.

use super::{Change, Chart, Description, Manifest, Override, Release, Subscription, cluster};
use crate::{
    api::names::Names,
    hubs::{self, ApplicationKind, Hub, HubKind, KindSpec, Role, kinds::unless_deleting},
};

pub const ALL: &[HubKind] =
    &[SUBSCRIPTIONS, DESCRIPTIONS, RELEASES, MANIFESTS, LOCALIZATIONS, GLOBALIZATIONS, CLUSTERS, CHARTS];

const HUB: Option<Hub> = Some(Hub::Clusternet);

const fn apps(kind: &'static str, plural: &'static str) -> Names {
    Names { group: "apps.clusternet.io", version: "v1alpha1", kind, plural }
}

pub const SUBSCRIPTION: &ApplicationKind = &ApplicationKind {
    kind: "Subscription",
    api_version: "apps.clusternet.io/v1alpha1",
    short_name: "sub",
    is_namespaced: true,
    hub: Hub::Clusternet,
    intent_kinds: &[],
};

pub const SUBSCRIPTIONS: HubKind = &KindSpec {
    names: apps("Subscription", "subscriptions"),
    hub: HUB,
    role: Role::Subject,
    selector: "",
    metadata_only: false,
    if_missing: "no Subscription is folded",
    reduce: |object, _| Change::Subscription(object.map(Subscription::of).map(Box::new)).into(),
};

pub const DESCRIPTIONS: HubKind = &KindSpec {
    names: apps("Description", "descriptions"),
    hub: HUB,
    role: Role::Report,
    selector: "",
    metadata_only: false,
    if_missing: "no cluster has a report",
    reduce: |object, pool| {
        Change::Description(unless_deleting(object).and_then(|object| Description::of(object, pool))).into()
    },
};

pub const RELEASES: HubKind = &KindSpec {
    names: apps("HelmRelease", "helmreleases"),
    hub: HUB,
    role: Role::Report,
    selector: "",
    metadata_only: false,
    if_missing: "Helm feeds are Progressing",
    reduce: |object, pool| Change::Release(unless_deleting(object).and_then(|object| Release::of(object, pool))).into(),
};

pub const MANIFESTS: HubKind = &KindSpec {
    names: apps("Manifest", "manifests"),
    hub: HUB,
    role: Role::Workload,
    selector: "",
    metadata_only: false,
    if_missing: "a cluster that still runs an old template cannot be told from one that is current",
    reduce: |object, _| Change::Manifest(object.and_then(Manifest::of).map(Box::new)).into(),
};

pub const LOCALIZATIONS: HubKind = &KindSpec {
    names: apps("Localization", "localizations"),
    hub: HUB,
    role: Role::Override,
    // Those that Clusternet makes itself only carry the shares that the Subscription has too.
    selector: "clusternet.io/created-by!=clusternet-controller-manager",
    metadata_only: false,
    if_missing: "a copy that an override changed reads as not yet sent",
    reduce: |object, _| Change::Override(unless_deleting(object).and_then(Override::of).map(Box::new)).into(),
};

pub const GLOBALIZATIONS: HubKind = &KindSpec { names: apps("Globalization", "globalizations"), ..*LOCALIZATIONS };

pub const CHARTS: HubKind = &KindSpec {
    names: apps("HelmChart", "helmcharts"),
    hub: HUB,
    role: Role::Intent,
    selector: "",
    metadata_only: false,
    if_missing: "a release that has not followed its chart goes unseen",
    reduce: |object, _| Change::Chart(object.map(Chart::of).map(Box::new)).into(),
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names {
        group: "clusters.clusternet.io",
        version: "v1beta1",
        kind: "ManagedCluster",
        plural: "managedclusters",
    },
    hub: HUB,
    role: Role::Cluster,
    selector: "",
    metadata_only: false,
    if_missing: "every cluster is Unknown",
    reduce: |object, _| hubs::Change::Cluster(Hub::Clusternet, object.map(cluster::read).map(Box::new)),
};
