//! What a real Clusternet v0.18.1 does on its own, played by the simulation.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use crate::support::*;

/// Every `summary.ready` that is stored with Ready=True from now on, until `last` is.
fn greens_until(hub: &Hub, last: &str, act: impl FnOnce()) -> Vec<String> {
    let template = r#"jsonpath={.status.conditions[0].status} {.status.summary.ready}{"\n"}"#;
    let mut kubectl = hub.command(testbed::programs::required("kubectl"));
    let arguments = ["get", "subscriptions", "--watch", "--request-timeout=60s", "-o", template];
    let mut watch = kubectl.args(arguments).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.next();
    act();
    let greens = lines.filter_map(|line| line.strip_prefix("True ").map(str::to_owned));
    let seen = greens.take_while(|ready| ready != last).collect();
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert_eq!(state(hub, SHOP), format!("Ready {last}"));
    seen
}

#[test]
fn there_is_no_green_between_a_lost_clusters_heartbeat_and_its_binding() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a", "b"]);
    let controller = controller(&hub, &[]);
    until("Ready 2/2", || state(&hub, SHOP));
    fleet.afflict("b", Trouble::Dead);
    until(json!(1), || hub.get(SHOP)["status"]["summary"]["lost"].clone());
    until_idle(&controller);

    assert_eq!(greens_until(&hub, "2/2", || fleet.afflict("b", Trouble::None)), [""; 0]);
}

#[test]
fn a_resent_report_on_the_old_revision_is_not_green() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a"]);
    let _controller = controller(&hub, &[]);
    until("Ready 1/1", || state(&hub, SHOP));
    fleet.afflict("a", Trouble::Slow);
    fleet.apply(&deployment("web:2", 3));
    until(vec!["ReplicasUnavailable".to_owned()], || reasons(&hub, SHOP));

    fleet.afflict("a", Trouble::Resends(1));

    until(vec!["AwaitingReport".to_owned()], || reasons(&hub, SHOP));
}

#[test]
fn a_divided_workload_that_is_first_sent_whole_ends_ready_and_is_not_held() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["a", "b"], 3600);
    let _controller = controller(&hub, &[]);
    let web = deployment("web:1", 4);
    fleet.apply(&web);
    hub.create(&merged(
        subscription("shop", std::slice::from_ref(&web)),
        json!({"spec": {"schedulingStrategy": "Dividing"}}),
    ));

    until(("Ready 2/2".to_owned(), json!(4)), || {
        (state(&hub, SHOP), source_status(&hub, &web)["readyReplicas"].clone())
    });
    let running = fleet.running("a", "Deployment");
    assert_eq!((&running["metadata"]["generation"], &running["spec"]["replicas"]), (&json!(2), &json!(2)));
}

#[test]
fn doctor_finds_a_report_that_the_agent_lost_and_a_second_description() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a"]);
    assert_eq!(statusfold(&hub, "wait shop").0, 0);
    fleet.afflict("a", Trouble::Resends(usize::MAX - 1));
    fleet.catch_up();
    fleet.afflict("a", Trouble::Silent);
    // This one has entries, which shows that the agent's Recovery gate is on.
    let feeds = [deployment("web:1", 3)];
    let twin = merged(description(&hub.get(SHOP), "a", &feeds), json!({"metadata": {"name": "twin-generic"}}));
    hub.create(&twin);
    hub.patch(&format!("{}/status", path_of(&twin)), json!({"status": report(&feeds, &[rollout(3, 3, 1)])}));

    until([true; 3], || {
        let said = statusfold(&hub, "doctor").1.split_whitespace().collect::<Vec<_>>().join(" ");
        ["its own report on default/shop in a", "two Descriptions in a", "Do not delete either Base"]
            .map(|words| said.contains(words))
    });
}
