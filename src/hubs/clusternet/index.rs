//! Clusternet's objects, findable by Subscription, feed and cluster.

use std::collections::{BTreeMap, HashMap};

use kube::core::SelectorExt;

use super::{
    by_object::ByObject,
    chart::Chart,
    description::Description,
    kinds::chart_id,
    manifest::Manifest,
    overrides::{Override, Share},
    release::Release,
    render::Predictions,
    subscription::Subscription,
};
use crate::{
    api::{Text, object::Key, status::ResourceId},
    engine::{Clusters, Grouped, Links, put},
    report::{Digest, Kind, Report},
};

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    pub subscriptions: BTreeMap<Key, Subscription>,
    by_uid: HashMap<Digest, Key>,
    subscribers: ByObject,
    /// By their Subscription's uid.
    pub descriptions: Grouped<Digest, Description>,
    pub releases: Grouped<Digest, Release>,
    pub predictions: HashMap<Digest, Predictions>,
    pub manifests: BTreeMap<Key, Manifest>,
    manifests_by_object: ByObject,
    pub overrides: BTreeMap<Key, Override>,
    overrides_by_object: ByObject,
    overrides_by_label: Links<Digest, Key>,
    /// By their feed's kind, namespace and name.
    shares: Grouped<Digest, Share>,
    /// The object of each Manifest and HelmChart, by its uid.
    pub templates_by_uid: HashMap<Digest, ResourceId>,
    pub charts: BTreeMap<Key, Chart>,
    pub clusters: Clusters,
}

/// Each `put_…` puts or removes an object, and returns the one that it replaces.
impl Index {
    pub fn put_subscription(&mut self, key: &Key, new: Option<Subscription>) -> Option<Subscription> {
        if let Some(old) = self.subscriptions.get(key) {
            for feed in &old.intent.feeds {
                self.subscribers.unlink(feed, key);
            }
            if new.as_ref().is_none_or(|new| new.owner() != old.owner()) {
                self.by_uid.remove(&old.owner());
                self.predictions.remove(&old.owner());
            }
        }
        if let Some(new) = &new {
            for feed in &new.intent.feeds {
                self.subscribers.link(feed, key);
            }
            self.by_uid.insert(new.owner(), key.clone());
        }
        put(&mut self.subscriptions, key, new)
    }

    pub fn put_description(&mut self, key: &Key, mut new: Option<Description>) -> Option<Description> {
        if let (Some(old), Some(new)) = (self.descriptions.get(key), &mut new) {
            new.report.compare_with(&old.report);
        }
        self.descriptions.put(key, new.map(|new| (new.owner, new)))
    }

    pub fn put_release(&mut self, key: &Key, mut new: Option<Release>) -> Option<Release> {
        if let (Some(old), Some(new)) = (self.releases.get(key), &mut new) {
            new.report.compare_with(&old.report);
        }
        self.releases.put(key, new.map(|new| (new.owner, new)))
    }

    pub fn put_manifest(&mut self, key: &Key, new: Option<Manifest>) -> Option<Manifest> {
        if let Some(old) = self.manifests.get(key) {
            self.manifests_by_object.unlink(&old.id, key);
            self.templates_by_uid.remove(&old.uid);
        }
        if let Some(new) = &new {
            self.manifests_by_object.link(&new.id, key);
            self.templates_by_uid.insert(new.uid, new.id.clone());
        }
        put(&mut self.manifests, key, new)
    }

    pub fn put_override(&mut self, key: &Key, mut new: Option<Override>) -> Option<Override> {
        if let (Some(old), Some(new)) = (self.overrides.get(key), &mut new)
            && new.applies_later
        {
            let is_edited = old.version != new.version;
            new.previous = if is_edited {
                Some(Box::new(Override { previous: None, ..old.clone() }))
            } else {
                old.previous.clone()
            };
        }
        if let Some(old) = self.overrides.get(key) {
            self.overrides_by_object.unlink(&old.feed, key);
            for uid in &old.labelled {
                self.overrides_by_label.unlink(uid, key);
            }
        }
        if let Some(new) = &new {
            self.overrides_by_object.link(&new.feed, key);
            for uid in &new.labelled {
                self.overrides_by_label.link(*uid, key.clone());
            }
        }
        put(&mut self.overrides, key, new)
    }

    pub fn put_chart(&mut self, key: &Key, new: Option<Chart>) -> Option<Chart> {
        if let Some(old) = self.charts.get(key) {
            self.templates_by_uid.remove(&old.uid);
        }
        if let Some(new) = &new {
            self.templates_by_uid.insert(new.uid, chart_id(key));
        }
        put(&mut self.charts, key, new)
    }

    pub fn put_share(&mut self, key: &Key, new: Option<Share>) -> Option<Share> {
        self.shares.put(key, new.map(|new| (name_digest(&new.feed), new)))
    }
}

impl Index {
    /// The Subscription whose uid has this digest.
    pub fn owner(&self, uid: Digest) -> Option<(&Key, &Subscription)> {
        self.subscriptions.get_key_value(self.by_uid.get(&uid)?)
    }

