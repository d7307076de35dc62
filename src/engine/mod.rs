//! Everything that is known about a hub, and the reconcilers that decide from it. Inputs go in and effects come out.
//! There is no client and no clock, so the controller, the commands and the tests all drive this same type.

mod applications;
mod descriptions;
mod dirty;
mod dispatch;
mod fleet;
mod gates;
mod inputs;
mod lanes;
mod liveness;
mod look;
mod memory;
mod messages;
mod needs;
mod pace;
mod picture;
mod predictions;
mod queue;
mod rules;
mod scope;
mod selections;
mod standing;
mod subscriptions;
mod target;
mod transitions;
mod watches;
mod workloads;
mod works;
mod write;
mod written;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use self::{
    applications::Applications,
    descriptions::Descriptions,
    dirty::{Dirty, Impact},
    gates::Gates,
    inputs::Inputs,
    lanes::{LaneId, Lanes},
    liveness::Liveness,
    predictions::{Predicted, Predictions},
    rules::HealthRules,
    subscriptions::Subscriptions,
    watches::Watches,
    workloads::Workloads,
};
pub use self::{
    fleet::ClusterPicture,
    lanes::back_off,
    messages::{Effect, Input, Judgement, Mode, Note, Now, Skip},
    picture::{FeedPicture, Picture, Replicas, short_name},
    predictions::Fetch,
    scope::{Collection, Discovery, Scope},
    standing::Standing,
    target::Target,
    transitions::Event,
    watches::WatchId,
    workloads::WorkloadMode,
    write::{Version, Write},
};
use crate::{
    api::{NAME, Text, annotations::Annotations, gate::Source, object::Key, status::ResourceId},
    fold::{Policy, Release, Settings, Terms, Trust},
    health::Rules,
    hubs::{Change, Hub, HubKind, Index, Role, Signal, WatchState, clusternet, ours},
};

#[derive(Clone, Default)]
pub struct Config {
    pub scope: Scope,
    pub settings: Settings,
    pub trust: Trust,
    /// For `wait`: the revision to ask for, in place of any that a gate names.
    pub revision: Option<Text>,
    pub workload_mode: WorkloadMode,
    /// The name under which a shard writes; `None` if this process has the whole hub.
    pub shard: Option<String>,
    /// The source whose CloudEvents are read.
    pub source_id: Option<String>,
    /// For the jitter of retries.
    pub seed: u64,
}

impl Config {
    /// What the flags and an object's annotations ask of its status.
    fn terms(&self, annotations: &Annotations) -> Terms {
        let release = Release { revision: self.revision.clone(), ..Release::default() };
        Terms { policy: Policy::parse(annotations).or_trusting(annotations, &self.trust), release, ..Terms::default() }
    }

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

    predictions: Predictions,
    applications: Applications,
    subscriptions: Subscriptions,
    workloads: Workloads,
    gates: Gates,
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

impl World<'_> {
    fn id_of(self, target: &Target) -> ResourceId {
        if let Target::Application(application) = target { self.index.id_of(application) } else { target.id() }
    }
}

