//! Everything that is known about a hub, and the reconcilers that decide from it. Inputs go in and effects come out.
//! There is no client and no clock, so the controller, the commands and the tests all drive this same type.

mod descriptions;
mod dirty;
mod dispatch;
mod lanes;
mod liveness;
mod memory;
mod messages;
mod needs;
mod picture;
mod queue;
mod rollups;
mod rules;
mod scope;
mod selections;
mod subscriptions;
mod target;
mod transitions;
mod watches;
mod workloads;
mod write;

use std::time::Duration;

use jiff::Timestamp;

use self::{
    descriptions::Descriptions, dirty::Dirty, lanes::Lanes, liveness::Liveness, rollups::Rollups, rules::HealthRules,
    subscriptions::Subscriptions, watches::Watches, workloads::Workloads,
};
pub use self::{
    lanes::back_off,
    messages::{Effect, Input, Judgement, Mode, Note, Now, Skip},
    picture::Picture,
    scope::{Collection, RollupScope, Scope},
    target::Target,
    transitions::Event,
    watches::WatchId,
    workloads::WorkloadMode,
    write::{Version, Write},
};
use crate::{
    api::{HubError, NAME, object::Key},
    fold::{Problem, Settings},
    health::Rules,
    hubs::{Change, Hub, HubKind, Index, Signal, Stored, WatchState, clusternet},
};

#[derive(Clone, Default)]
pub struct Config {
    pub scope: Scope,
    pub settings: Settings,
    pub workload_mode: WorkloadMode,
    /// The name under which a shard writes; `None` if this process has the whole hub.
    pub shard: Option<String>,
    /// The source whose CloudEvents are read.
    pub source_id: Option<String>,
    /// For the jitter of retries.
    pub seed: u64,
}

impl Config {
    /// The field manager of our writes, and the name of our Lease.
    pub fn manager(&self) -> &str {
        self.shard.as_deref().unwrap_or(NAME)
    }
}

#[derive(Default)]
pub struct Engine {
    config: Config,
    mode: Mode,
    index: Index,
    watches: Watches,
    liveness: Liveness,
    dirty: Dirty,
    lanes: Lanes,
    effects: Vec<Effect>,

    descriptions: Descriptions,
    subscriptions: Subscriptions,
    workloads: Workloads,
    rollups: Rollups,
    rules: HealthRules,
}

/// What every reconciler may read.
#[derive(Clone, Copy)]
struct World<'a> {
    index: &'a Index,
    rules: &'a Rules,
    config: &'a Config,
    now: Timestamp,
}

/// What a reconciler wants done about one object.
#[derive(Default)]
struct Plan {
    write: Option<Write>,
    /// When time alone will call for another look.
    wake: Option<Timestamp>,
}

impl Engine {
    /// The first tick starts its watches.
    pub fn new(config: Config, mode: Mode) -> Self {
        let mut engine = Self { config, mode, ..Self::default() };
        engine.dirty.has_new_needs = true;
        engine
    }

    pub fn handle(&mut self, input: Input, now: Now) -> Vec<Effect> {
        match input {
            Input::Watch(id, signal) => self.on_signal(id, signal, now.time),
            Input::Mode(mode) => self.set_mode(mode),
            Input::Written(write, result) => self.on_written(write, result, now),
            Input::Judged(target) => self.on_judged(&target, now),
            Input::Tick => self.tick(now),
        }
        if std::mem::take(&mut self.dirty.has_new_needs) {
            self.align_watches(now.time);
        }
        std::mem::take(&mut self.effects)
    }

    /// The uptime at which the engine next wants a tick.
    pub fn next_due(&self) -> Option<Duration> {
        if !self.dirty.is_empty() {
            return Some(Duration::ZERO);
        }
        let reconcile = self.lanes.next_due(|kind| self.may_reconcile(kind));
        [reconcile, self.liveness.next_due(), self.mode.write_deadline()].into_iter().flatten().min()
    }

    fn tick(&mut self, now: Now) {
        if self.mode.write_deadline().is_some_and(|deadline| now.uptime >= deadline) {
            self.set_mode(Mode::Follow);
        }
        self.liveness.tick(&mut self.index, &mut self.watches, now, &mut self.dirty, &mut self.effects);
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
        if mode.is_writing() {
            return;
        }
        // Another leader writes in the meantime, so the stored statuses are the truth again.
        self.descriptions = Descriptions::default();
        self.workloads = Workloads::default();
        self.subscriptions.stand_by(&self.index);
        self.rollups.stand_by(&self.index);
    }

    fn on_signal(&mut self, id: WatchId, signal: Signal, now: Timestamp) {
        if let Some(news) = self.watches.receive(id, signal, now, &mut self.effects) {
            self.take_in(news, now);
        }
    }

    fn take_in(&mut self, news: watches::News, now: Timestamp) {
        for (key, change) in news.changes {
            self.apply(&key, change, now);
        }
        if news.has_restarted {
            self.index.cloudevents = Default::default();
            self.rollups.await_known_clusters();
        }
        self.liveness.on_watch(news.kind, news.unseen_since, news.listed_at, &mut self.index, now, &mut self.dirty);
        self.set_watch_state(news.kind, self.watches.state_of(news.kind));
    }

    fn align_watches(&mut self, now: Timestamp) {
        let wanted = self.config.scope.collections(&self.index);
        let ruled = self.rules.compiled().ruled_built_in_kinds();
        for news in self.watches.align(wanted, ruled, &mut self.effects) {
            self.take_in(news, now);
        }
        if self.config.scope.has_event_driver {
            self.effects.push(Effect::ExpectClusters(rollups::expected_event_clusters(&self.index)));
        }
    }

