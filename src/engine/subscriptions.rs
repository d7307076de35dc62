//! The Subscription reconciler: follows the user's spec and the scheduler's answer, and folds the status.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Dirty, Effect, Impact, Inputs, Plan, Target, Workloads, World, inputs, memory::Memory};
use crate::{
    api::{Reason, object::Key},
    fold::{self, Assessment, Folded, Problem, Terms, Tracker},
    hubs::{
        Index,
        clusternet::{self, Subscription, note_replaced_schedule},
    },
    report::Kind,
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

    /// `is_alone` says that the watches depend on which Subscriptions there are.
    pub fn put(
        &mut self,
        key: &Key,
        mut new: Option<Subscription>,
        index: &mut clusternet::Index,
        is_alone: bool,
        dirty: &mut Dirty,
    ) {
        let old = index.subscriptions.get(key);
        let mut is_same_intent = false;
        if let Some(new) = &mut new {
            let memory = self.memories.entry(key.clone()).or_default();
            if memory.update(old.map(|old| &old.stored), &mut new.stored) {
                dirty.mark(Target::Subscription(key.clone()));
            }
            if let Some(old) = old.filter(|old| old.stored.uid == new.stored.uid) {
                is_same_intent = old.intent == new.intent && old.stored.is_deleting == new.stored.is_deleting;
                if old.intent.spec != new.intent.spec {
                    note_replaced_schedule(&mut memory.ledger, &old.intent);
                }
            }
        } else {
            self.memories.remove(key);
        }
        if !is_same_intent {
            dirty.mark_rows(key, Impact::Anything);
            dirty.has_new_needs |= is_alone;
            // A Manifest that has lost its last Subscription must lose our status too.
            for (manifest, _) in old.into_iter().flat_map(|old| index.manifests_in(old)) {
                dirty.mark(Target::Workload(manifest.clone()));
            }
        }
        index.put_subscription(key, new);
    }

    fn assess(&self, key: &Key, world: World) -> Option<Assessment> {
        let (subscription, memory) = (world.index.clusternet.subscriptions.get(key)?, self.memories.get(key)?);
        let mut tracker = Tracker::new(&memory.ledger, world.now);
        let mut view = world.index.clusternet.view(subscription, &mut tracker);
        view.fleet.blocker = unreadable_charts(subscription, world);
        let inputs = Inputs::of_clusternet(world.index);
        let is_lost = matches!(inputs, Inputs::Lost(_));
        inputs.apply_to(&mut view);
        let mut assessment = fold::assess(view, tracker, world.rules);
        if is_lost {
            // The marks of copies that we cannot see are still needed.
            assessment.ledger.marks = memory.ledger.marks.clone();
        }
        Some(assessment)
    }

    /// `None` while Clusternet is still being listed.
    pub fn assess_for_gate(&self, key: &Key, world: World) -> Option<Assessment> {
        let missing = match world.index.clusternet.subscriptions.get(key) {
            Some(found) if !found.stored.is_deleting => {
                if Inputs::of_clusternet(world.index).is_pending() {
                    return None;
                }
                return self.assess(key, world);
            }
            _ if !world.index.watch_state(clusternet::kinds::SUBSCRIPTIONS).is_current() => return None,
            _ if world.config.scope.covers(&key.namespace) => {
                Problem::target_missing(&Target::Subscription(key.clone()).id())
            }
            _ => Problem::new(Reason::SourceMissing, format!("--watch-namespaces leaves out {}", key.namespace)),
        };
        Some(Assessment::blocked(missing, world.now))
    }

    pub fn fold(&self, key: &Key, workloads: &Workloads, world: World) -> Option<Folded> {
        let (subscription, memory) = (world.index.clusternet.subscriptions.get(key)?, self.memories.get(key)?);
        let claim = workloads.claim(subscription, &memory.status, world);
        let terms = Terms {
            generation: subscription.stored.generation,
            remark: claim.as_ref().and_then(super::workloads::remark_on),
            claims: claim.into_iter().collect(),
            room: memory.room(&subscription.stored, world.now),
            ..world.config.terms(&subscription.intent.annotations)
        };
        Some(fold::conclude(self.assess(key, world)?, &terms, memory.basis(world)))
    }

    /// Why no Manifest of this Subscription may be written now, and when time alone may change that.
    pub fn hold(&self, key: &Key, world: World) -> (Option<Problem>, Option<Timestamp>) {
        let (Some(subscription), Some(memory)) =
            (world.index.clusternet.subscriptions.get(key), self.memories.get(key))
        else {
            return (None, None);
        };
        if let Some(problem) = unreadable_charts(subscription, world) {
            return (Some(Problem::new(Reason::RenderUnpredictable, problem.message)), None);
        }
        let mut tracker = Tracker::new(&memory.ledger, world.now);
        (world.index.clusternet.hold(subscription, &mut tracker), tracker.timer.wake())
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
        Some(memory.adopt(folded, Target::Subscription(key.clone()), &subscription.stored, world, effects))
    }

    pub fn stand_by(&mut self, index: &Index) {
        for (key, memory) in &mut self.memories {
            if let Some(subscription) = index.clusternet.subscriptions.get(key) {
                memory.stand_by(&subscription.stored);
            }
        }
    }
}

fn unreadable_charts(subscription: &Subscription, world: World) -> Option<Problem> {
    let has_chart = subscription.intent.feeds.iter().any(|feed| Kind::of(feed) == Kind::HelmChart);
    if has_chart { inputs::unreadable_charts(world.index) } else { None }
}
