//! What was asked for: a recording, and the one change that must turn its verdict.

use crate::{recordings::Recording, support::*};

#[test]
fn karmada_is_not_green_while_its_policy_asks_for_more_than_runs() {
    for (kind, name, patch) in [
        (
            "PropagationPolicy",
            "",
            json!({"spec": {"placement": {"clusterAffinity": {"clusterNames": ["m1", "m2", "m9"]}}}}),
        ),
        ("Work", "web", json!({"spec": {"suspendDispatching": true}, "metadata": {"generation": 9}})),
        ("ResourceBinding", "web-deployment", json!({"metadata": {"generation": 99}})),
    ] {
        let mut recording = Recording::named("karmada/ordinary-two-policies");
        assert_eq!(recording.verdict_of("shop"), "ready");

        recording.change(kind, name, patch);

        assert_ne!(recording.verdict_of("shop"), "ready", "{kind}");
    }
}

#[test]
fn an_argo_cd_gate_needs_its_commit_on_every_cluster() {
    for (name, patch) in [
        ("gate", json!({"spec": {"revision": "0".repeat(40)}})),
        ("gate", json!({"spec": {"clusterSelector": {"matchLabels": {"stage": "canary"}}}})),
        ("shop-m2", json!({"status": {"sync": {"status": "OutOfSync"}}})),
        ("shop-m2", json!({"status": {"operationState": {"phase": "Running"}}})),
        ("shop-m2", json!({"spec": {"source": {"path": "elsewhere"}}})),
        ("shop-m2", json!({"status": {"reconciledAt": "2026-01-01T00:00:00Z"}})),
    ] {
        let mut recording = Recording::named("argocd/healthy");
        assert_eq!(recording.verdict_of("gate"), "ready");

        recording.change(if name == "gate" { "StatusGate" } else { "Application" }, name, patch.clone());

        assert_ne!(recording.verdict_of("gate"), "ready", "{patch}");
    }
}

#[test]
fn within_a_group_of_affinities_every_match_counts() {
    let mut recording = Recording::named("karmada/named-cluster-lacks-api");
    let groups = json!([{"affinityName": "two", "clusterNames": ["m1", "m2"]}, {"affinityName": "three", "clusterNames": ["m1", "m2", "m3"]}]);
    for kind in ["PropagationPolicy", "ResourceBinding"] {
        recording.change(
            kind,
            "",
            json!({"spec": {"placement": {"clusterAffinity": null, "clusterAffinities": groups}}}),
        );
    }
    recording.change("ResourceBinding", "", json!({"status": {"schedulerObservingAffinityName": "two"}}));
    assert_eq!(recording.verdict_of("named"), "ready");

    recording.change("ResourceBinding", "", json!({"status": {"schedulerObservingAffinityName": "three"}}));

    assert_eq!(recording.verdict_of("named"), "waiting");
}

#[test]
fn a_taint_excludes_a_dead_cluster_unless_a_policy_gave_it_for_dying() {
    let mut recording = Recording::named("karmada/named-cluster-lacks-api");
    let taint = json!({"key": "example.com/down", "effect": "NoSchedule"});
    let dead = json!({"conditions": [condition("Ready", "False", "ClusterNotReachable")]});
    recording.change("Cluster", "m3", json!({"spec": {"taints": [taint]}, "status": dead}));
    assert_eq!(recording.verdict_of("named"), "ready");

    let policy = json!({"spec": {"taints": [taint]}});
    recording.objects.push(object("policy.karmada.io/v1alpha1", "ClusterTaintPolicy", "", "down", policy));

    assert_ne!(recording.verdict_of("named"), "ready");
}

#[test]
fn an_edit_of_a_lazy_policy_is_not_waited_for() {
    let mut recording = Recording::named("karmada/policy-edit-not-passed-on");
    assert_eq!(recording.verdict_of("grow"), "waiting");

    recording.change("PropagationPolicy", "", json!({"spec": {"activationPreference": "Lazy"}}));

    assert_eq!(recording.verdict_of("grow"), "ready");
}

