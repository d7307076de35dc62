//! Whether the controller that wrote a stored status is still there, by its Lease.

use k8s_openapi::api::coordination::v1::Lease;

use super::output;
use crate::{
    api::HubError,
    engine::Picture,
    runtime::{
        client::Client,
        leader::{covers, is_held},
    },
};

const FROZEN: &str = "no leader holds statusfold's Lease, so the stored status may be frozen";

pub enum Writers {
    All(Vec<Lease>),
    /// Only the Leases in the namespace `statusfold`. A shard may have its Lease elsewhere.
    InOurNamespace(Vec<Lease>),
    /// The caller may read no Lease.
    Unseen,
    /// The caller may read them, and the read failed.
    Unreadable(HubError),
}

#[derive(Debug, PartialEq)]
enum Writer {
    Alive,
    Gone,
    /// It runs with no election, or has never run.
    WithoutLease,
    Unseen,
}

impl Writers {
    pub async fn of(client: &Client) -> Self {
        match client.list_ours().await {
            Ok(leases) => Self::All(leases),
            Err(error) if !error.is_forbidden() => Self::Unreadable(error),
            Err(_) => match client.leases_in_our_namespace().await {
                Ok(leases) => Self::InOurNamespace(leases),
                Err(error) if error.is_forbidden() => Self::Unseen,
                Err(error) => Self::Unreadable(error),
            },
        }
    }

    /// Takes Ready away from a stored status whose controller is gone.
    pub fn check(&self, picture: &mut Picture) {
        if let Self::Unreadable(error) = self {
            picture.distrust(&format!(
                "the stored status may be frozen, since statusfold's Lease cannot be read ({error})"
            ));
        } else if self.writer_in(&picture.target.key().namespace) == Writer::Gone {
            picture.distrust(FROZEN);
        }
    }

    pub fn warn_if_frozen(&self, namespace: &str) {
        match self.writer_in(namespace) {
            Writer::Gone => output::note(&format!(
                "{FROZEN}. If the controller runs with no election, delete the Lease that it left; else check it, and this machine's clock"
            )),
            Writer::WithoutLease => output::note(FROZEN),
            Writer::Alive | Writer::Unseen => {}
        }
    }

    fn writer_in(&self, namespace: &str) -> Writer {
        let (Self::All(leases) | Self::InOurNamespace(leases)) = self else { return Writer::Unseen };
        let covering: Vec<&Lease> = leases.iter().filter(|lease| covers(lease, namespace)).collect();
        if covering.iter().any(|lease| is_held(lease)) {
            Writer::Alive
        } else if leases.is_empty() {
            Writer::WithoutLease
        } else if covering.is_empty() && matches!(self, Self::InOurNamespace(_)) {
            Writer::Unseen
        } else {
            Writer::Gone
        }
    }
}
