//! What is yet to happen, in the order of its time, and the seed that chooses every delay.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use super::{fleet::FleetStep, history::Move, replica::ReplicaStep};

/// Each hop of a part that is running takes less, unless the history is unruly.
pub const PROMPT: Duration = Duration::from_millis(400);

pub enum Step {
    Move(Move),
    Fleet(FleetStep),
    /// For the replica of this number, if it has not ended.
    Replica(usize, ReplicaStep),
}

pub struct Agenda {
    pub now: Duration,
    pub random: fastrand::Rng,
    steps: BTreeMap<(Duration, u64), Step>,
    added: u64,
}

impl Agenda {
    pub fn new(seed: u64) -> Self {
        Self { now: Duration::ZERO, random: fastrand::Rng::with_seed(seed), steps: BTreeMap::new(), added: 0 }
    }

    /// Steps of one time are taken in the order in which they were added.
    pub fn add(&mut self, time: Duration, step: Step) {
        self.added += 1;
        self.steps.insert((time.max(self.now), self.added), step);
    }

    pub fn next(&mut self) -> Step {
        let ((time, _), step) = self.steps.pop_first().unwrap();
        self.now = time;
        step
    }

    pub fn soon(&mut self) -> Duration {
        self.now + PROMPT.mul_f64(self.random.f64())
    }

    pub fn in_seconds(&mut self, seconds: Range<u64>) -> Duration {
        self.now + Duration::from_millis(self.random.u64(1000 * seconds.start..1000 * seconds.end))
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }
}
