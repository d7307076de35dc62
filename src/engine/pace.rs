//! How soon one object is looked at again. A change of verdict is written at once, and other changes share a write.

use std::time::Duration;

/// Changes that come closer together than this are a storm.
const QUIET: Duration = Duration::from_millis(500);
/// A fold takes time by its rows, so a storm in a larger fleet is folded less often.
const STORM_WINDOW_PER_ROW: Duration = Duration::from_millis(25);
const LONGEST_WINDOW: Duration = Duration::from_secs(15);

/// How much of a status a change can alter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Impact {
    /// The health of at most this many clusters.
    Clusters(usize),
    /// Any row, though what was asked for is the same.
    Rows,
    Anything,
}

impl Impact {
    pub const ONE_CLUSTER: Self = Self::Clusters(1);

    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Clusters(first), Self::Clusters(second)) => Self::Clusters(first.saturating_add(second)),
            (Self::Anything, _) | (_, Self::Anything) => Self::Anything,
            (Self::Rows, _) | (_, Self::Rows) => Self::Rows,
        }
    }
}

/// After a look at an object, changes that leave its verdict alone wait this long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Windows {
    pub usual: Duration,
    /// For a status with no rows. Each row adds to it.
    pub in_a_storm: Duration,
}

pub struct Pace {
    /// When what the hub holds was last made, or found to be, up to date.
    settled_at: Option<Duration>,
    changed_at: Option<Duration>,
    is_storm: bool,
    /// How many more clusters must change before the verdict can.
    clusters_to_flip: Option<usize>,
    rows: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { settled_at: None, changed_at: None, is_storm: false, clusters_to_flip: Some(0), rows: 0 }
    }
}

impl Pace {
    pub fn note_change(&mut self, impact: Impact, now: Duration) {
        self.clusters_to_flip = match impact {
            Impact::Clusters(count) => self.clusters_to_flip.map(|left| left.saturating_sub(count)),
            Impact::Rows | Impact::Anything => Some(0),
        };
        self.is_storm = self.changed_at.is_some_and(|last| now < last + QUIET);
        self.changed_at = Some(now);
    }

    pub fn note_look(&mut self, clusters_to_flip: Option<usize>, rows: usize) {
        self.clusters_to_flip = clusters_to_flip;
        self.rows = rows;
    }

    pub fn note_settled(&mut self, now: Duration) {
        self.settled_at = Some(now);
    }

    pub fn next_look(&self, windows: Windows) -> Duration {
        if self.clusters_to_flip == Some(0) { Duration::ZERO } else { self.window_end(windows) }
    }

    /// A storm puts the end off until it falls quiet, but not for ever: a large fleet is never quiet.
    pub fn window_end(&self, windows: Windows) -> Duration {
        let Some(settled_at) = self.settled_at else { return Duration::ZERO };
        let earliest = settled_at + windows.usual;
        let Some(changed_at) = self.changed_at else { return earliest };
        if !self.is_storm {
            return earliest;
        }
        let by_size = STORM_WINDOW_PER_ROW.saturating_mul(self.rows.try_into().unwrap_or(u32::MAX));
        let latest = settled_at + (windows.in_a_storm + by_size).min(LONGEST_WINDOW);
        (changed_at + QUIET).min(latest).max(earliest)
    }

    /// The least time between two looks, even where the verdict may have changed.
    pub fn rest(&self) -> Duration {
        Duration::from_millis(50 + self.rows.min(20_000) as u64 / 10)
    }
}

#[test]
fn a_storm_is_written_seldom_its_end_soon_and_a_change_of_verdict_at_once() {
    let windows = Windows { usual: Duration::from_millis(500), in_a_storm: Duration::from_millis(500) };
    let mut pace = Pace::default();
    let mut looks = Vec::new();
    for tenth in 0..100 {
        let now = Duration::from_millis(100 * tenth);
        if tenth < 70 {
            pace.note_change(Impact::ONE_CLUSTER, now);
        }
        if pace.changed_at > pace.settled_at && pace.next_look(windows) <= now {
            looks.push(tenth);
            pace.note_look(Some(40), 100);
            pace.note_settled(now);
        }
    }
    assert_eq!(looks, [0, 30, 60, 74]);

    pace.note_change(Impact::Clusters(40), Duration::from_secs(10));
    assert_eq!(pace.next_look(windows), Duration::ZERO);
}
