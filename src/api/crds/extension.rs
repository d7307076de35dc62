//! Extends Clusternet's Subscription CRD. Replacing it could prune users' specs, so we only add.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinitionVersion;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{STATUS_SCHEMA, age_column, generated, status_columns};
use crate::api::{json::Json, rollup::StatusRollup};

/// Adds our status fields, defaults and columns to every version that lacks them.
pub fn extend(crd: &mut Value) {
    for addition in extension_patch(crd) {
        let Some((parent, last)) = addition["path"].text().rsplit_once('/') else { continue };
        let value = addition["value"].clone();
        match crd.pointer_mut(parent) {
            Some(Value::Object(members)) => drop(members.insert(last.to_owned(), value)),
            Some(Value::Array(items)) => items.insert(last.parse().unwrap_or(items.len()), value),
            _ => {}
        }
    }
}

/// The JSON Patch that extends `crd`: `add` operations on absent paths only. Empty once it is extended.
pub fn extension_patch(crd: &Value) -> Vec<Value> {
    let wanted = subscription_status_schema();
    let mut patch = Vec::new();
    for (index, version) in crd["spec"]["versions"].items().iter().enumerate() {
        let path = format!("/spec/versions/{index}");
        add_missing(version.pointer(STATUS_SCHEMA), &wanted, &format!("{path}{STATUS_SCHEMA}"), &mut patch);
        add_columns(&version["additionalPrinterColumns"], &format!("{path}/additionalPrinterColumns"), &mut patch);
    }
    patch
}

/// The JSON Patch that replaces the schema and columns of one of our own CRDs. Empty once it is up to date.
pub fn upgrade_patch(live: &Value, wanted: &Value) -> Vec<Value> {
    // The server stores `0.0` as `0` and leaves out what is empty. The typed form has one spelling for each.
    let typed = |crd: &Value| Vec::<CustomResourceDefinitionVersion>::deserialize(&crd["spec"]["versions"]).ok();
    let short_names = |crd: &Value| crd["spec"]["names"]["shortNames"].items().to_vec();
    let mut patch = Vec::new();
    if typed(live) != typed(wanted) {
        patch.push(add("/spec/versions", &wanted["spec"]["versions"]));
    }
    if short_names(live) != short_names(wanted) {
        patch.push(add("/spec/names/shortNames", &short_names(wanted).into()));
    }
    patch
}

fn subscription_status_schema() -> Value {
    let mut schema =
        generated::<StatusRollup>()["spec"]["versions"][0].pointer(STATUS_SCHEMA).cloned().unwrap_or_default();
    let row = "/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties";
    for (parent, rollup_only) in [("/properties", "knownClusters"), (row, "drift")] {
        schema.pointer_mut(parent).and_then(Value::as_object_mut).map(|fields| fields.remove(rollup_only));
    }
    schema
}

fn add(path: &str, value: &Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}

fn add_missing(live: Option<&Value>, wanted: &Value, path: &str, patch: &mut Vec<Value>) {
    let Some(live) = live else {
        return patch.push(add(path, wanted));
    };
    if let (None, Some(default)) = (live.get("default"), wanted.get("default")) {
        patch.push(add(&format!("{path}/default"), default));
    }
    if let Some(items) = wanted.get("items") {
        add_missing(live.get("items"), items, &format!("{path}/items"), patch);
    }
    match (live.get("properties"), wanted["properties"].as_object().filter(|fields| !fields.is_empty())) {
        (None, Some(_)) => patch.push(add(&format!("{path}/properties"), &wanted["properties"])),
        (Some(present), Some(fields)) => {
            for (name, field) in fields {
                add_missing(present.get(name), field, &format!("{path}/properties/{name}"), patch);
            }
        }
        (_, None) => {}
    }
}

fn add_columns(live: &Value, path: &str, patch: &mut Vec<Value>) {
    let mut columns = live.items().to_vec();
    if columns.is_empty() {
        // Declaring any column turns off the server's own AGE.
        columns.push(age_column());
        patch.push(add(path, &json!(columns)));
    }
    let position = columns.iter().position(|c| c["type"] == "date").unwrap_or(columns.len());
    let missing = status_columns().into_iter().filter(|ours| columns.iter().all(|c| c["jsonPath"] != ours["jsonPath"]));
    for (offset, column) in missing.enumerate() {
        patch.push(add(&format!("{path}/{}", position + offset), &column));
    }
}
