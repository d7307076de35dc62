//! Every reduced object, findable by what it belongs to. It depends on the hub's present alone, not on the order of events.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use crate::{
    api::{kinds::HubKind, object::Key, rollup::Source, status::ResourceId},
    report::{Cluster, Digest, Report},
    source::{
        Owner, Rollup, RuleObject, Work,
        clusternet::{Description, Manifest, Override, Release, Subscription},
    },
};

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    pub subscriptions: BTreeMap<Key, Subscription>,
    /// Subscriptions by their uid, and by each of their feeds.
    pub subscribers: Links,
    /// By their Subscription's uid.
    pub descriptions: Grouped<Description>,
    pub releases: Grouped<Release>,
    /// By `feed_group`.
    pub manifests: Grouped<Manifest>,
    pub overrides: Grouped<Override>,
    pub clusters: BTreeMap<HubKind, BTreeMap<Key, Cluster>>,
    pub rules: BTreeMap<Key, RuleObject>,
    pub rollups: BTreeMap<Key, Rollup>,
    pub works: BTreeMap<Source, BTreeMap<Key, Arc<Work>>>,
    /// The works that each rollup selects.
    pub selected: BTreeMap<Key, BTreeMap<Key, Arc<Work>>>,
    pub owners: BTreeMap<HubKind, BTreeMap<Key, Owner>>,
}

/// Without the namespace, which a feed may leave out.
pub fn feed_group(id: &ResourceId) -> Digest {
    Digest::of(&*id.kind).and(&*id.name)
}

impl Index {
    pub fn keys(&self, kind: HubKind) -> Vec<Key> {
        fn of<'a, T: 'a>(entries: impl IntoIterator<Item = (&'a Key, &'a T)>) -> Vec<Key> {
            entries.into_iter().map(|(key, _)| key.clone()).collect()
        }
        match kind {
            HubKind::Subscription => of(&self.subscriptions),
            HubKind::Description => of(self.descriptions.all()),
            HubKind::HelmRelease => of(self.releases.all()),
            HubKind::Manifest => of(self.manifests.all()),
            HubKind::Localization | HubKind::Globalization => {
                of(self.overrides.all().filter(|(key, _)| key.namespace.is_empty() == (kind == HubKind::Globalization)))
            }
            HubKind::HealthRule => of(&self.rules),
            HubKind::StatusRollup => of(&self.rollups),
            _ if kind.is_cluster() => of(self.clusters_of(kind)),
            _ if kind.carries_reports() => {
                of(kind.source().and_then(|source| self.works.get(&source)).into_iter().flatten())
            }
            _ => of(self.owners.get(&kind).into_iter().flatten()),
        }
    }

    pub fn cluster(&self, kind: HubKind, key: &Key) -> Option<&Cluster> {
        self.clusters.get(&kind)?.get(key)
    }

    pub fn clusters_of(&self, kind: HubKind) -> impl Iterator<Item = (&Key, &Cluster)> {
        self.clusters.get(&kind).into_iter().flatten()
    }

    /// The reports of one Subscription's Descriptions in one cluster.
    pub fn reports_in<'a>(&'a self, owner: Digest, cluster: &Key) -> impl Iterator<Item = &'a Report> + use<'a> {
        self.descriptions.in_namespace(owner, cluster).map(|(_, description)| &description.report)
    }

    /// The Manifests that a feed stands for: found by label, in its version, and in every namespace if it names none.
    pub fn manifests_of<'a>(&'a self, feed: &ResourceId) -> Vec<(&'a Key, &'a Manifest)> {
        let matches = |manifest: &Manifest| feed.covers(&manifest.id) && feed.api_version == manifest.id.api_version;
        let mut found: Vec<_> = self.manifests.of(feed_group(feed)).filter(|(_, manifest)| matches(manifest)).collect();
        // Of two for one object, the shadow API serves the one with the legacy name, which is joined by hyphens.
        found.sort_by_key(|(key, manifest)| {
            (&manifest.id.namespace, key.name.ends_with(&format!(".{}", manifest.id.name)))
        });
        found.dedup_by_key(|(_, manifest)| &manifest.id.namespace);
        found
    }

    /// The Subscriptions that have a feed for this object.
    pub fn subscribers_of<'a>(&'a self, id: &'a ResourceId) -> impl Iterator<Item = (&'a Key, &'a Subscription)> {
        let candidates = self.subscribers.get(feed_group(id)).filter_map(|key| self.subscriptions.get_key_value(key));
        candidates.filter(move |(_, subscription)| {
            subscription.intent.feeds.iter().any(|feed| feed.covers(id) || id.covers(feed))
        })
    }
}

