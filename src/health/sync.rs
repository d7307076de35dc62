//! A status with no counter can date itself in two other ways: it repeats the spec that it is about, under
//! `comparedTo`, and it has the times of its last look and its last sync.

use serde_json::Value;

use crate::{
    api::{
        Reason,
        json::{Json, without_zeros},
    },
    report::Verdict,
};

/// How a field of the spec compares with the status's copy of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Echo {
    Same,
    /// One of the two is absent or empty.
    OneSided,
    Different,
}

impl Echo {
    pub fn of(field: &str, compared_to: &Value, spec: &Value) -> Self {
        let seen = without_zeros(&compared_to[field]);
        let asked = without_zeros(&spec[field]);
        if seen == asked {
            Self::Same
        } else if seen.is_null() || asked.is_null() {
            Self::OneSided
        } else {
            Self::Different
        }
    }
}

/// Objects unless the controller has looked since its last sync ended. No `reconciledAt` counts as no look.
pub fn unchecked_sync(status: &Value) -> Option<Verdict> {
    let synced_at = status["operationState"]["finishedAt"].time()?;
    let has_looked_since = status["reconciledAt"].time().is_some_and(|looked_at| looked_at >= synced_at);
    (!has_looked_since).then(|| Verdict::progressing(Reason::AwaitingReport, "its health is from before its last sync"))
}