    /// Hands a new version of an object, or its absence, to the reconciler that it concerns.
    pub fn apply(&mut self, key: &Key, change: Change, now: Timestamp) {
        let (index, dirty) = (&mut self.index, &mut self.dirty);
        match change {
            Change::Rule(new) => self.rules.put(key, new.map(|new| *new), index, dirty),
            Change::Rollup(new) => self.rollups.put(key, new.map(|new| *new), index, &self.config, dirty),
            Change::Work(source, new) => self.rollups.put_work(source, key, new, index, &self.config, dirty),
            Change::Cluster(hub, new) => {
                if index.clusters_mut(hub).put(key, new.map(|new| *new), now) {
                    dirty.mark_hub(hub);
                }
            }
            Change::Clusternet(change) => self.apply_clusternet(key, change),
            Change::Ocm(change) => rollups::owners_changed(index.ocm.apply(key, change), dirty),
            Change::KubeFleet(change) => rollups::owners_changed(index.kubefleet.apply(key, change), dirty),
            Change::Resync(resync) => {
                index.cloudevents.apply(resync);
                dirty.mark_hub(Hub::Works(crate::api::rollup::Source::CloudEvents));
            }
        }
    }

    fn apply_clusternet(&mut self, key: &Key, change: clusternet::Change) {
        use clusternet::Change;
        let (index, subscriptions, dirty) = (&mut self.index.clusternet, &mut self.subscriptions, &mut self.dirty);
        match change {
            Change::Subscription(new) => {
                if new.is_none() {
                    self.descriptions.forget(key);
                }
                subscriptions.put(key, new.map(|new| *new), index, dirty);
            }
            Change::Description(new) => self.descriptions.put(key, new, index, subscriptions, dirty),
            Change::Release(new) => descriptions::put_release(key, new, index, subscriptions, dirty),
            Change::Override(new) => self.descriptions.put_override(key, new.map(|new| *new), index, dirty),
            Change::Manifest(new) => self.workloads.put(key, new.map(|new| *new), index, dirty),
        }
    }

    pub fn set_watch_state(&mut self, kind: HubKind, state: WatchState) {
        if self.index.set_watch_state(kind, state)
            && let Some(source) = kind.source()
        {
            self.dirty.mark_hub(Hub::Works(source));
        }
    }

    /// For objects at rest: every heartbeat up to `now` is known.
    pub fn confirm_clusters(&mut self, now: Timestamp) {
        for hub in Hub::ALL {
            self.index.clusters_mut(hub).confirm(now);
        }
    }

    fn world(&self, now: Timestamp) -> World<'_> {
        World { index: &self.index, rules: self.rules.compiled(), config: &self.config, now }
    }
}

/// Looking changes nothing.
impl Engine {
    pub fn index(&self) -> &Index {
        &self.index
    }

    pub fn rules(&self) -> &Rules {
        self.rules.compiled()
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The objects that get a folded status: the Subscriptions, then the rollups.
    pub fn subjects(&self) -> Vec<Target> {
        let subscriptions = self.index.clusternet.subscriptions.keys().cloned().map(Target::Subscription);
        subscriptions.chain(self.index.rollups.keys().cloned().map(Target::Rollup)).collect()
    }

    pub fn stored(&self, target: &Target) -> Option<&Stored> {
        match target {
            Target::Subscription(key) => self.index.clusternet.subscriptions.get(key).map(|found| &found.stored),
            Target::Rollup(key) => self.index.rollups.get(key).map(|found| &found.stored),
            Target::Rule(key) => self.index.rules.get(key).map(|found| &found.stored),
            Target::Workload(_) => None,
        }
    }

    /// Whether everything that objects of this kind are folded from is current. A rollup reports on its own source.
    pub fn sees_inputs_of(&self, kind: HubKind) -> bool {
        let inputs = kind.hub.map_or(std::slice::from_ref(&kind), |hub| hub.kinds());
        inputs.iter().chain([&crate::hubs::ours::RULES]).all(|input| self.index.watch_state(input).is_current())
    }

    /// Why no Manifest of this Subscription may be written now.
    pub fn hold(&self, key: &Key, now: Timestamp) -> Option<Problem> {
        self.descriptions.hold(key, &self.subscriptions, self.world(now))
    }

    /// The works that a rollup selects.
    pub fn works_of<'a>(&'a self, rollup: &Key) -> Vec<(&'a Key, &'a crate::hubs::rollup::Work)> {
        self.rollups.works_of(rollup, &self.index)
    }

    /// Whether every watch has listed or failed.
    pub fn has_settled(&self) -> bool {
        self.watches.have_settled()
    }

    /// The last error of each watch that has never listed.
    pub fn start_errors(&self) -> impl Iterator<Item = (HubKind, &HubError)> {
        self.watches.start_errors()
    }

    pub fn has_reached_hub(&self) -> bool {
        self.watches.has_any_listed()
    }

    /// Why this process cannot do its job yet, or any more.
    pub fn unreadiness(&self) -> Option<String> {
        self.watches.unreadiness()
    }

    /// For each kind that is written, how many objects have a change that has not been looked at.
    pub fn queue_depths(&self) -> Vec<(HubKind, usize)> {
        self.lanes.depths()
    }
}

#[cfg(test)]
mod tests;
