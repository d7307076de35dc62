//! The Subscription reconciler: follows the user's spec and the scheduler's answer, and writes the folded status.

use jiff::Timestamp;

use crate::{
    api::{Reason, object::Key},
    engine::{Context, Discovery, Hub, Impact, Inputs, Plan, Publisher, Stored, World, fold_application, ours},
    fold::{Problem, Tracker},
    hubs::clusternet::{
        freshness::note_replaced_schedule,
        index::Index,
        kinds::{self, subscription_at, subscription_target, workload_target},
        subscription::Subscription,
    },
    report::Kind,
};

pub fn put(key: &Key, new: Option<(Subscription, Stored)>, index: &mut Index, context: &mut Context) {
    let target = subscription_target(key);
    let (new, stored) = new.unzip();
    if context.publisher.put(&target, stored) {
        context.dirty.mark(target.clone());
    }
    let old = index.subscriptions.get(key);
    let mut is_same_intent = false;
    if let (Some(old), Some(new)) = (old, &new)
        && old.uid == new.uid
    {
        is_same_intent = old.intent == new.intent && old.is_deleting == new.is_deleting && old.labels == new.labels;
        if let Some(ledger) = context.publisher.ledger_mut(&target).filter(|_| old.intent.spec != new.intent.spec) {
            note_replaced_schedule(ledger, &old.intent);
        }
    }
    if !is_same_intent {
        let scope = &context.world.config.scope;
        context.dirty.mark_application(subscription_at(key), Impact::Anything);
        context.dirty.has_new_needs |= !scope.only.is_empty() || scope.discovery == Discovery::AsFallback;
        // A Manifest that has lost its last Subscription must lose our status too.
        for (manifest, _) in old.into_iter().flat_map(|old| index.manifests_in(old)) {
            context.dirty.mark(workload_target(manifest));
        }
    }
    index.put_subscription(key, new);
}

pub fn plan(key: &Key, hub: &dyn Hub, index: &Index, context: &mut Context) -> Plan {
    let Some(subscription) = index.subscriptions.get(key).filter(|found| !found.is_deleting) else {
        return Plan::gone();
    };
    let Some(folded) = fold_application(hub, &subscription_at(key), context.world, context.publisher) else {
        return Plan::idle();
    };
    let target = subscription_target(key);
    // A workload fails when its Subscription stalls, which no event announces.
    if folded.status.state() != context.publisher.get(&target).status.state() {
        for manifest in index.workloads_in(subscription) {
            context.dirty.mark(workload_target(manifest));
        }
    }
    context.publisher.publish(&target, target.id(), folded, context.effects)
}

/// Only a Subscription with a Helm feed needs HelmCharts.
pub fn inputs(subscription: Option<&Subscription>, world: World) -> Inputs {
    let mut feeds = subscription.into_iter().flat_map(|subscription| &subscription.intent.feeds);
    let charts = feeds.any(|feed| Kind::of(feed) == Kind::HelmChart).then_some(kinds::CHARTS);
    world.watches.inputs(kinds::ESSENTIAL.into_iter().chain(charts).chain([ours::RULES]))
}

/// Whether a Subscription's Manifests may be written.
#[derive(Clone, Default)]
pub struct HoldCheck {
    /// Why none of them may be written now.
    pub hold: Option<Problem>,
    /// When time alone may change the answer.
    pub valid_until: Option<Timestamp>,
}

pub fn check_hold(key: &Key, index: &Index, world: World, publisher: &Publisher) -> HoldCheck {
    let Some(subscription) = index.subscriptions.get(key) else { return HoldCheck::default() };
    if let Inputs::Unreadable(problem) = inputs(Some(subscription), world) {
        let hold = Problem::new(Reason::RenderUnpredictable, problem.message);
        return HoldCheck { hold: Some(hold), valid_until: None };
    }
    let mut tracker = Tracker::new(&publisher.get(&subscription_target(key)).ledger, world.now);
    let hold = index.hold(subscription, &mut tracker);
    HoldCheck { hold, valid_until: tracker.timer.wake() }
}
