//! Which health and reason a row gets, and how rows add up.

use super::*;

#[test]
fn clusternets_fields_keep_their_shape_and_arithmetic() {
    let mut hub = MemoryHub::subscribed(&[deployment("web:1", 3)], &["b", "a"], Setup::default());
    hub.report("a", &rollout(3, 3, 7));
    hub.report("b", &merged(rollout(1, 3, 2), json!({"replicas": i64::MAX})));

    let stock = json!(hub.fold().stock());

    let totals = json!({"observedGeneration": 7, "replicas": i32::MAX, "updatedReplicas": 6, "readyReplicas": 4, "availableReplicas": 4, "unavailableReplicas": 2});
    assert_eq!(
        stock["aggregatedStatuses"][0]["feedStatusSummary"],
        json!({"available": true, "replicaStatus": totals})
    );
    assert_eq!(
        (&stock["completedReleases"], &stock["aggregatedStatuses"][0]["feedStatusDetails"][0]["clusterName"]),
        (&json!(1), &json!("b"))
    );
}

#[test]
fn each_case_has_its_health_and_reason() {
    type Case = (fn(&mut MemoryHub), Health, &'static str, bool);
    let cases: [Case; 10] = [
        (|hub| mark_dead(hub, "a"), Health::Unknown, "ClusterNotReady", false),
        (|hub| hub.wait(3 * 86_400), Health::Unknown, "HeartbeatMissed", false),
        (|hub| hub.delete(&cluster("a", hub.now, 1)), Health::Unknown, "ClusterMissing", false),
        (|hub| hub.delete(&hub.description("a")), Health::Progressing, "NotDelivered", false),
        (
            |hub| drop(hub.put(&merged(hub.description("a"), json!({"metadata": {"deletionTimestamp": THEN}})))),
            Health::Progressing,
            "NotDelivered",
            false,
        ),
        (
            |hub| hub.set_description_status("a", json!({"phase": "", "manifestStatuses": []})),
            Health::Progressing,
            "AwaitingApply",
            false,
        ),
        (
            |hub| hub.set_description_status("a", json!({"phase": "Failure", "reason": "quota"})),
            Health::Degraded,
            "ApplyFailed",
            true,
        ),
        (|hub| hub.report("a", &json!({"readyReplicas": "three"})), Health::Unknown, "UnreadableReport", true),
        (|hub| hub.send("a", &[json!("no object")]), Health::Unknown, "UnreadableReport", false),
        (
            |hub| hub.set_description_status("a", json!({"manifestStatuses": []})),
            Health::Progressing,
            "AwaitingStatus",
            false,
        ),
    ];
    for (break_it, health, reason, available) in cases {
        let mut hub = ready(&["a"]);
        break_it(&mut hub);
        let row = &hub.rows()[0];
        assert_eq!(
            (row.health, row.reason.as_str(), row.available, hub.state()),
            (Some(health), reason, available, "Reconciling")
        );
    }
}

#[test]
fn a_second_description_counts_once_at_its_worse_health() {
    let mut hub = ready(&["a"]);
    let twin = json!({"metadata": {"name": "twin"}, "status": report(&hub.feeds, &[rollout(1, 3, 1)])});
    hub.put(&merged(description(&hub.subject, "a", &hub.feeds), twin));

    let rows = hub.rows();
    assert_eq!((rows.len(), rows[0].health, rows[0].replica_status.ready_replicas), (1, Some(Health::Progressing), 1));
}

#[test]
fn a_feed_without_a_namespace_adds_up_its_objects_and_waits_for_each() {
    let [here, there] = ["shop", "outlet"]
        .map(|namespace| merged(deployment("web:1", 3), json!({"metadata": {"namespace": namespace}})));
    let mut hub = MemoryHub::subscribed(&[here.clone(), there.clone()], &["a"], Setup::default());
    hub.patch_subject(
        json!({"spec": {"feeds": [merged(feed(&here), json!({"namespace": null}))]}, "status": {"specHash": 2}}),
    );
    hub.set_description_status("a", report(&[here.clone(), there], &[rollout(3, 3, 1), rollout(3, 3, 1)]));
    assert_eq!((hub.rows()[0].replica_status.ready_replicas, hub.state()), (6, "Ready"));

    hub.send("a", &[here]);
    assert_eq!(hub.reasons(), ["NotDelivered"]);
}

#[test]
fn a_custom_kind_without_a_status_is_healthy_only_once_none_can_be_expected() {
    let mut hub = MemoryHub::subscribed(&[widget(1), config_map("1")], &["a", "b"], Setup::default());
    for name in ["a", "b"] {
        hub.report(name, &Value::Null);
    }
    assert_eq!(hub.reasons(), ["AwaitingStatus"; 2]);
    hub.wait(30);
    assert_eq!((hub.reasons(), hub.state()), (vec!["NoStatus".to_owned(); 2], "Ready"));

    hub.edit(1, config_map("2"));
    for name in ["a", "b"] {
        hub.render(name);
    }
    hub.wait(3);
    assert_eq!(hub.state(), "Ready");
    hub.report("b", &json!({"phase": "Running"}));
    assert_eq!(hub.reasons(), ["AwaitingStatus", ""]);
}

#[test]
fn a_failed_apply_does_not_quote_its_secret() {
    let secret = object("v1", "Secret", "shop", "db", json!({"stringData": {"password": "hunter2"}}));
    let mut hub = MemoryHub::subscribed(&[secret], &["a"], Setup::default());
    hub.set_description_status("a", json!({"phase": "Failure", "reason": "Invalid value: hunter2"}));

    assert_eq!(
        &*hub.rows()[0].message,
        "Invalid value [redacted]; the text may quote a Secret, so read it in the status of the cluster's Description"
    );
}

#[test]
fn long_cluster_names_fit_clusternets_schema_and_stay_distinct() {
    let names = ["a", "b"].map(|end| format!("{}-{end}", "x".repeat(40)));
    let rows = ready(&[&names[0], &names[1]]).rows();
    assert!(rows[0].cluster_name.len() == 30 && rows[0].cluster_name != rows[1].cluster_name);
}

#[test]
fn past_the_row_limit_the_worst_rows_stay_in_binding_order_and_totals_are_exact() {
    let mut hub =
        MemoryHub::ready(&["a", "b", "c", "d", "e"], with_settings(Settings { max_details: 2, ..Settings::default() }));
    hub.report("b", &rollout(1, 3, 1));
    hub.report("c", &rollout(2, 3, 1));
    hub.report("e", &stuck(3, 1));

    let feed = &hub.fold().aggregated_statuses[0];
    assert_eq!(feed.feed_status_details.iter().map(|row| &*row.cluster_name).collect::<Vec<_>>(), ["b", "e"]);
    assert_eq!((feed.omitted_clusters, feed.feed_status_summary.replica_status.ready_replicas), (3, 9));
}

#[test]
fn no_number_of_feeds_or_size_of_messages_passes_512_kib() {
    for count in [300, 2500] {
        let feeds: Vec<Value> = (0..count)
            .map(|n| merged(config_map("1"), json!({"metadata": {"name": format!("settings-{n}")}})))
            .collect();
        let mut hub = MemoryHub::subscribed(&feeds, &["a", "b"], Setup::default());
        for name in ["a", "b"] {
            hub.set_description_status(name, json!({"phase": "Failure", "reason": "<".repeat(100_000)}));
        }

        let status = hub.fold();

        let as_go_encodes_it = hub.objects[&path_of(&hub.subject)].to_string().replace('<', "\\u003c");
        assert!(as_go_encodes_it.len() < 512 * 1024, "{}", as_go_encodes_it.len());
        assert_eq!(status.summary.as_ref().unwrap().degraded, 2);
        assert_eq!(status.aggregated_statuses.len() + status.omitted_feeds as usize, count);
    }
}

#[test]
fn an_unreadable_second_description_counts_against_its_cluster() {
    let mut hub = ready(&["a"]);
    hub.put(&merged(hub.description("a"), json!({"metadata": {"name": "twin-generic"}, "spec": {"raw": ["!"]}})));
    assert_eq!(hub.reasons(), ["UnreadableReport"]);
}

#[test]
fn a_replication_controller_runs_whole_under_dividing() {
    let controller = merged(deployment("web:1", 3), json!({"apiVersion": "v1", "kind": "ReplicationController"}));
    let mut hub = MemoryHub::subscribed(&[controller], &["a"], Setup::default());
    divide(&mut hub, &[]);
    hub.report("a", &rollout(3, 3, 1));
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_custom_kind_without_a_status_is_still_judged_by_its_spec_and_by_its_rule() {
    let rule = |rest| {
        merged(
            object(
                "statusfold.io/v1alpha1",
                "HealthRule",
                "",
                "w",
                json!({"spec": {"group": "example.com", "kind": "Widget"}}),
            ),
            json!({"spec": rest}),
        )
    };
    for (spec, rule, at_first, later) in [
        (json!({"paused": true}), None, "Paused", "Paused"),
        (json!({}), Some(rule(json!({"current": "!has(status.error)"}))), "AwaitingStatus", "NoStatus"),
        (json!({}), Some(rule(json!({"current": "true", "suspended": "spec.size == 1"}))), "Paused", "Paused"),
        (json!({}), Some(rule(json!({"current": "status.ok"}))), "AwaitingStatus", "AwaitingStatus"),
    ] {
        let mut hub = MemoryHub::subscribed(&[merged(widget(1), json!({"spec": spec}))], &["a"], Setup::default());
        if let Some(rule) = &rule {
            hub.put(rule);
        }
        hub.report("a", &Value::Null);
        assert_eq!(hub.reasons(), [at_first]);
        hub.wait(30);
        assert_eq!(hub.reasons(), [later]);
    }
}

#[test]
fn another_writers_condition_is_kept_and_causes_no_write() {
    let mut hub = ready(&["a"]);
    let path = path_of(&hub.subject);
    let approved = condition("Approved", "True", "ByHand");
    let conditions = [items(&hub.objects[&path]["status"]["conditions"]), std::slice::from_ref(&approved)].concat();
    hub.patch_subject(json!({"status": {"conditions": conditions}}));
    hub.written.clear();
    hub.settle();
    assert_eq!(hub.written, []);
    hub.report("a", &rollout(1, 3, 1));
    assert_eq!(hub.state(), "Reconciling");
    assert_eq!(items(&hub.objects[&path]["status"]["conditions"]).last(), Some(&approved));
}

#[test]
fn a_lost_cluster_that_comes_back_counts_while_the_scheduler_binds_it_again() {
    let mut hub = ready(&["a", "b"]);
    mark_dead(&mut hub, "b");
    hub.patch_subject(json!({"status": binding(&["a"], 1)}));
    hub.put(&cluster("b", hub.now, 86_400));
    assert_eq!(hub.fold().summary.as_ref().unwrap().ready, "1/2");
    hub.wait(5);
    assert_eq!(hub.fold().summary.as_ref().unwrap().ready, "1/1");
}

#[test]
fn an_unbound_cluster_counts_while_the_hub_has_it_tainted_unless_the_user_has_too() {
    let mut hub = ready(&["a"]);
    let dead = json!({"key": "clusters.clusternet.io/unschedulable", "effect": "NoSchedule"});
    let tainted =
        |hub: &MemoryHub, taints: Value| merged(cluster("b", hub.now, 86_400), json!({"spec": {"taints": taints}}));

    hub.put(&tainted(&hub, json!([dead])));
    assert_eq!(hub.state(), "Reconciling");

    hub.put(&tainted(&hub, json!([dead, {"key": "maintenance", "effect": "NoSchedule"}])));
    assert_eq!(hub.state(), "Ready");
}
