//! One queue for each reconciler. They share only the pauses that the API server asks for.

use std::{collections::HashMap, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};

use super::{
    pace::{Impact, Pace},
    plan::{Action, Plan},
    queue::Queue,
    reconciler::{Rate, Reconciler},
    target::Target,
};

/// How long to wait after the `failures`th failure in a row.
pub fn back_off(failures: usize, seed: u64) -> Duration {
    const MAX: Duration = Duration::from_secs(3);
    let policy = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_delay(MAX);
    let mut delays = policy.without_max_times().with_jitter().with_jitter_seed(seed).build();
    delays.nth(failures.clamp(1, 16) - 1).unwrap_or(MAX)
}

#[derive(Default)]
pub struct Lanes {
    /// In the order in which they get their turns.
    lanes: Vec<(&'static Reconciler, Lane)>,
    /// The API server has asked for no more requests until then.
    paused_until: Duration,
}

pub struct Lane {
    queue: Queue,
    rate: Rate,
    /// How many more writes may be in flight.
    free_slots: usize,
    paces: HashMap<Target, Pace>,
    attempts: HashMap<Target, Attempt>,
}

/// A look at one object, from when it left the queue until its write is done.
#[derive(Clone, Copy, Default)]
struct Attempt {
    changed_at: Option<Duration>,
    written_at: Duration,
}

impl Lanes {
    pub fn get(&mut self, reconciler: &'static Reconciler) -> &mut Lane {
        let known = self.lanes.iter().position(|(known, _)| known.name == reconciler.name);
        let position = known.unwrap_or(self.lanes.len());
        if known.is_none() {
            self.lanes.push((reconciler, Lane::new(reconciler.rate)));
        }
        &mut self.lanes[position].1
    }

    pub fn of(&mut self, target: &Target) -> &mut Lane {
        self.get(target.reconciler())
    }

    pub fn pause_until(&mut self, uptime: Duration) {
        self.paused_until = self.paused_until.max(uptime);
    }

    pub fn is_paused(&self, now: Duration) -> bool {
        now < self.paused_until
    }

    pub fn next_due(&self, is_open: impl Fn(&Reconciler) -> bool) -> Option<Duration> {
        let open = self.lanes.iter().filter(|(reconciler, lane)| lane.has_room() && is_open(reconciler));
        open.filter_map(|(_, lane)| lane.queue.next_due()).min().map(|due| due.max(self.paused_until))
    }

    /// The objects that have a change that has not been looked at.
    pub fn waiting(&self) -> impl Iterator<Item = &Target> {
        self.lanes.iter().flat_map(|(_, lane)| lane.queue.waiting())
    }

    pub fn has_waiting(&self, is_counted: impl Fn(&Reconciler) -> bool) -> bool {
        self.lanes.iter().any(|(reconciler, lane)| is_counted(reconciler) && lane.queue.waiting().next().is_some())
    }
}

impl Lane {
    fn new(rate: Rate) -> Self {
        let free_slots = rate.writes_in_flight;
        Self { queue: Queue::default(), rate, free_slots, paces: HashMap::new(), attempts: HashMap::new() }
    }

    pub fn has_room(&self) -> bool {
        self.free_slots > 0
    }

    fn pace(&mut self, target: &Target) -> &mut Pace {
        self.paces.entry(target.clone()).or_default()
    }

    pub fn mark(&mut self, target: &Target, impact: Impact, now: Duration) {
        let windows = self.rate.windows;
        let pace = self.pace(target);
        pace.note_change(impact, now);
        let wait = pace.next_look(windows).saturating_sub(now);
        self.queue.mark(target, now, wait.max(self.rate.delay));
    }

    pub fn wake(&mut self, target: &Target, at: Duration) {
        self.queue.wake(target, at);
    }

    /// Begins an attempt, which ends with one of the methods below.
    pub fn pop(&mut self, now: Duration) -> Option<Target> {
        while self.has_room() {
            let (target, changed_at) = self.queue.pop(now)?;
            self.attempts.insert(target.clone(), Attempt { changed_at, written_at: now });
            let windows = self.rate.windows;
            let pace = self.pace(&target);
            match pace.next_look(windows) {
                later if later > now && changed_at.is_some() => self.put_back(&target, now, later),
                _ => return Some(target),
            }
        }
        None
    }

    pub fn forget(&mut self, target: &Target) {
        self.attempts.remove(target);
        self.paces.remove(target);
        self.queue.forget(target);
    }

    /// Ends the attempt, or leaves it for a write. Returns whether that write may start now.
    pub fn admit(&mut self, target: &Target, plan: &Plan, now: Duration) -> bool {
        let windows = self.rate.windows;
        let pace = self.pace(target);
        pace.note_look(plan.clusters_to_flip, plan.rows);
        let window_end = pace.window_end(windows);
        let rested = now + pace.rest();
        if !plan.action.is_write() {
            pace.note_settled(now);
            self.attempts.remove(target);
            self.queue.finish(target, rested);
            return false;
        }
        if matches!(plan.action, Action::WriteSoon(_)) && now < window_end {
            self.put_back(target, rested, window_end);
            return false;
        }
        self.free_slots -= 1;
        self.attempts.entry(target.clone()).or_default().written_at = now;
        true
    }

    /// Ends the attempt with its change still to be looked at: at `due`, or on a later change but not before `not_before`.
    pub fn put_back(&mut self, target: &Target, not_before: Duration, due: Duration) {
        let changed_at = self.attempts.remove(target).unwrap_or_default().changed_at.unwrap_or(not_before);
        self.queue.mark(target, changed_at, due.saturating_sub(changed_at));
        self.queue.finish(target, not_before);
    }

    /// Returns the time since the change that the write shows.
    pub fn write_succeeded(&mut self, target: &Target, now: Duration) -> Option<Duration> {
        self.free_slots += 1;
        let attempt = self.attempts.remove(target).unwrap_or_default();
        self.pace(target).note_settled(attempt.written_at);
        self.queue.finish(target, attempt.written_at + self.rate.between_writes);
        attempt.changed_at.map(|changed_at| now.saturating_sub(changed_at))
    }

    /// Tries again after `delay(failures in a row)`, and returns that count.
    pub fn write_failed(&mut self, target: &Target, now: Duration, delay: impl Fn(usize) -> Duration) -> usize {
        self.free_slots += 1;
        let attempt = self.attempts.remove(target).unwrap_or_default();
        self.pace(target).note_look(Some(0), 0);
        self.queue.fail(target, attempt.changed_at, now, delay)
    }
}

#[test]
fn the_counters_of_a_small_fleet_keep_moving_in_a_storm() {
    for (rows, millis) in [(1, 1525), (100, 4000), (10_000, 15_000)] {
        let mut pace = Pace::default();
        pace.note_look(None, rows);
        pace.note_settled(Duration::ZERO);
        (0..200).for_each(|tenth| pace.note_change(Impact::ONE_CLUSTER, Duration::from_millis(100 * tenth)));
        assert_eq!(pace.next_look(Rate::OF_STATUSES.windows), Duration::from_millis(millis), "{rows} rows");
    }
}
