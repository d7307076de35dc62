//! What is said of an object as a whole.

use jiff::Timestamp;

use crate::{
    api::{
        Reason,
        status::{Condition, ResourceId, whole_second},
    },
    report::printable,
};

/// An Event's note may have no more.
const MAX_MESSAGE_BYTES: usize = 1024;

/// Something that is wrong with the object as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
}

impl Problem {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }

    pub fn target_missing(target: &ResourceId) -> Self {
        Self::new(Reason::TargetMissing, format!("there is no {target}"))
    }
}

/// A condition that still lacks its generation and time.
#[derive(Clone, Debug, PartialEq)]
pub struct NewCondition {
    pub type_: &'static str,
    pub is_true: bool,
    pub reason: Reason,
    pub message: String,
}

impl NewCondition {
    /// The transition time moves only when the status does.
    pub fn condition(&self, previous: &[Condition], generation: i64, now: Timestamp) -> Condition {
        let unchanged = previous.iter().find(|old| old.type_ == self.type_ && old.is_true() == self.is_true);
        Condition {
            type_: self.type_.to_owned(),
            status: if self.is_true { "True" } else { "False" }.to_owned(),
            reason: self.reason.clone(),
            message: printable(&self.message, MAX_MESSAGE_BYTES),
            observed_generation: generation,
            last_transition_time: unchanged.map_or(whole_second(now), |old| old.last_transition_time),
        }
    }
}
