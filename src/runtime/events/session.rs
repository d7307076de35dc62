//! What a transport and the rest of the driver share.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use tokio::sync::{Notify, watch};

use super::error::LinkError;
use crate::{
    engine::ExpectedClusters,
    hubs::cloudevents::{Envelope, Malformed, ResyncRequest, Store},
    report::printable,
};

/// Maestro lets one feedback value reach 1 MiB.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
pub const TICK: Duration = Duration::from_millis(250);

pub struct Session {
    pub store: Mutex<Store>,
    pub changed: Notify,
    pub subscribed: Notify,
    /// The clusters that rollups expect, for brokers on which each must be asked by name.
    pub expected: watch::Receiver<ExpectedClusters>,
    pub source_id: String,
}

impl Session {
    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.changed.notify_one();
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn on_subscribed(&self) {
        tracing::info!("subscribed to status events");
        self.store().connect(Timestamp::now());
        self.subscribed.notify_one();
    }

    /// Never waits, since a reader that stalls holds up every other subscriber of a Maestro.
    pub fn on_event(&self, event: Result<Envelope, Malformed>) {
        self.store().receive(event, Timestamp::now());
    }

    pub fn on_resync_failed(&self, error: &LinkError) {
        tracing::warn!(error = printable(&error.to_string(), 256), "the resync failed; --maestro-url needs none");
        self.store().postpone_resync(Timestamp::now());
    }

    pub async fn next_requests(&self) -> Vec<ResyncRequest> {
        loop {
            tokio::time::sleep(TICK).await;
            let clusters = self.store().clusters_to_ask(&self.expected.borrow(), Timestamp::now());
            if !clusters.is_empty() {
                return clusters
                    .iter()
                    .map(|cluster| ResyncRequest::new(&self.source_id, cluster, Timestamp::now()))
                    .collect();
            }
        }
    }
}
