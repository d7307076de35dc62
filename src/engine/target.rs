//! What the engine reconciles.

use crate::{
    api::{object::Key, status::ResourceId},
    hubs::{Application, HubKind, clusternet::kinds, ours},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Subscription(Key),
    /// A StatusGate, or a StatusRollup if the key has no namespace.
    Gate(Key),
    /// One that was discovered, or named in a command. Its status is stored nowhere.
    Application(Application),
    /// A Manifest.
    Workload(Key),
    Rule(Key),
}

impl Target {
    pub fn of(application: Application) -> Self {
        if application.is(kinds::SUBSCRIPTION) {
            Self::Subscription(application.key)
        } else {
            Self::Application(application)
        }
    }

    /// The kind that is written; for an application, the first kind that it is read from.
    pub fn kind(&self) -> HubKind {
        match self {
            Self::Subscription(_) => kinds::SUBSCRIPTIONS,
            Self::Gate(key) => ours::kind_of_gate(key),
            Self::Application(application) => application.kind.hub.kinds()[0],
            Self::Workload(_) => kinds::MANIFESTS,
            Self::Rule(_) => ours::RULES,
        }
    }

    pub fn key(&self) -> &Key {
        match self {
            Self::Subscription(key) | Self::Gate(key) | Self::Workload(key) | Self::Rule(key) => key,
            Self::Application(application) => &application.key,
        }
    }

    pub fn id(&self) -> ResourceId {
        if let Self::Application(application) = self {
            return application.id();
        }
        let (names, key) = (self.kind().names, self.key());
        ResourceId::new(&names.api_version(), names.kind, &key.namespace, &key.name)
    }
}
