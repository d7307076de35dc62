//! The rules for Kubernetes' own kinds, and for Helm releases.

mod check;
mod pod;
mod replicas;

use serde_json::Value;

use self::check::{Checked, fail_if};
use super::facts::Facts;
use crate::{
    api::{Reason, json::Json, status::Health},
    report::{Kind, Verdict},
};

pub fn needs_status(kind: Kind, spec: &Value) -> bool {
    match kind {
        Kind::Service => spec["type"] == "LoadBalancer",
        Kind::CronJob | Kind::Namespace | Kind::Plain | Kind::Custom => false,
        _ => true,
    }
}

/// A check is skipped where its field was not reported, so Healthy stands only after `Facts::unless_unverifiable`.
pub fn judge(kind: Kind, facts: &Facts) -> Verdict {
    let checked = match kind {
        Kind::Deployment => replicas::deployment(facts),
        Kind::StatefulSet => replicas::stateful_set(facts),
        Kind::ReplicaSet => replicas::replica_set(facts),
        Kind::DaemonSet => replicas::daemon_set(facts),
        Kind::Pod => pod::pod(facts),
        Kind::Job => job(facts),
        Kind::Service if !needs_status(kind, facts.spec) => Ok(()),
        Kind::Service | Kind::Ingress => no_error(facts).and_then(|()| load_balancer(facts)),
        Kind::Claim | Kind::Volume => no_error(facts).and_then(|()| storage(facts)),
        Kind::Autoscaler => autoscaler(facts),
        Kind::DisruptionBudget => disruption_budget(facts),
        Kind::ApiService => api_service(facts),
        Kind::Definition => definition(facts),
        Kind::Namespace => fail_if(facts.status["phase"] == "Terminating", Verdict::terminating),
        Kind::HelmChart => helm_release(facts),
        Kind::CronJob => cron_job(facts),
        Kind::Plain | Kind::Custom => Ok(()),
    };
    checked.err().unwrap_or_else(Verdict::healthy)
}

fn job(facts: &Facts) -> Checked {
    let failed = facts.status.condition("Failed");
    fail_if(failed.is_true(), || Verdict::degraded(Reason::JobFailed, failed.explanation()))?;
    if facts.needed_condition("Complete", "status").is_none_or(Json::is_true) {
        return Ok(());
    }
    fail_if(facts.status.condition("Suspended").is_true(), || Verdict::paused("is suspended"))?;
    let counts = ["active", "succeeded", "failed"]
        .into_iter()
        .filter_map(|name| Some(format!(", {} {name}", facts.count(name)?)));
    let blind_spot =
        (!facts.is_reported("failed")).then_some("; to see a failure, add the rules that `statusfold feedback` prints");
    Err(Verdict::progressing(
        Reason::JobRunning,
        format!("not complete{}{}", counts.collect::<String>(), blind_spot.unwrap_or_default()),
    ))
}

/// A failed run shows in the reason, but stays Healthy, so that it does not block the release that fixes it.
fn cron_job(facts: &Facts) -> Checked {
    let Some(scheduled) = facts.status["lastScheduleTime"].time() else { return Ok(()) };
    let is_running = !facts.status["active"].items().is_empty();
    if is_running {
        return Ok(());
    }
    let has_succeeded = facts.status["lastSuccessfulTime"].time().is_some_and(|succeeded| succeeded >= scheduled);
    fail_if(!has_succeeded && !facts.is_partial(), || {
        Verdict::new(Health::Healthy, Reason::LastRunFailed, "its last run did not succeed")
    })
}

/// Such as `LoadBalancerPortsError` and `ControllerResizeError`.
fn no_error(facts: &Facts) -> Checked {
    let mut conditions = facts.status["conditions"].items().iter();
    match conditions.find(|condition| condition["type"].text().ends_with("Error") && condition.is_true()) {
        Some(error) => {
            Err(Verdict::degraded(Reason::StatusFailed, format!("{}: {}", error["type"].text(), error.explanation())))
        }
        None => Ok(()),
    }
}

fn load_balancer(facts: &Facts) -> Checked {
    let has_none = facts.needed("loadBalancer").is_some_and(|balancer| balancer["ingress"].items().is_empty());
    fail_if(has_none, || Verdict::progressing(Reason::AwaitingAddress, "the load balancer has no address yet"))
}

