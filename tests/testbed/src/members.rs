//! Members that can be read. The hub's own API server stands in for each, and holds their workloads and pods.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::{
    Api, Hub,
    objects::{merged, object, path_of, pods, rollout, stuck, text},
};

/// What `--member-kubeconfig` reaches.
pub struct Members {
    /// It has a context for each cluster.
    pub kubeconfig: PathBuf,
    api: Api,
}

impl Members {
    /// With nothing running.
    pub fn start(hub: &Hub, clusters: &[&str]) -> Self {
        let mut config: Value =
            serde_json::from_slice(&fs::read(hub.kubeconfig("admin")).expect("a kubeconfig")).expect("JSON");
        config["contexts"] =
            clusters.iter().map(|name| json!({"name": name, "context": {"cluster": "hub", "user": "user"}})).collect();
        config["current-context"] = json!(clusters[0]);
        let kubeconfig = hub.folder().join(format!("members-{}", clusters.join("-")));
        fs::write(&kubeconfig, config.to_string()).expect("a kubeconfig");
        Self { kubeconfig, api: hub.as_manager("member") }
    }

    /// Replaces the object. A Deployment has all three of its replicas ready.
    pub fn run(&self, object: &Value) {
        let status = if object["kind"] == "Deployment" { rollout(3, 3, 1) } else { Value::Null };
        self.replace(&merged(object.clone(), json!({"status": status})));
    }

    /// Replaces a Deployment with one whose pod cannot pull its image.
    pub fn fail_to_pull(&self, deployment: &Value) {
        let name = text(&deployment["metadata"]["name"]);
        let image = text(&deployment["spec"]["template"]["spec"]["containers"][0]["image"]);
        let annotations = json!({"deployment.kubernetes.io/revision": "1"});
        let rest = json!({"metadata": {"annotations": annotations}, "status": stuck(3, 1)});
        let uid = self.replace(&merged(deployment.clone(), rest))["metadata"]["uid"].take();

        let labels = json!({"app": "web", "pod-template-hash": name});
        let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": uid});
        let metadata = json!({"labels": labels, "annotations": annotations, "ownerReferences": [owner]});
        let spec = json!({"selector": deployment["spec"]["selector"], "template": pods(image)});
        self.replace(&object("apps/v1", "ReplicaSet", "shop", name, json!({"metadata": metadata, "spec": spec})));

        let waiting = json!({"reason": "ErrImagePull", "message": "manifest unknown"});
        let container = json!({
            "name": "main", "image": image, "imageID": "", "ready": false, "restartCount": 0, "state": {"waiting": waiting},
        });
        let rest = json!({"metadata": {"labels": labels}, "status": {"containerStatuses": [container]}});
        self.replace(&object("v1", "Pod", "shop", name, merged(pods(image), rest)));
    }

    fn replace(&self, object: &Value) -> Value {
        self.api.call("DELETE", &path_of(object), &Value::Null);
        self.api.create(object)
    }
}
