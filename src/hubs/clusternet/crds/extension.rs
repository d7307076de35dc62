//! Extends Clusternet's Subscription CRD. Replacing it could prune users' specs, so we only add.

use serde_json::{Value, json};

use crate::api::{
    crds::{STATUS_SCHEMA, add, age_column, generated, status_columns},
    gate::StatusRollup,
    json::Json,
};

/// `extension_patch` of the CRD as Clusternet installs it, in YAML.
pub const STOCK_EXTENSION: &str = include_str!("../../../../crds/extension/subscriptions.patch.yaml");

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

fn subscription_status_schema() -> Value {
    let mut schema =
        generated::<StatusRollup>()["spec"]["versions"][0].pointer(STATUS_SCHEMA).cloned().unwrap_or_default();
    let row = "/properties/aggregatedStatuses/items/properties/feedStatusDetails/items/properties";
    for (parent, rollup_only) in
        [("/properties", "knownClusters"), ("/properties", "revision"), ("/properties", "history"), (row, "drift")]
    {
        if let Some(Value::Object(fields)) = schema.pointer_mut(parent) {
            fields.remove(rollup_only);
        }
    }
    schema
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
    let Some(fields) = wanted["properties"].as_object().filter(|fields| !fields.is_empty()) else { return };
    let Some(present) = live.get("properties") else {
        return patch.push(add(&format!("{path}/properties"), &wanted["properties"]));
    };
    for (name, field) in fields {
        add_missing(present.get(name), field, &format!("{path}/properties/{name}"), patch);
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
