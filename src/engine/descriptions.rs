//! The Description reconciler. It writes nothing: it takes in reports, and follows what Clusternet has rendered.

use std::collections::HashMap;

use super::{Dirty, Subscriptions, World};
use crate::{
    api::object::Key,
    fold::Problem,
    hubs::{
        clusternet::{Description, Index, Override, Release, Renders},
        counter,
    },
    report::{Digest, Report},
};

#[derive(Default)]
pub struct Descriptions {
    /// By Subscription.
    renders: HashMap<Key, Renders>,
}

impl Descriptions {
    pub fn put(
        &mut self,
        key: &Key,
        new: Option<Description>,
        index: &mut Index,
        subscriptions: &mut Subscriptions,
        dirty: &mut Dirty,
    ) {
        let old = index.put_description(key, new);
        let new = index.descriptions.get(key);
        if let (Some(old), Some(new)) = (&old, new) {
            if old.owner == new.owner && old.charts == new.charts && old.report.says_the_same_as(&new.report) {
                return;
            }
            if new.report.is_new_spec_of(&old.report) {
                note_new_spec(old.owner, &old.report, index, subscriptions);
                self.note_render(&old.report, new, index, subscriptions);
            }
        }
        for description in old.iter().chain(new) {
            mark_owner(description.owner, index, dirty);
        }
    }

    fn note_render(&mut self, old: &Report, new: &Description, index: &Index, subscriptions: &mut Subscriptions) {
        let Some((key, _)) = index.owner(new.owner) else { return };
        if let Some(inputs) = index.note_render(old, new, self.renders.entry(key.clone()).or_default())
            && let Some(memory) = subscriptions.memory_mut(key)
        {
            memory.ledger.unstable = Some(inputs);
        }
    }

    pub fn put_override(&mut self, key: &Key, new: Option<Override>, index: &mut Index, dirty: &mut Dirty) {
        if new.is_none() {
            index.note_deletion(key, &mut self.renders);
        }
        let old = index.put_override(key, new.clone());
        if old != new {
            for rule in old.iter().chain(&new) {
                dirty.mark_subscribers_of(&rule.feed, index);
            }
        }
    }

    pub fn forget(&mut self, subscription: &Key) {
        self.renders.remove(subscription);
    }

    pub fn note_first_look(&mut self, key: &Key, world: World) {
        let index = &world.index.clusternet;
        if let Some(subscription) = index.subscriptions.get(key) {
            index.note_first_look(subscription, self.renders.entry(key.clone()).or_default());
        }
    }

    pub fn note_write(&mut self, subscription: &Key) {
        self.renders.entry(subscription.clone()).or_default().writes += 1;
    }

    pub fn hold(&self, key: &Key, subscriptions: &Subscriptions, world: World) -> Option<Problem> {
        let unstable = subscriptions.memory(key)?.ledger.unstable;
        world.index.clusternet.hold(key, self.renders.get(key).unwrap_or(&Renders::default()), unstable, world.now)
    }
}

pub fn put_release(
    key: &Key,
    new: Option<Release>,
    index: &mut Index,
    subscriptions: &mut Subscriptions,
    dirty: &mut Dirty,
) {
    let old = index.put_release(key, new);
    let new = index.releases.get(key);
    if let (Some(old), Some(new)) = (&old, new) {
        if old.owner == new.owner && old.report.says_the_same_as(&new.report) {
            return;
        }
        if new.report.is_new_spec_of(&old.report) {
            note_new_spec(old.owner, &old.report, index, subscriptions);
        }
    }
    for release in old.iter().chain(new) {
        mark_owner(release.owner, index, dirty);
    }
}

fn note_new_spec(owner: Digest, replaced: &Report, index: &Index, subscriptions: &mut Subscriptions) {
    if let Some((key, _)) = index.owner(owner)
        && let Some(memory) = subscriptions.memory_mut(key)
    {
        counter::note_replaced(&mut memory.ledger, replaced);
    }
}

fn mark_owner(owner: Digest, index: &Index, dirty: &mut Dirty) {
    if let Some((key, _)) = index.owner(owner) {
        dirty.mark_rows(key);
    }
}