fn storage(facts: &Facts) -> Checked {
    match facts.needed("phase").map(Json::text) {
        None | Some("Bound" | "Available") => Ok(()),
        Some(phase @ ("Lost" | "Failed")) => {
            Err(Verdict::degraded(Reason::VolumeLost, format!("its phase is {phase}")))
        }
        Some(phase) => Err(Verdict::progressing(Reason::VolumeUnbound, format!("not bound; its phase is {phase:?}"))),
    }
}

fn autoscaler(facts: &Facts) -> Checked {
    // autoscaling/v1 keeps its conditions in an annotation, which only a saved object has.
    let annotation = facts.metadata["annotations"]["autoscaling.alpha.kubernetes.io/conditions"].text();
    let annotated: Value = serde_json::from_str(annotation).unwrap_or_default();
    let conditions = [&facts.status["conditions"], &annotated].map(Json::items).concat();
    if let Some(failing) = conditions
        .iter()
        .find(|c| ["Failed", "Invalid", "Ambiguous"].iter().any(|word| c["reason"].text().starts_with(word)))
    {
        // New pods have no metrics yet, so this must not abort a release.
        return Err(Verdict::degraded(Reason::AutoscalerFailing, failing.explanation()).never_stalling());
    }
    // An autoscaler with no metrics is still AbleToScale, so ScalingActive's reason must have been reported too.
    facts.needed_condition("ScalingActive", "reason");
    if facts.needed_condition("AbleToScale", "status").is_none() {
        return Ok(());
    }
    let is_able = conditions
        .iter()
        .any(|c| c.is_true() && ["AbleToScale", "ScalingActive", "ScalingLimited"].contains(&c["type"].text()));
    let is_working_unseen = conditions.is_empty() && facts.count("desiredReplicas").is_some_and(|count| count > 0);
    fail_if(!is_able && !is_working_unseen, || {
        Verdict::progressing(Reason::AwaitingAutoscaler, "not able to scale yet")
    })
}

fn disruption_budget(facts: &Facts) -> Checked {
    let Some(allowed) = facts.needed_condition("DisruptionAllowed", "status") else { return Ok(()) };
    // Only the reason tells a budget that is used up from one that is broken.
    if allowed.is_false() && facts.needed_condition("DisruptionAllowed", "reason").is_none() {
        return Ok(());
    }
    let conditions = facts.status["conditions"].items();
    match conditions.iter().find(|c| c.is_false() && c["reason"] != "InsufficientPods") {
        // It cannot sync while the pods of a deleted ReplicaSet stop, so this must not abort a release.
        Some(failing) => Err(Verdict::degraded(Reason::BudgetFailing, failing.explanation()).never_stalling()),
        None => fail_if(conditions.is_empty() && facts.count("observedGeneration").unwrap_or(0) == 0, || {
            Verdict::progressing(Reason::AwaitingStatus, "not evaluated yet")
        }),
    }
}

fn api_service(facts: &Facts) -> Checked {
    let Some(available) = facts.needed_condition("Available", "status") else { return Ok(()) };
    fail_if(!available.is_true(), || {
        Verdict::progressing(Reason::NotAvailable, format!("not available: {}", available.explanation()))
    })
}

fn definition(facts: &Facts) -> Checked {
    let names = facts.status.condition("NamesAccepted");
    let schema = facts.status.condition("NonStructuralSchema");
    fail_if(facts.status.condition("Terminating").is_true(), Verdict::terminating)?;
    fail_if(names.is_false(), || Verdict::degraded(Reason::DefinitionRefused, names.explanation()))?;
    fail_if(schema.is_true(), || Verdict::degraded(Reason::DefinitionRefused, schema.explanation()))?;
    let Some(established) = facts.needed_condition("Established", "status") else { return Ok(()) };
    fail_if(established.is_false() && established["reason"] != "Installing", || {
        Verdict::degraded(Reason::DefinitionRefused, established.explanation())
    })?;
    fail_if(!established.is_true(), || Verdict::progressing(Reason::NotEstablished, "not established yet"))
}

fn helm_release(facts: &Facts) -> Checked {
    let description = facts.status["description"].text();
    match facts.status["phase"].text() {
        "deployed" => Ok(()),
        "failed" => Err(Verdict::degraded(Reason::ReleaseFailed, format!("the release failed: {description}"))),
        "unknown" => Err(Verdict::unknown(
            Reason::ReleaseUnknown,
            format!("Helm cannot tell the release's state: {description}"),
        )),
        phase => Err(Verdict::progressing(Reason::ReleasePending, format!("the release's phase is {phase:?}"))),
    }
}
