//! Keeps every folded status: the last one, its ledger, and what the hub holds of it.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};

use super::{
    counter,
    gauges::Gauges,
    kinds::HubKind,
    messages::{Effect, Gap, Note, Skip},
    plan::{Action, Plan},
    stored::Stored,
    target::Target,
    transitions::{self, Event},
    world::World,
    write::Write,
};
use crate::{
    api::{
        Text,
        status::{FoldedStatus, ResourceId, State},
    },
    fold::{Basis, Folded, Ledger, MAX_OBJECT_BYTES},
    report::Report,
};

/// No refusal for size shrinks a status below its summary and conditions.
const MIN_ROOM_BYTES: usize = 4096;
/// After this long, the next change is tried at full size again.
const REFUSAL_COUNTS_FOR: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub struct Publisher {
    memories: BTreeMap<Target, Memory>,
    /// For a target that has not been folded.
    blank: Memory,
}

impl Publisher {
    pub fn get(&self, target: &Target) -> &Memory {
        self.memories.get(target).unwrap_or(&self.blank)
    }

    pub fn ledger_mut(&mut self, target: &Target) -> Option<&mut Ledger> {
        self.memories.get_mut(target).map(|memory| &mut memory.ledger)
    }

    pub fn stored(&self, target: &Target) -> Option<&Stored> {
        self.get(target).stored.as_ref()
    }

    pub(super) fn targets(&self) -> impl Iterator<Item = &Target> {
        self.memories.keys()
    }

    pub(super) fn has_any_stored(&self) -> bool {
        self.memories.values().any(|memory| memory.stored.is_some())
    }

    /// Takes in a new version of the object, or its absence. Returns whether its status needs another look.
    pub fn put(&mut self, target: &Target, new: Option<Stored>) -> bool {
        let Some(mut new) = new else {
            self.memories.remove(target);
            return true;
        };
        let memory = self.memories.entry(target.clone()).or_default();
        let old = memory.stored.take();
        let needs_look = memory.update(old.as_ref(), &mut new);
        memory.stored = Some(new);
        needs_look
    }

    pub(super) fn note_replaced(&mut self, target: &Target, report: &Report) {
        if let Some(ledger) = self.ledger_mut(target) {
            counter::note_replaced(ledger, report);
        }
    }

    /// Remembers a fold, and plans its write unless the hub holds it already or has no place for it.
    pub fn publish(&mut self, target: &Target, id: ResourceId, folded: Folded, effects: &mut Vec<Effect>) -> Plan {
        let memory = self.memories.entry(target.clone()).or_default();
        let mut plan = memory.remember(folded, target, id, effects);
        if let Some(kind) = target.kind()
            && let Some(stored) = memory.stored.take()
        {
            plan.action = memory.plan_write(target, kind, &stored, effects);
            memory.stored = Some(stored);
        }
        plan
    }

    /// Records our own write at once, so that its echo is no news and the next write has the right precondition.
    /// Returns the Events that it calls for.
    pub(super) fn on_written(
        &mut self,
        write: &Write,
        status: &Arc<FoldedStatus>,
        resource_version: Text,
    ) -> Vec<Event> {
        let Some(memory) = self.memories.get_mut(&write.target) else { return Vec::new() };
        let Some(stored) = &mut memory.stored else { return Vec::new() };
        stored.record_write(&write.over, resource_version, status.clone());
        let uid = stored.uid.clone();
        let event = |transition| Event { target: write.target.clone(), kind: write.kind, uid: uid.clone(), transition };
        memory.note_published(status).into_iter().map(event).collect()
    }

    pub(super) fn note_too_large(&mut self, write: &Write, now: Timestamp) {
        if let Some(memory) = self.memories.get_mut(&write.target) {
            memory.refused = Some((write.body.len(), now));
        }
    }

    /// A watch has been failing, and the hub's write times must vouch for that time.
    pub(super) fn note_absence(&mut self) {
        for memory in self.memories.values_mut() {
            memory.was_blind = true;
        }
    }

