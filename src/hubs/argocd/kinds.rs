//! What is watched on Argo CD.

use crate::{
    api::names::Names,
    engine::{ApplicationKind, Form, HubId, HubKind, KindSpec, Naming, Role},
};

pub const HUB: HubId = HubId("Argo CD");
pub const API_VERSION: &str = "argoproj.io/v1alpha1";

pub const SET: &ApplicationKind = &ApplicationKind {
    kind: "ApplicationSet",
    api_version: API_VERSION,
    short_name: "appset",
    is_namespaced: true,
    hub: HUB,
    intent_kinds: &[SETS],
    naming: Naming::AfterShortName,
    reconciler: None,
};
/// One that no set owns.
pub const APPLICATION: &ApplicationKind =
    &ApplicationKind { kind: "Application", short_name: "app", intent_kinds: &[], ..*SET };

pub const APPLICATIONS: HubKind = &KindSpec {
    names: Names { group: "argoproj.io", version: "v1alpha1", kind: "Application", plural: "applications" },
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Whole,
    if_missing: "no cluster has a report",
};
pub const SETS: HubKind = &KindSpec {
    names: Names { kind: "ApplicationSet", plural: "applicationsets", ..APPLICATIONS.names },
    role: Role::Intent,
    if_missing: "a generator's error, or an edit that has not reached the Applications, goes unseen",
    ..*APPLICATIONS
};
pub const SETTINGS: HubKind = &KindSpec {
    names: Names { group: "", version: "v1", kind: "ConfigMap", plural: "configmaps" },
    role: Role::Settings("argocd-cm"),
    selector: "app.kubernetes.io/part-of=argocd",
    if_missing: "your own health checks go unseen",
    ..*APPLICATIONS
};
/// The right to list these would give away every member's credentials.
pub const CLUSTER_SECRETS: HubKind = &KindSpec {
    names: Names { kind: "Secret", plural: "secrets", ..SETTINGS.names },
    role: Role::SavedOnly,
    selector: "argocd.argoproj.io/secret-type=cluster",
    if_missing: "a cluster that has no Application yet goes unseen",
    ..*APPLICATIONS
};
