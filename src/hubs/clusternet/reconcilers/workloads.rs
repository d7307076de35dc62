//! The workload reconciler: decides what to write to a Manifest's `template.status`, and whether it may.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    descriptions::mark_subscribers_of,
    subscriptions::{self, HoldCheck},
};
use crate::{
    api::{
        HubError, Reason,
        annotations::WORKLOAD_STATUS,
        object::Key,
        status::{FoldedStatus, ResourceId, STALLED, WORKLOAD_SYNCED},
    },
    engine::{Action, Context, Dirty, Effect, Note, Plan, Publisher, Skip, Version, World, Write},
    fold::{self, NewCondition, Problem, Rows, Tracker},
    hubs::clusternet::{
        index::Index,
        kinds::{self, subscription_target, workload_target},
        manifest::Manifest,
        subscription::Subscription,
        workload::{self, Placement},
    },
    report::{Kind, Report},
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
    pub mode: WorkloadMode,
    /// How the last attempt to bring each Manifest up to date ended.
    syncs: HashMap<Key, Result<(), Problem>>,
    /// The Manifests from which we may not remove our status. The removal is not tried again.
    unremovable: HashSet<Key>,
    /// By Subscription. Each is dropped when its Subscription changes.
    hold_checks: HashMap<Key, HoldCheck>,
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
    pub fn new(mode: WorkloadMode) -> Self {
        Self { mode, ..Self::default() }
    }

    pub fn put(&mut self, key: &Key, new: Option<Manifest>, index: &mut Index, dirty: &mut Dirty) {
        let old = index.put_manifest(key, new);
        let new = index.manifests.get(key);
        if new.is_none() {
            self.syncs.remove(key);
            self.unremovable.remove(key);
        }
        if !matches!((&old, new), (Some(old), Some(new)) if old.has_the_template_of(new)) {
            for manifest in old.iter().chain(new) {
                mark_subscribers_of(&manifest.id, index, dirty);
            }
        }
        dirty.mark(workload_target(key));
    }

    pub fn plan(&mut self, key: &Key, index: &Index, context: &mut Context) -> Plan {
        let mode = self.mode;
        let world = context.world;
        let Some(manifest) = index.manifests.get(key) else { return Plan::gone() };
        if manifest.is_deleting {
            return Plan::idle();
        }
        let users = index.users_of(key, manifest);
        // A write renders every Subscription that uses the Manifest, so each of them must have asked for it.
        let objector = users.iter().find(|(_, subscription)| !mode.covers(subscription));
        let Next { status, mut wake } = if objector.is_some() {
            removal(manifest, world)
        } else {
            next_status(manifest, &users, index, world, context.publisher)
        };
        let mut hold = other_shard(manifest, index, world);
        if hold.is_none() && mode != WorkloadMode::Always && status.is_some() {
            for (user, _) in &users {
                let check = self.check_hold(user, index, world, context.publisher);
                wake = wake.into_iter().chain(check.valid_until).min();
                hold = hold.or(check.hold);
            }
        }
        if status == Some(Value::Null) && self.unremovable.contains(key) {
            hold = Some(Problem::new(Reason::WriteRefused, "statusfold may not patch its Manifest"));
        }
        // Only a change of the Subscription's verdict is worth a render at once.
        let plan = Plan { wake, clusters_to_flip: None, ..Plan::idle() };
        if hold.is_none()
            && let Some(status) = status
        {
            let write = Write::of_field(workload_target(key), &manifest.resource_version, "/template/status", status);
            return Plan { action: Action::WriteNow(write), ..plan };
        }
        let skip = if status.is_some() { Skip::Held } else { Skip::Unchanged };
        context.effects.push(Effect::Note(Note::Skipped(kinds::MANIFESTS, skip)));
        // An edit erases the status, so while it is being rendered there is none to freeze.
        let hold = hold.filter(|hold| hold.reason != Reason::AwaitingRender || !manifest.status().is_null());
        let problem = match objector {
            Some((objector, _)) => unkept(manifest, objector, hold),
            None => hold,
        };
        self.set_sync(key, problem.map_or(Ok(()), Err), index, context.dirty);
        plan
    }

    fn check_hold(&mut self, key: &Key, index: &Index, world: World, publisher: &Publisher) -> HoldCheck {
        if let Some(known) = self.hold_checks.get(key)
            && known.valid_until.is_none_or(|until| world.now < until)
        {
            return known.clone();
        }
        let check = subscriptions::check_hold(key, index, world, publisher);
        self.hold_checks.insert(key.clone(), check.clone());
        check
    }

    pub fn invalidate(&mut self, subscription: &Key) {
        self.hold_checks.remove(subscription);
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
            dirty.mark(workload_target(key));
        }
    }

    pub fn refused(&mut self, key: &Key, is_removal: bool, error: &HubError, index: &Index, dirty: &mut Dirty) {
        if is_removal && error.is_forbidden() {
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
                dirty.mark(subscription_target(subscriber));
            }
        }
    }

    /// The condition WorkloadStatusSynced: the first thing that is wrong with any of the Subscription's Manifests.
    pub fn condition(
        &self,
        subscription: &Subscription,
        previous: &FoldedStatus,
        index: &Index,
    ) -> Option<NewCondition> {
        let mut feeds = subscription.intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::HelmChart);
        let problem = if self.mode.covers(subscription) {
            feeds.find_map(|feed| self.problem_of(feed, previous, index))
        } else {
            let mut problems = feeds.filter_map(|feed| self.problem_of(feed, previous, index));
            Some(problems.find(|problem| problem.reason == Reason::StatusLeftBehind)?)
        };
        let is_true = problem.is_none();
        let Problem { reason, message } = problem.unwrap_or_else(|| Problem::new(Reason::Synced, SYNCED));
        Some(NewCondition { type_: WORKLOAD_SYNCED, is_true, reason, message })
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
            let stored = previous.condition(WORKLOAD_SYNCED).filter(|synced| FOUND_HERE.contains(&synced.reason))?;
            Some(Problem::new(stored.reason.clone(), &stored.message))
        })
    }
}

