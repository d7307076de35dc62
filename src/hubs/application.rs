//! What a hub calls one application, such as a ManifestWorkReplicaSet or a placement.

use super::{Hub, HubKind};
use crate::api::object::Key;

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ApplicationKind {
    pub kind: &'static str,
    pub api_version: &'static str,
    pub hub: Hub,
    /// The kinds that say what it wants.
    pub intent_kinds: &'static [HubKind],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Application {
    pub kind: &'static ApplicationKind,
    pub key: Key,
}

impl Application {
    pub fn new(kind: &'static ApplicationKind, namespace: &str, name: &str) -> Self {
        Self { kind, key: Key::new(namespace, name) }
    }
}
