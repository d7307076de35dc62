//! Every reduced object, findable by what it belongs to. It depends on the hub's present alone, not on the order of events.

use std::collections::BTreeMap;

use super::{
    Clusters, Hub, HubKind, WatchState, cloudevents, clusternet, karmada, kubefleet, ocm,
    ours::{Rollup, RuleObject},
    rollup::{Intents, Works},
};
use crate::api::{object::Key, rollup::Source};

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    watch_states: BTreeMap<HubKind, WatchState>,
    pub rules: BTreeMap<Key, RuleObject>,
    pub rollups: BTreeMap<Key, Rollup>,
    pub clusternet: clusternet::Index,
    /// In the order of `Source`.
    works: [Works; Source::ALL.len()],
    pub ocm: ocm::Index,
    pub kubefleet: kubefleet::Index,
    pub karmada: karmada::Index,
    pub cloudevents: cloudevents::Index,
}

impl Index {
    pub fn watch_state(&self, kind: HubKind) -> &WatchState {
        self.watch_states.get(kind).unwrap_or(&WatchState::Unwatched)
    }

    /// Returns whether that is news.
    pub fn set_watch_state(&mut self, kind: HubKind, state: WatchState) -> bool {
        let is_news = *self.watch_state(kind) != state;
        self.watch_states.insert(kind, state);
        is_news
    }

    pub fn works(&self, source: Source) -> &Works {
        &self.works[source as usize]
    }

    pub fn works_mut(&mut self, source: Source) -> &mut Works {
        &mut self.works[source as usize]
    }

    pub fn clusters_mut(&mut self, hub: Hub) -> &mut Clusters {
        match hub {
            Hub::Clusternet => &mut self.clusternet.clusters,
            Hub::Works(source) => &mut self.works_mut(source).clusters,
        }
    }

    pub fn intents(&self, source: Source) -> &dyn Intents {
        match source {
            Source::Ocm => &self.ocm,
            Source::KubeFleet => &self.kubefleet,
            Source::Karmada => &self.karmada,
            Source::CloudEvents => &self.cloudevents,
        }
    }
}

/// Puts or removes an entry, and returns the one that it replaces.
pub(super) fn put<K: Ord + Clone, T>(map: &mut BTreeMap<K, T>, key: &K, new: Option<T>) -> Option<T> {
    match new {
        Some(new) => map.insert(key.clone(), new),
        None => map.remove(key),
    }
}
