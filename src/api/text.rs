//! Text that is used everywhere.

/// A string that many rows share.
pub type Text = std::sync::Arc<str>;

/// Our field manager, Lease name and event reporter.
pub const NAME: &str = "statusfold";