    /// Keeps the gap out of every soak and deadline that is under way.
    pub(super) fn discount(&mut self, gap: Gap) {
        let marks = self.memories.values_mut().map(|memory| &mut memory.ledger.release);
        for mark in marks.filter(|mark| mark.ready_at.is_none()) {
            match gap {
                Gap::ClockStep(step) => {
                    mark.started_at = mark.started_at.and_then(|time| time.checked_add(step).ok());
                    mark.healthy_since = mark.healthy_since.and_then(|time| time.checked_add(step).ok());
                }
                Gap::Pause => mark.healthy_since = None,
            }
        }
    }

    /// Another leader writes in the meantime, so the stored statuses are the truth again.
    pub(super) fn stand_by(&mut self) {
        self.memories.retain(|_, memory| {
            let Some(stored) = memory.stored.clone() else { return false };
            memory.stand_by(&stored);
            true
        });
    }
}

/// What is carried from one fold of an object to the next.
#[derive(Default)]
pub struct Memory {
    /// `None` for an application whose status is stored nowhere.
    pub stored: Option<Stored>,
    /// The last result, or until there is one, the stored status.
    pub status: Arc<FoldedStatus>,
    pub ledger: Ledger,
    /// Once this is set, `status` and `ledger` no longer follow the stored status, which a rival or a stock CRD may
    /// have stripped.
    pub has_folded: bool,
    /// A watch has failed since the last fold.
    was_blind: bool,
    /// The last status that we know the hub to have held, and the one before, whose echo may come late.
    published: Option<Arc<FoldedStatus>>,
    published_before: Option<Arc<FoldedStatus>>,
    /// Another controller has replaced `published`, and we have put it back once.
    has_insisted: bool,
    /// The size that the hub has been found to refuse, and when.
    refused: Option<(usize, Timestamp)>,
    /// The intended clusters at the last fold that had no blocker.
    clusters: Vec<Text>,
    /// The clusters that have left since the last write.
    departed: Vec<Text>,
}

impl Memory {
    fn update(&mut self, old: Option<&Stored>, new: &mut Stored) -> bool {
        let old = old.filter(|old| old.uid == new.uid);
        match old {
            None => *self = Self::default(),
            // What the CRD dropped until now was not taken away by anyone.
            Some(old) if old.is_extended() != new.is_extended() => self.published = None,
            Some(_) => {}
        }
        self.follow(new);
        // Equal statuses share their memory.
        if let Some(equal) = [&self.status].into_iter().chain(&self.published).find(|ours| **ours == new.status) {
            new.status = equal.clone();
        }
        // A watch keeps the order of writes, so no earlier echo is left to come.
        if self.published.as_ref().is_some_and(|published| new.has_status(published)) {
            self.published_before = None;
        }
        let is_same_spec =
            old.is_some_and(|old| old.generation == new.generation && old.is_deleting == new.is_deleting);
        !is_same_spec || !new.has_status(&self.status)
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

    fn stand_by(&mut self, stored: &Stored) {
        self.has_folded = false;
        self.published = None;
        self.clusters.clear();
        self.follow(stored);
    }

    pub fn basis(&self, world: World) -> Basis<'_> {
        Basis {
            previous: &self.status,
            ledger: &self.ledger,
            was_away: self.was_blind || !self.has_folded,
            settings: world.config.settings,
            now: world.now,
        }
    }

    /// The size that the status may take.
    pub fn room(&self, now: Timestamp) -> usize {
        let room = MAX_OBJECT_BYTES.saturating_sub(self.stored.as_ref().map_or(0, |stored| stored.foreign_bytes));
        let refused = self.refused.filter(|(_, at)| now.duration_since(*at) < REFUSAL_COUNTS_FOR);
        refused.map_or(room, |(bytes, _)| room.min(bytes / 4 * 3)).max(MIN_ROOM_BYTES)
    }

    /// 0 for an application whose status is stored nowhere.
    pub fn generation(&self) -> i64 {
        self.stored.as_ref().map_or(0, |stored| stored.generation)
    }

