//! The row that each condition of OCM, KubeFleet and Karmada makes.

use serde_json::{Value, json};

use crate::{
    api::status::ClusterRow,
    fixtures::*,
    hubs::{
        Setup,
        cloudevents::{Link, Notice, notices_of},
    },
};

fn job() -> Value {
    object("batch/v1", "Job", "shop", "migrate", json!({"spec": {}}))
}

/// The row of a Healthy work for `manifest` after `change` has had the work and its cluster.
fn row_after(source: &str, manifest: &Value, change: impl FnOnce(&mut Value, &mut Value)) -> ClusterRow {
    let mut hub = MemoryHub::new(rollup(source), Setup::default());
    let [mut work, mut cluster] = work_and_cluster(source, "a", manifest, &rollout(3, 3, 1));
    change(&mut work, &mut cluster);
    hub.put(&work);
    hub.put(&cluster);
    hub.rows().remove(0)
}

fn verdict(row: &ClusterRow) -> String {
    format!("{} {}", row.health.unwrap(), row.reason).trim().to_owned()
}

/// Each line is `where type status reason -> health reason`, and sets one condition; `=` repeats the reason.
fn check(source: &str, places: &[(&str, &str)], prepare: impl Fn(&mut Value), table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (given, expected) = line.split_once(" -> ").unwrap();
        let [place, name, status, reason] = given.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
        let row = row_after(source, &deployment("web:1", 3), |work, cluster| {
            prepare(work);
            let pointer = places.iter().find(|(known, _)| *known == place).unwrap().1;
            let conditions =
                if place == "cluster" { cluster } else { work }.pointer_mut(pointer).unwrap().as_array_mut().unwrap();
            conditions.retain(|condition| condition["type"] != name);
            conditions.push(merged(condition(name, status, reason), json!({"observedGeneration": 1})));
        });
        assert_eq!(verdict(&row), expected.replace('=', reason), "{line}: {}", row.message);
    }
}

const OCM: [(&str, &str); 3] = [
    ("work", "/status/conditions"),
    ("manifest", "/status/resourceStatus/manifests/0/conditions"),
    ("cluster", "/status/conditions"),
];

#[test]
fn ocm_reasons() {
    let table = "
        work Applied True AppliedManifestWorkComplete -> Healthy
        work Applied False AppliedManifestWorkFailed -> Healthy
        work Available True ResourcesAvailable -> Healthy
        work Available False ResourcesNotAvailable -> Healthy
        work Available Unknown ResourcesStatusUnknown -> Healthy
        work Deleting True WorkDeleting -> Progressing Terminating
        work Degraded True ConditionRulesAggregated -> Healthy
        manifest Applied True AppliedManifestComplete -> Healthy
        manifest Applied False AppliedManifestFailed -> Degraded =
        manifest Applied False AppliedManifestSSAIgnoreFieldError -> Degraded =
        manifest Available True ResourceAvailable -> Healthy
        manifest Available False ResourceNotAvailable -> Progressing =
        manifest Available Unknown FetchingResourceFailed -> Unknown =
        manifest Available Unknown IncompleteResourceMeta -> Unknown =
        manifest StatusFeedbackSynced True StatusFeedbackSynced -> Healthy
        manifest StatusFeedbackSynced False StatusFeedbackSyncFailed -> Healthy
        manifest Degraded True ConditionRuleEvaluated -> Healthy
        manifest Paused False ConditionRuleEvaluated -> Healthy
        cluster ManagedClusterConditionAvailable True ManagedClusterAvailable -> Healthy
        cluster ManagedClusterConditionAvailable False ManagedClusterKubeAPIServerUnavailable -> Unknown ClusterNotReady
        cluster ManagedClusterConditionAvailable Unknown ManagedClusterLeaseUpdateStopped -> Unknown ClusterNotReady";
    check("OCM", &OCM, |_| {}, table);
}

