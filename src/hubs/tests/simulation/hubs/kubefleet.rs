//! A placement, a snapshot for each edit, and a binding and a Work for each cluster. The templates are not watched.

use serde_json::json;

use super::*;
use crate::fixtures::*;

const API: &str = "placement.kubernetes-fleet.io/v1beta1";

#[derive(Default)]
struct KubeFleet {
    edited: Objects,
    snapshots: Vec<Objects>,
}

pub fn new(_: bool) -> Box<dyn Model> {
    Box::new(KubeFleet::default())
}

fn true_at(name: &str, generation: i64) -> Value {
    merged(condition(name, "True", name), json!({"observedGeneration": generation}))
}

fn placement(name: &str, clusters: &[&str], objects: &Objects) -> Value {
    let picked: Value = clusters.iter().map(|name| json!({"clusterName": name})).collect();
    let status = json!({
        "conditions": [true_at("ClusterResourcePlacementScheduled", 1)],
        "placementStatuses": picked,
        "selectedResources": objects.both().map(|object| identifier(&object)),
    });
    let spec = json!({"policy": {"placementType": "PickFixed", "clusterNames": clusters}});
    object(API, "ClusterResourcePlacement", "", name, json!({"spec": spec, "status": status}))
}

fn snapshot(index: usize, is_latest: bool) -> Value {
    let labels = json!({
        "kubernetes-fleet.io/parent-CRP": "shop",
        "kubernetes-fleet.io/resource-index": index.to_string(),
        "kubernetes-fleet.io/is-latest-snapshot": is_latest.to_string(),
    });
    let annotations = json!({"kubernetes-fleet.io/number-of-resource-snapshots": "1"});
    let rest = json!({"metadata": {"labels": labels, "annotations": annotations}});
    object(API, "ClusterResourceSnapshot", "", &format!("shop-{index}-snapshot"), rest)
}

fn work(cluster: usize, rest: Value) -> Value {
    object(API, "Work", &format!("fleet-member-{}", CLUSTERS[cluster]), "shop-work", rest)
}

impl Model for KubeFleet {
    fn install(&mut self, store: &mut Store, objects: &Objects) -> Value {
        self.edit(store, objects);
        store.merge("kubectl", placement("other", &[NEIGHBOUR], objects));
        store.merge("kubectl", placement("shop", &CLUSTERS, objects));
        placement("shop", &CLUSTERS, objects)
    }

    fn edit(&mut self, _: &mut Store, objects: &Objects) {
        self.edited = objects.clone();
    }

    fn schedule(&mut self, store: &mut Store) {
        if self.snapshots.last() == Some(&self.edited) {
            return;
        }
        if let Some(last) = self.snapshots.len().checked_sub(1) {
            store.merge("hubagent", snapshot(last, false));
        }
        store.merge("hubagent", snapshot(self.snapshots.len(), true));
        self.snapshots.push(self.edited.clone());
    }

    fn send(&mut self, store: &mut Store, cluster: usize) -> Delivery {
        let index = self.snapshots.len() - 1;
        let objects = self.snapshots[index].clone();
        let labels = json!({"kubernetes-fleet.io/parent-CRP": "shop"});
        let binding = |rest| object(API, "ClusterResourceBinding", "", &format!("shop-{}", CLUSTERS[cluster]), rest);
        let spec = json!({"state": "Bound", "targetCluster": CLUSTERS[cluster], "resourceSnapshotName": format!("shop-{index}-snapshot")});
        store.merge("hubagent", binding(json!({"metadata": {"labels": labels}, "spec": spec})));

        let labels = merged(labels, json!({"kubernetes-fleet.io/parent-resource-snapshot-index": index.to_string()}));
        let spec = json!({"reportBackStrategy": {"type": "Mirror"}, "workload": {"manifests": objects.both()}});
        store.merge("hubagent", work(cluster, json!({"metadata": {"labels": labels}, "spec": spec})));

        let generation = generation_of(store, &binding(json!({})));
        let steps = ["RolloutStarted", "Overridden", "WorkSynchronized"].map(|step| true_at(step, generation));
        store.merge("hubagent", binding(json!({"status": {"conditions": steps}})));
        Delivery { objects, generation: generation_of(store, &work(cluster, json!({}))) }
    }

    fn report(&self, _: &Store, cluster: usize, applied: &Delivery, member: &Member) -> Vec<Value> {
        let available = match member.is_available() {
            true => true_at("Available", member.generation),
            false => condition("Available", "False", "ManifestNotAvailableYet"),
        };
        let of_workload = json!({
            "identifier": identifier(&applied.objects.workload),
            "conditions": [true_at("Applied", member.generation), available],
            "backReportedStatus": {"observedStatus": {"status": member.status()}},
        });
        let of_settings = json!({
            "identifier": merged(identifier(&applied.objects.settings), json!({"ordinal": 1})),
            "conditions": [true_at("Applied", 0), true_at("Available", 0)],
        });
        let status = json!({"conditions": [true_at("Applied", applied.generation)], "manifestConditions": [of_workload, of_settings]});
        vec![work(cluster, json!({"status": status}))]
    }

    fn beat(&self, store: &mut Store, cluster: usize, member: &Member) {
        let conditions = ["Joined", "Healthy"].map(|name| true_at(name, 1));
        let agent =
            json!({"type": "MemberAgent", "lastReceivedHeartbeat": store.now + member.skew, "conditions": conditions});
        let rest = json!({"spec": {"heartbeatPeriodSeconds": HEARTBEAT_SECONDS}, "status": {"agentStatus": [agent]}});
        store.merge(
            "hubagent",
            object("cluster.kubernetes-fleet.io/v1beta1", "MemberCluster", "", CLUSTERS[cluster], rest),
        );
    }

    fn watch_over(&self, _: &mut Store, _: [bool; 3]) {}
}
