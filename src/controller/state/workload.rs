//! The workload reconciler: decides what to write to a Manifest's `template.status`, and whether it may.

use jiff::Timestamp;
use serde_json::Value;

use super::{State, Target, index::feed_group};
use crate::{
    api::{
        NAME, Text,
        kinds::HubKind,
        object::Key,
        status::{FoldedStatus, ResourceId, STALLED, WORKLOAD_SYNCED},
    },
    fold::{
        self, Problem, View,
        workload::{self, Input, Placement},
    },
    report::{Digest, Kind},
    source::clusternet::{Intent, Manifest, Override},
};

/// The reasons that only the workload reconciler can find. After a restart they stand until it has looked.
const FOUND_BY_RECONCILER: [&str; 4] = ["StagedOverride", "RenderUnstable", "WriteRefused", "OtherShard"];

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum WorkloadMode {
    /// Write it, unless that would roll something out
    #[default]
    Safe,
    /// Write it regardless
    Always,
    /// Never write to a Manifest
    Off,
}

#[derive(Debug, Default)]
pub struct WorkloadPlan {
    /// The status to write; null removes ours.
    pub write: Option<Value>,
    pub is_held: bool,
    pub wake: Option<Timestamp>,
}

impl State {
    pub(super) fn set_manifest(&mut self, key: &Key, new: Option<Manifest>) {
        let old = self.index.manifests.set(key, new.map(|new| (feed_group(&new.id), new)));
        let new = self.index.manifests.get(key);
        let essence = |manifest: &Manifest| (manifest.id.clone(), manifest.template_digest(), manifest.edited_at);
        let [old, new] = [old.as_ref(), new].map(|manifest| manifest.map(essence));
        if new.is_none() {
            self.syncs.remove(key);
        }
        if old != new {
            old.iter().chain(&new).for_each(|(id, ..)| self.mark_subscribers_of(id));
        }
        self.changed.insert(Target::new(HubKind::Manifest, key));
    }

    pub(super) fn set_override(&mut self, key: &Key, new: Option<Override>) {
        if new.is_none() {
            self.note_deletion(key);
        }
        let old = self.index.overrides.set(key, new.clone().map(|new| (feed_group(&new.feed), new)));
        if old != new {
            old.iter().chain(&new).for_each(|rule| self.mark_subscribers_of(&rule.feed));
        }
    }

    fn mark_subscribers_of(&mut self, id: &ResourceId) {
        self.changed.extend(self.index.subscribers_of(id).map(|(key, _)| Target::new(HubKind::Subscription, key)));
    }

    /// The Manifests of a Subscription that get a status.
    pub(super) fn workloads_of(&self, subscription: &Key) -> Vec<Target> {
        let feeds =
            self.index.subscriptions.get(subscription).into_iter().flat_map(|subscription| &subscription.intent.feeds);
        let manifests =
            feeds.filter(|feed| Kind::of(feed) != Kind::Plain).flat_map(|feed| self.index.manifests_of(feed));
        manifests.map(|(key, _)| Target::new(HubKind::Manifest, key)).collect()
    }

    /// The view of one Manifest from each Subscription that uses it.
    pub(super) fn workload_views(&self, key: &Key) -> Vec<(&Key, View<'_>)> {
        let Some(manifest) = self.index.manifests.get(key) else { return Vec::new() };
        let uses_it = |intent: &Intent| {
            let mut feeds = intent.feeds.iter().filter(|feed| feed.covers(&manifest.id));
            feeds.any(|feed| self.index.manifests_of(feed).iter().any(|(found, _)| *found == key))
        };
        let users = self.index.subscribers_of(&manifest.id).filter(|(_, subscription)| uses_it(&subscription.intent));
        users.filter_map(|(user, _)| Some((user, self.subscription_view(user, Some(manifest))?))).collect()
    }

    /// `None` if the Manifest is gone.
    pub fn plan_workload(&mut self, key: &Key, now: Timestamp) -> Option<WorkloadPlan> {
        let manifest = self.index.manifests.get(key)?;
        if self.config.workload_mode == WorkloadMode::Off || manifest.is_deleting {
            return Some(WorkloadPlan::default());
        }
        let views = self.workload_views(key);
        let users: Vec<Key> = views.iter().map(|(user, _)| (*user).clone()).collect();
        let mut plan =
            if users.is_empty() { self.plan_removal(manifest) } else { self.plan_status(manifest, &views, now) };
        let hold = match self.config.workload_mode {
            _ if self.is_shared_with_other_shard(manifest) => Some(Problem::new(
                "OtherShard",
                format!(
                    "{} is also used by a Subscription of another shard, so neither writes its status",
                    manifest.id
                ),
            )),
            WorkloadMode::Safe if plan.write.is_some() => users.iter().find_map(|user| self.hold(user, now)),
            _ => None,
        };
        match hold {
            Some(problem) => {
                plan.is_held = plan.write.take().is_some();
                self.set_sync(key, Err(problem));
            }
            None if plan.write.is_some() => users.iter().for_each(|user| self.note_write(user)),
            None => self.set_sync(key, Ok(())),
        }
        Some(plan)
    }

