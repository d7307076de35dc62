//! OCM's owners and placements.

use std::collections::BTreeMap;

use kube::core::Selector;

use super::{
    add_on::{AddOn, Installation},
    kinds,
    placement::{Decision, Placement, Placements},
    replica_set::ReplicaSet,
};
use crate::{
    api::{Text, object::Key},
    engine::{Application, Grouped, Links, put},
};

pub enum Reduced {
    ReplicaSet(Option<ReplicaSet>),
    Placement(Option<Placement>),
    Decision(Option<Decision>),
    ClusterSet(Option<Selector>),
    SetBinding(Option<()>),
    AddOn(Option<AddOn>),
    Installation(Option<Installation>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Ocm {
    pub(super) replica_sets: BTreeMap<Key, ReplicaSet>,
    pub(super) add_ons: BTreeMap<Key, AddOn>,
    /// ManagedClusterAddOns, by their add-on's name.
    pub(super) installations: Grouped<Text, Installation>,
    pub(super) placements: Placements,
    /// The owners that refer to each Placement.
    users: Links<Key, Application>,
}

impl Ocm {
    /// Returns the owners whose intent has changed.
    pub fn put(&mut self, key: &Key, change: Reduced) -> Vec<Application> {
        match change {
            Reduced::ReplicaSet(new) => {
                let old = put(&mut self.replica_sets, key, new);
                let new = self.replica_sets.get(key);
                if old.as_ref() == new {
                    return Vec::new();
                }
                let placements = |set: Option<&ReplicaSet>| set.map(|set| set.placements.clone()).unwrap_or_default();
                let owner = Application { kind: kinds::REPLICA_SET, key: key.clone() };
                self.relink(owner, placements(old.as_ref()), placements(new))
            }
            Reduced::AddOn(new) => {
                let old = put(&mut self.add_ons, key, new.clone());
                let placements = |add_on: Option<AddOn>| add_on.map(|add_on| add_on.placements).unwrap_or_default();
                self.relink(Application::new(kinds::ADD_ON, "", &key.name), placements(old), placements(new))
            }
            Reduced::Installation(new) => {
                let old = self.installations.put(key, new.clone().map(|new| (key.name.clone(), new)));
                if old == new { Vec::new() } else { vec![Application::new(kinds::ADD_ON, "", &key.name)] }
            }
            Reduced::Placement(new) => {
                put(&mut self.placements.by_key, key, new);
                self.users.get(key).cloned().collect()
            }
            Reduced::ClusterSet(new) => {
                let is_news = put(&mut self.placements.cluster_sets, key, new.clone()) != new;
                if is_news { self.all_users() } else { Vec::new() }
            }
            Reduced::SetBinding(new) => {
                let is_news = put(&mut self.placements.set_bindings, key, new) != new;
                if is_news { self.all_users() } else { Vec::new() }
            }
            Reduced::Decision(new) => {
                let old = self.placements.decisions.put(key, new.clone().map(|new| (new.placement.clone(), new)));
                old.iter().chain(&new).flat_map(|decision| self.users.get(&decision.placement)).cloned().collect()
            }
        }
    }

    fn all_users(&self) -> Vec<Application> {
        self.users.groups().flat_map(|placement| self.users.get(placement)).cloned().collect()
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
