//! KubeFleet. A placement takes numbered snapshots of resources on the hub, and binds clusters to them. Each binding
//! becomes one or more Works.

mod binding;
mod cluster;
mod drift;
mod intent;
pub mod kinds;
mod placement;
mod run;
mod snapshot;
mod work;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub use self::drift::differing_values;
use self::{binding::Binding, placement::Placement, run::Run, snapshot::Snapshot};
use super::{
    Application, HubKind, Role,
    grouped::Grouped,
    index::put,
    rollup::{Context, Intent, Intents, Narrowing},
};
use crate::api::object::{Key, Labels};

/// A cluster's works are in the namespace of this prefix and its name.
pub const NAMESPACE_PREFIX: &str = "fleet-member-";
const PLACEMENT_LABEL: &str = "kubernetes-fleet.io/parent-CRP";

/// Each but the first comes with its placement.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Placement(Option<Box<Placement>>),
    Snapshot(Option<(Key, Snapshot)>),
    Binding(Option<(Key, Box<Binding>)>),
    Run(Option<(Key, Box<Run>)>),
}

/// An empty namespace in a key stands for the cluster-scoped kind.
#[derive(Debug, Default, PartialEq)]
pub struct Index {
    placements: BTreeMap<Key, Placement>,
    latest_snapshots: Grouped<Key, Snapshot>,
    bindings: Grouped<Key, Box<Binding>>,
    runs: Grouped<Key, Box<Run>>,
}

impl Index {
    /// Returns the owners whose intent has changed.
    pub fn apply(&mut self, key: &Key, change: Change) -> Vec<Application> {
        let placements = match change {
            Change::Placement(new) => {
                let old = put(&mut self.placements, key, new.map(|new| *new));
                if old.as_ref() == self.placements.get(key) { Vec::new() } else { vec![key.clone()] }
            }
            Change::Snapshot(new) => self.latest_snapshots.update(key, new),
            Change::Binding(new) => self.bindings.update(key, new),
            Change::Run(new) => self.runs.update(key, new),
        };
        placements.iter().map(placement_at).collect()
    }
}

impl Intents for Index {
    fn intent(&self, owner: &Application, context: Context) -> Intent {
        intent::of(self, owner, context)
    }

    fn owners(&self) -> Vec<Application> {
        self.placements.keys().map(placement_at).collect()
    }

    fn find(&self, application: &Application) -> Option<Option<Timestamp>> {
        self.placements.get(&application.key).map(|placement| placement.created_at)
    }

    fn narrow(&self, kind: HubKind, application: &Application) -> Vec<Narrowing> {
        let Key { namespace, name } = &application.key;
        let its_own = Narrowing::labelled(PLACEMENT_LABEL, [&**name]);
        vec![match kind.role {
            Role::Cluster => Narrowing::default(),
            Role::Report => its_own,
            _ if kind == kinds::PLACEMENTS || kind == kinds::CLUSTER_PLACEMENTS => Narrowing::named(namespace, name),
            _ if kind == kinds::RUNS || kind == kinds::CLUSTER_RUNS => Narrowing::in_namespace(namespace),
            _ => Narrowing { namespace: namespace.to_string(), ..its_own },
        }]
    }
}

fn label<'a>(labels: &'a Labels, name: &str) -> Option<&'a str> {
    labels.get(&format!("kubernetes-fleet.io/{name}")).map(String::as_str)
}

fn placement_at(key: &Key) -> Application {
    let kind = if key.namespace.is_empty() { kinds::CLUSTER_PLACEMENT } else { kinds::PLACEMENT };
    Application { kind, key: key.clone() }
}