    fn plan_removal(&self, manifest: &Manifest) -> WorkloadPlan {
        let is_ours = manifest
            .status_manager
            .as_deref()
            .is_some_and(|manager| self.config.shard.as_deref().is_none_or(|shard| shard == manager));
        WorkloadPlan {
            write: (is_ours && !manifest.status().is_null()).then_some(Value::Null),
            ..WorkloadPlan::default()
        }
    }

    fn plan_status(&self, manifest: &Manifest, views: &[(&Key, View)], now: Timestamp) -> WorkloadPlan {
        let Some(template) = manifest.template.as_deref().filter(|template| workload::has_status(template)) else {
            return self.plan_removal(manifest);
        };
        let mut assessed = Vec::new();
        for (user, view) in views {
            let memory = self.memories.get(&Target::new(HubKind::Subscription, user));
            let subscription =
                self.index.subscriptions.get(user).filter(|subscription| !subscription.stored.is_deleting);
            if let Some((subscription, memory)) = subscription.zip(memory) {
                let (feeds, wake) = fold::assess(view, self.basis(memory, now));
                assessed.extend(
                    feeds
                        .into_iter()
                        .map(|feed| (view, feed, wake, subscription.intent.is_divided, memory.status.holds(STALLED))),
                );
            }
        }
        let placements: Vec<Placement> = assessed
            .iter()
            .map(|(view, feed, _, is_divided, is_stalled)| Placement {
                is_divided: *is_divided,
                is_stalled: *is_stalled && !feed.is_ignored,
                health: feed.health(view),
                lost: view.lost.len(),
                rows: feed
                    .rows
                    .iter()
                    .map(|row| (view.members[row.member].key, &*view.members[row.member].name, row))
                    .collect(),
            })
            .collect();
        let input = Input {
            template,
            placements: &placements,
            stored: &manifest.status(),
            generation: manifest.generation,
            now,
        };
        // While its only Subscriptions are being deleted their Bases still exist, and a write would render them.
        let write = if placements.is_empty() { None } else { workload::next_status(&input) };
        WorkloadPlan { write, is_held: false, wake: assessed.iter().filter_map(|(_, _, wake, ..)| *wake).min() }
    }

    fn is_shared_with_other_shard(&self, manifest: &Manifest) -> bool {
        let is_known = |uid: &Digest| self.index.subscribers.get(*uid).next().is_some();
        self.config.shard.is_some() && !manifest.subscriptions.iter().all(is_known)
    }

    /// The field manager of our writes.
    pub fn manager(&self) -> &str {
        self.config.shard.as_deref().unwrap_or(NAME)
    }

    pub fn workload_written(
        &mut self,
        key: &Key,
        over: &str,
        (resource_version, generation): (Text, i64),
        status: &Value,
    ) {
        if let Some(manifest) = self.index.manifests.get_mut(key).filter(|manifest| *manifest.resource_version == *over)
        {
            (manifest.resource_version, manifest.generation) = (resource_version, generation);
            manifest.set_status(status);
        }
        self.set_sync(key, Ok(()));
    }

    pub fn set_sync(&mut self, key: &Key, sync: Result<(), Problem>) {
        let Some(id) = self.index.manifests.get(key).map(|manifest| manifest.id.clone()) else { return };
        if self.syncs.insert(key.clone(), sync.clone()).as_ref() != Some(&sync) {
            self.mark_subscribers_of(&id);
        }
    }

    /// The condition WorkloadStatusSynced: the first thing that is wrong with any of the Subscription's Manifests.
    pub(super) fn workload_sync(&self, intent: &Intent, previous: &FoldedStatus) -> Option<Result<(), Problem>> {
        let standing = || {
            let condition = previous.condition(WORKLOAD_SYNCED)?;
            Some(Problem::new(
                FOUND_BY_RECONCILER.iter().find(|reason| **reason == condition.reason)?,
                &condition.message,
            ))
        };
        let of_manifest = |(key, manifest): (&Key, &Manifest)| match (&manifest.template, self.syncs.get(key)) {
            (None, _) => Some(Problem::new(
                "InvalidTemplate",
                format!("the template of the Manifest {key} is not a Kubernetes object"),
            )),
            (Some(template), _) if !workload::has_status(template) => None,
            (_, Some(sync)) => sync.clone().err(),
            (_, None) => standing(),
        };
        let of_feed = |feed: &ResourceId| match self.index.manifests_of(feed) {
            manifests if manifests.is_empty() => Some(Problem::new(
                "ManifestMissing",
                format!(
                    "{feed} has no Manifest in {}; create it through the shadow API, or check --reserved-namespace",
                    feed.api_version
                ),
            )),
            manifests => manifests.into_iter().find_map(of_manifest),
        };
        let problem = || intent.feeds.iter().filter(|feed| Kind::of(feed) != Kind::HelmChart).find_map(of_feed);
        (self.config.workload_mode != WorkloadMode::Off).then(|| problem().map_or(Ok(()), Err))
    }
}
