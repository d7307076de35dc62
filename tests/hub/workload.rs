//! The source workload gets a status that real tools read rightly, and nothing loops.

use jiff::Timestamp;
use testbed::programs;

use crate::support::*;

fn is_finished(hub: &Hub) -> bool {
    let manifest = hub.get(&path_of(&manifest(&deployment("", 0))));
    let status = &manifest["template"]["status"];
    status["observedGeneration"] == manifest["metadata"]["generation"]
        && status["conditions"][1]["reason"] == "NewReplicaSetAvailable"
}

#[test]
fn the_loop_settles_and_no_member_changes_even_if_the_deployer_copies_status_through() {
    for copies_status in [false, true] {
        let hub = extended_hub();
        let fleet = shop(&hub, &["a", "b"]);
        if copies_status {
            fleet.copy_status_through();
        }
        until(true, || statusfold(&hub, "wait shop --timeout=0").0 == 0);
        let before = fleet.running("a", "Deployment");
        let controller = controller(&hub, &[]);

        until(true, || is_finished(&hub));
        fleet.catch_up();
        until_idle(&controller);

        let after = fleet.running("a", "Deployment");
        assert_eq!(
            (hub.writes("manifests"), &after["spec"], state(&hub, SHOP).as_str()),
            (1, &before["spec"], "Ready 2/2")
        );
        assert_eq!(
            after["metadata"]["generation"] != before["metadata"]["generation"],
            copies_status,
            "only then does the write come back"
        );
    }
}

#[test]
fn a_staged_override_is_not_rolled_out_until_its_owner_says_so() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a"]);
    let _controller = controller(&hub, &[]);
    let image = || fleet.running("a", "Deployment")["spec"]["template"]["spec"]["containers"][0]["image"].clone();
    let synced = || condition_of(&hub.get(SHOP)["status"], "WorkloadStatusSynced")["reason"].clone();
    let pin = |name, policy, image| {
        localization("a", name, policy, &deployment("", 0), json!({"spec": {"template": pods(image)}}))
    };
    until(true, || is_finished(&hub));

    // The render that our last write set off must be over.
    fleet.catch_up();
    hub.create(&pin("next-week", "ApplyLater", "web:staged"));
    fleet.afflict("a", Trouble::Refuses("quota"));
    until(json!("StagedOverride"), synced);
    fleet.catch_up();
    assert_eq!(image(), "web:1");
    assert!(statusfold(&hub, "doctor").1.contains("a/next-week"));

    fleet.afflict("a", Trouble::None);
    hub.patch(&path_of(&pin("next-week", "", "")), json!({"spec": {"overridePolicy": "ApplyNow"}}));
    until((json!("Synced"), json!("web:staged")), || (synced(), image()));
}

#[test]
fn users_edits_survive_and_our_status_goes_with_the_last_subscription() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a"]);
    let _controller = controller(&hub, &[]);
    let path = path_of(&manifest(&deployment("", 0)));
    let mut edits = 0;
    until(true, || {
        edits += 1;
        fleet.apply(&deployment(&format!("web:{edits}"), 3));
        fleet.catch_up();
        assert_eq!(hub.get(&path)["template"]["spec"], deployment(&format!("web:{edits}"), 3)["spec"]);
        hub.writes("manifests") >= 2
    });
    until(true, || is_finished(&hub));

    hub.delete(SHOP);
    let creator = json!({"metadata": {"labels": {"clusternet.io/created-by": "clusternet-hub"}}});
    until(merged(deployment(&format!("web:{edits}"), 3), creator), || hub.get(&path)["template"].clone());
}

