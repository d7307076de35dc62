//! What a reconciler wants done about one object.

use jiff::Timestamp;

use super::{read::Read, write::Write};
use crate::fold::Question;

pub struct Plan {
    pub action: Action,
    /// When time alone will call for another look.
    pub wake: Option<Timestamp>,
    /// How many clusters must change before the verdict can. `None` if no number of them is worth a look at once.
    pub clusters_to_flip: Option<usize>,
    pub rows: usize,
    /// For the members.
    pub questions: Vec<Question>,
}

pub enum Action {
    /// The object no longer exists.
    Forget,
    Nothing,
    Read(Vec<Read>),
    /// The write changes the verdict, and is not held for one that others can share.
    WriteNow(Write),
    WriteSoon(Write),
}

impl Action {
    pub(super) fn is_write(&self) -> bool {
        matches!(self, Self::WriteNow(_) | Self::WriteSoon(_))
    }
}

impl Plan {
    pub fn of(action: Action) -> Self {
        Self { action, wake: None, clusters_to_flip: Some(0), rows: 0, questions: Vec::new() }
    }

    pub fn idle() -> Self {
        Self::of(Action::Nothing)
    }

    pub fn gone() -> Self {
        Self::of(Action::Forget)
    }
}
