//! A real etcd and kube-apiserver on loopback, with a simulated Clusternet on top.
//!
//! It serves tests, the demo and benchmarks, so it reports trouble by panicking.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

mod broker;
mod browser;
pub mod clusternet;
mod controller;
mod hub;
mod kinds;
pub mod load;
mod members;
pub mod objects;
mod process;
pub mod programs;
mod proxy;

use std::{
    fmt::Debug,
    net::TcpListener,
    sync::{
        LazyLock,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

pub use self::{
    broker::Broker,
    browser::Browser,
    controller::Controller,
    hub::{Api, Hub},
    kinds::Status,
    members::Members,
    process::Process,
    proxy::{Fault, Proxy},
};

/// Generous, since it is only reached by a test that fails.
const PATIENCE: Duration = Duration::from_secs(90);

/// The runtime behind the testbed's blocking calls and its servers.
pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("a runtime")
});

/// Waits until `observe` gives `expected`.
#[track_caller]
pub fn until<T: PartialEq<E> + Debug, E: Debug>(expected: E, observe: impl FnMut() -> T) {
    until_within(PATIENCE, expected, observe);
}

/// The same, for what may take longer.
#[track_caller]
pub fn until_within<T: PartialEq<E> + Debug, E: Debug>(
    patience: Duration,
    expected: E,
    mut observe: impl FnMut() -> T,
) {
    let deadline = Instant::now() + patience;
    loop {
        let found = observe();
        if found == expected {
            return;
        }
        assert!(Instant::now() < deadline, "still {found:?}, not {expected:?}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A loopback port below the ephemeral range, where no outgoing connection can take it first.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let candidates = std::iter::repeat_with(|| {
        20_000 + (std::process::id() % 40 * 300 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 12_000
    });
    candidates
        .take(12_000)
        .map(|port| port as u16)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .expect("a free port")
}
