//! What is watched on Clusternet.

use std::time::Duration;

use serde_json::Value;

use crate::{
    api::{json::Json, names::Names, object::Key, status::ResourceId},
    engine::{
        Application, ApplicationKind, Form, HubId, HubKind, KindSpec, Naming, Rate, Reconciler, Role, Runs, Target,
        Windows,
    },
};

pub const HUB: HubId = HubId("Clusternet");

/// Lets a shard ask the server for its own Descriptions and HelmReleases only.
pub const NAMESPACE_LABEL: &str = "apps.clusternet.io/subs.namespace";

pub const OWNER_LABEL: &str = "apps.clusternet.io/subs.uid";
/// A Manifest is found by labels that start with this.
pub const CONFIG_LABEL: &str = "apps.clusternet.io/config.";
/// The agent reports only on objects with this label.
pub const CREATOR_LABEL: &str = "clusternet.io/created-by";

const fn apps(kind: &'static str, plural: &'static str) -> Names<'static> {
    Names { group: "apps.clusternet.io", version: "v1alpha1", kind, plural }
}

pub const SUBSCRIPTION: &ApplicationKind = &ApplicationKind {
    kind: "Subscription",
    api_version: "apps.clusternet.io/v1alpha1",
    short_name: "sub",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[],
    naming: Naming::Bare,
    reconciler: Some(SUBSCRIPTION_RECONCILER),
};

pub const SUBSCRIPTIONS: HubKind = &KindSpec {
    names: apps("Subscription", "subscriptions"),
    hub: Some(HUB),
    role: Role::Subject,
    selector: "",
    form: Form::Whole,
    if_missing: "no Subscription is folded",
};

pub const DESCRIPTIONS: HubKind = &KindSpec {
    names: apps("Description", "descriptions"),
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Whole,
    if_missing: "no cluster has a report",
};

pub const RELEASES: HubKind = &KindSpec {
    names: apps("HelmRelease", "helmreleases"),
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Whole,
    if_missing: "Helm feeds are Progressing",
};

pub const MANIFESTS: HubKind = &KindSpec {
    names: apps("Manifest", "manifests"),
    hub: Some(HUB),
    role: Role::Workload,
    selector: "",
    form: Form::Whole,
    if_missing: "a cluster that still runs an old template cannot be told from one that is current",
};

pub const LOCALIZATIONS: HubKind = &KindSpec {
    names: apps("Localization", "localizations"),
    hub: Some(HUB),
    role: Role::Override,
    selector: "",
    form: Form::Whole,
    if_missing: "a copy that an override changed reads as not yet sent",
};

pub const GLOBALIZATIONS: HubKind = &KindSpec { names: apps("Globalization", "globalizations"), ..*LOCALIZATIONS };

pub const CHARTS: HubKind = &KindSpec {
    names: apps("HelmChart", "helmcharts"),
    hub: Some(HUB),
    role: Role::Intent,
    selector: "",
    form: Form::Whole,
    if_missing: "a release that has not followed its chart goes unseen",
};

pub const CLUSTERS: HubKind = &KindSpec {
    names: Names {
        group: "clusters.clusternet.io",
        version: "v1beta1",
        kind: "ManagedCluster",
        plural: "managedclusters",
    },
    hub: Some(HUB),
    role: Role::Cluster,
    selector: "",
    form: Form::Whole,
    if_missing: "every cluster is Unknown",
};

pub const ESSENTIAL: [HubKind; 7] =
    [SUBSCRIPTIONS, DESCRIPTIONS, RELEASES, MANIFESTS, LOCALIZATIONS, GLOBALIZATIONS, CLUSTERS];

/// Its queue has the keys of Subscriptions. It predicts what their Descriptions should contain.
pub const DESCRIPTION_RECONCILER: &Reconciler = &Reconciler {
    name: "descriptions",
    kind: DESCRIPTIONS,
    runs: Runs::Always,
    rate: Rate::OF_STATUSES,
    if_overwritten: "",
};

pub const SUBSCRIPTION_RECONCILER: &Reconciler = &Reconciler {
    name: "subscriptions",
    kind: SUBSCRIPTIONS,
    runs: Runs::ToFold,
    rate: Rate::OF_STATUSES,
    if_overwritten: "It is most likely Clusternet's own aggregator: remove the label apps.clusternet.io/subs.name from \
                     Descriptions (Clusternet v0.17 or later). ",
};

pub const WORKLOAD_RECONCILER: &Reconciler = &Reconciler {
    name: "workloads",
    kind: MANIFESTS,
    runs: Runs::ToWrite,
    // Slower, since each write makes Clusternet render again.
    rate: Rate {
        windows: Windows { usual: Duration::from_secs(1), in_a_storm: Duration::from_secs(10) },
        between_writes: Duration::from_secs(3),
        // Lets the Subscription's write have the API server first.
        delay: Duration::from_millis(100),
        writes_in_flight: 2,
    },
    if_overwritten: "",
};

pub fn subscription_at(key: &Key) -> Application {
    Application { kind: SUBSCRIPTION, key: key.clone() }
}

pub fn subscription_target(key: &Key) -> Target {
    Target::Application(subscription_at(key))
}

pub fn workload_target(manifest: &Key) -> Target {
    Target::Object(WORKLOAD_RECONCILER, manifest.clone())
}

/// Only the form with hyphens, which is the one that Kubernetes writes.
pub fn is_a_uid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

pub fn feed_id(feed: &Value) -> ResourceId {
    ResourceId::new(feed["apiVersion"].text(), feed["kind"].text(), feed["namespace"].text(), feed["name"].text())
}

pub fn chart_id(key: &Key) -> ResourceId {
    ResourceId::new(&CHARTS.names.api_version(), CHARTS.names.kind, &key.namespace, &key.name)
}