    fn remember(&mut self, mut folded: Folded, target: &Target, id: ResourceId, effects: &mut Vec<Effect>) -> Plan {
        let plan = Plan {
            wake: folded.wake,
            clusters_to_flip: Some(folded.clusters_to_flip()),
            rows: folded.rows(),
            questions: std::mem::take(&mut folded.questions),
            ..Plan::idle()
        };
        let clusters: Vec<Text> =
            folded.fleet.members.iter().map(|member| &member.name).chain(&folded.fleet.lost).cloned().collect();
        if clusters != self.clusters && folded.fleet.blocker.is_none() {
            for name in transitions::departed(&self.clusters, &clusters) {
                if !self.departed.contains(&name) {
                    self.departed.push(name);
                }
            }
            self.clusters = clusters;
        }
        effects.push(Effect::Note(Note::Folded(target.clone())));
        if *self.status != folded.status || !self.has_folded {
            effects.push(Effect::Note(Note::Gauges(target.clone(), Some(Box::new(Gauges::of(id.clone(), &folded))))));
            if self.has_folded
                && let Some(duration) = transitions::rollout_duration(&self.status, &folded.status)
            {
                effects.push(Effect::Note(Note::BecameReady(id.kind, duration)));
            }
        }
        if *self.status != folded.status {
            self.status = Arc::new(folded.status);
            self.has_insisted = false;
        }
        self.ledger = folded.ledger.compacted();
        self.has_folded = true;
        self.was_blind = false;
        plan
    }

    fn plan_write(&mut self, target: &Target, kind: HubKind, stored: &Stored, effects: &mut Vec<Effect>) -> Action {
        let mut note = |note| effects.push(Effect::Note(note));
        if !stored.is_extended() {
            note(Note::StockCrd(kind));
        }
        let is_from_twin = self.is_from_twin(stored);
        if is_from_twin && stored.status.without_times() == self.status.without_times() {
            self.take_over(stored);
        }
        let was_published = self.published.as_ref().is_some_and(|published| Arc::ptr_eq(published, &self.status));
        if stored.has_status(&self.status) {
            note(Note::Skipped(kind, Skip::Unchanged));
            self.published = Some(self.status.clone());
            return Action::Nothing;
        }

        if was_published && !self.is_an_echo(stored) {
            note(Note::Overwritten { target: target.clone(), is_by_twin: is_from_twin });
            // Two controllers with different flags never agree. After one rewrite we accept the other's status,
            // unless only that one says Ready.
            let is_greener = stored.status.state() == Some(State::Ready) && self.status.state() != Some(State::Ready);
            if is_from_twin && self.has_insisted && !is_greener {
                return Action::Nothing;
            }
        } else if self.published.is_none() {
            // A stock CRD keeps no conditions, so there the first status is no known transition.
            self.published = Some(if stored.is_extended() { stored.status.clone() } else { self.status.clone() });
        }
        let verdict = |status: &FoldedStatus| (status.observed_generation, status.state());
        let is_urgent = self.published.as_ref().is_none_or(|published| verdict(published) != verdict(&self.status));
        let write = Write::of_status(target.clone(), kind, stored, self.status.clone());
        if is_urgent { Action::WriteNow(write) } else { Action::WriteSoon(write) }
    }

    fn is_an_echo(&self, stored: &Stored) -> bool {
        let is_stored = |ours: &Arc<FoldedStatus>| stored.has_status(ours);
        self.published.iter().chain(&self.published_before).any(is_stored)
    }

    /// Whether the stored status is a whole one that another statusfold wrote after ours.
    fn is_from_twin(&self, stored: &Stored) -> bool {
        let is_whole = stored.status.observed_generation == Some(stored.generation) && stored.status.state().is_some();
        is_whole && stored.is_written_by_statusfold && self.published.is_some() && !self.is_an_echo(stored)
    }

    /// `status` has been written. Returns the transitions since the write before.
    fn note_published(&mut self, status: &Arc<FoldedStatus>) -> Vec<transitions::Transition> {
        let Some(before) = self.published.replace(status.clone()) else { return Vec::new() };
        self.has_insisted = Arc::ptr_eq(&before, status);
        let mut transitions = transitions::between(&before, status);
        transitions.extend(transitions::of_departure(&std::mem::take(&mut self.departed)));
        self.published_before = Some(before);
        transitions
    }
}
