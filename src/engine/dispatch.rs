//! Takes due objects from the lanes, has their reconcilers plan, and starts and finishes their writes.

use std::sync::Arc;

use super::{
    Effect, Engine, Judgement, Mode, Note, Now, Plan, Target, Version, World, Write, back_off, write::Content,
};
use crate::{api::HubError, health, hubs::HubKind, report::Observation};

/// Objects of one kind that are reconciled in one tick, after which the watches get their turn.
const BATCH: usize = 16;

impl Engine {
    pub(super) fn may_reconcile(&self, kind: HubKind) -> bool {
        self.mode != Mode::Follow && self.sees_inputs_of(kind)
    }

    pub(super) fn dispatch(&mut self, now: Now) {
        for target in self.dirty.take(&self.index) {
            // A standby looks at everything once it leads, and a command has no use for what is only written.
            let is_wanted = match self.mode {
                Mode::Follow => false,
                Mode::Look => !matches!(target, Target::Workload(_) | Target::Rule(_)),
                Mode::Write { .. } => true,
            };
            if is_wanted && let Some(lane) = self.lanes.of(target.kind()) {
                lane.mark(&target, now.uptime);
            }
        }
        for kind in self.lanes.kinds() {
            if !self.may_reconcile(kind) {
                continue;
            }
            for _ in 0..BATCH {
                let Some(target) = self.lanes.of(kind).and_then(|lane| lane.pop(now.uptime)) else { break };
                match self.judgement_for(&target, now) {
                    Some(judgement) => self.effects.push(Effect::Judge(judgement)),
                    None => self.reconcile(&target, now),
                }
            }
        }
    }

    /// The users' rules that must run before the object can be reconciled without holding up others.
    fn judgement_for(&self, target: &Target, now: Now) -> Option<Judgement> {
        let (world, rules) = (self.world(now.time), self.rules.compiled());
        if !rules.has_user_rules() {
            return None;
        }
        let (mut rule, mut observations): (_, Vec<Arc<Observation>>) = (None, Vec::new());
        match target {
            Target::Rule(key) => rule = rules.named(&key.name).cloned(),
            Target::Subscription(key) => observations = self.subscriptions.observations(key, world),
            Target::Workload(key) => observations = super::workloads::observations(key, world),
            Target::Rollup(key) => observations = self.rollups.observations(key, world),
        }
        observations.retain(|observation| health::needs_user_rule(observation, rules));
        if rule.is_none() && observations.is_empty() {
            return None;
        }
        Some(Judgement { target: target.clone(), rule, observations, rules: rules.clone() })
    }

    /// Reconciles at once, or a busy object would always have a new report to judge first.
    pub(super) fn on_judged(&mut self, target: &Target, now: Now) {
        let is_in_time = self.mode.write_deadline().is_none_or(|deadline| now.uptime < deadline);
        let is_open = is_in_time && self.may_reconcile(target.kind());
        let Some(lane) = self.lanes.of(target.kind()) else { return };
        if is_open && lane.has_room() {
            self.reconcile(target, now);
        } else {
            lane.put_back(target, now.uptime);
        }
    }

    fn reconcile(&mut self, target: &Target, now: Now) {
        let plan = self.plan(target, now);
        let Some(lane) = self.lanes.of(target.kind()) else { return };
        let Some(Plan { write, wake }) = plan else { return lane.forget(target) };
        if let Some(wake) = wake {
            lane.wake(target, now.uptime_at(wake));
        }
        match write {
            Some(write) if self.mode.is_writing() => {
                lane.start_write(target, now.uptime);
                self.effects.push(Effect::Write(write));
            }
            _ => lane.end_without_write(target, now.uptime),
        }
    }

    /// `None` if the object is gone.
    fn plan(&mut self, target: &Target, now: Now) -> Option<Plan> {
        let world = World { index: &self.index, rules: self.rules.compiled(), config: &self.config, now: now.time };
        let (dirty, effects) = (&mut self.dirty, &mut self.effects);
        let plan = match target {
            Target::Subscription(key) => {
                self.descriptions.note_first_look(key, world);
                self.subscriptions.plan(key, &self.workloads, world, dirty, effects)
            }
            Target::Workload(key) => {
                self.workloads.plan(key, &self.subscriptions, &mut self.descriptions, world, dirty, effects)
            }
            Target::Rollup(key) => self.rollups.plan(key, world, effects),
            Target::Rule(key) => self.rules.plan(key, world),
        };
        if plan.is_none() && matches!(target, Target::Subscription(_) | Target::Rollup(_)) {
            effects.push(Effect::Note(Note::Summary(target.clone(), None)));
        }
        plan
    }

    pub(super) fn on_written(&mut self, write: Write, result: Result<Version, HubError>, now: Now) {
        let (target, seed) = (&write.target, self.config.seed.wrapping_add(now.uptime.subsec_nanos().into()));
        let Some(lane) = self.lanes.of(target.kind()) else { return };
        match result {
            Ok(version) => {
                let latency = lane.write_succeeded(target, now.uptime);
                self.effects.push(Effect::Note(Note::Written(target.kind(), latency)));
                self.record(write, version);
            }
            Err(error) => {
                let delay = |failures| back_off(failures, seed).max(error.retry_after());
                let failures = lane.write_failed(target, now.uptime, delay);
                self.record_failure(&write, &error);
                self.effects.push(Effect::Note(Note::WriteFailed { target: write.target, error, failures }));
            }
        }
    }

    /// Records our own write at once, so that its echo is no news and the next write has the right precondition.
    fn record(&mut self, write: Write, version: Version) {
        let Write { target, over, content, .. } = write;
        let status = match content {
            Content::Folded(status) => status,
            Content::Workload(status) => {
                return self.workloads.written(
                    target.key(),
                    &over,
                    version,
                    &status,
                    &mut self.index.clusternet,
                    &mut self.dirty,
                );
            }
            Content::Rule => return,
        };
        let (stored, memory) = match &target {
            Target::Subscription(key) => (
                self.index.clusternet.subscriptions.get_mut(key).map(|found| &mut found.stored),
                self.subscriptions.memory_mut(key),
            ),
            Target::Rollup(key) => {
                (self.index.rollups.get_mut(key).map(|found| &mut found.stored), self.rollups.memory_mut(key))
            }
            Target::Workload(_) | Target::Rule(_) => return,
        };
        let (Some(stored), Some(memory)) = (stored, memory) else { return };
        let events = memory.published(&target, stored, &status);
        if self.mode.is_writing() {
            self.effects.extend(events.into_iter().map(Effect::Event));
        }
        stored.record_write(&over, version.resource_version, status);
    }

    fn record_failure(&mut self, write: &Write, error: &HubError) {
        let Some(refusal) = error.refusal() else { return };
        let memory = match &write.target {
            Target::Subscription(key) => self.subscriptions.memory_mut(key),
            Target::Rollup(key) => self.rollups.memory_mut(key),
            Target::Workload(key) => {
                return self.workloads.refused(key, error, &self.index.clusternet, &mut self.dirty);
            }
            Target::Rule(_) => return,
        };
        if refusal.is_too_large
            && let Some(memory) = memory
        {
            memory.note_too_large(write.body.len());
        }
    }
}
