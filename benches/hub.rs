//! `cargo bench --bench hub [-- APPS CLUSTERS]`: the release build on a real API server. Memory and CPU need Linux.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::time::{Duration, Instant};

use testbed::{
    Controller, Hub,
    load::{Load, in_parallel},
    until_within,
};

const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");
const PATIENCE: Duration = Duration::from_mins(20);

fn main() {
    let mut sizes = std::env::args().filter_map(|argument| argument.parse::<usize>().ok());
    let (apps, clusters) = (sizes.next().unwrap_or(100), sizes.next().unwrap_or(100));
    let mut hub = Hub::start();
    assert!(hub.run(STATUSFOLD, &["crds", "install"]).status.success());
    println!("{apps} applications on {clusters} clusters");
    let load = Load::seed(&hub, apps, clusters);
    let all_ready = 3 * clusters as i64;

    let started = Instant::now();
    let controller = Controller::start_within(PATIENCE, STATUSFOLD, &hub.kubeconfig("controller"), &[]);
    let written = |kind: &str| controller.metric("writes_total", &[kind, "ok"]);
    let cpu = || controller.cpu_seconds().unwrap_or(f64::NAN);
    let peak = || controller.memory("VmHWM").unwrap_or(f64::NAN);
    until_within(PATIENCE, true, || written("Subscription").min(written("Manifest")) >= apps as f64);
    println!("cold start: {:.1} s, {:.2} CPU s, peak {:.1} MiB", started.elapsed().as_secs_f64(), cpu(), peak());

    let latency = || {
        ["sum", "count"].map(|part| controller.metric(&format!("change_to_write_seconds_{part}"), &["Subscription"]))
    };
    let mut samples: Vec<f64> = (0..21)
        .map(|sample| {
            // Only a change after a quiet spell is written at once.
            std::thread::sleep(Duration::from_millis(1500));
            let [sum, count] = latency();
            load.report(sample % apps, 0, 3, 2 + sample as i64);
            until_within(PATIENCE, true, || latency()[1] > count);
            1000.0 * (latency()[0] - sum)
        })
        .collect();
    samples.sort_by(f64::total_cmp);
    println!("one change, from seeing it until its write is done: p50 {:.1} ms", samples[samples.len() / 2]);

    let stormy = (1000 / clusters).clamp(1, apps);
    let (cpu_before, requests_before, started) = (cpu(), hub.requests().len(), Instant::now());
    for ready in [0, 1, 2] {
        in_parallel(stormy * clusters, |at| load.report(at % stormy, at / stormy, ready, 30));
    }
    let (lasted, ended) = (started.elapsed().as_secs_f64(), Instant::now());
    (0..stormy).for_each(|app| until_within(PATIENCE, Some(2 * clusters as i64), || load.ready(app)));
    println!(
        "storm of {} changes in {lasted:.1} s: {:.2} CPU s, {} requests, settled {:.2} s after the last",
        3 * stormy * clusters,
        cpu() - cpu_before,
        hub.requests().len() - requests_before,
        ended.elapsed().as_secs_f64()
    );

    // A restarted API server has forgotten the versions that our watches hold, so everything is listed again.
    hub.stop_apiserver();
    hub.start_apiserver();
    in_parallel(clusters, |cluster| load.report(0, cluster, 3, 30));
    until_within(PATIENCE, Some(all_ready), || load.ready(0));
    println!("through a relist: peak {:.1} MiB", peak());
}
