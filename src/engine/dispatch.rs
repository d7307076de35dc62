//! Takes due objects from the lanes, has their reconcilers plan, and starts their writes.

use std::sync::Arc;

use super::{Dirty, Effect, Engine, Impact, Inputs, Judgement, LaneId, Mode, Note, Now, Plan, Target, World};
use crate::{
    health,
    hubs::{Hub, gate::Subject},
    report::Observation,
};

/// Objects of one lane that are reconciled in one tick, after which the watches get their turn.
const BATCH: usize = 16;

impl Engine {
    pub(super) fn is_open(&self, lane: LaneId) -> bool {
        let has_inputs = match lane {
            LaneId::Subscriptions => !Inputs::of_clusternet(&self.index).is_pending(),
            LaneId::Gates | LaneId::Applications => !Inputs::of_rules(&self.index).is_pending(),
            LaneId::Workloads => self.sees_clusternet(),
            LaneId::Rules => Inputs::of_rules(&self.index).is_current(),
        };
        self.mode != Mode::Follow && has_inputs
    }

    pub(super) fn dispatch(&mut self, now: Now) {
        self.queue_dirty(now);
        for id in LaneId::ALL {
            if !self.is_open(id) || self.lanes.is_paused(now.uptime) {
                continue;
            }
            for _ in 0..BATCH {
                let Some(target) = self.lanes.get(id).pop(now.uptime) else { break };
                match self.judgement_for(&target) {
                    Some(judgement) => self.effects.push(Effect::Judge(judgement)),
                    None => self.reconcile(&target, now),
                }
            }
        }
    }

    /// Drops what was worked out from inputs that have changed, and queues the objects that depend on them.
    pub(super) fn queue_dirty(&mut self, now: Now) {
        let mut dirty = std::mem::take(&mut self.dirty);
        self.dirty.has_new_needs = dirty.has_new_needs;
        self.spread_to_applications(&mut dirty);
        for (application, impact) in std::mem::take(&mut dirty.applications) {
            self.applications.invalidate(&application);
            for gate in self.gates.on(&application) {
                dirty.mark_with(Target::Gate(gate.clone()), impact);
            }
            if application.source().is_none() {
                self.workloads.invalidate(&application.key);
                if impact == Impact::Anything {
                    self.predictions.invalidate(&application.key);
                }
                let subscription = self.index.clusternet.subscriptions.get(&application.key);
                for manifest in subscription.into_iter().flat_map(|found| self.index.clusternet.workloads_in(found)) {
                    dirty.mark_with(Target::Workload(manifest.clone()), impact);
                }
            } else if self.config.scope.only.is_none() && !self.config.scope.discovers(&self.index) {
                continue;
            }
            dirty.mark_with(Target::of(application), impact);
        }
        if self.sees_clusternet() {
            self.effects.extend(self.predictions.start(&mut self.index.clusternet).into_iter().map(Effect::Fetch));
        }

        for (target, impact) in dirty.targets {
            // A standby looks at everything once it leads, and a command has no use for what is only written.
            let is_wanted = match self.mode {
                Mode::Follow => false,
                Mode::Look => !matches!(target, Target::Workload(_) | Target::Rule(_)),
                Mode::Write { .. } => true,
            };
            if is_wanted {
                self.lanes.of(&target).mark(&target, impact, now.uptime);
            }
        }
    }

    fn spread_to_applications(&self, dirty: &mut Dirty) {
        if dirty.is_everything {
            dirty.hubs.extend(Hub::ALL);
            self.index.rules.keys().for_each(|key| dirty.mark(Target::Rule(key.clone())));
            self.index.gates.keys().for_each(|key| dirty.mark(Target::Gate(key.clone())));
            self.index.clusternet.manifests.keys().for_each(|key| dirty.mark(Target::Workload(key.clone())));
        }
        for hub in std::mem::take(&mut dirty.hubs) {
            for (key, gate) in self.index.gates.iter().filter(|(_, gate)| gate.hub() == Some(hub)) {
                match &gate.subject {
                    Subject::Application(application) => dirty.mark_application(application.clone(), Impact::Anything),
                    Subject::Works(_) | Subject::Invalid(_) => dirty.mark(Target::Gate(key.clone())),
                }
            }
            let Some(source) = hub.source() else {
                self.index.clusternet.subscriptions.keys().for_each(|key| dirty.mark_rows(key, Impact::Anything));
                continue;
            };
            let known =
                self.applications.discovered().filter(|application| application.source() == Some(source)).cloned();
            for application in self.shown_applications(source).into_iter().chain(known) {
                dirty.mark(Target::Application(application));
            }
        }
    }

