use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::fixtures::*;

fn verdict_of(api_version: &str, kind: &str, spec: &Value, status: &Value, rules: &Rules) -> Verdict {
    judge_saved(
        &json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x", "uid": "1"}, "spec": spec, "status": status}),
        rules,
    )
}

/// A line is `apiVersion kind | spec | status | health reason`, with spec and status in YAML's flow style.
/// In a status, `Type=Status/Reason` stands for a condition.
fn check(table: &str) {
    let expand = |word: &str| match word.trim_end_matches([',', ']', '}']).split_once('=') {
        Some((name, rest)) => {
            let (status, reason) = rest.split_once('/').unwrap_or((rest, ""));
            let ending = &word[name.len() + 1 + rest.len()..];
            format!(
                "{}{}{ending}",
                &name[..usize::from(name.starts_with('['))],
                condition(name.trim_start_matches('['), status, reason)
            )
        }
        None => word.to_owned(),
    };
    let parse = |text: &str| {
        serde_saphyr::from_str::<Value>(&format!("{{{}}}", text.split(' ').map(expand).collect::<Vec<_>>().join(" ")))
            .unwrap()
    };
    for line in table.lines().filter(|line| !line.trim().is_empty()) {
        let [name, spec, status, expected] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (api_version, kind) = name.split_once(' ').unwrap();
        let verdict = verdict_of(api_version, kind, &parse(spec), &parse(status), &Rules::default());
        assert_eq!(format!("{} {}", verdict.health, verdict.reason).trim(), expected, "{line}: {}", verdict.message);
    }
}

#[test]
fn workloads() {
    check("
        apps/v1 Deployment | replicas: 2 | replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 | Healthy
        apps/v1 Deployment | replicas: 0 | observedGeneration: 1 | Healthy
        apps/v1 Deployment | replicas: 0 | | Progressing AwaitingStatus
        apps/v1 Deployment | | replicas: 5, updatedReplicas: 5, readyReplicas: 5, availableReplicas: 5 | Healthy
        apps/v1 Deployment | | replicas: 5, updatedReplicas: 5, readyReplicas: 5, availableReplicas: 5, unavailableReplicas: 1 | Progressing ReplicasUnavailable
        apps/v1 Deployment | replicas: 0 | conditions: [Available=Unknown] | Progressing ReplicasUnavailable
        apps/v1 Deployment | | observedGeneration: 1 | Progressing RollingOut
        apps/v1 Deployment | replicas: 1 | replicas: 2, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2 | Progressing ReplicasSurplus
        apps/v1 Deployment | replicas: 0 | conditions: [Progressing=True/ReplicaSetUpdated] | Progressing RollingOut
        apps/v1 Deployment | replicas: 1 | conditions: [ReplicaFailure=True/FailedCreate] | Progressing ReplicaFailure
        apps/v1 Deployment | replicas: 1 | conditions: [Progressing=False/ProgressDeadlineExceeded] | Degraded ProgressDeadlineExceeded
        apps/v1 Deployment | paused: true | replicas: 1 | Suspended Paused
        apps/v1 StatefulSet | replicas: 2 | replicas: 2, readyReplicas: 2, updatedReplicas: 1 | Progressing RollingOut
        apps/v1 StatefulSet | replicas: 2 | replicas: 2, readyReplicas: 2, updatedReplicas: 2, currentRevision: a, updateRevision: b | Progressing RollingOut
        apps/v1 StatefulSet | replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}} | replicas: 2, readyReplicas: 2, updatedReplicas: 1 | Healthy
        apps/v1 StatefulSet | replicas: 2, updateStrategy: {type: OnDelete} | replicas: 2 | Progressing ReplicasUnavailable
        apps/v1 DaemonSet | | desiredNumberScheduled: 0, numberReady: 0 | Progressing AwaitingStatus
        apps/v1 DaemonSet | | desiredNumberScheduled: 0, observedGeneration: 1 | Healthy
        apps/v1 DaemonSet | | desiredNumberScheduled: 2, numberAvailable: 2 | Progressing RollingOut
        apps/v1 DaemonSet | updateStrategy: {type: OnDelete} | desiredNumberScheduled: 2, numberAvailable: 2 | Healthy
        apps/v1 ReplicaSet | replicas: 1 | availableReplicas: 1 | Healthy
        apps/v1 ReplicaSet | replicas: 1 | conditions: [ReplicaFailure=True] | Degraded ReplicaFailure
        batch/v1 Job | | conditions: [Complete=True] | Healthy
        batch/v1 Job | | conditions: [Suspended=False] | Progressing JobRunning
        batch/v1 Job | | conditions: [Suspended=True] | Suspended Paused
        batch/v1 Job | | conditions: [Failed=True] | Degraded JobFailed
        batch/v1 CronJob | | lastScheduleTime: '2026-01-01T00:00:00Z' | Healthy LastRunFailed
        v1 Pod | | phase: Running, conditions: [Ready=True] | Healthy
        v1 Pod | restartPolicy: Never | phase: Running, conditions: [Ready=True] | Progressing PodPending
        v1 Pod | | phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}] | Degraded ContainerFailing
        v1 Pod | | phase: Pending, conditions: [PodScheduled=False/Unschedulable] | Degraded Unschedulable
        v1 Pod | | phase: Failed | Degraded PodFailed");
}

