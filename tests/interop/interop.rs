//! `cargo test --test interop`: our resync request is answered by OCM's own SDK, its events are read, and
//! overrides are predicted as Clusternet's libraries apply them. It needs Go.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

#[allow(dead_code, reason = "only a part of the included file is used")]
#[path = "../../src/api"]
mod api {
    pub mod json;
}
mod render;

use std::{path::Path, process::Command, sync::LazyLock};

use serde_json::{Value, json};
use testbed::{Broker, Controller, Hub, Process, objects::*, until};

const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");

static PEER: LazyLock<String> = LazyLock::new(|| {
    let program = concat!(env!("CARGO_TARGET_TMPDIR"), "/interop");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interop");
    assert!(
        Command::new("go")
            .args(["build", "-buildvcs=false", "-o", program, "."])
            .current_dir(folder)
            .status()
            .expect("Go")
            .success()
    );
    program.to_owned()
});

fn peer(hub: &Hub, transport: &str, argument: &str) -> Process {
    let mut peer = Process::spawn(&*PEER, [transport, argument], &hub.folder().join("peer.log"));
    until(true, || {
        assert!(peer.exit_code().is_none(), "{}", peer.log());
        peer.log().contains("ready")
    });
    peer
}

fn write_config(hub: &Hub, name: &str, config: &Value) -> String {
    std::fs::write(hub.folder().join(name), config.to_string()).unwrap();
    hub.folder().join(name).display().to_string()
}

/// The peer never speaks first, so a row proves both directions.
fn expect_the_peers_work(hub: &Hub, driver: &str, config: &Value) {
    assert!(hub.run(STATUSFOLD, &["crds", "install"]).status.success());
    let path = path_of(&hub.create(&rollup("CloudEvents")));
    let flags = [
        "--work-driver",
        driver,
        "--work-driver-config",
        &write_config(hub, "watcher.json", config),
        "--source-id=retail",
    ];
    let _controller = Controller::start(STATUSFOLD, &hub.kubeconfig("controller"), &flags);
    let expected = "0/1 clusters healthy; a cluster that has never spoken is not counted; \
        name the clusters in spec.clusters; edge-1: Deployment shop/web has 2 of 3 replicas available";
    until(json!(expected), || hub.get(&path)["status"]["conditions"][0]["message"].clone());
}

#[test]
fn ocms_agent_answers_over_mosquitto() {
    let hub = Hub::start();
    let broker = Broker::start(hub.folder(), "").expect("Mosquitto");
    let topics = json!({"agentEvents": "sources/retail/clusters/edge-1/agentevents", "sourceEvents": "sources/retail/clusters/edge-1/sourceevents"});
    let _agent = peer(
        &hub,
        "mqtt",
        &write_config(&hub, "agent.json", &merged(broker.driver_config(), json!({"topics": topics}))),
    );
    until(true, || broker.log().contains("Sending SUBACK to edge-1-agent"));

    expect_the_peers_work(&hub, "mqtt", &broker.driver_config());
}

#[test]
fn ocms_protobuf_and_protocol_packages_answer_over_grpc() {
    let hub = Hub::start();
    let address = format!("127.0.0.1:{}", testbed::free_port());
    let _server = peer(&hub, "grpc", &address);

    expect_the_peers_work(&hub, "grpc", &json!({"url": address}));
}
