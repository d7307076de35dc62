//! A bare Pod.

use serde_json::Value;

use super::check::{Checked, fail_if};
use crate::{
    api::{Reason, json::Json},
    health::{
        facts::Facts,
        pods::{is_start_error, restarts_for_ever},
    },
    report::Verdict,
};

pub fn pod(facts: &Facts) -> Checked {
    let status = facts.status;
    let runs_for_ever = restarts_for_ever(facts.spec);
    let containers =
        || ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|list| status[list].items());
    let Some(phase) = facts.needed("phase").map(Json::text) else { return Ok(()) };
    if phase == "Succeeded" {
        return Ok(());
    }
    fail_if(phase == "Failed", || {
        let exits =
            containers().map(|container| &container["state"]["terminated"]).filter(|exit| exit["exitCode"] != 0);
        let cause = std::iter::once(status).chain(exits).map(Json::explanation).find(|text| !text.is_empty());
        Verdict::degraded(Reason::PodFailed, format!("failed: {}", cause.unwrap_or("no cause given")))
    })?;
    if let Some(waiting) =
        containers().map(|container| &container["state"]["waiting"]).find(|waiting| runs_for_ever && is_stuck(waiting))
    {
        return Err(Verdict::degraded(
            Reason::ContainerFailing,
            format!("{}: {}", waiting["reason"].text(), waiting["message"].text()),
        ));
    }
    let scheduled = status.condition("PodScheduled");
    fail_if(scheduled["reason"] == "Unschedulable", || {
        Verdict::degraded(Reason::Unschedulable, scheduled.explanation())
    })?;
    fail_if(phase != "Running" || !runs_for_ever, || {
        Verdict::progressing(Reason::PodPending, format!("its phase is {phase:?}"))
    })?;
    if facts.needed_condition("Ready", "status").is_none_or(Json::is_true) {
        return Ok(());
    }
    let has_restarted = containers().any(|container| container["lastState"]["terminated"].is_object());
    fail_if(has_restarted, || Verdict::degraded(Reason::ContainerFailing, "not ready after a restart"))?;
    Err(Verdict::progressing(Reason::PodPending, "running, but not ready"))
}

fn is_stuck(waiting: &Value) -> bool {
    let reason = waiting["reason"].text();
    is_start_error(reason) || reason.ends_with("BackOff")
}
