//! Each hub's kinds, and how its objects become a view to fold. No client and no clock.

mod argocd;
pub mod cloudevents;
pub mod clusternet;
mod karmada;
pub mod kubefleet;
pub mod ocm;
pub mod works;

use self::{
    argocd::ArgoCd,
    cloudevents::CloudEvents,
    clusternet::{Clusternet, WorkloadMode},
    karmada::Karmada,
    kubefleet::KubeFleet,
    ocm::Ocm,
    works::WorkHub,
};
use crate::engine::{Config, Engine, Hubs, Mode};

pub const DEFAULT_RESERVED_NAMESPACE: &str = "clusternet-reserved";

/// Every hub that statusfold knows.
pub fn all(options: &Options) -> Hubs {
    Hubs::new(vec![
        Box::new(Clusternet::new(options.reserved_namespace.clone(), options.workload_mode)),
        Box::new(WorkHub::new(Ocm::default())),
        Box::new(WorkHub::new(KubeFleet::default())),
        Box::new(WorkHub::new(Karmada::default())),
        Box::new(WorkHub::new(ArgoCd::default())),
        Box::new(WorkHub::new(CloudEvents::new(options.has_event_driver, options.source_id.clone()))),
    ])
}

/// The flags that concern one hub alone.
#[derive(Clone)]
pub struct Options {
    pub reserved_namespace: String,
    pub workload_mode: WorkloadMode,
    pub has_event_driver: bool,
    /// The source whose CloudEvents are read.
    pub source_id: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            reserved_namespace: DEFAULT_RESERVED_NAMESPACE.to_owned(),
            workload_mode: WorkloadMode::default(),
            has_event_driver: false,
            source_id: None,
        }
    }
}

/// All that an engine is made from.
#[derive(Clone, Default)]
pub struct Setup {
    pub config: Config,
    pub options: Options,
}

impl Setup {
    pub fn engine(&self, mode: Mode) -> Engine {
        Engine::new(self.config.clone(), all(&self.options), mode)
    }
}

#[cfg(test)]
mod tests;
