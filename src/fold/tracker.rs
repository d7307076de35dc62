//! What a fold carries along: the time, the last fold's ledger, and the next one.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Ledger, Mark, MarkKey};

/// For everything that normally takes a moment, and whose end cannot always be seen.
pub const GRACE: SignedDuration = SignedDuration::from_secs(30);
/// A heartbeat marks nothing as changed, so a row that waits for one must look for it.
pub const LOOK_FOR_LIFE_EVERY: SignedDuration = SignedDuration::from_secs(1);

/// Answers questions about time, and remembers when the first answer will change.
#[derive(Clone, Copy)]
pub struct Timer {
    pub now: Timestamp,
    wake: Option<Timestamp>,
}

impl Timer {
    /// The ledger stores milliseconds, so a finer time would not survive a restart unchanged.
    pub fn new(now: Timestamp) -> Self {
        Self { now: Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now), wake: None }
    }

    /// Whether less than `span` has passed since `start`.
    pub fn is_within(&mut self, span: SignedDuration, start: Timestamp) -> bool {
        let end = start.checked_add(span).unwrap_or(Timestamp::MAX);
        if self.now >= end {
            return false;
        }
        self.wake_by(end);
        true
    }

    /// Asks for another fold once `span` has passed.
    pub fn wake_in(&mut self, span: SignedDuration) {
        self.wake_by(self.now.checked_add(span).unwrap_or(Timestamp::MAX));
    }

    fn wake_by(&mut self, time: Timestamp) {
        self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
    }

    pub fn join(&mut self, other: Self) {
        self.wake = self.wake.into_iter().chain(other.wake).min();
    }

    pub fn wake(&self) -> Option<Timestamp> {
        self.wake
    }
}

pub struct Tracker<'a> {
    pub before: &'a Ledger,
    /// Starts empty, so that the marks of copies that are gone are dropped.
    pub after: Ledger,
    pub timer: Timer,
    /// A command that asks for confirmation does not take the controller's word for it.
    pub must_read_again: bool,
}

impl<'a> Tracker<'a> {
    pub fn new(before: &'a Ledger, now: Timestamp) -> Self {
        Self { before, after: Ledger::default(), timer: Timer::new(now), must_read_again: false }
    }

    /// Lets `check` compare a copy with its last mark, and fill in its next one.
    pub fn check<T>(&mut self, key: MarkKey, check: impl FnOnce(&Mark, &mut Mark, &mut Timer) -> T) -> T {
        let before = self.before.marks.get(&key).map(|mark| **mark).unwrap_or_default();
        let after = Arc::make_mut(self.after.marks.entry(key).or_default());
        let result = check(&before, after, &mut self.timer);
        if *after == Mark::default() {
            self.after.marks.remove(&key);
        }
        result
    }
}
