use serde_json::json;

use super::*;
use crate::fixtures::merged;

#[test]
fn a_bad_configuration_names_its_key_and_not_its_value() {
    let topics = json!({"agentEvents": "sources/retail/clusters/+/agentevents", "sourceEvents": "sources/retail/clusters/+/sourceevents"});
    let good = json!({"brokerHost": "localhost:1883", "url": "localhost:8090", "topics": topics});
    for (protocol, patch, key) in [
        (Protocol::Mqtt, json!({"brokerHost": "tcp://hunter2:1"}), "brokerHost"),
        (Protocol::Mqtt, json!({"password": ["hunter2"]}), "password"),
        (Protocol::Mqtt, json!({"subQoS": 3}), "subQoS"),
        (Protocol::Mqtt, json!({"dialTimeout": "hunter2"}), "dialTimeout"),
        (Protocol::Mqtt, json!({"topics": {"agentEvents": "#"}}), "topics.agentEvents"),
        (
            Protocol::Mqtt,
            json!({"topics": {"sourceBroadcast": "sources/other/sourcebroadcast"}}),
            "topics.sourceBroadcast",
        ),
        (Protocol::Mqtt, json!({"caData": "aHVudGVyMg=="}), "caData"),
        (Protocol::Grpc, json!({"clientKeyFile": "key"}), "clientCertFile"),
        (Protocol::Grpc, json!({"token": "hunter2\u{7}"}), "token"),
        (Protocol::Grpc, json!({"keepAliveConfig": {"time": 30}}), "keepAliveConfig.time"),
        (Protocol::Grpc, json!({"url": null}), "url"),
    ] {
        let error = Driver::new(protocol, &merged(good.clone(), patch), "retail", None).err().unwrap().to_string();
        assert!(error.contains(key) && !error.contains("hunter2"), "{error}");
    }
    let quoted = Driver::new(Protocol::Grpc, &good, "x' or '1", None).unwrap().with_maestro("http://localhost:8000");
    assert!(quoted.err().unwrap().to_string().contains("quotes"));
}

#[test]
fn a_sources_own_share_group_is_never_joined() {
    let topics = json!({"agentEvents": "$share/maestro/sources/+/consumers/+/agentevents", "sourceEvents": "sources/+/consumers/+/sourceevents"});
    let topics = topics::Topics::parse(&topics, "retail").unwrap();
    assert_eq!(topics.agent_events, "sources/retail/consumers/+/agentevents");
    assert_eq!(
        ["a", "a/#", ""].map(|cluster| topics.for_resync(cluster)),
        [Some("sources/retail/consumers/a/sourceevents".into()), None, None]
    );
}
