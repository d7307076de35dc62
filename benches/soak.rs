//! `cargo bench --bench soak [-- MINUTES]`: ten minutes of churn, in which memory must stay flat. Linux only.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::time::{Duration, Instant};

use serde_json::json;
use testbed::{Controller, Hub, load::Load, objects::*, until};

const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");
const APPS: usize = 20;
const CLUSTERS: usize = 50;
/// From the end of the second minute to the end of the last.
const MAX_GROWTH_MIB: f64 = 2.0;

fn main() {
    let minutes = std::env::args().find_map(|argument| argument.parse::<usize>().ok()).unwrap_or(10).max(3);
    let hub = Hub::start();
    assert!(hub.run(STATUSFOLD, &["crds", "install"]).status.success());
    let load = Load::seed(&hub, APPS, CLUSTERS);
    let controller =
        Controller::start(STATUSFOLD, &hub.kubeconfig("controller"), &["--leader-elect", "--workload-status=always"]);
    let (mut random, mut changes, mut resident) = (fastrand::Rng::with_seed(1), 0, Vec::new());

    for minute in 1..=minutes {
        let ends = Instant::now() + Duration::from_mins(1);
        while Instant::now() < ends {
            changes += 1;
            churn(&hub, &load, &mut random, changes);
            std::thread::sleep(Duration::from_millis(10));
        }
        // Without the mapped code, which the kernel takes back at will, and which would then hide a leak.
        resident.push(controller.memory("RssAnon").expect("Linux"));
        println!("minute {minute}: {changes} changes so far, {:.1} MiB", resident[minute - 1]);
    }

    for app in 0..APPS {
        (0..CLUSTERS).for_each(|cluster| load.report(app, cluster, 3, changes + 1));
        until(Some(3 * CLUSTERS as i64), || load.ready(app));
    }
    let growth = resident[minutes - 1] - resident[1];
    assert!(growth < MAX_GROWTH_MIB, "memory grew by {growth:.1} MiB");
}

/// Every name and spec that it makes is new, so that nothing can be kept by name or digest unnoticed.
fn churn(hub: &Hub, load: &Load, random: &mut fastrand::Rng, serial: i64) {
    let (app, cluster) = (random.usize(..APPS), random.usize(..CLUSTERS));
    let path = path_of(&load.description(app, cluster));
    match random.u8(..20) {
        0 => {
            hub.delete(&path);
            load.deliver(app, cluster);
        }
        1 => {
            let copy = merged(
                realistic_deployment(text(&load.apps[app]["metadata"]["name"]), 3),
                json!({"spec": {"minReadySeconds": serial}}),
            );
            hub.patch(&path, json!({"spec": description(&load.apps[app], "any", &[copy])["spec"]}));
        }
        2 => {
            let feed = realistic_deployment(&format!("passing-{serial}"), 3);
            let objects = [manifest(&feed), subscription(&format!("passing-{serial}"), &[feed])]
                .map(|object| hub.create(&object));
            objects.iter().for_each(|object| hub.delete(&path_of(object)));
        }
        _ => load.report(app, cluster, random.i64(0..=3), serial),
    }
}
