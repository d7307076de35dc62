//! What is carried from one fold of an object to the next.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Effect, Event, Note, Plan, Skip, Standing, Target, World, Write, transitions};
use crate::{
    api::{
        Text,
        status::{FoldedStatus, State},
    },
    fold::{Basis, Folded, Ledger, MAX_OBJECT_BYTES},
    hubs::Stored,
};

/// No refusal for size shrinks a status below its summary and conditions.
const MIN_ROOM_BYTES: usize = 4096;
/// After this long, the next change is tried at full size again.
const REFUSAL_COUNTS_FOR: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub struct Memory {
    /// The last result, or until there is one, the stored status.
    pub status: Arc<FoldedStatus>,
    pub ledger: Ledger,
    /// From now on we know better than the stored status, which a rival or a stock CRD may have stripped.
    pub has_folded: bool,
    /// The last status that we know the hub to have held, and the one before, whose echo may come late.
    published: Option<Arc<FoldedStatus>>,
    published_before: Option<Arc<FoldedStatus>>,
    /// Another controller has replaced `published`, and we have put it back once.
    has_insisted: bool,
    /// The size that the hub has been found to refuse, and when.
    refused: Option<(usize, Timestamp)>,
    clusters: Vec<Text>,
    /// The clusters that have left since the last write.
    departed: Vec<Text>,
}

impl Memory {
    /// Takes in a new version of the object. Returns whether its status needs another look.
    pub fn update(&mut self, old: Option<&Stored>, new: &mut Stored) -> bool {
        let old = old.filter(|old| old.uid == new.uid);
        match old {
            None => *self = Self::default(),
            // What the CRD dropped until now was not taken away by anyone.
            Some(old) if old.is_extended() != new.is_extended() => self.published = None,
            Some(_) => {}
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
        if !self.has_folded && stored.is_extended() {
            self.take_over(stored);
        }
    }

    fn take_over(&mut self, stored: &Stored) {
        if stored.status.ledger != self.status.ledger {
            self.ledger = Ledger::decode(&stored.status.ledger);
        }
        self.status = stored.status.clone();
    }

    pub fn stand_by(&mut self, stored: &Stored) {
        self.has_folded = false;
        self.published = None;
        self.clusters.clear();
        self.follow(stored);
    }

    pub fn basis(&self, world: World) -> Basis<'_> {
        Basis { previous: &self.status, ledger: &self.ledger, settings: world.config.settings, now: world.now }
    }

    /// The size that the status may take.
    pub fn room(&self, stored: &Stored, now: Timestamp) -> usize {
        let room = MAX_OBJECT_BYTES.saturating_sub(stored.foreign_bytes);
        let refused = self.refused.filter(|(_, at)| now.duration_since(*at) < REFUSAL_COUNTS_FOR);
        refused.map_or(room, |(bytes, _)| room.min(bytes / 4 * 3)).max(MIN_ROOM_BYTES)
    }

    pub fn note_too_large(&mut self, bytes: usize, now: Timestamp) {
        self.refused = Some((bytes, now));
    }

    /// Remembers a fold. The plan has no write.
    pub fn remember(&mut self, folded: Folded, target: &Target, world: World, effects: &mut Vec<Effect>) -> Plan {
        let plan = Plan { wake: folded.wake, slack: folded.slack(), rows: folded.rows(), ..Plan::default() };
        let clusters: Vec<Text> =
            folded.fleet.members.iter().map(|member| &member.name).chain(&folded.fleet.lost).cloned().collect();
        if clusters != self.clusters && folded.fleet.blocker.is_none() {
            self.departed.extend(transitions::departed(&self.clusters, &clusters));
            self.clusters = clusters;
        }
        effects.push(Effect::Note(Note::Folded(target.clone())));
        if *self.status != folded.status || !self.has_folded {
            effects.push(Effect::Note(Note::Standing(
                target.clone(),
                Some(Box::new(Standing::of(target, &folded, world))),
            )));
            if self.has_folded
                && let Some(duration) = transitions::rollout_duration(&self.status, &folded.status)
            {
                effects.push(Effect::Note(Note::BecameReady(world.id_of(target).kind, duration)));
            }
        }
        if *self.status != folded.status {
            self.status = Arc::new(folded.status);
            self.has_insisted = false;
        }
        self.ledger = folded.ledger;
        self.has_folded = true;
        plan
    }

    /// Remembers a fold, and plans its write unless the hub holds it already.
    pub fn adopt(
        &mut self,
        folded: Folded,
        target: Target,
        stored: &Stored,
        world: World,
        effects: &mut Vec<Effect>,
    ) -> Plan {
        let plan = self.remember(folded, &target, world, effects);
        let mut note = |note| effects.push(Effect::Note(note));
        if !stored.is_extended() {
            note(Note::StockCrd);
        }
        let is_from_twin = self.is_from_twin(stored);
        if is_from_twin && stored.status.without_times() == self.status.without_times() {
            self.take_over(stored);
        }
        let was_published = self.published.as_ref().is_some_and(|published| Arc::ptr_eq(published, &self.status));
        let is_pruned =
            was_published && !stored.holds(&self.status) && *stored.status == self.status.without_versions();
        if is_pruned {
            note(Note::OldCrd);
        }
        if stored.holds(&self.status) || is_pruned {
            note(Note::Skipped(target.kind(), Skip::Unchanged));
            self.published = Some(self.status.clone());
            return plan;
        }

        if was_published && !self.is_an_echo(stored) {
            note(Note::Overwritten { target: target.clone(), is_by_twin: is_from_twin });
            // Two controllers with different flags never agree. One gives way, but not to a greener status.
            let is_greener = stored.status.state() == Some(State::Ready) && self.status.state() != Some(State::Ready);
            if is_from_twin && self.has_insisted && !is_greener {
                return plan;
            }
        } else if self.published.is_none() {
            // A stock CRD keeps no conditions, so there the first status is no known transition.
            self.published = Some(if stored.is_extended() { stored.status.clone() } else { self.status.clone() });
        }
        let verdict = |status: &FoldedStatus| (status.observed_generation, status.state());
        let is_urgent = self.published.as_ref().is_none_or(|published| verdict(published) != verdict(&self.status));
        Plan { write: Some(Write::of_status(target, stored, self.status.clone())), is_urgent, ..plan }
    }

    fn is_an_echo(&self, stored: &Stored) -> bool {
        let is_stored = |ours: &Arc<FoldedStatus>| stored.holds(ours) || *stored.status == ours.without_versions();
        self.published.iter().chain(&self.published_before).any(is_stored)
    }

    /// Whether the stored status is a whole one that another statusfold wrote after ours.
    fn is_from_twin(&self, stored: &Stored) -> bool {
        let is_whole = stored.status.observed_generation == Some(stored.generation) && stored.status.state().is_some();
        is_whole && stored.is_written_by_statusfold && self.published.is_some() && !self.is_an_echo(stored)
    }

    /// `status` has been written. Returns the Events that it calls for.
    pub fn published(&mut self, target: &Target, stored: &Stored, status: &Arc<FoldedStatus>) -> Vec<Event> {
        let Some(before) = self.published.replace(status.clone()) else { return Vec::new() };
        self.has_insisted = Arc::ptr_eq(&before, status);
        let mut transitions = transitions::between(&before, status);
        transitions.extend(transitions::of_departure(&std::mem::take(&mut self.departed)));
        self.published_before = Some(before);
        transitions
            .into_iter()
            .map(|transition| Event { target: target.clone(), uid: stored.uid.clone(), transition })
            .collect()
    }
}
