//! Leader election on a Lease, by compare-and-swap. Only our own monotonic clock is trusted.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use kube::{Api, ResourceExt, api::PostParams};
use tokio::sync::watch;

use super::{
    client::{Client, LABEL},
    writer::{WRITE_TIMEOUT, host_name},
};
use crate::{
    api::{HubError, NAME, json::int32},
    engine::WatchScope,
};

/// On a Lease: which statuses its holder writes. A reader must not take one shard's life for another's.
const NAMESPACES: &str = "statusfold.io/namespaces";
const ROLLUPS: &str = "statusfold.io/rollups";

const LEASE_DURATION: Duration = Duration::from_secs(15);
/// How long after asking for a renewal a write may start. It then ends before the Lease can expire.
const MAY_WRITE_FOR: Duration = Duration::from_secs(LEASE_DURATION.as_secs() - WRITE_TIMEOUT.as_secs() - 1);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How long a leader that cannot read the hub leaves the Lease free for a standby.
const STANDBY_TAKES: Duration = Duration::from_secs(4);
/// How long such a leader then keeps the Lease, if no standby took it, before it offers it again.
const BLIND_TERM: Duration = Duration::from_secs(60);
const LEASE_CALL_TIMEOUT: Duration = Duration::from_secs(3);
/// For readers. It is twice the Lease's duration, since a reader's clock is not the leader's.
const HELD_FOR: SignedDuration = SignedDuration::from_secs(2 * LEASE_DURATION.as_secs() as i64);

pub struct Elector {
    client: Client,
    leases: Api<Lease>,
    name: String,
    identity: String,
    annotations: BTreeMap<String, String>,
    seen: Option<Seen>,
    /// Until when this process may start a write.
    pub write_deadline: watch::Sender<Option<Instant>>,
}

/// The Lease as last seen.
struct Seen {
    lease: Lease,
    /// When we first saw this version.
    since: Instant,
    /// False after a failed write, which may have landed all the same.
    is_certain: bool,
}

impl Elector {
    pub fn new(client: Client, namespace: &str, name: &str, scope: &WatchScope) -> Self {
        Self {
            leases: client.namespaced(namespace),
            client,
            name: name.to_owned(),
            identity: format!("{}_{}", host_name(), uuid::Uuid::new_v4()),
            annotations: BTreeMap::from([
                (NAMESPACES.to_owned(), scope.namespaces.join(",")),
                (ROLLUPS.to_owned(), scope.has_rollups.to_string()),
            ]),
            seen: None,
            write_deadline: watch::Sender::new(None),
        }
    }

    /// Returns only if the first attempt shows that this can never work, as without permission.
    pub async fn campaign(&mut self, is_blind: watch::Receiver<bool>) -> HubError {
        let mut gave_way_at: Option<Instant> = None;
        let mut is_first = true;
        let mut is_failing = false;
        loop {
            // A standby may see what we cannot. If none takes over, we lead again, to say that statuses are unverified.
            if *is_blind.borrow() && self.is_holder() && gave_way_at.is_none_or(|at| at.elapsed() > BLIND_TERM) {
                tracing::warn!("the hub cannot be read, so the Lease is offered to a standby");
                self.write_deadline.send_replace(None);
                self.release().await;
                gave_way_at = Some(Instant::now());
                tokio::time::sleep(STANDBY_TAKES).await;
            }
            let asked = Instant::now();
            match self.attempt().await {
                Ok(is_leader) => {
                    self.write_deadline.send_replace(is_leader.then(|| asked + MAY_WRITE_FOR));
                    is_failing = false;
                }
                Err(error) if error.code() == Some(409) => {}
                Err(error) if is_first && matches!(error.code(), Some(403 | 404)) => return error,
                Err(error) => {
                    if !is_failing {
                        tracing::warn!(%error, "cannot reach the Lease");
                    }
                    is_failing = true;
                }
            }
            is_first = false;
            tokio::time::sleep(if self.is_holder() { RENEW_EVERY } else { LOOK_EVERY }).await;
        }
    }

