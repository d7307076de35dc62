//! Shares equal copies. A fleet sends the same few objects everywhere and gets the same few statuses back.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, Weak},
};

use serde_json::Value;

use super::{Digest, Evidence, Leaves, Observation, Reading, Sent};
use crate::api::{
    Text,
    object::{Key, Labels},
    status::ResourceId,
};

const MAX_ALIASES: usize = 7000;

/// The built-in kinds that a HealthRule covers, as group and kind. Their specs are kept for it.
pub type RuledKinds = BTreeSet<(String, String)>;

/// The objects of one delivery, in order; `None` for one that cannot be read.
pub type SentObjects = Box<[Option<Arc<Sent>>]>;

#[derive(Default)]
pub struct Pool {
    ruled: RuledKinds,
    names: Names,
    labels: Shared<Labels>,
    deliveries: Shared<SentObjects>,
    by_encoding: Shared<Sent>,
    sent: Shared<Sent>,
    leaves: Shared<Leaves>,
    observations: Shared<Observation>,
    by_status_encoding: Shared<Observation>,
}

impl Pool {
    pub fn new(ruled: RuledKinds) -> Self {
        Self { ruled, ..Self::default() }
    }

    /// A fleet has few namespaces, and the same names in each.
    pub fn key(&mut self, namespace: &str, name: &str) -> Key {
        Key { namespace: self.names.share(namespace), name: self.names.share(name) }
    }

    pub fn labels(&mut self, labels: Arc<Labels>) -> Arc<Labels> {
        let key = labels.iter().fold(Digest::default(), |digest, (name, value)| digest.and(name).and(value));
        self.labels.get(key).filter(|known| *known == labels).unwrap_or_else(|| self.labels.put(key, labels))
    }

    pub fn sent(&mut self, object: Value) -> Option<Arc<Sent>> {
        let is_ruled =
            |id: &ResourceId| self.ruled.iter().any(|(group, kind)| group == id.group() && **kind == *id.kind);
        let sent = Sent::of(object, is_ruled)?;
        Some(self.share(sent))
    }

    /// Unpacks only an encoding that is not in use already: most updates change the status alone.
    pub fn sent_objects(
        &mut self,
        encoding: &str,
        unpack: impl FnOnce(&mut Self) -> Option<SentObjects>,
    ) -> Option<Arc<SentObjects>> {
        let key = Digest::of(encoding);
        self.deliveries
            .get(key)
            .or_else(|| unpack(self).map(|sent_objects| self.deliveries.put(key, Arc::new(sent_objects))))
    }

    /// The same for one object, since an override usually changes few of a delivery's.
    pub fn sent_encoded(&mut self, encoding: &str, decode: impl FnOnce() -> Option<Value>) -> Option<Arc<Sent>> {
        let key = Digest::of(encoding);
        if let Some(sent) = self.by_encoding.get(key) {
            return Some(sent);
        }
        let sent = self.sent(decode()?)?;
        Some(self.by_encoding.put_alias(key, sent))
    }

    pub fn named(&mut self, id: ResourceId, revision: Option<Text>) -> Arc<Sent> {
        let mut sent = Sent::named(id);
        sent.revision = revision;
        self.share(sent)
    }

    pub fn observe(&mut self, sent: Arc<Sent>, reading: Reading) -> Arc<Observation> {
        let evidence = Evidence::of(sent.kind, reading);
        let key = sent.fingerprint().and_digest(evidence.fingerprint());
        self.observations
            .get(key)
            .unwrap_or_else(|| self.observations.put(key, Arc::new(Observation::new(sent, evidence))))
    }

    /// Reads only an encoding that is not in use already: an update usually changes one status of several.
    pub fn observe_encoded(
        &mut self,
        sent: &Arc<Sent>,
        encoding: &str,
        read: impl FnOnce() -> Reading,
    ) -> Arc<Observation> {
        let key = sent.fingerprint().and(encoding);
        self.by_status_encoding.get(key).unwrap_or_else(|| {
            let observation = self.observe(sent.clone(), read());
            self.by_status_encoding.put_alias(key, observation)
        })
    }

    pub fn share(&mut self, mut sent: Sent) -> Arc<Sent> {
        // A hub can give each cluster's copy metadata of its own, and they still have the same leaves.
        sent.leaves = sent.leaves.map(|leaves| {
            let key = leaves.fingerprint();
            self.leaves.get(key).unwrap_or_else(|| self.leaves.put(key, leaves))
        });
        let key = sent.fingerprint();
        self.sent.get(key).unwrap_or_else(|| self.sent.put(key, Arc::new(sent)))
    }
}

#[derive(Default)]
struct Names {
    known: HashSet<Text>,
    sweep_at: usize,
}

impl Names {
    fn share(&mut self, name: &str) -> Text {
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        if self.known.len() >= self.sweep_at {
            self.known.retain(Text::is_shared);
            self.sweep_at = 2 * self.known.len() + 64;
        }
        let name = Text::from(name);
        self.known.insert(name.clone());
        name
    }
}

/// Finds values that are still in use, without keeping any alive.
struct Shared<T> {
    entries: HashMap<Digest, Weak<T>>,
    sweep_at: usize,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { entries: HashMap::new(), sweep_at: 0 }
    }
}

impl<T> Shared<T> {
    fn get(&self, key: Digest) -> Option<Arc<T>> {
        self.entries.get(&key)?.upgrade()
    }

    fn put(&mut self, key: Digest, value: Arc<T>) -> Arc<T> {
        if self.entries.len() >= self.sweep_at {
            self.entries.retain(|_, entry| entry.strong_count() > 0);
            self.sweep_at = 2 * self.entries.len() + 64;
        }
        self.entries.insert(key, Arc::downgrade(&value));
        value
    }

    /// For one of a value's encodings. A volatile field gives it endlessly many, which no sweep would remove.
    fn put_alias(&mut self, key: Digest, value: Arc<T>) -> Arc<T> {
        if self.entries.len() >= MAX_ALIASES {
            self.entries.clear();
        }
        self.put(key, value)
    }
}

#[test]
fn encodings_of_a_value_that_stays_in_use_do_not_pile_up() {
    let mut pool = Pool::default();
    let object = serde_json::json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
    let mut in_use = Vec::new();
    for encoding in (0..2 * MAX_ALIASES + 1).map(|serial| serial.to_string()) {
        let sent = pool.sent_encoded(&encoding, || Some(object.clone())).unwrap();
        in_use.push(pool.observe_encoded(&sent, &encoding, || Reading::Whole(Value::Null)));
    }
    assert_eq!((pool.by_encoding.entries.len(), pool.by_status_encoding.entries.len()), (1, 1));
}
