//! Takes due keys from the queues, reconciles them, and starts and finishes their writes.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::Value;
use tokio::task::JoinSet;

use super::{
    back_off,
    hub::{Hub, HubError},
    metrics::Metrics,
    queue::Queue,
    state::{State, Target},
    transitions,
    writer::{self, Write},
};
use crate::{
    api::{Text, kinds::HubKind, object::Key, status::FoldedStatus},
    fold::Problem,
    health,
};

/// Reconciles in one go, after which the watches get their turn.
const BATCH: usize = 16;
/// As long as it can be while a storm still settles within 1.5 s.
const STATUS_WINDOW: Duration = Duration::from_millis(1200);
/// Longer, since each write makes Clusternet render again.
const MANIFEST_WINDOW: Duration = Duration::from_secs(3);
/// Lets the Subscription's write have the API server first.
const MANIFEST_DELAY: Duration = Duration::from_millis(100);
const MAX_EVENTS_IN_FLIGHT: usize = 16;

/// The queue of one kind. Kinds share nothing, so a Manifest that is held or refused delays no Subscription.
struct Lane {
    queue: Queue<Key>,
    /// After a write, further changes to the object share one that comes no sooner than this.
    window: Duration,
    /// From a change to its look.
    delay: Duration,
    free_slots: usize,
}

impl Lane {
    fn new(window: Duration, delay: Duration, free_slots: usize) -> Self {
        Self { queue: Queue::default(), window, delay, free_slots }
    }
}

/// What a write carried.
enum Written {
    Status(Arc<FoldedStatus>),
    Workload(Value),
    Rule,
}

struct Attempt {
    target: Target,
    changed_at: Option<Instant>,
    started: Instant,
}

pub struct Done(Attempt, Outcome);

enum Outcome {
    /// A user's CEL has run off this thread, and its results are remembered.
    Judged,
    Sent {
        over: Text,
        bytes: usize,
        written: Written,
        result: Result<(Text, i64), HubError>,
    },
}

pub struct Dispatcher {
    hub: Hub,
    metrics: Arc<Metrics>,
    lanes: BTreeMap<HubKind, Lane>,
    pub jobs: JoinSet<Done>,
    pub events: JoinSet<()>,
    /// The last status that we know the hub to have held, with the uid of its object.
    published: HashMap<Target, (Text, Arc<FoldedStatus>)>,
    has_warned_of_stock_crd: bool,
}

impl Dispatcher {
    pub fn new(hub: Hub, metrics: Arc<Metrics>) -> Self {
        let lanes = BTreeMap::from([
            (HubKind::Subscription, Lane::new(STATUS_WINDOW, Duration::ZERO, 4)),
            (HubKind::StatusRollup, Lane::new(STATUS_WINDOW, Duration::ZERO, 4)),
            (HubKind::Manifest, Lane::new(MANIFEST_WINDOW, MANIFEST_DELAY, 2)),
            (HubKind::HealthRule, Lane::new(STATUS_WINDOW, Duration::ZERO, 1)),
        ]);
        Self {
            hub,
            metrics,
            lanes,
            jobs: JoinSet::new(),
            events: JoinSet::new(),
            published: HashMap::new(),
            has_warned_of_stock_crd: false,
        }
    }

    pub fn mark(&mut self, target: &Target, now: Instant) {
        self.lanes.get_mut(&target.kind).into_iter().for_each(|lane| lane.queue.mark(&target.key, now, lane.delay));
    }

    /// Another leader will write in the meantime.
    pub fn stand_by(&mut self) {
        self.published.clear();
    }

    pub fn measure(&self) {
        self.lanes.iter().for_each(|(kind, lane)| self.metrics.set_queue_depth(*kind, lane.queue.depth()));
    }

    pub fn next_due(&self, state: &State) -> Option<Instant> {
        let open = self.lanes.iter().filter(|(kind, lane)| lane.free_slots > 0 && state.can_write(**kind));
        open.filter_map(|(_, lane)| lane.queue.next_due()).min()
    }

