//! One queue for each kind that is written. Kinds share nothing, so a Manifest that is refused delays no Subscription.

use std::{collections::HashMap, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};

use super::{Target, queue::Queue};
use crate::hubs::{HubKind, clusternet::kinds, ours};

/// As long as it can be while a storm still settles within 1.5 s.
const STATUS_WINDOW: Duration = Duration::from_millis(1200);
/// Longer, since each write makes Clusternet render again.
const MANIFEST_WINDOW: Duration = Duration::from_secs(3);
/// Lets the Subscription's write have the API server first.
const MANIFEST_DELAY: Duration = Duration::from_millis(100);

/// How long to wait after the `failures`th failure in a row.
pub fn back_off(failures: usize, seed: u64) -> Duration {
    const MAX: Duration = Duration::from_secs(3);
    let policy = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_delay(MAX);
    let mut delays = policy.without_max_times().with_jitter().with_jitter_seed(seed).build();
    delays.nth(failures.clamp(1, 16) - 1).unwrap_or(MAX)
}

pub struct Lanes(Vec<Lane>);

pub struct Lane {
    pub kind: HubKind,
    queue: Queue<Target>,
    /// After a write, further changes to the object share one that comes no sooner than this.
    window: Duration,
    /// From a change to its look.
    delay: Duration,
    /// How many more writes may be in flight.
    free_slots: usize,
    attempts: HashMap<Target, Attempt>,
}

/// A look at one object, from when it left the queue until its write is done.
#[derive(Clone, Copy, Default)]
struct Attempt {
    changed_at: Option<Duration>,
    written_at: Duration,
}

impl Default for Lanes {
    fn default() -> Self {
        let lane = |kind, window, delay, free_slots| Lane {
            kind,
            queue: Queue::default(),
            window,
            delay,
            free_slots,
            attempts: HashMap::new(),
        };
        Self(vec![
            lane(kinds::SUBSCRIPTIONS, STATUS_WINDOW, Duration::ZERO, 4),
            lane(ours::ROLLUPS, STATUS_WINDOW, Duration::ZERO, 4),
            lane(kinds::MANIFESTS, MANIFEST_WINDOW, MANIFEST_DELAY, 2),
            lane(ours::RULES, STATUS_WINDOW, Duration::ZERO, 1),
        ])
    }
}

impl Lanes {
    pub fn kinds(&self) -> Vec<HubKind> {
        self.0.iter().map(|lane| lane.kind).collect()
    }

    pub fn of(&mut self, kind: HubKind) -> Option<&mut Lane> {
        self.0.iter_mut().find(|lane| lane.kind == kind)
    }

    pub fn next_due(&self, is_open: impl Fn(HubKind) -> bool) -> Option<Duration> {
        let open = self.0.iter().filter(|lane| lane.has_room() && is_open(lane.kind));
        open.filter_map(|lane| lane.queue.next_due()).min()
    }

    pub fn depths(&self) -> Vec<(HubKind, usize)> {
        self.0.iter().map(|lane| (lane.kind, lane.queue.depth())).collect()
    }
}

impl Lane {
    pub fn has_room(&self) -> bool {
        self.free_slots > 0
    }

    pub fn mark(&mut self, target: &Target, now: Duration) {
        self.queue.mark(target, now, self.delay);
    }

    pub fn wake(&mut self, target: &Target, at: Duration) {
        self.queue.wake(target, at);
    }

    /// Begins an attempt, which ends with one of the methods below.
    pub fn pop(&mut self, now: Duration) -> Option<Target> {
        if !self.has_room() {
            return None;
        }
        let (target, changed_at) = self.queue.pop(now)?;
        self.attempts.insert(target.clone(), Attempt { changed_at, written_at: now });
        Some(target)
    }

    pub fn forget(&mut self, target: &Target) {
        self.attempts.remove(target);
        self.queue.forget(target);
    }

    pub fn end_without_write(&mut self, target: &Target, now: Duration) {
        self.attempts.remove(target);
        self.queue.finish(target, now);
    }

    /// Puts the object back, to be looked at as soon as that is possible.
    pub fn put_back(&mut self, target: &Target, now: Duration) {
        let changed_at = self.attempts.remove(target).unwrap_or_default().changed_at;
        self.queue.mark(target, changed_at.unwrap_or(now), Duration::ZERO);
        self.queue.finish(target, now);
    }

    pub fn start_write(&mut self, target: &Target, now: Duration) {
        self.free_slots -= 1;
        self.attempts.entry(target.clone()).or_default().written_at = now;
    }

    /// Returns the time since the change that the write shows.
    pub fn write_succeeded(&mut self, target: &Target, now: Duration) -> Option<Duration> {
        self.free_slots += 1;
        let attempt = self.attempts.remove(target).unwrap_or_default();
        self.queue.finish(target, attempt.written_at + self.window);
        attempt.changed_at.map(|changed_at| now.saturating_sub(changed_at))
    }

    /// Tries again after `delay(failures in a row)`, and returns that count.
    pub fn write_failed(&mut self, target: &Target, now: Duration, delay: impl Fn(usize) -> Duration) -> usize {
        self.free_slots += 1;
        let attempt = self.attempts.remove(target).unwrap_or_default();
        self.queue.fail(target, attempt.changed_at, now, delay)
    }
}
