//! What differs between the hubs: the objects in which an edit travels to a member, and its report travels back.
//! Their fields are those of the recordings.

mod argocd;
mod clusternet;
mod karmada;
mod kubefleet;
mod ocm;

use serde_json::Value;

use super::member::{Member, Objects};
use crate::fixtures::store::Store;

pub const CLUSTERS: [&str; 3] = ["a", "b", "c"];
/// Of six replicas, where they are divided.
const SHARES: [i64; 3] = [1, 2, 3];
/// Another application fails there for ever.
const NEIGHBOUR: &str = "d";
pub const HEARTBEAT_SECONDS: u64 = 20;

/// What an agent finds on the hub.
#[derive(Clone, Default, PartialEq)]
pub struct Delivery {
    pub objects: Objects,
    pub generation: i64,
}

pub trait Model {
    /// Creates the application and its neighbour. Returns the object that a gate names.
    fn install(&mut self, store: &mut Store, objects: &Objects) -> Value;
    /// A user's write.
    fn edit(&mut self, store: &mut Store, objects: &Objects);
    /// The hub's controller takes in the last edit.
    fn schedule(&mut self, store: &mut Store);
    /// It writes one cluster's copy of what it has taken in.
    fn send(&mut self, store: &mut Store, cluster: usize) -> Delivery;
    /// The patches by which an agent tells of its member, having last applied `applied`.
    fn report(&self, store: &Store, cluster: usize, applied: &Delivery, member: &Member) -> Vec<Value>;
    /// An agent's sign of life.
    fn beat(&self, store: &mut Store, cluster: usize, member: &Member);
    /// The controller's own, and its word on which clusters are alive.
    fn watch_over(&self, store: &mut Store, is_alive: [bool; 3]);
}

pub struct Entry {
    pub name: &'static str,
    /// Whether replicas are divided, which not every hub can do.
    pub new: fn(bool) -> Box<dyn Model>,
    /// A commit brings both objects at once, and cannot be rolled back to under its own name.
    pub sends_commits: bool,
}

pub const ALL: [Entry; 5] = [
    Entry { name: "Clusternet", new: clusternet::new, sends_commits: false },
    Entry { name: "OCM", new: ocm::new, sends_commits: false },
    Entry { name: "KubeFleet", new: kubefleet::new, sends_commits: false },
    Entry { name: "Karmada", new: karmada::new, sends_commits: false },
    Entry { name: "Argo CD", new: argocd::new, sends_commits: true },
];

fn generation_of(store: &Store, object: &Value) -> i64 {
    store.get(object)["metadata"]["generation"].as_i64().unwrap()
}
