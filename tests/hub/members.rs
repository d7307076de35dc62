//! Asking the members. The hub's API server also plays the member `a`, with objects that a real member had.

use std::{collections::HashMap, fs};

use crate::support::*;

/// The flag that routes the member `a` to this server, or to the hub's.
fn route(hub: &Hub, server: Option<&str>) -> String {
    let mut config: Value = serde_json::from_slice(&fs::read(hub.kubeconfig("controller")).unwrap()).unwrap();
    config["contexts"][0]["name"] = json!("a");
    config["current-context"] = json!("a");
    if let Some(server) = server {
        config["clusters"][0]["cluster"]["server"] = json!(server);
    }
    format!("--member-kubeconfig={}", write_file(hub.folder(), "members", config.to_string()).display())
}

/// Creates a recording's objects, and returns its Deployment as it was sent, with its status.
fn member_runs(hub: &Hub, recording: &str, revision: &str) -> (Value, Value) {
    let saved = fs::read(in_repository(&format!("tests/data/recordings/members/{recording}.json"))).unwrap();
    let saved: Value = serde_json::from_slice(&saved).unwrap();
    let saved = items(&saved["items"]);
    let namespace = text(&saved[0]["metadata"]["namespace"]);
    hub.create(&object("v1", "ServiceAccount", namespace, "default", json!({})));
    let mut uids = HashMap::new();
    for object in saved {
        let mut object =
            merged(object.clone(), json!({"metadata": {"uid": null, "resourceVersion": null, "managedFields": null}}));
        if let Some(owner) = object.pointer_mut("/metadata/ownerReferences/0") {
            owner["uid"] = uids.get(text(&owner["name"])).cloned().unwrap();
        }
        if object["kind"] == "Deployment" {
            object = merged(stamped(object, revision), json!({"status": {"observedGeneration": 1}}));
        }
        let created = hub.create(&object);
        uids.insert(text(&created["metadata"]["name"]).to_owned(), created["metadata"]["uid"].clone());
    }
    let sent = object("apps/v1", "Deployment", namespace, "web", json!({"spec": saved[0]["spec"]}));
    (sent, merged(saved[0]["status"].clone(), json!({"observedGeneration": 1})))
}

fn hub_says(hub: &Hub, name: &str, sent: Value, status: Value) {
    let sent = [sent];
    hub.create(&manifest(&sent[0]));
    let owner = hub.create(&merged(subscription(name, &sent), json!({"status": binding(&["a"], 1)})));
    hub.create(&merged(description(&owner, "a", &sent), json!({"status": report(&sent, &[status])})));
}

fn hub_with_a_member() -> Hub {
    let hub = extended_hub();
    hub.create(&cluster("a", jiff::Timestamp::now(), 3600));
    hub
}

#[test]
fn a_pods_cause_is_named_where_the_hub_has_only_counts() {
    let hub = hub_with_a_member();
    let route = route(&hub, None);
    for (recording, cause) in
        [("bad-image", "ImagePullBackOff"), ("crash-loop", "ended with code"), ("unschedulable", "Unschedulable")]
    {
        let (sent, status) = member_runs(&hub, recording, "1");
        hub_says(&hub, recording, stamped(sent, "1"), status);

        assert!(!statusfold(&hub, &format!("status {recording} -o json")).1.contains(cause));
        let (_, said, error) = statusfold(&hub, &format!("status {recording} -o json {route}"));
        assert!(said.contains(cause), "{said}{error}");
    }
    assert_eq!(statusfold(&hub, &format!("wait bad-image --stall-after=0 {route}")).0, 1);

    let (sent, status) = member_runs(&hub, "well", "1");
    hub_says(&hub, "well", stamped(sent, "1"), status);
    let overview = statusfold(&hub, &format!("status -A {route}")).1;
    assert!(overview.contains("ImagePullBackOff") && !overview.contains("AwaitingConfirmation"), "{overview}");
}

