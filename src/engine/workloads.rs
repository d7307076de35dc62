//! The workload reconciler: decides what to write to a Manifest's `template.status`, and whether it may.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use serde_json::Value;

use jiff::Timestamp;

use super::{Dirty, Effect, Note, Plan, Skip, Subscriptions, Target, Version, World, Write};
use crate::{
    api::{
        HubError, Reason,
        annotations::WORKLOAD_STATUS,
        object::Key,
        status::{FoldedStatus, ResourceId, STALLED, WORKLOAD_SYNCED},
    },
    fold::{self, Assessment, Claim, Problem, Tracker},
    hubs::clusternet::{
        Index, Manifest, Subscription, kinds,
        workload::{self, Placement},
    },
    report::{Kind, Observation},
};

/// The reasons that only this reconciler can find. After a restart they stand until it has looked.
const FOUND_HERE: [Reason; 8] = [
    Reason::SharedManifest,
    Reason::StatusLeftBehind,
    Reason::AwaitingRender,
    Reason::RenderUnpredictable,
    Reason::StagedOverride,
    Reason::RenderUnstable,
    Reason::WriteRefused,
    Reason::OtherShard,
];

const SYNCED: &str = "the source workloads' statuses are kept up to date";

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum WorkloadMode {
    /// As safe, for Subscriptions with the annotation statusfold.io/workload-status: "true"
    #[default]
    Annotated,
    /// Write it, unless that would roll something out
    Safe,
    /// Write it regardless
    Always,
    /// Keep none
    Off,
}

impl WorkloadMode {
    fn covers(self, subscription: &Subscription) -> bool {
        match self {
            Self::Annotated => subscription.intent.asks_for_workload_status,
            Self::Safe | Self::Always => true,
            Self::Off => false,
        }
    }
}

#[derive(Default)]
pub struct Workloads {
    /// How the last attempt to bring each Manifest up to date ended.
    syncs: HashMap<Key, Result<(), Problem>>,
    /// The Manifests from which we may not remove our status. It is not tried again.
    unremovable: HashSet<Key>,
    /// By Subscription, until it changes or until the time that comes with each.
    holds: HashMap<Key, (Option<Problem>, Option<Timestamp>)>,
}

type User<'a> = (&'a Key, &'a Subscription);

/// The status that a Manifest should get.
#[derive(Default)]
struct Next {
    /// `None` if it has that status already. Null removes ours.
    status: Option<Value>,
    wake: Option<Timestamp>,
}

impl Workloads {
    pub fn put(&mut self, key: &Key, new: Option<Manifest>, index: &mut Index, dirty: &mut Dirty) {
        let old = index.put_manifest(key, new);
        let new = index.manifests.get(key);
        if new.is_none() {
            self.syncs.remove(key);
            self.unremovable.remove(key);
        }
        if !matches!((&old, new), (Some(old), Some(new)) if old.has_the_template_of(new)) {
            for manifest in old.iter().chain(new) {
                dirty.mark_subscribers_of(&manifest.id, index);
            }
        }
        dirty.mark(Target::Workload(key.clone()));
    }

    pub fn plan(
        &mut self,
        key: &Key,
        subscriptions: &Subscriptions,
        world: World,
        dirty: &mut Dirty,
        effects: &mut Vec<Effect>,
    ) -> Option<Plan> {
        let (index, mode) = (&world.index.clusternet, world.config.workload_mode);
        let manifest = index.manifests.get(key)?;
        if manifest.is_deleting {
            return Some(Plan::default());
        }
        let users = index.users_of(key, manifest);
        // A write renders every Subscription that uses the Manifest, so each of them must have asked for it.
        let objector = users.iter().find(|(_, subscription)| !mode.covers(subscription));
        let Next { status, mut wake } = if objector.is_some() {
            removal(manifest, world)
        } else {
            next_status(manifest, &users, subscriptions, world)
        };
        let mut hold = other_shard(manifest, world);
        if hold.is_none() && mode != WorkloadMode::Always && status.is_some() {
            for (user, _) in &users {
                let (problem, until) = self.hold(user, subscriptions, world);
                wake = wake.into_iter().chain(until).min();
                hold = hold.or(problem);
            }
        }
        if status == Some(Value::Null) && self.unremovable.contains(key) {
            hold = Some(Problem::new(Reason::WriteRefused, "statusfold may not patch its Manifest"));
        }
        // Only a change of the Subscription's verdict is worth a render at once.
        let plan = Plan { wake, slack: usize::MAX, ..Plan::default() };
        if hold.is_none()
            && let Some(status) = status
        {
            return Some(Plan {
                write: Some(Write::of_workload(key, &manifest.resource_version, status)),
                is_urgent: true,
                ..plan
            });
        }
        let skip = if status.is_some() { Skip::Held } else { Skip::Unchanged };
        effects.push(Effect::Note(Note::Skipped(kinds::MANIFESTS, skip)));
        // An edit erases the status, so while it is being rendered there is none to freeze.
        let hold = hold.filter(|hold| hold.reason != Reason::AwaitingRender || !manifest.status().is_null());
        let problem = match objector {
            Some((objector, _)) => unkept(manifest, objector, hold),
            None => hold,
        };
        self.set_sync(key, problem.map_or(Ok(()), Err), index, dirty);
        Some(plan)
    }

