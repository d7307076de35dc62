//! What one fold leaves for the next, so that it can tell an old report from a new one and time what lasts.

mod marks;
mod text;

pub use self::marks::{
    Confirmed, Failure, Freshness, Ledger, Mark, MarkKey, Progress, ReleaseMark, Render, Rollout, ScheduleMark,
    Sending, Served,
};