    /// Starts what is due. No write starts after `mandate`.
    pub fn dispatch(&mut self, state: &mut State, mandate: Instant) {
        for kind in self.lanes.keys().copied().collect::<Vec<_>>() {
            for _ in 0..BATCH {
                let started = Instant::now();
                let lane = self
                    .lanes
                    .get_mut(&kind)
                    .filter(|lane| lane.free_slots > 0 && started < mandate && state.can_write(kind));
                let Some((key, changed_at)) = lane.and_then(|lane| lane.queue.pop(started)) else { break };
                self.begin(state, Attempt { target: Target { kind, key }, changed_at, started });
            }
        }
    }

    fn begin(&mut self, state: &mut State, attempt: Attempt) {
        let rule = state
            .rules()
            .named(&attempt.target.key.name)
            .filter(|_| attempt.target.kind == HubKind::HealthRule)
            .cloned();
        let unjudged = if rule.is_some() { Vec::new() } else { state.unjudged(&attempt.target) };
        if rule.is_none() && unjudged.is_empty() {
            return self.reconcile(state, attempt);
        }
        let rules = state.rules().clone();
        self.jobs.spawn_blocking(move || {
            rule.inspect(|rule| _ = rule.problem());
            unjudged.iter().for_each(|observation| drop(health::judge(observation, &rules)));
            Done(attempt, Outcome::Judged)
        });
    }

    fn reconcile(&mut self, state: &mut State, attempt: Attempt) {
        let (target, now) = (&attempt.target, Timestamp::now());
        let plan = match target.kind {
            HubKind::Manifest => self.plan_workload(state, target, now),
            HubKind::HealthRule => state.index().rules.get(&target.key).map(|rule| {
                let status = state.rule_status(&target.key, now);
                (
                    status.map(|status| {
                        (Write::of_status(target, &rule.resource_version, &status, &Default::default()), Written::Rule)
                    }),
                    None,
                )
            }),
            _ => self.plan_status(state, target, now),
        };
        let Some(lane) = self.lanes.get_mut(&target.kind) else { return };
        let Some((write, wake)) = plan else { return lane.queue.forget(&target.key) };
        if let Some(wait) = wake.and_then(|wake| Duration::try_from(wake.duration_since(now)).ok()) {
            // A stored time far in the future must not overflow the clock.
            lane.queue.wake(&target.key, Instant::now() + wait.min(Duration::from_hours(1)));
        }
        let Some((write, written)) = write else { return lane.queue.finish(&target.key, attempt.started) };
        lane.free_slots -= 1;
        let (hub, manager) = (self.hub.clone(), state.manager().to_owned());
        self.jobs.spawn(async move {
            let (over, bytes) = (write.over.clone(), write.body.len());
            Done(attempt, Outcome::Sent { over, bytes, written, result: write.send(&hub, &manager).await })
        });
    }

    fn plan_workload(&self, state: &mut State, target: &Target, now: Timestamp) -> Option<Plan> {
        let plan = state.plan_workload(&target.key, now)?;
        let over = &state.index().manifests.get(&target.key)?.resource_version;
        if plan.write.is_none() {
            self.metrics.count_skip(target.kind, if plan.is_held { "held" } else { "unchanged" });
        }
        Some((
            plan.write.map(|status| (Write::of_template_status(target, over, &status), Written::Workload(status))),
            plan.wake,
        ))
    }

