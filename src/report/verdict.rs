//! A health with its cause, safe to store and to show.

use crate::api::{Text, status::Health};

const MAX_MESSAGE_BYTES: usize = 256;
const MAX_REASON_CHARS: usize = 64;

/// Ordered by health first, so that the greatest is the worst.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Verdict {
    pub health: Health,
    /// Whether a Degraded verdict may end in `Stalled`.
    pub can_stall: bool,
    pub reason: Text,
    pub message: Text,
}

impl Verdict {
    /// Both texts may come from a cluster.
    pub fn new(health: Health, reason: &str, message: impl AsRef<str>) -> Self {
        let reason: String = reason.chars().filter(char::is_ascii_alphanumeric).take(MAX_REASON_CHARS).collect();
        Self {
            health,
            can_stall: health == Health::Degraded,
            reason: reason.into(),
            message: printable(message.as_ref(), MAX_MESSAGE_BYTES).into(),
        }
    }

    pub fn healthy() -> Self {
        Self { health: Health::Healthy, can_stall: false, reason: Text::default(), message: Text::default() }
    }

    pub fn suspended(reason: &str, message: impl AsRef<str>) -> Self {
        Self::new(Health::Suspended, reason, message)
    }

    pub fn progressing(reason: &str, message: impl AsRef<str>) -> Self {
        Self::new(Health::Progressing, reason, message)
    }

    pub fn unknown(reason: &str, message: impl AsRef<str>) -> Self {
        Self::new(Health::Unknown, reason, message)
    }

    pub fn degraded(reason: &str, message: impl AsRef<str>) -> Self {
        Self::new(Health::Degraded, reason, message)
    }

    pub fn not_delivered() -> Self {
        Self::progressing("NotDelivered", "not sent to this cluster yet")
    }

    pub fn awaiting_apply() -> Self {
        Self::progressing("AwaitingApply", "sent, but not applied yet")
    }

    pub fn awaiting_report() -> Self {
        Self::progressing("AwaitingReport", "the cluster has not reported on the new spec yet")
    }

    pub fn unverified() -> Self {
        Self::unknown("Unverified", "the agent has not answered the last resync")
    }

    pub fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }
}

/// One line of at most `max_bytes`, in which nothing can steer a terminal.
pub fn printable(text: &str, max_bytes: usize) -> String {
    let mut line = String::with_capacity(text.len().min(max_bytes));
    for c in text.trim().chars() {
        match c {
            '\n' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                line.extend(c.escape_unicode())
            }
            _ if c.is_control() => line.extend(c.escape_default()),
            _ => line.push(c),
        }
        if line.len() > max_bytes {
            line.truncate(line.floor_char_boundary(max_bytes.saturating_sub(3)));
            line.push_str("...");
            break;
        }
    }
    line
}

/// An error with its causes, which is where network libraries put the reason.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
