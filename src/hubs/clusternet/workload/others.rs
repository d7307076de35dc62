//! Load balancers, volumes, pods, disruption budgets and autoscalers.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::LoadBalancerIngress;
use serde::Deserialize;
use serde_json::{Value, json};

use super::copies::Copies;
use crate::{
    api::{json::Json, status::Health},
    report::Kind,
};

const MAX_ADDRESSES: usize = 2000;

pub fn load_balancer(copies: &Copies) -> Value {
    let entries = copies.statuses().flat_map(|status| status["loadBalancer"]["ingress"].items());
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
fn least_phase(copies: &Copies, order: &[&'static str]) -> &'static str {
    let phases = copies.clusters.iter().map(|copy| if copy.row.is_current { copy.status["phase"].text() } else { "" });
    let rank = |phase: &str| {
        order.iter().position(|known| *known == phase).or_else(|| order.iter().position(|known| *known == "Pending"))
    };
    let least = phases.chain((!copies.is_whole).then_some("")).filter_map(rank).min();
    least.and_then(|rank| order.get(rank)).copied().unwrap_or("Pending")
}

pub fn storage(copies: &Copies) -> Value {
    let order: &[&str] = match copies.input.template.kind {
        Kind::Claim => &["Lost", "Pending", "Bound"],
        _ => &["Failed", "Pending", "Released", "Available", "Bound"],
    };
    json!({"phase": least_phase(copies, order)})
}

pub fn pod(copies: &Copies) -> Value {
    let phase = least_phase(copies, &["Failed", "Pending", "Running", "Succeeded"]);
    json!({"phase": phase, "conditions": [copies.condition("Ready", copies.is_healthy() && phase == "Running", copies.health.as_str())]})
}

pub fn disruption_budget(copies: &Copies, generation: i64) -> Value {
    let allowed = copies.sum("disruptionsAllowed");
    let (is_true, reason) = match allowed {
        _ if copies.is_stalled => (false, "SyncFailed"),
        0 => (false, "InsufficientPods"),
        _ => (true, "SufficientPods"),
    };
    json!({
        "observedGeneration": copies.observed(generation, copies.is_healthy() || copies.is_stalled),
        "currentHealthy": copies.sum("currentHealthy"),
        "desiredHealthy": copies.sum("desiredHealthy"),
        "expectedPods": copies.sum("expectedPods"),
        "disruptionsAllowed": allowed,
        "conditions": [copies.condition("DisruptionAllowed", is_true, reason)],
    })
}

pub fn autoscaler(copies: &Copies, generation: i64) -> Value {
    let reason = match copies.health {
        Health::Healthy => "ReadyForNewScale",
        Health::Degraded if copies.is_stalled => "FailedGetScale",
        _ => "AwaitingClusters",
    };
    let has_conditions = &*copies.input.template.id.api_version != "autoscaling/v1";
    json!({
        "observedGeneration": copies.observed(generation, copies.is_healthy() || copies.is_stalled),
        "currentReplicas": copies.sum("currentReplicas"),
        "desiredReplicas": copies.sum("desiredReplicas"),
        "conditions": has_conditions.then(|| [copies.condition("AbleToScale", copies.is_healthy(), reason)]),
    })
}
