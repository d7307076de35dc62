//! Stand-ins for Clusternet's CRDs, for hubs that have none. They accept any spec, and hold
//! a Subscription's status to the same shape and limits as Clusternet does.

use serde_json::{Map, Value, json};

use crate::{
    api::{crds::age_column, names::Names},
    hubs::{HubKind, KindSpec, clusternet::kinds::*},
};

pub const STAND_IN_LABEL: &str = "statusfold.io/stand-in";

/// The first of these CRDs that belongs to another hub, or whose short name in `kubectl` a stand-in would take.
pub fn objection_to_stand_ins(crds: &[String]) -> Option<&String> {
    crds.iter().find(|name| {
        let (plural, group) = name.split_once('.').unwrap_or_default();
        let is_of_another_hub = KindSpec::all().any(|kind| kind.source().is_some() && kind.names.group == group);
        is_of_another_hub
            || ALL.iter().any(|kind| *kind != CHARTS && kind.names.plural == plural && kind.names.group != group)
    })
}

/// Unextended, as Clusternet would install them. The Subscription's comes first.
pub fn stand_ins() -> Vec<Value> {
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let with_status = json!({"spec": anything, "status": anything});
    vec![
        stand_in(SUBSCRIPTIONS, json!({"spec": anything, "status": subscription_status()})),
        stand_in(DESCRIPTIONS, with_status.clone()),
        stand_in(RELEASES, with_status.clone()),
        stand_in(MANIFESTS, json!({"template": anything})),
        stand_in(LOCALIZATIONS, json!({"spec": anything})),
        stand_in(GLOBALIZATIONS, json!({"spec": anything})),
        stand_in(CLUSTERS, with_status),
    ]
}

fn stand_in(hub_kind: HubKind, properties: Value) -> Value {
    let Names { group, version, kind, plural } = hub_kind.names;
    let subresources = if properties["status"].is_null() { json!({}) } else { json!({"status": {}}) };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": hub_kind.to_string(), "labels": {STAND_IN_LABEL: "true"}},
        "spec": {
            "group": group,
            "scope": if hub_kind == GLOBALIZATIONS { "Cluster" } else { "Namespaced" },
            "names": {"kind": kind, "plural": plural, "categories": ["clusternet"]},
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": subresources,
                "additionalPrinterColumns": [age_column()],
                "schema": {"openAPIV3Schema": object(properties)},
            }],
        },
    })
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn array(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn subscription_status() -> Value {
    let [string, boolean, integer] = ["string", "boolean", "integer"].map(|name| json!({"type": name}));
    let [int32, int64] = ["int32", "int64"].map(|format| json!({"type": "integer", "format": format}));
    let names = "replicas updatedReplicas currentReplicas readyReplicas availableReplicas unavailableReplicas active succeeded failed";
    let mut counters: Map<String, Value> = names.split(' ').map(|name| (name.to_owned(), int32.clone())).collect();
    counters.insert("observedGeneration".into(), int64.clone());
    let counters = object(counters.into());
    let row = object(json!({
        "clusterId": {"type": "string", "pattern": "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"},
        "clusterName": {"type": "string", "maxLength": 30, "pattern": "[a-z0-9]"},
        "available": boolean,
        "replicaStatus": counters,
    }));
    let feed = object(json!({
        "apiVersion": string,
        "kind": string,
        "namespace": string,
        "name": string,
        "feedStatusSummary": object(json!({"available": boolean, "replicaStatus": counters})),
        "feedStatusDetails": array(row),
    }));
    object(json!({
        "bindingClusters": array(string),
        "replicas": {"type": "object", "additionalProperties": array(int32)},
        "specHash": int64,
        "desiredReleases": integer,
        "completedReleases": integer,
        "aggregatedStatuses": array(feed),
    }))
}
