//! The engine's state, and how each input changes it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    config::{Config, Discovery},
    dirty::Dirty,
    gates::Gates,
    hub::Context,
    inputs::WatchStates,
    inspect::Answer,
    kinds::{Change, WatchedKind},
    lanes::{Lanes, back_off},
    liveness::Liveness,
    members::Members,
    messages::{Effect, Input, Mode, Note, Now, Reader},
    ours::{self, Own},
    publisher::Publisher,
    registry::Hubs,
    rules::HealthRules,
    signal::WatchState,
    target::Target,
    watches::{News, Watches},
    world::World,
    write::{Content, Version, Write},
};
use crate::{
    api::{HubError, object::Key},
    report::{Cluster, Pool},
};

pub struct Engine {
    pub(super) config: Config,
    pub(super) mode: Mode,
    pub(super) hubs: Hubs,
    pub(super) gates: Gates,
    pub(super) rules: HealthRules,
    pub(super) members: Members,
    pub(super) publisher: Publisher,

    pub(super) watches: Watches,
    pub(super) watch_states: WatchStates,
    liveness: Liveness,
    pub(super) dirty: Dirty,
    pub(super) lanes: Lanes,
    pub(super) reads_in_flight: usize,
    pub(super) effects: Vec<Effect>,
}

impl Engine {
    /// The first tick starts its watches.
    pub fn new(config: Config, hubs: Hubs, mode: Mode) -> Self {
        Self {
            config,
            mode,
            hubs,
            gates: Gates::default(),
            rules: HealthRules::default(),
            members: Members::default(),
            publisher: Publisher::default(),
            watches: Watches::default(),
            watch_states: WatchStates::default(),
            liveness: Liveness::default(),
            dirty: Dirty { has_new_needs: true, ..Dirty::default() },
            lanes: Lanes::default(),
            reads_in_flight: 0,
            effects: Vec::new(),
        }
    }

    pub fn handle(&mut self, input: Input, now: Now) -> Vec<Effect> {
        match input {
            Input::Watch(id, signal) => {
                if let Some(news) = self.watches.receive(id, signal, now.time, &mut self.effects) {
                    self.take_in(news, now.time);
                }
            }
            Input::Mode(mode) => self.set_mode(mode),
            Input::Written(write, result) => self.on_written(write, result, now),
            Input::Judged(target) => self.on_judged(&target, now),
            Input::Read(reader, answer) => self.on_read(reader, answer, now),
            Input::AskMembers => self.ask_members(now),
            Input::Throttled(pause) => self.lanes.pause_until(now.uptime + pause),
            Input::Unwatched(gap) => {
                self.publisher.discount(gap);
                self.dirty.mark_everything();
            }
            Input::Tick => self.tick(now),
        }
        while std::mem::take(&mut self.dirty.has_new_needs) {
            self.align_watches(now.time);
        }
        std::mem::take(&mut self.effects)
    }

    /// The uptime at which the engine next wants a tick.
    pub fn next_due(&self) -> Option<Duration> {
        if !self.dirty.is_empty() {
            return Some(Duration::ZERO);
        }
        let reconcile = self.lanes.next_due(|reconciler| self.is_open(reconciler));
        [reconcile, self.liveness.next_due(), self.mode.write_deadline()].into_iter().flatten().min()
    }

    fn tick(&mut self, now: Now) {
        if self.mode.write_deadline().is_some_and(|deadline| now.uptime >= deadline) {
            self.set_mode(Mode::Follow);
        }
        self.liveness.tick(&mut self.hubs, &mut self.watches, now, &mut self.dirty, &mut self.effects);
        self.dispatch(now);
    }

    fn set_mode(&mut self, mode: Mode) {
        let was_writing = self.mode.is_writing();
        if self.mode == Mode::Follow && mode != Mode::Follow {
            self.dirty.mark_everything();
        }
        self.mode = mode;
        if was_writing == mode.is_writing() {
            return;
        }
        self.effects.push(Effect::Note(Note::Leading(mode.is_writing())));
        if was_writing {
            self.gates.shared = Default::default();
            self.publisher.stand_by();
            for hub in self.hubs.iter_mut() {
                hub.stand_by();
            }
        }
    }

    fn take_in(&mut self, mut news: News, now: Timestamp) {
        for update in std::mem::take(&mut news.changes) {
            self.apply(&news.kind, &update.key, update.change, now);
        }
        if news.unseen_since.is_some() {
            self.publisher.note_absence();
        }
        if news.has_restarted {
            self.gates.await_known_clusters(&self.publisher);
        }
        self.liveness.on_watch(&news, &mut self.hubs, now, &mut self.dirty);
        self.set_watch_state(&news.kind, self.watches.state_of(&news.kind));
    }

    fn align_watches(&mut self, now: Timestamp) {
        let wanted = self.collections(now);
        let ruled = self.rules.compiled().ruled_built_in_kinds();
        let has_event_driver = wanted.iter().any(|collection| !collection.kind.spec.is_from_api());
        for news in self.watches.align(wanted, ruled, &self.hubs, &mut self.effects) {
            self.take_in(news, now);
        }
        if has_event_driver {
            self.effects.push(Effect::ExpectClusters(self.gates.expected_event_clusters(&self.hubs, &self.publisher)));
        }
    }

