use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::*;
use crate::fixtures::{deployment, rollout};

#[test]
fn stored_digests_keep_their_value() {
    assert_eq!(Digest::of("").to_string(), "2d06800538");
}

#[test]
fn volatile_fields_and_key_order_make_no_new_copy() {
    let mut pool = Pool::default();
    let mut noisy = deployment("web:1", 3);
    noisy["status"] = rollout(3, 3, 1);
    for field in ["generation", "managedFields", "resourceVersion", "uid", "creationTimestamp", "selfLink"] {
        noisy["metadata"][field] = json!("x");
    }
    let mut probed = rollout(3, 3, 1);
    probed["conditions"][0]["lastUpdateTime"] = json!("2026-01-01T00:00:00Z");

    let plain = pool.sent(deployment("web:1", 3)).unwrap();
    let noisy = pool.sent(noisy).unwrap();
    let first = pool.observe(plain, Reading::Whole(rollout(3, 3, 1)));
    let second = pool.observe(noisy, Reading::Whole(probed));

    assert!(Arc::ptr_eq(&first, &second));
    let [a, b] =
        [r#"{"a":1,"b":2}"#, r#"{"b":2, "a":1}"#].map(|text| Digest::of_json(&serde_json::from_str(text).unwrap()));
    assert_eq!(a, b);
}

#[test]
fn nothing_of_a_secret_is_kept_and_of_a_pod_template_only_the_images() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"key": "hunter2"}, "metadata": {
        "name": "db", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}}});

    assert!(!format!("{:?}", Sent::of(secret, |_| true)).contains("hunter2"));
    let mut web = deployment("web:1", 3);
    web["spec"]["template"]["spec"]["containers"][0]["env"] = json!([{"name": "KEY", "value": "hunter2"}]);
    assert!(!format!("{:?}", Sent::of(web, |_| false)).contains("hunter2"));
}

#[test]
fn a_wrong_type_names_its_field() {
    for (kind, status, field) in [
        (Kind::Deployment, json!({"readyReplicas": "three"}), "readyReplicas"),
        (Kind::Deployment, json!({"replicas": -1}), "replicas"),
        (Kind::DaemonSet, json!({"numberReady": 1.5}), "numberReady"),
        (Kind::Job, json!({"conditions": {}}), "conditions"),
        (Kind::Job, json!({"startTime": "noon"}), "startTime"),
        (Kind::Service, json!({"loadBalancer": {"ingress": "x"}}), "loadBalancer"),
        (Kind::Custom, json!([1]), "not an object"),
    ] {
        let Evidence::Unreadable(verdict) = Evidence::of(kind, Reading::Whole(status)) else {
            panic!("{field} was read")
        };
        assert!(verdict.message.contains(field), "{verdict:?}");
    }
}

#[test]
fn a_huge_status_keeps_its_conditions() {
    let status =
        json!({"inventory": "x".repeat(100_000), "conditions": [{"type": "Ready", "message": "y".repeat(100_000)}]});
    let Evidence::Status(status) = Evidence::of(Kind::Custom, Reading::Whole(status)) else { panic!("not read") };
    assert!(status.is_cut && status.value().to_string().len() < 2000);
    assert_eq!(status.value()["conditions"][0]["type"], "Ready");
}

#[test]
fn text_from_a_cluster_stays_text() {
    assert_eq!(printable("a\x1b[2J\nb\u{202e}\r\u{9b}", 99), r"a\u{1b}[2J b\u{202e}\r\u{9b}");
    assert_eq!(printable("ééééé", 8), "éé...");
}

#[test]
fn a_cluster_with_a_wrong_clock_is_timed_by_ours() {
    let now = Timestamp::from_second(100_000).unwrap();
    let beat = |second| {
        let stamp = Timestamp::from_second(second).unwrap();
        Cluster {
            heartbeat: Some(Heartbeat { stamp, heard: stamp, written: stamp, patience: SignedDuration::from_secs(30) }),
            ..Cluster::default()
        }
    };
    let mut slow = beat(10);
    let mut slow_again = beat(20);
    let mut fast = beat(900_000);
    slow.time_heartbeat(None, now);
    slow_again.time_heartbeat(Some(&slow), now);
    fast.time_heartbeat(None, now);

    assert!(slow.outage(now).is_some(), "an old stamp proves nothing until another arrives");
    assert!(slow_again.outage(now).is_none());
    assert!(fast.outage(now + SignedDuration::from_secs(31)).is_some());
}
