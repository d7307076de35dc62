//! The reconcilers and the fold, driven through a hub in memory.

mod conditions;
mod freshness;
mod promises;
mod properties;
mod rollups;
mod rows;
mod simulation;
mod sources;
mod workload;

use serde_json::{Value, json};

use super::*;
use crate::{
    api::{
        HubError,
        status::{Health, READY, WORKLOAD_SYNCED},
    },
    fixtures::*,
};

fn ready(clusters: &[&str]) -> MemoryHub {
    MemoryHub::ready(clusters, Config::default())
}

fn with_settings(settings: Settings) -> Config {
    Config { settings, ..Config::default() }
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
