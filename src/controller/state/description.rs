//! The Description reconciler: a new report updates the index and marks its Subscription.

use super::{State, Target};
use crate::{
    api::{kinds::HubKind, object::Key},
    report::{Digest, Report},
    source::clusternet::{Description, Release},
};

impl State {
    pub(super) fn set_description(&mut self, key: &Key, new: Option<Description>) {
        let old = self.index.descriptions.set(key, new.map(|new| (new.owner, new)));
        let new = self.index.descriptions.get(key);
        if old.as_ref().zip(new).is_some_and(|(old, new)| {
            (old.owner, &old.charts) == (new.owner, &new.charts) && old.report.says_the_same_as(&new.report)
        }) {
            return;
        }
        let new = new.map(|new| (new.owner, new.report.identity, new.report.revision));
        if let Some(old) = &old {
            self.note_render(key, &old.report);
        }
        self.report_changed(old.as_ref().map(|old| (old.owner, &old.report)), new);
    }

    pub(super) fn set_release(&mut self, key: &Key, new: Option<Release>) {
        let old = self.index.releases.set(key, new.map(|new| (new.owner, new)));
        let new = self.index.releases.get(key);
        if !old
            .as_ref()
            .zip(new)
            .is_some_and(|(old, new)| old.owner == new.owner && old.report.says_the_same_as(&new.report))
        {
            let new = new.map(|new| (new.owner, new.report.identity, new.report.revision));
            self.report_changed(old.as_ref().map(|old| (old.owner, &old.report)), new);
        }
    }

    /// `new` has the owner, identity and revision of the report that replaces `old`.
    fn report_changed(&mut self, old: Option<(Digest, &Report)>, new: Option<(Digest, Digest, i64)>) {
        let respecified = old
            .zip(new)
            .filter(|((_, old), (_, identity, revision))| old.identity == *identity && old.revision != *revision);
        for owner in old.map(|(owner, _)| owner).into_iter().chain(new.map(|(owner, ..)| owner)) {
            for key in self.index.subscribers.get(owner) {
                let target = Target::new(HubKind::Subscription, key);
                if let Some((((_, old), _), memory)) = respecified.zip(self.memories.get_mut(&target)) {
                    memory.ledger.note_replaced(old);
                }
                self.changed.insert(target);
            }
        }
    }
}
