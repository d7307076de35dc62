//! Objects and events that were recorded on real hubs, each with the verdict that the members' own objects bore out.
//!
//! The first line of a file says when it was taken, and what each application must be: ready, failed, waiting or, in
//! any other word, just not Ready.

use std::{fs, process::Command};

use statusfold::Snapshot;

use crate::support::*;

fn verdict(status: &Value) -> &'static str {
    match (condition_of(status, "Ready")["status"] == "True", status["summary"]["degraded"] == 0) {
        (true, _) => "ready",
        (false, true) => "waiting",
        (false, false) => "failed",
    }
}

#[test]
fn every_recorded_situation_gets_its_verdict() {
    for hub in ["clusternet", "karmada", "kubefleet", "ocm"] {
        for file in fs::read_dir(in_repository(&format!("tests/data/recordings/{hub}"))).unwrap() {
            let path = file.unwrap().path();
            let content = fs::read_to_string(&path).unwrap();
            let case: Value = serde_json::from_str(content.lines().next().unwrap()).unwrap();
            let mut snapshot = Snapshot::new(text(&case["at"]).parse().unwrap());
            content.lines().skip(1).for_each(|object| snapshot.add(object).unwrap());
            let folded = snapshot.fold();
            for (name, wanted) in case["want"].as_object().unwrap() {
                let status = &folded.iter().find(|object| object["metadata"]["name"] == **name).unwrap()["status"];
                match text(wanted) {
                    "ready" | "failed" | "waiting" => assert_eq!(verdict(status), wanted, "{path:?}"),
                    _ => assert_ne!(verdict(status), "ready", "{path:?}"),
                }
                assert!(status.to_string().contains(text(&case["says"])), "{path:?}");
            }
        }
    }
}

#[test]
fn saved_events_and_maestros_items_are_folded() {
    let folder = tempfile::tempdir().unwrap();
    for (file, spec, reasons) in [
        ("maestro-steady-graw", json!({"workName": "graw"}), ["", ""]),
        ("maestro-failed-in-c2", json!({"workName": "gdocs"}), ["", "ProgressDeadlineExceeded"]),
        ("maestro-agent-stopped-new-spec", json!({"workName": "graw"}), ["", "AwaitingReport"]),
        ("maestro-delete-pending-agent-stopped", json!({"workName": "graw"}), ["", "Terminating"]),
        ("mqtt-steady-mdocs", json!({"selector": {"matchLabels": {"app": "mdocs"}}}), ["", ""]),
    ] {
        let rollup = merged(merged(rollup("CloudEvents"), json!({"spec": {"selector": null}})), json!({"spec": spec}));
        let mut command = Command::new(STATUSFOLD);
        command.args([
            "fold",
            "-o",
            "json",
            "-f",
            &in_repository(&format!("tests/data/recordings/cloudevents/{file}.json")),
        ]);
        let (_, said, error) =
            outcome(command.arg(write_file(folder.path(), "rollup.json", rollup.to_string())).output().unwrap());
        let folded: Value = serde_json::from_str(&said).expect(&error);
        let rows = items(&folded["items"][0]["status"]["aggregatedStatuses"][0]["feedStatusDetails"]);
        assert_eq!(rows.iter().map(|row| text(&row["reason"])).collect::<Vec<_>>(), reasons, "{file}: {said}");
    }
}
