//! Open Cluster Management. A ManifestWorkReplicaSet or an add-on makes one ManifestWork in the namespace of each
//! cluster that its Placements decide on. A work that has neither owner is an application by its name.

mod add_on;
mod config;
mod feedback;
pub mod kinds;
mod placement;
mod replica_set;
mod report;
mod rules;
mod work;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub(super) use self::report::Snapshot;
pub use self::rules::feedback_rules;
use self::{
    add_on::{AddOn, Installation},
    placement::{Decision, Placement},
    replica_set::ReplicaSet,
};
use super::{
    Application, HubKind, Links,
    grouped::Grouped,
    index::put,
    rollup::{Context, Intent, Intents, Narrowing},
};
use crate::api::{
    Text,
    object::{Key, Labels},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    ReplicaSet(Option<Box<ReplicaSet>>),
    Placement(Option<Box<Placement>>),
    Decision(Option<Decision>),
    AddOn(Option<AddOn>),
    Installation(Option<Installation>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    replica_sets: BTreeMap<Key, ReplicaSet>,
    add_ons: BTreeMap<Key, AddOn>,
    /// ManagedClusterAddOns, by their add-on's name.
    installations: Grouped<Text, Installation>,
    placements: BTreeMap<Key, Placement>,
    /// By their Placement.
    decisions: Grouped<Key, Decision>,
    /// The owners that refer to each Placement.
    users: Links<Key, Application>,
}

impl Index {
    /// Returns the owners whose intent has changed.
    pub fn apply(&mut self, key: &Key, change: Change) -> Vec<Application> {
        match change {
            Change::ReplicaSet(new) => {
                let old = put(&mut self.replica_sets, key, new.map(|new| *new));
                let new = self.replica_sets.get(key);
                if old.as_ref() == new {
                    return Vec::new();
                }
                let placements = |set: Option<&ReplicaSet>| set.map(|set| set.placements.clone()).unwrap_or_default();
                let owner = Application { kind: kinds::REPLICA_SET, key: key.clone() };
                self.relink(owner, placements(old.as_ref()), placements(new))
            }
            Change::AddOn(new) => {
                let old = put(&mut self.add_ons, key, new.clone());
                let placements = |add_on: Option<AddOn>| add_on.map(|add_on| add_on.placements).unwrap_or_default();
                self.relink(Application::new(kinds::ADD_ON, "", &key.name), placements(old), placements(new))
            }
            Change::Installation(new) => {
                let old = self.installations.put(key, new.clone().map(|new| (key.name.clone(), new)));
                if old == new { Vec::new() } else { vec![Application::new(kinds::ADD_ON, "", &key.name)] }
            }
            Change::Placement(new) => {
                put(&mut self.placements, key, new.map(|new| *new));
                self.users.get(key).cloned().collect()
            }
            Change::Decision(new) => {
                let old = self.decisions.put(key, new.clone().map(|new| (new.placement.clone(), new)));
                old.iter().chain(&new).flat_map(|decision| self.users.get(&decision.placement)).cloned().collect()
            }
        }
    }

    fn relink(&mut self, owner: Application, old: Vec<Key>, new: Vec<Key>) -> Vec<Application> {
        for placement in old {
            self.users.unlink(&placement, &owner);
        }
        for placement in new {
            self.users.link(placement, owner.clone());
        }
        vec![owner]
    }
}

impl Intents for Index {
    fn intent(&self, owner: &Application, context: Context) -> Intent {
        if owner.is(kinds::ADD_ON) {
            return add_on::intent(self, &owner.key, &context);
        }
        match self.replica_sets.get(&owner.key) {
            Some(set) if owner.is(kinds::REPLICA_SET) => set.intent(&owner.key, self, &context),
            _ => Intent::default(),
        }
    }

    fn owners(&self) -> Vec<Application> {
        let sets = self.replica_sets.keys().map(|key| Application { kind: kinds::REPLICA_SET, key: key.clone() });
        let add_ons = self.add_ons.keys().map(|key| &key.name).chain(self.installations.groups());
        sets.chain(add_ons.map(|name| Application::new(kinds::ADD_ON, "", name))).collect()
    }

    fn find(&self, application: &Application) -> Option<Option<Timestamp>> {
        if application.is(kinds::ADD_ON) {
            let installed = || self.installations.of(&application.key.name).next().map(|_| None);
            return self.add_ons.get(&application.key).map(|add_on| add_on.created_at).or_else(installed);
        }
        self.replica_sets.get(&application.key).map(|set| set.created_at)
    }

    fn labels(&self, owner: &Application) -> Option<&Labels> {
        self.replica_sets.get(&owner.key).map(|set| &set.labels)
    }

    fn narrow(&self, kind: HubKind, application: &Application) -> Vec<Narrowing> {
        let Key { namespace, name } = &application.key;
        let narrowing = if kind == kinds::WORKS && application.is(kinds::REPLICA_SET) {
            Narrowing::labelled(work::REPLICA_SET_LABEL, [format!("{namespace}.{name}").as_str()])
        } else if kind == kinds::WORKS && application.is(kinds::ADD_ON) {
            Narrowing::labelled(work::ADD_ON_LABEL, [&**name])
        } else if kind == kinds::CLUSTERS {
            Narrowing::default()
        } else if kind == kinds::PLACEMENTS || kind == kinds::DECISIONS {
            Narrowing::in_namespace(namespace)
        } else {
            Narrowing::named(namespace, name)
        };
        vec![narrowing]
    }
}
