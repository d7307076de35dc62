//! A health with its cause, safe to store and to show.

use super::text::{abridged, printable};
use crate::api::{Reason, Text, status::Health};

/// A command shows this much of a message.
const MAX_MESSAGE_BYTES: usize = 2048;
/// A stored row holds this much.
pub const BRIEF_BYTES: usize = 256;

/// Ordered by health first, so that the greatest is the worst.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Verdict {
    pub health: Health,
    /// Whether a Degraded verdict may end in `Stalled`.
    pub can_stall: bool,
    pub reason: Reason,
    pub message: Text,
    phrasing: Phrasing,
}

/// How a message follows the name of its resource in a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Phrasing {
    /// "Deployment web: quota exceeded"
    Colon,
    /// "Deployment web has 1 of 3 replicas available"
    Has,
    /// "Deployment web is paused"
    Space,
}

impl Verdict {
    /// The message may come from a cluster.
    pub fn new(health: Health, reason: Reason, message: impl AsRef<str>) -> Self {
        let message = printable(&abridged(message.as_ref(), MAX_MESSAGE_BYTES), MAX_MESSAGE_BYTES).into();
        Self { health, can_stall: health == Health::Degraded, reason, message, phrasing: Phrasing::Colon }
    }

    pub fn healthy() -> Self {
        Self {
            health: Health::Healthy,
            can_stall: false,
            reason: Reason::None,
            message: Text::default(),
            phrasing: Phrasing::Colon,
        }
    }

    pub fn suspended(reason: Reason, message: impl AsRef<str>) -> Self {
        Self::new(Health::Suspended, reason, message)
    }

    pub fn progressing(reason: Reason, message: impl AsRef<str>) -> Self {
        Self::new(Health::Progressing, reason, message)
    }

    pub fn unknown(reason: Reason, message: impl AsRef<str>) -> Self {
        Self::new(Health::Unknown, reason, message)
    }

    pub fn degraded(reason: Reason, message: impl AsRef<str>) -> Self {
        Self::new(Health::Degraded, reason, message)
    }

    /// For a count such as "1 of 3 replicas available".
    pub fn counted(reason: Reason, message: impl AsRef<str>) -> Self {
        Self { phrasing: Phrasing::Has, ..Self::progressing(reason, message) }
    }

    pub fn paused(message: &str) -> Self {
        Self::suspended(Reason::Paused, message).starting_with_a_verb()
    }

    pub fn terminating() -> Self {
        Self::progressing(Reason::Terminating, "is being deleted").starting_with_a_verb()
    }

    pub fn not_delivered() -> Self {
        Self::progressing(Reason::NotDelivered, "not sent to this cluster yet")
    }

    pub fn awaiting_apply() -> Self {
        Self::progressing(Reason::AwaitingApply, "sent, but not applied yet")
    }

    pub fn awaiting_life() -> Self {
        let message =
            "sent, and its agent has given no sign of life since; a heartbeat will do, or a route to the member";
        Self::progressing(Reason::AwaitingApply, message)
    }

    pub fn awaiting_report() -> Self {
        Self::progressing(Reason::AwaitingReport, "the cluster has not reported on the new spec yet")
    }

    pub fn awaiting_rollout() -> Self {
        Self::progressing(Reason::AwaitingRollout, "the rollout has not reached this cluster yet")
    }

    pub fn unverified() -> Self {
        Self::unknown(Reason::Unverified, "the agent has not answered the last resync")
    }

    pub fn undated() -> Self {
        let message = "the work was edited, and its report does not say which spec it is about. Gate on a StatusGate, \
                       add the rules that `statusfold feedback` prints if the hub takes any, or use trust-source";
        Self::unknown(Reason::RevisionUnverifiable, message)
    }

    /// `gaps` are paths under the status.
    pub fn incomplete(gaps: &[String]) -> Self {
        let paths: Vec<String> = gaps.iter().map(|name| format!(".status.{name}")).collect();
        let message =
            format!("cannot tell that it is done; `statusfold feedback` prints the rule for {}", paths.join(", "));
        Self::unknown(Reason::IncompleteReport, message)
    }

    pub fn source_unreadable(reason: Reason) -> Self {
        Self::unknown(reason, "its source cannot be read")
    }

    pub fn starting_with_a_verb(self) -> Self {
        Self { phrasing: Phrasing::Space, ..self }
    }

    /// With more words after its message.
    pub fn adding(&self, words: impl std::fmt::Display) -> Self {
        Self { message: printable(&format!("{}; {words}", self.message), MAX_MESSAGE_BYTES).into(), ..self.clone() }
    }

    /// With the name of the part that it is about.
    pub fn after(&self, name: impl std::fmt::Display) -> Self {
        Self { can_stall: self.can_stall, ..Self::new(self.health, self.reason.clone(), self.about(name)) }
    }

    pub fn brief(&self) -> Self {
        Self { message: abridged(&self.message, BRIEF_BYTES).into(), ..self.clone() }
    }

    pub fn never_stalling(self) -> Self {
        Self { can_stall: false, ..self }
    }

    pub fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }

    /// The message as a sentence about `resource`.
    pub fn about(&self, resource: impl std::fmt::Display) -> String {
        match self.phrasing {
            Phrasing::Colon => format!("{resource}: {}", self.message),
            Phrasing::Has => format!("{resource} has {}", self.message),
            Phrasing::Space => format!("{resource} {}", self.message),
        }
    }
}
