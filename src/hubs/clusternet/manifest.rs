//! Manifests and overrides: what Clusternet renders each cluster's copy from.

use std::sync::Arc;

use jiff::Timestamp;
use kube::core::Selector;
use serde_json::Value;

use super::feed_id;
use crate::{
    api::{Text, json::Json, object::Object, status::ResourceId},
    hubs::selector::parse_selector,
    report::{Digest, Sent},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// From its labels, which are what a feed is resolved by.
    pub id: ResourceId,
    pub resource_version: Text,
    pub generation: i64,
    pub is_deleting: bool,
    /// `None` if the template is not a Kubernetes object.
    pub template: Option<Arc<Sent>>,
    /// JSON of `template.status`.
    status: Box<str>,
    /// The field manager under which we, or another shard, wrote that status.
    pub status_manager: Option<Text>,
    /// The template's last write by someone else.
    pub edited_at: Option<Timestamp>,
    /// The template's last write by us.
    pub synced_at: Option<Timestamp>,
    /// Of the uids of the Subscriptions that Clusternet has labelled it with.
    pub subscriptions: Vec<Digest>,
}

impl Manifest {
    pub fn of(object: &Object) -> Option<Self> {
        let (labels, writes) = (object.metadata.label_map(), object.metadata.writes());
        let config = |key: &str| labels.get(&format!("apps.clusternet.io/config.{key}")).map(String::as_str);
        let api_version = match (config("group").unwrap_or_default(), config("version")?) {
            ("", version) => version.to_owned(),
            (group, version) => format!("{group}/{version}"),
        };
        let template = object.template.value();
        Some(Self {
            id: ResourceId::new(
                &api_version,
                config("kind")?,
                config("namespace").unwrap_or_default(),
                config("name")?,
            ),
            resource_version: object.metadata.resource_version.as_ref().into(),
            generation: object.metadata.generation,
            is_deleting: object.metadata.is_deleting(),
            status: template["status"].to_string().into(),
            template: Sent::of(template, |_| false).map(Into::into),
            status_manager: writes
                .iter()
                .find(|write| write.is_ours() && write.owns("status"))
                .map(|write| write.manager.as_ref().into()),
            edited_at: writes
                .latest(|write| !write.is_ours() && write.owns("template"))
                .or(object.metadata.creation_timestamp),
            synced_at: writes.latest(|write| write.is_ours()),
            subscriptions: labels
                .iter()
                .filter(|(_, kind)| *kind == "Subscription")
                .map(|(uid, _)| Digest::of(uid))
                .collect(),
        })
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.status).unwrap_or_default()
    }

    pub fn set_status(&mut self, status: &Value) {
        self.status = status.to_string().into();
    }

    pub fn has_the_template_of(&self, other: &Self) -> bool {
        self.id == other.id && self.template == other.template && self.edited_at == other.edited_at
    }

    /// Of the template as the user wrote it.
    pub fn template_digest(&self) -> Option<Digest> {
        self.template.as_ref().map(|template| template.content.and_digest(template.spec_digest()))
    }
}

/// A user's Localization or Globalization.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub feed: ResourceId,
    /// A Globalization's clusters; `None` for all.
    pub affinity: Option<Selector>,
    /// An edit takes effect at the next render, whoever causes it.
    pub applies_later: bool,
    /// Of its uid and generation.
    pub version: Digest,
    pub edited_at: Option<Timestamp>,
}

impl Override {
    /// `None` for those that Clusternet makes itself, to carry each cluster's share of replicas.
    pub fn of(object: &Object) -> Option<Self> {
        let metadata = &object.metadata;
        if metadata.owner_references.value().items().iter().any(|owner| owner["kind"] == "Base") {
            return None;
        }
        let spec = object.spec.value();
        Some(Self {
            feed: feed_id(&spec["feed"]),
            affinity: spec.get("clusterAffinity").and_then(|affinity| parse_selector(affinity).ok()),
            applies_later: spec["overridePolicy"] != "ApplyNow",
            version: Digest::of(&*metadata.uid).and_number(metadata.generation),
            edited_at: metadata.writes().of_spec().or(metadata.creation_timestamp),
        })
    }
}
