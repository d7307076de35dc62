//! OCM works that travel as CloudEvents, over MQTT or gRPC.
//!
//! statusfold is a third party on these channels. A spec event from it could delete workloads, so
//! the transports can publish one thing only: a `ResyncRequest`.

#![cfg_attr(not(all(feature = "mqtt", feature = "grpc")), allow(dead_code, unused))]

mod config;
mod error;
#[cfg(feature = "grpc")]
mod grpc;
mod maestro;
#[cfg(feature = "mqtt")]
mod mqtt;
mod session;
mod tls;
mod token;
mod topics;

use std::{
    convert::Infallible,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::Timestamp;
use tokio::sync::{Notify, watch};

pub use self::config::{Driver, Protocol};
use self::{
    config::Transport,
    error::LinkError,
    session::{Session, TICK},
};
use super::{metrics::Metrics, watch::Sink};
use crate::{
    engine::ExpectedClusters,
    hubs::cloudevents::{Link, Notice, Recovery, Store},
    report::{Pool, printable},
};

impl Driver {
    /// Runs until its task is aborted.
    pub async fn run(
        self: Arc<Self>,
        pool: Pool,
        expected: watch::Receiver<ExpectedClusters>,
        sink: Sink,
        metrics: Arc<Metrics>,
    ) {
        let recovery = match &self.transport {
            _ if self.maestro.is_some() => Recovery::List,
            Transport::Grpc(_) => Recovery::AskServer,
            Transport::Mqtt(mqtt) if mqtt.topics.can_broadcast() => Recovery::AskAll,
            Transport::Mqtt(_) => Recovery::AskEach,
        };
        let store = Mutex::new(Store::new(recovery, pool));
        let session = Session {
            store,
            changed: Notify::new(),
            subscribed: Notify::new(),
            expected,
            source_id: self.source_id.clone(),
        };
        tokio::select! {
            never = forward(&session, sink, &metrics) => match never {},
            never = self.stay_connected(&session) => match never {},
        }
    }

    async fn stay_connected(&self, session: &Session) -> Infallible {
        let policy = ExponentialBuilder::new()
            .with_min_delay(TICK)
            .with_max_delay(Duration::from_secs(5))
            .without_max_times()
            .with_jitter();
        let mut delays = policy.build();
        let mut last_error = String::new();
        loop {
            let started = tokio::time::Instant::now();
            let Err(error) = tokio::select! {
                ended = self.connection(session) => ended,
                ended = maestro::keep_listing(self.maestro.as_ref(), session) => ended,
            };
            let error = printable(&error.to_string(), 256);
            if started.elapsed() > Duration::from_secs(30) {
                delays = policy.build();
                last_error.clear();
            }
            if error != last_error {
                tracing::warn!(%error, "cut off from the event source; retrying");
            }
            session.store().disconnect(&error);
            last_error = error;
            tokio::time::sleep(delays.next().unwrap_or(TICK)).await;
        }
    }

    async fn connection(&self, session: &Session) -> Result<Infallible, LinkError> {
        match &self.transport {
            #[cfg(feature = "mqtt")]
            Transport::Mqtt(config) => mqtt::connection(config, self, session).await,
            #[cfg(feature = "grpc")]
            Transport::Grpc(config) => grpc::connection(config, self, session).await,
            #[cfg(not(all(feature = "mqtt", feature = "grpc")))]
            _ => Err(error::ConfigError::NotBuilt("of this transport").into()),
        }
    }
}

/// The store coalesces changes per work, so a slow sink costs no memory.
async fn forward(session: &Session, sink: Sink, metrics: &Metrics) -> Infallible {
    for signal in Notice::Started.into_signals() {
        sink.send(signal).await;
    }
    loop {
        let _ = tokio::time::timeout(TICK, session.changed.notified()).await;
        let notices = session.store.lock().unwrap_or_else(PoisonError::into_inner).notices(Timestamp::now());
        for notice in notices {
            match &notice {
                Notice::Counted(outcome, count) => metrics.count_events(outcome, *count),
                Notice::Link(link) => metrics.set_connected(!matches!(link, Link::Down(_))),
                Notice::Work(..) | Notice::Answered(_) | Notice::Lossy(_) | Notice::Started => {}
            }
            for signal in notice.into_signals() {
                sink.send(signal).await;
            }
        }
    }
}

#[cfg(test)]
mod tests;
