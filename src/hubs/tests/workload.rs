//! The source workload's status, and when its write is held.

use super::*;

fn counters(status: &Value) -> [i64; 4] {
    ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"].map(|name| status[name].as_i64().unwrap_or(0))
}

/// An override that makes the ConfigMap read as `config_map(value)`.
fn setting(name: &str, policy: &str, value: &str) -> Value {
    localization("a", name, policy, &config_map("1"), config_map(value))
}

fn hold(hub: &mut MemoryHub) -> String {
    assert_eq!(hub.sync_workload(), None);
    hub.fold().condition(WORKLOAD_SYNCED).unwrap().reason.to_string()
}

#[test]
fn our_echo_a_members_generation_and_a_restart_cause_no_write_but_an_erased_status_returns() {
    let mut hub = ready(&["a"]);
    assert_eq!(hub.sync_workload().unwrap()["observedGeneration"], 2);
    hub.report("a", &rollout(3, 3, 9));
    hub.wait(5);
    hub.restart();
    assert_eq!(hub.sync_workload(), None);

    hub.edit(0, deployment("web:1", 3));
    assert_eq!(hub.sync_workload().unwrap()["observedGeneration"], 4);
}

#[test]
fn replication_shows_the_least_advanced_cluster_in_terms_of_the_template() {
    let mut hub = ready(&["a", "b"]);
    hub.put(&localization("b", "scale", "ApplyNow", &hub.feeds[0], json!({"spec": {"replicas": 30}})));
    hub.send("b", &[deployment("web:1", 30), config_map("1")]);
    hub.report("b", &rollout(29, 30, 2));
    assert_eq!(counters(&hub.sync_workload().unwrap()), [3, 3, 2, 2]);
    hub.report("b", &rollout(30, 30, 2));
    assert_eq!(counters(&hub.sync_workload().unwrap()), [3; 4]);
    hub.report("a", &json!({"replicas": "three"}));
    assert_eq!(counters(&hub.sync_workload().unwrap()), [0; 4], "a malformed report does not freeze it");
}

#[test]
fn dividing_shows_sums_and_an_old_report_counts_as_not_updated() {
    let mut hub = ready(&["a", "b"]);
    hub.edit(0, deployment("web:1", 7));
    divide(&mut hub, &[3, 4]);
    hub.send("b", &[deployment("web:1", 4), config_map("1")]);
    assert_eq!(counters(&hub.sync_workload().unwrap()), [6, 3, 6, 6]);
}

#[test]
fn a_shared_manifest_has_one_status_which_goes_with_its_last_subscription() {
    let mut hub = ready(&["a"]);
    hub.put(&cluster("b", hub.now, 86_400));
    let other = hub.put(&merged(subscription("other", &hub.feeds[..1]), json!({"status": binding(&["b"], 1)})));
    assert_eq!(counters(&hub.sync_workload().unwrap()), [0; 4]);
    hub.delete(&other);
    assert_eq!(counters(&hub.sync_workload().unwrap()), [3; 4]);
    hub.delete(&hub.subject.clone());
    assert_eq!([hub.sync_workload(), hub.sync_workload()], [Some(Value::Null), None]);
}

#[test]
fn a_legacy_name_wins_and_a_missing_or_invalid_manifest_is_reported() {
    let mut hub = ready(&["a"]);
    let legacy = hub.put(&merged(manifest(&hub.feeds[0]), json!({"metadata": {"name": "deployments-shop-web"}})));
    assert_eq!(hub.sync_workload(), None);
    assert_eq!(hub.written, [clusternet::kinds::workload_target(&key_of(&legacy))]);
    hub.put(&merged(legacy.clone(), json!({"template": "text"})));
    assert_eq!(hold(&mut hub), "InvalidTemplate");
    hub.delete(&legacy);
    hub.delete(&manifest(&hub.feeds[1]));
    assert_eq!(hub.fold().condition(WORKLOAD_SYNCED).unwrap().reason.as_str(), "ManifestMissing");
}

#[test]
fn a_custom_kind_shows_its_least_healthy_cluster_and_reads_as_behind_while_one_is_dead() {
    let mut hub = MemoryHub::subscribed(&[widget(1)], &["a", "b"], Setup::default());
    hub.report("a", &json!({"phase": "Ready", "observedGeneration": 70}));
    hub.report("b", &json!({"phase": "Pending", "observedGeneration": 90}));
    assert_eq!(hub.sync_workload(), Some(json!({"phase": "Pending", "observedGeneration": 2})));
    mark_dead(&mut hub, "b");
    assert_eq!(
        [hub.sync_workload(), hub.sync_workload()],
        [Some(json!({"phase": "Ready", "observedGeneration": 2})), None]
    );
}

