//! What the flags ask of the engine.

use kube::core::Selector;

use super::{members::Routes, target::Target};
use crate::{
    api::{NAME, Text, annotations::Annotations},
    fold::{Policy, Release, Settings, Terms, Trust},
};

#[derive(Clone, Default)]
pub struct Config {
    pub scope: WatchScope,
    pub settings: Settings,
    pub trust: Trust,
    pub asked: Asked,
    pub routes: Routes,
    /// The name under which a shard writes; `None` if this process has the whole hub.
    pub shard: Option<String>,
    /// For the jitter of retries.
    pub seed: u64,
}

/// What a command asks of everything that it looks at.
#[derive(Clone, Default)]
pub struct Asked {
    /// A list of many applications is not worth a read of every copy that looks well.
    pub is_overview: bool,
    /// In place of any that a gate names.
    pub revision: Option<Text>,
    pub must_confirm: bool,
    pub cluster_selector: Option<Selector>,
    /// Beside those that an object's annotation names.
    pub ignore_health: Option<String>,
}

#[derive(Clone, Default)]
pub struct WatchScope {
    /// Of applications and StatusGates; empty for all.
    pub namespaces: Vec<String>,
    pub has_rollups: bool,
    pub discovery: Discovery,
    /// Unless this is empty, nothing is read that these do not need.
    pub only: Vec<Target>,
}

/// Whether applications that have no stored status, and that no gate names, are folded too.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Discovery {
    #[default]
    Off,
    /// Only where nothing has a stored status.
    AsFallback,
    On,
}

impl Config {
    /// What the flags and an object's annotations ask of its status.
    pub fn terms(&self, annotations: &Annotations) -> Terms {
        let release = Release {
            revision: self.asked.revision.clone(),
            must_confirm: self.asked.must_confirm,
            ..Release::default()
        };
        let annotations = &annotations.clone().also_ignoring(self.asked.ignore_health.as_deref());
        Terms {
            policy: Policy::parse(annotations).or_trusting(annotations, &self.trust),
            release,
            is_overview: self.asked.is_overview,
            ..Terms::default()
        }
    }

    /// The field manager of our writes, and the name of our Lease.
    pub fn manager(&self) -> &str {
        self.shard.as_deref().unwrap_or(NAME)
    }
}

impl WatchScope {
    /// Everything on the hub that has a stored status.
    pub fn whole_hub() -> Self {
        Self { has_rollups: true, ..Self::default() }
    }

    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || namespace.is_empty() || self.namespaces.iter().any(|known| known == namespace)
    }
}
