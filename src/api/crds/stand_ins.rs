//! Stand-ins for Clusternet's CRDs, for hubs that have none. They accept any spec, and hold
//! a Subscription's status to the same shape and limits as Clusternet does.

use serde_json::{Map, Value, json};

use super::age_column;
use crate::api::kinds::{HubKind, Names};

/// Unextended, as Clusternet would install them.
pub fn stand_ins() -> [Value; 7] {
    HubKind::CLUSTERNET.map(stand_in)
}

fn stand_in(hub_kind: HubKind) -> Value {
    let Names { group, version, kind, plural } = hub_kind.names();
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let properties = match hub_kind {
        HubKind::Subscription => json!({"spec": anything, "status": subscription_status()}),
        HubKind::Manifest => json!({"template": anything}),
        HubKind::Localization | HubKind::Globalization => json!({"spec": anything}),
        _ => json!({"spec": anything, "status": anything}),
    };
    let subresources = if properties["status"].is_null() { json!({}) } else { json!({"status": {}}) };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": hub_kind.to_string(), "labels": {"statusfold.io/stand-in": "true"}},
        "spec": {
            "group": group,
            "scope": if hub_kind == HubKind::Globalization { "Cluster" } else { "Namespaced" },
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
