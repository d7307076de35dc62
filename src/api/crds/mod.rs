//! The CRDs that statusfold needs, as JSON: a live CRD may hold fields that our types do not know.

mod extension;
mod stand_ins;

use kube::CustomResourceExt;
use serde_json::{Value, json};

pub use self::{
    extension::{extend, extension_patch, upgrade_patch},
    stand_ins::stand_ins,
};
use super::{json::Json, rollup::StatusRollup, rule::HealthRule};

const STATUS_SCHEMA: &str = "/schema/openAPIV3Schema/properties/status";

/// HealthRule and StatusRollup.
pub fn ours() -> [Value; 2] {
    let mut rollup = generated::<StatusRollup>();
    if let Some(columns) = rollup.pointer_mut("/spec/versions/0/additionalPrinterColumns").and_then(Value::as_array_mut)
    {
        columns.extend(status_columns());
        columns.push(age_column());
    }
    [generated::<HealthRule>(), rollup]
}

pub fn name_of(crd: &Value) -> &str {
    crd["metadata"]["name"].text()
}

fn generated<K: CustomResourceExt>() -> Value {
    let mut crd = json!(K::crd());
    if let Some(status) = crd.pointer_mut(&format!("/spec/versions/0{STATUS_SCHEMA}")) {
        plain(status);
        // Both are needed, or Helm and Flux pass on an object that no controller has seen.
        status["default"] = json!({"observedGeneration": -1});
        status["properties"]["observedGeneration"]["default"] = json!(-1);
    }
    crd
}

/// Drops what serde's defaults and `Option` put into a schema: the server must store what we send, no more.
fn plain(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.remove("default");
    schema.remove("nullable");
    if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut) {
        values.retain(|value| !value.is_null());
    }
    schema.get_mut("items").into_iter().for_each(plain);
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(|properties| properties.values_mut()).for_each(plain);
}

fn status_columns() -> [Value; 3] {
    let message = ".status.conditions[?(@.type==\"Ready\")].message";
    [
        json!({"name": "READY", "type": "string", "jsonPath": ".status.summary.ready"}),
        json!({"name": "HEALTH", "type": "string", "jsonPath": ".status.summary.health"}),
        json!({"name": "MESSAGE", "type": "string", "jsonPath": message, "priority": 1}),
    ]
}

fn age_column() -> Value {
    json!({"name": "AGE", "type": "date", "jsonPath": ".metadata.creationTimestamp"})
}

#[cfg(test)]
mod tests;
