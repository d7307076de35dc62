//! `cargo bench --bench members [-- CLUSTERS]`: one release confirmed in simulated members, a twentieth of which hang.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::{
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use axum::{Router, extract::Path, routing::get};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use testbed::{Controller, Hub, load::Load, objects::*, until_within};

const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");
const PATIENCE: Duration = Duration::from_mins(10);

static READS: AtomicUsize = AtomicUsize::new(0);
static LAST_ANSWER: Mutex<Option<Instant>> = Mutex::new(None);

async fn member(Path((mood, _)): Path<(String, String)>) -> String {
    READS.fetch_add(1, Relaxed);
    if mood == "hangs" {
        std::future::pending::<()>().await;
    }
    *LAST_ANSWER.lock().expect("the time") = Some(Instant::now());
    let running = json!({"metadata": {"generation": 1}, "status": rollout(3, 3, 1)});
    merged(realistic_deployment("app-0000", 3), running).to_string()
}

fn kubeconfig(clusters: &[String], address: &str, hangs_every: usize) -> Value {
    // Without an authority of its own, each client would load the system's, as no real member's does.
    let authority = rcgen::generate_simple_self_signed([]).expect("a certificate").cert.pem();
    let authority = BASE64_STANDARD.encode(authority);
    let entry = |(number, name): (usize, &String)| {
        let mood = if (number + 1) % hangs_every == 0 { "hangs" } else { "answers" };
        json!({"name": name, "cluster": {"server": format!("http://{address}/{mood}"), "certificate-authority-data": authority}})
    };
    let context = |name: &String| json!({"name": name, "context": {"cluster": name, "user": "reader"}});
    json!({
        "clusters": Value::from_iter(clusters.iter().enumerate().map(entry)),
        "contexts": Value::from_iter(clusters.iter().map(context)),
        "users": [{"name": "reader", "user": {}}],
    })
}

fn main() {
    let clusters: usize = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1000);
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).expect("a port");
    let address = listener.local_addr().expect("an address").to_string();
    runtime.spawn(async { axum::serve(listener, Router::new().route("/{mood}/{*rest}", get(member))).await });

    let hub = Hub::start();
    assert!(hub.run(STATUSFOLD, &["crds", "install"]).status.success());
    let load = Load::seed(&hub, 1, clusters);
    let answering = clusters - clusters / 20;
    for (name, hangs_every) in [("no route", None), ("all answer", Some(usize::MAX)), ("a twentieth hang", Some(20))] {
        let spec = json!({"spec": {"revision": null, "confirm": hangs_every.is_some()}});
        let gate = path_of(&hub.create(&merged(gate(&load.apps[0], ""), spec)));
        let routes = hub.folder().join("members");
        let config = hangs_every.map(|every| kubeconfig(&load.clusters, &address, every));
        std::fs::write(&routes, config.unwrap_or_default().to_string()).expect("a file");
        let flag = format!("--member-kubeconfig={}", routes.display());
        let flags = if hangs_every.is_some() { vec![flag.as_str()] } else { Vec::new() };
        READS.store(0, Relaxed);

        let started = Instant::now();
        let controller = Controller::start_within(PATIENCE, STATUSFOLD, &hub.kubeconfig("controller"), &flags);
        let counted = if hangs_every.is_some() { "confirmed" } else { "healthy" };
        until_within(PATIENCE, true, || {
            hub.get(&gate)["status"]["summary"][counted].as_u64() >= Some(answering as u64)
        });
        println!(
            "{name}: {answering} of {clusters} {counted} after {:.1} s, {:.2} reads for each member, peak {:.1} MiB",
            started.elapsed().as_secs_f64(),
            READS.load(Relaxed) as f64 / clusters as f64,
            controller.memory("VmHWM").unwrap_or(f64::NAN)
        );
        if let Some(answered_at) = LAST_ANSWER.lock().expect("the time").take() {
            println!("    the last of them answered after {:.1} s", (answered_at - started).as_secs_f64());
        }
        drop(controller);
        hub.delete(&gate);
    }
}
