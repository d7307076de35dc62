//! Takes due objects from the lanes, has their reconcilers plan, and starts their reads and writes.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{
    application::Application,
    assessments::fold_application,
    dirty::Dirty,
    messages::{Effect, Judgement, Mode, Note, Now, Reader},
    ours,
    pace::Impact,
    plan::{Action, Plan},
    reconciler::{Reconciler, Runs},
    state::Engine,
    target::Target,
};
use crate::{fold::Question, health, report::Observation};

/// Objects of one lane that are reconciled in one tick, after which the watches get their turn.
const BATCH: usize = 16;

impl Engine {
    /// Whether the reconciler runs in this mode. A standby can skip its queue, since it looks at everything once it leads.
    fn runs(&self, reconciler: &Reconciler) -> bool {
        match reconciler.runs {
            Runs::Always => true,
            Runs::ToFold => self.mode != Mode::Follow,
            Runs::ToWrite => self.mode.is_writing(),
        }
    }

    pub(super) fn is_open(&self, reconciler: &Reconciler) -> bool {
        let rules = self.watch_states.inputs([ours::RULES]);
        let has_rules = match reconciler.runs {
            Runs::Always => true,
            Runs::ToFold => !rules.is_pending(),
            Runs::ToWrite => rules.is_current(),
        };
        self.runs(reconciler) && has_rules
    }

