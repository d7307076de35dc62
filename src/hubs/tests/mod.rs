//! The reconcilers and the fold, driven through a hub in memory.

mod canaries;
mod cold_folds;
mod conditions;
mod freshness;
mod properties;
mod renders;
mod role;
mod rollups;
mod rows;
mod selectors;
mod simulation;
mod sources;
mod workload;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::{
    api::{
        HubError,
        status::{Health, READY, WORKLOAD_SYNCED},
    },
    engine::*,
    fixtures::*,
    fold::Settings,
};

fn ready(clusters: &[&str]) -> MemoryHub {
    MemoryHub::ready(clusters, Setup::default())
}

fn with(config: Config) -> Setup {
    Setup { config, ..Setup::default() }
}

fn with_settings(settings: Settings) -> Setup {
    with(Config { settings, ..Config::default() })
}

fn with_mode(workload_mode: WorkloadMode) -> Setup {
    Setup { options: Options { workload_mode, ..Options::default() }, ..Setup::default() }
}

fn mark_dead(hub: &mut MemoryHub, name: &str) {
    hub.put(&merged(
        cluster(name, hub.now, 86_400),
        json!({"status": {"conditions": [condition("Ready", "Unknown", "ClusterStatusUnknown")]}}),
    ));
}

fn divide(hub: &mut MemoryHub, shares: &[i64]) {
    hub.patch_subject(json!({"spec": {"schedulingStrategy": "Dividing"}, "status": {"specHash": 2, "replicas": {"apps/v1/Deployment/shop/web": shares}}}));
}