/// What a reconciler wants done about one object.
#[derive(Default)]
struct Plan {
    write: Option<Write>,
    /// When time alone will call for another look.
    wake: Option<Timestamp>,
    /// The write changes the verdict, and is not held for one that others can share.
    is_urgent: bool,
    /// How many clusters must change before the verdict can.
    slack: usize,
    rows: usize,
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
            Input::Predicted(done) => {
                self.predictions.finish(done, &mut self.index.clusternet, now.uptime, &mut self.dirty)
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
        let reconcile = self.lanes.next_due(|lane| self.is_open(lane));
        [reconcile, self.liveness.next_due(), self.predictions.next_due(), self.mode.write_deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    fn tick(&mut self, now: Now) {
        if self.mode.write_deadline().is_some_and(|deadline| now.uptime >= deadline) {
            self.set_mode(Mode::Follow);
        }
        self.liveness.tick(&mut self.index, &mut self.watches, now, &mut self.dirty, &mut self.effects);
        self.predictions.retry(now.uptime);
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
        self.applications = Applications::default();
        self.workloads = Workloads::default();
        self.subscriptions.stand_by(&self.index);
        self.gates.stand_by(&self.index);
    }

    fn on_signal(&mut self, id: WatchId, signal: Signal, now: Timestamp) {
        if let Some(news) = self.watches.receive(id, signal, now, &mut self.effects) {
            self.take_in(news, now);
        }
    }

    fn take_in(&mut self, news: watches::News, now: Timestamp) {
        for (key, change) in news.changes {
            self.apply(news.kind, &key, change, now);
        }
        if news.has_restarted {
            self.index.cloudevents = Default::default();
            self.gates.await_known_clusters();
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
            self.effects.push(Effect::ExpectClusters(gates::expected_event_clusters(&self.index)));
        }
    }

    /// Hands a new version of an object, or its absence, to the reconciler that it concerns.
    pub fn apply(&mut self, kind: HubKind, key: &Key, change: Change, now: Timestamp) {
        let (index, dirty) = (&mut self.index, &mut self.dirty);
        match change {
            Change::Rule(new) => self.rules.put(key, new.map(|new| *new), index, dirty),
            Change::Gate(new) => self.gates.put(
                key,
                new.map(|new| *new),
                index,
                &mut self.applications,
                self.config.source_id.as_deref(),
                dirty,
            ),
            Change::Work(source, new) => self.put_work(source, key, new),
            Change::Cluster(hub, new) => {
                if index.clusters_mut(hub).put(key, new.map(|new| *new), now) {
                    dirty.mark_hub(hub);
                    dirty.has_new_needs |= self.config.scope.has_event_driver;
                }
            }
            Change::Clusternet(change) => self.apply_clusternet(key, change),
            Change::Ocm(change) => {
                let owners = index.ocm.apply(key, change);
                self.owners_changed(Source::Ocm, owners);
            }
            Change::KubeFleet(change) => {
                let owners = index.kubefleet.apply(key, change);
                self.owners_changed(Source::KubeFleet, owners);
            }
            Change::Karmada(change) => {
                let owners = index.karmada.apply(kind, key, change);
                // A binding can name a kind of template that is not watched yet.
                dirty.has_new_needs |= kind.role == Role::Intent && !owners.is_empty();
                self.owners_changed(Source::Karmada, owners);
            }
            Change::Resync(resync) => {
                index.cloudevents.apply(resync);
                dirty.mark_hub(Hub::Works(Source::CloudEvents));
            }
        }
    }

    fn apply_clusternet(&mut self, key: &Key, change: clusternet::Change) {
        use clusternet::Change;
        let (index, subscriptions, dirty) = (&mut self.index.clusternet, &mut self.subscriptions, &mut self.dirty);
        let is_alone = self.config.scope.only.is_some() || self.config.scope.discovery == Discovery::AsFallback;
        match change {
            Change::Subscription(new) => subscriptions.put(key, new.map(|new| *new), index, is_alone, dirty),
            Change::Manifest(new) => self.workloads.put(key, new.map(|new| *new), index, dirty),
            Change::Description(new) => Descriptions { index, subscriptions, dirty }.put(key, new),
            Change::Release(new) => Descriptions { index, subscriptions, dirty }.put_release(key, new),
            Change::Override(new) => {
                Descriptions { index, subscriptions, dirty }.put_override(key, new.map(|new| *new))
            }
            Change::Chart(new) => Descriptions { index, subscriptions, dirty }.put_chart(key, new.map(|new| *new)),
        }
    }

    pub fn set_watch_state(&mut self, kind: HubKind, state: WatchState) {
        if !self.index.set_watch_state(kind, state) {
            return;
        }
        self.dirty.has_new_needs |= self.config.scope.discovery != Discovery::Off;
        match kind.hub {
            Some(hub) => self.dirty.mark_hub(hub),
            None if kind == ours::RULES => self.dirty.mark_everything(),
            None => {}
        }
    }

    /// For objects at rest: predicts every render now, from Manifests that are at hand.
    pub fn predict_from(&mut self, manifest: impl Fn(&Key) -> Option<Value>) {
        self.index.clusternet.subscriptions.keys().for_each(|key| self.predictions.invalidate(key));
        for fetch in self.predictions.start(&mut self.index.clusternet) {
            let manifest = manifest(&fetch.manifest);
            self.predictions.finish(
                fetch.predict(manifest.as_ref()),
                &mut self.index.clusternet,
                Duration::ZERO,
                &mut self.dirty,
            );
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

#[cfg(test)]
mod tests;
