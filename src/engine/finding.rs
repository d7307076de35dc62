//! What `doctor` reports.

pub struct Finding {
    pub problem: String,
    /// It must never lose data.
    pub fix: String,
}

impl Finding {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}
