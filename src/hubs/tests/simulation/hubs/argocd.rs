//! An ApplicationSet, and an Application for each cluster. An edit is a commit, which no object shows until it is
//! compared. Its name is the ConfigMap's stamp.

use serde_json::json;

use super::*;
use crate::fixtures::*;

const API: &str = "argoproj.io/v1alpha1";

#[derive(Default)]
struct ArgoCd {
    committed: Objects,
    fetched: Objects,
}

pub fn new(_: bool) -> Box<dyn Model> {
    Box::new(ArgoCd::default())
}

fn source() -> Value {
    json!({"repoURL": "https://git.example/shop.git", "path": "app", "targetRevision": "main"})
}

fn set(name: &str, clusters: &[&str]) -> Value {
    let elements: Value = clusters.iter().map(|cluster| json!({"name": cluster})).collect();
    let listed: Value = clusters.iter().map(|cluster| json!({"name": format!("{name}-{cluster}")})).collect();
    let spec = json!({"generators": [{"list": {"elements": elements}}], "template": {"spec": {"source": source()}}});
    let status =
        json!({"conditions": [condition("ErrorOccurred", "False", "ApplicationSetUpToDate")], "resources": listed});
    object(API, "ApplicationSet", "argocd", name, json!({"spec": spec, "status": status}))
}

fn application(set: &str, cluster: &str, status: Value) -> Value {
    let owner = json!({"apiVersion": API, "kind": "ApplicationSet", "name": set, "controller": true});
    let compared = json!({"source": source(), "destination": {"name": cluster, "namespace": "shop"}});
    let spec = merged(compared.clone(), json!({"syncPolicy": {"automated": {"prune": true}}}));
    let status = merged(json!({"sync": {"comparedTo": compared}}), status);
    let rest = json!({"metadata": {"ownerReferences": [owner]}, "spec": spec, "status": status});
    object(API, "Application", "argocd", &format!("{set}-{cluster}"), rest)
}

fn commit_of(objects: &Objects) -> &Value {
    &objects.settings["metadata"]["annotations"]["statusfold.io/revision"]
}

impl Model for ArgoCd {
    fn install(&mut self, store: &mut Store, objects: &Objects) -> Value {
        self.edit(store, objects);
        store.merge("argocd", set("other", &[NEIGHBOUR]));
        store.merge("argocd", application("other", NEIGHBOUR, json!({"health": {"status": "Degraded"}})));
        store.merge("argocd", set("shop", &CLUSTERS));
        for cluster in CLUSTERS {
            store.merge("argocd", merged(application("shop", cluster, json!({})), json!({"status": null})));
        }
        set("shop", &CLUSTERS)
    }

    fn edit(&mut self, _: &mut Store, objects: &Objects) {
        self.committed = objects.clone();
    }

    fn schedule(&mut self, _: &mut Store) {
        self.fetched = self.committed.clone();
    }

    /// The health stays that of the commit before.
    fn send(&mut self, store: &mut Store, cluster: usize) -> Delivery {
        let commit = commit_of(&self.fetched);
        let status =
            json!({"sync": {"revision": commit, "status": "OutOfSync"}, "operationState": {"phase": "Running"}});
        let compared = application("shop", CLUSTERS[cluster], status);
        if store.get(&compared)["status"]["sync"]["revision"] != *commit {
            store.merge("argocd", compared);
        }
        Delivery { objects: self.fetched.clone(), generation: 0 }
    }

    fn report(&self, store: &Store, cluster: usize, applied: &Delivery, member: &Member) -> Vec<Value> {
        let sync = if member.has == applied.objects { "Synced" } else { "OutOfSync" };
        let resources = applied.objects.both().map(|object| merged(identifier(&object), json!({"status": sync})));
        let status = json!({
            "sync": {"revision": commit_of(&applied.objects), "status": sync},
            "operationState": {"phase": "Succeeded"},
            "health": {"status": if member.is_available() { "Healthy" } else { "Progressing" }},
            "reconciledAt": store.now.strftime("%FT%TZ").to_string(),
            "resources": resources,
        });
        vec![application("shop", CLUSTERS[cluster], status)]
    }

    // The hub does not show whether a member is alive.
    fn beat(&self, _: &mut Store, _: usize, _: &Member) {}

    fn watch_over(&self, _: &mut Store, _: [bool; 3]) {}
}
