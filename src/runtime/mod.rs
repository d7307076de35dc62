//! The engine's hands and clock: the API client, watches, writes, the Lease, metrics, probes and the event driver.

#![allow(clippy::disallowed_methods, reason = "the runtime is what reads the clock")]

pub mod client;
mod credentials;
mod discovery;
pub mod events;
pub mod leader;
mod list;
mod metrics;
mod probes;
pub mod reporter;
pub mod run;
pub mod server;
pub mod session;
mod watch;
mod writer;
