//! Clusternet's objects, findable by Subscription, feed and cluster.

use std::collections::BTreeMap;

use kube::core::SelectorExt;

use super::{Description, Manifest, Override, Release, Subscription};
use crate::{
    api::{object::Key, status::ResourceId},
    hubs::{
        Clusters,
        grouped::{Grouped, Links},
        index::put,
    },
    report::{Digest, Kind, Report},
};

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    pub subscriptions: BTreeMap<Key, Subscription>,
    /// Subscriptions by their uid, and by each of their feeds.
    subscribers: Links<Digest, Key>,
    /// By their Subscription's uid.
    pub descriptions: Grouped<Digest, Description>,
    pub releases: Grouped<Digest, Release>,
    /// By `feed_group`.
    pub manifests: Grouped<Digest, Manifest>,
    pub overrides: Grouped<Digest, Override>,
    pub clusters: Clusters,
}

/// Without the namespace, which a feed may leave out.
pub(super) fn feed_group(id: &ResourceId) -> Digest {
    Digest::of(&*id.kind).and(&*id.name)
}

fn groups_of(subscription: &Subscription) -> impl Iterator<Item = Digest> {
    subscription.intent.feeds.iter().map(feed_group).chain([subscription.owner()])
}

/// Each `put_…` puts or removes an object, and returns the one that it replaces.
impl Index {
    pub fn put_subscription(&mut self, key: &Key, new: Option<Subscription>) -> Option<Subscription> {
        for group in self.subscriptions.get(key).into_iter().flat_map(groups_of) {
            self.subscribers.unlink(&group, key);
        }
        for group in new.iter().flat_map(groups_of) {
            self.subscribers.link(group, key.clone());
        }
        put(&mut self.subscriptions, key, new)
    }

    pub fn put_description(&mut self, key: &Key, new: Option<Description>) -> Option<Description> {
        self.descriptions.put(key, new.map(|new| (new.owner, new)))
    }

    pub fn put_release(&mut self, key: &Key, new: Option<Release>) -> Option<Release> {
        self.releases.put(key, new.map(|new| (new.owner, new)))
    }

    pub fn put_manifest(&mut self, key: &Key, new: Option<Manifest>) -> Option<Manifest> {
        self.manifests.put(key, new.map(|new| (feed_group(&new.id), new)))
    }

    pub fn put_override(&mut self, key: &Key, new: Option<Override>) -> Option<Override> {
        self.overrides.put(key, new.map(|new| (feed_group(&new.feed), new)))
    }
}

impl Index {
    /// The Subscription whose uid has this digest.
    pub fn owner(&self, uid: Digest) -> Option<(&Key, &Subscription)> {
        self.subscribers.get(&uid).find_map(|key| self.subscriptions.get_key_value(key))
    }

    /// The reports of one Subscription's Descriptions in one cluster.
    pub fn reports_in<'a>(&'a self, owner: Digest, cluster: &Key) -> impl Iterator<Item = &'a Report> + use<'a> {
        self.descriptions.in_namespace(&owner, &cluster.namespace).map(|(_, description)| &description.report)
    }

    /// Those of all its Descriptions and HelmReleases.
    pub fn reports_of<'a>(&'a self, subscription: &Subscription) -> impl Iterator<Item = &'a Report> + use<'a> {
        let of_descriptions = self.descriptions.of(&subscription.owner()).map(|(_, description)| &description.report);
        of_descriptions.chain(self.releases.of(&subscription.owner()).map(|(_, release)| &release.report))
    }

    /// The Manifests that a feed stands for: found by label, in its version, and in every namespace if it names none.
    pub fn manifests_of<'a>(&'a self, feed: &ResourceId) -> Vec<(&'a Key, &'a Manifest)> {
        let matches = |manifest: &Manifest| feed.covers(&manifest.id) && feed.api_version == manifest.id.api_version;
        let mut found: Vec<_> =
            self.manifests.of(&feed_group(feed)).filter(|(_, manifest)| matches(manifest)).collect();
        // Of two for one object, the shadow API serves the one with the legacy name, which is joined by hyphens.
        found.sort_by_key(|(key, manifest)| {
            (&manifest.id.namespace, key.name.ends_with(&format!(".{}", manifest.id.name)))
        });
        found.dedup_by_key(|(_, manifest)| &manifest.id.namespace);
        found
    }

    /// The Manifests of every feed of a Subscription.
    pub fn manifests_in<'a>(&'a self, subscription: &'a Subscription) -> impl Iterator<Item = (&'a Key, &'a Manifest)> {
        subscription.intent.feeds.iter().flat_map(|feed| self.manifests_of(feed))
    }

    /// Those of them that may get a status.
    pub fn workloads_in<'a>(&'a self, subscription: &'a Subscription) -> impl Iterator<Item = &'a Key> {
        let feeds = subscription.intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::Plain);
        feeds.flat_map(|feed| self.manifests_of(feed)).map(|(key, _)| key)
    }

    /// The Subscriptions that have a feed for this object.
    pub fn subscribers_of<'a>(&'a self, id: &'a ResourceId) -> impl Iterator<Item = (&'a Key, &'a Subscription)> {
        let candidates = self.subscribers.get(&feed_group(id)).filter_map(|key| self.subscriptions.get_key_value(key));
        candidates.filter(move |(_, subscription)| subscription.intent.feeds.iter().any(|feed| feed.overlaps(id)))
    }

    /// The Subscriptions that are rendered from this very Manifest.
    pub fn users_of<'a>(&'a self, key: &Key, manifest: &'a Manifest) -> Vec<(&'a Key, &'a Subscription)> {
        let resolves_to_it = |feed: &ResourceId| {
            feed.covers(&manifest.id) && self.manifests_of(feed).iter().any(|(found, _)| *found == key)
        };
        let subscribers = self.subscribers_of(&manifest.id);
        subscribers.filter(|(_, subscription)| subscription.intent.feeds.iter().any(resolves_to_it)).collect()
    }

    /// The users' overrides that a render of this object for this cluster applies.
    pub(super) fn overrides_for<'a>(
        &'a self,
        object: &'a ResourceId,
        cluster: &'a Key,
    ) -> impl Iterator<Item = (&'a Key, &'a Override)> {
        let selects_cluster = move |rule: &Override| match (&rule.affinity, self.clusters.get(cluster)) {
            (Some(affinity), Some(cluster)) => affinity.matches(&cluster.labels),
            _ => true,
        };
        let group = feed_group(object);
        let global = self.overrides.in_namespace(&group, &"".into()).filter(move |(_, rule)| selects_cluster(rule));
        let local = self.overrides.in_namespace(&group, &cluster.namespace);
        global.chain(local).filter(|(_, rule)| rule.feed.overlaps(object))
    }
}