    /// Hands a new version of an object, or its absence, to whoever keeps its kind.
    pub fn apply(&mut self, kind: &WatchedKind, key: &Key, change: Change, now: Timestamp) {
        let Some(id) = kind.spec.hub else { return self.apply_own(key, change, now) };
        let (hubs, _, mut context) = self.parts(now);
        let is_expected_to_answer = hubs.iter().any(|hub| hub.info().answers_from == Some(id));
        let Some(hub) = hubs.get_mut(id) else { return };
        if let Some(clusters) = hub.heartbeats_mut(kind.spec.role) {
            if change.take::<Option<Cluster>>().is_ok_and(|cluster| clusters.put(key, cluster, now)) {
                context.dirty.mark_hub(id);
                context.dirty.has_new_needs |= is_expected_to_answer;
            }
        } else {
            hub.apply(kind, key, change, &mut context);
        }

        for (application, report) in std::mem::take(&mut self.dirty.replaced) {
            self.gates.shared.note_replaced(&application, &report);
            if !application.has_stored_status() {
                for gate in self.gates.on(&application) {
                    self.publisher.note_replaced(&Target::Gate(gate.clone()), &report);
                }
            }
            self.publisher.note_replaced(&Target::Application(application), &report);
        }
        for (selection, cluster) in std::mem::take(&mut self.dirty.answered) {
            self.gates.stop_awaiting(&selection.key, &cluster);
        }
    }

    fn apply_own(&mut self, key: &Key, change: Change, now: Timestamp) {
        match change.take() {
            Ok(Own::Rule(new)) => self.rules.put(key, new, &mut self.dirty),
            Ok(Own::Gate(new)) => {
                let (hubs, gates, mut context) = self.parts(now);
                gates.put(key, new, hubs, &mut context);
            }
            Err(_) => {}
        }
    }

    /// Makes up the gate for a command's `-l`. `selector` is in the form of an object's field.
    pub fn make_up_gate(&mut self, target: &Target, selector: &Value, now: Timestamp) {
        let Key { namespace, name } = target.key();
        let gate =
            json!({"metadata": {"namespace": namespace, "name": name}, "spec": {"selector": selector}}).to_string();
        if let (Ok(object), Some(reduce)) = (serde_json::from_str(&gate), self.hubs.reducer(ours::GATES)) {
            self.apply_own(target.key(), reduce(Some(&object), &mut Pool::default()), now);
        }
    }

    pub fn set_watch_state(&mut self, kind: &WatchedKind, state: WatchState) {
        if !self.watch_states.set(kind, state) {
            return;
        }
        self.dirty.has_new_needs |= self.config.scope.discovery != Discovery::Off || self.gates.has_selector();
        match kind.spec.hub {
            Some(hub) => self.dirty.mark_hub(hub),
            None if kind.spec == ours::RULES => self.dirty.mark_everything(),
            None => {}
        }
    }

    pub(super) fn on_read(&mut self, reader: Reader, answer: Change, now: Now) {
        self.reads_in_flight = self.reads_in_flight.saturating_sub(1);
        match reader {
            Reader::Hub(id) => {
                let (hubs, _, mut context) = self.parts(now.time);
                if let Some(hub) = hubs.get_mut(id) {
                    hub.on_read(answer, &mut context);
                }
            }
            Reader::Members => {
                if let Ok(answer) = answer.take::<Answer>() {
                    self.effects.push(Effect::Note(Note::MemberRead(answer.result.is_ok())));
                    self.members.on_answer(answer, now.uptime, &mut self.dirty);
                }
            }
        }
    }

    fn on_written(&mut self, write: Write, result: Result<Version, HubError>, now: Now) {
        let hub = write.target.planned_by().and_then(|id| self.hubs.get_mut(id));
        let error = match result {
            Err(error) => error,
            Ok(version) => {
                let latency = self.lanes.of(&write.target).write_succeeded(&write.target, now.uptime);
                self.effects.push(Effect::Note(Note::Written(write.kind, latency)));
                if let Content::Folded(status) = &write.content {
                    let events = self.publisher.on_written(&write, status, version.resource_version);
                    if self.mode.is_writing() {
                        self.effects.extend(events.into_iter().map(Effect::Event));
                    }
                } else if let Some(hub) = hub {
                    hub.on_written(&write, Ok(version), &mut self.dirty);
                }
                return;
            }
        };
        // The server throttles the client, not the object.
        self.lanes.pause_until(now.uptime + error.retry_after());
        let seed = self.config.seed.wrapping_add(now.uptime.subsec_nanos().into());
        let lane = self.lanes.of(&write.target);
        let failures = lane.write_failed(&write.target, now.uptime, |failures| back_off(failures, seed));
        if error.refusal().is_some_and(|refusal| refusal.is_too_large) {
            self.publisher.note_too_large(&write, now.time);
        }
        if let (Content::Patched(_), Some(hub)) = (&write.content, hub) {
            hub.on_written(&write, Err(&error), &mut self.dirty);
        }
        self.effects.push(Effect::Note(Note::WriteFailed { kind: write.kind, target: write.target, error, failures }));
    }

    pub fn world(&self, now: Timestamp) -> World<'_> {
        World {
            config: &self.config,
            rules: self.rules.compiled(),
            watches: &self.watch_states,
            sightings: &self.members.sightings,
            now,
        }
    }

    /// Splits the engine into the hubs, the gates, and the context that both work in.
    pub(super) fn parts(&mut self, now: Timestamp) -> (&mut Hubs, &mut Gates, Context<'_>) {
        let world = World {
            config: &self.config,
            rules: self.rules.compiled(),
            watches: &self.watch_states,
            sightings: &self.members.sightings,
            now,
        };
        let context =
            Context { world, publisher: &mut self.publisher, dirty: &mut self.dirty, effects: &mut self.effects };
        (&mut self.hubs, &mut self.gates, context)
    }
}