#[test]
fn other_built_in_kinds() {
    check("
        v1 Service | | | Healthy
        v1 Service | type: LoadBalancer | loadBalancer: {} | Progressing AwaitingAddress
        networking.k8s.io/v1 Ingress | | loadBalancer: {ingress: [{ip: 192.0.2.1}]} | Healthy
        v1 PersistentVolumeClaim | | phase: Pending | Progressing VolumeUnbound
        v1 PersistentVolumeClaim | | phase: Lost | Degraded VolumeLost
        v1 PersistentVolume | | phase: Available | Healthy
        autoscaling/v2 HorizontalPodAutoscaler | | conditions: [AbleToScale=True] | Healthy
        autoscaling/v2 HorizontalPodAutoscaler | | conditions: [AbleToScale=True, ScalingActive=False/FailedGetResourceMetric] | Degraded AutoscalerFailing
        policy/v1 PodDisruptionBudget | | conditions: [DisruptionAllowed=False/InsufficientPods] | Healthy
        policy/v1 PodDisruptionBudget | | conditions: [DisruptionAllowed=False/SyncFailed] | Degraded BudgetFailing
        apiregistration.k8s.io/v1 APIService | | conditions: [Available=False] | Progressing NotAvailable
        apiextensions.k8s.io/v1 CustomResourceDefinition | | conditions: [Established=False/Installing] | Progressing NotEstablished
        apiextensions.k8s.io/v1 CustomResourceDefinition | | conditions: [NamesAccepted=False] | Degraded DefinitionRefused
        v1 Namespace | | phase: Terminating | Progressing Terminating
        rbac.authorization.k8s.io/v1 Role | | | Healthy");
    let failing = json!({"conditions": [condition("AbleToScale", "False", "FailedGetScale")]});
    assert!(
        !verdict_of("autoscaling/v2", "HorizontalPodAutoscaler", &json!({}), &failing, &Rules::default()).can_stall
    );
}

#[test]
fn a_saved_object_that_its_controller_has_not_seen_is_not_healthy() {
    for seen in [json!(-1), json!(1), json!("1")] {
        let thing = json!({"metadata": {"generation": 2}, "status": {"phase": "Ready", "observedGeneration": seen}});
        assert_eq!(judge_saved(&merged(widget(1), thing), &Rules::default()).reason, Reason::AwaitingReport);
    }
}

#[test]
fn the_generic_rule() {
    check(
        "
        x.io/v1 Thing | | | Healthy NoStatus
        x.io/v1 Thing | | spinning: 2 | Unknown NoRule
        x.io/v1 Thing | suspend: true | conditions: [Ready=True] | Suspended Paused
        x.io/v1 Thing | | conditions: [Ready=True, Degraded=False, NoErrors=True, Progressing=True/Succeeded] | Healthy
        x.io/v1 Thing | | conditions: [Ready=True, Synced=False/ReconcileError] | Degraded StatusFailed
        x.io/v1 Thing | | conditions: [Ready=True, Reconciling=True] | Progressing StatusNotReady
        x.io/v1 Thing | | conditions: [Ready=False/Creating] | Progressing StatusNotReady
        x.io/v1 Thing | | conditions: [Ready=Unknown] | Progressing StatusNotReady
        x.io/v1 Thing | | conditions: [Stalled=True] | Degraded StatusFailed
        x.io/v1 Thing | | conditions: [Running=True] | Unknown NoRule
        x.io/v1 Thing | | phase: NotReady | Progressing StatusNotReady
        x.io/v1 Thing | | phase: Running | Healthy
        x.io/v1 BuildJob | | phase: Running | Progressing StatusNotReady
        x.io/v1 Thing | | phase: Ready, health: red | Degraded StatusFailed
        x.io/v1 Thing | | state: ready, error: no quota | Degraded StatusFailed
        x.io/v1 Thing | replicas: 3 | phase: Running, readyReplicas: 1 | Progressing ReplicasUnavailable",
    );
}

#[test]
fn bundled_rules() {
    check("
        cert-manager.io/v1 Certificate | | conditions: [Ready=False/DoesNotExist, Issuing=True] | Progressing StatusNotReady
        cert-manager.io/v1 Certificate | | conditions: [Ready=False/DoesNotExist, Issuing=False/Failed] | Degraded StatusFailed
        argoproj.io/v1alpha1 Rollout | | phase: Paused, pauseConditions: [{}] | Suspended Paused
        argoproj.io/v1alpha1 Rollout | | phase: Healthy | Healthy
        helm.toolkit.fluxcd.io/v2 HelmRelease | | conditions: [Ready=False/RollbackSucceeded] | Degraded StatusFailed
        keda.sh/v1alpha1 ScaledObject | | conditions: [Ready=True, Active=False, Fallback=True] | Degraded StatusFailed
        gateway.networking.k8s.io/v1 HTTPRoute | | parents: [{conditions: [Accepted=True]}, {conditions: []}] | Progressing StatusNotReady
        postgresql.cnpg.io/v1 Cluster | | phase: Cluster in healthy state | Healthy
        apps.kruise.io/v1alpha1 CloneSet | replicas: 2 | replicas: 2, updatedReadyReplicas: 2 | Healthy
        pkg.crossplane.io/v1 Provider | | conditions: [Installed=True] | Progressing StatusNotReady");
}

#[test]
fn what_looks_done_but_is_not_and_what_looks_failed_but_is_not() {
    check("
        argoproj.io/v1alpha1 Application | | health: {status: Healthy}, sync: {status: Unknown}, conditions: [{type: ComparisonError}] | Degraded StatusFailed
        argoproj.io/v1alpha1 Application | | health: {status: Healthy}, sync: {status: OutOfSync}, operationState: {phase: Failed} | Degraded StatusFailed
        argoproj.io/v1alpha1 Application | | health: {status: Healthy}, sync: {status: Synced}, operationState: {phase: Running} | Progressing StatusNotReady
        core.oam.dev/v1beta1 Application | | status: runningWorkflow, conditions: [Parsed=True] | Progressing StatusNotReady
        gateway.networking.k8s.io/v1 HTTPRoute | parentRefs: [{name: a}, {name: b}] | parents: [{parentRef: {name: a}, conditions: [Accepted=True]}] | Progressing StatusNotReady
        gateway.networking.k8s.io/v1 HTTPRoute | parentRefs: [{name: b}] | parents: [{parentRef: {name: a}, conditions: [Accepted=False/Gone]}, {parentRef: {name: b}, conditions: [Accepted=True]}] | Healthy
        apps.kruise.io/v1beta1 StatefulSet | | replicas: 5, updatedReplicas: 5, readyReplicas: 1 | Progressing StatusNotReady
        opentelemetry.io/v1beta1 OpenTelemetryCollector | | scale: {statusReplicas: 0/0} | Progressing StatusNotReady
        autoscaling/v2 HorizontalPodAutoscaler | | conditions: [AbleToScale=True, ScalingActive=False/AmbiguousSelector] | Degraded AutoscalerFailing
        pkg.crossplane.io/v1 Provider | | conditions: [Installed=True, Healthy=False/AwaitingActivation] | Progressing StatusNotReady
        keda.sh/v1alpha1 ScaledObject | | conditions: [Ready=False/HPAMetricsUnavailable] | Progressing StatusNotReady
        kustomize.toolkit.fluxcd.io/v1 Kustomization | | conditions: [Ready=False/HealthCheckCanceled] | Progressing StatusNotReady
        operators.coreos.com/v1alpha1 Subscription | source: own | state: AtLatestKnown, conditions: [CatalogSourcesUnhealthy=True], catalogHealth: [{healthy: true, catalogSourceRef: {name: own}}] | Healthy
        postgresql.cnpg.io/v1 Cluster | | phase: Invalid cluster definition | Degraded StatusFailed
        example.com/v1 Widget | | clusterState: Running | Healthy
        example.com/v1 Widget | | nodes: [{state: Ready}, {state: Failed}] | Degraded StatusFailed
        example.com/v1 Widget | | phase: Ready, conditions: [{type: SyncError}] | Degraded StatusFailed
        example.com/v1 Widget | | phase: Errand | Unknown NoRule");
}

#[test]
fn a_bad_sign_anywhere_in_a_status_outweighs_a_good_word() {
    check("
        example.com/v1 Widget | replicas: 3 | phase: Ready, replicas: 3, readyReplicas: 3 | Healthy
        example.com/v1 Widget | replicas: 3 | phase: Ready, replicas: 3, readyReplicas: 1 | Progressing ReplicasUnavailable
        example.com/v1 Widget | replicas: 1 | phase: Ready, replicas: 2, readyReplicas: 2 | Progressing ReplicasSurplus
        example.com/v1 Widget | replicas: 1, autoscaler: {max: 5} | phase: Ready, replicas: 2, readyReplicas: 2 | Healthy
        example.com/v1 Widget | | phase: Ready, workers: {desiredNodes: 4, readyNodes: 3} | Progressing ReplicasUnavailable
        example.com/v1 Widget | | phase: Ready, backup: {state: Failed} | Degraded StatusFailed
        example.com/v1 Widget | | phase: Ready, lastBackup: {state: Failed} | Healthy
        example.com/v1 Widget | | conditions: [Ready=True, Certificate=False/IssuingFailed] | Degraded StatusFailed
        example.com/v1 Widget | replicas: 2 | conditions: [Accepted=True] | Unknown NoRule
        example.com/v1 Widget | | conditions: [Degraded=False, Progressing=False] | Healthy
        v1 Node | | conditions: [Ready=False] | Progressing StatusNotReady");
}

#[test]
fn a_bundled_rule_does_not_pass_a_ready_about_the_spec_before() {
    let certificate = |seen: i64| {
        let ready = merged(condition("Ready", "True", "Ready"), json!({"observedGeneration": seen}));
        json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": "x", "generation": 2}, "status": {"conditions": [ready]}})
    };
    assert!(judge_saved(&certificate(2), &Rules::default()).is_healthy());

    assert_eq!(judge_saved(&certificate(1), &Rules::default()).reason, Reason::AwaitingReport);
}

#[test]
fn a_file_that_was_never_applied_has_no_health() {
    let mut service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "x", "uid": "1"}});
    assert!(judge_saved(&service, &Rules::default()).is_healthy());

    service["metadata"] = json!({"name": "x"});

    assert_eq!(judge_saved(&service, &Rules::default()).reason, Reason::NeverApplied);
}

#[test]
fn a_rule_has_fluxs_functions() {
    for current in [
        "spec.token.upperAscii().lowerAscii().split('t').join('-') == 'hun-er2'",
        "sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])",
        "string(base64.decode(base64.encode(b'a'))) == 'a'",
        "spec.token.matches('^hun') && !matches(spec.token, '^x')",
    ] {
        assert_eq!(by_rule(json!({"current": current}), json!({"n": 1})), Verdict::healthy(), "{current}");
    }
}

#[test]
fn the_rule_that_a_row_offers_calls_its_object_healthy() {
    for status in
        [json!({"mood": "Sunny"}), json!({"conditions": [condition("Humming", "True", "Yes")]}), json!({"n": 1})]
    {
        let message = verdict_of("example.com/v1", "Widget", &json!({}), &status, &Rules::default()).message;
        let spec = serde_saphyr::from_str(message.split_once("from: ").unwrap().1).unwrap();
        let mut rules = Rules::default();
        rules.insert("offered".into(), None, Arc::new(Rule::new("offered", spec)));
        assert!(verdict_of("example.com/v1", "Widget", &json!({}), &status, &rules).is_healthy(), "{message}");
    }
}

fn by_rule(spec: Value, status: Value) -> Verdict {
    let mut rules = Rules::default();
    let spec = serde_json::from_value(merged(json!({"group": "apps", "kind": "Deployment"}), spec)).unwrap();
    rules.insert("mine".into(), None, Arc::new(Rule::new("mine", spec)));
    verdict_of("apps/v1", "Deployment", &json!({"size": 2, "token": "hunter2"}), &status, &rules)
}

#[test]
fn a_rule_wins_over_the_built_in_one_and_is_tested_in_fluxs_order() {
    let rule = json!({"suspended": "status.n >= 4", "inProgress": "status.n >= 3", "failed": "status.n >= 2", "current": "status.n + 1 >= spec.size", "message": "'n=' + string(status.n)"});
    let verdicts = [4, 3, 2, 1, 0].map(|n| by_rule(rule.clone(), json!({"n": n})));
    assert_eq!(
        verdicts.each_ref().map(|verdict| verdict.health.as_str()),
        ["Suspended", "Progressing", "Degraded", "Healthy", "Progressing"]
    );
    assert_eq!(&*verdicts[2].message, "n=2");
}

#[test]
fn a_rule_that_fails_or_passes_a_limit_gives_unknown_with_the_cause_and_no_value() {
    let doubling = format!("['xxxxxxxx']{} == []", ".map(a, a + a + a + a + a + a + a + a)".repeat(14));
    for (current, cause) in [
        ("status.absent == 1".to_owned(), "no such key: absent"),
        ("spec.token + 1 == 2".to_owned(), "current: "),
        ("int(spec.token) == 2".to_owned(), "current: "),
        ("spec.size".to_owned(), "not a boolean"),
        ("status.n ==".to_owned(), "line 1"),
        ("stats.n == 1".to_owned(), "unknown name stats"),
        ("true || ".repeat(600) + "true", "4096 bytes"),
        (format!("{}1{} == 1", "(".repeat(2000), ")".repeat(2000)), "current: "),
        (format!("{}1 == 1", "1+".repeat(2000)), "current: "),
        ("status.all.all(a, status.all.all(b, status.all.all(c, true))) || true".to_owned(), "cost limit"),
        (doubling, "cost limit"),
        ("status.all.map(a, [status, status, status, status]) == []".to_owned(), "cost limit"),
        (format!("spec.token.replace('', '{}') == ''", "x".repeat(65)), "cost limit"),
        ("spec.token.lowercase() == ''".to_owned(), "unknown function lowercase()"),
        ("false && sets.union([], [])".to_owned(), "unknown function union()"),
        ("spec.token.matches('(')".to_owned(), "pattern"),
    ] {
        let verdict = by_rule(json!({"current": current}), json!({"all": (0..300).collect::<Vec<_>>()}));
        assert!(
            verdict.health == Health::Unknown
                && verdict.message.contains(cause)
                && !verdict.message.contains("hunter2"),
            "{verdict:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_spec_and_status_get_a_verdict_that_says_why(spec in any_json(), status in any_json()) {
        let kinds = "apps/v1 Deployment,apps/v1 StatefulSet,apps/v1 DaemonSet,batch/v1 Job,v1 Pod,x.io/v1 Thing,argoproj.io/v1 Rollout,autoscaling/v2 HorizontalPodAutoscaler";
        for (api_version, kind) in kinds.split(',').filter_map(|name| name.split_once(' ')) {
            let verdict = verdict_of(api_version, kind, &spec, &status, &Rules::default());
            prop_assert!(verdict.is_healthy() || verdict.reason != Reason::None);
        }
    }
}

#[test]
fn a_good_word_does_not_outweigh_an_error_a_missing_replica_or_an_unknown_phase() {
    check(
        "
        example.com/v1 Widget | replicas: 3 | phase: Running, replicas: 3 | Healthy
        example.com/v1 Widget | replicas: 3 | phase: Running, replicas: 0 | Progressing ReplicasUnavailable
        example.com/v1 Widget | | phase: Running, db: {error: refused} | Degraded StatusFailed
        example.com/v1 Widget | | phase: Running, lastBackup: {error: refused} | Healthy
        example.com/v1 Widget | | phase: Unknown, conditions: [Synced=True] | Progressing StatusNotReady
        flink.apache.org/v1beta1 FlinkSessionJob | | jobStatus: {state: RUNNING}, lifecycleState: STABLE, reconciliationStatus: {state: DEPLOYED}, error: earlier | Healthy
        v1 PersistentVolumeClaim | | phase: Bound, conditions: [ControllerResizeError=True] | Degraded StatusFailed
        v1 Service | type: LoadBalancer | loadBalancer: {ingress: [{ip: 192.0.2.1}]}, conditions: [LoadBalancerPortsError=True] | Degraded StatusFailed
        apps/v1 StatefulSet | replicas: 2 | replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 0 | Progressing ReplicasUnavailable
        argoproj.io/v1alpha1 CronWorkflow | schedule: daily | | Healthy NoStatus
    ",
    );
}

#[test]
fn a_status_that_is_too_large_to_keep_still_shows_its_one_bad_sign() {
    for (last, health) in [("Succeeded", Health::Healthy), ("Failed", Health::Degraded)] {
        let node = |number: usize| json!({"name": format!("node-{number}"), "stateMessage": format!("it is the node with the number {number}"), "phase": if number == 2499 { last } else { "Succeeded" }});
        let inventory: Vec<Value> =
            (0..2500).map(|number| json!({"id": format!("shop_web-{number}_apps_Deployment")})).collect();
        let status = json!({"phase": "Running", "nodes": Vec::from_iter((0..2500).map(node)), "inventory": inventory});
        assert_eq!(verdict_of("example.com/v1", "Widget", &json!({}), &status, &Rules::default()).health, health);
    }
}

#[cfg(feature = "lua")]
#[test]
fn a_script_cannot_pass_a_members_status_that_is_about_an_earlier_spec() {
    let spec = json!({"group": "example.com", "kind": "Widget", "lua": "return {status = 'Healthy'}"});
    let mut rules = Rules::default();
    rules.insert("widget".into(), None, Arc::new(Rule::new("widget", serde_json::from_value(spec).unwrap())));
    for (seen, reason) in [(2, Reason::None), (1, Reason::AwaitingReport)] {
        let object = merged(widget(1), json!({"metadata": {"generation": 2}, "status": {"observedGeneration": seen}}));
        assert_eq!(judge_in_member(&object, &rules).reason, reason);
    }
}
