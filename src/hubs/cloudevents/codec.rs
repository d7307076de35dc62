//! OCM's status events → works, and the one event that we may send.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use crate::{
    api::{
        Text,
        json::Json,
        object::{Key, Labels},
    },
    hubs::{ocm::Reported, works::Work},
    report::{Digest, Pool, Report, stamp_in},
};

pub const BUNDLES: &str = "io.open-cluster-management.works.v1alpha1.manifestbundles";
const SINGLE_MANIFESTS: &str = "io.open-cluster-management.works.v1alpha1.manifests";
pub const STRUCTURED: &str = "application/cloudevents+json";
const MAX_NAME_BYTES: usize = 253;

/// An event as a transport delivers it. Attribute names have no `ce-` prefix.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    pub attributes: BTreeMap<String, String>,
    pub content_type: String,
    pub data: Vec<u8>,
}

/// Says what is wrong without quoting the event, which can hold Secrets.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

/// What one event, or one item of a list, says about a work.
#[derive(Debug)]
pub struct Update {
    /// Cluster and resource id.
    pub key: Key,
    /// Comparable within one agent. 0 for a work that has no status yet.
    pub sequence: i64,
    /// The generation of the spec that the agent holds.
    pub version: i64,
    /// It answers a resync request, ours or another's.
    pub is_response: bool,
    /// `None` once the work is deleted.
    pub work: Option<Work>,
}

/// The parts of a work, wherever a format keeps them.
pub struct Parts<'a> {
    pub metadata: &'a Value,
    /// Null if the spec did not come along.
    pub manifests: &'a Value,
    pub configs: &'a Value,
    pub status: &'a Value,
    pub entries: &'a [Value],
}

#[derive(Debug)]
pub enum News {
    Status(Box<Update>),
    /// A source has sent a new spec, or asked for a deletion. The update has no status.
    Spec(Box<Update>, Spec),
    /// This cluster's agent asks its source for specs, as it does on connecting. That is never ours to answer.
    Connected(Text),
}

impl Envelope {
    fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// `None` for any event that is of no concern to a watcher.
    pub fn decode(self, pool: &mut Pool) -> Result<Option<News>, Malformed> {
        let event = if self.content_type.starts_with(STRUCTURED) { self.unpacked()? } else { self };
        if event.attribute("specversion").is_empty() {
            return Err(Malformed("no specversion"));
        }
        // The group has dots, so the type is split from the right.
        let [action, subresource, data_type] = event.attribute("type").rsplitn(3, '.').collect::<Vec<_>>()[..] else {
            return Err(Malformed("no type"));
        };
        let cluster = event.attribute("clustername");
        if (subresource, action) == ("spec", "resync_request") {
            return Ok(key_of(cluster, "any").ok().map(|key| News::Connected(key.namespace)));
        }
        if !["status", "spec"].contains(&subresource)
            || action == "resync_request"
            || ![BUNDLES, SINGLE_MANIFESTS].contains(&data_type)
        {
            return Ok(None);
        }
        let key = key_of(cluster, event.attribute("resourceid"))?;
        let version =
            event.attribute("resourceversion").parse().map_err(|_| Malformed("resourceversion is not a number"))?;
        let metadata = match event.attribute("metadata") {
            "" => Value::Null,
            text => serde_json::from_str(text).map_err(|_| Malformed("metadata is not JSON"))?,
        };
        if subresource == "spec" {
            let parts = Parts {
                metadata: &metadata,
                manifests: &Value::Null,
                configs: &Value::Null,
                status: &Value::Null,
                entries: &[],
            };
            let spec = Spec { version, is_deleting: !event.attribute("deletiontimestamp").is_empty() };
            return Ok(Some(News::Spec(Box::new(parts.update(key, 0, 0, pool)), spec)));
        }
        let sequence = event
            .attribute("sequenceid")
            .parse()
            .ok()
            .filter(|id| *id > 0)
            .ok_or(Malformed("sequenceid is not a number"))?;
        let data = serde_json::from_slice(&event.data)
            .ok()
            .filter(Value::is_object)
            .ok_or(Malformed("the data is not a JSON object"))?;
        let is_list = |value: &Value| value.is_null() || value.is_array();
        if !is_list(&data["conditions"]) || !is_list(&data["resourceStatus"]) {
            return Err(Malformed("conditions or resourceStatus is not a list"));
        }
        let parts = Parts {
            metadata: &metadata,
            manifests: &data["manifestBundle"]["manifests"],
            configs: &data["manifestBundle"]["manifestConfigs"],
            status: &data,
            entries: if data_type == SINGLE_MANIFESTS {
                data.get("status").filter(|s| s.is_object()).map_or(&[], std::slice::from_ref)
            } else {
                data["resourceStatus"].items()
            },
        };
        let update = Update { is_response: action == "resync_response", ..parts.update(key, sequence, version, pool) };
        Ok(Some(News::Status(Box::new(update))))
    }

