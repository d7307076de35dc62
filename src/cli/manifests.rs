//! `statusfold manifests`.

use std::{collections::HashSet, path::PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::{
    args::{Failure, ReservedNamespace, namespace},
    feedback::{is_named_as_cluster_scoped, plural_of},
    files, output,
};
use crate::{
    api::json::Json,
    hubs::clusternet::kinds::{CONFIG_LABEL, CREATOR_LABEL, MANIFESTS},
    report::id_of,
};

/// What Clusternet's own shadow API calls itself.
const CREATOR: &str = "clusternet-hub";
const MAX_LABEL_BYTES: usize = 63;
/// These belong on the hub itself.
const HUB_GROUPS: [&str; 2] = ["apps.clusternet.io", "statusfold.io"];
const CLUSTER_SCOPED: [&str; 9] = [
    "Namespace",
    "PersistentVolume",
    "CustomResourceDefinition",
    "APIService",
    "StorageClass",
    "PriorityClass",
    "IngressClass",
    "ValidatingWebhookConfiguration",
    "MutatingWebhookConfiguration",
];

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold manifests -f web.yaml > feeds.yaml
  statusfold manifests -f app/ -n shop")]
pub struct Manifests {
    /// Files or folders of YAML or JSON; - for standard input
    #[arg(short, long, required = true, num_args = 1.., value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// For objects that name no namespace, but for Kubernetes' own cluster-scoped kinds and those named Cluster…
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    reserved: ReservedNamespace,
}

#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error("an object has no metadata.name")]
    NoName,
    #[error("the labels of {0} are not a map")]
    Labels(String),
    #[error(
        "{0} cannot be a feed: Clusternet finds it by labels, so its name must have at most {MAX_LABEL_BYTES} letters, digits, '-', '_' and '.'"
    )]
    Name(String),
    #[error("{0} and an earlier object would both be the Manifest {1}")]
    Clash(String, String),
}

impl Manifests {
    pub fn execute(self) -> Result<u8, Failure> {
        let mut wrapped: Vec<Value> = Vec::new();
        let mut names = HashSet::new();
        for (file, object) in files::objects(&self.filename)? {
            let what = format!("{} {}", object["kind"].text(), object["metadata"]["name"].text());
            let manifest = self.wrap(object).map_err(|unfit| format!("{file}: {unfit}"))?;
            let name = manifest["metadata"]["name"].text().to_owned();
            if manifest["kind"] == MANIFESTS.names.kind && !names.insert(name.clone()) {
                return Err(format!("{file}: {}", Unfit::Clash(what, name)).into());
            }
            wrapped.push(manifest);
        }
        output::print(&serde_saphyr::to_string_multiple(&wrapped)?)?;
        Ok(0)
    }

    fn wrap(&self, mut object: Value) -> Result<Value, Unfit> {
        let mut id = id_of(&object).ok_or(Unfit::NoName)?;
        if HUB_GROUPS.contains(&id.group()) {
            return Ok(object);
        }
        let is_cluster_scoped = CLUSTER_SCOPED.contains(&&*id.kind) || is_named_as_cluster_scoped(&id.kind);
        if id.namespace.is_empty()
            && !is_cluster_scoped
            && let Some(namespace) = &self.namespace
        {
            id.namespace = namespace.as_str().into();
            object["metadata"]["namespace"] = json!(namespace);
        }
        if id.name.len() > MAX_LABEL_BYTES || !id.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            return Err(Unfit::Name(id.to_string()));
        }
        let own_labels = &mut object["metadata"]["labels"];
        if !own_labels.is_null() && !own_labels.is_object() {
            return Err(Unfit::Labels(id.to_string()));
        }
        own_labels[CREATOR_LABEL] = json!(CREATOR);
        if let Some(members) = object.as_object_mut() {
            members.remove("status");
        }

        let version = id.api_version.rsplit('/').next().unwrap_or_default();
        let config = [
            ("group", id.group()),
            ("version", version),
            ("kind", &id.kind),
            ("namespace", &id.namespace),
            ("name", &id.name),
        ];
        let mut labels: Value =
            config.into_iter().map(|(key, value)| (format!("{CONFIG_LABEL}{key}"), value)).collect();
        labels[CREATOR_LABEL] = json!(CREATOR);
        let plural = plural_of(&id, &Value::Null);
        let mut parts = vec![plural.as_str(), &*id.namespace, &*id.name];
        parts.retain(|part| !part.is_empty());
        let name = parts.join(".");
        Ok(json!({
            "apiVersion": MANIFESTS.names.api_version(),
            "kind": MANIFESTS.names.kind,
            "metadata": {"name": name, "namespace": self.reserved.reserved_namespace, "labels": labels},
            "template": object,
        }))
    }
}