/// A status that cannot be written may go on saying that all is well, so the Subscription's message warns of it.
pub fn remark_on(condition: &NewCondition) -> Option<String> {
    let is_frozen = FOUND_HERE.contains(&condition.reason) && condition.reason != Reason::SharedManifest;
    is_frozen.then(|| format!("the source workload's own status is frozen ({})", condition.reason))
}

fn next_status(manifest: &Manifest, users: &[User], index: &Index, world: World, publisher: &Publisher) -> Next {
    let template = match manifest.template.as_deref() {
        Some(template) if workload::has_status(template) && !users.is_empty() => template,
        _ => return removal(manifest, world),
    };

    let mut assessed: Vec<(Rows, &Subscription, bool)> = Vec::new();
    for (key, subscription) in users.iter().filter(|(_, subscription)| !subscription.is_deleting) {
        let published = publisher.get(&subscription_target(key));
        let mut tracker = Tracker::new(&published.ledger, world.now);
        let view = index.workload_view(subscription, manifest, &mut tracker);
        let mut rows = fold::assess(view, tracker, world.rules, world.sightings);
        let policy = world.config.terms(&subscription.intent.annotations).policy;
        for feed in &mut rows.feeds {
            policy.apply_to(feed);
            feed.merge_parts();
        }
        assessed.push((rows, subscription, published.status.is_true(STALLED)));
    }
    let placements: Vec<Placement> = assessed
        .iter()
        .filter_map(|(rows, subscription, is_stalled)| {
            Placement::new(rows, subscription.intent.is_divided, *is_stalled)
        })
        .collect();
    // While its only Subscriptions are being deleted their Bases still exist, and a write would render them.
    if placements.is_empty() {
        return Next::default();
    }
    let stored = &manifest.status();
    let input =
        workload::Input { template, placements: &placements, stored, generation: manifest.generation, now: world.now };
    let wake = assessed.iter().filter_map(|(rows, ..)| rows.timer.wake()).min();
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

fn other_shard(manifest: &Manifest, index: &Index, world: World) -> Option<Problem> {
    let are_all_ours = manifest.subscriptions.iter().all(|uid| index.owner(*uid).is_some());
    if world.config.shard.is_none() || are_all_ours {
        return None;
    }
    let message =
        format!("{} is also used by a Subscription of another shard, so neither writes its status", manifest.id);
    Some(Problem::new(Reason::OtherShard, message))
}

/// Every report that the Manifest's status is made from.
pub fn reports<'a>(key: &Key, index: &'a Index) -> Vec<&'a Report> {
    let Some(manifest) = index.manifests.get(key) else { return Vec::new() };
    index.users_of(key, manifest).into_iter().flat_map(|(_, subscription)| index.reports_of(subscription)).collect()
}
