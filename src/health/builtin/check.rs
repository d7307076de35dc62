//! How a built-in rule ends.

use crate::report::Verdict;

/// `Err` ends a rule with the first thing that is amiss.
pub type Checked = Result<(), Verdict>;

pub fn fail_if(is_amiss: bool, verdict: impl FnOnce() -> Verdict) -> Checked {
    if is_amiss { Err(verdict()) } else { Ok(()) }
}
