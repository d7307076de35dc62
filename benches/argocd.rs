//! `cargo bench --bench argocd [-- SETS APPLICATIONS]`: gated ApplicationSets, each Application a copy of a recorded one.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use testbed::{Controller, Hub, Status, load::in_parallel, objects::*, until_within};

const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");
const PATIENCE: Duration = Duration::from_mins(20);
const API: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd";

fn recorded(kind: &str) -> Value {
    let lines = include_str!("../tests/data/recordings/argocd/healthy.jsonl").lines();
    let mut objects = lines.filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let object = objects.find(|object| object["kind"] == kind).expect("a recorded object");
    merged(object, json!({"metadata": {"uid": null, "resourceVersion": null, "managedFields": null}}))
}

fn main() {
    let mut sizes = std::env::args().filter_map(|argument| argument.parse::<usize>().ok());
    let sets = sizes.next().unwrap_or(100);
    let each = sizes.next().unwrap_or(100);
    let hub = Hub::start();
    assert!(hub.run(STATUSFOLD, &["crds", "install"]).status.success());

    let set = recorded("ApplicationSet");
    let application = recorded("Application");
    hub.serve_kind_of(&set, Status::Inline);
    hub.serve_kind_of(&application, Status::Inline);
    let revision = text(&application["status"]["sync"]["revision"]);
    let mut gates = Vec::new();
    for number in 0..sets {
        let set =
            merged(set.clone(), json!({"metadata": {"name": format!("set-{number}")}, "status": {"resources": null}}));
        gates.push(path_of(&hub.create(&gate(&set, revision))));
        hub.send("POST", &format!("{API}/applicationsets"), &set);
    }
    in_parallel(sets * each, |at| {
        let owner = merged(
            application["metadata"]["ownerReferences"][0].clone(),
            json!({"name": format!("set-{}", at / each)}),
        );
        let place = json!({"destination": {"server": format!("https://edge-{}.example", at % each)}});
        let metadata = json!({"name": format!("app-{at}"), "ownerReferences": [owner]});
        let status = json!({"reconciledAt": Timestamp::now(), "sync": {"comparedTo": place}});
        let own = json!({"metadata": metadata, "spec": place, "status": status});
        hub.send("POST", &format!("{API}/applications"), &merged(application.clone(), own));
    });

    let started = Instant::now();
    let controller = Controller::start_within(PATIENCE, STATUSFOLD, &hub.kubeconfig("controller"), &[]);
    let healthy = |gate: &str| hub.get(gate)["status"]["summary"]["healthy"].clone();
    for gate in &gates {
        until_within(PATIENCE, json!(each), || healthy(gate));
    }
    println!(
        "{sets} sets of {each}: cold start {:.1} s, {:.2} CPU s, peak {:.1} MiB",
        started.elapsed().as_secs_f64(),
        controller.cpu_seconds().unwrap_or(f64::NAN),
        controller.memory("VmHWM").unwrap_or(f64::NAN)
    );

    for arguments in [&["status", "appset/set-0", "-n", "argocd"][..], &["status", "-A", "--discover"]] {
        let started = Instant::now();
        assert!(hub.run(STATUSFOLD, arguments).status.success());
        println!("{}: {:.2} s", arguments.join(" "), started.elapsed().as_secs_f64());
    }

    let writes_before = hub.writes("statusgates");
    let patch =
        |at: usize, status: Value| hub.patch(&format!("{API}/applications/app-{at}"), json!({"status": status}));
    let moved = 1000.min(sets * each);
    in_parallel(moved, |at| drop(patch(at, json!({"reconciledAt": Timestamp::now()}))));
    // The write that this causes shows that every change before it was seen.
    patch(0, json!({"health": {"status": "Degraded"}}));
    until_within(PATIENCE, json!(each - 1), || healthy(&gates[0]));
    println!("{moved} changes of reconciledAt and one of health: {} writes", hub.writes("statusgates") - writes_before);
}
