//! One queue for each reconciler. They share nothing, so a Manifest that is refused delays no Subscription.

use std::{collections::HashMap, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};

use super::{
    Impact, Plan, Target,
    pace::{Pace, Windows},
    queue::Queue,
};

const STATUS_WINDOWS: Windows = Windows { usual: Duration::from_millis(1200), in_a_storm: Duration::from_millis(1500) };
/// Longer, since each write makes Clusternet render again.
const MANIFEST_WINDOWS: Windows = Windows { usual: Duration::from_secs(1), in_a_storm: Duration::from_secs(10) };
const BETWEEN_MANIFEST_WRITES: Duration = Duration::from_secs(3);
/// Lets the Subscription's write have the API server first.
const MANIFEST_DELAY: Duration = Duration::from_millis(100);
/// Bounds the writes of a verdict that flaps.
const BETWEEN_STATUS_WRITES: Duration = Duration::from_millis(250);

/// How long to wait after the `failures`th failure in a row.
pub fn back_off(failures: usize, seed: u64) -> Duration {
    const MAX: Duration = Duration::from_secs(3);
    let policy = ExponentialBuilder::new().with_min_delay(Duration::from_millis(200)).with_max_delay(MAX);
    let mut delays = policy.without_max_times().with_jitter().with_jitter_seed(seed).build();
    delays.nth(failures.clamp(1, 16) - 1).unwrap_or(MAX)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneId {
    Subscriptions,
    Gates,
    Applications,
    Workloads,
    Rules,
}

impl LaneId {
    pub const ALL: [Self; 5] = [Self::Subscriptions, Self::Gates, Self::Applications, Self::Workloads, Self::Rules];

    pub fn of(target: &Target) -> Self {
        match target {
            Target::Subscription(_) => Self::Subscriptions,
            Target::Gate(_) => Self::Gates,
            Target::Application(_) => Self::Applications,
            Target::Workload(_) => Self::Workloads,
            Target::Rule(_) => Self::Rules,
        }
    }
}

pub struct Lanes {
    lanes: [Lane; LaneId::ALL.len()],
    /// The API server has asked for no more requests until then.
    paused_until: Duration,
}

pub struct Lane {
    queue: Queue<Target>,
    windows: Windows,
    between_writes: Duration,
    /// From a change to its look.
    delay: Duration,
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

impl Default for Lanes {
    fn default() -> Self {
        let lane = |id| {
            let (windows, between_writes, delay, free_slots) = match id {
                LaneId::Workloads => (MANIFEST_WINDOWS, BETWEEN_MANIFEST_WRITES, MANIFEST_DELAY, 2),
                LaneId::Rules => (STATUS_WINDOWS, STATUS_WINDOWS.usual, Duration::ZERO, 1),
                LaneId::Subscriptions | LaneId::Gates | LaneId::Applications => {
                    (STATUS_WINDOWS, BETWEEN_STATUS_WRITES, Duration::ZERO, 4)
                }
            };
            Lane {
                queue: Queue::default(),
                windows,
                between_writes,
                delay,
                free_slots,
                paces: HashMap::new(),
                attempts: HashMap::new(),
            }
        };
        Self { lanes: LaneId::ALL.map(lane), paused_until: Duration::ZERO }
    }
}

impl Lanes {
    pub fn get(&mut self, id: LaneId) -> &mut Lane {
        &mut self.lanes[id as usize]
    }

    pub fn of(&mut self, target: &Target) -> &mut Lane {
        self.get(LaneId::of(target))
    }

    pub fn pause_until(&mut self, uptime: Duration) {
        self.paused_until = self.paused_until.max(uptime);
    }

    pub fn is_paused(&self, now: Duration) -> bool {
        now < self.paused_until
    }

    pub fn next_due(&self, is_open: impl Fn(LaneId) -> bool) -> Option<Duration> {
        let open = LaneId::ALL.into_iter().zip(&self.lanes).filter(|(id, lane)| lane.has_room() && is_open(*id));
        open.filter_map(|(_, lane)| lane.queue.next_due()).min().map(|due| due.max(self.paused_until))
    }

    /// The objects that have a change that has not been looked at.
    pub fn waiting(&self) -> impl Iterator<Item = &Target> {
        self.lanes.iter().flat_map(|lane| lane.queue.waiting())
    }
}

impl Lane {
    pub fn has_room(&self) -> bool {
        self.free_slots > 0
    }

    fn pace(&mut self, target: &Target) -> &mut Pace {
        self.paces.entry(target.clone()).or_default()
    }

    pub fn mark(&mut self, target: &Target, impact: Impact, now: Duration) {
        let (windows, pace) = (self.windows, self.pace(target));
        pace.note_change(impact, now);
        let wait = pace.next_look(windows).saturating_sub(now);
        self.queue.mark(target, now, wait.max(self.delay));
    }

    pub fn wake(&mut self, target: &Target, at: Duration) {
        self.queue.wake(target, at);
    }

    /// Begins an attempt, which ends with one of the methods below.
    pub fn pop(&mut self, now: Duration) -> Option<Target> {
        while self.has_room() {
            let (target, changed_at) = self.queue.pop(now)?;
            self.attempts.insert(target.clone(), Attempt { changed_at, written_at: now });
            let (windows, pace) = (self.windows, self.pace(&target));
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
        let (windows, pace) = (self.windows, self.pace(target));
        pace.note_look(plan.slack, plan.rows);
        let (window_end, rested) = (pace.window_end(windows), now + pace.rest());
        if plan.write.is_none() {
            pace.note_settled(now);
            self.attempts.remove(target);
            self.queue.finish(target, rested);
            return false;
        }
        if !plan.is_urgent && now < window_end {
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
        self.queue.finish(target, attempt.written_at + self.between_writes);
        attempt.changed_at.map(|changed_at| now.saturating_sub(changed_at))
    }

    /// Tries again after `delay(failures in a row)`, and returns that count.
    pub fn write_failed(&mut self, target: &Target, now: Duration, delay: impl Fn(usize) -> Duration) -> usize {
        self.free_slots += 1;
        let attempt = self.attempts.remove(target).unwrap_or_default();
        self.pace(target).note_look(0, 0);
        self.queue.fail(target, attempt.changed_at, now, delay)
    }
}

#[test]
fn the_counters_of_a_small_fleet_keep_moving_in_a_storm() {
    for (rows, millis) in [(1, 1525), (100, 4000), (10_000, 15_000)] {
        let mut pace = Pace::default();
        pace.note_look(usize::MAX, rows);
        pace.note_settled(Duration::ZERO);
        (0..200).for_each(|tenth| pace.note_change(Impact::ONE_CLUSTER, Duration::from_millis(100 * tenth)));
        assert_eq!(pace.next_look(STATUS_WINDOWS), Duration::from_millis(millis), "{rows} rows");
    }
}
