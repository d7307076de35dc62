//! Load balancers, volumes, pods, disruption budgets and autoscalers.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::LoadBalancerIngress;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Fleet;
use crate::{
    api::{json::Json, status::Health},
    report::Kind,
};

const MAX_ADDRESSES: usize = 2000;

pub fn load_balancer(fleet: &Fleet) -> Value {
    let entries = fleet.statuses().flat_map(|status| status["loadBalancer"]["ingress"].items());
    // Clusternet decodes the template into Go types, where one wrongly typed field would block it.
    let typed = entries.filter_map(|entry| LoadBalancerIngress::deserialize(entry).ok());
    let valid = typed.filter(|entry| {
        entry.ip.as_ref().map_or(entry.hostname.is_some(), |ip| ip.parse::<std::net::IpAddr>().is_ok())
    });
    let merged: BTreeMap<_, _> = valid.map(|entry| ((entry.hostname.clone(), entry.ip.clone()), entry)).collect();
    if merged.is_empty() {
        return json!({"loadBalancer": {}});
    }
    json!({"loadBalancer": {"ingress": merged.values().take(MAX_ADDRESSES).collect::<Vec<_>>()}})
}

/// The first of `order` that some cluster is in. A cluster with no current report is Pending.
fn least_phase(fleet: &Fleet, order: &[&'static str]) -> &'static str {
    let phases = fleet.clusters.iter().map(|(_, row, status)| if row.is_current { status["phase"].text() } else { "" });
    let rank = |phase: &str| {
        order.iter().position(|known| *known == phase).or_else(|| order.iter().position(|known| *known == "Pending"))
    };
    let least = phases.chain((!fleet.is_whole).then_some("")).filter_map(rank).min();
    least.and_then(|rank| order.get(rank)).copied().unwrap_or("Pending")
}

pub fn storage(fleet: &Fleet) -> Value {
    let order: &[&str] = match fleet.input.template.kind {
        Kind::Claim => &["Lost", "Pending", "Bound"],
        _ => &["Failed", "Pending", "Released", "Available", "Bound"],
    };
    json!({"phase": least_phase(fleet, order)})
}

pub fn pod(fleet: &Fleet) -> Value {
    let phase = least_phase(fleet, &["Failed", "Pending", "Running", "Succeeded"]);
    json!({"phase": phase, "conditions": [fleet.condition("Ready", fleet.is_healthy() && phase == "Running", fleet.health.as_str())]})
}

pub fn disruption_budget(fleet: &Fleet, generation: i64) -> Value {
    let allowed = fleet.sum("disruptionsAllowed");
    let (holds, reason) = match allowed {
        _ if fleet.is_stalled => (false, "SyncFailed"),
        0 => (false, "InsufficientPods"),
        _ => (true, "SufficientPods"),
    };
    json!({
        "observedGeneration": fleet.observed(generation, fleet.is_healthy() || fleet.is_stalled),
        "currentHealthy": fleet.sum("currentHealthy"),
        "desiredHealthy": fleet.sum("desiredHealthy"),
        "expectedPods": fleet.sum("expectedPods"),
        "disruptionsAllowed": allowed,
        "conditions": [fleet.condition("DisruptionAllowed", holds, reason)],
    })
}

pub fn autoscaler(fleet: &Fleet, generation: i64) -> Value {
    let reason = match fleet.health {
        Health::Healthy => "ReadyForNewScale",
        Health::Degraded if fleet.is_stalled => "FailedGetScale",
        _ => "AwaitingClusters",
    };
    let has_conditions = &*fleet.input.template.id.api_version != "autoscaling/v1";
    json!({
        "observedGeneration": fleet.observed(generation, fleet.is_healthy() || fleet.is_stalled),
        "currentReplicas": fleet.sum("currentReplicas"),
        "desiredReplicas": fleet.sum("desiredReplicas"),
        "conditions": has_conditions.then(|| [fleet.condition("AbleToScale", fleet.is_healthy(), reason)]),
    })
}
