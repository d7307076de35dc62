//! The writes. Each changes our own fields alone, under a precondition on the version that it was computed from.

use std::time::Duration;

use http::Method;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, Recorder, Reporter};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    hub::{Call, Hub, HubError, JSON},
    state::Target,
};
use crate::api::{NAME, Text, foreign::ForeignStatus, kinds::HubKind, object::Object};

/// The server is told too, so that a write that we have given up on does not land later.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

pub struct Write {
    pub target: Target,
    /// The `resourceVersion` that the object must still have.
    pub over: Text,
    pub body: Vec<u8>,
}

impl Write {
    /// Replaces the whole status, which costs the API server a third less than a merge patch. The
    /// precondition makes that safe: `foreign`, the members that others wrote, go back as they are.
    pub fn of_status(target: &Target, over: &Text, ours: &impl Serialize, foreign: &ForeignStatus) -> Self {
        #[derive(Serialize)]
        struct Body {
            #[serde(flatten)]
            head: Value,
            status: Box<RawValue>,
        }
        let mut head = target.object();
        head["metadata"]["resourceVersion"] = json!(over);
        let body = serde_json::to_vec(&Body { head, status: foreign.with(ours) }).unwrap_or_default();
        Self { target: target.clone(), over: over.clone(), body }
    }

    /// A JSON Patch, since a merge would leave the old status's fields behind. Null removes the status.
    pub fn of_template_status(target: &Target, over: &Text, status: &Value) -> Self {
        let change = match status {
            Value::Null => json!({"op": "remove", "path": "/template/status"}),
            _ => json!({"op": "add", "path": "/template/status", "value": status}),
        };
        let body = json!([{"op": "replace", "path": "/metadata/resourceVersion", "value": over}, change]);
        Self { target: target.clone(), over: over.clone(), body: body.to_string().into_bytes() }
    }

    /// Returns the object's new `resourceVersion` and generation.
    pub async fn send(self, hub: &Hub, manager: &str) -> Result<(Text, i64), HubError> {
        let Target { kind, key } = &self.target;
        let (method, subresource, content_type) = match kind {
            HubKind::Manifest => (Method::PATCH, "", "application/json-patch+json"),
            _ => (Method::PUT, "/status", JSON),
        };
        // A stock CRD would otherwise answer with a warning for every field that it prunes.
        let query = format!("fieldManager={manager}&fieldValidation=Ignore&timeout={}s", WRITE_TIMEOUT.as_secs());
        let path = format!("{}/{}{subresource}?{query}", kind.path(&key.namespace), key.name);
        let call =
            Call { method, path: &path, accept: METADATA_ONLY, content_type, body: self.body, timeout: WRITE_TIMEOUT };
        let reply = hub.bytes(call).await?;
        let object: Object =
            serde_json::from_slice(&reply).map_err(|_| hub.unreachable("its answer is not an object"))?;
        Ok((object.metadata.resource_version.as_ref().into(), object.metadata.generation))
    }
}

/// An Event that fails is dropped: the status says the same.
pub async fn announce(hub: Hub, target: Target, uid: Text, events: Vec<Event>) {
    let reference = ObjectReference {
        api_version: Some(target.kind.api_version()),
        kind: Some(target.kind.names().kind.to_owned()),
        namespace: Some(target.key.namespace.to_string()).filter(|namespace| !namespace.is_empty()),
        name: Some(target.key.name.to_string()),
        uid: Some(uid.to_string()),
        ..ObjectReference::default()
    };
    for event in events {
        // A recorder that lived on would merge repeats under their first message.
        let recorder = Recorder::new(
            hub.client(),
            Reporter { controller: NAME.to_owned(), instance: std::env::var("HOSTNAME").ok() },
        );
        if let Err(error) = hub.within(WRITE_TIMEOUT, recorder.publish(&event, &reference)).await {
            tracing::debug!(%error, "dropped an Event");
        }
    }
}

pub fn is_too_large(error: &HubError) -> bool {
    let HubError::Refused { code, message, .. } = error else { return false };
    *code == 413
        || ["too large", "larger than max", "Too long", "Too many"]
            .iter()
            .any(|words| *code != 429 && message.contains(words))
}