/// A valid object of each built-in kind that gets a status.
fn kinds(name: &str) -> Vec<Value> {
    let of = |api_version, kind, spec| {
        object(api_version, kind, if kind == "PersistentVolume" { "" } else { "shop" }, name, json!({"spec": spec}))
    };
    let web = deployment("web:1", 3)["spec"].clone();
    let once = merged(pods("web:1"), json!({"spec": {"restartPolicy": "Never"}}));
    let storage = json!({"storage": "1Gi"});
    let modes = json!(["ReadWriteOnce"]);
    vec![
        of("apps/v1", "Deployment", web.clone()),
        of("apps/v1", "StatefulSet", web.clone()),
        of("apps/v1", "ReplicaSet", web.clone()),
        of("apps/v1", "DaemonSet", merged(web.clone(), json!({"replicas": null}))),
        of("batch/v1", "Job", json!({"template": once})),
        of("batch/v1", "CronJob", json!({"schedule": "* * * * *", "jobTemplate": {"spec": {"template": once}}})),
        of("v1", "Service", json!({"type": "LoadBalancer", "ports": [{"port": 80}]})),
        of(
            "networking.k8s.io/v1",
            "Ingress",
            json!({"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}),
        ),
        of("v1", "PersistentVolumeClaim", json!({"accessModes": modes, "resources": {"requests": storage}})),
        of("v1", "PersistentVolume", json!({"accessModes": modes, "capacity": storage, "hostPath": {"path": "/data"}})),
        of("v1", "Pod", pods("web:1")["spec"].clone()),
        of("policy/v1", "PodDisruptionBudget", json!({"minAvailable": 1, "selector": web["selector"]})),
        of(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            json!({"maxReplicas": 9, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}),
        ),
    ]
}

/// What one cluster might report: all is well, or any mixture, even an inconsistent one.
fn any_status(kind: &str, is_well: bool, random: &mut fastrand::Rng) -> Value {
    let address = format!("192.0.2.{}", random.u8(1..4));
    let generation = random.u8(1..9);
    let pick = random.usize(..3);
    let mut count = || if is_well { 3 } else { random.u8(..6) };
    let choose = |well: Value, other: [Value; 2]| if is_well || pick == 2 { well } else { other[pick].clone() };
    let only = |name, status, reason| json!([condition(name, status, reason)]);
    match kind {
        "Deployment" if !is_well && pick == 0 => stuck(3, 1),
        "Deployment" | "StatefulSet" | "ReplicaSet" => {
            json!({"observedGeneration": generation, "replicas": count(), "updatedReplicas": count(), "readyReplicas": count(), "availableReplicas": count()})
        }
        "DaemonSet" => {
            json!({"observedGeneration": generation, "desiredNumberScheduled": count(), "currentNumberScheduled": count(),
            "updatedNumberScheduled": count(), "numberReady": count(), "numberAvailable": count()})
        }
        "Job" => choose(
            json!({"succeeded": 1, "startTime": THEN, "completionTime": "2026-01-02T00:00:00Z", "conditions": only("Complete", "True", "Done")}),
            [
                json!({"active": count(), "ready": count()}),
                json!({"failed": count(), "conditions": only("Failed", "True", "BackoffLimitExceeded")}),
            ],
        ),
        "CronJob" => json!({"lastScheduleTime": THEN, "active": [{"kind": "Job", "name": format!("run-{pick}")}]}),
        "Service" | "Ingress" => choose(
            json!({"loadBalancer": {"ingress": [{"ip": address}]}}),
            [json!({}), json!({"loadBalancer": {"ingress": [{"ip": 7}]}})],
        ),
        "PersistentVolumeClaim" | "PersistentVolume" => {
            json!({"phase": choose(json!("Bound"), [json!("Pending"), json!("Lost")])})
        }
        "Pod" => choose(
            json!({"phase": "Running", "conditions": only("Ready", "True", "Ready")}),
            [json!({"phase": "Failed"}), json!({"phase": "Pending"})],
        ),
        "PodDisruptionBudget" => {
            json!({"currentHealthy": count(), "expectedPods": count(), "conditions": only("DisruptionAllowed", "True", "SufficientPods")})
        }
        _ => {
            json!({"currentReplicas": count(), "desiredReplicas": count(), "conditions": only("AbleToScale", if is_well { "True" } else { "False" }, "FailedGetScale")})
        }
    }
}

#[test]
fn generated_fleets_give_statuses_that_the_api_server_accepts_and_kubectl_finishes_on_exactly_when_healthy() {
    let hub = extended_hub();
    let clusters = ["a", "b", "c"];
    for name in &clusters {
        hub.create(&cluster(name, Timestamp::now(), 3600));
    }
    let mut fleets = Vec::new();
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let name = format!("fleet-{seed}");
        let objects = kinds(&name);
        let is_divided = seed % 2 == 1;
        for object in &objects {
            hub.create(&manifest(object));
        }
        let total = if is_divided { 9 } else { 3 };
        let sources: Vec<Value> = objects
            .iter()
            .map(|o| merged(o.clone(), json!({"spec": {"replicas": o["spec"].get("replicas").map(|_| total)}})))
            .collect();
        for source in &sources {
            hub.patch(&path_of(&manifest(source)), json!({"template": source}));
        }
        let shares: Value = ["Deployment", "StatefulSet", "ReplicaSet"]
            .iter()
            .map(|kind| (format!("apps/v1/{kind}/shop/{name}"), json!([3, 3, 3])))
            .collect();
        let rest = json!({"spec": {"schedulingStrategy": if is_divided { "Dividing" } else { "Replication" }}, "status": merged(binding(&clusters, 1), json!({"replicas": shares}))});
        let subscription = hub.create(&merged(subscription(&name, &objects), rest));
        // In the last fleets one cluster is missing, and the others are well.
        for cluster in &clusters[usize::from(seed >= 10)..] {
            let statuses: Vec<Value> =
                objects.iter().map(|o| any_status(text(&o["kind"]), seed >= 8 || random.bool(), &mut random)).collect();
            hub.create(&merged(
                description(&subscription, cluster, &objects),
                json!({"status": report(&objects, &statuses)}),
            ));
        }
        fleets.push((path_of(&subscription), sources));
    }
    let _controller = controller(&hub, &["--stall-after=0"]);

    let mut verdicts = std::collections::BTreeSet::new();
    for (path, sources) in &fleets {
        until(true, || state(&hub, path) != "unseen");
        for (source, feed) in sources.iter().zip(items(&hub.get(path)["status"]["aggregatedStatuses"])) {
            let kind = text(&source["kind"]);
            let is_healthy = feed["feedStatusSummary"]["health"] == "Healthy";
            // Without any address there is nothing to write.
            until(true, || {
                source_status(&hub, source).is_object() || (!is_healthy && ["Service", "Ingress"].contains(&kind))
            });
            let stored = hub.get(&path_of(&manifest(source)));
            let mut status = stored["template"]["status"].as_object().cloned().unwrap_or_default();
            let real = hub.create(source);
            // Raised, so that "behind" is not mistaken for "never seen".
            let real = if kind.ends_with("Set") || kind == "Deployment" {
                hub.patch(&path_of(&real), json!({"spec": {"minReadySeconds": 1}}))
            } else {
                real
            };
            if let Some(observed) = status.get_mut("observedGeneration") {
                *observed = json!(
                    real["metadata"]["generation"].as_i64().unwrap_or(1)
                        - i64::from(*observed != stored["metadata"]["generation"])
                );
            }
            hub.patch(&format!("{}/status?fieldValidation=Strict", path_of(&real)), json!({"status": status}));
            if ["Deployment", "StatefulSet", "DaemonSet"].contains(&kind) {
                let name = format!("{kind}/{}", text(&source["metadata"]["name"]));
                let (code, said, _) =
                    outcome(hub.run(
                        programs::required("kubectl"),
                        &["rollout", "status", "-n", "shop", &name, "--watch=false"],
                    ));
                assert_eq!(code == 0 && !said.contains("Waiting"), is_healthy, "{name}: {said} {status:?}");
                verdicts.insert((kind, is_healthy));
            }
        }
    }
    assert_eq!(verdicts.len(), 6, "each kind was seen both finished and not");
}
