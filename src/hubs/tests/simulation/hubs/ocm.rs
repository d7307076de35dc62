//! A ManifestWorkReplicaSet with the rules that `statusfold feedback` prints, and a ManifestWork for each cluster.

use serde_json::json;

use super::*;
use crate::{fixtures::*, health::Rules, hubs::ocm::feedback_rules, report::id_of};

const PLACEMENTS: &str = "cluster.open-cluster-management.io/v1beta1";

#[derive(Default)]
struct Ocm {
    config: Value,
    edited: Objects,
    scheduled: Objects,
}

pub fn new(_: bool) -> Box<dyn Model> {
    Box::new(Ocm::default())
}

fn replica_set(name: &str, template: Value) -> Value {
    let spec = json!({"placementRefs": [{"name": name}], "manifestWorkTemplate": template});
    object("work.open-cluster-management.io/v1alpha1", "ManifestWorkReplicaSet", "shop", name, json!({"spec": spec}))
}

fn place(store: &mut Store, name: &str, clusters: &[&str]) {
    let status = json!({"numberOfSelectedClusters": clusters.len()});
    store.merge("ocm", object(PLACEMENTS, "Placement", "shop", name, json!({"spec": {}, "status": status})));
    let decisions: Value = clusters.iter().map(|name| json!({"clusterName": name})).collect();
    let labels = json!({"cluster.open-cluster-management.io/placement": name});
    let rest = json!({"metadata": {"labels": labels}, "status": {"decisions": decisions}});
    store.merge("ocm", object(PLACEMENTS, "PlacementDecision", "shop", name, rest));
}

fn work(cluster: usize, rest: Value) -> Value {
    object("work.open-cluster-management.io/v1", "ManifestWork", CLUSTERS[cluster], "shop", rest)
}

/// What the agent finds at one of the paths in our rules.
fn value_at(path: &str, live: &Value) -> Value {
    match path {
        r".metadata.annotations.statusfold\.io/revision" => {
            live["metadata"]["annotations"]["statusfold.io/revision"].clone()
        }
        r#".status.conditions[?(@.type=="Progressing")].reason"# => live["status"]["conditions"][1]["reason"].clone(),
        _ => live.pointer(&path.replace('.', "/")).cloned().unwrap_or_default(),
    }
}

impl Ocm {
    fn template(&self, objects: &Objects) -> Value {
        json!({"manifestConfigs": [self.config], "workload": {"manifests": objects.both()}})
    }

    fn feedback(&self, live: &Value) -> Vec<Value> {
        let mut values = Vec::new();
        for rule in items(&self.config["feedbackRules"][0]["jsonPaths"]) {
            let value = match value_at(text(&rule["path"]), live) {
                Value::Null => continue,
                Value::String(string) => json!({"type": "String", "string": string}),
                number => json!({"type": "Integer", "integer": number}),
            };
            values.push(json!({"name": rule["name"], "fieldValue": value}));
        }
        values
    }
}

impl Model for Ocm {
    fn install(&mut self, store: &mut Store, objects: &Objects) -> Value {
        let id = id_of(&objects.workload).unwrap();
        self.config = feedback_rules(&id, "deployments", true, &Rules::default()).unwrap().config;
        place(store, "shop", &CLUSTERS);
        self.edit(store, objects);

        place(store, "other", &[NEIGHBOUR]);
        store.merge("kubectl", replica_set("other", self.template(objects)));
        replica_set("shop", Value::Null)
    }

    fn edit(&mut self, store: &mut Store, objects: &Objects) {
        store.merge("kubectl", replica_set("shop", self.template(objects)));
        self.edited = objects.clone();
    }

    fn schedule(&mut self, _: &mut Store) {
        self.scheduled = self.edited.clone();
    }

    fn send(&mut self, store: &mut Store, cluster: usize) -> Delivery {
        let labels = json!({"work.open-cluster-management.io/manifestworkreplicaset": "shop.shop"});
        store.merge(
            "ocm",
            work(cluster, json!({"metadata": {"labels": labels}, "spec": self.template(&self.scheduled)})),
        );
        Delivery { objects: self.scheduled.clone(), generation: generation_of(store, &work(cluster, json!({}))) }
    }

    fn report(&self, _: &Store, cluster: usize, applied: &Delivery, member: &Member) -> Vec<Value> {
        let (conditions, mut of_workload) = ocm_status(&applied.objects.workload, &Value::Null, applied.generation);
        of_workload[0]["statusFeedback"]["values"] = self.feedback(&member.get("web").unwrap()).into();
        let (_, mut of_settings) = ocm_status(&applied.objects.settings, &Value::Null, applied.generation);
        of_settings[0]["statusFeedback"] = json!({});
        of_settings[0]["resourceMeta"]["ordinal"] = json!(1);
        let entries = [&of_workload[0], &of_settings[0]];
        vec![work(cluster, json!({"status": {"conditions": conditions, "resourceStatus": {"manifests": entries}}}))]
    }

    // Its Lease is not read.
    fn beat(&self, _: &mut Store, _: usize, _: &Member) {}

    fn watch_over(&self, store: &mut Store, is_alive: [bool; 3]) {
        for (name, is_alive) in CLUSTERS.into_iter().zip(is_alive) {
            let available =
                condition("ManagedClusterConditionAvailable", if is_alive { "True" } else { "Unknown" }, "Lease");
            let rest = json!({"spec": {}, "status": {"conditions": [available]}});
            store.merge("ocm", object("cluster.open-cluster-management.io/v1", "ManagedCluster", "", name, rest));
        }
    }
}
