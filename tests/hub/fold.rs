//! Descriptions fold into the Subscription.

use crate::support::*;

#[test]
fn a_rollout_that_fails_and_recovers_shows_in_kubectl_and_a_restart_costs_no_write() {
    let hub = extended_hub();
    let first = controller(&hub, &["--stall-after=1s"]);
    let fleet = shop(&hub, &["east", "west"]);
    until("Ready 2/2", || state(&hub, SHOP));

    fleet.afflict("west", Trouble::Refuses("quota exceeded"));
    until("Stalled 1/2", || state(&hub, SHOP));
    let table = hub.kubectl(&["get", "subscriptions"]);
    assert_eq!(
        table.split_whitespace().take(7).collect::<Vec<_>>(),
        ["NAME", "READY", "HEALTH", "AGE", "shop", "1/2", "Degraded"]
    );
    let is_warned = |line: &str| {
        line.contains("Warning")
            && line.contains("Stalled")
            && line.contains("west: Deployment shop/web: quota exceeded")
    };
    until(true, || hub.kubectl(&["describe", "subscriptions", "shop"]).lines().any(is_warned));

    fleet.afflict("west", Trouble::None);
    until("Ready 2/2", || state(&hub, SHOP));
    until(json!("NewReplicaSetAvailable"), || {
        source_status(&hub, &deployment("", 0))["conditions"][1]["reason"].clone()
    });
    drop(first);
    let writes = || ["subscriptions", "manifests", "events"].map(|resource| hub.writes(resource));
    let before = writes();
    until_idle(&controller(&hub, &[]));
    assert_eq!(writes(), before);
    assert_eq!(hub.get(SHOP)["status"]["bindingClusters"], json!(["east/east", "west/west"]));
    let owners = hub.get(SHOP)["metadata"]["managedFields"].clone();
    let fields_of = |manager: &str| {
        items(&owners).iter().find(|owner| owner["manager"] == manager).unwrap()["fieldsV1"].to_string()
    };
    assert!(fields_of("kubectl").contains("f:feeds") && fields_of("clusternet-scheduler").contains("f:specHash"));
    assert!(!fields_of("statusfold").contains("f:bindingClusters"));
}

#[test]
fn a_silent_cluster_is_found_by_our_own_timer_and_stays_counted_once_unbound() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["east", "west"], 2);
    fleet.subscribe("shop", &[deployment("web:1", 3)]);
    let _controller = controller(&hub, &[]);
    until("Ready 2/2", || state(&hub, SHOP));

    fleet.afflict("west", Trouble::Silent);
    until(["", "HeartbeatMissed"], || reasons(&hub, SHOP));
    fleet.afflict("west", Trouble::Dead);
    until([""], || reasons(&hub, SHOP));
    assert_eq!(state(&hub, SHOP), "Reconciling 1/2");
    fleet.afflict("west", Trouble::None);
    until("Ready 2/2", || state(&hub, SHOP));
}

#[test]
fn the_stock_crd_gets_stock_fields_once_and_the_rest_when_it_is_extended() {
    let hub = Hub::start();
    let fleet = shop(&hub, &["a"]);
    let first = controller(&hub, &[]);
    until(json!(1), || hub.get(SHOP)["status"]["completedReleases"].clone());
    assert_eq!(first.process.log().matches("is not extended").count(), 1);
    drop(first);
    let before = hub.writes("subscriptions");
    let second = controller(&hub, &[]);
    until(true, || second.metric("writes_skipped_total", &["Subscription"]) > 0.0);
    assert_eq!(hub.writes("subscriptions"), before);

    assert!(
        statusfold(&hub, "crds install --dry-run").1.contains("subscriptions.apps.clusternet.io extended (dry run)")
    );
    assert!(statusfold(&hub, "crds install").1.contains("subscriptions.apps.clusternet.io extended\n"));
    until("Ready 1/1", || state(&hub, SHOP));
    assert!(statusfold(&hub, "crds install").1.lines().all(|line| line.ends_with("unchanged")));

    hub.kubectl(&["apply", "--server-side", "--force-conflicts", "-f", &in_repository("tests/testbed/crds")]);
    until("unseen", || state(&hub, SHOP));
    fleet.afflict("a", Trouble::Refuses("quota"));
    until(Value::Null, || hub.get(SHOP)["status"]["completedReleases"].clone());
}

#[test]
fn a_health_rule_takes_effect_at_once_also_on_a_built_in_kind_and_says_when_it_is_broken() {
    let hub = extended_hub();
    let _fleet = shop(&hub, &["a"]);
    let _controller = controller(&hub, &[]);
    until("Ready 1/1", || state(&hub, SHOP));
    let spec = json!({"group": "apps", "kind": "Deployment", "current": "true", "failed": "spec.template.spec.containers[0].image == 'web:1'"});
    let rule =
        path_of(&hub.create(&object("statusfold.io/v1alpha1", "HealthRule", "", "images", json!({"spec": spec}))));
    let rule_reason = || condition_of(&hub.get(&rule)["status"], "Ready")["reason"].clone();
    until(["StatusFailed"], || reasons(&hub, SHOP));
    until(json!("Compiled"), rule_reason);

    hub.patch(&rule, json!({"spec": {"current": "status.("}}));
    until(["RuleFailed"], || reasons(&hub, SHOP));
    until(json!("InvalidExpression"), rule_reason);
    hub.delete(&rule);
    until("Ready 1/1", || state(&hub, SHOP));
}

#[test]
fn a_rival_aggregator_is_repaired_and_warned_of_once() {
    let hub = extended_hub();
    let _fleet = shop(&hub, &["a"]);
    let controller = controller(&hub, &[]);
    for _ in 0..3 {
        until("Ready 1/1", || state(&hub, SHOP));
        hub.patch(&format!("{SHOP}/status"), json!({"status": {"conditions": null, "summary": null, "ledger": null}}));
    }
    until("Ready 1/1", || state(&hub, SHOP));
    assert_eq!(controller.process.log().matches("own aggregator").count(), 1);
}

#[test]
fn run_names_the_cause_and_the_fix_when_it_cannot_start() {
    let mut hub = Hub::start();
    let run = |hub: &Hub, kubeconfig: &std::path::Path| {
        let (code, _, error) = statusfold(
            hub,
            &format!(
                "run --metrics-bind-address=0 --health-probe-bind-address=0 --kubeconfig={}",
                kubeconfig.display()
            ),
        );
        assert_eq!((code, error.lines().filter(|line| line.starts_with("error: ")).count()), (2, 1), "{error}");
        error
    };
    assert!(run(&hub, &hub.folder().join("absent")).contains("--kubeconfig"));
    assert!(run(&hub, &hub.kubeconfig("nobody")).contains("deploy/rbac.yaml"));
    assert!(controller(&hub, &[]).process.log().contains("statusfold crds install"));
    hub.stop_apiserver();
    assert!(run(&hub, &hub.kubeconfig("admin")).contains("cannot reach the hub"));
}
