//! What is carried from one fold of an object to the next.

use std::sync::Arc;

use super::{Effect, Event, Note, Plan, Skip, Target, World, Write, transitions};
use crate::{
    api::status::FoldedStatus,
    fold::{Basis, Folded, Ledger, MAX_OBJECT_BYTES},
    hubs::Stored,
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
    /// The last status that we know the hub to have held.
    published: Option<Arc<FoldedStatus>>,
    /// The size that the hub has been found to refuse.
    refused_bytes: Option<usize>,
}

impl Memory {
    /// Takes in a new version of the object. Returns whether its status needs another look.
    pub fn update(&mut self, old: Option<&Stored>, new: &mut Stored) -> bool {
        let old = old.filter(|old| old.uid == new.uid);
        if old.is_none() {
            *self = Self::default();
        }
        self.follow(new);
        if new.status == self.status {
            // Equal statuses share their memory.
            new.status = self.status.clone();
        }
        let is_same_spec =
            old.is_some_and(|old| old.generation == new.generation && old.is_deleting == new.is_deleting);
        !is_same_spec || !new.holds(&self.status)
    }

    /// Follows the stored status for as long as someone else, such as the leader, does the folding.
    fn follow(&mut self, stored: &Stored) {
        if self.has_folded || !stored.is_extended() {
            return;
        }
        if stored.status.ledger != self.status.ledger {
            self.ledger = Ledger::decode(&stored.status.ledger);
        }
        self.status = stored.status.clone();
    }

    pub fn stand_by(&mut self, stored: &Stored) {
        self.has_folded = false;
        self.published = None;
        self.follow(stored);
    }

    pub fn basis(&self, world: World) -> Basis<'_> {
        Basis { previous: &self.status, ledger: &self.ledger, settings: world.config.settings, now: world.now }
    }

    /// The size that the status may take.
    pub fn room(&self, stored: &Stored) -> usize {
        let room = MAX_OBJECT_BYTES.saturating_sub(stored.foreign_bytes);
        self.refused_bytes.map_or(room, |refused| room.min(refused / 2)).max(MIN_ROOM_BYTES)
    }

    pub fn note_too_large(&mut self, bytes: usize) {
        self.refused_bytes = Some(bytes);
    }

    /// Remembers a fold, and plans its write unless the hub holds it already.
    pub fn adopt(&mut self, folded: Folded, target: Target, stored: &Stored, effects: &mut Vec<Effect>) -> Plan {
        if *self.status != folded.status {
            self.status = Arc::new(folded.status);
        }
        self.ledger = folded.ledger;
        self.has_folded = true;

        let mut note = |note| effects.push(Effect::Note(note));
        note(Note::Summary(target.clone(), self.status.summary.clone()));
        if !stored.is_extended() {
            note(Note::StockCrd);
        }
        if stored.holds(&self.status) {
            note(Note::Skipped(target.kind(), Skip::Unchanged));
            self.published = Some(self.status.clone());
            return Plan { write: None, wake: folded.wake };
        }
        match &self.published {
            Some(published) if Arc::ptr_eq(published, &self.status) => note(Note::Overwritten(target.clone())),
            Some(_) => {}
            None if stored.is_extended() => self.published = Some(stored.status.clone()),
            // A stock CRD keeps no conditions, so there the first status is no known transition.
            None => self.published = Some(self.status.clone()),
        }
        Plan { write: Some(Write::of_status(target, stored, self.status.clone())), wake: folded.wake }
    }

    /// `status` has been written. Returns the Events that it calls for.
    pub fn published(&mut self, target: &Target, stored: &Stored, status: &Arc<FoldedStatus>) -> Vec<Event> {
        let Some(published) = &mut self.published else { return Vec::new() };
        let before = std::mem::replace(published, status.clone());
        let event = |transition| Event { target: target.clone(), uid: stored.uid.clone(), transition };
        transitions::between(&before, status).into_iter().map(event).collect()
    }
}
