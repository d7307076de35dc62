//! Everything that is known about a hub, and the reconcilers that decide from it. No I/O and no clock:
//! the controller, the commands and the tests all drive this same type.

mod description;
mod holds;
mod index;
mod liveness;
mod memory;
mod renders;
mod rollup;
mod rollup_feeds;
mod rule;
mod subscription;
mod workload;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use self::memory::Memory;
pub use self::{index::Index, workload::WorkloadMode};
use crate::{
    api::{Text, kinds::HubKind, object::Key},
    fold::{Problem, Settings},
    health::Rules,
    report::Digest,
    source::{Item, Rollup, Stored, events::Link},
};

/// An object that we write to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub kind: HubKind,
    pub key: Key,
}

impl Target {
    pub fn new(kind: HubKind, key: &Key) -> Self {
        Self { kind, key: key.clone() }
    }

    /// The object with just its name.
    pub fn object(&self) -> Value {
        let mut metadata = json!({"name": self.key.name});
        if !self.key.namespace.is_empty() {
            metadata["namespace"] = json!(self.key.namespace);
        }
        json!({"apiVersion": self.kind.api_version(), "kind": self.kind.names().kind, "metadata": metadata})
    }

    pub fn object_with(&self, status: Value) -> Value {
        let mut object = self.object();
        object["status"] = status;
        object
    }
}

/// How well a kind is seen, from best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Clear,
    /// The kind is not installed, so there is nothing to see.
    Absent,
    /// Not listed yet, or catching up.
    Blurred,
    Failing(String),
}

impl Sight {
    pub fn is_trusted(&self) -> bool {
        *self <= Self::Absent
    }
}

#[derive(Clone, Default)]
pub struct Config {
    pub settings: Settings,
    pub workload_mode: WorkloadMode,
    /// The name under which a shard writes; `None` if this process has the whole hub.
    pub shard: Option<String>,
    /// The source whose CloudEvents are read.
    pub source_id: Option<String>,
}

#[derive(Default)]
pub struct State {
    config: Config,
    index: Index,
    rules: Rules,
    memories: HashMap<Target, Memory>,
    /// How the last attempt to bring each Manifest up to date ended.
    syncs: HashMap<Key, Result<(), Problem>>,
    /// A kind that is missing here is taken to be seen clearly.
    sights: BTreeMap<HubKind, Sight>,
    /// For each kind of cluster, the time up to which every heartbeat has reached us.
    heard_until: BTreeMap<HubKind, Timestamp>,
    /// When each of Clusternet's clusters that has only just come back did so.
    returned: HashMap<Key, Timestamp>,
    link: Link,
    /// The clusters that have answered the current resync.
    answered: HashSet<Text>,
    changed: BTreeSet<Target>,
    /// Kinds of which every object counts as changed.
    all_changed: BTreeSet<HubKind>,
    needs_changed: bool,
}

/// The objects that a list has named so far. Those that it never names are gone, though no event said so.
pub struct Relist {
    kind: HubKind,
    namespace: String,
    seen: HashSet<Digest>,
}

impl Relist {
    pub fn new(kind: HubKind, namespace: &str) -> Self {
        Self { kind, namespace: namespace.to_owned(), seen: HashSet::new() }
    }

    pub fn saw(&mut self, key: &Key) {
        self.seen.insert(digest_of(key));
    }
}

fn digest_of(key: &Key) -> Digest {
    Digest::of(&*key.namespace).and(&*key.name)
}

