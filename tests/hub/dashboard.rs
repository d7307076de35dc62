//! The Grafana dashboard's queries, on a real Prometheus that scrapes the controller.

use std::process::Command;

use testbed::{Process, free_port, programs};

use crate::support::*;

#[test]
fn every_panel_has_data_after_a_rollout_and_an_outage() {
    let (Some(prometheus), Some(promtool)) = (programs::installed("prometheus"), programs::installed("promtool"))
    else {
        return;
    };
    let hub = extended_hub();
    let controller = controller(&hub, &[]);
    let address = format!("127.0.0.1:{}", free_port());
    let job = json!({"job_name": "statusfold", "scrape_interval": "1s", "static_configs": [{"targets": [controller.metrics_address()]}]});
    let config = write_file(hub.folder(), "prometheus.json", json!({"scrape_configs": [job]}).to_string());
    let flags = [
        format!("--config.file={}", config.display()),
        format!("--storage.tsdb.path={}", hub.folder().join("series").display()),
        format!("--web.listen-address={address}"),
    ];
    let _prometheus = Process::spawn(prometheus, flags, &hub.folder().join("prometheus.log"));
    let fleet = shop(&hub, &["a", "b"]);
    until("Ready 2/2", || state(&hub, SHOP));
    fleet.afflict("b", Trouble::Refuses("quota"));

    let dashboard: Value =
        serde_json::from_slice(&std::fs::read(in_repository("deploy/grafana/dashboard.json")).unwrap()).unwrap();
    assert!(!items(&dashboard["panels"]).is_empty());
    for target in items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"])) {
        let query = ["query", "instant", &format!("http://{address}"), text(&target["expr"])];
        until((query[3], true), || {
            (query[3], outcome(Command::new(&promtool).args(query).output().unwrap()).1.contains("=>"))
        });
    }
}
