//! What the engine reconciles.

use super::{
    application::Application,
    kinds::{HubId, HubKind},
    ours,
    reconciler::Reconciler,
};
use crate::api::{object::Key, status::ResourceId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    /// A StatusGate, or a StatusRollup if the key has no namespace.
    Gate(Key),
    Application(Application),
    /// What one of a hub's other reconcilers looks at.
    Object(&'static Reconciler, Key),
    Rule(Key),
}

/// Starts the name of a gate that a command has made up for its `-l`. No object can have such a name.
const MADE_UP: &str = "-l ";

impl Target {
    pub fn of_selector(namespace: &str, selector: &str) -> Self {
        Self::Gate(Key::new(namespace, &format!("{MADE_UP}{selector}")))
    }

    pub fn is_made_up(&self) -> bool {
        matches!(self, Self::Gate(key) if key.name.starts_with(MADE_UP))
    }

    pub fn reconciler(&self) -> &'static Reconciler {
        match self {
            Self::Gate(_) => ours::GATE_RECONCILER,
            Self::Application(application) => application.kind.reconciler.unwrap_or(ours::APPLICATION_RECONCILER),
            Self::Object(reconciler, _) => reconciler,
            Self::Rule(_) => ours::RULE_RECONCILER,
        }
    }

    /// The hub whose own reconciler plans for it.
    pub fn planned_by(&self) -> Option<HubId> {
        self.reconciler().kind.hub
    }

    /// The kind that is written. `None` for an application whose status is stored nowhere.
    pub fn kind(&self) -> Option<HubKind> {
        match self {
            Self::Gate(key) => (!self.is_made_up()).then(|| ours::kind_of_gate(key)),
            Self::Application(application) => application.kind.reconciler.map(|reconciler| reconciler.kind),
            Self::Object(..) | Self::Rule(_) => Some(self.reconciler().kind),
        }
    }

    pub fn key(&self) -> &Key {
        match self {
            Self::Gate(key) | Self::Object(_, key) | Self::Rule(key) => key,
            Self::Application(application) => &application.key,
        }
    }

    pub fn id(&self) -> ResourceId {
        let names = match self {
            Self::Application(application) => return application.id(),
            Self::Gate(key) => ours::kind_of_gate(key).names,
            Self::Object(..) | Self::Rule(_) => self.reconciler().kind.names,
        };
        let key = self.key();
        ResourceId::new(&names.api_version(), names.kind, &key.namespace, &key.name)
    }
}
