//! What the tests share.

use std::{
    path::{Path, PathBuf},
    process::Output,
};

pub use serde_json::{Value, json};
pub use testbed::{
    Controller, Hub, Status,
    clusternet::{Clusternet, Trouble},
    objects::*,
    until,
};

pub const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");
pub const SHOP: &str = "/apis/apps.clusternet.io/v1alpha1/namespaces/default/subscriptions/shop";
pub const GATE: &str = "/apis/statusfold.io/v1alpha1/namespaces/default/statusgates/shop";
pub const ROLLUP: &str = "/apis/statusfold.io/v1alpha1/statusrollups/shop";

pub fn in_repository(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}

/// Exit code, standard output and standard error.
pub fn outcome(output: Output) -> (i32, String, String) {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

pub fn statusfold(hub: &Hub, arguments: &str) -> (i32, String, String) {
    outcome(hub.run(STATUSFOLD, &arguments.split(' ').collect::<Vec<_>>()))
}

/// Runs a command that we have offered in a shell that knows no hub, and returns what it prints. It must succeed.
#[track_caller]
pub fn paste(command: &str) -> String {
    let kubectl = testbed::programs::required("kubectl");
    let folders = [Path::new(STATUSFOLD), &kubectl].map(|program| program.parent().unwrap().to_owned());
    let home = tempfile::tempdir().unwrap();
    let mut shell = std::process::Command::new("/bin/sh");
    shell
        .args(["-c", command])
        .env_clear()
        .env("PATH", std::env::join_paths(folders).unwrap())
        .env("HOME", home.path());
    let (code, said, error) = outcome(shell.output().unwrap());
    assert_eq!(code, 0, "{command}: {said}{error}");
    said
}

pub fn extended_hub() -> Hub {
    let hub = Hub::start();
    assert_eq!(statusfold(&hub, "crds install").0, 0);
    // The server takes a moment to serve a changed schema.
    let probe = subscription("probe", &[]);
    hub.create(&probe);
    until(json!(-1), || hub.get(&path_of(&probe))["status"]["observedGeneration"].clone());
    hub.delete(&path_of(&probe));
    hub
}

pub fn controller(hub: &Hub, flags: &[&str]) -> Controller {
    Controller::start(STATUSFOLD, &hub.kubeconfig("controller"), flags)
}

/// The Subscription `shop` for the Deployment `web:1`, on clusters whose heartbeats never run out.
pub fn shop(hub: &Hub, clusters: &[&str]) -> Clusternet {
    let fleet = Clusternet::start(hub, clusters, 3600);
    fleet.subscribe("shop", &[deployment("web:1", 3)]);
    fleet
}

pub fn condition_of<'a>(status: &'a Value, name: &str) -> &'a Value {
    items(&status["conditions"]).iter().find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}

/// Such as "Reconciling 1/2", or "unseen" while the status is for another generation.
pub fn state(hub: &Hub, path: &str) -> String {
    let object = hub.get(path);
    let status = &object["status"];
    if status["observedGeneration"] != object["metadata"]["generation"] {
        return "unseen".into();
    }
    let states: Vec<&str> = ["Ready", "Reconciling", "Stalled"]
        .into_iter()
        .filter(|name| condition_of(status, name)["status"] == "True")
        .collect();
    format!("{} {}", states.join(" and "), text(&status["summary"]["ready"]))
}

/// The reason of each row of the first feed; empty for a Healthy one.
pub fn reasons(hub: &Hub, path: &str) -> Vec<String> {
    items(&hub.get(path)["status"]["aggregatedStatuses"][0]["feedStatusDetails"])
        .iter()
        .map(|row| text(&row["reason"]).to_owned())
        .collect()
}

pub fn source_status(hub: &Hub, template: &Value) -> Value {
    hub.get(&path_of(&manifest(template)))["template"]["status"].clone()
}

/// Waits until the controller has looked at a Manifest and found nothing to write, and nothing is queued.
pub fn until_idle(controller: &Controller) {
    let has_looked = || controller.metric("writes_skipped_total", &["Manifest"]) > 0.0;
    until(true, || has_looked() && controller.metric("queue_depth", &[]) == 0.0);
}

pub fn write_file(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), content).unwrap();
    folder.join(name)
}
