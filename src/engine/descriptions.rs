//! The Description reconciler. It writes nothing: it takes in what Clusternet renders, and the reports on that.

use super::{Dirty, Impact, Subscriptions};
use crate::{
    api::{object::Key, status::ResourceId},
    hubs::{
        clusternet::{Chart, Description, Index, Override, Release, kinds},
        counter,
    },
    report::{Digest, Report},
};

pub struct Descriptions<'a> {
    pub index: &'a mut Index,
    pub subscriptions: &'a mut Subscriptions,
    pub dirty: &'a mut Dirty,
}

/// A report, with the digest of its Subscription's uid.
type Owned<'a> = (Digest, &'a Report);

impl Descriptions<'_> {
    pub fn put(self, key: &Key, new: Option<Description>) {
        let old = self.index.put_description(key, new);
        let new = self.index.descriptions.get(key);
        if matches!((&old, new), (Some(old), Some(new)) if old.says_the_same_as(new)) {
            return;
        }
        let versions = [old.as_ref(), new].map(|version| version.map(|found| (found.owner, &found.report)));
        take_in(versions, self.index, self.subscriptions, self.dirty);
    }

    pub fn put_release(self, key: &Key, new: Option<Release>) {
        let old = self.index.put_release(key, new);
        let new = self.index.releases.get(key);
        if matches!((&old, new), (Some(old), Some(new)) if old.owner == new.owner && old.report.says_the_same_as(&new.report))
        {
            return;
        }
        let versions = [old.as_ref(), new].map(|version| version.map(|found| (found.owner, &found.report)));
        take_in(versions, self.index, self.subscriptions, self.dirty);
    }

    pub fn put_override(self, key: &Key, new: Option<Override>) {
        let old = self.index.put_override(key, new.clone());
        if old != new {
            for rule in old.iter().chain(&new) {
                self.dirty.mark_subscribers_of(&rule.feed, self.index);
            }
        }
    }

    pub fn put_chart(self, key: &Key, new: Option<Chart>) {
        if self.index.put_chart(key, new.clone()) != new {
            let names = kinds::CHARTS.names;
            let feed = ResourceId::new(&names.api_version(), names.kind, &key.namespace, &key.name);
            self.dirty.mark_subscribers_of(&feed, self.index);
        }
    }
}

fn take_in([old, new]: [Option<Owned>; 2], index: &Index, subscriptions: &mut Subscriptions, dirty: &mut Dirty) {
    if let (Some((owner, old)), Some((_, new))) = (old, new)
        && new.is_new_spec_of(old)
        && let Some((key, _)) = index.owner(owner)
        && let Some(memory) = subscriptions.memory_mut(key)
    {
        counter::note_replaced(&mut memory.ledger, old);
    }
    let mut owners: Vec<Digest> = old.into_iter().chain(new).map(|(owner, _)| owner).collect();
    owners.dedup();
    for (key, _) in owners.into_iter().filter_map(|owner| index.owner(owner)) {
        dirty.mark_rows(key, Impact::ONE_CLUSTER);
    }
}
