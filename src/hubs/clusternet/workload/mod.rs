//! Rows → the status of the source workload, such that `kubectl rollout status`, kstatus and
//! Argo CD read it as finished exactly when the feed is Healthy.

mod batch;
mod copies;
mod custom;
mod others;
mod replicas;

use serde_json::{Value, json};

use self::copies::Copies;
pub use self::copies::{Input, Placement};
use crate::report::{Kind, Sent};

/// Whether the fold gives this workload a status. A write makes Clusternet render again, so none is made for nothing.
pub fn has_status(template: &Sent) -> bool {
    match template.kind {
        Kind::Service => template.body()["spec"]["type"] == "LoadBalancer",
        Kind::ApiService | Kind::Definition | Kind::Namespace | Kind::HelmChart | Kind::Plain => false,
        _ => true,
    }
}

/// The status to write, unless the stored one already says the same.
pub fn next_status(input: &Input) -> Option<Value> {
    let copies = Copies::new(input);
    // The write itself raises the Manifest's generation.
    let next = render(&copies, input.generation.saturating_add(1))?;
    (render(&copies, input.generation).as_ref() != Some(input.stored)).then_some(next)
}

/// The status as it should read on a Manifest of this generation.
fn render(copies: &Copies, generation: i64) -> Option<Value> {
    let mut status = match copies.input.template.kind {
        Kind::Deployment => replicas::deployment(copies, generation),
        Kind::StatefulSet => replicas::stateful_set(copies, generation),
        Kind::ReplicaSet => replicas::replica_set(copies, generation),
        Kind::DaemonSet => replicas::daemon_set(copies, generation),
        Kind::Job => batch::job(copies),
        Kind::CronJob => batch::cron_job(copies),
        Kind::Service | Kind::Ingress => others::load_balancer(copies),
        Kind::Claim | Kind::Volume => others::storage(copies),
        Kind::Pod => others::pod(copies),
        Kind::DisruptionBudget => others::disruption_budget(copies, generation),
        Kind::Autoscaler => others::autoscaler(copies, generation),
        Kind::Custom => custom::least_healthy(copies, generation)?,
        Kind::ApiService | Kind::Definition | Kind::Namespace | Kind::HelmChart | Kind::Plain => return None,
    };
    status.as_object_mut()?.retain(|_, value| !value.is_null());
    let says_nothing = copies.input.stored.is_null() && [json!({}), json!({"loadBalancer": {}})].contains(&status);
    (!says_nothing).then_some(status)
}
