//! A queue of keys, not of finished patches, which would go stale. Times are uptimes.

use std::{
    collections::{BTreeSet, HashMap},
    hash::Hash,
    time::Duration,
};

pub struct Queue<K> {
    entries: HashMap<K, Entry>,
    /// The keys that wait and are not in flight.
    order: BTreeSet<(Duration, K)>,
}

#[derive(Default)]
struct Entry {
    due: Option<Duration>,
    /// The end of its window or back-off, which no new change shortens.
    not_before: Option<Duration>,
    is_in_flight: bool,
    /// The first change that has not been written.
    changed_at: Option<Duration>,
    failures: usize,
}

impl<K> Default for Queue<K> {
    fn default() -> Self {
        Self { entries: HashMap::new(), order: BTreeSet::new() }
    }
}

impl<K: Clone + Hash + Ord> Queue<K> {
    /// Later changes never postpone a key: a large fleet is never quiet, so waiting for silence would starve it.
    pub fn mark(&mut self, key: &K, now: Duration, delay: Duration) {
        self.entries.entry(key.clone()).or_default().changed_at.get_or_insert(now);
        self.wake(key, now + delay);
    }

    /// Has the key looked at again by `at`, though nothing changed.
    pub fn wake(&mut self, key: &K, at: Duration) {
        let entry = self.entries.entry(key.clone()).or_default();
        let allowed = entry.not_before.map_or(at, |not_before| at.max(not_before));
        let due = entry.due.map_or(allowed, |due| due.min(allowed));
        if let Some(old) = entry.due.replace(due) {
            self.order.remove(&(old, key.clone()));
        }
        if !entry.is_in_flight {
            self.order.insert((due, key.clone()));
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.order.first().map(|(due, _)| *due)
    }

    /// A key that is due, and when it changed. It stays in flight until `finish`, `fail` or `forget`.
    pub fn pop(&mut self, now: Duration) -> Option<(K, Option<Duration>)> {
        if self.next_due()? > now {
            return None;
        }
        let (_, key) = self.order.pop_first()?;
        let entry = self.entries.get_mut(&key)?;
        (entry.due, entry.is_in_flight) = (None, true);
        Some((key, entry.changed_at.take()))
    }

    pub fn finish(&mut self, key: &K, not_before: Duration) {
        self.land(key, not_before, 0);
    }

    /// Tries again after `delay(failures in a row)`, and returns that count.
    pub fn fail(
        &mut self,
        key: &K,
        changed_at: Option<Duration>,
        now: Duration,
        delay: impl Fn(usize) -> Duration,
    ) -> usize {
        let entry = self.entries.entry(key.clone()).or_default();
        let failures = entry.failures + 1;
        (entry.due, entry.changed_at) = (Some(now), changed_at.or(entry.changed_at));
        self.land(key, now + delay(failures), failures);
        failures
    }

    pub fn forget(&mut self, key: &K) {
        if let Some(due) = self.entries.remove(key).and_then(|entry| entry.due) {
            self.order.remove(&(due, key.clone()));
        }
    }

    /// The keys that have a change that has not been written.
    pub fn waiting(&self) -> impl Iterator<Item = &K> {
        self.entries.iter().filter(|(_, entry)| entry.changed_at.is_some()).map(|(key, _)| key)
    }

    fn land(&mut self, key: &K, not_before: Duration, failures: usize) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        (entry.is_in_flight, entry.not_before, entry.failures) = (false, Some(not_before), failures);
        if let Some(due) = entry.due.take() {
            self.order.remove(&(due, key.clone()));
            self.wake(key, due);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn the_first_change_goes_at_once_and_later_ones_share_a_write_that_nothing_postpones() {
        let mut queue = Queue::default();
        let start = Duration::ZERO;
        let mut writes = Vec::new();
        for tenth in 0..25 {
            let now = start + SECOND * tenth / 10;
            queue.mark(&"shop", now, Duration::ZERO);
            if queue.pop(now).is_some() {
                writes.push(tenth);
                queue.finish(&"shop", now + SECOND);
            }
        }
        assert_eq!(writes, [0, 10, 20]);
        assert_eq!(queue.next_due(), Some(start + 3 * SECOND));
    }

    #[test]
    fn a_key_in_flight_waits_and_others_pass_it() {
        let mut queue = Queue::default();
        let now = Duration::ZERO;
        queue.mark(&"slow", now, Duration::ZERO);
        queue.pop(now);
        queue.mark(&"slow", now, Duration::ZERO);
        queue.mark(&"other", now, Duration::ZERO);

        assert_eq!([queue.pop(now), queue.pop(now)], [Some(("other", Some(now))), None]);
        queue.finish(&"slow", now);
        assert_eq!(queue.pop(now), Some(("slow", Some(now))));
    }

    #[test]
    fn a_new_change_does_not_cancel_a_back_off_but_overtakes_a_timer() {
        let mut queue = Queue::default();
        let now = Duration::ZERO;
        queue.wake(&"shop", now + 600 * SECOND);
        queue.mark(&"shop", now, Duration::ZERO);
        queue.pop(now).unwrap();
        queue.fail(&"shop", None, now, |_| 5 * SECOND);
        queue.mark(&"shop", now, Duration::ZERO);

        assert_eq!(queue.next_due(), Some(now + 5 * SECOND));
    }
}
