//! What the engine reconciles.

use serde_json::{Value, json};

use crate::{
    api::object::Key,
    hubs::{HubKind, clusternet::kinds, ours},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Subscription(Key),
    Rollup(Key),
    /// A Manifest.
    Workload(Key),
    Rule(Key),
}

impl Target {
    pub fn kind(&self) -> HubKind {
        match self {
            Self::Subscription(_) => kinds::SUBSCRIPTIONS,
            Self::Rollup(_) => ours::ROLLUPS,
            Self::Workload(_) => kinds::MANIFESTS,
            Self::Rule(_) => ours::RULES,
        }
    }

    pub fn key(&self) -> &Key {
        match self {
            Self::Subscription(key) | Self::Rollup(key) | Self::Workload(key) | Self::Rule(key) => key,
        }
    }

    pub fn kind_name(&self) -> &'static str {
        self.kind().names.kind
    }

    /// The object with just its name.
    pub fn object(&self) -> Value {
        let key = self.key();
        let mut metadata = json!({"name": key.name});
        if !key.namespace.is_empty() {
            metadata["namespace"] = json!(key.namespace);
        }
        json!({"apiVersion": self.kind().names.api_version(), "kind": self.kind_name(), "metadata": metadata})
    }

    pub fn object_with(&self, status: Value) -> Value {
        let mut object = self.object();
        object["status"] = status;
        object
    }
}
