//! KubeFleet's placements, each with its bindings, snapshots and runs.

use std::collections::BTreeMap;

use super::{binding::Binding, kinds::placement_at, placement::Placement, run::Run, snapshot::Snapshot};
use crate::{
    api::object::Key,
    engine::{Application, Grouped, put},
};

/// Each but the first comes with its placement.
pub enum Reduced {
    Placement(Option<Placement>),
    Snapshot(Option<(Key, Snapshot)>),
    Binding(Option<(Key, Box<Binding>)>),
    Run(Option<(Key, Box<Run>)>),
}

/// An empty namespace in a key stands for the cluster-scoped kind.
#[derive(Debug, Default, PartialEq)]
pub struct KubeFleet {
    pub(super) placements: BTreeMap<Key, Placement>,
    pub(super) latest_snapshots: Grouped<Key, Snapshot>,
    pub(super) bindings: Grouped<Key, Box<Binding>>,
    pub(super) runs: Grouped<Key, Box<Run>>,
}

impl KubeFleet {
    /// Returns the owners whose intent has changed.
    pub fn put(&mut self, key: &Key, change: Reduced) -> Vec<Application> {
        let placements = match change {
            Reduced::Placement(new) => {
                let old = put(&mut self.placements, key, new);
                if old.as_ref() == self.placements.get(key) { Vec::new() } else { vec![key.clone()] }
            }
            Reduced::Snapshot(new) => self.latest_snapshots.update(key, new),
            Reduced::Binding(new) => self.bindings.update(key, new),
            Reduced::Run(new) => self.runs.update(key, new),
        };
        placements.iter().map(placement_at).collect()
    }
}
