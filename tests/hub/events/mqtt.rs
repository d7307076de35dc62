//! Over a real Mosquitto.

use std::{process::Command, time::Duration};

use testbed::Broker;

use super::*;

struct Agent<'a>(&'a Broker);

impl Agent<'_> {
    /// In binary mode, as OCM's agents do.
    fn report(&self, cluster: &str, sequence: i64, status: &Value) {
        let mut event = status_event(cluster, "web", sequence, status);
        let data = event.as_object_mut().unwrap().remove("data").unwrap();
        self.publish(cluster, &event, &data.to_string());
    }

    fn publish(&self, cluster: &str, attributes: &Value, data: &str) {
        let mut command = Command::new(Broker::find("mosquitto_pub").unwrap());
        command.args(self.0.client_flags()).args([
            "-t",
            &format!("sources/retail/clusters/{cluster}/agentevents"),
            "-m",
            data,
        ]);
        for (name, value) in attributes.as_object().unwrap() {
            command.args([
                "-D",
                "publish",
                "user-property",
                &format!("ce-{name}"),
                &value.as_str().map_or(value.to_string(), str::to_owned),
            ]);
        }
        assert!(command.status().unwrap().success());
    }
}

fn resyncs(broker: &Broker) -> usize {
    broker
        .log()
        .lines()
        .filter(|line| line.contains("Received PUBLISH from statusfold-"))
        .inspect(|line| assert!(line.contains("sourcebroadcast")))
        .count()
}

#[test]
fn two_watchers_survive_duplicates_reordering_and_restarts_without_a_false_green() {
    let hub = extended_hub();
    let Some(mut broker) = Broker::start(hub.folder(), "") else { return };
    hub.create(&rollup("CloudEvents"));
    let leader = watcher(&hub, "mqtt", &broker.driver_config(), &["--leader-elect"]);
    until(1.0, || leader.metric("leader", &[]));
    let standby = watcher(&hub, "mqtt", &broker.driver_config(), &["--leader-elect"]);
    until(2, || resyncs(&broker));

    let agent = Agent(&broker);
    for (cluster, sequence, ready) in [("a", 2, 3), ("a", 1, 0), ("a", 2, 3), ("b", 1, 1)] {
        agent.report(cluster, sequence, &rollout(ready, 3, 1));
    }
    agent.publish("a", &json!({}), "not an event");
    agent.publish("a", &json!({"specversion": "1.0", "type": "io.open-cluster-management.works.v1alpha1.manifestbundles.spec.resync_request"}), "{}");
    until(["", "ReplicasUnavailable"], || reasons(&hub, ROLLUP));
    until([3.0, 1.0, 1.0, 1.0], || {
        ["applied", "outdated", "malformed", "ignored"].map(|outcome| standby.metric("cloudevents_total", &[outcome]))
    });
    assert_eq!(resyncs(&broker), 2, "an agent's own request is never answered");

    broker.stop();
    until(["SourceUnavailable"; 2], || reasons(&hub, ROLLUP));
    broker.resume();
    until(4, || resyncs(&broker));
    Agent(&broker).report("a", 3, &rollout(3, 3, 1));
    until(["", "Unverified"], || reasons(&hub, ROLLUP));

    drop((leader, standby));
    let _fresh = watcher(&hub, "mqtt", &broker.driver_config(), &[]);
    until(5, || resyncs(&broker));
    Agent(&broker).report("a", 4, &rollout(3, 3, 7));
    until(json!(7), || {
        hub.get(ROLLUP)["status"]["aggregatedStatuses"][0]["feedStatusSummary"]["replicaStatus"]["observedGeneration"]
            .clone()
    });
    assert_eq!(state(&hub, ROLLUP), "Reconciling 1/2", "b is known from the stored status, and has not answered");
    Agent(&broker).report("b", 5, &Value::Null);
    until("Ready 1/1", || state(&hub, ROLLUP));
    assert_eq!(statusfold(&hub, "wait rollup/shop --timeout=0").0, 0);
}

