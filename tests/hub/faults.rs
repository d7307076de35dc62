//! Faults between the controller and a real API server.

use std::time::{Duration, Instant};

use testbed::{Fault, Proxy};

use crate::support::*;

fn through(proxy: &Proxy, flags: &[&str]) -> Controller {
    Controller::start(STATUSFOLD, &proxy.kubeconfig, flags)
}

/// Waits until the stored status is what a fresh process computes, and checks the scheduler's fields.
#[track_caller]
fn until_as_if_cold(hub: &Hub, expected: &str) {
    until(expected, || state(hub, SHOP));
    until(true, || {
        let cold: Value =
            serde_json::from_str(&statusfold(hub, "status shop -o json --stall-after=1h").1).unwrap_or_default();
        let stored = &hub.get(SHOP)["status"];
        let is_same = |field: &&str| stored[field] == cold["status"][field];
        ["summary", "aggregatedStatuses", "completedReleases"].iter().all(is_same)
            && condition_of(stored, "Ready") == condition_of(&cold["status"], "Ready")
    });
    let stored = &hub.get(SHOP)["status"];
    assert_eq!(merged(stored.clone(), binding(&["a", "b"], 1)), *stored);
}

/// Breaks cluster b if it is well and mends it if not, and returns the state that must follow.
fn toggle(hub: &Hub, fleet: &Clusternet) -> &'static str {
    let is_well = state(hub, SHOP) == "Ready 2/2";
    fleet.afflict("b", if is_well { Trouble::Refuses("quota") } else { Trouble::None });
    fleet.catch_up();
    if is_well { "Reconciling 1/2" } else { "Ready 2/2" }
}

const NEVER_STALL: [&str; 2] = ["--stall-after=1h", "--workload-status=always"];

fn setup() -> (Hub, Clusternet, Proxy) {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a", "b"]);
    let proxy = Proxy::start(&hub);
    (hub, fleet, proxy)
}

#[test]
fn refused_writes_are_retried_at_a_pace_and_the_status_ends_right() {
    let (hub, fleet, proxy) = setup();
    // Without Manifest writes, so that every attempt is one Subscription's.
    let _controller = through(&proxy, &["--stall-after=1h", "--workload-status=off"]);
    until_as_if_cold(&hub, "Ready 2/2");
    for (code, least_gap) in [(409, 200), (429, 2000), (500, 200)] {
        proxy.set(Fault::RefuseWrites(code));
        let before = proxy.writes().len();
        let expected = toggle(&hub, &fleet);
        until(true, || proxy.writes().len() >= before + 2);
        let attempts = proxy.writes();
        assert!(attempts[before + 1] - attempts[before] >= Duration::from_millis(least_gap), "{code}");
        proxy.set(Fault::None);
        until_as_if_cold(&hub, expected);
    }
}

#[test]
fn after_cut_expired_and_hanging_watches_the_status_is_as_if_cold() {
    let (hub, fleet, proxy) = setup();
    let controller = through(&proxy, &NEVER_STALL);
    until_as_if_cold(&hub, "Ready 2/2");
    for fault in [Fault::Cut, Fault::RefuseWatches(410), Fault::RefuseWatches(500), Fault::Hang] {
        let errors = controller.metric("watch_errors_total", &[]);
        proxy.set(fault);
        let expected = toggle(&hub, &fleet);
        until(true, || controller.metric("watch_errors_total", &[]) > errors);
        if fault == Fault::Cut {
            until((false, true), || {
                (controller.is_ready(), controller.metric("watch_stale", &["descriptions"]) == 1.0)
            });
        }
        proxy.set(Fault::None);
        until_as_if_cold(&hub, expected);
        until(true, || controller.is_ready());
    }
}

#[test]
fn nothing_is_written_from_a_stale_view_and_our_outage_kills_no_cluster() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["a", "b"], 2);
    let proxy = Proxy::start(&hub);
    fleet.subscribe("shop", &[deployment("web:1", 3)]);
    let controller = through(&proxy, &["--workload-status=off"]);
    until("Ready 2/2", || state(&hub, SHOP));
    let heartbeat = || {
        text(&hub.get(&path_of(&cluster("a", Default::default(), 1)))["status"]["lastObservedTime"])
            .parse::<jiff::Timestamp>()
            .unwrap()
            .as_second()
    };
    let writes = proxy.writes().len();
    let last_heard = heartbeat();

    proxy.set(Fault::RefuseWatches(500));
    until(true, || heartbeat() > last_heard + 8);
    proxy.set(Fault::None);
    until(0.0, || controller.metric("watch_stale", &[]));
    fleet.catch_up();

    assert_eq!((proxy.writes().len(), state(&hub, SHOP).as_str()), (writes, "Ready 2/2"));
}

