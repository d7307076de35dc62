//! A simulation of Clusternet's scheduler, deployer and agents, acting on a real API server.

mod agent;
mod deployer;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread::JoinHandle,
    time::Duration,
};

use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::agent::Trouble;
use self::{agent::Agent, deployer::Deployer};
use crate::{
    Api,
    objects::{self, APPS, path_of},
};

/// The shadow API puts it on every object, and an agent reports on no other.
const CREATOR_LABEL: &str = "clusternet.io/created-by";
const PASS_EVERY: Duration = Duration::from_millis(150);

/// Runs until it is dropped.
pub struct Clusternet {
    api: Api,
    world: Arc<Mutex<World>>,
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct World {
    deployer: Deployer,
    agents: BTreeMap<String, Agent>,
    passes: u64,
}

impl Clusternet {
    /// With these clusters joined, each sending a heartbeat every `heartbeat_seconds`.
    pub fn start(api: &Api, clusters: &[&str], heartbeat_seconds: i64) -> Self {
        let mut world = World::default();
        for name in clusters {
            api.create(&objects::cluster(name, Timestamp::now(), heartbeat_seconds));
            world.agents.insert((*name).to_owned(), Agent::new(name, heartbeat_seconds));
        }
        let world = Arc::new(Mutex::new(world));
        let (stop, stopped) = mpsc::channel();
        let shared = world.clone();
        let client = api.clone();
        let thread = std::thread::spawn(move || {
            while stopped.recv_timeout(PASS_EVERY).is_err() {
                shared.lock().unwrap_or_else(PoisonError::into_inner).pass(&client);
            }
        });
        Self { api: api.as_manager("clusternet-hub"), world, stop, thread: Some(thread) }
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Creates or replaces an object as the shadow API does, which erases its status.
    pub fn apply(&self, object: &Value) {
        let object =
            &objects::merged(object.clone(), json!({"metadata": {"labels": {CREATOR_LABEL: "clusternet-hub"}}}));
        let manifest = objects::manifest(object);
        if self
            .api
            .call("PATCH", &path_of(&manifest), &json!([{"op": "replace", "path": "/template", "value": object}]))
            .0
            == 404
        {
            self.api.create(&manifest);
        }
    }

    /// Applies the objects, and subscribes every cluster to them. Returns the Subscription's path.
    pub fn subscribe(&self, name: &str, objects: &[Value]) -> String {
        for object in objects {
            self.apply(object);
        }
        path_of(&self.api.as_manager("kubectl").create(&objects::subscription(name, objects)))
    }

    /// Gives a cluster some trouble, or with `Trouble::None` ends it.
    pub fn afflict(&self, cluster: &str, trouble: Trouble) {
        self.world().agents.get_mut(cluster).expect("a known cluster").trouble = trouble;
    }

    /// Makes the deployer leave `status` and `generation` in what it sends, as releases up to v0.10 did.
    pub fn copy_status_through(&self) {
        self.world().deployer.copies_status = true;
    }

    /// The object of this kind as it runs in a cluster, with the generation that it has there.
    pub fn running(&self, cluster: &str, kind: &str) -> Value {
        self.world().agents[cluster].running(kind)
    }

    /// Returns once the simulation has looked at everything that has happened so far, and at what it did then.
    pub fn catch_up(&self) {
        let target = self.world().passes + 4;
        crate::until(true, || self.world().passes >= target);
    }
}

impl Drop for Clusternet {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        self.thread.take().map(JoinHandle::join);
    }
}

impl World {
    /// A write that fails is tried again at the next pass, and a pass that cannot read does nothing.
    fn pass(&mut self, api: &Api) -> Option<()> {
        let list = |plural: &str| api.get(&format!("/apis/{APPS}/{plural}"))["items"].as_array().cloned();
        let manifests = list("manifests")?;
        let overrides = list("localizations")?;
        let descriptions = list("descriptions")?;
        let clusters: Vec<(&str, bool)> =
            self.agents.iter().map(|(name, agent)| (name.as_str(), agent.is_taken_for_alive())).collect();
        for subscription in list("subscriptions")? {
            self.deployer.reconcile(api, &subscription, &clusters, &manifests, &overrides, &descriptions);
        }
        let descriptions = list("descriptions")?;
        for agent in self.agents.values_mut() {
            agent.pass(&api.as_manager("clusternet-agent"), &descriptions);
        }
        self.passes += 1;
        Some(())
    }
}
