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

const READY_CONDITION: &str = r#".status.conditions[?(@.type=="Ready")]"#;
const STATUS_SCHEMA: &str = "/schema/openAPIV3Schema/properties/status";

/// HealthRule and StatusRollup.
pub fn ours() -> [Value; 2] {
    let with_columns = |mut crd: Value, mut columns: Vec<Value>| {
        columns.push(age_column());
        crd["spec"]["versions"][0]["additionalPrinterColumns"] = columns.into();
        crd
    };
    let rule_columns = vec![
        column("GROUP", ".spec.group"),
        column("KIND", ".spec.kind"),
        column("READY", &format!("{READY_CONDITION}.status")),
    ];
    let rollup_columns = [column("SOURCE", ".spec.source")].into_iter().chain(status_columns()).collect();
    [with_columns(generated::<HealthRule>(), rule_columns), with_columns(generated::<StatusRollup>(), rollup_columns)]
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

fn column(name: &str, path: &str) -> Value {
    json!({"name": name, "type": "string", "jsonPath": path})
}

fn status_columns() -> [Value; 3] {
    let mut message = column("MESSAGE", &format!("{READY_CONDITION}.message"));
    message["priority"] = json!(1);
    [column("READY", ".status.summary.ready"), column("HEALTH", ".status.summary.health"), message]
}

fn age_column() -> Value {
    json!({"name": "AGE", "type": "date", "jsonPath": ".metadata.creationTimestamp"})
}

#[cfg(test)]
mod tests;
