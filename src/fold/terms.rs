//! What a fold is given beside its rows.

use jiff::{SignedDuration, Timestamp};

use super::{Ledger, NewCondition, Policy, Problem, Release};
use crate::{
    api::{Text, status::FoldedStatus},
    report::Digest,
};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub stall_after: SignedDuration,
    pub max_details: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stall_after: SignedDuration::from_secs(10), max_details: 500 }
    }
}

/// What the object that gets the status asks of it.
#[derive(Default)]
pub struct Terms {
    pub generation: i64,
    /// Of what a gate is about. A soak starts again when it changes.
    pub target: Digest,
    pub policy: Policy,
    pub release: Release,
    /// Members are asked only about what is in doubt, or must be confirmed.
    pub is_overview: bool,
    /// What is wrong with the object's own spec.
    pub invalid: Option<Problem>,
    /// For the message.
    pub remark: Option<String>,
    /// Conditions to add after Ready and its companion.
    pub conditions: Vec<NewCondition>,
    pub known_clusters: Vec<Text>,
    /// The size that the status may take.
    pub room: usize,
}

/// What a fold takes over from the one before it.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub previous: &'a FoldedStatus,
    pub ledger: &'a Ledger,
    /// Nobody has watched since the fold before it.
    pub was_away: bool,
    pub settings: Settings,
    pub now: Timestamp,
}
