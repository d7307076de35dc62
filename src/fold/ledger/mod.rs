//! What one fold leaves for the next, so that it can tell an old report from a new one and time what lasts.

mod text;

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::ReleaseMark;
use crate::report::{Report, Resource, ShortDigest};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub schedule: ScheduleMark,
    pub release: ReleaseMark,
    /// Since when each cluster has been Degraded.
    pub degraded: BTreeMap<ShortDigest, Timestamp>,
    pub marks: BTreeMap<MarkKey, Mark>,
}

/// The spec for which the scheduler's hash was accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScheduleMark {
    pub spec: Option<ShortDigest>,
    pub spec_hash: u64,
    pub awaited_since: Option<Timestamp>,
}

/// One resource in one delivery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MarkKey {
    resource: ShortDigest,
    report: ShortDigest,
}

/// What is remembered of one copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mark {
    /// The spec that a report was last accepted for.
    pub spec: Option<ShortDigest>,
    /// That report's marker, which is usually its `observedGeneration`.
    pub marker: Option<ShortDigest>,
    /// The marker of the spec before `spec`.
    pub superseded: Option<ShortDigest>,
    /// Since when a report on a newer spec has been awaited.
    pub awaited_since: Option<Timestamp>,
    /// What was asked for of an overridden copy, and the copy that was accepted for it.
    pub template: Option<ShortDigest>,
    pub copy: Option<ShortDigest>,
    /// A failure's text, and the inputs that it was last seen with.
    pub failure: Option<ShortDigest>,
    pub failed_inputs: Option<ShortDigest>,
    /// Since when that failure has outlived its own inputs.
    pub leftover_since: Option<Timestamp>,
    /// The spec at which the workload was Healthy with replicas.
    pub ran_at: Option<ShortDigest>,
    /// The counters of a rollout that we must time ourselves, and since when they have stood still.
    pub counters: Option<ShortDigest>,
    pub counters_since: Option<Timestamp>,
}

impl MarkKey {
    pub fn of(report: &Report, resource: &Resource) -> Self {
        Self { resource: resource.sent().key.short(), report: report.identity.short() }
    }
}

impl Mark {
    /// Whether the spec stands, but its report has gone back to the one on the spec before.
    pub fn is_relapse(&self, spec: ShortDigest, marker: ShortDigest) -> bool {
        self.spec == Some(spec) && self.superseded == Some(marker)
    }

    /// Takes `marker` as the report on `spec`.
    pub fn accept(&mut self, spec: ShortDigest, marker: ShortDigest) {
        if self.is_relapse(spec, marker) {
            self.superseded = None;
        } else if self.spec != Some(spec) && self.marker != Some(marker) {
            self.superseded = self.marker;
        }
        self.spec = Some(spec);
        self.marker = Some(marker);
        self.awaited_since = None;
    }
}
