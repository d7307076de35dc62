//! The MQTT topics of OCM's configuration file.

use super::error::ConfigError;
use serde_json::Value;

pub struct Topics {
    /// Where agents publish status.
    pub agent_events: String,
    source_events: Vec<String>,
    source_broadcast: Option<String>,
}

impl Topics {
    pub fn parse(topics: &Value, source_id: &str) -> Result<Self, ConfigError> {
        let broadcast = topics.get("sourceBroadcast").filter(|topic| !topic.is_null() && *topic != "");
        Ok(Self {
            agent_events: segments(topics, "agentEvents", 5, source_id)?.join("/"),
            source_events: segments(topics, "sourceEvents", 5, source_id)?,
            source_broadcast: broadcast
                .map(|_| segments(topics, "sourceBroadcast", 3, source_id))
                .transpose()?
                .map(|topic| topic.join("/")),
        })
    }

    /// Where the source publishes specs.
    pub fn specs(&self) -> String {
        self.source_events.join("/")
    }

    pub fn can_broadcast(&self) -> bool {
        self.source_broadcast.is_some()
    }

    /// Where to ask one cluster, or all if the name is empty.
    pub fn for_resync(&self, cluster: &str) -> Option<String> {
        if cluster.is_empty() {
            return self.source_broadcast.clone();
        }
        let topic: Vec<&str> =
            self.source_events.iter().map(|segment| if segment == "+" { cluster } else { segment }).collect();
        (!cluster.contains(['/', '+', '#'])).then(|| topic.join("/"))
    }
}

/// With our source id in place. A `$share` group is dropped: joining the source's would take messages from it.
fn segments(topics: &Value, key: &str, length: usize, source_id: &str) -> Result<Vec<String>, ConfigError> {
    let invalid = |demand: String| ConfigError::invalid(format!("topics.{key}"), demand);
    let topic = topics[key].as_str().ok_or_else(|| invalid("is required, as a string".into()))?;
    let unshared = topic.strip_prefix("$share/").and_then(|rest| rest.split_once('/')).map_or(topic, |(_, rest)| rest);
    let mut segments: Vec<String> = unshared.split('/').map(str::to_owned).collect();
    let is_word = |segment: &str| {
        !segment.is_empty() && segment.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    let is_valid = |(position, segment): (usize, &String)| is_word(segment) || (position % 2 == 1 && segment == "+");
    let last = key.to_lowercase();
    if segments.len() != length || segments.last() != Some(&last) || !segments.iter().enumerate().all(is_valid) {
        let clusters = if length == 5 { "clusters/+/" } else { "" };
        return Err(invalid(format!("must look like sources/{source_id}/{clusters}{last}")));
    }
    if segments[1] != "+" && segments[1] != source_id {
        return Err(invalid(format!("is for the source {}, but --source-id is {source_id}", segments[1])));
    }
    segments[1] = source_id.to_owned();
    Ok(segments)
}