#[test]
fn a_suspended_dispatch_is_said_to_be_suspended() {
    let mut recording = Recording::named("karmada/ordinary-two-policies");
    assert!(!recording.status_of("shop").contains(r#""health":"Suspended""#));

    recording.change("Work", "env", json!({"spec": {"suspendDispatching": true}}));

    assert!(recording.status_of("shop").contains(r#""health":"Suspended""#));
}

#[test]
fn an_add_on_that_is_not_available_is_not_green_though_its_works_are() {
    const ADD_ONS: &str = "addon.open-cluster-management.io/v1alpha1";
    let status = |available| json!({"status": {"conditions": [condition("ManifestApplied", "True", "Applied"), condition("Available", available, "Probed")]}});
    let mut recording = Recording::named("ocm/steady-docs");
    let labels = json!({"open-cluster-management.io/addon-name": "logs"});
    recording.change("ManifestWork", "", json!({"metadata": {"name": "addon-logs-deploy-0", "labels": labels}}));
    recording.change("StatusRollup", "", json!({"spec": {"workName": "addon-logs-deploy-0"}}));
    recording.objects.push(object(
        ADD_ONS,
        "ClusterManagementAddOn",
        "",
        "logs",
        json!({"spec": {"installStrategy": {"type": "Manual"}}}),
    ));
    recording
        .objects
        .extend(["c1", "c2"].map(|cluster| object(ADD_ONS, "ManagedClusterAddOn", cluster, "logs", status("True"))));
    assert_eq!(recording.verdict_of("docs"), "ready");

    recording.change("ManagedClusterAddOn", "", status("False"));

    assert_eq!(recording.verdict_of("docs"), "waiting");
}

#[test]
fn a_template_in_a_version_that_is_not_served_blocks_its_application() {
    let hub = extended_hub();
    let recording = Recording::named("karmada/duplicated-healthy");
    let mut binding = recording.objects.iter().find(|object| object["kind"] == "ResourceBinding").unwrap().clone();
    let [work, cluster] = work_and_cluster("Karmada", "m1", &config_map("1"), &Value::Null);
    for sample in [&binding, &work, &cluster] {
        hub.serve_kind_of(sample, Status::Subresource);
    }
    binding["metadata"] = json!({"namespace": "shop", "name": "web-horizontalpodautoscaler"});
    binding["spec"]["resource"] = json!({"apiVersion": "autoscaling/v2beta1", "kind": "HorizontalPodAutoscaler", "namespace": "shop", "name": "web"});
    binding["status"]["schedulerObservedGeneration"] = json!(1);
    hub.create(&binding);

    let (code, said, error) = statusfold(&hub, "wait horizontalpodautoscaler/web -n shop --timeout=0");

    assert_eq!(code, 3, "{said}{error}");
    assert!(said.contains("does not serve") && said.contains("autoscaling/v2beta1"), "{said}");
}

#[test]
fn a_live_cluster_that_a_placement_matches_counts_before_the_scheduler_has_picked_it() {
    let mut recording = Recording::named("ocm/dead-cluster-that-the-placement-does-not-match");
    let alive =
        json!({"conditions": [condition("ManagedClusterConditionAvailable", "True", "ManagedClusterAvailable")]});
    recording.change("ManagedCluster", "m3", json!({"spec": {"taints": null}, "status": alive}));
    assert_eq!(recording.verdict_of("other"), "ready");

    recording.change("Placement", "other", json!({"spec": {"predicates": null}}));

    assert_eq!(recording.verdict_of("other"), "waiting");
}

#[test]
fn a_cluster_whose_work_lacks_the_label_of_its_template_still_counts() {
    let mut recording = Recording::named("karmada/ordinary-two-policies");
    assert_eq!(recording.verdict_of("shop"), "ready");

    for work in recording.objects.iter_mut().filter(|object| object["metadata"]["namespace"] == "karmada-es-m2") {
        work["spec"]["workload"]["manifests"][0]["metadata"]["labels"]["app.kubernetes.io/instance"] = json!("before");
    }

    assert!(recording.status_of("shop").contains(r#""total":3"#), "{}", recording.status_of("shop"));
    assert!(!recording.status_of("shop").contains("NotDelivered"));
}

#[test]
fn a_cluster_wide_policy_that_names_no_namespace_means_any() {
    let mut recording = Recording::named("karmada/ordinary-two-policies");
    let selector = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let mut policy = recording.objects.iter().find(|object| object["kind"] == "PropagationPolicy").unwrap().clone();
    policy["kind"] = json!("ClusterPropagationPolicy");
    policy = merged(policy, json!({"metadata": {"namespace": null}, "spec": {"resourceSelectors": [selector]}}));
    let claim = json!({"clusterpropagationpolicy.karmada.io/name": "shop", "propagationpolicy.karmada.io/name": null, "propagationpolicy.karmada.io/namespace": null});
    recording.change("ResourceBinding", "web-deployment", json!({"metadata": {"annotations": claim}}));
    let target = json!({"kind": "ClusterPropagationPolicy", "name": "shop"});
    recording.change("StatusRollup", "shop", json!({"spec": {"source": null, "selector": null, "targetRef": target}}));
    recording.objects.push(policy);

    assert_eq!(recording.verdict_of("shop"), "ready", "{}", recording.status_of("shop"));
}

#[test]
fn an_unchecked_kind_in_a_clusters_second_application_is_not_trusted() {
    for name in ["suite-api-m1", "suite-web-m1"] {
        let mut recording = Recording::named("argocd/matrix-healthy");
        assert_eq!(recording.verdict_of("gate"), "ready");

        let widget =
            json!({"group": "example.com", "version": "v1", "kind": "Widget", "name": "w", "status": "Synced"});
        recording.change("Application", name, json!({"status": {"resources": [widget]}}));

        assert_ne!(recording.verdict_of("gate"), "ready", "{name}");
    }
}

#[test]
fn an_edit_of_a_source_hydrator_waits_until_it_is_hydrated() {
    let mut recording = Recording::named("argocd/healthy");
    let hydrator = |path: &str| json!({"sourceHydrator": {"drySource": {"path": path}}});
    let operation = merged(hydrator("shop"), json!({"phase": "Hydrated"}));
    let hydrated = json!({"spec": hydrator("shop"), "status": {"sourceHydrator": {"currentOperation": operation}}});
    recording.change("Application", "shop-m2", hydrated);
    assert_eq!(recording.verdict_of("gate"), "ready");

    recording.change("Application", "shop-m2", json!({"spec": hydrator("elsewhere")}));

    assert_eq!(recording.verdict_of("gate"), "waiting");
}

#[test]
fn a_generators_error_does_not_quote_its_repositorys_password() {
    let mut recording = Recording::named("argocd/generator-error");
    let error = json!({"type": "ErrorOccurred", "status": "True", "message": "cannot fetch https://me:hunter2@git.example/shop"});
    recording.change("ApplicationSet", "geo", json!({"status": {"conditions": [error]}}));

    let status = recording.status_of("gate");

    assert!(status.contains("cannot fetch [its source]") && !status.contains("hunter2"), "{status}");
}

#[test]
fn an_application_that_waits_for_its_step_hides_no_failure_beside_it() {
    let mut recording = Recording::named("argocd/matrix-healthy");
    let step = |number: &str| json!({"status": {"applicationStatus": [{"application": "suite-web-m1", "status": "Waiting", "step": number}]}});
    recording.change("Application", "suite-web-m1", json!({"status": {"sync": {"status": "OutOfSync"}}}));
    recording.change("ApplicationSet", "suite", step("-1"));
    assert!(recording.status_of("gate").contains("no step of the RollingSync matches suite-web-m1"));
    recording.change("ApplicationSet", "suite", step("2"));
    assert_eq!(recording.verdict_of("gate"), "waiting");

    recording.change("Application", "suite-api-m1", json!({"status": {"health": {"status": "Degraded"}}}));

    assert_eq!(recording.verdict_of("gate"), "failed");
}

#[test]
fn a_failed_sync_of_values_that_were_reverted_no_longer_counts() {
    let mut recording = Recording::named("argocd/healthy");
    recording.change("Application", "shop-m2", json!({"status": {"operationState": {"phase": "Failed"}}}));
    assert_eq!(recording.verdict_of("gate"), "failed");

    let tried = json!({"syncResult": {"source": {"kustomize": {"images": ["web:bad"]}}}});
    recording.change("Application", "shop-m2", json!({"status": {"operationState": tried}}));

    assert_eq!(recording.verdict_of("gate"), "ready");
}

#[test]
fn a_divided_policy_does_not_hide_a_cluster_that_lacks_the_api_of_a_resource_without_replicas() {
    let mut recording = Recording::named("karmada/named-cluster-lacks-api");
    for kind in ["PropagationPolicy", "ResourceBinding"] {
        recording.change(
            kind,
            "",
            json!({"spec": {"placement": {"replicaScheduling": {"replicaSchedulingType": "Divided"}}}}),
        );
    }

    assert!(recording.status_of("named").contains("the scheduler has left this cluster out"));
}

#[test]
fn a_cluster_that_has_come_back_counts_before_kubefleet_has_picked_it() {
    let mut recording = Recording::named("kubefleet/pickall-while-agent-stopped");
    let now = recording.case["at"].clone();
    for cluster in recording.objects.iter_mut().filter(|object| object["kind"] == "MemberCluster") {
        cluster["status"]["agentStatus"][0]["lastReceivedHeartbeat"] = now.clone();
    }

    let status = recording.status_of(recording.case["want"].as_object().unwrap().keys().next().unwrap());

    assert!(status.contains(r#""ready":"1/2""#) && status.contains("NotDelivered"), "{status}");
}