    /// The users' rules that must run before the object can be reconciled without holding up others.
    pub(super) fn judgement_for(&self, target: &Target) -> Option<Judgement> {
        let rules = self.rules.compiled();
        if !rules.has_user_rules() {
            return None;
        }
        let (mut rule, mut observations): (_, Vec<Arc<Observation>>) = (None, Vec::new());
        match target {
            Target::Rule(key) => rule = rules.named(&key.name).cloned(),
            Target::Workload(key) => observations = super::workloads::observations(key, &self.index.clusternet),
            Target::Subscription(_) | Target::Gate(_) | Target::Application(_) => {
                let index = &self.index.clusternet;
                let subscription = self.subscription_behind(target).and_then(|key| index.subscriptions.get(key));
                let of_works = self.works_of(target).into_iter().map(|work| &work.report);
                let reports = subscription.into_iter().flat_map(|found| index.reports_of(found)).chain(of_works);
                observations =
                    reports.flat_map(|report| &report.resources).map(|resource| resource.observation.clone()).collect();
            }
        }
        observations.retain(|observation| health::needs_user_rule(observation, rules));
        if rule.is_none() && observations.is_empty() {
            return None;
        }
        Some(Judgement { target: target.clone(), rule, observations, rules: rules.clone() })
    }

    /// Reconciles at once, or a busy object would always have a new report to judge first.
    pub(super) fn on_judged(&mut self, target: &Target, now: Now) {
        self.queue_dirty(now);
        let is_in_time = self.mode.write_deadline().is_none_or(|deadline| now.uptime < deadline);
        let is_open = is_in_time && self.is_open(LaneId::of(target)) && !self.lanes.is_paused(now.uptime);
        if is_open && self.lanes.of(target).has_room() {
            self.reconcile(target, now);
        } else {
            self.lanes.of(target).put_back(target, now.uptime, now.uptime);
        }
    }

    fn reconcile(&mut self, target: &Target, now: Now) {
        // The end of the fetch marks the object again.
        let plan = if self.awaits_predictions(target) { Some(Plan::default()) } else { self.plan(target, now) };
        let lane = self.lanes.of(target);
        let Some(mut plan) = plan else { return lane.forget(target) };
        if let Some(wake) = plan.wake {
            lane.wake(target, now.uptime_at(wake));
        }
        if !self.mode.is_writing() {
            plan.write = None;
        }
        if lane.admit(target, &plan, now.uptime) {
            self.effects.extend(plan.write.map(Effect::Write));
        }
    }

    fn awaits_predictions(&self, target: &Target) -> bool {
        let index = &self.index.clusternet;
        match (target, index.manifests.get(target.key())) {
            (Target::Workload(_), Some(manifest)) => {
                index.subscribers_of(&manifest.id).any(|(key, _)| self.predictions.is_fetching(key))
            }
            _ => self.subscription_behind(target).is_some_and(|key| self.predictions.is_fetching(key)),
        }
    }

    /// `None` if the object is gone.
    fn plan(&mut self, target: &Target, now: Now) -> Option<Plan> {
        let world = World { index: &self.index, rules: self.rules.compiled(), config: &self.config, now: now.time };
        let (dirty, effects) = (&mut self.dirty, &mut self.effects);
        let plan = match target {
            Target::Subscription(key) => self.subscriptions.plan(key, &self.workloads, world, dirty, effects),
            Target::Gate(key) => self.gates.plan(key, &mut self.applications, &self.subscriptions, world, effects),
            Target::Application(application) => {
                self.applications.plan(application, &self.subscriptions, world, effects)
            }
            Target::Workload(key) => self.workloads.plan(key, &self.subscriptions, world, dirty, effects),
            Target::Rule(key) => self.rules.plan(key, world),
        };
        if plan.is_none() {
            effects.push(Effect::Note(Note::Standing(target.clone(), None)));
        }
        plan
    }
}
