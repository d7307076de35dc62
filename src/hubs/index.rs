//! Every reduced object, findable by what it belongs to. It depends on the hub's present alone, not on the order of events.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{
    Application, Clusters, Gate, Hub, HubKind, Role, WatchState, cloudevents, clusternet, karmada, kubefleet, ocm,
    ours::RuleObject,
    rollup::{Intents, Works},
};
use crate::api::{gate::Source, object::Key, status::ResourceId};

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    watch_states: BTreeMap<HubKind, WatchState>,
    pub rules: BTreeMap<Key, RuleObject>,
    pub gates: BTreeMap<Key, Gate>,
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
        put(&mut self.watch_states, &kind, (state != WatchState::Unwatched).then_some(state));
        is_news
    }

    pub fn works(&self, source: Source) -> &Works {
        &self.works[source as usize]
    }

    pub fn works_mut(&mut self, source: Source) -> &mut Works {
        &mut self.works[source as usize]
    }

    pub fn clusters(&self, hub: Hub) -> &Clusters {
        match hub {
            Hub::Clusternet => &self.clusternet.clusters,
            Hub::Works(source) => &self.works(source).clusters,
        }
    }

    pub fn clusters_mut(&mut self, hub: Hub) -> &mut Clusters {
        match hub {
            Hub::Clusternet => &mut self.clusternet.clusters,
            Hub::Works(source) => &mut self.works_mut(source).clusters,
        }
    }

    pub fn is_watching_clusters_of(&self, source: Source) -> bool {
        Hub::Works(source).kind_for(Role::Cluster).is_some_and(|kind| *self.watch_state(kind) != WatchState::Unwatched)
    }

    pub(super) fn is_listing_templates(&self, source: Source) -> bool {
        let mut states = self.watch_states.iter();
        states.any(|(kind, state)| {
            kind.role == Role::Template && kind.source() == Some(source) && *state == WatchState::Syncing
        })
    }

    /// The object that users know the application by.
    pub fn id_of(&self, application: &Application) -> ResourceId {
        application.source().map_or_else(|| application.id(), |source| self.intents(source).id(application))
    }

    /// `None` if there is no such application, and the time of its creation otherwise.
    pub fn find(&self, application: &Application) -> Option<Option<Timestamp>> {
        let Some(source) = application.source() else {
            return self.clusternet.subscriptions.get(&application.key).map(|found| found.stored.created_at);
        };
        let found = self.intents(source).find(application);
        // Works stand for their owner only where its own object cannot be seen.
        let can_be_seen =
            application.kind.intent_kinds.first().is_some_and(|kind| *self.watch_state(kind) == WatchState::Synced);
        if found.is_some() || can_be_seen {
            return found;
        }
        self.works(source).of(application).map(|work| work.created_at).min()
    }

    /// Every application of a source, each work in at least one.
    pub fn applications(&self, source: Source) -> BTreeSet<Application> {
        let hub = self.intents(source);
        let owners = hub.owners().into_iter().chain(self.works(source).by_owner.groups().flatten().cloned());
        let listed: BTreeSet<Application> = owners.filter_map(|owner| hub.listed_as(&owner)).collect();
        listed.into_iter().filter(|application| self.find(application).is_some()).collect()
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