    fn hold(&mut self, key: &Key, subscriptions: &Subscriptions, world: World) -> (Option<Problem>, Option<Timestamp>) {
        if self.holds.get(key).is_none_or(|(_, until)| until.is_some_and(|until| until <= world.now)) {
            self.holds.insert(key.clone(), subscriptions.hold(key, world));
        }
        self.holds.get(key).cloned().unwrap_or_default()
    }

    pub fn invalidate(&mut self, subscription: &Key) {
        self.holds.remove(subscription);
    }

    pub fn written(
        &mut self,
        key: &Key,
        over: &str,
        version: Version,
        status: &Value,
        index: &mut Index,
        dirty: &mut Dirty,
    ) {
        if let Some(manifest) = index.manifests.get_mut(key)
            && *manifest.resource_version == *over
        {
            manifest.resource_version = version.resource_version;
            manifest.generation = version.generation;
            manifest.set_status(status);
        }
        self.set_sync(key, Ok(()), index, dirty);
        if status.is_null() {
            dirty.mark(Target::Workload(key.clone()));
        }
    }

    pub fn refused(&mut self, key: &Key, is_removal: bool, error: &HubError, index: &Index, dirty: &mut Dirty) {
        if is_removal && error.code() == Some(403) {
            self.unremovable.insert(key.clone());
        } else if !error.is_conflict() {
            let problem = Problem::new(Reason::WriteRefused, format!("the Manifest {key} cannot be written: {error}"));
            self.set_sync(key, Err(problem), index, dirty);
        }
    }

    fn set_sync(&mut self, key: &Key, sync: Result<(), Problem>, index: &Index, dirty: &mut Dirty) {
        let Some(manifest) = index.manifests.get(key) else { return };
        if self.syncs.insert(key.clone(), sync.clone()) != Some(sync) {
            for (subscriber, _) in index.subscribers_of(&manifest.id) {
                dirty.mark(Target::Subscription(subscriber.clone()));
            }
        }
    }

    /// The condition WorkloadStatusSynced: the first thing that is wrong with any of the Subscription's Manifests.
    pub fn claim(&self, subscription: &Subscription, previous: &FoldedStatus, world: World) -> Option<Claim> {
        let index = &world.index.clusternet;
        let mut feeds = subscription.intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::HelmChart);
        let problem = if world.config.workload_mode.covers(subscription) {
            feeds.find_map(|feed| self.problem_of(feed, previous, index))
        } else {
            let mut problems = feeds.filter_map(|feed| self.problem_of(feed, previous, index));
            Some(problems.find(|problem| problem.reason == Reason::StatusLeftBehind)?)
        };
        let holds = problem.is_none();
        let Problem { reason, message } = problem.unwrap_or_else(|| Problem::new(Reason::Synced, SYNCED));
        Some(Claim { type_: WORKLOAD_SYNCED, holds, reason, message })
    }

    fn problem_of(&self, feed: &ResourceId, previous: &FoldedStatus, index: &Index) -> Option<Problem> {
        let manifests = index.manifests_of(feed);
        if manifests.is_empty() {
            let remedy = "create it through the shadow API, or check --reserved-namespace";
            return Some(Problem::new(
                Reason::ManifestMissing,
                format!("{feed} has no Manifest in {}; {remedy}", feed.api_version),
            ));
        }
        manifests.into_iter().find_map(|(key, manifest)| {
            let Some(template) = &manifest.template else {
                let message = format!("the template of the Manifest {key} is not a Kubernetes object");
                return Some(Problem::new(Reason::InvalidTemplate, message));
            };
            if !workload::has_status(template) {
                return None;
            }
            if let Some(sync) = self.syncs.get(key) {
                return sync.clone().err();
            }
            let standing = previous.condition(WORKLOAD_SYNCED).filter(|synced| FOUND_HERE.contains(&synced.reason))?;
            Some(Problem::new(standing.reason.clone(), &standing.message))
        })
    }
}

