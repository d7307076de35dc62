//! A policy, and a binding and Works for each template. The ConfigMap is a dependency, which the neighbour shares.
//! Every member pulls, and so has a Lease.

use serde_json::json;

use super::*;
use crate::fixtures::*;

const MANAGER: &str = "karmada-controller-manager";

#[derive(Default)]
struct Karmada {
    is_divided: bool,
    /// The templates as they were stored when their bindings were made.
    bound: Objects,
}

pub fn new(is_divided: bool) -> Box<dyn Model> {
    Box::new(Karmada { is_divided, ..Karmada::default() })
}

fn binding_name(template: &Value) -> String {
    format!("{}-{}", text(&template["metadata"]["name"]), text(&template["kind"]).to_lowercase())
}

fn binding(template: &Value, rest: Value) -> Value {
    let name = binding_name(template);
    let mut resource = feed(template);
    resource["uid"] = template["metadata"]["uid"].clone();
    resource["resourceVersion"] = template["metadata"]["resourceVersion"].clone();
    let labels = json!({"resourcebinding.karmada.io/permanent-id": name});
    let common = json!({"metadata": {"labels": labels}, "spec": {"resource": resource}});
    object("work.karmada.io/v1alpha2", "ResourceBinding", "shop", &name, merged(common, rest))
}

fn work(cluster: usize, template: &Value, rest: Value) -> Value {
    let namespace = format!("karmada-es-{}", CLUSTERS[cluster]);
    object("work.karmada.io/v1alpha1", "Work", &namespace, text(&template["metadata"]["name"]), rest)
}

fn manifest_of(template: &Value) -> Value {
    let metadata = &template["metadata"];
    let annotations = json!({
        "resourcetemplate.karmada.io/uid": metadata["uid"],
        "resourcetemplate.karmada.io/generation": metadata.get("generation").map(Value::to_string),
    });
    let metadata = json!({"annotations": annotations, "uid": null, "resourceVersion": null, "generation": null, "managedFields": null});
    merged(template.clone(), json!({"metadata": metadata}))
}

fn renew(store: &mut Store, namespace: &str, name: &str, spec: Value) {
    store.merge("holder", object("coordination.k8s.io/v1", "Lease", namespace, name, json!({"spec": spec})));
}

impl Karmada {
    fn placement(&self) -> Value {
        let scheduling = if self.is_divided { "Divided" } else { "Duplicated" };
        json!({"clusterAffinity": {"clusterNames": CLUSTERS}, "replicaScheduling": {"replicaSchedulingType": scheduling}})
    }
}

impl Model for Karmada {
    fn install(&mut self, store: &mut Store, objects: &Objects) -> Value {
        let spec = json!({"resourceSelectors": [feed(&objects.workload)], "placement": self.placement()});
        let policy = object("policy.karmada.io/v1alpha1", "PropagationPolicy", "shop", "shop", json!({"spec": spec}));
        store.merge("kubectl", policy.clone());
        self.edit(store, objects);
        self.bound = objects.clone();
        policy
    }

    fn edit(&mut self, store: &mut Store, objects: &Objects) {
        for object in objects.both() {
            store.merge("kubectl", object);
        }
    }

    fn schedule(&mut self, store: &mut Store) {
        let [workload, settings] = self.bound.both().map(|template| store.get(&template).clone());
        let share = |(name, share)| json!({"name": name, "replicas": if self.is_divided { share } else { 6 }});
        let clusters: Value = CLUSTERS.into_iter().zip(SHARES).map(share).collect();
        let policy =
            json!({"propagationpolicy.karmada.io/namespace": "shop", "propagationpolicy.karmada.io/name": "shop"});
        let spec = json!({"replicas": 6, "clusters": clusters, "placement": self.placement()});
        let scheduled = binding(&workload, json!({"metadata": {"annotations": policy}, "spec": spec}));
        store.merge(MANAGER, scheduled.clone());
        let status = json!({
            "conditions": [condition("Scheduled", "True", "Success")],
            "schedulerObservedGeneration": generation_of(store, &scheduled),
        });
        store.merge("karmada-scheduler", merged(scheduled, json!({"status": status})));

        let users = json!([
            {"namespace": "shop", "name": binding_name(&workload), "clusters": clusters},
            {"namespace": "shop", "name": "other-deployment", "clusters": [{"name": NEIGHBOUR}]},
        ]);
        store.merge(MANAGER, binding(&settings, json!({"spec": {"requiredBy": users}})));
        self.bound = Objects { workload, settings };
    }

    fn send(&mut self, store: &mut Store, cluster: usize) -> Delivery {
        let objects =
            Objects { workload: manifest_of(&self.bound.workload), settings: manifest_of(&self.bound.settings) };
        let objects = objects.with_share(self.is_divided.then_some(SHARES[cluster]));
        for manifest in objects.both() {
            let name = binding_name(&manifest);
            let metadata = json!({
                "labels": {"resourcebinding.karmada.io/permanent-id": name},
                "annotations": {"resourcebinding.karmada.io/namespace": "shop", "resourcebinding.karmada.io/name": name},
            });
            let rest = json!({"metadata": metadata, "spec": {"workload": {"manifests": [manifest]}}});
            store.merge(MANAGER, work(cluster, &manifest, rest));
        }
        Delivery { objects, generation: 0 }
    }

    fn report(&self, _: &Store, cluster: usize, applied: &Delivery, member: &Member) -> Vec<Value> {
        let Objects { workload, settings } = &applied.objects;
        let template_generation =
            &member.has.workload["metadata"]["annotations"]["resourcetemplate.karmada.io/generation"];
        let added = json!({
            "conditions": null,
            "generation": member.generation,
            "resourceTemplateGeneration": text(template_generation).parse::<i64>().unwrap(),
        });
        let health = if member.is_available() { "Healthy" } else { "Unhealthy" };
        let of_workload =
            json!({"identifier": identifier(workload), "health": health, "status": merged(member.status(), added)});
        let of_settings = json!({"identifier": identifier(settings), "health": "Healthy"});
        let with = |entry| json!({"status": {"conditions": [condition("Applied", "True", "AppliedSuccessful")], "manifestStatuses": [entry]}});
        vec![work(cluster, workload, with(of_workload)), work(cluster, settings, with(of_settings))]
    }

    fn beat(&self, store: &mut Store, cluster: usize, member: &Member) {
        let spec = json!({"renewTime": store.now + member.skew, "leaseDurationSeconds": 40});
        renew(store, "karmada-cluster", CLUSTERS[cluster], spec);
    }

    fn watch_over(&self, store: &mut Store, is_alive: [bool; 3]) {
        renew(store, "karmada-system", MANAGER, json!({"renewTime": store.now, "leaseDurationSeconds": 15}));
        for (name, is_alive) in CLUSTERS.into_iter().zip(is_alive) {
            let ready = condition("Ready", if is_alive { "True" } else { "Unknown" }, "Lease");
            let rest = json!({"spec": {"syncMode": "Pull"}, "status": {"conditions": [ready]}});
            store.merge(MANAGER, object("cluster.karmada.io/v1alpha1", "Cluster", "", name, rest));
        }
    }
}
