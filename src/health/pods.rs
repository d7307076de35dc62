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
    if scheduled.is_false() {
        // An autoscaler may be at work.
        return Some(Verdict::progressing(
            Reason::Unschedulable,
            format!("Unschedulable: {}", scheduled.explanation()),
        ));
    }
    let of_list = |list: &str, role: Role| {
        status[list].items().iter().filter_map(move |container| of_container(container, role, pod))
    };
    of_list("initContainerStatuses", Role::Init).chain(of_list("containerStatuses", Role::Main)).max()
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Init,
    Main,
}

fn of_container(container: &Value, role: Role, pod: &Value) -> Option<Verdict> {
    let state = &container["state"];
    let has_finished = state["terminated"]["exitCode"] == 0 && container["restartCount"] == 0;
    if container["ready"] == true || has_finished {
        return None;
    }
    let name = match role {
        Role::Init => format!("init container {}", container["name"].text()),
        Role::Main => format!("container {}", container["name"].text()),
    };
    let waiting = state["waiting"]["reason"].text();
    let words = state["waiting"]["message"].text();
    let degraded =
        |reason: &str, text: String| Some(Verdict::degraded(Reason::parse(reason), format!("{reason}: {name} {text}")));
    // The kubelet goes back and forth between the two.
    if ["ErrImagePull", "ImagePullBackOff"].contains(&waiting) {
        let detail = words.split_once("ErrImagePull: ").map_or(words, |(_, detail)| detail);
        return degraded("ImagePullBackOff", format!("cannot pull {}: {detail}", container["image"].text()));
    }
    if is_start_error(waiting) {
        return degraded(waiting, format!("cannot start: {words}"));
    }
    let exit = [&state["terminated"], &container["lastState"]["terminated"]].into_iter().find(|exit| exit.is_object());
    let how = exit.map_or("keeps ending".to_owned(), |exit| {
        format!("ended with code {} ({})", exit["exitCode"], exit["reason"].text())
    });
    let is_looping = container["restartCount"].as_i64().unwrap_or(0) > RESTARTS_FORGIVEN;
    // A Job counts its own failures, and says when they are too many.
    if is_looping && restarts_for_ever(&pod["spec"]) && !state["running"].is_object() {
        degraded("CrashLoopBackOff", how)
    } else if exit.is_some() || waiting == "CrashLoopBackOff" {
        Some(Verdict::progressing(Reason::ContainerFailing, format!("{name} {how}")))
    } else if state["running"].is_object() && role == Role::Main {
        Some(Verdict::progressing(Reason::PodPending, format!("{name} runs, but does not pass its readiness probe")))
    } else {
        None
    }
}

/// Whether the reason for which a container waits says that it could not be started.
pub(super) fn is_start_error(reason: &str) -> bool {
    reason.starts_with("Err") || reason.ends_with("Error") || reason == "InvalidImageName"
}

/// A spec as it was sent lacks the server's default, which is `Always`.
pub(super) fn restarts_for_ever(spec: &Value) -> bool {
    spec["restartPolicy"].as_str().is_none_or(|policy| policy == "Always")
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
