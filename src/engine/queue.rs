//! A queue of keys, not of finished patches, which would go stale. Times are uptimes.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Bound,
    time::Duration,
};

use super::target::Target;
use crate::api::Text;

#[derive(Default)]
pub struct Queue {
    entries: HashMap<Target, Entry>,
    /// The keys that wait and are not in flight, until they are found to be due.
    order: BTreeSet<(Duration, Target)>,
    /// Those that are due, by their namespace. Namespaces take turns, so that no tenant can starve another.
    turns: BTreeMap<Text, BTreeSet<(Duration, Target)>>,
    last_served: Text,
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

impl Queue {
    /// Later changes never postpone a key: a large fleet is never quiet, so waiting for silence would starve it.
    pub fn mark(&mut self, key: &Target, now: Duration, delay: Duration) {
        self.entries.entry(key.clone()).or_default().changed_at.get_or_insert(now);
        self.wake(key, now + delay);
    }

    /// Has the key looked at again by `at`, though nothing changed.
    pub fn wake(&mut self, key: &Target, at: Duration) {
        let entry = self.entries.entry(key.clone()).or_default();
        let allowed = entry.not_before.map_or(at, |not_before| at.max(not_before));
        let due = entry.due.map_or(allowed, |due| due.min(allowed));
        let is_in_flight = entry.is_in_flight;
        if let Some(old) = entry.due.replace(due) {
            self.unlist(old, key);
        }
        if !is_in_flight {
            self.order.insert((due, key.clone()));
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.turns.values().next().unwrap_or(&self.order).first().map(|(due, _)| *due)
    }

    /// A key that is due, and when it changed. It stays in flight until `finish`, `fail` or `forget`.
    pub fn pop(&mut self, now: Duration) -> Option<(Target, Option<Duration>)> {
        while self.order.first().is_some_and(|(due, _)| *due <= now) {
            let (due, key) = self.order.pop_first()?;
            self.turns.entry(key.key().namespace.clone()).or_default().insert((due, key));
        }
        let mut later = self.turns.range::<Text, _>((Bound::Excluded(&self.last_served), Bound::Unbounded));
        let (due, key) = later.next().or(self.turns.first_key_value())?.1.first()?.clone();
        self.last_served = key.key().namespace.clone();
        self.unlist(due, &key);
        let entry = self.entries.get_mut(&key)?;
        entry.due = None;
        entry.is_in_flight = true;
        Some((key, entry.changed_at.take()))
    }

    pub fn finish(&mut self, key: &Target, not_before: Duration) {
        self.land(key, not_before, 0);
    }

    /// Tries again after `delay(failures in a row)`, and returns that count.
    pub fn fail(
        &mut self,
        key: &Target,
        changed_at: Option<Duration>,
        now: Duration,
        delay: impl Fn(usize) -> Duration,
    ) -> usize {
        let entry = self.entries.entry(key.clone()).or_default();
        let failures = entry.failures + 1;
        entry.due = Some(now);
        entry.changed_at = changed_at.or(entry.changed_at);
        self.land(key, now + delay(failures), failures);
        failures
    }

    pub fn forget(&mut self, key: &Target) {
        if let Some(due) = self.entries.remove(key).and_then(|entry| entry.due) {
            self.unlist(due, key);
        }
    }

    /// The keys that have a change that has not been written.
    pub fn waiting(&self) -> impl Iterator<Item = &Target> {
        self.entries.iter().filter(|(_, entry)| entry.changed_at.is_some()).map(|(key, _)| key)
    }

    fn unlist(&mut self, due: Duration, key: &Target) {
        let listed = (due, key.clone());
        let namespace = &key.key().namespace;
        self.order.remove(&listed);
        let Some(waiting) = self.turns.get_mut(namespace) else { return };
        waiting.remove(&listed);
        if waiting.is_empty() {
            self.turns.remove(namespace);
        }
    }

    fn land(&mut self, key: &Target, not_before: Duration, failures: usize) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        entry.is_in_flight = false;
        entry.not_before = Some(not_before);
        entry.failures = failures;
        if let Some(due) = entry.due.take() {
            self.unlist(due, key);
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
            queue.mark(&gate("busy", "shop"), now, Duration::ZERO);
            if queue.pop(now).is_some() {
                writes.push(tenth);
                queue.finish(&gate("busy", "shop"), now + SECOND);
            }
        }
        assert_eq!(writes, [0, 10, 20]);
        assert_eq!(queue.next_due(), Some(start + 3 * SECOND));
    }

    #[test]
    fn a_key_in_flight_waits_and_others_pass_it() {
        let mut queue = Queue::default();
        let now = Duration::ZERO;
        queue.mark(&gate("busy", "slow"), now, Duration::ZERO);
        queue.pop(now);
        queue.mark(&gate("busy", "slow"), now, Duration::ZERO);
        queue.mark(&gate("busy", "other"), now, Duration::ZERO);

        assert_eq!([queue.pop(now), queue.pop(now)], [Some((gate("busy", "other"), Some(now))), None]);
        queue.finish(&gate("busy", "slow"), now);
        assert_eq!(queue.pop(now), Some((gate("busy", "slow"), Some(now))));
    }

    #[test]
    fn a_new_change_does_not_cancel_a_back_off_but_overtakes_a_timer() {
        let mut queue = Queue::default();
        let now = Duration::ZERO;
        queue.wake(&gate("busy", "shop"), now + 600 * SECOND);
        queue.mark(&gate("busy", "shop"), now, Duration::ZERO);
        queue.pop(now).unwrap();
        queue.fail(&gate("busy", "shop"), None, now, |_| 5 * SECOND);
        queue.mark(&gate("busy", "shop"), now, Duration::ZERO);

        assert_eq!(queue.next_due(), Some(now + 5 * SECOND));
    }

    fn gate(namespace: &str, name: &str) -> Target {
        Target::Gate(crate::api::object::Key::new(namespace, name))
    }

    #[test]
    fn namespaces_take_turns_and_later_changes_postpone_nothing() {
        let second = Duration::from_secs;
        let mut queue = Queue::default();
        for name in ["a", "b", "c"] {
            queue.mark(&gate("busy", name), second(0), second(1));
        }
        queue.mark(&gate("quiet", "z"), second(1), second(1));
        queue.mark(&gate("busy", "a"), second(1), second(9));
        assert_eq!((queue.next_due(), queue.pop(second(0))), (Some(second(1)), None));
        let order: Vec<String> =
            std::iter::from_fn(|| queue.pop(second(2))).map(|(key, _)| key.key().to_string()).collect();
        assert_eq!(order, ["busy/a", "quiet/z", "busy/b", "busy/c"]);
    }
}
