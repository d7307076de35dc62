//! Open Cluster Management. A ManifestWorkReplicaSet or an add-on makes one ManifestWork in each cluster's namespace.

mod feedback;
pub mod kinds;
mod replica_set;
mod work;

use std::collections::BTreeMap;

use self::replica_set::ReplicaSet;
pub(super) use self::work::Snapshot;
use super::{
    Application,
    index::put,
    rollup::{Context, Intent, Intents},
};
use crate::api::object::Key;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    ReplicaSet(Option<ReplicaSet>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    replica_sets: BTreeMap<Key, ReplicaSet>,
}

impl Index {
    /// Returns the owners whose intent has changed.
    pub fn apply(&mut self, key: &Key, change: Change) -> Vec<Application> {
        let Change::ReplicaSet(new) = change;
        if put(&mut self.replica_sets, key, new.clone()) == new {
            return Vec::new();
        }
        vec![Application { kind: kinds::REPLICA_SET, key: key.clone() }]
    }
}

impl Intents for Index {
    fn intent(&self, owner: &Application, context: &Context) -> Intent {
        self.replica_sets.get(&owner.key).map(|set| set.intent(context)).unwrap_or_default()
    }
}
