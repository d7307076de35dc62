//! Takes in works and their owners, and marks the gates and applications that they are a part of.

use std::sync::Arc;

use super::{Engine, Impact, Target};
use crate::{
    api::{gate::Source, object::Key},
    hubs::{Application, rollup::Work},
};

impl Engine {
    pub(super) fn put_work(&mut self, source: Source, key: &Key, new: Option<Arc<Work>>) {
        let old = self.index.works_mut(source).put(key, new.clone());
        if old == new {
            return;
        }
        let source_id = self.config.source_id.as_deref();
        let (before, after) = self.gates.selections.put_work(source, key, new.as_deref(), &self.index, source_id);
        if let Some(gone) = &old {
            before.difference(&after).for_each(|gate| self.gates.stop_awaiting(gate, &gone.cluster));
        }
        // A work that comes, goes or has a new spec can add a cluster or a feed.
        let is_only_a_report = matches!((&old, &new), (Some(old), Some(new)) if old.has_the_spec_of(new));
        let impact = if is_only_a_report { Impact::ONE_CLUSTER } else { Impact::Anything };
        for gate in before.union(&after) {
            self.dirty.mark_with(Target::Gate(gate.clone()), impact);
        }

        let mut owners: Vec<&Application> = old.iter().chain(&new).filter_map(|work| work.owner.as_ref()).collect();
        owners.dedup();
        for owner in owners {
            self.gates.mark_owner(owner, source, impact, &self.index, &mut self.dirty);
        }
        if let (Some(old), Some(new)) = (&old, &new)
            && new.report.is_new_spec_of(&old.report)
        {
            after.iter().for_each(|gate| self.gates.note_replaced(gate, &old.report));
            for whole in old.owner.iter().flat_map(|owner| self.index.intents(source).wholes(owner)) {
                self.applications.note_replaced(&whole, &old.report);
            }
        }
    }

    pub(super) fn owners_changed(&mut self, source: Source, owners: Vec<Application>) {
        for owner in owners {
            for gate in self.gates.selections.put_owner(source, &owner, &self.index) {
                self.dirty.mark(Target::Gate(gate));
            }
            self.gates.mark_owner(&owner, source, Impact::Anything, &self.index, &mut self.dirty);
        }
    }
}