    /// Lets a standby take over at once.
    pub async fn release(&mut self) {
        // A renewal may have been cut off halfway, so the Lease is read again.
        if self.read().await.is_err() || !self.is_holder() {
            return;
        }
        let Some(Seen { mut lease, .. }) = self.seen.take() else { return };
        lease.spec.get_or_insert_default().holder_identity = Some(String::new());
        if let Err(error) = self.store(&lease).await {
            tracing::warn!(%error, "could not release the Lease; it will expire");
        }
    }

    fn is_holder(&self) -> bool {
        self.seen.as_ref().is_some_and(|seen| seen.is_certain && holder_of(&seen.lease) == self.identity)
    }

    /// Returns whether this process leads.
    async fn attempt(&mut self) -> Result<bool, HubError> {
        if !self.is_holder() {
            self.read().await?;
        }
        let is_renewal = self.is_holder();
        let mut lease = match &self.seen {
            Some(seen) if is_renewal || seen.is_free() => seen.lease.clone(),
            Some(_) => return Ok(false),
            None => {
                let labels = Some([(LABEL.to_owned(), NAME.to_owned())].into());
                Lease {
                    metadata: ObjectMeta { name: Some(self.name.clone()), labels, ..ObjectMeta::default() },
                    spec: None,
                }
            }
        };
        lease.metadata.annotations.get_or_insert_default().extend(self.annotations.clone());
        let before = lease.spec.take().unwrap_or_default();
        let now = Some(MicroTime(Timestamp::now()));
        lease.spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(int32(LEASE_DURATION.as_secs())),
            acquire_time: if is_renewal { before.acquire_time } else { now.clone() },
            renew_time: now,
            lease_transitions: Some(
                before.lease_transitions.map_or(0, |count| count.saturating_add(i32::from(!is_renewal))),
            ),
            ..LeaseSpec::default()
        });
        if let Some(seen) = &mut self.seen {
            seen.is_certain = false;
        }
        let lease = self.store(&lease).await?;
        self.seen = Some(Seen { lease, since: Instant::now(), is_certain: true });
        Ok(true)
    }

    async fn read(&mut self) -> Result<(), HubError> {
        let lease = self.client.typed(LEASE_CALL_TIMEOUT, self.leases.get_opt(&self.name)).await?;
        let since = match (&lease, &self.seen) {
            (Some(lease), Some(seen)) if lease.metadata.resource_version == seen.lease.metadata.resource_version => {
                seen.since
            }
            _ => Instant::now(),
        };
        self.seen = lease.map(|lease| Seen { lease, since, is_certain: true });
        Ok(())
    }

    async fn store(&self, lease: &Lease) -> Result<Lease, HubError> {
        let parameters = PostParams::default();
        if lease.metadata.resource_version.is_some() {
            self.client.typed(LEASE_CALL_TIMEOUT, self.leases.replace(&self.name, &parameters, lease)).await
        } else {
            self.client.typed(LEASE_CALL_TIMEOUT, self.leases.create(&parameters, lease)).await
        }
    }
}

impl Seen {
    fn is_free(&self) -> bool {
        let seconds = self.lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds);
        let duration = seconds.map_or(LEASE_DURATION, |seconds| Duration::from_secs(seconds.unsigned_abs().into()));
        holder_of(&self.lease).is_empty() || self.since.elapsed() > duration
    }
}

fn holder_of(lease: &Lease) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or_default()
}

/// Whether the Lease's holder writes the statuses in `namespace`. The empty namespace stands for the rollups.
pub fn covers(lease: &Lease, namespace: &str) -> bool {
    let annotation = |name: &str| lease.annotations().get(name).map_or("", String::as_str);
    if namespace.is_empty() {
        return annotation(ROLLUPS) != "false";
    }
    annotation(NAMESPACES).is_empty() || annotation(NAMESPACES).split(',').any(|covered| covered == namespace)
}

/// Whether the Lease has a holder that has renewed it lately.
pub fn is_held(lease: &Lease) -> bool {
    let renewed = lease.spec.as_ref().and_then(|spec| spec.renew_time.as_ref());
    let is_recent = renewed.is_some_and(|renewed| Timestamp::now().duration_since(renewed.0) < HELD_FOR);
    is_recent && !holder_of(lease).is_empty()
}
