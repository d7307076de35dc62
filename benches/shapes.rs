//! `cargo bench --bench shapes`: `statusfold fold` over fleets of several shapes, each at its usual size and at ten times that.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "a benchmark reads the clock")]

use std::{
    process::{Command, Stdio},
    time::Instant,
};

use jiff::Timestamp;
use serde_json::{Value, json};
use testbed::objects::*;

type Shape = fn(usize) -> Vec<Value>;

const SHAPES: [(&str, usize, Shape); 5] = [
    ("feeds on 25 clusters", 30, |size| on_clusternet(1, size, 25)),
    ("applications that each have a Deployment web", 300, |size| on_clusternet(size, 1, 2)),
    ("gates on one application of 100 clusters", 10, gates),
    ("rollups of 20 works", 30, rollups),
    ("discovered applications of 100 works", 30, |size| works(size, 100)),
];

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let dump = folder.path().join("dump.jsonl");
    for (name, usual, shape) in SHAPES {
        for size in [usual, 10 * usual] {
            std::fs::write(&dump, shape(size).iter().map(|object| format!("{object}\n")).collect::<String>())
                .expect("a file");
            let (mut command, started) = (Command::new(env!("CARGO_BIN_EXE_statusfold")), Instant::now());
            command.args(["fold", "-f"]).arg(&dump).stdout(Stdio::null()).stderr(Stdio::null());
            assert!(command.status().expect("statusfold").success());
            println!("{size} {name}: {:.2} s", started.elapsed().as_secs_f64());
        }
    }
}

fn cluster_names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("edge-{number:04}")).collect()
}

fn on_clusternet(applications: usize, feeds: usize, clusters: usize) -> Vec<Value> {
    let names = cluster_names(clusters);
    let mut objects: Vec<Value> = names.iter().map(|name| cluster(name, Timestamp::now(), 180)).collect();
    for team in (0..applications).map(|number| format!("team-{number}")) {
        let place = |number| json!({"metadata": {"namespace": team, "name": if number == 0 { "web".to_owned() } else { format!("web-{number}") }}});
        let feeds: Vec<Value> =
            (0..feeds).map(|number| stamped(merged(deployment("web:1", 3), place(number)), "1")).collect();
        let owner =
            merged(subscription(&team, &feeds), json!({"metadata": {"uid": team}, "status": binding(&names, 1)}));
        let status = json!({"status": report(&feeds, &vec![rollout(3, 3, 1); feeds.len()])});
        objects.extend(names.iter().map(|name| merged(description(&owner, name, &feeds), status.clone())));
        objects.extend(feeds.iter().map(manifest).chain([owner]));
    }
    objects
}

fn gates(count: usize) -> Vec<Value> {
    let named = |number| {
        merged(gate(&subscription("team-0", &[]), "1"), json!({"metadata": {"name": format!("gate-{number}")}}))
    };
    on_clusternet(1, 1, 100).into_iter().chain((0..count).map(named)).collect()
}

fn works(applications: usize, clusters: usize) -> Vec<Value> {
    let mut objects = Vec::new();
    for cluster in cluster_names(clusters) {
        let [work, member] = work_and_cluster("OCM", &cluster, &deployment("web:1", 3), &rollout(3, 3, 1));
        let names = (0..applications).map(|number| format!("app-{number}"));
        objects.extend(
            names.map(|name| merged(work.clone(), json!({"metadata": {"name": name, "labels": {"app": name}}}))),
        );
        objects.push(member);
    }
    objects
}

fn rollups(count: usize) -> Vec<Value> {
    let of = |name: String| {
        merged(rollup("OCM"), json!({"metadata": {"name": name}, "spec": {"selector": {"matchLabels": {"app": name}}}}))
    };
    works(count, 20).into_iter().chain((0..count).map(|number| of(format!("app-{number}")))).collect()
}
