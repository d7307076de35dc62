//! Wire types. Foreign kinds are slim and lenient; ours derive their schema.

pub mod annotations;
pub mod crds;
mod duration;
mod error;
pub mod foreign;
pub mod gate;
pub mod json;
pub mod names;
pub mod object;
mod reason;
pub mod rule;
pub mod status;
mod text;

pub use self::{
    duration::parse_duration,
    error::{HubError, Refusal},
    reason::Reason,
    text::{NAME, Text},
};