    pub(super) fn dispatch(&mut self, now: Now) {
        self.queue_dirty(now);
        let of_hubs = self.hubs.iter().flat_map(|hub| hub.info().reconcilers).copied();
        let own = [ours::GATE_RECONCILER, ours::APPLICATION_RECONCILER, ours::RULE_RECONCILER];
        for reconciler in Vec::from_iter(of_hubs.chain(own)) {
            if !self.is_open(reconciler) || self.lanes.is_paused(now.uptime) {
                continue;
            }
            for _ in 0..BATCH {
                let Some(target) = self.lanes.get(reconciler).pop(now.uptime) else { break };
                match self.judgement_for(&target, now.time) {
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
        let is_whole_hub = dirty.is_everything || !dirty.hubs.is_empty();
        self.spread_to_applications(&mut dirty, now.time);
        let changed = dirty.applications.iter().filter(|(_, impact)| **impact == Impact::Anything);
        let namespaces = changed.map(|(application, _)| application.key.namespace.clone()).collect();
        let (hubs, gates, context) = self.parts(now.time);
        for gate in gates.reselect((!is_whole_hub).then_some(&namespaces), hubs, context.world) {
            dirty.mark(Target::Gate(gate));
        }
        let shows_others = !self.config.scope.only.is_empty() || self.discovers();
        for (application, impact) in std::mem::take(&mut dirty.applications) {
            self.gates.shared.invalidate(&application);
            for gate in self.gates.on(&application) {
                dirty.mark_with(Target::Gate(gate.clone()), impact);
            }
            if let Some(hub) = self.hubs.get_mut(application.kind.hub) {
                hub.on_changed(&application, impact, &mut dirty);
            }
            if application.has_stored_status() || (shows_others && !application.is_selection()) {
                dirty.mark_with(Target::Application(application), impact);
            }
        }
        for (target, impact) in dirty.targets {
            if self.runs(target.reconciler()) {
                self.lanes.of(&target).mark(&target, impact, now.uptime);
            }
        }
    }

    fn spread_to_applications(&self, dirty: &mut Dirty, now: Timestamp) {
        if dirty.is_everything {
            dirty.hubs.extend(self.hubs.iter().map(|hub| hub.info().id));
            for key in self.rules.keys() {
                dirty.mark(Target::Rule(key.clone()));
            }
            for (key, _) in self.gates.iter() {
                dirty.mark(Target::Gate(key.clone()));
            }
        }
        for hub in std::mem::take(&mut dirty.hubs).into_iter().filter_map(|id| self.hubs.get(id)) {
            let is_its = |application: &&Application| application.kind.hub == hub.info().id;
            for application in self.gates.applications().filter(is_its).cloned().chain(self.shown(hub, now)) {
                dirty.mark_application(application, Impact::Anything);
            }
            for target in self.publisher.targets() {
                if matches!(target, Target::Application(application) if is_its(&application)) {
                    dirty.mark(target.clone());
                }
            }
            for target in hub.targets() {
                dirty.mark(target);
            }
        }
    }

    /// The users' rules that must run before the object can be reconciled without holding up others.
    pub(super) fn judgement_for(&self, target: &Target, now: Timestamp) -> Option<Judgement> {
        let rules = self.rules.compiled();
        if !rules.has_user_rules() {
            return None;
        }
        let world = self.world(now);
        let mut rule = None;
        let mut reports = Vec::new();
        match target {
            Target::Rule(key) => rule = rules.named(&key.name).cloned(),
            Target::Object(..) => reports = self.hubs.get(target.planned_by()?)?.reports(target, world),
            Target::Gate(_) | Target::Application(_) => {
                for application in self.applications_behind(target) {
                    let hub = self.hubs.of(application)?;
                    reports.extend(hub.reports(&Target::Application(application.clone()), world));
                }
            }
        }
        let all = reports.into_iter().flat_map(|report| &report.resources).map(|resource| &resource.observation);
        let observations: Vec<Arc<Observation>> =
            all.filter(|observation| health::needs_user_rule(observation, rules)).cloned().collect();
        if rule.is_none() && observations.is_empty() {
            return None;
        }
        Some(Judgement { target: target.clone(), rule, observations, rules: rules.clone() })
    }

    /// Reconciles at once. Sent back to the queue, a busy object would always have a new report to judge first.
    pub(super) fn on_judged(&mut self, target: &Target, now: Now) {
        self.queue_dirty(now);
        let is_in_time = self.mode.write_deadline().is_none_or(|deadline| now.uptime < deadline);
        let is_open = is_in_time && self.is_open(target.reconciler()) && !self.lanes.is_paused(now.uptime);
        if is_open && self.lanes.of(target).has_room() {
            self.reconcile(target, now);
        } else {
            self.lanes.of(target).put_back(target, now.uptime, now.uptime);
        }
    }

    fn reconcile(&mut self, target: &Target, now: Now) {
        let mut plan = self.plan(target, now.time);
        let next_question = self.ask(target, std::mem::take(&mut plan.questions), now);
        let lane = self.lanes.of(target);
        if matches!(plan.action, Action::Forget) {
            self.effects.push(Effect::Note(Note::Gauges(target.clone(), None)));
            return lane.forget(target);
        }
        for wake in plan.wake.map(|wake| now.uptime_at(wake)).into_iter().chain(next_question) {
            lane.wake(target, wake);
        }
        if !self.mode.is_writing() && plan.action.is_write() {
            plan.action = Action::Nothing;
        }
        let may_write = lane.admit(target, &plan, now.uptime);
        match (plan.action, target.planned_by()) {
            (Action::WriteNow(write) | Action::WriteSoon(write), _) if may_write => {
                self.effects.push(Effect::Write(write))
            }
            (Action::Read(reads), Some(hub)) => {
                self.reads_in_flight += reads.len();
                self.effects.extend(reads.into_iter().map(|read| Effect::Read(Reader::Hub(hub), read)));
            }
            _ => {}
        }
    }

    /// Returns when to ask again.
    fn ask(&mut self, target: &Target, questions: Vec<Question>, now: Now) -> Option<Duration> {
        if questions.is_empty() {
            return None;
        }
        let askers = Vec::from_iter(self.applications_behind(target).into_iter().cloned());
        let (reads, wake) = self.members.ask(questions, &askers, self.rules.compiled(), now.uptime);
        self.reads_in_flight += reads.len();
        self.effects.extend(reads.into_iter().map(|read| Effect::Read(Reader::Members, read)));
        wake
    }

    pub(super) fn ask_members(&mut self, now: Now) {
        for target in self.subjects() {
            let questions = self.fold(&target, now.time).map(|folded| folded.questions).unwrap_or_default();
            self.ask(&target, questions, now);
        }
    }

    pub(super) fn plan(&mut self, target: &Target, now: Timestamp) -> Plan {
        match (target, target.planned_by()) {
            (_, Some(id)) => {
                let (hubs, _, mut context) = self.parts(now);
                hubs.get_mut(id).map_or_else(Plan::gone, |hub| hub.plan(target, &mut context))
            }
            (Target::Gate(key), None) => {
                let (hubs, gates, mut context) = self.parts(now);
                gates.plan(key, hubs, &mut context)
            }
            (Target::Application(application), None) => self.plan_discovered(target, application, now),
            (Target::Rule(key), None) => self.rules.plan(key, now).unwrap_or_else(Plan::gone),
            (Target::Object(..), None) => Plan::gone(),
        }
    }

    fn plan_discovered(&mut self, target: &Target, application: &Application, now: Timestamp) -> Plan {
        let Some(hub) = self.hubs.of(application).filter(|_| self.shows(application, now)) else {
            self.publisher.put(target, None);
            return Plan::gone();
        };
        match fold_application(hub, application, self.world(now), &self.publisher) {
            Some(folded) => self.publisher.publish(target, hub.id_of(application), folded, &mut self.effects),
            None => Plan::idle(),
        }
    }
}
