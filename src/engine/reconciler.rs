//! What the engine must know of a reconciler to give it a queue of its own.

use std::time::Duration;

use super::{kinds::HubKind, pace::Windows};

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reconciler {
    /// Unique among the reconcilers.
    pub name: &'static str,
    /// The kind that it looks at, which also labels its metrics.
    pub kind: HubKind,
    pub runs: Runs,
    pub rate: Rate,
    /// Who else is known to write the statuses that it keeps, and what to do about that.
    pub if_overwritten: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Runs {
    /// It reads what folds need, so it runs in a standby and in every command too.
    Always,
    /// Also in a command that follows the hub.
    ToFold,
    ToWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Rate {
    pub windows: Windows,
    /// For one object. It bounds the writes of a verdict that flaps.
    pub between_writes: Duration,
    /// From a change to its look.
    pub delay: Duration,
    pub writes_in_flight: usize,
}

impl Rate {
    pub const OF_STATUSES: Self = Self {
        windows: Windows { usual: Duration::from_millis(1200), in_a_storm: Duration::from_millis(1500) },
        between_writes: Duration::from_millis(250),
        delay: Duration::ZERO,
        writes_in_flight: 4,
    };
}
