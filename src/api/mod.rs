//! Wire types. Foreign kinds are slim and lenient; ours derive their schema.

pub mod crds;
pub mod foreign;
pub mod json;
pub mod kinds;
pub mod object;
pub mod rollup;
pub mod rule;
pub mod status;

/// A string that many rows share.
pub type Text = std::sync::Arc<str>;

/// Our field manager, Lease name and event reporter.
pub const NAME: &str = "statusfold";
