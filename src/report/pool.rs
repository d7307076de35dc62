//! Shares equal copies. A fleet sends the same few objects everywhere and gets the same few statuses back.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Weak},
};

use serde_json::Value;

use super::{Digest, Evidence, Observation, Reading, Sent};
use crate::api::status::ResourceId;

/// The built-in kinds that a HealthRule covers, as group and kind. Their specs are kept for it.
pub type RuledKinds = BTreeSet<(String, String)>;

#[derive(Default)]
pub struct Pool {
    ruled: RuledKinds,
    by_encoding: Shared<Sent>,
    sent: Shared<Sent>,
    observations: Shared<Observation>,
}

impl Pool {
    pub fn new(ruled: RuledKinds) -> Self {
        Self { ruled, ..Self::default() }
    }

    pub fn sent(&mut self, object: Value) -> Option<Arc<Sent>> {
        let is_ruled =
            |id: &ResourceId| self.ruled.iter().any(|(group, kind)| group == id.group() && **kind == *id.kind);
        let sent = Sent::of(object, is_ruled)?;
        Some(self.share(sent))
    }

    /// Decodes only an encoding that has not been seen: most updates change the status alone.
    pub fn sent_encoded(&mut self, encoding: &str, decode: impl FnOnce() -> Option<Value>) -> Option<Arc<Sent>> {
        let key = Digest::of(encoding);
        if let Some(sent) = self.by_encoding.get(key) {
            return Some(sent);
        }
        let sent = self.sent(decode()?)?;
        Some(self.by_encoding.put(key, sent))
    }

    pub fn named(&mut self, id: ResourceId) -> Arc<Sent> {
        self.share(Sent::named(id))
    }

    pub fn observe(&mut self, sent: Arc<Sent>, reading: Reading) -> Arc<Observation> {
        let evidence = Evidence::of(sent.kind, reading);
        let key = sent.fingerprint().and_digest(evidence.fingerprint());
        self.observations
            .get(key)
            .unwrap_or_else(|| self.observations.put(key, Arc::new(Observation::new(sent, evidence))))
    }

    fn share(&mut self, sent: Sent) -> Arc<Sent> {
        let key = sent.fingerprint();
        self.sent.get(key).unwrap_or_else(|| self.sent.put(key, Arc::new(sent)))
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
}