/// A status that cannot be written may go on saying that all is well, so the Subscription's message warns of it.
pub fn remark_on(claim: &Claim) -> Option<String> {
    let is_frozen = FOUND_HERE.contains(&claim.reason) && claim.reason != Reason::SharedManifest;
    is_frozen.then(|| format!("the source workload's own status is frozen ({})", claim.reason))
}

fn next_status(manifest: &Manifest, users: &[User], subscriptions: &Subscriptions, world: World) -> Next {
    let template = match manifest.template.as_deref() {
        Some(template) if workload::has_status(template) && !users.is_empty() => template,
        _ => return removal(manifest, world),
    };

    let mut assessed: Vec<(Assessment, &Subscription, bool)> = Vec::new();
    for (key, subscription) in users.iter().filter(|(_, subscription)| !subscription.stored.is_deleting) {
        let Some(memory) = subscriptions.memory(key) else { continue };
        let mut tracker = Tracker::new(&memory.ledger, world.now);
        let view = world.index.clusternet.workload_view(subscription, manifest, &mut tracker);
        let mut assessment = fold::assess(view, tracker, world.rules);
        let policy = world.config.terms(&subscription.intent.annotations).policy;
        assessment.feeds.iter_mut().for_each(|feed| policy.apply_to(feed));
        assessed.push((assessment, subscription, memory.status.holds(STALLED)));
    }
    let placements: Vec<Placement> = assessed
        .iter()
        .filter_map(|(assessment, subscription, is_stalled)| {
            Placement::new(assessment, subscription.intent.is_divided, *is_stalled)
        })
        .collect();
    // While its only Subscriptions are being deleted their Bases still exist, and a write would render them.
    if placements.is_empty() {
        return Next::default();
    }
    let stored = &manifest.status();
    let input =
        workload::Input { template, placements: &placements, stored, generation: manifest.generation, now: world.now };
    let wake = assessed.iter().filter_map(|(assessment, ..)| assessment.timer.wake()).min();
    Next { status: workload::next_status(&input), wake }
}

fn removal(manifest: &Manifest, world: World) -> Next {
    let is_ours = manifest.has_status_only_from(world.config.manager());
    Next { status: (is_ours && !manifest.status().is_null()).then_some(Value::Null), wake: None }
}

/// What to say of a Manifest whose status is not kept, since `objector` has not asked for one.
fn unkept(manifest: &Manifest, objector: &Key, hold: Option<Problem>) -> Option<Problem> {
    if !manifest.has_status_from_a_statusfold() {
        let message =
            format!("{} is also a feed of {objector}, which lacks the annotation {WORKLOAD_STATUS}", manifest.id);
        return Some(Problem::new(Reason::SharedManifest, message));
    }
    let cause = hold.map_or_else(|| "another field manager wrote it".to_owned(), |hold| hold.message);
    let message = format!("{} has a status that is no longer kept, and that was not removed: {cause}", manifest.id);
    Some(Problem::new(Reason::StatusLeftBehind, message))
}

fn other_shard(manifest: &Manifest, world: World) -> Option<Problem> {
    let are_all_ours = manifest.subscriptions.iter().all(|uid| world.index.clusternet.owner(*uid).is_some());
    if world.config.shard.is_none() || are_all_ours {
        return None;
    }
    let message =
        format!("{} is also used by a Subscription of another shard, so neither writes its status", manifest.id);
    Some(Problem::new(Reason::OtherShard, message))
}

/// Every report that the Manifest's status is made from.
pub fn observations(key: &Key, index: &Index) -> Vec<Arc<Observation>> {
    let Some(manifest) = index.manifests.get(key) else { return Vec::new() };
    let reports =
        index.users_of(key, manifest).into_iter().flat_map(|(_, subscription)| index.reports_of(subscription));
    let copies =
        reports.flat_map(|report| &report.resources).filter(|resource| manifest.id.covers(&resource.sent().id));
    copies.map(|resource| resource.observation.clone()).collect()
}