    /// The reports of one Subscription's Descriptions in one cluster.
    pub fn reports_in<'a>(&'a self, owner: Digest, cluster: &Key) -> impl Iterator<Item = &'a Report> + use<'a> {
        self.descriptions.in_namespace(&owner, &cluster.namespace).map(|(_, description)| &description.report)
    }

    /// Clusternet's deployer can race its own cache, and create a second Base.
    pub(super) fn has_two_descriptions(&self, owner: Digest, cluster: &Key) -> bool {
        self.reports_in(owner, cluster).filter(|report| !report.resources.is_empty()).count() > 1
    }

    /// The reports of all a Subscription's Descriptions and HelmReleases.
    pub fn reports_of<'a>(&'a self, subscription: &Subscription) -> impl Iterator<Item = &'a Report> + use<'a> {
        let of_descriptions = self.descriptions.of(&subscription.owner()).map(|(_, description)| &description.report);
        of_descriptions.chain(self.releases.of(&subscription.owner()).map(|(_, release)| &release.report))
    }

    /// The Manifests that a feed stands for: found by label, in its version, and in every namespace if it names none.
    pub fn manifests_of<'a>(&'a self, feed: &ResourceId) -> Vec<(&'a Key, &'a Manifest)> {
        let matches = |manifest: &Manifest| feed.covers(&manifest.id) && feed.api_version == manifest.id.api_version;
        let candidates = self.manifests_by_object.get(feed).filter_map(|key| self.manifests.get_key_value(key));
        let mut found: Vec<_> = candidates.filter(|(_, manifest)| matches(manifest)).collect();
        // Of two for one object, the shadow API serves the one with the legacy name, which is joined by hyphens.
        found.sort_by_key(|(key, manifest)| {
            (&manifest.id.namespace, key.name.ends_with(&format!(".{}", manifest.id.name)))
        });
        found.dedup_by_key(|(_, manifest)| &manifest.id.namespace);
        found
    }

    /// `None` for a feed of another kind, or one whose chart does not exist.
    pub(super) fn chart_of(&self, feed: &ResourceId) -> Option<(&Key, &Chart)> {
        if Kind::of(feed) != Kind::HelmChart {
            return None;
        }
        self.charts.get_key_value(&Key { namespace: feed.namespace.clone(), name: feed.name.clone() })
    }

    /// Without its template, nothing shows that a feed's copies are what was asked for.
    pub fn feed_without_template<'a>(&self, subscription: &'a Subscription) -> Option<&'a ResourceId> {
        let mut feeds = subscription.intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::HelmChart);
        feeds.find(|feed| self.manifests_of(feed).iter().all(|(_, manifest)| manifest.template.is_none()))
    }

    /// The Manifests of every feed of a Subscription.
    pub fn manifests_in<'a>(&'a self, subscription: &'a Subscription) -> impl Iterator<Item = (&'a Key, &'a Manifest)> {
        subscription.intent.feeds.iter().flat_map(|feed| self.manifests_of(feed))
    }

    /// The keys of a Subscription's Manifests that may get a status.
    pub fn workloads_in<'a>(&'a self, subscription: &'a Subscription) -> impl Iterator<Item = &'a Key> {
        let feeds = subscription.intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::Plain);
        feeds.flat_map(|feed| self.manifests_of(feed)).map(|(key, _)| key)
    }

    /// The Subscriptions that have a feed for this object.
    pub fn subscribers_of<'a>(&'a self, id: &'a ResourceId) -> impl Iterator<Item = (&'a Key, &'a Subscription)> {
        let candidates = self.subscribers.get(id).filter_map(|key| self.subscriptions.get_key_value(key));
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

    /// Whether the object's template lacks the label by which an agent knows what to report on.
    pub(super) fn lacks_creator(&self, feed: &ResourceId) -> bool {
        self.manifests_of(feed).iter().any(|(_, manifest)| !manifest.has_creator)
    }

    pub(super) fn is_overridden(&self, feed: &ResourceId) -> bool {
        let of_manifests = self.manifests_of(feed).into_iter().map(|(_, manifest)| manifest.uid);
        let mut uids = of_manifests.chain(self.chart_of(feed).map(|(_, chart)| chart.uid));
        self.overrides_by_object.get(feed).next().is_some()
            || uids.any(|uid| self.overrides_by_label.get(&uid).next().is_some())
    }

    /// Clusternet can make two Localizations for one share, and then updates only one. Each render takes either.
    pub(super) fn has_two_shares(&self, object: &ResourceId, cluster: &Key) -> bool {
        let mut shares =
            self.shares.in_namespace(&name_digest(object), &cluster.namespace).map(|(_, share)| share.patches);
        shares.next().is_some_and(|first| shares.any(|other| other != first))
    }

    /// The users' overrides for this object and cluster, in order: those that name it, and those that still have the
    /// label of its template's `uid`.
    pub(super) fn overrides_for(&self, object: &ResourceId, uid: Digest, cluster: &Key) -> Vec<(&Key, &Override)> {
        if self.overrides.is_empty() {
            return Vec::new();
        }
        let selects_cluster = |rule: &Override| match (&rule.affinity, self.clusters.get(cluster)) {
            (Some(affinity), Some(cluster)) => affinity.matches(&cluster.labels),
            _ => true,
        };
        let mut found = Vec::new();
        for namespace in [&Text::default(), &cluster.namespace] {
            let named =
                self.overrides_by_object.get_in(object, namespace).filter_map(|key| self.overrides.get_key_value(key));
            found.extend(named.filter(|(_, rule)| rule.feed.overlaps(object) && selects_cluster(rule)));
            let first = Key { namespace: namespace.clone(), name: Text::default() };
            let labelled = self.overrides_by_label.get_from(&uid, first).take_while(|key| key.namespace == *namespace);
            let labelled = labelled.filter_map(|key| self.overrides.get_key_value(key));
            found.extend(labelled.filter(|(_, rule)| !rule.feed.overlaps(object) && selects_cluster(rule)));
        }
        found.sort_by_key(|(_, rule)| rule.rank);
        found
    }
}

fn name_digest(id: &ResourceId) -> Digest {
    Digest::of_parts([&id.kind, &id.namespace, &id.name])
}
