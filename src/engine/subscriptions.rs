//! The Subscription reconciler: follows the user's spec and the scheduler's answer, and folds the status.

use std::{collections::HashMap, sync::Arc};

use super::{Dirty, Effect, Plan, Target, Workloads, World, memory::Memory};
use crate::{
    api::object::Key,
    fold::{self, Folded, Policy, Terms, Tracker},
    hubs::{
        Index,
        clusternet::{self, Subscription, note_replaced_schedule},
    },
    report::Observation,
};

#[derive(Default)]
pub struct Subscriptions {
    memories: HashMap<Key, Memory>,
}

impl Subscriptions {
    pub fn memory(&self, key: &Key) -> Option<&Memory> {
        self.memories.get(key)
    }

    pub fn memory_mut(&mut self, key: &Key) -> Option<&mut Memory> {
        self.memories.get_mut(key)
    }

    pub fn put(&mut self, key: &Key, mut new: Option<Subscription>, index: &mut clusternet::Index, dirty: &mut Dirty) {
        let old = index.subscriptions.get(key);
        let mut is_same_intent = false;
        if let Some(new) = &mut new {
            let memory = self.memories.entry(key.clone()).or_default();
            if memory.update(old.map(|old| &old.stored), &mut new.stored) {
                dirty.mark_rows(key);
            }
            if let Some(old) = old.filter(|old| old.stored.uid == new.stored.uid) {
                is_same_intent = old.intent == new.intent;
                if old.intent.spec != new.intent.spec {
                    note_replaced_schedule(&mut memory.ledger, &old.intent);
                }
            }
        } else {
            self.memories.remove(key);
        }
        if !is_same_intent {
            dirty.mark_rows(key);
            // A Manifest that has lost its last Subscription must lose our status too.
            for (manifest, _) in old.into_iter().flat_map(|old| index.manifests_in(old)) {
                dirty.mark(Target::Workload(manifest.clone()));
            }
        }
        index.put_subscription(key, new);
    }

    pub fn fold(&self, key: &Key, workloads: &Workloads, world: World) -> Option<Folded> {
        let (subscription, memory) = (world.index.clusternet.subscriptions.get(key)?, self.memories.get(key)?);
        let mut tracker = Tracker::new(&memory.ledger, world.now);
        let view = world.index.clusternet.view(subscription, world.config.settings.is_strict, &mut tracker);
        let inputs = world.index.clusternet.render_now(subscription, 0).inputs();
        tracker.after.unstable = memory.ledger.unstable.filter(|unstable| *unstable == inputs);
        let terms = Terms {
            generation: subscription.stored.generation,
            policy: Policy::parse(&subscription.intent.annotations),
            claims: workloads.claim(subscription, &memory.status, world).into_iter().collect(),
            room: memory.room(&subscription.stored),
            ..Terms::default()
        };
        Some(fold::conclude(fold::assess(view, tracker, world.rules), &terms, memory.basis(world)))
    }

    pub fn plan(
        &mut self,
        key: &Key,
        workloads: &Workloads,
        world: World,
        dirty: &mut Dirty,
        effects: &mut Vec<Effect>,
    ) -> Option<Plan> {
        let index = &world.index.clusternet;
        let subscription = index.subscriptions.get(key).filter(|found| !found.stored.is_deleting)?;
        let folded = self.fold(key, workloads, world)?;
        let memory = self.memories.get_mut(key)?;
        // A workload fails when its Subscription stalls, which no event announces.
        if folded.status.state() != memory.status.state() {
            for manifest in index.workloads_in(subscription) {
                dirty.mark(Target::Workload(manifest.clone()));
            }
        }
        Some(memory.adopt(folded, Target::Subscription(key.clone()), &subscription.stored, effects))
    }

    /// Every report that a fold would judge.
    pub fn observations(&self, key: &Key, world: World) -> Vec<Arc<Observation>> {
        let index = &world.index.clusternet;
        let Some(subscription) = index.subscriptions.get(key) else { return Vec::new() };
        index
            .reports_of(subscription)
            .flat_map(|report| &report.resources)
            .map(|resource| resource.observation.clone())
            .collect()
    }

    pub fn stand_by(&mut self, index: &Index) {
        for (key, memory) in &mut self.memories {
            if let Some(subscription) = index.clusternet.subscriptions.get(key) {
                memory.stand_by(&subscription.stored);
            }
        }
    }
}