/// Objects that each belong to one group.
#[derive(Debug, PartialEq)]
pub struct Grouped<T> {
    groups: HashMap<Digest, BTreeMap<Key, Box<T>>>,
    group_of: HashMap<Key, Digest>,
}

impl<T> Default for Grouped<T> {
    fn default() -> Self {
        Self { groups: HashMap::new(), group_of: HashMap::new() }
    }
}

impl<T> Grouped<T> {
    /// Puts or removes an object, and returns the one that it replaces.
    pub fn set(&mut self, key: &Key, new: Option<(Digest, T)>) -> Option<T> {
        let old = self.group_of.remove(key).and_then(|group| {
            let members = self.groups.get_mut(&group)?;
            let old = members.remove(key);
            if members.is_empty() {
                self.groups.remove(&group);
            }
            old
        });
        if let Some((group, value)) = new {
            self.group_of.insert(key.clone(), group);
            self.groups.entry(group).or_default().insert(key.clone(), Box::new(value));
        }
        old.map(|old| *old)
    }

    pub fn get(&self, key: &Key) -> Option<&T> {
        self.groups.get(self.group_of.get(key)?)?.get(key).map(AsRef::as_ref)
    }

    pub fn get_mut(&mut self, key: &Key) -> Option<&mut T> {
        self.groups.get_mut(self.group_of.get(key)?)?.get_mut(key).map(AsMut::as_mut)
    }

    /// In the order of their keys.
    pub fn of(&self, group: Digest) -> impl Iterator<Item = (&Key, &T)> {
        self.groups.get(&group).into_iter().flatten().map(|(key, value)| (key, &**value))
    }

    /// Those of a group that are in one cluster's namespace.
    pub fn in_namespace<'a>(
        &'a self,
        group: Digest,
        cluster: &Key,
    ) -> impl Iterator<Item = (&'a Key, &'a T)> + use<'a, T> {
        let first = Key { namespace: cluster.namespace.clone(), name: Default::default() };
        let rest = self.groups.get(&group).map(|members| members.range(&first..)).into_iter().flatten();
        rest.take_while(move |(key, _)| key.namespace == first.namespace).map(|(key, value)| (key, &**value))
    }

    pub fn all(&self) -> impl Iterator<Item = (&Key, &T)> {
        self.groups.values().flatten().map(|(key, value)| (key, &**value))
    }
}

/// Many keys to many groups.
#[derive(Debug, Default, PartialEq)]
pub struct Links(HashMap<Digest, BTreeSet<Key>>);

impl Links {
    pub fn get(&self, group: Digest) -> impl Iterator<Item = &Key> {
        self.0.get(&group).into_iter().flatten()
    }

    pub fn link(&mut self, group: Digest, key: &Key) {
        self.0.entry(group).or_default().insert(key.clone());
    }

    pub fn unlink(&mut self, group: Digest, key: &Key) {
        if self.0.get_mut(&group).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
            self.0.remove(&group);
        }
    }
}

/// Puts or removes an entry of a two-level map, leaving no empty inner map, and returns the entry that it replaces.
pub fn set_in<G: Ord + Clone, T>(
    outer: &mut BTreeMap<G, BTreeMap<Key, T>>,
    group: G,
    key: Key,
    new: Option<T>,
) -> Option<T> {
    let inner = outer.entry(group.clone()).or_default();
    let old = match new {
        Some(new) => inner.insert(key, new),
        None => inner.remove(&key),
    };
    if inner.is_empty() {
        outer.remove(&group);
    }
    old
}