#[test]
fn a_healthy_report_does_not_pass_while_the_member_has_another_revision() {
    let hub = hub_with_a_member();
    let (sent, status) = member_runs(&hub, "well", "1");
    hub_says(&hub, "shop", stamped(sent.clone(), "2"), status);
    hub.create(&merged(gate(&hub.get(SHOP), "2"), json!({"spec": {"confirm": true}})));
    assert_eq!(statusfold(&hub, "wait shop --revision=2").0, 0);

    let _controller = controller(&hub, &[&route(&hub, None)]);
    until(true, || hub.requests().iter().any(|(_, resource, _)| resource == "deployments"));
    until("Reconciling 0/1", || state(&hub, GATE));

    hub.patch(&path_of(&sent), stamped(json!({}), "2"));
    hub.patch(&format!("{}/status", path_of(&sent)), json!({"status": {"observedGeneration": 2}}));
    until("Ready 1/1", || state(&hub, GATE));
    assert_eq!(hub.get(GATE)["status"]["summary"]["confirmed"], 1);
}

#[test]
fn a_member_that_cannot_be_read_blocks_only_a_gate_that_asks() {
    let hub = hub_with_a_member();
    hub_says(&hub, "shop", stamped(deployment("web:1", 3), "1"), rollout(3, 3, 1));
    hub.create(&merged(gate(&hub.get(SHOP), "1"), json!({"spec": {"confirm": true}})));
    let closed = format!("https://127.0.0.1:{}", testbed::free_port());

    let _controller = controller(&hub, &[&route(&hub, Some(&closed))]);

    until("Ready 1/1", || state(&hub, SHOP));
    until(["MemberUnreadable"], || reasons(&hub, GATE));
}

#[test]
fn a_route_that_fails_is_named_beside_the_cause_that_it_was_to_explain() {
    let hub = hub_with_a_member();
    hub_says(&hub, "shop", deployment("web:1", 3), rollout(1, 3, 1));
    let closed = format!("https://127.0.0.1:{}", testbed::free_port());
    assert!(!statusfold(&hub, "status shop").1.contains("cannot be read"));

    let said = statusfold(&hub, &format!("status shop {}", route(&hub, Some(&closed)))).1;

    assert!(said.contains("was asked why, and cannot be read"), "{said}");
}

#[test]
fn a_finished_job_is_confirmed_by_its_absence_only_if_it_has_a_ttl() {
    let hub = hub_with_a_member();
    for (name, ttl, code) in [("expired", json!(5), 0), ("deleted", Value::Null, 3)] {
        let job = object("batch/v1", "Job", "shop", name, json!({"spec": {"ttlSecondsAfterFinished": ttl}}));
        hub_says(&hub, name, job, json!({"succeeded": 1, "conditions": [condition("Complete", "True", "Completed")]}));
        assert_eq!(statusfold(&hub, &format!("wait {name}")).0, 0);

        assert_eq!(statusfold(&hub, &format!("wait {name} --confirm --timeout=0 {}", route(&hub, None))).0, code);
    }
}

#[test]
fn a_wait_with_no_route_takes_a_rollups_confirmation_from_the_controller() {
    let hub = hub_with_a_member();
    let (sent, status) = member_runs(&hub, "well", "1");
    hub_says(&hub, "shop", stamped(sent, "1"), status);
    let target = json!({"kind": "Subscription", "namespace": "default", "name": "shop"});
    let spec = json!({"spec": {"source": null, "selector": null, "targetRef": target, "confirm": true}});
    hub.create(&merged(rollup(""), spec));

    let _controller = controller(&hub, &[&route(&hub, None)]);

    assert_eq!(statusfold(&hub, "wait rollup/shop --timeout=60s").0, 0);
}