    fn unpacked(self) -> Result<Self, Malformed> {
        let members: BTreeMap<String, Value> =
            serde_json::from_slice(&self.data).map_err(|_| Malformed("a structured event is not a JSON object"))?;
        let mut event = Self::default();
        for (name, value) in members {
            match (name.as_str(), value) {
                ("data", data) => event.data = data.to_string().into_bytes(),
                ("data_base64", data) => {
                    event.data = STANDARD.decode(data.text()).map_err(|_| Malformed("data_base64 is not base64"))?
                }
                (_, value) => {
                    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                    event.attributes.insert(name, text);
                }
            }
        }
        Ok(event)
    }
}

pub fn key_of(cluster: &str, id: &str) -> Result<Key, Malformed> {
    // A cluster's name goes into topics and rows.
    let is_name = |text: &str| {
        (1..=MAX_NAME_BYTES).contains(&text.len())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    };
    if !is_name(cluster) || !(1..=MAX_NAME_BYTES).contains(&id.len()) {
        return Err(Malformed("clustername or resourceid is missing or invalid"));
    }
    Ok(Key::new(cluster, id))
}

impl Parts<'_> {
    pub fn update(&self, key: Key, sequence: i64, version: i64, pool: &mut Pool) -> Update {
        let work = (!self.status.condition("Deleted").is_true()).then(|| self.work(&key, version, pool));
        Update { key, sequence, version, is_response: false, work }
    }

    fn work(&self, key: &Key, version: i64, pool: &mut Pool) -> Work {
        // Agents of v1.1 put the metadata's generation into their conditions instead. A source may also leave both at 0.
        let conditions = self.status["conditions"].items();
        let follows_version = conditions.iter().any(|condition| condition["observedGeneration"] == version);
        let alternative = if follows_version { None } else { self.metadata["generation"].as_i64() };
        // Agents of 0.13 to 0.16 put none there.
        let is_dated = conditions.iter().any(|condition| condition["observedGeneration"].is_i64());
        let generation = alternative.into_iter().chain([version]).find(|generation| is_dated && *generation != 0);
        let manifests = self.manifests.as_array().map(Vec::as_slice);
        let report = Reported {
            manifests,
            configs: self.configs.items(),
            status: self.status,
            entries: self.entries,
            generation,
            stamp: stamp_in(&self.metadata["annotations"]),
        }
        .report(pool);
        Work {
            cluster: key.namespace.clone(),
            name: self.metadata["name"].as_str().map_or(key.name.clone(), Into::into),
            labels: Labels::deserialize(&self.metadata["labels"]).ok().map(Into::into),
            report: Report { identity: Digest::of(&*key.namespace).and(&*key.name), ..report },
            ..Work::default()
        }
    }
}

/// Whether an event that names its work only by an id is about the work of this name.
pub fn has_work_name(key: &Key, work: &Work, source_id: &str, name: &str) -> bool {
    // Behind Maestro's broker the id comes from the client that made the work, which `CLIENT/NAME` names.
    let (source_id, name) = name.split_once('/').unwrap_or((source_id, name));
    resource_id(source_id, &work.cluster, name) == *key.name
}

/// The id that OCM's Go client gives a work.
pub fn resource_id(source_id: &str, cluster: &str, work_name: &str) -> String {
    let name = format!("{source_id}-manifestworks.work.open-cluster-management.io-{cluster}-{work_name}");
    Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_bytes()).to_string()
}

/// Asks agents to send every status again. Neither its type nor its data can be set.
pub struct ResyncRequest {
    id: String,
    source: String,
    cluster: String,
    time: Timestamp,
}

impl ResyncRequest {
    pub const TYPE: &str = "io.open-cluster-management.works.v1alpha1.manifestbundles.status.resync_request";
    pub const CONTENT_TYPE: &str = "application/json";
    /// With hashes listed, agents would leave out the works that we have never heard of.
    pub const DATA: &[u8] = br#"{"statusHashes":[]}"#;

    /// An empty `cluster` asks all.
    pub fn new(source: &str, cluster: &str, time: Timestamp) -> Self {
        Self { id: Uuid::new_v4().to_string(), source: source.into(), cluster: cluster.into(), time }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    pub fn time(&self) -> Timestamp {
        self.time
    }
}

/// The source's newest spec, where a list or an overheard event tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spec {
    pub version: i64,
    pub is_deleting: bool,
}
