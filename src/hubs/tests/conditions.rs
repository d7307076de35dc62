//! Ready, Reconciling and Stalled.

use super::*;
use crate::api::annotations::{IGNORE_HEALTH, MIN_HEALTHY};

fn annotate(hub: &mut MemoryHub, name: &str, value: &str) {
    hub.patch_subject(json!({"metadata": {"annotations": {name: value}}}));
}

#[test]
fn degraded_stalls_only_after_it_has_lasted_and_a_restart_does_not_undo_it() {
    let mut hub = ready(&["a", "b"]);
    hub.report("a", &stuck(3, 1));
    assert_eq!(hub.state(), "Reconciling");
    hub.wait(9);
    hub.report("a", &rollout(3, 3, 1));
    hub.report("b", &stuck(3, 1));
    assert_eq!(hub.state(), "Reconciling");
    hub.wait(9);
    hub.restart();
    assert_eq!(hub.state(), "Reconciling", "two blips in two clusters are not one long failure");
    hub.wait(1);
    assert_eq!(hub.state(), "Stalled");
    hub.restart();
    assert_eq!(hub.state(), "Stalled");
}

#[test]
fn the_required_number_decides_between_ready_and_stalled() {
    let mut hub = MemoryHub::ready(
        &["a", "b", "c", "d"],
        with_settings(Settings { stall_after: Default::default(), ..Settings::default() }),
    );
    hub.report("c", &rollout(1, 3, 1));
    hub.report("d", &stuck(3, 1));
    for (minimum, state) in [("2", "Ready"), ("75%", "Reconciling"), ("76%", "Stalled")] {
        annotate(&mut hub, MIN_HEALTHY, minimum);
        assert_eq!(hub.state(), state, "{minimum}");
    }
}

#[test]
fn an_invalid_annotation_is_reported_and_is_never_ready() {
    let mut hub = ready(&["a"]);
    annotate(&mut hub, MIN_HEALTHY, "most");
    let status = hub.fold();
    assert_eq!(
        (status.state(), status.condition(READY).unwrap().reason.as_str()),
        (Some(crate::api::status::State::Reconciling), "InvalidAnnotation")
    );
}

#[test]
fn an_ignored_feed_keeps_its_rows_but_excuses_no_dead_or_silent_cluster() {
    let mut hub = ready(&["a"]);
    hub.report("a", &stuck(3, 1));
    annotate(&mut hub, IGNORE_HEALTH, "Deployment/shop/web,ConfigMap/shop/settings");
    assert_eq!((hub.state(), hub.rows()[0].health), ("Ready", Some(Health::Degraded)));

    hub.delete(&hub.description("a"));
    assert_eq!(hub.state(), "Reconciling");
}

#[test]
fn a_failure_is_named_before_a_lost_cluster() {
    let mut hub = ready(&["east", "west"]);
    mark_dead(&mut hub, "west");
    hub.patch_subject(json!({"status": binding(&["east"], 1)}));
    hub.report("east", &stuck(3, 1));
    let status = hub.fold();
    let named: Vec<_> =
        status.condition(READY).unwrap().message.split("; ").filter_map(|part| part.split_once(':')).collect();
    assert_eq!(named.iter().map(|(cluster, _)| *cluster).collect::<Vec<_>>(), ["east", "west"]);
}

#[test]
fn a_dead_cluster_that_was_unbound_still_counts_but_only_under_replication() {
    let mut hub = ready(&["east", "west"]);
    mark_dead(&mut hub, "west");
    hub.patch_subject(json!({"status": binding(&["east"], 1)}));
    let status = hub.fold();
    assert_eq!(
        status.condition(READY).unwrap().message,
        "1/2 clusters healthy; west: dead and unbound by the scheduler"
    );
    assert_eq!(
        (status.summary.as_ref().unwrap().lost, status.aggregated_statuses[0].feed_status_summary.health),
        (1, Some(Health::Unknown))
    );

    divide(&mut hub, &[3]);
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn the_message_leads_with_the_count_and_groups_the_worst_causes() {
    let mut hub = ready(&["a", "b", "c", "d", "e", "f", "g"]);
    for name in ["a", "b", "c", "d", "e"] {
        hub.report(name, &rollout(1, 3, 1));
    }
    hub.set_description_status("g", json!({"phase": "Failure", "reason": "quota exceeded"}));

    assert_eq!(
        hub.fold().condition(READY).unwrap().message,
        "1/7 clusters healthy; g: quota exceeded; a, b, c and 2 more: Deployment shop/web has 1 of 3 replicas available"
    );
}

#[test]
fn the_transition_time_moves_only_with_the_status() {
    let mut hub = ready(&["a"]);
    hub.report("a", &rollout(1, 3, 1));
    let turned = hub.fold().condition(READY).unwrap().last_transition_time;
    hub.wait(5);
    hub.report("a", &rollout(2, 3, 1));

    assert_eq!(
        (hub.fold().condition(READY).unwrap().last_transition_time, turned.to_string()),
        (turned, "2026-03-02T10:01:00Z".into())
    );
}

#[test]
fn time_without_sight_of_the_hub_is_not_held_against_a_cluster() {
    let mut hub = ready(&["a"]);
    let clusters = clusternet::kinds::CLUSTERS;
    hub.signal(clusters, Signal::Failed(HubError::refused(500, "etcd is down")));
    hub.wait(100 * 3600);
    hub.signal(clusters, Signal::Resumed);
    assert_eq!(hub.state(), "Ready");

    hub.wait(3 * 86_400);
    assert_eq!(hub.reasons(), ["HeartbeatMissed"]);
}
