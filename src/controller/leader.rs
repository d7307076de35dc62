//! Leader election on a Lease, by compare-and-swap. Only our own monotonic clock is trusted.

use std::time::{Duration, Instant};

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{
    hub::{Call, Hub, HubError},
    writer::WRITE_TIMEOUT,
};
use crate::api::{NAME, json::Json};

const LEASE_DURATION: Duration = Duration::from_secs(15);
/// How long after asking for a renewal a write may start. It then ends before the Lease can expire.
const MAY_WRITE_FOR: Duration = Duration::from_secs(LEASE_DURATION.as_secs() - WRITE_TIMEOUT.as_secs() - 1);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_secs(1);
const CALL_TIMEOUT: Duration = Duration::from_secs(3);
/// On every Lease of ours, so that `doctor` finds them in any namespace.
pub const LABEL: &str = "app.kubernetes.io/name";

pub struct Elector {
    hub: Hub,
    collection: String,
    name: String,
    identity: String,
    /// The Lease as last seen, and when we first saw that version.
    seen: Option<(Value, Instant)>,
    /// Until when this process may start a write.
    pub mandate: watch::Sender<Option<Instant>>,
}

impl Elector {
    pub fn new(hub: Hub, namespace: &str, name: &str) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| NAME.to_owned());
        Self {
            hub,
            collection: format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"),
            name: name.to_owned(),
            identity: format!("{host}_{}", uuid::Uuid::new_v4()),
            seen: None,
            mandate: watch::Sender::new(None),
        }
    }

    /// Returns only if the first attempt shows that this can never work, as without permission.
    pub async fn campaign(&mut self) -> HubError {
        let (mut is_first, mut is_failing) = (true, false);
        loop {
            let asked = Instant::now();
            match self.attempt().await {
                Ok(is_leader) => {
                    self.mandate.send_replace(is_leader.then(|| asked + MAY_WRITE_FOR));
                    is_failing = false;
                }
                Err(error) if error.code() == Some(409) => {}
                Err(error) if is_first && matches!(error.code(), Some(403 | 404)) => return error,
                Err(error) if !std::mem::replace(&mut is_failing, true) => {
                    tracing::warn!(%error, "cannot reach the Lease")
                }
                Err(_) => {}
            }
            is_first = false;
            tokio::time::sleep(if self.is_holder() && !is_failing { RENEW_EVERY } else { LOOK_EVERY }).await;
        }
    }

    /// Lets a standby take over at once.
    pub async fn release(&mut self) {
        // A renewal may have been cut off halfway, so the Lease is read again.
        if self.read().await.is_ok() && self.is_holder() {
            let mut lease = self.seen.take().map(|(lease, _)| lease).unwrap_or_default();
            lease["spec"]["holderIdentity"] = json!("");
            if let Err(error) = self.store(Method::PUT, &lease).await {
                tracing::warn!(%error, "could not release the Lease; it will expire");
            }
        }
    }

    fn is_holder(&self) -> bool {
        self.seen.as_ref().is_some_and(|(lease, _)| lease["spec"]["holderIdentity"] == self.identity.as_str())
    }

    async fn attempt(&mut self) -> Result<bool, HubError> {
        if !self.is_holder() {
            self.read().await?;
        }
        let now = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
        let (method, mut lease) = match &self.seen {
            None => (Method::POST, json!({"metadata": {"name": self.name, "labels": {LABEL: NAME}}})),
            Some((lease, since)) if self.is_holder() || is_free(&lease["spec"], since.elapsed()) => {
                (Method::PUT, lease.clone())
            }
            Some(_) => return Ok(false),
        };
        let (before, is_renewal) = (&lease["spec"], self.is_holder());
        let spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": LEASE_DURATION.as_secs(),
            "renewTime": now,
            "acquireTime": if is_renewal { before["acquireTime"].text() } else { &now },
            "leaseTransitions": before["leaseTransitions"].as_i64().map_or(0, |count| count + i64::from(!is_renewal)),
        });
        lease["spec"] = spec;
        // After a failure the Lease is read again, since the write may have landed.
        let stored = self
            .store(method, &lease)
            .await
            .inspect_err(|_| self.seen.iter_mut().for_each(|(lease, _)| lease["spec"] = json!({})))?;
        self.seen = Some((stored, Instant::now()));
        Ok(true)
    }

    async fn read(&mut self) -> Result<(), HubError> {
        let lease = match self
            .hub
            .json(Call { timeout: CALL_TIMEOUT, ..Call::get(&format!("{}/{}", self.collection, self.name)) })
            .await
        {
            Err(error) if error.code() == Some(404) => None,
            other => {
                Some(other?).filter(|lease| lease["spec"].is_object() || (lease.is_object() && lease["spec"].is_null()))
            }
        };
        self.seen = match (lease, self.seen.take()) {
            (Some(lease), Some((last, since)))
                if lease["metadata"]["resourceVersion"] == last["metadata"]["resourceVersion"] =>
            {
                Some((lease, since))
            }
            (lease, _) => lease.map(|lease| (lease, Instant::now())),
        };
        Ok(())
    }

    async fn store(&self, method: Method, lease: &Value) -> Result<Value, HubError> {
        let path =
            if method == Method::PUT { format!("{}/{}", self.collection, self.name) } else { self.collection.clone() };
        self.hub.json(Call { timeout: CALL_TIMEOUT, ..Call::send(method, &path, lease) }).await
    }
}

fn is_free(lease: &Value, unchanged_for: Duration) -> bool {
    let duration = lease["leaseDurationSeconds"].as_u64().map_or(LEASE_DURATION, Duration::from_secs);
    lease["holderIdentity"].text().is_empty() || unchanged_for > duration
}
