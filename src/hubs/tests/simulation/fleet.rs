//! The hub's controller, the agents and the members. Any of them can be stopped for any time.
//!
//! The hub's proofs rest on one premise: an agent that gives a sign of life has applied what it was sent, and each hop of
//! a running one is prompt. An unruly fleet breaks it, and only a read of the members can then be right.

use std::time::Duration;

use serde_json::Value;

use super::{
    agenda::{Agenda, Step},
    hubs::{CLUSTERS, Delivery, HEARTBEAT_SECONDS, Model},
    member::{Member, Objects},
};
use crate::fixtures::store::Store;

const HEARTBEAT: Duration = Duration::from_secs(HEARTBEAT_SECONDS);
const NOTICES_DEATH_IN: Duration = Duration::from_secs(40);

pub enum FleetStep {
    // The hub's controller.
    Schedule,
    Send(usize),
    WatchOver,
    // An agent.
    Apply(usize),
    Report(usize),
    Beat(usize),
    // The network, and a member.
    Land(Vec<Value>),
    Observe(usize),
    Finish(usize, String),
}

#[derive(Default)]
pub struct Agent {
    pub stopped_until: Duration,
    sent: Delivery,
    applied: Delivery,
    heard_at: Duration,
    /// Its reports land in order.
    last_landing: Duration,
}

pub struct Fleet {
    pub model: Box<dyn Model>,
    pub is_unruly: bool,
    pub controller_stopped_until: Duration,
    pub agents: [Agent; 3],
    pub members: [Member; 3],
}

impl Fleet {
    pub fn new(model: Box<dyn Model>, is_unruly: bool) -> Self {
        Self {
            model,
            is_unruly,
            controller_stopped_until: Duration::ZERO,
            agents: Default::default(),
            members: Default::default(),
        }
    }

    pub fn start(&mut self, agenda: &mut Agenda) {
        agenda.add(agenda.now, Step::Fleet(FleetStep::WatchOver));
        self.then(agenda, FleetStep::Schedule);
        for at in 0..CLUSTERS.len() {
            self.then(agenda, FleetStep::Beat(at));
        }
    }

    pub fn edit(&mut self, store: &mut Store, agenda: &mut Agenda, objects: &Objects) {
        self.model.edit(store, objects);
        self.then(agenda, FleetStep::Schedule);
    }

    /// A member goes back to a backup, and its agent puts that right in its own time.
    pub fn restore(&mut self, agenda: &mut Agenda, at: usize, backup: &Objects) {
        self.members[at].apply(backup);
        self.agents[at].applied.generation = -1;
        self.then(agenda, FleetStep::Observe(at));
        self.then(agenda, FleetStep::Apply(at));
    }

    fn lag(&self, agenda: &mut Agenda, may_be_slow: bool) -> Duration {
        if may_be_slow && agenda.one_in(8) { agenda.in_seconds(0..15) } else { agenda.soon() }
    }

    fn then(&self, agenda: &mut Agenda, step: FleetStep) {
        let is_the_controllers = matches!(step, FleetStep::Schedule | FleetStep::Send(_));
        let time = self.lag(agenda, self.is_unruly || is_the_controllers);
        agenda.add(time, Step::Fleet(step));
    }

    fn stopped_until(&self, step: &FleetStep) -> Duration {
        match step {
            FleetStep::Schedule | FleetStep::Send(_) | FleetStep::WatchOver => self.controller_stopped_until,
            FleetStep::Apply(at) | FleetStep::Report(at) | FleetStep::Beat(at) => self.agents[*at].stopped_until,
            FleetStep::Land(_) | FleetStep::Observe(_) | FleetStep::Finish(..) => Duration::ZERO,
        }
    }

    pub fn take(&mut self, step: FleetStep, store: &mut Store, agenda: &mut Agenda) {
        let stopped_for = self.stopped_until(&step).saturating_sub(agenda.now);
        if !stopped_for.is_zero() {
            let time = agenda.soon() + stopped_for;
            return agenda.add(time, Step::Fleet(step));
        }
        match step {
            FleetStep::Schedule => {
                self.model.schedule(store);
                for at in 0..CLUSTERS.len() {
                    self.then(agenda, FleetStep::Send(at));
                }
            }
            FleetStep::Send(at) => {
                self.agents[at].sent = self.model.send(store, at);
                self.then(agenda, FleetStep::Apply(at));
            }
            FleetStep::WatchOver => {
                let is_alive = self.agents.each_ref().map(|agent| agenda.now < agent.heard_at + NOTICES_DEATH_IN);
                self.model.watch_over(store, is_alive);
                agenda.add(agenda.now + HEARTBEAT, Step::Fleet(FleetStep::WatchOver));
            }
            FleetStep::Apply(at) => self.apply(at, agenda),
            FleetStep::Report(at) => self.report(at, store, agenda),
            FleetStep::Beat(at) => {
                self.catch_up(at, agenda);
                self.model.beat(store, at, &self.members[at]);
                self.agents[at].heard_at = agenda.now;
                agenda.add(agenda.now + HEARTBEAT, Step::Fleet(FleetStep::Beat(at)));
            }
            FleetStep::Land(patches) => {
                for patch in patches {
                    store.merge("agent", patch);
                }
            }
            FleetStep::Observe(at) => {
                if self.members[at].observe(store.now) {
                    let time = agenda.in_seconds(0..6);
                    agenda.add(time, Step::Fleet(FleetStep::Finish(at, self.members[at].has.image().to_owned())));
                }
                self.then(agenda, FleetStep::Report(at));
            }
            FleetStep::Finish(at, image) => {
                self.members[at].finish(&image, store.now);
                self.then(agenda, FleetStep::Report(at));
            }
        }
    }

    fn apply(&mut self, at: usize, agenda: &mut Agenda) {
        let agent = &mut self.agents[at];
        if agent.applied == agent.sent {
            return;
        }
        agent.applied = agent.sent.clone();
        if self.members[at].apply(&agent.applied.objects) {
            self.then(agenda, FleetStep::Observe(at));
        }
        self.then(agenda, FleetStep::Report(at));
    }

    /// The premise.
    fn catch_up(&mut self, at: usize, agenda: &mut Agenda) {
        if !self.is_unruly {
            self.apply(at, agenda);
        }
    }

    /// A report can be on its way while the next spec is sent.
    fn report(&mut self, at: usize, store: &Store, agenda: &mut Agenda) {
        self.catch_up(at, agenda);
        let landing = self.lag(agenda, self.is_unruly);
        let agent = &mut self.agents[at];
        agent.last_landing = agent.last_landing.max(landing);
        let patches = self.model.report(store, at, &agent.applied, &self.members[at]);
        agenda.add(agent.last_landing, Step::Fleet(FleetStep::Land(patches)));
    }
}
