//! What follows from the end of a write.

use super::{Effect, Engine, Note, Now, Target, Version, Write, back_off, write::Content};
use crate::api::HubError;

impl Engine {
    pub(super) fn on_written(&mut self, write: Write, result: Result<Version, HubError>, now: Now) {
        let (target, seed) = (&write.target, self.config.seed.wrapping_add(now.uptime.subsec_nanos().into()));
        match result {
            Ok(version) => {
                let latency = self.lanes.of(target).write_succeeded(target, now.uptime);
                self.effects.push(Effect::Note(Note::Written(target.kind(), latency)));
                self.record(write, version);
            }
            Err(error) => {
                // The server throttles the client, not the object.
                self.lanes.pause_until(now.uptime + error.retry_after());
                let failures =
                    self.lanes.of(target).write_failed(target, now.uptime, |failures| back_off(failures, seed));
                self.record_failure(&write, &error, now);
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
            Target::Gate(key) => {
                (self.index.gates.get_mut(key).map(|found| &mut found.stored), self.gates.memory_mut(key))
            }
            Target::Application(_) | Target::Workload(_) | Target::Rule(_) => return,
        };
        let (Some(stored), Some(memory)) = (stored, memory) else { return };
        let events = memory.published(&target, stored, &status);
        if self.mode.is_writing() {
            self.effects.extend(events.into_iter().map(Effect::Event));
        }
        stored.record_write(&over, version.resource_version, status);
    }

    fn record_failure(&mut self, write: &Write, error: &HubError, now: Now) {
        let Some(refusal) = error.refusal() else { return };
        let memory = match &write.target {
            Target::Subscription(key) => self.subscriptions.memory_mut(key),
            Target::Gate(key) => self.gates.memory_mut(key),
            Target::Workload(key) => {
                let is_removal = matches!(write.content, Content::Workload(serde_json::Value::Null));
                return self.workloads.refused(key, is_removal, error, &self.index.clusternet, &mut self.dirty);
            }
            Target::Application(_) | Target::Rule(_) => return,
        };
        if refusal.is_too_large
            && let Some(memory) = memory
        {
            memory.note_too_large(write.body.len(), now.time);
        }
    }
}
