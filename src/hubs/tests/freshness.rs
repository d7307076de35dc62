//! Every way in which a report can be too old, and how each wait ends.

use super::*;

fn roll(hub: &mut MemoryHub, image: &str) {
    hub.edit(0, deployment(image, 3));
    for name in &hub.clusters.clone() {
        hub.render(name);
    }
}

#[test]
fn a_new_template_waits_for_its_render_and_then_for_its_report() {
    let mut hub = ready(&["a"]);
    hub.edit(0, deployment("web:2", 3));
    assert_eq!(hub.reasons(), ["AwaitingRender"]);
    hub.render("a");
    assert_eq!(hub.reasons(), ["AwaitingReport"]);
    hub.wait(599);
    hub.restart();
    assert_eq!(hub.reasons(), ["AwaitingReport"]);
    hub.wait(1);
    assert_eq!(hub.reasons(), ["RevisionUnconfirmed"]);
    hub.report("a", &rollout(3, 3, 2));
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn the_wait_also_ends_when_the_accepted_spec_returns_or_the_description_is_replaced() {
    let mut hub = ready(&["a"]);
    roll(&mut hub, "web:2");
    assert_eq!(hub.state(), "Reconciling");
    roll(&mut hub, "web:1");
    assert_eq!(hub.state(), "Ready");

    roll(&mut hub, "web:3");
    hub.delete(&hub.description("a"));
    hub.render("a");
    hub.report("a", &rollout(3, 3, 1));
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_change_while_the_controller_was_down_is_found_also_in_rows_that_were_left_out() {
    let mut hub = MemoryHub::ready(&["a", "b", "c"], with_settings(Settings { max_details: 1, ..Settings::default() }));
    hub.stop();
    roll(&mut hub, "web:2");
    hub.report("a", &rollout(3, 3, 2));
    // A later report on the old spec, so that the hub's write times cannot tell.
    hub.wait(100);
    hub.report("b", &merged(rollout(3, 3, 1), json!({"collisionCount": 1})));
    hub.restart();

    assert_eq!(hub.fold().summary.as_ref().unwrap().ready, "1/3");
}

#[test]
fn a_report_that_came_and_went_between_two_folds_does_not_vouch_for_the_next_spec() {
    let mut hub = ready(&["a"]);
    roll(&mut hub, "web:2");
    hub.report("a", &rollout(3, 3, 2));
    roll(&mut hub, "web:3");

    assert_eq!(hub.reasons(), ["AwaitingReport"]);
}

#[test]
fn a_label_or_an_annotation_waits_for_its_render_but_for_no_report() {
    let mut hub = ready(&["a"]);
    hub.edit(0, merged(deployment("web:1", 3), json!({"metadata": {"labels": {"a": "b"}, "annotations": {"c": "d"}}})));
    assert_eq!(hub.reasons(), ["AwaitingRender"]);
    hub.render("a");
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn with_nothing_stored_a_spec_dated_after_its_report_waits_10_minutes() {
    let mut hub = MemoryHub::subscribed(&[deployment("web:1", 3)], &["a"], Setup::default());
    hub.stop();
    hub.report("a", &rollout(3, 3, 1));
    hub.wait(1);
    roll(&mut hub, "web:2");
    hub.restart();
    assert_eq!(hub.reasons(), ["AwaitingReport"]);
    hub.wait(30);
    assert_eq!(hub.state(), "Reconciling");
    hub.wait(570);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn an_overridden_copy_is_current_when_it_equals_its_predicted_render_and_never_by_waiting() {
    let mut hub = ready(&["a", "b"]);
    for name in ["a", "b"] {
        hub.put(&localization(name, "scale", "ApplyNow", &hub.feeds[0], json!({"spec": {"replicas": 5}})));
    }
    assert_eq!(hub.reasons(), ["AwaitingRender"; 2]);
    for name in ["a", "b"] {
        hub.send(name, &[deployment("web:1", 5), config_map("1")]);
        hub.report(name, &rollout(5, 5, 2));
    }
    assert_eq!(hub.state(), "Ready");

    hub.edit(0, deployment("web:2", 3));
    hub.restart();
    hub.send("a", &[deployment("web:2", 5), config_map("1")]);
    hub.report("a", &rollout(5, 5, 3));
    hub.wait(3600);
    assert_eq!(hub.reasons(), ["", "AwaitingRender"]);
}

#[test]
fn a_render_with_a_staged_override_still_counts_when_that_is_edited_before_the_next_fold() {
    let mut hub = ready(&["a"]);
    let colour = |value| localization("a", "colour", "ApplyLater", &config_map("1"), config_map(value));
    hub.put(&colour("blue"));
    hub.send("a", &[deployment("web:1", 3), config_map("blue")]);
    hub.wait(5);
    assert_eq!(hub.state(), "Ready");
    hub.edit(1, config_map("2"));
    hub.put(&colour("green"));
    hub.wait(5);
    assert_eq!((hub.state(), hub.sync_workload()), ("Ready", None));
}

#[test]
fn divided_replicas_wait_for_the_scheduler_and_then_for_each_share() {
    let mut hub = ready(&["a", "b"]);
    hub.edit(0, deployment("web:1", 7));
    divide(&mut hub, &[3, 3]);
    assert_eq!(hub.reasons(), ["ReplicasUnscheduled"; 2]);
    divide(&mut hub, &[3, 4]);
    assert_eq!(hub.reasons(), ["", "AwaitingRender"]);
}

#[test]
fn an_edited_subscription_waits_for_the_schedulers_hash_or_30_seconds() {
    let mut hub = ready(&["a"]);
    hub.patch_subject(json!({"spec": {"priority": 1}}));
    assert_eq!(hub.reasons(), ["AwaitingSchedule"]);
    hub.patch_subject(json!({"status": {"specHash": 2}}));
    hub.patch_subject(json!({"spec": {"priority": 2}}));
    assert_eq!(hub.reasons(), ["AwaitingSchedule"], "that hash was for the edit before");
    hub.restart();
    assert_eq!(hub.reasons(), ["AwaitingSchedule"]);
    hub.wait(30);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_failure_left_over_from_an_earlier_spec_gets_30_seconds() {
    let mut hub = ready(&["a"]);
    hub.set_description_status("a", json!({"phase": "Failure", "reason": "bad image"}));
    assert_eq!(hub.reasons(), ["ApplyFailed"]);
    roll(&mut hub, "web:2");
    assert_eq!(hub.reasons(), ["AwaitingRetry"]);
    hub.wait(29);
    hub.restart();
    assert_eq!(hub.reasons(), ["AwaitingRetry"]);
    hub.wait(1);
    assert_eq!(hub.reasons(), ["ApplyFailed"]);
}

#[test]
fn a_helm_release_waits_for_its_version_or_5_minutes_and_its_notes_are_not_shown() {
    let mut hub =
        MemoryHub::subscribed(&[object(APPS, "HelmChart", "shop", "db", json!({}))], &["a"], Setup::default());
    let helm = hub.put(&merged(
        hub.description("a"),
        json!({"spec": {"deployer": "Helm", "charts": [{"namespace": "shop", "name": "db"}]}}),
    ));
    assert_eq!(hub.reasons(), ["NotDelivered"]);
    let release = |rest| {
        merged(
            object(
                APPS,
                "HelmRelease",
                "a",
                "shop-generic-shop-db",
                json!({"metadata": {"labels": helm["metadata"]["labels"]}}),
            ),
            rest,
        )
    };
    hub.put(&release(json!({"spec": {"version": "1"}, "status": {"phase": "deployed", "version": 1}})));
    let chart = |version: &str| object(APPS, "HelmChart", "shop", "db", json!({"spec": {"version": version}}));
    hub.put(&chart("1"));
    assert_eq!(hub.state(), "Ready");

    hub.put(&chart("2"));
    hub.put(&release(json!({"spec": {"version": "2"}})));
    assert_eq!(hub.reasons(), ["AwaitingReport"]);
    hub.wait(300);
    assert_eq!(hub.state(), "Ready");

    hub.put(&release(json!({"status": {"phase": "failed", "version": 2, "description": "hook timed out", "notes": "password: hunter2"}})));
    assert_eq!(&*hub.rows()[0].message, "the release failed: hook timed out");
}

#[test]
fn an_edited_config_map_is_not_ready_until_it_is_sent_and_has_had_time_to_fail() {
    let mut hub = ready(&["a"]);
    hub.edit(1, config_map("2"));
    hub.wait(3600);
    hub.restart();
    assert_eq!(hub.state(), "Reconciling");
    hub.edit(1, config_map("3"));
    hub.render("a");
    assert_eq!(hub.state(), "Reconciling");
    hub.wait(3);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn an_edit_of_a_stalled_subscription_is_not_failed_by_the_old_failure() {
    let mut hub = ready(&["a"]);
    hub.set_description_status("a", json!({"phase": "Failure", "reason": "bad feed"}));
    hub.fold();
    hub.wait(10);
    assert_eq!(hub.state(), "Stalled");
    hub.patch_subject(json!({"spec": {"feeds": [feed(&hub.feeds[0])]}}));
    assert_eq!(hub.state(), "Reconciling");
    hub.wait(30);
    assert_eq!(hub.reasons(), ["ApplyFailed"]);
}

#[test]
fn a_condition_that_lags_behind_the_rest_of_its_status_is_not_green() {
    let mut hub = MemoryHub::subscribed(&[widget(1)], &["a"], Setup::default());
    for (observed, state) in [(5, "Reconciling"), (6, "Ready")] {
        let ready = merged(condition("Ready", "True", "Done"), json!({"observedGeneration": observed}));
        hub.report("a", &json!({"observedGeneration": 6, "conditions": [ready]}));
        assert_eq!(hub.state(), state);
    }
}

#[test]
fn an_old_report_that_the_agent_resends_is_not_fresh_and_a_recreated_object_waits_10_minutes() {
    let mut hub = ready(&["a"]);
    roll(&mut hub, "web:2");
    hub.report("a", &rollout(0, 3, 2));
    assert_eq!(hub.state(), "Reconciling");
    hub.report("a", &rollout(3, 3, 1));
    hub.restart();
    assert_eq!(hub.reasons(), ["AwaitingReport"]);
    hub.report("a", &rollout(3, 3, 2));
    assert_eq!(hub.state(), "Ready");

    hub.report("a", &rollout(3, 3, 1));
    hub.wait(600);
    assert_eq!(hub.state(), "Ready");
    hub.edit(1, config_map("2"));
    hub.render("a");
    hub.wait(3);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_failed_description_blames_no_one_feed_and_an_edit_of_any_feed_may_be_its_fix() {
    let mut hub = ready(&["a"]);
    hub.set_description_status("a", json!({"phase": "Failure", "reason": "denied"}));
    assert_eq!(hub.fold().condition(READY).unwrap().message, "0/1 clusters healthy; a: denied");
    hub.wait(10);
    assert_eq!(hub.state(), "Stalled");
    hub.edit(1, config_map("2"));
    assert_eq!(hub.state(), "Reconciling");
}

#[test]
fn a_report_that_crosses_a_second_edit_does_not_pass_its_revision() {
    let mut hub = ready(&["a"]);
    hub.setup.config.asked.revision = Some("3".into());
    for (image, revision) in [("web:1", "2"), ("web:bad", "3")] {
        hub.edit(0, stamped(deployment(image, 3), revision));
        hub.render("a");
    }
    hub.restart();

    hub.report("a", &rollout(3, 3, 2));
    hub.wait(3);
    assert_eq!(hub.reasons(), ["AwaitingReport"]);

    hub.report("a", &rollout(3, 3, 3));
    hub.wait(3);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_report_that_stays_at_the_last_step_says_how_to_free_it() {
    let mut hub = ready(&["a"]);
    let progressing = condition("Progressing", "True", "ReplicaSetUpdated");
    hub.report("a", &merged(rollout(3, 3, 1), json!({"replicas": 4, "conditions": [progressing]})));
    assert!(!hub.rows()[0].message.contains("overwritten"));

    hub.wait(20);

    assert!(
        hub.rows()[0].message.contains("overwritten its last report: add an annotation to the feed, or give a route")
    );
}

#[test]
fn a_rollouts_first_report_that_comes_last_is_no_outage() {
    for (progress, expected) in [("ReplicaSetUpdated", "ReportLost"), ("NewReplicaSetAvailable", "NoReplicasAvailable")]
    {
        let mut hub = ready(&["a"]);
        let sent_at = hub.now - jiff::SignedDuration::from_secs(60);
        let progressing = merged(condition("Progressing", "True", progress), json!({"lastUpdateTime": sent_at}));

        hub.report("a", &merged(rollout(0, 3, 1), json!({"conditions": [progressing]})));

        assert_eq!(hub.reasons(), [expected]);
    }
}

fn stamped_and_ready() -> MemoryHub {
    let mut hub = MemoryHub::subscribed(&[stamped(deployment("web:1", 3), "1")], &["a"], Setup::default());
    hub.report("a", &rollout(3, 3, 1));
    assert_eq!(hub.state(), "Ready");
    hub.wait(60);
    hub
}

fn release(hub: &mut MemoryHub, image: &str, revision: &str) {
    hub.edit(0, stamped(deployment(image, 3), revision));
    hub.render("a");
}

#[test]
fn a_rollback_of_an_edit_that_nobody_saw_waits_for_a_sign_of_life() {
    let mut hub = stamped_and_ready();
    hub.stop();
    release(&mut hub, "web:bad", "2");
    release(&mut hub, "web:1", "1");
    hub.wait(60);

    hub.restart();

    assert_eq!(hub.reasons(), ["AwaitingApply"]);
}

#[test]
fn a_late_report_must_stand_for_a_moment_since_it_may_be_about_the_edit_before() {
    let mut hub = stamped_and_ready();
    release(&mut hub, "web:2", "2");
    release(&mut hub, "web:bad", "3");
    hub.fold();
    hub.wait(60);

    hub.report("a", &rollout(3, 3, 2));
    assert_eq!(hub.reasons(), ["AwaitingReport"]);

    hub.wait(3);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_heartbeat_frees_each_of_several_gates() {
    let settings = |value| stamped(config_map(value), value);
    let mut hub = MemoryHub::subscribed(&[settings("1")], &["a"], Setup::default());
    hub.report("a", &Value::Null);
    let gates = ["first", "second"].map(|name| merged(gate(&hub.subject, "2"), json!({"metadata": {"name": name}})));
    for gate in &gates {
        hub.put(gate);
    }
    hub.wait(60);
    hub.edit(0, settings("2"));
    hub.render("a");
    hub.wait(10);
    let healthy = |hub: &mut MemoryHub| {
        hub.settle();
        gates.each_ref().map(|gate| hub.get(gate)["status"]["summary"]["healthy"].clone())
    };
    assert_eq!(healthy(&mut hub), [0, 0]);

    hub.put(&cluster("a", hub.now, 86_400));
    hub.wait(2);

    assert_eq!(healthy(&mut hub), [1, 1]);
}

#[test]
fn a_new_deployment_that_counts_no_pod_for_long_has_lost_its_report() {
    let mut hub = MemoryHub::subscribed(&[deployment("web:1", 3)], &["a"], Setup::default());
    let created = condition("Progressing", "True", "NewReplicaSetCreated");
    hub.report("a", &json!({"observedGeneration": 1, "unavailableReplicas": 3, "conditions": [created]}));
    assert_eq!(hub.reasons(), ["RollingOut"]);

    hub.wait(20);

    assert_eq!(hub.reasons(), ["ReportLost"]);
}

#[test]
fn a_report_that_falls_back_between_two_descriptions_names_them() {
    let mut hub = ready(&["a"]);
    let second = merged(description(&hub.subject, "a", &hub.feeds), json!({"metadata": {"name": "shop-second"}}));
    hub.put(&merged(second, json!({"status": report(&hub.feeds, &[rollout(3, 3, 9), Value::Null])})));
    hub.report("a", &rollout(3, 3, 9));
    assert_eq!(hub.state(), "Ready");

    hub.report("a", &rollout(3, 3, 8));

    assert!(hub.rows()[0].message.contains("two Descriptions"));
}

#[test]
fn a_copy_that_we_see_before_its_template_is_not_taken_for_the_first() {
    let settings = |value| stamped(config_map(value), value);
    let mut hub = MemoryHub::subscribed(&[settings("1")], &["a"], Setup::default());
    hub.report("a", &Value::Null);
    assert_eq!(hub.state(), "Ready");
    hub.wait(60);

    hub.send("a", &[settings("2")]);
    hub.fold();
    hub.edit(0, settings("2"));
    hub.wait(10);

    assert_eq!(hub.reasons(), ["AwaitingApply"]);
}

#[test]
fn the_heartbeat_of_an_agent_that_has_just_woken_does_not_pass_a_rollback_at_once() {
    let mut hub = stamped_and_ready();
    release(&mut hub, "web:bad", "2");
    hub.fold();
    release(&mut hub, "web:1", "1");
    hub.fold();
    hub.wait(30);

    hub.put(&cluster("a", hub.now, 86_400));
    hub.wait(1);
    assert_eq!(hub.reasons(), ["AwaitingReport"]);

    hub.wait(2);
    hub.put(&cluster("a", hub.now, 86_400));
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_report_from_before_a_replaced_spec_is_not_taken_to_be_about_that_spec() {
    let mut hub = MemoryHub::subscribed(&[deployment("web:1", 3)], &["a"], Setup::default());
    hub.stop();
    hub.report("a", &rollout(1, 3, 1));
    hub.wait(5);
    hub.edit(0, deployment("web:bad", 3));
    hub.render("a");
    hub.restart();
    hub.edit(0, deployment("web:1", 3));
    hub.render("a");
    hub.wait(5);

    hub.report("a", &rollout(3, 3, 1));

    assert_eq!(hub.state(), "Ready");
}
