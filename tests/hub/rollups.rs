//! StatusRollups over works on the API server.

use crate::support::*;

#[test]
fn each_driver_starts_when_its_api_appears_on_a_hub_without_clusternet() {
    let hub = Hub::start();
    hub.kubectl(&["delete", "-f", &in_repository("tests/testbed/crds")]);
    hub.apply_crds(in_repository("crds").as_ref());
    let _controller = controller(&hub, &[]);
    assert!(
        !hub.requests().iter().any(|(_, resource, _)| resource.ends_with("works")),
        "no rollup asks for a driver yet"
    );
    hub.create(&rollup("OCM"));

    for source in ["OCM", "KubeFleet", "Karmada"] {
        hub.patch(ROLLUP, json!({"spec": {"source": source}}));
        until("Reconciling 0/0", || state(&hub, ROLLUP));
        assert_eq!(condition_of(&hub.get(ROLLUP)["status"], "Ready")["reason"], "SourceMissing");
        let objects = work_and_cluster(source, "a", &deployment("web:1", 3), &rollout(3, 3, 1));
        for object in &objects {
            hub.serve_kind_of(object, Status::Subresource);
            hub.create(object);
        }
        until("Ready 1/1", || state(&hub, ROLLUP));
        assert_eq!(statusfold(&hub, "wait rollup/shop --timeout=0").0, 0, "{source}");
    }
}

#[test]
fn drifted_values_are_shown_to_the_caller_and_never_stored() {
    let hub = extended_hub();
    let [mut work, cluster] = work_and_cluster("KubeFleet", "a", &deployment("web:1", 3), &rollout(3, 3, 1));
    let entry = &mut work["status"]["manifestConditions"][0];
    entry["conditions"] = json!([condition("Applied", "False", "FoundDrifts")]);
    entry["driftDetails"] = json!({"firstDriftedObservedTime": THEN, "observedDrifts": [{"path": "/spec/replicas", "valueInMember": "hunter2"}]});
    for object in [&work, &cluster] {
        hub.serve_kind_of(object, Status::Subresource);
        hub.create(object);
    }
    hub.create(&rollup("KubeFleet"));
    let controller = controller(&hub, &["--stall-after=0", "--log-level=debug"]);
    until("Stalled 0/1", || state(&hub, ROLLUP));

    let stored = hub.get(ROLLUP).to_string();
    assert!(
        stored.contains("/spec/replicas")
            && !stored.contains("hunter2")
            && !controller.process.log().contains("hunter2")
    );
    let (_, said, _) =
        statusfold(&hub, &format!("status rollup/shop --kubeconfig {}", hub.kubeconfig("controller").display()));
    assert!(said.contains("/spec/replicas: hunter2 in the cluster, (absent) on the hub"));
    assert!(
        !hub.requests().iter().any(|(verb, resource, _)| verb == "get" && resource == "works"),
        "list and watch must do"
    );
}

#[test]
fn the_crd_refuses_what_cannot_work() {
    let hub = extended_hub();
    for (spec, is_valid) in [
        (json!({"minHealthyClusters": 2}), true),
        (json!({"minHealthyClusters": "90%"}), true),
        (json!({"minHealthyClusters": "101%"}), false),
        (json!({"minHealthyClusters": -1}), false),
        (json!({"source": "Nomad"}), false),
        (json!({"selector": null}), false),
    ] {
        let (code, reply) = hub.call(
            "POST",
            "/apis/statusfold.io/v1alpha1/statusrollups?dryRun=All",
            &merged(rollup("OCM"), json!({"spec": spec})),
        );
        assert_eq!(code, if is_valid { 201 } else { 422 }, "{spec}: {}", reply["message"]);
    }
}
