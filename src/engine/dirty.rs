//! What has changed since the last tick.

use std::collections::{BTreeMap, BTreeSet};

use super::Target;
use crate::{
    api::{object::Key, status::ResourceId},
    hubs::{Application, Hub, clusternet},
};

/// How much of a status a change can alter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Impact {
    /// The health of at most this many clusters.
    Clusters(usize),
    Anything,
}

impl Impact {
    pub const ONE_CLUSTER: Self = Self::Clusters(1);

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Clusters(first), Self::Clusters(second)) => Self::Clusters(first.saturating_add(second)),
            _ => Self::Anything,
        }
    }
}

#[derive(Default)]
pub struct Dirty {
    pub targets: BTreeMap<Target, Impact>,
    /// Applications whose rows may have changed, and with them their gates and workloads.
    pub applications: BTreeMap<Application, Impact>,
    pub hubs: BTreeSet<Hub>,
    pub is_everything: bool,
    /// Other watches may be called for.
    pub has_new_needs: bool,
}

impl Dirty {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
            && self.applications.is_empty()
            && self.hubs.is_empty()
            && !self.is_everything
            && !self.has_new_needs
    }

    pub fn mark(&mut self, target: Target) {
        self.mark_with(target, Impact::Anything);
    }

    pub fn mark_with(&mut self, target: Target, impact: Impact) {
        self.targets.entry(target).and_modify(|known| *known = known.and(impact)).or_insert(impact);
    }

    pub fn mark_application(&mut self, application: Application, impact: Impact) {
        self.applications.entry(application).and_modify(|known| *known = known.and(impact)).or_insert(impact);
    }

    pub fn mark_rows(&mut self, subscription: &Key, impact: Impact) {
        self.mark_application(Application { kind: clusternet::kinds::SUBSCRIPTION, key: subscription.clone() }, impact);
    }

    pub fn mark_subscribers_of(&mut self, id: &ResourceId, index: &clusternet::Index) {
        for (key, _) in index.subscribers_of(id) {
            self.mark_rows(key, Impact::Anything);
        }
    }

    pub fn mark_hub(&mut self, hub: Hub) {
        self.hubs.insert(hub);
    }

    pub fn mark_everything(&mut self) {
        self.is_everything = true;
    }
}
