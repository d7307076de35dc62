//! What does the engine's I/O and tells it the time: the API client, watches, writes, the Lease, metrics, probes and the event driver.

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "the runtime is what has the clock and the clients"
)]

pub mod client;
mod credentials;
pub mod discovery;
pub mod events;
pub mod leader;
pub mod members;
mod metrics;
mod probes;
mod reader;
mod reporter;
pub mod run;
pub mod server;
pub mod session;
mod watch;
mod writer;