#[test]
fn a_kill_in_mid_write_and_a_restart_of_the_api_server_leave_it_as_if_cold() {
    let (mut hub, fleet, proxy) = setup();
    let first = through(&proxy, &NEVER_STALL);
    until_as_if_cold(&hub, "Ready 2/2");
    proxy.set(Fault::SwallowReplies);
    let expected = toggle(&hub, &fleet);
    until(expected, || state(&hub, SHOP));
    drop(first);
    let expected = toggle(&hub, &fleet);
    let _second = controller(&hub, &NEVER_STALL);
    until_as_if_cold(&hub, expected);

    hub.stop_apiserver();
    hub.start_apiserver();
    until("Ready 2/2", || state(&hub, SHOP));
    until_as_if_cold(&hub, toggle(&hub, &fleet));
}

#[test]
fn a_refusal_for_size_leads_to_a_smaller_write_and_a_refused_manifest_is_reported() {
    let hub = extended_hub();
    let names: Vec<String> = (0..40).map(|n| format!("edge-{n}")).collect();
    let _fleet = shop(&hub, &names.iter().map(String::as_str).collect::<Vec<_>>());
    let proxy = Proxy::start(&hub);
    proxy.set(Fault::LimitSize(6000));
    let _controller = through(&proxy, &[]);
    until("Ready 40/40", || state(&hub, SHOP));
    assert_eq!(hub.get(SHOP)["status"]["aggregatedStatuses"][0]["omittedClusters"], 40);

    let rules = json!({"resourceRules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["manifests"]}]});
    let policy =
        |kind, spec| hub.create(&object("admissionregistration.k8s.io/v1", kind, "", "frozen", json!({"spec": spec})));
    hub.send("POST", "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies", &json!({"metadata": {"name": "frozen"}, "spec": {
        "matchConstraints": rules, "validations": [{"expression": "request.userInfo.username == 'admin'", "message": "frozen for the holidays"}]}}));
    let binding =
        policy("ValidatingAdmissionPolicyBinding", json!({"policyName": "frozen", "validationActions": ["Deny"]}));
    let synced = || text(&condition_of(&hub.get(SHOP)["status"], "WorkloadStatusSynced")["message"]).to_owned();
    until(true, || {
        hub.patch(&path_of(&manifest(&deployment("", 0))), json!({"template": {"status": null}}));
        synced().contains("frozen for the holidays")
    });
    hub.delete(&path_of(&binding));
    until(true, || source_status(&hub, &deployment("", 0)).is_object() && !synced().contains("frozen"));
}

#[test]
fn a_leader_that_is_cut_off_stops_before_the_standby_starts_and_sigterm_hands_over() {
    let (hub, fleet, first_proxy) = setup();
    let second_proxy = Proxy::start(&hub);
    let flags = ["--leader-elect", "--stall-after=1h"];
    let first = through(&first_proxy, &flags);
    until("Ready 2/2", || state(&hub, SHOP));
    let mut second = through(&second_proxy, &flags);
    let leads = |controller: &Controller| controller.metric("leader", &[]) == 1.0;

    first_proxy.set(Fault::Hang);
    let expected = toggle(&hub, &fleet);
    until(true, || {
        let is_taken_over = leads(&second);
        assert!(!(is_taken_over && leads(&first)), "two leaders");
        is_taken_over
    });
    first_proxy.set(Fault::None);
    until_as_if_cold(&hub, expected);
    until_as_if_cold(&hub, toggle(&hub, &fleet));

    let lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/statusfold";
    let holder = || hub.get(lease)["spec"]["holderIdentity"].clone();
    let last_holder = holder();
    let handed_over = Instant::now();
    second.process.signal("TERM");
    until(Some(0), || second.process.exit_code());
    assert_ne!(holder(), last_holder, "the Lease was released");
    until_as_if_cold(&hub, toggle(&hub, &fleet));

    let second_period = second_proxy.writes()[0]..handed_over;
    assert!(first_proxy.writes().iter().all(|at| !second_period.contains(at)), "both wrote in the same period");
    assert!(first_proxy.writes().last().unwrap() > second_proxy.writes().last().unwrap());
}

#[test]
fn a_command_does_not_believe_a_cache_that_is_behind() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a"]);
    let proxy = Proxy::start(&hub);
    proxy.set(Fault::FreezeCache);
    let look = || {
        let mut command = std::process::Command::new(STATUSFOLD);
        outcome(command.args(["wait", "shop", "--timeout=0", "--kubeconfig"]).arg(&proxy.kubeconfig).output().unwrap())
            .0
    };
    assert_eq!(statusfold(&hub, "wait shop --timeout=60s").0, 0);
    assert_eq!(look(), 0);

    drop(fleet);
    let path = path_of(&description(&hub.get(SHOP), "a", &[]));
    hub.patch(&format!("{path}/status"), json!({"status": report(&[deployment("web:1", 3)], &[stuck(3, 1)])}));

    assert_ne!(look(), 0);
}