#[test]
fn status_shows_what_the_controller_confirmed_only_while_that_controller_runs() {
    let hub = hub_with_a_member();
    let (sent, status) = member_runs(&hub, "well", "1");
    hub_says(&hub, "shop", stamped(sent, "1"), status);
    hub.create(&merged(gate(&hub.get(SHOP), "1"), json!({"spec": {"confirm": true}})));
    let mut controller = controller(&hub, &["--leader-elect", &route(&hub, None)]);
    let shown = || {
        let gate: Value = serde_json::from_str(&statusfold(&hub, "status gate/shop -o json").1).unwrap();
        condition_of(&gate["status"], "Ready")["status"].clone()
    };
    until(json!("True"), shown);

    controller.process.signal("TERM");
    until(Some(0), || controller.process.exit_code());

    assert_eq!(shown(), "False");
}

#[test]
fn a_members_object_does_not_stand_for_an_edit_that_only_takes_a_value_away() {
    let hub = hub_with_a_member();
    let (sent, status) = member_runs(&hub, "well", "1");
    hub_says(&hub, "shop", sent.clone(), status);
    let _controller = controller(&hub, &[&route(&hub, None)]);
    until("Ready 1/1", || state(&hub, SHOP));
    let reads = || hub.requests().iter().filter(|(_, resource, _)| resource == "deployments").count();
    let reads_before = reads();

    let edited = [merged(sent.clone(), json!({"spec": {"revisionHistoryLimit": null}}))];
    assert_ne!(edited[0], sent);
    hub.patch(&path_of(&manifest(&sent)), json!({"template": {"spec": {"revisionHistoryLimit": null}}}));
    let description = description(&hub.get(SHOP), "a", &edited);
    hub.patch(&path_of(&description), json!({"spec": description["spec"]}));
    until(true, || reads() >= reads_before + 3);
    assert_eq!(state(&hub, SHOP), "Reconciling 0/1");

    hub.patch(&path_of(&sent), json!({"spec": {"revisionHistoryLimit": 3}}));
    hub.patch(&format!("{}/status", path_of(&sent)), json!({"status": {"observedGeneration": 2}}));
    until("Ready 1/1", || state(&hub, SHOP));
}

#[cfg(unix)]
#[test]
fn a_credential_plugin_that_hangs_holds_up_only_its_member() {
    let hub = hub_with_a_member();
    hub_says(&hub, "shop", stamped(deployment("web:1", 3), "1"), rollout(3, 3, 1));
    let route = route(&hub, None);
    let file = hub.folder().join("members");
    let mut config: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    // It ends with the command that started it.
    let script = "while kill -0 $PPID 2>/dev/null; do sleep 1; done";
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script], "interactiveMode": "Never"});
    config["users"][0]["user"] = json!({"exec": exec});
    fs::write(file, config.to_string()).unwrap();

    let (code, said, error) = statusfold(&hub, &format!("wait shop --confirm --timeout=10s {route}"));

    assert!(code == 3 && format!("{said}{error}").contains("its credential plugin gave no answer"), "{said}{error}");
}

#[test]
fn the_right_to_use_the_hubs_proxy_is_reviewed_once_for_all_members() {
    let hub = extended_hub();
    let objects = |cluster: &str| work_and_cluster("Karmada", cluster, &deployment("web:1", 3), &rollout(1, 3, 1));
    for object in &objects("a") {
        hub.serve_kind_of(object, Status::Subresource);
    }
    for object in ["a", "b", "c"].into_iter().flat_map(objects) {
        hub.create(&object);
    }
    hub.create(&rollup("Karmada"));

    statusfold(&hub, &format!("status rollup/shop --kubeconfig={}", hub.kubeconfig("controller").display()));

    let count = |wanted: (&str, &str)| {
        hub.requests().iter().filter(|(verb, resource, _)| (verb.as_str(), resource.as_str()) == wanted).count()
    };
    until(true, || count(("get", "clusters")) >= 3);
    assert_eq!(count(("create", "selfsubjectaccessreviews")), 1);
}
