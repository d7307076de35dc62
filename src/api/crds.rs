//! statusfold's own CRDs, generated from its types.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinitionVersion;
use kube::CustomResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    gate::{StatusGate, StatusRollup},
    json::Json,
    rule::HealthRule,
};

const READY_CONDITION: &str = r#".status.conditions[?(@.type=="Ready")]"#;
pub const STATUS_SCHEMA: &str = "/schema/openAPIV3Schema/properties/status";

/// HealthRule, StatusRollup and StatusGate.
pub fn ours() -> [Value; 3] {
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
    let gate_columns = |first: [Value; 2]| {
        let since =
            json!({"name": "SINCE", "type": "date", "jsonPath": format!("{READY_CONDITION}.lastTransitionTime")});
        first.into_iter().chain(status_columns()).chain([column("REVISION", ".status.revision"), since]).collect()
    };
    let target = column("TARGET", ".spec.targetRef.name");
    [
        with_columns(generated::<HealthRule>(), rule_columns),
        with_columns(
            generated::<StatusRollup>(),
            gate_columns([column("SOURCE", ".spec.source"), wide(target.clone())]),
        ),
        with_columns(generated::<StatusGate>(), gate_columns([column("KIND", ".spec.targetRef.kind"), target])),
    ]
}

pub fn name_of(crd: &Value) -> &str {
    crd["metadata"]["name"].text()
}

pub fn generated<K: CustomResourceExt>() -> Value {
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
    if let Some(items) = schema.get_mut("items") {
        plain(items);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(plain);
    }
}

fn column(name: &str, path: &str) -> Value {
    json!({"name": name, "type": "string", "jsonPath": path})
}

/// Shown only with `-o wide`.
fn wide(mut column: Value) -> Value {
    column["priority"] = json!(1);
    column
}

pub fn status_columns() -> [Value; 4] {
    [
        column("READY", ".status.summary.ready"),
        column("HEALTH", ".status.summary.health"),
        wide(column("IMAGE", ".status.aggregatedStatuses[*].feedStatusSummary.versions[*].images[*]")),
        wide(column("MESSAGE", &format!("{READY_CONDITION}.message"))),
    ]
}

pub fn age_column() -> Value {
    json!({"name": "AGE", "type": "date", "jsonPath": ".metadata.creationTimestamp"})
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

/// One operation of a JSON Patch.
pub fn add(path: &str, value: &Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}
