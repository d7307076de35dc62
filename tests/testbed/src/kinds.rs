//! Stand-ins for the other hubs' CRDs.

use serde_json::{Value, json};

use crate::{
    Hub,
    objects::{object, path_of, text},
};

/// How a kind's status is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    /// As for most kinds.
    Subresource,
    /// With the rest of the object, as for Argo CD's Application.
    Inline,
}

impl Hub {
    /// Serves this object's kind with a schema that accepts anything.
    pub fn serve_kind_of(&self, sample: &Value, status: Status) {
        let (group, version) = text(&sample["apiVersion"]).split_once('/').expect("a group");
        let path = path_of(sample);
        let plural = path.rsplit('/').nth(1).expect("a plural");
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let subresources = if status == Status::Subresource { json!({"status": {}}) } else { json!({}) };
        let spec = json!({
            "group": group,
            "scope": if sample["metadata"]["namespace"].is_null() { "Cluster" } else { "Namespaced" },
            "names": {"kind": sample["kind"], "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "subresources": subresources, "schema": schema}],
        });
        let name = format!("{plural}.{group}");
        let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", &name, json!({"spec": spec}));
        let file = self.folder().join("crd.json");
        std::fs::write(&file, crd.to_string()).expect("a file");
        self.apply_crds(&file);
    }
}
