//! For saved objects, which no watch follows.

use std::{collections::BTreeSet, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    kinds::{HubKind, Role},
    messages::{Now, Reader},
    plan::Action,
    read::Read,
    state::Engine,
};
use crate::api::HubError;

impl Engine {
    /// Every heartbeat up to `now` is known.
    pub fn confirm_clusters(&mut self, now: Timestamp) {
        for hub in self.hubs.iter_mut() {
            for role in [Role::Cluster, Role::Lease] {
                if let Some(clusters) = hub.heartbeats_mut(role) {
                    clusters.confirm(now);
                }
            }
        }
    }

    /// Does every read that folds need, from answers that are at hand.
    pub fn read_from(&mut self, answer: &impl Fn(&Read) -> Result<Value, HubError>, now: Timestamp) {
        let at_start = Now { time: now, uptime: Duration::ZERO };
        self.queue_dirty(at_start);
        for target in Vec::from_iter(self.lanes.waiting().cloned()) {
            self.lanes.of(&target).forget(&target);
            let (Action::Read(reads), Some(hub)) = (self.plan(&target, now).action, target.planned_by()) else {
                continue;
            };
            for read in reads {
                self.on_read(Reader::Hub(hub), read.run(answer), at_start);
            }
        }
    }

    /// The kinds that the objects at hand are judged by, so that a dump can be told what it lacks.
    pub fn needed_kinds(&self, now: Timestamp) -> BTreeSet<HubKind> {
        let mut needed = BTreeSet::new();
        for target in self.subjects() {
            for application in self.applications_behind(&target) {
                let Some(hub) = self.hubs.of(application) else { continue };
                needed.extend(hub.needed_kinds(application, self.world(now), &self.publisher));
            }
        }
        needed
    }
}