#[test]
fn ocm_reasons_without_feedback() {
    let table = "
        manifest StatusFeedbackSynced True NoStatusFeedbackSynced -> Unknown NoFeedback
        manifest StatusFeedbackSynced False StatusFeedbackSyncFailed -> Unknown =
        manifest Ready True ConditionRuleEvaluated -> Healthy
        manifest Ready False ConditionRuleEvaluated -> Progressing StatusNotReady
        manifest Progressing True ConditionRuleEvaluated -> Progressing StatusNotReady
        manifest Progressing False ConditionRuleEvaluated -> Unknown NoFeedback
        manifest Complete True ConditionRuleEvaluated -> Unknown NoFeedback
        manifest Stalled True ConditionRuleEvaluated -> Degraded StatusFailed
        manifest Paused True ConditionRuleEvaluated -> Unknown NoFeedback
        manifest Ready False ConditionRuleExpressionError -> Unknown =
        manifest Ready Unknown ConditionRuleInvalid -> Unknown =
        manifest Ready Unknown ConditionRuleInternalError -> Unknown =";
    let without_feedback =
        |work: &mut Value| work["status"]["resourceStatus"]["manifests"][0]["statusFeedback"] = json!({});
    check("OCM", &OCM, without_feedback, table);

    let at_rest = |work: &mut Value| {
        without_feedback(work);
        let conditions = work.pointer_mut(OCM[1].1).unwrap().as_array_mut().unwrap();
        conditions.push(condition("Progressing", "False", "ConditionRuleEvaluated"));
    };
    let table = "
        manifest Degraded False ConditionRuleEvaluated -> Unknown NoFeedback
        manifest Degraded True ConditionRuleEvaluated -> Degraded StatusFailed
        manifest Degraded False ConditionRuleExpressionError -> Unknown =
        manifest Ready True ConditionRuleEvaluated -> Healthy";
    check("OCM", &OCM, at_rest, table);
}

#[test]
fn an_ocm_report_is_current_only_when_applied_and_available_both_are() {
    for behind in 0..2 {
        let row = row_after("OCM", &deployment("web:1", 3), |work, _| {
            work["status"]["conditions"][behind]["observedGeneration"] = json!(0)
        });
        assert_eq!(verdict(&row), "Progressing AwaitingReport");
    }
}

/// A JSONPaths rule that names each value after the end of its path.
fn paths(paths: &str) -> Value {
    let paths: Value = paths.split(' ').map(|path| json!({"name": path.rsplit('.').next(), "path": path})).collect();
    json!({"type": "JSONPaths", "jsonPaths": paths})
}

fn feed_back(work: &mut Value, rule: &Value, values: &Value) {
    let typed = |value: &Value| match value {
        Value::String(_) => json!({"type": "String", "string": value}),
        Value::Number(_) => json!({"type": "Integer", "integer": value}),
        Value::Null => json!({"type": "Integer"}),
        _ => json!({"type": "JsonRaw", "jsonRaw": value.to_string()}),
    };
    let values =
        values.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "fieldValue": typed(value)}));
    work["status"]["resourceStatus"]["manifests"][0]["statusFeedback"]["values"] = values.collect();
    let id = merged(identifier(&work["spec"]["workload"]["manifests"][0]), json!({"namespace": "s*o*", "name": "*"}));
    work["spec"]["manifestConfigs"] = json!([{"resourceIdentifier": id, "feedbackRules": [rule]}]);
}

#[test]
fn ocm_feedback_that_is_absent_or_failed_is_no_good_news() {
    let ready = r#".status.phase .status.conditions[?(@.type=="Ready")].status"#;
    for (asked, values, is_synced, expected) in [
        (".status.phase .status.conditions", json!({"phase": "Running"}), false, "Unknown StatusFeedbackSyncFailed"),
        (".status.phase .status.conditions", json!({"phase": "Failed"}), false, "Degraded StatusFailed"),
        (".status.phase", json!({"phase": "Running"}), false, "Healthy"),
        (".status.phase .status.size", json!({"phase": "Running", "size": null}), true, "Unknown UnreadableReport"),
        (
            ".status.phase .status.replicas .status.readyReplicas",
            json!({"phase": "Running", "replicas": 3}),
            true,
            "Progressing ReplicasUnavailable",
        ),
        (ready, json!({"phase": "Running"}), true, "Progressing StatusNotReady"),
        (ready, json!({"phase": "Running", "status": "True"}), true, "Healthy"),
    ] {
        let row = row_after("OCM", &widget(1), |work, _| {
            feed_back(work, &paths(asked), &values);
            if !is_synced {
                work["status"]["resourceStatus"]["manifests"][0]["conditions"][2] =
                    condition("StatusFeedbackSynced", "False", "StatusFeedbackSyncFailed");
            }
        });
        assert_eq!(verdict(&row), expected, "{asked}: {values}");
    }
    let row = row_after("OCM", &job(), |work, _| {
        let asked = paths(".metadata.generation .status.observedGeneration .status.conditions");
        feed_back(work, &asked, &json!({"generation": 1, "conditions": [condition("Complete", "True", "Done")]}));
    });
    assert_eq!(verdict(&row), "Healthy", "a Job never has an observedGeneration");
}

