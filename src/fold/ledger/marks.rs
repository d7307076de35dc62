//! The ledger and its marks.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;

use crate::report::{Report, Resource, ShortDigest};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub schedule: ScheduleMark,
    pub release: ReleaseMark,
    /// Since when each cluster has been Degraded.
    pub degraded: BTreeMap<ShortDigest, Timestamp>,
    pub marks: BTreeMap<MarkKey, Arc<Mark>>,
}

impl Ledger {
    /// Shares equal marks, for a ledger that stays in memory. Most of a fleet's marks are equal, and each is large.
    pub fn compacted(self) -> Self {
        let mut distinct: HashSet<Arc<Mark>> = HashSet::new();
        let mut shared = |mark: &Arc<Mark>| {
            distinct.get(mark).cloned().unwrap_or_else(|| {
                distinct.insert(mark.clone());
                mark.clone()
            })
        };
        Self { marks: self.marks.iter().map(|(key, mark)| (*key, shared(mark))).collect(), ..self }
    }
}

/// Which spec of the application its hub's scheduler has seen. It stays empty on a hub whose scheduler states that.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScheduleMark {
    pub spec: Option<ShortDigest>,
    /// The scheduler's own token for that spec. It is opaque, and moves when the scheduler has seen another.
    pub marker: u64,
    /// Since when a newer spec has waited for the token to move.
    pub awaited_since: Option<Timestamp>,
}

/// How far one revision, or one generation of a gate without any, has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReleaseMark {
    pub id: Option<ShortDigest>,
    /// Of the gate's target.
    pub target: Option<ShortDigest>,
    /// Of what was sent, for a release that names no revision.
    pub content: Option<ShortDigest>,
    pub started_at: Option<Timestamp>,
    pub healthy_since: Option<Timestamp>,
    pub ready_at: Option<Timestamp>,
}

/// One resource in one delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MarkKey {
    pub(super) resource: ShortDigest,
    pub(super) report: ShortDigest,
}

impl MarkKey {
    pub fn of(report: &Report, resource: &Resource) -> Self {
        Self { resource: resource.sent().key.short(), report: report.identity.short() }
    }
}

/// What is remembered of one copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mark {
    pub freshness: Freshness,
    pub render: Render,
    pub failure: Failure,
    pub progress: Progress,
    pub proofs: Proofs,
}

/// What has been shown of a copy, and need not be shown again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Proofs {
    pub sending: Option<Sending>,
    /// The highest `observedGeneration` that has been seen; 0 for none.
    pub highest: u64,
    pub rollout: Option<Rollout>,
    pub served: Option<Served>,
    pub confirmed: Option<Confirmed>,
}

/// The copy that the member itself was seen to have, and what the hub had been told by then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Confirmed {
    pub copy: ShortDigest,
    pub report: ShortDigest,
}

/// The send of one copy, and how far it is known to have been applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sending {
    pub copy: ShortDigest,
    /// Of its delivery, when it was last seen.
    pub generation: u64,
    /// A sign of life after this time shows that the copy was applied. `None` once a report has shown that.
    pub sent_at: Option<Timestamp>,
    /// The first heartbeat after that, while a report may still follow it.
    pub heard_at: Option<Timestamp>,
}

impl Sending {
    /// Across a generation that we did not see, another copy may have been applied and then taken back.
    pub fn is_still_of(self, copy: ShortDigest, generation: u64) -> bool {
        self.copy == copy && generation.checked_sub(self.generation).is_some_and(|edits| edits <= 1)
    }
}

/// A pod template, and the name that the cluster gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rollout {
    pub pods: ShortDigest,
    pub name: ShortDigest,
}

/// A workload's spec without its count, and how many replicas were available when it was last Healthy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Served {
    pub shape: ShortDigest,
    pub replicas: u64,
}

/// Which spec the copy's report is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Freshness {
    #[default]
    Unseen,
    /// A report has been seen, but not which spec it is about.
    Undated {
        marker: ShortDigest,
    },
    /// The copy has this spec and no status, which is awaited for a while.
    Silent {
        spec: ShortDigest,
        awaited_since: Option<Timestamp>,
    },
    Accepted(Accepted),
    /// The copy has a newer spec than the accepted one.
    Awaited {
        accepted: Accepted,
        since: Timestamp,
    },
}

/// A spec, and the report that was taken to be about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Accepted {
    pub spec: ShortDigest,
    /// Usually of the report's `observedGeneration`.
    pub marker: ShortDigest,
    /// The marker of the spec before.
    pub superseded: Option<ShortDigest>,
}

/// Which copy was taken to be what was asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Render {
    #[default]
    Unseen,
    Accepted {
        asked: ShortDigest,
        copy: ShortDigest,
    },
    /// The cluster keeps this content, which is the first that it was sent.
    First {
        copy: ShortDigest,
    },
}

/// A failure's text, and the inputs that it was last seen with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Failure {
    #[default]
    None,
    Current {
        text: ShortDigest,
        inputs: ShortDigest,
    },
    Outlived {
        text: ShortDigest,
        inputs: ShortDigest,
        since: Timestamp,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Progress {
    #[default]
    Unseen,
    /// The workload was Healthy at this spec, with replicas.
    Ran { spec: ShortDigest },
    /// We must time its rollout ourselves, and its counters have stood still.
    Timed { ran_at: Option<ShortDigest>, counters: ShortDigest, since: Timestamp },
}

impl Freshness {
    pub fn accepted(self) -> Option<Accepted> {
        match self {
            Self::Accepted(accepted) | Self::Awaited { accepted, .. } => Some(accepted),
            Self::Unseen | Self::Undated { .. } | Self::Silent { .. } => None,
        }
    }

    pub fn marker(self) -> Option<ShortDigest> {
        match self {
            Self::Undated { marker } => Some(marker),
            _ => self.accepted().map(|accepted| accepted.marker),
        }
    }

    pub fn spec(self) -> Option<ShortDigest> {
        match self {
            Self::Silent { spec, .. } => Some(spec),
            _ => self.accepted().map(|accepted| accepted.spec),
        }
    }

    pub fn awaited_since(self) -> Option<Timestamp> {
        match self {
            Self::Silent { awaited_since, .. } => awaited_since,
            Self::Awaited { since, .. } => Some(since),
            Self::Unseen | Self::Undated { .. } | Self::Accepted(_) => None,
        }
    }

    /// Whether the spec stands, but its report has gone back to the one on the spec before.
    pub fn is_relapse(self, spec: ShortDigest, marker: ShortDigest) -> bool {
        self.accepted().is_some_and(|accepted| accepted.spec == spec && accepted.superseded == Some(marker))
    }

    /// Takes `marker` as the report on `spec`.
    pub fn accepting(self, spec: ShortDigest, marker: ShortDigest) -> Self {
        let superseded = if self.is_relapse(spec, marker) {
            None
        } else if self.spec() != Some(spec) && self.marker() != Some(marker) {
            self.marker()
        } else {
            self.accepted().and_then(|accepted| accepted.superseded)
        };
        Self::Accepted(Accepted { spec, marker, superseded })
    }
}

impl Render {
    pub fn copy(self) -> Option<ShortDigest> {
        match self {
            Self::Accepted { copy, .. } | Self::First { copy } => Some(copy),
            Self::Unseen => None,
        }
    }
}

impl Progress {
    pub fn ran_at(self) -> Option<ShortDigest> {
        match self {
            Self::Ran { spec } => Some(spec),
            Self::Timed { ran_at, .. } => ran_at,
            Self::Unseen => None,
        }
    }
}