#[test]
fn tls_is_verified_both_ways_and_the_password_reaches_no_log() {
    let hub = extended_hub();
    let folder = hub.folder();
    let at = hub.folder().display();
    for name in ["good", "other"] {
        write_certificates(folder, name);
    }
    let port = testbed::free_port();
    let passwords = folder.join("passwords");
    let secure = format!(
        "listener {port} 127.0.0.1\ncafile {at}/good-ca.crt\ncertfile {at}/good.crt\nkeyfile {at}/good.key\nrequire_certificate true\npassword_file {at}/passwords\n"
    );
    let Some(tool) = Broker::find("mosquitto_passwd") else { return };
    assert!(
        Command::new(tool)
            .args(["-b", "-c", passwords.to_str().unwrap(), "watcher", "hunter2"])
            .status()
            .unwrap()
            .success()
    );
    let broker = Broker::start(folder, &secure).unwrap();
    hub.create(&rollup("CloudEvents"));
    let config = |ca: &str, password: &str| {
        let files = json!({"caFile": format!("{at}/{ca}-ca.crt"), "clientCertFile": format!("{at}/good.crt"), "clientKeyFile": format!("{at}/good.key")});
        merged(
            merged(broker.driver_config(), files),
            json!({"brokerHost": format!("127.0.0.1:{port}"), "username": "watcher", "password": password}),
        )
    };

    for (ca, password, cause) in [("other", "hunter2", "certificate"), ("good", "hunter2-wrong", "NotAuthorized")] {
        let refused = watcher(&hub, "mqtt", &config(ca, password), &[]);
        until(true, || ready_message(&hub).contains(cause));
        assert!(!refused.process.log().contains("hunter2") && resyncs(&broker) == 0);
    }
    let _accepted = watcher(&hub, "mqtt", &config("good", "hunter2"), &[]);
    until(1, || resyncs(&broker));
    Agent(&broker).report("a", 1, &rollout(3, 3, 1));
    until("Ready 1/1", || state(&hub, ROLLUP));
}

/// Two hundred agents with 25 works each, which all answer a broadcast at once.
async fn answer_resyncs(address: String) {
    use rumqttc::{AsyncClient, Event, MqttOptions, Packet, PublishOptions, PublishProperties, QoS};

    let (host, port) = address.split_once(':').unwrap();
    let options = MqttOptions::new("agents", (host, port.parse::<u16>().unwrap()));
    let (client, mut events) = AsyncClient::builder(options).capacity(20_000).try_build().unwrap();
    for topic in ["sources/retail/sourcebroadcast", "sources/retail/clusters/+/sourceevents"] {
        client.subscribe(topic, QoS::AtLeastOnce).await.unwrap();
    }
    let mut sequence = 0;
    while let Ok(event) = events.poll().await {
        let Event::Incoming(Packet::Publish(request)) = event else { continue };
        let topic = String::from_utf8(request.topic.to_vec()).unwrap();
        let clusters = (0..200).map(|number| format!("edge-{number:03}"));
        for cluster in clusters.filter(|name| topic.ends_with("broadcast") || topic.contains(name)) {
            for work in 0..25 {
                sequence += 1;
                let event = status_event(&cluster, &format!("web-{work}"), sequence, &rollout(3, 3, 1)).to_string();
                let event = event.replace("status.update_request", "status.resync_response");
                let structured = PublishProperties {
                    content_type: Some("application/cloudevents+json".into()),
                    ..Default::default()
                };
                let options = PublishOptions::new(QoS::AtLeastOnce).properties(structured);
                client
                    .publish(format!("sources/retail/clusters/{cluster}/agentevents"), event.into_bytes(), options)
                    .await
                    .unwrap();
            }
        }
    }
}

#[test]
fn a_resync_of_200_agents_on_mosquittos_defaults_finds_every_work() {
    let hub = extended_hub();
    let Some(broker) = Broker::start(hub.folder(), "") else { return };
    testbed::RUNTIME.spawn(answer_resyncs(text(&broker.driver_config()["brokerHost"]).to_owned()));
    until(2, || broker.log().matches("Sending SUBACK to agents").count());
    hub.create(&rollup("CloudEvents"));
    let _watcher = watcher(&hub, "mqtt", &broker.driver_config(), &[]);

    // On a busy machine the broker drops answers, and the resync is made again.
    testbed::until_within(Duration::from_mins(6), true, || state(&hub, ROLLUP).starts_with("Ready"));
    let feeds = hub.get(ROLLUP)["status"]["aggregatedStatuses"].take();
    let running: Vec<_> =
        items(&feeds).iter().map(|feed| feed["feedStatusSummary"]["replicaStatus"]["readyReplicas"].clone()).collect();
    assert_eq!((state(&hub, ROLLUP), running), ("Ready 200/200".to_owned(), vec![json!(600); 25]));
}
