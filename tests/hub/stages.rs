//! Gates on several applications, and on some of an application's clusters.

use crate::support::*;

fn label(hub: &Hub, path: &str, labels: Value) {
    hub.patch(path, json!({"metadata": {"labels": labels}}));
}

#[test]
fn a_stage_passes_on_its_own_clusters_and_never_on_none() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["a", "b"], 3600);
    let _controller = controller(&hub, &["--stall-after=0"]);
    label(&hub, &path_of(&cluster("a", jiff::Timestamp::now(), 0)), json!({"stage": "canary"}));
    fleet.afflict("b", Trouble::Stuck);
    fleet.subscribe("shop", &[stamped(deployment("web:1", 3), "1")]);
    let stage = |name: &str| json!({"spec": {"clusterSelector": {"matchLabels": {"stage": name}}}});

    hub.create(&merged(gate(&hub.get(SHOP), "1"), stage("canary")));
    until("Ready 1/1", || state(&hub, GATE));
    until("Stalled 1/2", || state(&hub, SHOP));

    hub.patch(GATE, stage("canery"));
    until(true, || hub.get(GATE)["status"].to_string().contains("matches none of the intended clusters"));
    assert!(!state(&hub, GATE).starts_with("Ready"));
}

#[test]
fn a_selector_waits_for_every_application_that_it_picks() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["a"], 3600);
    let wait = |timeout: &str| statusfold(&hub, &format!("wait -l release=spring --timeout={timeout}")).0;
    assert_ne!(wait("0"), 0);
    label(&hub, &fleet.subscribe("shop", &[deployment("web:1", 3)]), json!({"release": "spring"}));
    assert_eq!(wait("60s"), 0);

    let unscheduled =
        merged(subscription("search", &[config_map("1")]), json!({"metadata": {"labels": {"release": "spring"}}}));
    drop(fleet);
    hub.create(&unscheduled);

    assert_eq!(wait("0"), 3);
}

#[test]
fn one_shard_does_not_vouch_for_the_frozen_gate_of_another() {
    let hub = extended_hub();
    let _fleet = shop(&hub, &["a"]);
    let _other = controller(&hub, &["--leader-elect", "--watch-namespaces=other"]);
    let mut ours = controller(&hub, &["--leader-elect", "--watch-namespaces=default"]);
    hub.create(&merged(gate(&hub.get(SHOP), ""), json!({"spec": {"revision": null}})));
    assert_eq!(statusfold(&hub, "wait gate/shop --timeout=60s").0, 0);

    ours.process.signal("TERM");
    until(Some(0), || ours.process.exit_code());

    assert_eq!(state(&hub, GATE), "Ready 1/1");
    assert_eq!(statusfold(&hub, "wait gate/shop --timeout=0").0, 3);
}

#[test]
fn a_stored_ready_is_not_believed_while_the_lease_cannot_be_read() {
    let hub = extended_hub();
    let _fleet = shop(&hub, &["a"]);
    let _controller = controller(&hub, &["--leader-elect"]);
    hub.create(&merged(gate(&hub.get(SHOP), ""), json!({"spec": {"revision": null}})));
    let proxy = testbed::Proxy::start(&hub);
    let wait = |timeout: &str| {
        statusfold(&hub, &format!("wait gate/shop --timeout={timeout} --kubeconfig={}", proxy.kubeconfig.display())).0
    };
    assert_eq!(wait("60s"), 0);

    proxy.set(testbed::Fault::FailResource("leases"));

    assert_eq!(wait("0"), 3);
}
