//! What goes into the engine, and what comes out.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};

use super::{
    collection::Collection,
    gauges::Gauges,
    kinds::{Change, HubId, HubKind, Reduce, WatchedKind},
    read::Read,
    signal::Signal,
    target::Target,
    transitions::Event,
    write::{Version, Write},
};
use crate::{
    api::{HubError, Text},
    health::{self, Rule, Rules},
    report::{Digest, Observation, RuledKinds},
};

/// Tells a watch's signals from those of one that it replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WatchId(pub(super) u64);

/// Who gets the answer to a read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Hub(HubId),
    Members,
}

/// Stored times go by `time`. Queues and the write deadline go by `uptime`, which never jumps.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub time: Timestamp,
    pub uptime: Duration,
}

impl Now {
    /// The uptime at `time`, but at most an hour from now: a stored time can be absurdly far away.
    pub fn uptime_at(self, time: Timestamp) -> Duration {
        let wait = Duration::try_from(time.duration_since(self.time)).unwrap_or_default();
        self.uptime + wait.min(Duration::from_hours(1))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// Keeps the index warm, as a standby does.
    #[default]
    Follow,
    /// Folds and remembers, but writes nothing, as `wait` does.
    Look,
    /// No write starts after the deadline, which is an uptime. There is none without an election.
    Write { deadline: Option<Duration> },
}

impl Mode {
    pub fn is_writing(self) -> bool {
        matches!(self, Self::Write { .. })
    }

    pub fn write_deadline(self) -> Option<Duration> {
        match self {
            Self::Write { deadline } => deadline,
            Self::Follow | Self::Look => None,
        }
    }
}

/// Time that has passed by the clock, but was not watched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    /// The clock was set by this much.
    ClockStep(SignedDuration),
    /// The process stood still, and has yet to hear what happened meanwhile.
    Pause,
}

pub enum Input {
    Watch(WatchId, Signal),
    Mode(Mode),
    Written(Write, Result<Version, HubError>),
    /// A `Judgement` has run.
    Judged(Target),
    Read(Reader, Change),
    /// The API server has asked for no more requests for this long.
    Throttled(Duration),
    Unwatched(Gap),
    /// For a command that looks once: puts every open question to the members.
    AskMembers,
    /// The time that `next_due` gave has come.
    Tick,
}

pub enum Effect {
    /// `ruled` names the built-in kinds whose whole specs must be kept.
    StartWatch {
        id: WatchId,
        collection: Collection,
        reduce: Reduce,
        ruled: RuledKinds,
    },
    StopWatch(WatchId),
    Relist(WatchId),
    /// The clusters that the event driver should ask by name.
    ExpectClusters(ExpectedClusters),
    Write(Write),
    Judge(Judgement),
    Read(Reader, Read),
    Event(Event),
    Note(Note),
}

/// Users' rules to compile and run. They can be slow, so they run on another thread, and the results are remembered.
pub struct Judgement {
    pub target: Target,
    pub(super) rule: Option<Arc<Rule>>,
    pub(super) observations: Vec<Arc<Observation>>,
    pub(super) rules: Rules,
}

impl Judgement {
    /// The rule that it runs first. Judgements of one rule wait for each other, and for no others.
    pub fn rule(&self) -> Digest {
        let first = self.observations.first().and_then(|observation| self.rules.find(&observation.sent.id));
        first.or(self.rule.as_ref()).map(|rule| rule.digest()).unwrap_or_default()
    }

    pub fn run(self) -> Input {
        if let Some(rule) = &self.rule {
            rule.problem();
        }
        for observation in &self.observations {
            health::judge(observation, &self.rules);
        }
        Input::Judged(self.target)
    }
}

/// Something for the log or the metrics.
pub enum Note {
    Leading(bool),
    /// With the time since the change that it shows.
    Written(HubKind, Option<Duration>),
    /// `failures` counts those in a row.
    WriteFailed {
        kind: HubKind,
        target: Target,
        error: HubError,
        failures: usize,
    },
    Skipped(HubKind, Skip),
    /// Someone else changed our fields. A twin is another statusfold.
    Overwritten {
        target: Target,
        is_by_twin: bool,
    },
    /// A hub's CRD lacks our extension.
    StockCrd(HubKind),
    /// Whether the member answered.
    MemberRead(bool),
    Folded(Target),
    /// `None` once the object is gone.
    Gauges(Target, Option<Box<Gauges>>),
    /// An application of this kind is Ready, after this long without.
    BecameReady(Text, Duration),
    WatchIsCurrent(WatchedKind, bool),
    WatchFailed(WatchedKind),
    WatchKeepsFailing(WatchedKind, HubError),
    WatchRecovered(WatchedKind),
    WatchStopped(WatchedKind),
    NotInstalled(WatchedKind),
}

/// Why a look at an object led to no write.
#[derive(Clone, Copy)]
pub enum Skip {
    Unchanged,
    Held,
}

/// The clusters that an event driver can ask by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExpectedClusters {
    pub names: BTreeSet<Text>,
    /// The hub has an object for each of its clusters, and `names` has them all.
    pub are_registered: bool,
}
