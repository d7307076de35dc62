//! What is carried from one fold of an object to the next, and the fold itself.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;

use super::{State, Target, renders::Renders};
use crate::{
    api::{Text, kinds::HubKind, status::FoldedStatus},
    fold::{self, Basis, Content, Folded, Ledger, MAX_OBJECT_BYTES, View},
    health,
    report::Observation,
    source::Stored,
};

/// No refusal for size shrinks a status below its summary and conditions.
const MIN_ROOM_BYTES: usize = 4096;

#[derive(Default)]
pub struct Memory {
    /// The last result, or until there is one, the stored status.
    pub status: Arc<FoldedStatus>,
    pub ledger: Ledger,
    /// From now on we know better than the stored status, which a rival or a stock CRD may have stripped.
    pub has_folded: bool,
    /// The size that the hub has been found to refuse.
    refused_bytes: Option<usize>,
    pub renders: Renders,
    /// For an event source: the clusters that must answer before they can be left out.
    pub awaited: BTreeSet<Text>,
}

impl Memory {
    /// Follows the stored status for as long as someone else, such as the leader, does the folding.
    pub fn follow(&mut self, stored: &Stored) {
        if self.has_folded || !stored.is_extended() {
            return;
        }
        if stored.status.ledger != self.status.ledger {
            self.ledger = Ledger::decode(&stored.status.ledger);
        }
        let is_for_this_spec = stored.status.observed_generation == Some(stored.generation);
        self.awaited = stored.status.known_clusters.iter().filter(|_| is_for_this_spec).cloned().collect();
        self.status = stored.status.clone();
    }

    pub fn room(&self, stored: &Stored) -> usize {
        let room = MAX_OBJECT_BYTES.saturating_sub(stored.foreign_bytes);
        self.refused_bytes.map_or(room, |refused| room.min(refused / 2)).max(MIN_ROOM_BYTES)
    }
}

pub struct Reconciled {
    pub status: Arc<FoldedStatus>,
    /// When time alone will next change it.
    pub wake: Option<Timestamp>,
}

impl State {
    /// Takes in a new version of a Subscription's or rollup's own state, and says whether its status needs another look.
    pub(super) fn remember(&mut self, target: &Target, old: Option<&Stored>, new: Option<&mut Stored>) -> bool {
        if old.map(|old| &old.uid) != new.as_ref().map(|new| &new.uid) {
            self.memories.remove(target);
        }
        let Some(new) = new else { return true };
        let memory = self.memories.entry(target.clone()).or_default();
        memory.follow(new);
        if new.status == memory.status {
            new.status = memory.status.clone();
        }
        let is_same_object = old.is_some_and(|old| {
            (old.generation, old.is_deleting, &old.uid) == (new.generation, new.is_deleting, &new.uid)
        });
        !is_same_object || !new.holds(&memory.status)
    }

    /// `None` if the object is gone, or its source has not been heard from yet.
    fn view(&self, target: &Target) -> Option<View<'_>> {
        match target.kind {
            HubKind::Subscription => self.subscription_view(&target.key, None),
            _ => self.rollup_view(&target.key),
        }
    }

    pub(super) fn basis<'a>(&'a self, memory: &'a Memory, now: Timestamp) -> Basis<'a> {
        Basis {
            previous: &memory.status,
            ledger: &memory.ledger,
            rules: &self.rules,
            settings: self.config.settings,
            now,
        }
    }

    /// Folds an object, lets `inspect` see every row, and remembers the result.
    pub fn reconcile<T>(
        &mut self,
        target: &Target,
        now: Timestamp,
        inspect: impl FnOnce(&View, &Folded) -> T,
    ) -> Option<(Reconciled, T)> {
        self.forget_old_instability(target);
        let view = self.view(target)?;
        let folded = fold::fold(&view, self.basis(self.memories.get(target)?, now));
        let inspected = inspect(&view, &folded);
        let Folded { status, ledger, wake, .. } = folded;
        let memory = self.memories.get_mut(target)?;
        let has_turned = status.state() != memory.status.state();
        if *memory.status != status {
            memory.status = Arc::new(status);
        }
        (memory.ledger, memory.has_folded) = (ledger, true);
        let status = memory.status.clone();
        if target.kind == HubKind::Subscription {
            self.note_first_look(&target.key);
            // A workload fails when its Subscription stalls, which no event announces.
            if has_turned {
                self.changed.extend(self.workloads_of(&target.key));
            }
        }
        Some((Reconciled { status, wake }, inspected))
    }

    /// The reports that a fold would have to run a user's rule on.
    pub fn unjudged(&self, target: &Target) -> Vec<Arc<Observation>> {
        let views = match target.kind {
            _ if !self.rules.has_user_rules() => Vec::new(),
            HubKind::Manifest => self.workload_views(&target.key).into_iter().map(|(_, view)| view).collect(),
            _ => self.view(target).into_iter().collect(),
        };
        let observations = views.iter().flat_map(|view| &view.feeds).flat_map(|feed| &feed.slots).filter_map(|slot| {
            match &slot.content {
                Content::Copy(copy) => Some(&copy.resource.observation),
                _ => None,
            }
        });
        observations.filter(|observation| health::needs_user_rule(observation, &self.rules)).cloned().collect()
    }

    /// Records our own write at once, so that its echo is no news and the next write has the right precondition.
    pub fn status_written(&mut self, target: &Target, over: &str, resource_version: Text, status: Arc<FoldedStatus>) {
        let stored = match target.kind {
            HubKind::Subscription => {
                self.index.subscriptions.get_mut(&target.key).map(|subscription| &mut subscription.stored)
            }
            _ => self.index.rollups.get_mut(&target.key).map(|rollup| &mut rollup.stored),
        };
        if let Some(stored) = stored.filter(|stored| *stored.resource_version == *over) {
            stored.status = if stored.is_extended() { status } else { Arc::new(status.stock()) };
            stored.resource_version = resource_version;
        }
    }

    /// Makes the next status at most half of what the hub refused.
    pub fn status_too_large(&mut self, target: &Target, bytes: usize) {
        self.memories.get_mut(target).into_iter().for_each(|memory| memory.refused_bytes = Some(bytes));
    }

    /// After losing the lead: the stored statuses are the truth again.
    pub fn stand_by(&mut self) {
        self.syncs.clear();
        for target in self.targets() {
            if let Some((stored, memory)) = self.stored(&target).cloned().zip(self.memories.get_mut(&target)) {
                (memory.has_folded, memory.renders) = (false, Renders::default());
                memory.follow(&stored);
            }
        }
    }
}
