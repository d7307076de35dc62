//! The engine's hands and clock: the API client, watches, writes, the Lease, metrics, probes and the event driver.

#![allow(clippy::disallowed_methods, reason = "the runtime is what reads the clock")]

pub mod client;
pub mod events;
pub mod leader;
mod metrics;
mod probes;
mod reporter;
pub mod run;
pub mod session;
mod watch;
mod writer;
