//! Clusternet as the engine sees it.

use std::{collections::BTreeSet, task::Poll};

use super::{
    chart::Chart,
    cluster,
    description::Description,
    doctor,
    index::Index,
    kinds::{self, subscription_at, subscription_target, workload_target},
    manifest::Manifest,
    overrides::{Override, Share},
    reconcilers::{
        descriptions::{self, Descriptions},
        subscriptions,
        workloads::{self, WorkloadMode, Workloads},
    },
    release::Release,
    subscription::Subscription,
    watches,
};
use crate::{
    api::{
        HubError, Reason,
        object::Key,
        status::{FoldedStatus, ResourceId, WORKLOAD_SYNCED},
    },
    engine::{
        Application, Change, Clusters, Collection, Content, Context, Dirty, Finding, Found, Hub, HubInfo, HubKind,
        Impact, Need, Plan, Publisher, Read, Reduce, Remarks, Request, Role, Selection, Stored, Target, Version,
        WatchedKind, World, Write, ours, unless_deleting,
    },
    fold::{Problem, Tracker, View},
    report::{Kind, Report, Way},
};

enum Reduced {
    Subscription(Option<Box<(Subscription, Stored)>>),
    Description(Option<Description>),
    Release(Option<Release>),
    Manifest(Option<Manifest>),
    Override(Option<Override>, Option<Share>),
    Chart(Option<Chart>),
}

const OVERRIDE: Reduce = |object, _| {
    let object = unless_deleting(object);
    Change::new(Reduced::Override(object.and_then(Override::of), object.and_then(Share::of)))
};

const INFO: &HubInfo = &HubInfo {
    id: kinds::HUB,
    source: None,
    kinds: &[
        (kinds::SUBSCRIPTIONS, |object, pool| {
            Change::new(Reduced::Subscription(object.map(|object| Box::new(Subscription::of(object, pool)))))
        }),
        (kinds::DESCRIPTIONS, |object, pool| {
            Change::new(Reduced::Description(unless_deleting(object).and_then(|object| Description::of(object, pool))))
        }),
        (kinds::RELEASES, |object, pool| {
            Change::new(Reduced::Release(unless_deleting(object).and_then(|object| Release::of(object, pool))))
        }),
        (kinds::MANIFESTS, |object, _| Change::new(Reduced::Manifest(object.and_then(Manifest::of)))),
        (kinds::LOCALIZATIONS, OVERRIDE),
        (kinds::GLOBALIZATIONS, OVERRIDE),
        (kinds::CLUSTERS, |object, _| Change::new(object.map(cluster::read))),
        (kinds::CHARTS, |object, _| Change::new(Reduced::Chart(object.map(Chart::of)))),
    ],
    templates: &[],
    applications: &[kinds::SUBSCRIPTION],
    any_kind: None,
    reconcilers: &[kinds::DESCRIPTION_RECONCILER, kinds::SUBSCRIPTION_RECONCILER, kinds::WORKLOAD_RECONCILER],
    answers_from: None,
};

pub struct Clusternet {
    reserved_namespace: String,
    pub(in crate::hubs) index: Index,
    descriptions: Descriptions,
    workloads: Workloads,
}

impl Clusternet {
    pub fn new(reserved_namespace: String, mode: WorkloadMode) -> Self {
        Self {
            reserved_namespace,
            index: Index::default(),
            descriptions: Descriptions::default(),
            workloads: Workloads::new(mode),
        }
    }

    fn missing_template(&self, feed: &ResourceId) -> Problem {
        let namespace = &self.reserved_namespace;
        let message = format!("{feed} has no Manifest in {namespace}; apply it, or check --reserved-namespace");
        Problem::new(Reason::ManifestMissing, message)
    }

    fn plan_workload(&mut self, key: &Key, context: &mut Context) -> Plan {
        let Some(manifest) = self.index.manifests.get(key) else { return Plan::gone() };
        let is_waiting = |(key, subscription): (&Key, &Subscription)| {
            self.descriptions.is_predicting(key)
                || subscriptions::inputs(Some(subscription), context.world).is_pending()
        };
        if !subscriptions::inputs(None, context.world).is_current()
            || self.index.subscribers_of(&manifest.id).any(is_waiting)
        {
            return Plan::idle();
        }
        self.workloads.plan(key, &self.index, context)
    }

