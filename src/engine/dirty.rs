//! The objects whose inputs have changed since the last tick.

use std::collections::BTreeSet;

use super::Target;
use crate::{
    api::{object::Key, status::ResourceId},
    hubs::{Hub, Index, clusternet},
};

#[derive(Default)]
pub struct Dirty {
    targets: BTreeSet<Target>,
    /// Subscriptions whose rows may have changed, and with them their workloads' statuses.
    rows: BTreeSet<Key>,
    hubs: BTreeSet<Hub>,
    is_everything: bool,
    /// Other watches may be called for.
    pub has_new_needs: bool,
}

impl Dirty {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
            && self.rows.is_empty()
            && self.hubs.is_empty()
            && !self.is_everything
            && !self.has_new_needs
    }

    pub fn mark(&mut self, target: Target) {
        self.targets.insert(target);
    }

    pub fn mark_rows(&mut self, subscription: &Key) {
        self.rows.insert(subscription.clone());
    }

    pub fn mark_subscribers_of(&mut self, id: &ResourceId, index: &clusternet::Index) {
        self.rows.extend(index.subscribers_of(id).map(|(key, _)| key.clone()));
    }

    pub fn mark_hub(&mut self, hub: Hub) {
        self.hubs.insert(hub);
    }

    pub fn mark_everything(&mut self) {
        self.is_everything = true;
    }

    pub fn take(&mut self, index: &Index) -> BTreeSet<Target> {
        let Self { mut targets, mut rows, mut hubs, is_everything, has_new_needs } = std::mem::take(self);
        self.has_new_needs = has_new_needs;
        if is_everything {
            hubs.extend(Hub::ALL);
            targets.extend(index.rules.keys().cloned().map(Target::Rule));
            targets.extend(index.clusternet.manifests.all().map(|(key, _)| Target::Workload(key.clone())));
        }
        for hub in hubs {
            match hub {
                Hub::Clusternet => rows.extend(index.clusternet.subscriptions.keys().cloned()),
                Hub::Works(source) => {
                    let rollups = index.rollups.iter().filter(|(_, rollup)| rollup.selection.source == source);
                    targets.extend(rollups.map(|(key, _)| Target::Rollup(key.clone())));
                }
            }
        }
        for key in rows {
            if let Some(subscription) = index.clusternet.subscriptions.get(&key) {
                targets.extend(index.clusternet.workloads_in(subscription).cloned().map(Target::Workload));
            }
            targets.insert(Target::Subscription(key));
        }
        targets
    }
}