#[test]
fn every_source_finds_an_old_status_wherever_it_keeps_its_generation() {
    let in_condition = |seen| json!({"conditions": [merged(condition("Ready", "True", "Ready"), json!({"observedGeneration": seen}))]});
    let as_text = |seen: &str| json!({"phase": "Ready", "observedGeneration": seen});
    let old = "Progressing AwaitingReport";
    for (status, expected) in
        [(in_condition(8), old), (as_text("8"), old), (in_condition(9), "Healthy"), (as_text("9"), "Healthy")]
    {
        for source in ["OCM", "KubeFleet", "Karmada"] {
            let row = row_after(source, &widget(1), |work, _| match source {
                "OCM" => {
                    feed_back(work, &paths(".metadata.generation .status"), &json!({"generation": 9, "status": status}))
                }
                "KubeFleet" => {
                    let entry = &mut work["status"]["manifestConditions"][0];
                    entry["conditions"][0]["observedGeneration"] = json!(9);
                    entry["backReportedStatus"]["observedStatus"]["status"] = status.clone();
                }
                _ => work["status"]["manifestStatuses"][0]["status"] = merged(status.clone(), json!({"generation": 9})),
            });
            assert_eq!(verdict(&row), expected, "{source}: {status}");
        }
    }
}

#[test]
fn ocm_feedback_that_was_not_asked_for_is_unknown_and_what_was_is_zero() {
    let suggested = paths(
        ".metadata.generation .status.observedGeneration .status.replicas .status.updatedReplicas .status.availableReplicas",
    );
    let done =
        json!({"generation": 4, "observedGeneration": 4, "replicas": 3, "updatedReplicas": 3, "availableReplicas": 3});
    let well_known = json!({"type": "WellKnownStatus"});
    let web = deployment("web:1", 3);
    for (manifest, rule, values, expected, hint) in [
        (
            &web,
            &well_known,
            json!({"Replicas": 3, "ReadyReplicas": 2, "AvailableReplicas": 2}),
            "Progressing ReplicasUnavailable",
            "2 of 3",
        ),
        (
            &web,
            &well_known,
            json!({"Replicas": 3, "ReadyReplicas": 3, "AvailableReplicas": 3}),
            "Unknown IncompleteReport",
            "rule for .status.updatedReplicas",
        ),
        (&web, &suggested, done.clone(), "Healthy", ""),
        (
            &web,
            &suggested,
            merged(done.clone(), json!({"availableReplicas": null})),
            "Progressing ReplicasUnavailable",
            "0 of 3",
        ),
        (&web, &suggested, merged(done, json!({"generation": 5})), "Progressing AwaitingReport", ""),
        (
            &web,
            &paths(r#".status.conditions[?(@.type=="Progressing")].reason"#),
            json!({"reason": "ProgressDeadlineExceeded"}),
            "Degraded ProgressDeadlineExceeded",
            "",
        ),
        (&job(), &well_known, json!({"JobSucceeded": 1, "JobComplete": "True"}), "Healthy", ""),
        (&job(), &well_known, json!({}), "Progressing JobRunning", "to see a failure"),
    ] {
        let row = row_after("OCM", manifest, |work, _| feed_back(work, rule, &values));
        assert!(verdict(&row) == expected && row.message.contains(hint), "{values}: {row:?}");
    }
}

/// Each line is `kind condition.member=value... -> health reason, the rule to add`, and only those members are asked for.
#[test]
fn one_ocm_condition_does_not_stand_for_another() {
    let table = r#"
        policy/v1/PodDisruptionBudget DisruptionAllowed.reason=SyncFailed -> Unknown IncompleteReport, "DisruptionAllowed")].status
        policy/v1/PodDisruptionBudget DisruptionAllowed.status=False -> Unknown IncompleteReport, "DisruptionAllowed")].reason
        policy/v1/PodDisruptionBudget DisruptionAllowed.status=False DisruptionAllowed.reason=SyncFailed -> Degraded BudgetFailing,
        policy/v1/PodDisruptionBudget DisruptionAllowed.status=False DisruptionAllowed.reason=InsufficientPods -> Healthy,
        policy/v1/PodDisruptionBudget DisruptionAllowed.status=True -> Healthy,
        autoscaling/v2/HorizontalPodAutoscaler AbleToScale.status=True -> Unknown IncompleteReport, "ScalingActive")].reason
        autoscaling/v2/HorizontalPodAutoscaler ScalingActive.reason=ValidMetricFound -> Unknown IncompleteReport, "AbleToScale")].status
        autoscaling/v2/HorizontalPodAutoscaler ScalingActive.reason=FailedGetResourceMetric -> Degraded AutoscalerFailing,
        autoscaling/v2/HorizontalPodAutoscaler AbleToScale.status=True ScalingActive.reason=ValidMetricFound -> Healthy,
        batch/v1/Job Failed.status=False -> Unknown IncompleteReport, "Complete")].status
        batch/v1/Job Failed.status=True -> Degraded JobFailed,
        v1/Pod phase=Running PodScheduled.status=True -> Unknown IncompleteReport, "Ready")].status
        v1/Pod phase=Running Ready.status=True -> Healthy,
        apiregistration.k8s.io/v1/APIService Available.reason=Passed -> Unknown IncompleteReport, "Available")].status
        apiextensions.k8s.io/v1/CustomResourceDefinition NamesAccepted.status=True -> Unknown IncompleteReport, "Established")].status"#;
    for line in table.lines().skip(1).map(str::trim) {
        let ((kind, fields), (expected, hint)) =
            line.split_once(" -> ").and_then(|(given, then)| given.split_once(' ').zip(then.split_once(','))).unwrap();
        let fields = fields.split(' ').map(|field| field.split_once('=').unwrap());
        let asked = fields.clone().map(|(name, _)| match name.split_once('.') {
            Some((of, member)) => {
                json!({"name": name, "path": format!(r#".status.conditions[?(@.type=="{of}")].{member}"#)})
            }
            None => json!({"name": name, "path": format!(".status.{name}")}),
        });
        let rule = json!({"type": "JSONPaths", "jsonPaths": asked.collect::<Value>()});
        let (api_version, kind) = kind.rsplit_once('/').unwrap();
        let manifest = object(api_version, kind, "shop", "web", json!({"spec": {}}));

        let row = row_after("OCM", &manifest, |work, _| feed_back(work, &rule, &fields.collect()));

        assert!(verdict(&row) == expected && row.message.contains(hint.trim()), "{line}: {row:?}");
    }
}

const KUBEFLEET: [(&str, &str); 3] = [
    ("work", "/status/conditions"),
    ("manifest", "/status/manifestConditions/0/conditions"),
    ("cluster", "/status/agentStatus/0/conditions"),
];

#[test]
fn kubefleet_reasons() {
    let table = "
        work Applied True AllManifestsApplied -> Healthy
        work Applied False SomeManifestsAreNotApplied -> Healthy
        work Available True AllManifestsAvailable -> Healthy
        work Available True WorkNotTrackable -> Healthy
        work Available False SomeManifestsAreNotAvailable -> Healthy
        work StatusTrimmed True Oversized -> Healthy
        manifest Applied True Applied -> Healthy
        manifest Applied True AppliedWithFailedDriftDetection -> Healthy
        manifest Applied False PreparingToProcess -> Progressing AwaitingApply
        manifest Applied False DecodingErred -> Degraded =
        manifest Applied False FoundGenerateName -> Degraded =
        manifest Applied False Duplicated -> Degraded =
        manifest Applied False FailedToFindObjInMemberCluster -> Degraded =
        manifest Applied False FailedToTakeOver -> Degraded =
        manifest Applied False NotTakenOver -> Degraded =
        manifest Applied False FailedToRunDriftDetection -> Degraded =
        manifest Applied False FoundDrifts -> Degraded =
        manifest Applied False FoundDriftsInDegradedMode -> Degraded =
        manifest Applied False ManifestApplyFailed -> Degraded =
        manifest Applied False SomethingNew -> Degraded =
        manifest Available True Available -> Healthy
        manifest Available True NotTrackable -> Unknown =
        manifest Available False ManifestNotAvailableYet -> Progressing =
        manifest Available False Failed -> Unknown SourceUnsure
        cluster Joined True InternalMemberClusterJoined -> Healthy
        cluster Joined False InternalMemberClusterLeft -> Unknown ClusterNotReady
        cluster Joined Unknown InternalMemberClusterFailedToJoin -> Unknown ClusterNotReady
        cluster Joined Unknown InternalMemberClusterFailedToLeave -> Unknown ClusterNotReady
        cluster Healthy True InternalMemberClusterHealthy -> Healthy
        cluster Healthy False InternalMemberClusterUnhealthy -> Unknown ClusterNotReady";
    check("KubeFleet", &KUBEFLEET, |work| work["spec"]["reportBackStrategy"] = Value::Null, table);
}

#[test]
fn kubefleet_reasons_in_report_only_mode() {
    let table = "
        work DiffReported True AllManifestsDiffReported -> Progressing AwaitingApply
        work DiffReported False SomeManifestsHaveNotReportedDiff -> Progressing AwaitingApply
        manifest DiffReported True NoDiffFound -> Unknown ReportOnly
        manifest DiffReported True FoundDiff -> Suspended =
        manifest DiffReported True FoundDiffInDegradedMode -> Suspended =
        manifest DiffReported False FailedToReportDiff -> Unknown =";
    let prepare = |work: &mut Value| {
        work["spec"]["applyStrategy"] = json!({"type": "ReportDiff"});
        work["status"]["conditions"][0]["type"] = json!("DiffReported");
    };
    check("KubeFleet", &KUBEFLEET, prepare, table);
}

#[test]
fn kubefleet_drift_keeps_paths_and_counts_but_no_values() {
    let drifts = |entries: Value| {
        let details = json!({"firstDriftedObservedTime": THEN, "observationTime": THEN, "observedDrifts": entries});
        json!(
            row_after("KubeFleet", &job(), |work, _| work["status"]["manifestConditions"][0]["driftDetails"] = details)
                .drift
        )
    };
    let many = drifts((10..25).map(|n| json!({"path": format!("/{n}"), "valueInMember": "hunter2"})).collect());
    assert!(many["omittedPaths"] == 5 && !many.to_string().contains("hunter2"));
    assert_eq!(
        drifts(json!([{"path": "/a and 7 more path(s)"}])),
        json!({"kind": "Drift", "since": THEN, "paths": ["/a"], "omittedPaths": 7})
    );
}

#[test]
fn a_kubefleet_agent_is_out_after_five_silent_or_unhealthy_minutes() {
    for (heartbeat, unhealthy_since, expected) in [
        ("09:55:01", "09:55:01", "Healthy"),
        ("09:54:59", "09:59:00", "Unknown HeartbeatMissed"),
        ("09:59:00", "09:54:59", "Unknown ClusterNotReady"),
    ] {
        let row = row_after("KubeFleet", &deployment("web:1", 3), |_, cluster| {
            let agent = &mut cluster["status"]["agentStatus"][0];
            agent["lastReceivedHeartbeat"] = json!(format!("2026-03-02T{heartbeat}Z"));
            agent["conditions"][1] = json!({"type": "Healthy", "status": "False", "lastTransitionTime": format!("2026-03-02T{unhealthy_since}Z")});
        });
        assert_eq!(verdict(&row), expected);
    }
}

#[test]
fn karmada_reasons() {
    let table = "
        work Applied True AppliedSuccessful -> Healthy
        work Applied False AppliedFailed -> Degraded =
        work Dispatching True Dispatching -> Healthy
        work Dispatching False SuspendDispatching -> Suspended =
        cluster Ready True ClusterReady -> Healthy
        cluster Ready False ClusterNotReady -> Unknown ClusterNotReady
        cluster Ready False ClusterNotReachable -> Unknown ClusterNotReady
        cluster Ready False StatusCollectionFailed -> Unknown ClusterNotReady
        cluster Ready Unknown ClusterStatusUnknown -> Unknown ClusterNotReady
        cluster Ready Unknown ClusterStatusNeverUpdated -> Unknown ClusterNotReady";
    check("Karmada", &[("work", "/status/conditions"), ("cluster", "/status/conditions")], |_| {}, table);
}

#[test]
fn karmadas_generations_and_doubts_count_but_not_its_word_on_a_job() {
    let web = merged(
        deployment("web:1", 3),
        json!({"metadata": {"annotations": {"resourcetemplate.karmada.io/generation": "5"}}}),
    );
    for (manifest, entry, expected) in [
        (&web, json!({"status": {"resourceTemplateGeneration": 5, "generation": 1}}), "Healthy"),
        (&web, json!({"status": {"resourceTemplateGeneration": 4}}), "Progressing AwaitingReport"),
        (&web, json!({"status": {"generation": 2}}), "Progressing AwaitingReport"),
        (&web, json!({"status": {"generation": 1}}), "Progressing AwaitingReport"),
        (&merged(deployment("web:1", 1), json!({"kind": "ReplicaSet"})), json!({}), "Progressing AwaitingReport"),
        (&web, json!({"health": "Unhealthy"}), "Progressing NotAvailable"),
        (&web, json!({"health": "Unknown"}), "Unknown SourceUnsure"),
        (
            &job(),
            json!({"status": {"conditions": [condition("Failed", "True", "BackoffLimitExceeded")]}}),
            "Degraded JobFailed",
        ),
    ] {
        let row = row_after("Karmada", manifest, |work, _| {
            let old = &mut work["status"]["manifestStatuses"][0];
            *old = merged(old.clone(), entry.clone());
        });
        assert_eq!(verdict(&row), expected, "{entry}");
    }
}

#[test]
fn suspended_dispatch_hides_no_failure() {
    for (status, expected) in [
        (json!({"conditions": [condition("Applied", "False", "AppliedFailed")]}), "Degraded AppliedFailed"),
        (
            json!({"manifestStatuses": [{"identifier": identifier(&job()), "status": {"conditions": [condition("Failed", "True", "Failed")]}}]}),
            "Degraded JobFailed",
        ),
        (json!({"conditions": []}), "Suspended SuspendDispatching"),
    ] {
        let patch = json!({"spec": {"suspendDispatching": true}, "status": status});
        assert_eq!(verdict(&row_after("Karmada", &job(), |work, _| *work = merged(work.clone(), patch))), expected);
    }
}

#[test]
fn one_fleet_gets_the_same_verdicts_through_every_source() {
    let fleet =
        [("a", rollout(3, 3, 1)), ("b", rollout(1, 3, 1)), ("c", stuck(3, 1)), ("d", json!({"replicas": "three"}))];
    let outcome = |mut hub: MemoryHub| {
        let rows: Vec<ClusterRow> = hub.rows().into_iter().map(|row| ClusterRow { cluster_id: None, ..row }).collect();
        (rows, hub.fold().summary.clone(), hub.fold().conditions[0].message.clone())
    };
    let mut clusternet = MemoryHub::subscribed(&[deployment("web:1", 3)], &["a", "b", "c", "d"], Setup::default());
    for (name, status) in &fleet {
        clusternet.report(name, status);
    }
    let expected = outcome(clusternet);
    assert_eq!(
        expected.0.iter().map(|row| row.health.unwrap().as_str()).collect::<Vec<_>>(),
        ["Healthy", "Progressing", "Degraded", "Unknown"]
    );

    for source in ["OCM", "KubeFleet", "Karmada"] {
        let mut hub = MemoryHub::new(rollup(source), Setup::default());
        for (name, status) in &fleet {
            for object in work_and_cluster(source, name, &deployment("web:1", 3), status) {
                hub.put(&object);
            }
        }
        assert_eq!(outcome(hub), expected, "{source}");
    }
    let mut hub = MemoryHub::new(rollup("CloudEvents"), Setup::default());
    let notices = notices_of(fleet.iter().map(|(name, status)| status_event(name, "web", 1, status)));
    hub.tell(notices.into_iter().chain([Notice::Link(Link::Listed)]));
    assert_eq!(outcome(hub), expected, "CloudEvents");
}
