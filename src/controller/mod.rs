//! The running controller: what it knows (`state`), how it learns it (`observer`), and how it writes (`run`).

mod dispatch;
pub mod hub;
pub mod leader;
mod metrics;
pub mod observer;
mod probes;
mod queue;
pub mod run;
pub mod state;
mod transitions;
pub mod watch;
pub mod writer;

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// How long to wait after the `failures`th failure in a row.
fn back_off(failures: usize) -> Duration {
    const MAX: Duration = Duration::from_secs(3);
    let policy = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(200))
        .with_max_delay(MAX)
        .without_max_times()
        .with_jitter();
    policy.build().nth(failures.clamp(1, 16) - 1).unwrap_or(MAX)
}