impl State {
    pub fn new(config: Config) -> Self {
        Self { config, ..Self::default() }
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn rollups(&self) -> impl Iterator<Item = (&Key, &Rollup)> {
        self.index.rollups.iter()
    }

    /// The Subscriptions, then the rollups.
    pub fn targets(&self) -> Vec<Target> {
        [HubKind::Subscription, HubKind::StatusRollup].into_iter().flat_map(|kind| self.all_of(kind)).collect()
    }

    pub fn stored(&self, target: &Target) -> Option<&Stored> {
        match target.kind {
            HubKind::Subscription => self.index.subscriptions.get(&target.key).map(|subscription| &subscription.stored),
            _ => self.index.rollups.get(&target.key).map(|rollup| &rollup.stored),
        }
    }

    /// Takes in a new version of an object, or with `None` its absence.
    pub fn apply(&mut self, kind: HubKind, key: Key, item: Option<Item>, now: Timestamp) {
        match item {
            Some(Item::Subscription(subscription)) => self.set_subscription(&key, Some(*subscription)),
            Some(Item::Description(description)) => self.set_description(&key, Some(description)),
            Some(Item::Release(release)) => self.set_release(&key, Some(release)),
            Some(Item::Manifest(manifest)) => self.set_manifest(&key, Some(*manifest)),
            Some(Item::Override(rule)) => self.set_override(&key, Some(*rule)),
            Some(Item::Cluster(cluster)) => self.set_cluster(kind, key, Some(*cluster), now),
            Some(Item::Rule(rule)) => self.set_rule(&key, Some(*rule)),
            Some(Item::Rollup(rollup)) => self.set_rollup(&key, Some(*rollup)),
            Some(Item::Work(work)) => {
                kind.source().into_iter().for_each(|source| self.set_work(source, &key, Some(work.clone())))
            }
            Some(Item::Owner(owner)) => self.set_owner(kind, key, Some(owner)),
            None => self.remove(kind, key, now),
        }
    }

    fn remove(&mut self, kind: HubKind, key: Key, now: Timestamp) {
        match kind {
            HubKind::Subscription => self.set_subscription(&key, None),
            HubKind::Description => self.set_description(&key, None),
            HubKind::HelmRelease => self.set_release(&key, None),
            HubKind::Manifest => self.set_manifest(&key, None),
            HubKind::Localization | HubKind::Globalization => self.set_override(&key, None),
            HubKind::HealthRule => self.set_rule(&key, None),
            HubKind::StatusRollup => self.set_rollup(&key, None),
            _ if kind.is_cluster() => self.set_cluster(kind, key, None, now),
            _ if kind.carries_reports() => {
                kind.source().into_iter().for_each(|source| self.set_work(source, &key, None))
            }
            _ => self.set_owner(kind, key, None),
        }
    }

    pub fn finish_relist(&mut self, relist: Relist, now: Timestamp) {
        let is_gone = |key: &Key| {
            (relist.namespace.is_empty() || *key.namespace == relist.namespace)
                && !relist.seen.contains(&digest_of(key))
        };
        for key in self.index.keys(relist.kind).into_iter().filter(is_gone) {
            self.remove(relist.kind, key, now);
        }
    }

    pub fn sight(&self, kind: HubKind) -> &Sight {
        self.sights.get(&kind).unwrap_or(&Sight::Clear)
    }

    pub fn set_sight(&mut self, kind: HubKind, sight: Sight) {
        if *self.sight(kind) != sight && kind.source().is_some() {
            self.all_changed.insert(HubKind::StatusRollup);
        }
        self.sights.insert(kind, sight);
    }

    /// Whether everything that objects of this kind are folded from is seen well enough to write.
    pub fn can_write(&self, kind: HubKind) -> bool {
        let inputs: &[HubKind] = if HubKind::CLUSTERNET.contains(&kind) { &HubKind::CLUSTERNET } else { &[kind] };
        inputs.iter().chain([&HubKind::HealthRule]).all(|input| self.sight(*input).is_trusted())
    }

    /// The objects whose inputs have changed since the last call.
    pub fn take_changed(&mut self) -> BTreeSet<Target> {
        for kind in std::mem::take(&mut self.all_changed) {
            self.changed.extend(self.all_of(kind));
        }
        let mut changed = std::mem::take(&mut self.changed);
        let subscriptions = changed.iter().filter(|target| target.kind == HubKind::Subscription);
        let workloads: Vec<Target> = subscriptions.flat_map(|target| self.workloads_of(&target.key)).collect();
        changed.extend(workloads);
        changed
    }

    /// Whether a rollup or a rule has changed, which may call for other watches.
    pub fn take_needs_changed(&mut self) -> bool {
        std::mem::take(&mut self.needs_changed)
    }

    pub fn mark_everything(&mut self) {
        self.all_changed.extend([HubKind::Subscription, HubKind::Manifest, HubKind::StatusRollup, HubKind::HealthRule]);
    }

    fn all_of(&self, kind: HubKind) -> Vec<Target> {
        self.index.keys(kind).into_iter().map(|key| Target { kind, key }).collect()
    }
}

#[cfg(test)]
mod tests;