    fn findings_of(&self, key: &Key, status: &FoldedStatus, world: World, publisher: &Publisher) -> Vec<Finding> {
        let index = &self.index;
        let mut found = doctor::of_rows(key, status, index);
        let Some(subscription) = index.subscriptions.get(key) else { return found };
        let Some(stored) = publisher.stored(&subscription_target(key)) else { return found };
        // The controller's flags cannot be seen from here, but its condition shows whether it keeps these statuses.
        let synced = stored.status.condition(WORKLOAD_SYNCED);
        let is_kept = subscription.intent.asks_for_workload_status
            || synced.is_some_and(|synced| synced.reason != Reason::StatusLeftBehind);
        if is_kept {
            let hold = subscriptions::check_hold(key, index, world, publisher).hold;
            found
                .extend(hold.filter(|hold| hold.reason != Reason::AwaitingRender).map(|hold| doctor::held(key, &hold)));
        } else {
            found.extend(doctor::statuses_left_behind(subscription, index));
        }
        found.extend(doctor::of_subscription(key, subscription, index));
        found
    }
}

impl Hub for Clusternet {
    fn info(&self) -> &'static HubInfo {
        INFO
    }

    fn watches(&self, need: Need, world: World) -> Vec<Collection> {
        match need {
            Need::One(Application { key, .. }) => {
                watches::of_one(INFO, key, self.index.subscriptions.get(key), &self.reserved_namespace)
            }
            // Every Subscription gets a status, with or without a gate.
            Need::Nothing | Need::IfPresent | Need::All => {
                watches::of_namespaces(INFO, &world.config.scope.namespaces, &self.reserved_namespace)
            }
        }
    }

    fn apply(&mut self, _: &WatchedKind, key: &Key, change: Change, context: &mut Context) {
        let Ok(object) = change.take() else { return };
        let index = &mut self.index;
        match object {
            Reduced::Subscription(new) => subscriptions::put(key, new.map(|new| *new), index, context),
            Reduced::Manifest(new) => self.workloads.put(key, new, index, context.dirty),
            Reduced::Description(new) => descriptions::put(key, new, index, context.dirty),
            Reduced::Release(new) => descriptions::put_release(key, new, index, context.dirty),
            Reduced::Override(new, share) => {
                descriptions::put_override(key, new, index, context.dirty);
                descriptions::put_share(key, share, index, context.dirty);
            }
            Reduced::Chart(new) => descriptions::put_chart(key, new, index, context.dirty),
        }
    }

    fn select(&mut self, _: &Key, _: Option<&Selection>) -> Option<Application> {
        None
    }

    fn applications(&self, _: World) -> BTreeSet<Application> {
        self.index.subscriptions.keys().map(subscription_at).collect()
    }

    fn nameable(&self, world: World) -> BTreeSet<Application> {
        self.applications(world)
    }

    fn find(&self, application: &Application, _: World) -> Option<Found<'_>> {
        let subscription = self.index.subscriptions.get(&application.key)?;
        Some(Found {
            created_at: subscription.created_at,
            labels: Some(&subscription.labels),
            is_listed: true,
            annotations: subscription.intent.annotations.clone(),
        })
    }

    fn id_of(&self, application: &Application) -> ResourceId {
        application.id()
    }

    fn reports(&self, target: &Target, _: World) -> Vec<&Report> {
        match (target, self.index.subscriptions.get(target.key())) {
            (Target::Application(_), Some(subscription)) => self.index.reports_of(subscription).collect(),
            (Target::Object(reconciler, key), _) if *reconciler == kinds::WORKLOAD_RECONCILER => {
                workloads::reports(key, &self.index)
            }
            _ => Vec::new(),
        }
    }

    fn view<'a>(&'a self, request: Request<'a>, tracker: &mut Tracker) -> Poll<View<'a>> {
        let Request { application, world, .. } = request;
        let key = &application.key;
        let Some(subscription) = self.index.subscriptions.get(key) else {
            let problem = if world.config.scope.covers(&key.namespace) {
                Problem::target_missing(&application.id())
            } else {
                Problem::new(Reason::SourceMissing, format!("--watch-namespaces leaves out {}", key.namespace))
            };
            return world.watches.inputs([kinds::SUBSCRIPTIONS]).limit(|| Poll::Ready(View::blocked(problem)));
        };
        let inputs = subscriptions::inputs(Some(subscription), world);
        if inputs.is_current() && self.descriptions.is_worth_waiting_for(key) {
            return Poll::Pending;
        }
        inputs.limit(|| {
            let mut view = self.index.view(subscription, tracker);
            if let Some(feed) = self.index.feed_without_template(subscription) {
                view.fleet.blocker = Some(self.missing_template(feed));
            }
            if subscription.is_deleting {
                view.fleet.blocker =
                    Some(Problem::new(Reason::Terminating, format!("Subscription {key} is being deleted")));
            }
            Poll::Ready(view)
        })
    }

    fn remarks(&self, application: &Application, previous: &FoldedStatus, _: World) -> Remarks {
        let subscription = self.index.subscriptions.get(&application.key);
        let condition =
            subscription.and_then(|subscription| self.workloads.condition(subscription, previous, &self.index));
        Remarks { remark: condition.as_ref().and_then(workloads::remark_on), conditions: Vec::from_iter(condition) }
    }

    fn way_to(&self, cluster: &Key) -> Option<Way> {
        let id = self.index.clusters.get(cluster).filter(|cluster| cluster.has_tunnel)?.id.as_ref()?;
        let prefix = format!("/apis/proxies.clusternet.io/v1alpha1/sockets/{id}/proxy/direct");
        Some(Way::Socket { prefix, user: "clusternet", extra: "clusternet-token" })
    }

    fn clusters(&self) -> &Clusters {
        &self.index.clusters
    }

    fn heartbeats_mut(&mut self, role: Role) -> Option<&mut Clusters> {
        (role == Role::Cluster).then_some(&mut self.index.clusters)
    }

    fn on_changed(&mut self, application: &Application, impact: Impact, dirty: &mut Dirty) {
        let key = &application.key;
        self.workloads.invalidate(key);
        if impact == Impact::Anything {
            self.descriptions.invalidate(key, &mut self.index, dirty);
        }
        for manifest in self.index.subscriptions.get(key).into_iter().flat_map(|found| self.index.workloads_in(found)) {
            dirty.mark_with(workload_target(manifest), impact);
        }
    }

    fn targets(&self) -> Vec<Target> {
        let with_status = self.index.manifests.iter().filter(|(_, manifest)| !manifest.status_managers.is_empty());
        with_status.map(|(key, _)| workload_target(key)).collect()
    }

    fn plan(&mut self, target: &Target, context: &mut Context) -> Plan {
        match target {
            Target::Object(reconciler, key) if *reconciler == kinds::WORKLOAD_RECONCILER => {
                self.plan_workload(key, context)
            }
            Target::Object(_, key) => self.descriptions.plan(key, &mut self.index, context.world.now, context.dirty),
            _ => subscriptions::plan(target.key(), self, &self.index, context),
        }
    }

    fn on_read(&mut self, answer: Change, context: &mut Context) {
        if let Ok(predicted) = answer.take() {
            self.descriptions.on_read(predicted, &mut self.index, context.world.now, context.dirty);
        }
    }

    fn on_written(&mut self, write: &Write, result: Result<Version, &HubError>, dirty: &mut Dirty) {
        let Content::Patched(status) = &write.content else { return };
        let key = write.target.key();
        match result {
            Ok(version) => self.workloads.written(key, &write.over, version, status, &mut self.index, dirty),
            Err(error) if error.refusal().is_some() => {
                self.workloads.refused(key, status.is_null(), error, &self.index, dirty)
            }
            Err(_) => {}
        }
    }

    fn stand_by(&mut self) {
        self.workloads = Workloads::new(self.workloads.mode);
    }

    fn differences(&self, _: &Application, _: World) -> Vec<Read> {
        Vec::new()
    }

    fn needed_kinds(&self, application: &Application, world: World, publisher: &Publisher) -> Vec<HubKind> {
        let mut needed = Vec::new();
        for feed in self.index.subscriptions.get(&application.key).into_iter().flat_map(|found| &found.intent.feeds) {
            needed.extend([kinds::DESCRIPTIONS, kinds::CLUSTERS]);
            match Kind::of(feed) {
                Kind::HelmChart => needed.extend([kinds::RELEASES, kinds::CHARTS]),
                Kind::Custom => needed.extend([kinds::MANIFESTS, ours::RULES]),
                _ => needed.push(kinds::MANIFESTS),
            }
        }
        let hold = subscriptions::check_hold(&application.key, &self.index, world, publisher).hold;
        if self.index.overrides.is_empty() && hold.is_some() {
            needed.push(kinds::LOCALIZATIONS);
        }
        needed
    }

    fn findings(&self, statuses: &[(Application, FoldedStatus)], world: World, publisher: &Publisher) -> Vec<Finding> {
        let mut found = Vec::new();
        if subscriptions::inputs(None, world).is_current() {
            for (application, status) in statuses {
                found.extend(self.findings_of(&application.key, status, world, publisher));
            }
            found.extend(doctor::of_agents(&self.index, world.now));
            found.extend(doctor::abandoned_statuses(&self.index));
        }
        found.extend(doctor::rival(&self.index));
        found
    }
}