#[test]
fn a_float_in_a_status_is_written_once_and_unchanged() {
    let mut random = fastrand::Rng::with_seed(1);
    for rate in (0..100).map(|_| random.f64() * 1e-7).chain([5.705757280793544e-8]) {
        let mut hub = MemoryHub::subscribed(&[widget(1)], &["a"], Setup::default());
        hub.report("a", &json!({"phase": "Ready", "observedGeneration": 1, "rate": rate}));
        assert_eq!((hub.sync_workload().unwrap()["rate"].as_f64(), hub.sync_workload()), (Some(rate), None));
    }
}

#[test]
fn a_staged_override_on_any_feed_holds_the_write_across_restarts_until_someone_else_renders() {
    let local = setting("next-week", "ApplyLater", "staged");
    for rule in [merged(local.clone(), json!({"kind": "Globalization", "metadata": {"namespace": null}})), local] {
        let mut hub = ready(&["a"]);
        hub.put(&rule);
        assert_eq!(hold(&mut hub), "StagedOverride");
        hub.restart();
        assert_eq!(hub.fold().condition(WORKLOAD_SYNCED).unwrap().reason.as_str(), "StagedOverride");
        hub.send("a", &[deployment("web:1", 3), config_map("staged")]);
        assert!(hub.sync_workload().is_some());
    }
}

#[test]
fn overrides_that_cannot_reach_a_bound_cluster_or_that_clusternet_made_hold_nothing() {
    let rule = |cluster, rest| {
        merged(localization(cluster, "rule", "ApplyLater", &config_map("1"), config_map("staged")), rest)
    };
    let affinity = json!({"kind": "Globalization", "spec": {"clusterAffinity": {"matchLabels": {"region": "moon"}}}});
    for rule in [
        rule("z", json!({})),
        rule("", affinity),
        rule("a", json!({"metadata": {"ownerReferences": [{"kind": "Base"}]}})),
    ] {
        let mut hub = ready(&["a"]);
        hub.put(&rule);
        assert!(hub.sync_workload().is_some(), "{rule}");
    }
}

#[test]
fn a_deleted_override_holds_the_write_unless_the_mode_is_always() {
    for (workload_mode, is_written) in
        [(WorkloadMode::Safe, false), (WorkloadMode::Always, true), (WorkloadMode::Off, false)]
    {
        let mut hub = MemoryHub::ready(&["a"], with_mode(workload_mode));
        hub.send("a", &[deployment("web:1", 3), config_map("overridden")]);
        assert_eq!(hub.sync_workload().is_some(), is_written, "{workload_mode:?}");
    }
}

#[test]
fn overrides_whose_order_is_chance_hold_the_write_until_one_has_priority() {
    let mut hub = ready(&["a"]);
    hub.put(&setting("left", "ApplyNow", "left"));
    let right = hub.put(&setting("right", "ApplyNow", "right"));
    hub.send("a", &[deployment("web:1", 3), config_map("right")]);
    assert_eq!(hold(&mut hub), "RenderUnstable");
    assert!(hub.fold().condition(WORKLOAD_SYNCED).unwrap().message.contains("a/left"));

    hub.put(&merged(right, json!({"spec": {"priority": 600}})));
    assert!(hub.sync_workload().is_some());
}

#[test]
fn a_shard_leaves_alone_a_manifest_that_another_shard_uses() {
    let mut hub =
        MemoryHub::ready(&["a"], with(Config { shard: Some("statusfold-default".into()), ..Config::default() }));
    hub.put(&merged(
        manifest(&hub.feeds[0]),
        json!({"metadata": {"labels": {"uid-1": "Subscription", "elsewhere": "Subscription"}}}),
    ));
    assert_eq!(hold(&mut hub), "OtherShard");
}

#[test]
fn scaling_up_shows_no_replica_that_does_not_exist() {
    for shares in [None, Some([3, 3])] {
        let mut hub = ready(&["a", "b"]);
        hub.edit(0, deployment("web:1", 30));
        assert_eq!(hub.sync_workload(), None, "held until it is rendered");
        match shares {
            Some(shares) => divide(&mut hub, &shares),
            None => {
                hub.render("a");
                hub.render("b");
            }
        }
        let running = if shares.is_some() { 6 } else { 3 };
        assert_eq!(counters(&hub.sync_workload().unwrap()), [running, 0, running, running]);
    }
}

