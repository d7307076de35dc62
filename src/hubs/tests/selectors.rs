//! A gate on several applications, each of which must meet its terms.

use super::*;

/// Two Subscriptions on the cluster `a` with the same label, and a gate that selects both.
fn hub_of(feeds: [Value; 2], statuses: [Value; 2], spec: Value) -> MemoryHub {
    let spec = merged(json!({"selector": {"matchLabels": {"release": "spring"}}}), spec);
    let gate = object("statusfold.io/v1alpha1", "StatusGate", "default", "all", json!({"spec": spec}));
    let mut hub = MemoryHub::new(gate, Setup::default());
    hub.put(&cluster("a", hub.now, 86_400));
    for ((name, feed), status) in ["first", "second"].into_iter().zip(feeds).zip(statuses) {
        let feeds = [feed];
        hub.put(&manifest(&feeds[0]));
        let labelled = json!({"metadata": {"labels": {"release": "spring"}}, "status": binding(&["a"], 1)});
        let owner = hub.put(&merged(subscription(name, &feeds), labelled));
        hub.put(&merged(description(&owner, "a", &feeds), json!({"status": report(&feeds, &[status])})));
    }
    hub
}

fn named(name: &str) -> Value {
    merged(deployment("web:1", 3), json!({"metadata": {"name": name}}))
}

#[test]
fn what_one_application_ignores_excuses_no_other() {
    for (ignoring, state) in [("first", "Ready"), ("second", "Reconciling")] {
        let mut hub = hub_of([named("web"), named("db")], [rollout(0, 3, 1), rollout(3, 3, 1)], json!({}));
        let annotations = json!({"statusfold.io/ignore-health": "Deployment/*/*"});
        hub.put(&merged(subscription(ignoring, &[]), json!({"spec": null, "metadata": {"annotations": annotations}})));
        assert_eq!(hub.state(), state, "{ignoring}");
    }
}

#[test]
fn an_application_keeps_what_it_ignores_of_a_feed_that_another_sends_too() {
    for (ignoring, state) in [("first", "Ready"), ("second", "Reconciling")] {
        let mut hub = hub_of([named("web"), named("web")], [rollout(0, 3, 1), rollout(3, 3, 1)], json!({}));
        let annotations = json!({"statusfold.io/ignore-health": "Deployment/*/*"});
        hub.put(&merged(subscription(ignoring, &[]), json!({"spec": null, "metadata": {"annotations": annotations}})));
        assert_eq!(hub.state(), state, "{ignoring}");
    }
}

#[test]
fn a_blank_revision_is_refused() {
    let feeds = [stamped(named("web"), "r1"), named("db")];
    let mut hub = hub_of(feeds, [rollout(3, 3, 1), rollout(3, 3, 1)], json!({"revision": "r1"}));
    assert_eq!(hub.state(), "Ready");

    hub.patch_subject(json!({"spec": {"revision": " "}}));

    assert_eq!(hub.fold().condition(READY).unwrap().reason.as_str(), "InvalidSpec");
}

#[test]
fn each_applications_copy_of_one_object_must_be_at_the_revision() {
    for (revisions, state) in [(["r2", "r2"], "Ready"), (["r2", "r1"], "Reconciling"), (["r1", "r2"], "Reconciling")] {
        let spec = json!({"selector": {"matchLabels": {"app": "shop"}}, "revision": "r2"});
        let mut hub = MemoryHub::new(merged(rollup("OCM"), json!({"spec": spec})), Setup::default());
        for (name, revision) in ["first", "second"].into_iter().zip(revisions) {
            let [work, cluster] = work_and_cluster("OCM", "a", &stamped(named("web"), revision), &rollout(3, 3, 1));
            hub.put(&cluster);
            hub.put(&merged(work, json!({"metadata": {"name": name}})));
        }
        assert_eq!(hub.state(), state, "{revisions:?}");
    }
}
