//! A large fleet for benchmarks: applications with divided replicas, written directly rather than simulated.

use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Api, objects::*};

/// Each application has 3 replicas in each cluster.
pub struct Load {
    api: Api,
    /// The clusters' names.
    pub clusters: Vec<String>,
    /// The applications' Subscriptions.
    pub apps: Vec<Value>,
}

/// Runs `job` for `0..count` on eight threads.
pub fn in_parallel(count: usize, job: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|index| *index < count)
            .for_each(&job)
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(work);
        }
    });
}

impl Load {
    /// With everything Healthy.
    pub fn seed(api: &Api, apps: usize, clusters: usize) -> Self {
        let names: Vec<String> = (0..clusters).map(|number| format!("edge-{number:04}")).collect();
        in_parallel(clusters, |at| drop(api.create(&cluster(&names[at], Timestamp::now(), 86_400))));
        let subscribe = |name: String| {
            let template = realistic_deployment(&name, 3 * clusters as i64);
            api.create(&manifest(&template));
            let status = merged(
                binding(&names, 1),
                json!({"replicas": {format!("apps/v1/Deployment/shop/{name}"): vec![3; clusters]}}),
            );
            api.create(&merged(
                subscription(&name, &[template]),
                json!({"spec": {"schedulingStrategy": "Dividing"}, "status": status}),
            ))
        };
        let load = Self {
            api: api.clone(),
            apps: (0..apps).map(|number| subscribe(format!("app-{number:04}"))).collect(),
            clusters: names,
        };
        in_parallel(apps * clusters, |at| load.deliver(at / clusters, at % clusters));
        load
    }

    /// Creates one Description, Healthy.
    pub fn deliver(&self, app: usize, cluster: usize) {
        self.api.create(&self.description(app, cluster));
        self.report(app, cluster, 3, 1);
    }

    /// As it is sent.
    pub fn description(&self, app: usize, cluster: usize) -> Value {
        description(&self.apps[app], &self.clusters[cluster], &[self.copy(app)])
    }

    /// Writes what one cluster's agent would.
    pub fn report(&self, app: usize, cluster: usize, ready: i64, generation: i64) {
        let path = format!("{}/status", path_of(&description(&self.apps[app], &self.clusters[cluster], &[])));
        self.api
            .as_manager("clusternet-agent")
            .patch(&path, json!({"status": report(&[self.copy(app)], &[rollout(ready, 3, generation)])}));
    }

    /// The ready replicas that the application's Subscription shows.
    pub fn ready(&self, app: usize) -> Option<i64> {
        self.api.get(&path_of(&self.apps[app]))["status"]["aggregatedStatuses"][0]["feedStatusSummary"]["replicaStatus"]
            ["readyReplicas"]
            .as_i64()
    }

    fn copy(&self, app: usize) -> Value {
        realistic_deployment(text(&self.apps[app]["metadata"]["name"]), 3)
    }
}