#[test]
fn a_daemon_set_that_cannot_be_applied_reads_as_stalled_and_not_as_finished() {
    let daemons = object("apps/v1", "DaemonSet", "shop", "logs", json!({"spec": {}}));
    let mut hub = MemoryHub::subscribed(&[daemons], &["a"], Setup::default());
    hub.report("a", &json!({"observedGeneration": 1, "desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}));
    hub.set_description_status("a", json!({"phase": "Failure", "reason": "denied"}));
    hub.fold();
    hub.wait(10);
    hub.fold();

    let status = hub.sync_workload().unwrap();
    assert_eq!((&status["observedGeneration"], &status["conditions"][0]["type"]), (&json!(2), &json!("Stalled")));
    assert!(status["updatedNumberScheduled"].is_null());
}

#[test]
fn deleting_one_of_two_overrides_holds_the_write_only_if_it_had_been_rendered_even_across_a_restart() {
    for (rendered, is_held) in [("goes", true), ("stays", false)] {
        let mut hub = ready(&["a"]);
        hub.put(&setting("stays", "ApplyNow", "stays"));
        let going = hub.put(&merged(setting("goes", "ApplyLater", "goes"), json!({"spec": {"priority": 600}})));
        hub.send("a", &[deployment("web:1", 3), config_map(rendered)]);
        hub.stop();
        hub.delete(&going);
        hub.restart();
        assert_eq!(hub.sync_workload().is_none(), is_held);
    }
}

#[test]
fn a_status_from_another_manager_is_never_removed_and_doctor_names_it() {
    for manager in ["statusfold-release-job", "statusfold-retail"] {
        let mut hub = ready(&["a"]);
        hub.delete(&hub.subject.clone());
        let status = json!({"template": {"status": rollout(3, 3, 1)}});
        let path = path_of(&manifest(&hub.feeds[0]));
        hub.update(manager, &path, |old| merged(old, status));

        assert_eq!(hub.sync_workload(), None);
        let findings =
            clusternet::doctor::abandoned_statuses(&hub.engine().hubs().downcast::<Clusternet>().unwrap().index);
        assert!(findings[0].problem.contains(manager), "{}", findings[0].problem);
    }
}

fn take_the_annotation_off(hub: &mut MemoryHub) {
    hub.patch_subject(json!({"metadata": {"annotations": null}}));
}

#[test]
fn by_default_only_an_annotated_subscription_gets_workload_statuses() {
    let mut hub = ready(&["a"]);
    take_the_annotation_off(&mut hub);

    assert_eq!(hub.sync_workload(), None);
    assert_eq!(hub.fold().condition(WORKLOAD_SYNCED), None);
}

#[test]
fn a_manifest_is_not_written_while_one_of_its_subscriptions_has_not_asked_for_that() {
    let mut hub = ready(&["a"]);
    hub.put(&merged(subscription("other", &hub.feeds[..1]), json!({"metadata": {"annotations": null}})));

    assert_eq!(hold(&mut hub), "SharedManifest");
}

#[test]
fn a_status_that_is_no_longer_kept_is_removed_once() {
    let mut hub = ready(&["a"]);
    assert!(hub.sync_workload().is_some());

    hub.setup.options.workload_mode = WorkloadMode::Off;
    hub.restart();

    assert_eq!([hub.sync_workload(), hub.sync_workload()], [Some(Value::Null), None]);
    assert_eq!(hub.fold().condition(WORKLOAD_SYNCED), None);
}

#[test]
fn a_status_that_cannot_be_removed_safely_is_named() {
    let mut hub = ready(&["a"]);
    assert!(hub.sync_workload().is_some());

    hub.put(&setting("next-week", "ApplyLater", "staged"));
    take_the_annotation_off(&mut hub);

    assert_eq!(hold(&mut hub), "StatusLeftBehind");
    assert!(hub.fold().condition(WORKLOAD_SYNCED).unwrap().message.contains("Deployment shop/web"));
}

#[test]
fn a_staged_override_of_a_charts_option_alone_holds_the_write() {
    for option in ["wait", "atomic"] {
        let chart = object(APPS, "HelmChart", "shop", "db", json!({"spec": {"version": "1"}}));
        let mut hub = MemoryHub::subscribed(&[deployment("web:1", 3), chart.clone()], &["a"], Setup::default());
        hub.put(&chart);
        hub.send("a", &[deployment("web:1", 3)]);
        let labels = hub.description("a")["metadata"]["labels"].clone();
        let helm = json!({"deployer": "Helm", "charts": [{"namespace": "shop", "name": "db"}]});
        hub.put(&object(APPS, "Description", "a", "shop-helm", json!({"metadata": {"labels": labels}, "spec": helm})));
        let release = json!({"metadata": {"labels": labels}, "spec": chart["spec"], "status": {"phase": "deployed", "version": 1}});
        hub.put(&object(APPS, "HelmRelease", "a", "shop-helm-shop-db", release));
        hub.report("a", &rollout(2, 3, 1));
        assert!(hub.sync_workload().is_some());

        let value = json!({"spec": {option: true}}).to_string();
        let overrides = json!([{"name": "option", "type": "Helm", "overrideChart": true, "value": value}]);
        hub.put(&merged(
            localization("a", "db", "ApplyLater", &chart, json!({})),
            json!({"spec": {"overrides": overrides}}),
        ));
        hub.report("a", &rollout(3, 3, 1));

        assert_eq!(hold(&mut hub), "StagedOverride", "{option}");
    }
}
