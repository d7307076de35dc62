//! A Flagger Canary, whose target has no pods between releases.

use super::*;

/// Ready, and then given a new image of which Flagger has not heard.
fn edited(target: Value) -> MemoryHub {
    let spec = json!({"spec": {"targetRef": {"kind": target["kind"], "name": "web"}}});
    let canary = object("flagger.app/v1beta1", "Canary", "shop", "web", spec);
    let mut hub = MemoryHub::subscribed(&[canary, target.clone()], &["a"], Setup::default());
    has_promoted(&mut hub, "one", 1);
    assert_eq!(hub.state(), "Ready");

    hub.edit(1, merged(target, json!({"spec": {"template": pods("web:2")}})));
    hub.render("a");
    has_promoted(&mut hub, "one", 2);
    hub.wait(60);
    hub
}

fn has_promoted(hub: &mut MemoryHub, spec: &str, generation: i64) {
    let of_canary = json!({"phase": "Succeeded", "lastAppliedSpec": spec});
    hub.set_description_status("a", report(&hub.feeds, &[of_canary, rollout(0, 0, generation)]));
}

fn canarys_reason(hub: &mut MemoryHub) -> String {
    let feeds = hub.fold().aggregated_statuses;
    let canary = feeds.iter().find(|feed| json!(feed)["kind"] == "Canary").unwrap();
    canary.feed_status_details[0].reason.to_string()
}

#[test]
fn a_canary_waits_until_flagger_has_seen_the_new_pods_of_any_target() {
    for patch in [
        json!({"spec": {"replicas": null}}),
        json!({"spec": {"replicas": 0}}),
        json!({"spec": {"replicas": null, "strategy": {"type": "Recreate"}}}),
        json!({"kind": "DaemonSet", "spec": {"replicas": null}}),
    ] {
        let mut hub = edited(merged(deployment("web:1", 0), patch.clone()));
        assert_eq!(canarys_reason(&mut hub), "AwaitingReport", "{patch}");

        has_promoted(&mut hub, "two", 3);

        assert_eq!(hub.state(), "Ready", "{patch}");
    }
}

#[test]
fn that_wait_hides_no_failed_apply() {
    let mut hub = edited(deployment("web:1", 0));

    hub.set_description_status("a", json!({"phase": "Failure", "reason": "denied"}));

    assert_eq!(canarys_reason(&mut hub), "ApplyFailed");
}