    fn plan_status(&mut self, state: &mut State, target: &Target, now: Timestamp) -> Option<Plan> {
        let Some(stored) = state.stored(target).filter(|stored| !stored.is_deleting).cloned() else {
            self.metrics.set_clusters(target, None);
            self.published.remove(target);
            return None;
        };
        let Some((reconciled, ())) = state.reconcile(target, now, |_, _| ()) else { return Some((None, None)) };
        let status = reconciled.status;
        self.metrics.set_clusters(target, status.summary.as_ref());
        if !stored.is_extended() && !std::mem::replace(&mut self.has_warned_of_stock_crd, true) {
            tracing::warn!(
                "the Subscription CRD is not extended, so health and conditions are dropped; run `statusfold crds install`"
            );
        }
        let published =
            self.published.get(target).filter(|(uid, _)| *uid == stored.uid).map(|(_, published)| published);
        if stored.holds(&status) {
            self.metrics.count_skip(target.kind, "unchanged");
            self.published.insert(target.clone(), (stored.uid, status));
            return Some((None, reconciled.wake));
        }
        match published {
            Some(published) if Arc::ptr_eq(published, &status) && self.metrics.count_overwrite() => tracing::warn!(
                object = %target.key,
                "something else overwrites this status, most likely Clusternet's own aggregator; it is repaired about once a second. \
                 Remove the label apps.clusternet.io/subs.name from Descriptions (Clusternet v0.17 or later); see `statusfold doctor`"
            ),
            Some(_) => {}
            // A stock CRD keeps no conditions, so there the first status is no known transition.
            None => drop(self.published.insert(
                target.clone(),
                (stored.uid.clone(), if stored.is_extended() { stored.status.clone() } else { status.clone() }),
            )),
        }
        let write = Write::of_status(target, &stored.resource_version, &status, &stored.foreign_status);
        Some((Some((write, Written::Status(status))), reconciled.wake))
    }

    pub fn finish(&mut self, state: &mut State, Done(attempt, outcome): Done, may_write: bool) {
        let (target, now) = (attempt.target.clone(), Instant::now());
        let Some(lane) = self.lanes.get_mut(&target.kind) else { return };
        let Outcome::Sent { over, bytes, written, result } = outcome else {
            // At once, or a busy object would always have a new report to judge first.
            if may_write && lane.free_slots > 0 && state.can_write(target.kind) {
                return self.reconcile(state, Attempt { started: now, ..attempt });
            }
            lane.queue.mark(&target.key, attempt.changed_at.unwrap_or(now), Duration::ZERO);
            return lane.queue.finish(&target.key, now);
        };
        lane.free_slots += 1;
        let version = match result {
            Ok(version) => version,
            Err(error) => {
                // A conflict is routine: the newer version is on its way through the watch.
                let is_routine = matches!(error.code(), Some(404 | 409));
                let failures = lane
                    .queue
                    .fail(&target.key, attempt.changed_at, now, |failures| back_off(failures).max(error.retry_after()));
                self.metrics.count_write(target.kind, if is_routine { "conflict" } else { "error" });
                if !is_routine && failures.is_power_of_two() {
                    tracing::warn!(kind = target.kind.names().kind, object = %target.key, %error, failures, "a write failed; retrying");
                }
                match written {
                    Written::Status(_) if writer::is_too_large(&error) => state.status_too_large(&target, bytes),
                    Written::Workload(_) if error.code().is_some() && !is_routine => {
                        state.set_sync(
                            &target.key,
                            Err(Problem::new(
                                "WriteRefused",
                                format!("the Manifest {} cannot be written: {error}", target.key),
                            )),
                        );
                    }
                    _ => {}
                }
                return;
            }
        };
        lane.queue.finish(&target.key, attempt.started + lane.window);
        self.metrics.count_write(target.kind, "ok");
        attempt.changed_at.inspect(|changed_at| self.metrics.observe_latency(target.kind, now - *changed_at));
        match written {
            Written::Status(status) => {
                self.announce(&target, &status, may_write);
                state.status_written(&target, &over, version.0, status);
            }
            Written::Workload(status) => state.workload_written(&target.key, &over, version, &status),
            Written::Rule => {}
        }
    }

    fn announce(&mut self, target: &Target, status: &Arc<FoldedStatus>, may_write: bool) {
        let Some((uid, published)) = self.published.get_mut(target) else { return };
        let events = transitions::between(published, status);
        *published = status.clone();
        for event in &events {
            tracing::info!(object = %target.key, reason = %event.reason, "{}", event.note.as_deref().unwrap_or_default());
        }
        while self.events.try_join_next().is_some() {}
        if may_write && !events.is_empty() && self.events.len() < MAX_EVENTS_IN_FLIGHT {
            self.events.spawn(writer::announce(self.hub.clone(), target.clone(), uid.clone(), events));
        }
    }
}

/// The write to make, if any, and when time alone will call for another look.
type Plan = (Option<(Write, Written)>, Option<Timestamp>);
