//! Why a workload's pods do not run. Messages leave out the pods' names, so that equal causes stay equal.

use serde_json::Value;

use crate::{
    api::{Reason, json::Json},
    report::Verdict,
};

/// A container may crash once while what it needs is still starting.
const RESTARTS_FORGIVEN: i64 = 1;

/// The worst cause among pods of the current revision.
pub fn cause(pods: &[Value]) -> Option<Verdict> {
    pods.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).filter_map(of_pod).max()
}

fn of_pod(pod: &Value) -> Option<Verdict> {
    let status = &pod["status"];
    if status["phase"] == "Succeeded" || status.condition("Ready").is_true() {
        return None;
    }
    let scheduled = status.condition("PodScheduled");
    if scheduled.is_denied() {
        // An autoscaler may be at work.
        return Some(Verdict::progressing(
            Reason::Unschedulable,
            format!("Unschedulable: {}", scheduled.explanation()),
        ));
    }
    let named = |list: &str, what: &'static str| status[list].items().iter().map(move |container| (what, container));
    let containers = named("initContainerStatuses", "init container").chain(named("containerStatuses", "container"));
    containers
        .filter_map(|(what, container)| of_container(&format!("{what} {}", container["name"].text()), container, pod))
        .max()
}

fn of_container(name: &str, container: &Value, pod: &Value) -> Option<Verdict> {
    let state = &container["state"];
    if container["ready"] == true || state["terminated"]["exitCode"] == 0 && container["restartCount"] == 0 {
        return None;
    }
    let waiting = state["waiting"]["reason"].text();
    let words = state["waiting"]["message"].text();
    let verdict = |new: fn(Reason, String) -> Verdict, reason: &str, text: String| {
        Some(new(Reason::parse(reason), format!("{reason}: {name} {text}")))
    };
    // The kubelet goes back and forth between the two.
    if ["ErrImagePull", "ImagePullBackOff"].contains(&waiting) {
        let detail = words.split_once("ErrImagePull: ").map_or(words, |(_, detail)| detail);
        return verdict(
            Verdict::degraded,
            "ImagePullBackOff",
            format!("cannot pull {}: {detail}", container["image"].text()),
        );
    }
    if waiting.starts_with("Err") || waiting.ends_with("Error") || waiting == "InvalidImageName" {
        return verdict(Verdict::degraded, waiting, format!("cannot start: {words}"));
    }
    let exit = [&state["terminated"], &container["lastState"]["terminated"]].into_iter().find(|exit| exit.is_object());
    let how = exit.map_or("keeps ending".to_owned(), |exit| {
        format!("ended with code {} ({})", exit["exitCode"], exit["reason"].text())
    });
    let is_looping = container["restartCount"].as_i64().unwrap_or(0) > RESTARTS_FORGIVEN;
    // A Job counts its own failures, and says when they are too many.
    let restarts_for_ever = pod["spec"]["restartPolicy"].as_str().is_none_or(|policy| policy == "Always");
    if is_looping && restarts_for_ever && !state["running"].is_object() {
        verdict(Verdict::degraded, "CrashLoopBackOff", how)
    } else if exit.is_some() || waiting == "CrashLoopBackOff" {
        Some(Verdict::progressing(Reason::ContainerFailing, format!("{name} {how}")))
    } else if state["running"].is_object() && name.starts_with("container") {
        Some(Verdict::progressing(Reason::PodPending, format!("{name} runs, but does not pass its readiness probe")))
    } else {
        None
    }
}

#[test]
fn each_state_of_a_container_has_its_cause() {
    use serde_json::json;

    let crashed = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
    let waiting = |reason: &str| json!({"waiting": {"reason": reason, "message": "no such key"}});
    for (list, state, restarts, expected) in [
        ("containerStatuses", waiting("ContainerCreating"), 0, None),
        (
            "containerStatuses",
            waiting("CreateContainerConfigError"),
            0,
            Some("Degraded CreateContainerConfigError: container main cannot start: no such key"),
        ),
        (
            "containerStatuses",
            waiting("CrashLoopBackOff"),
            1,
            Some("Progressing container main ended with code 137 (OOMKilled)"),
        ),
        (
            "initContainerStatuses",
            waiting("CrashLoopBackOff"),
            2,
            Some("Degraded CrashLoopBackOff: init container main ended with code 137 (OOMKilled)"),
        ),
        (
            "containerStatuses",
            json!({"running": {}}),
            0,
            Some("Progressing container main runs, but does not pass its readiness probe"),
        ),
    ] {
        let last = if restarts > 0 { &crashed } else { &Value::Null };
        let pod =
            json!({"status": {list: [{"name": "main", "state": state, "lastState": last, "restartCount": restarts}]}});
        assert_eq!(cause(&[pod]).map(|found| format!("{} {}", found.health, found.message)).as_deref(), expected);
    }
}
