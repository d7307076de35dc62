//! Objects and events that were recorded on real hubs, each with the verdict that the members' own objects bore out.
//!
//! The first line of a file says when it was taken, and what each application must be: ready, failed, waiting or, in
//! any other word, just not Ready.

use std::{collections::BTreeSet, fs, process::Command};

use statusfold::Snapshot;

use crate::support::*;

fn verdict(status: &Value) -> &'static str {
    match (condition_of(status, "Ready")["status"] == "True", status["summary"]["degraded"] == 0) {
        (true, _) => "ready",
        (false, true) => "waiting",
        (false, false) => "failed",
    }
}

pub struct Recording {
    name: String,
    pub case: Value,
    pub objects: Vec<Value>,
}

impl Recording {
    pub fn named(name: &str) -> Self {
        let content = fs::read_to_string(in_repository(&format!("tests/data/recordings/{name}.jsonl"))).unwrap();
        let mut lines = content.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        Self { name: name.to_owned(), case: lines.next().unwrap(), objects: lines.collect() }
    }

    fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for hub in ["argocd", "clusternet", "karmada", "kubefleet", "ocm"] {
            for file in fs::read_dir(in_repository(&format!("tests/data/recordings/{hub}"))).unwrap() {
                let path = file.unwrap().path();
                all.push(Self::named(&format!("{hub}/{}", path.file_stem().unwrap().display())));
            }
        }
        all
    }

    fn wanted(&self) -> impl Iterator<Item = (&String, &str)> {
        self.case["want"].as_object().unwrap().iter().map(|(name, wanted)| (name, text(wanted)))
    }

    /// Each status by its object's name.
    fn fold<'a>(&self, objects: impl IntoIterator<Item = &'a Value>) -> Value {
        let mut snapshot = Snapshot::new(text(&self.case["at"]).parse().unwrap());
        for object in objects {
            snapshot.add(&object.to_string()).unwrap();
        }
        let folded = snapshot.fold().into_iter();
        folded.map(|object| (text(&object["metadata"]["name"]).to_owned(), object["status"].clone())).collect()
    }

    pub fn change(&mut self, kind: &str, name: &str, patch: Value) {
        let is_named =
            |object: &&mut Value| object["kind"] == kind && text(&object["metadata"]["name"]).starts_with(name);
        let mut changed = 0;
        for object in self.objects.iter_mut().filter(is_named) {
            *object = merged(object.clone(), patch.clone());
            changed += 1;
        }
        assert!(changed > 0, "{} has no {kind} {name}", self.name);
    }

    pub fn status_of(&self, name: &str) -> String {
        self.fold(&self.objects)[name].to_string()
    }

    pub fn verdict_of(&self, name: &str) -> &'static str {
        verdict(&self.fold(&self.objects)[name])
    }
}

#[test]
fn every_recorded_situation_gets_its_verdict() {
    for recording in Recording::all() {
        let folded = recording.fold(&recording.objects);
        for (name, wanted) in recording.wanted() {
            let status = &folded[name];
            assert!(status.is_object(), "{} has no {name}", recording.name);
            match wanted {
                "ready" | "failed" | "waiting" => assert_eq!(verdict(status), wanted, "{}", recording.name),
                _ => assert_ne!(verdict(status), "ready", "{}", recording.name),
            }
            assert!(status.to_string().contains(text(&recording.case["says"])), "{}", recording.name);
        }
    }
}

#[test]
fn losing_or_damaging_one_object_turns_only_the_listed_recordings_green() {
    let mut turned = BTreeSet::new();
    for recording in Recording::all() {
        let not_ready: Vec<&String> =
            recording.wanted().filter(|(_, wanted)| *wanted != "ready").map(|(name, _)| name).collect();
        for (at, object) in recording.objects.iter().enumerate().filter(|_| !not_ready.is_empty()) {
            let others = [&recording.objects[..at], &recording.objects[at + 1..]];
            let damaged = |field: &str| (!object[field].is_null()).then(|| merged(object.clone(), json!({field: "?"})));
            // The hub still has the kind.
            let unrelated = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": {"name": "other", "namespace": "other"}});
            let mut changes = vec![("lost", unrelated)];
            changes.extend(["spec", "status"].into_iter().filter_map(|field| Some((field, damaged(field)?))));
            for (change, replacement) in changes {
                let folded = recording.fold(others.into_iter().flatten().chain([&replacement]));
                if not_ready.iter().any(|name| !folded[name].is_null() && verdict(&folded[name]) == "ready") {
                    turned.insert(format!("{} {} {change}", recording.name, text(&object["kind"])));
                }
            }
        }
    }
    let listed = fs::read_to_string(in_repository("tests/data/recordings/turns-green.txt")).unwrap();
    let listed = listed.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect();

    assert_eq!(turned, listed);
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
