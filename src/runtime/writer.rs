//! Sends the engine's writes and Events.

use std::time::Duration;

use http::Method;
use jiff::Timestamp;
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1 as events},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use kube::api::PostParams;

use super::client::{Call, Client, JSON};
use crate::{
    api::{HubError, NAME, object::Object},
    engine::{Event, Target, Version, Write},
};

/// The server is told too, so that a write that we have given up on does not land later.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
/// Leaves room for a suffix within the 253 characters of a name.
const MAX_EVENT_STEM: usize = 200;

pub async fn send(client: &Client, write: &Write, manager: &str) -> Result<Version, HubError> {
    let (method, subresource, content_type) = match write.target {
        Target::Workload(_) => (Method::PATCH, "", "application/json-patch+json"),
        _ => (Method::PUT, "/status", JSON),
    };
    // A stock CRD would otherwise answer with a warning for every field that it prunes.
    let query = format!("fieldManager={manager}&fieldValidation=Ignore&timeout={}s", WRITE_TIMEOUT.as_secs());
    let key = write.target.key();
    let path = format!("{}/{}{subresource}?{query}", write.target.kind().names.path(&key.namespace), key.name);
    let body = write.body.clone();
    let call = Call { method, path: &path, accept: METADATA_ONLY, content_type, body, timeout: WRITE_TIMEOUT };
    let reply = client.bytes(call).await?;
    let object: Object =
        serde_json::from_slice(&reply).map_err(|_| client.unreachable("its answer is not an object"))?;
    Ok(Version {
        resource_version: object.metadata.resource_version.as_ref().into(),
        generation: object.metadata.generation,
    })
}

/// An Event that fails is dropped: the status says the same.
pub async fn announce(client: Client, Event { target, uid, transition }: Event) {
    let (key, now) = (target.key(), Timestamp::now());
    let namespace = (!key.namespace.is_empty()).then(|| key.namespace.to_string());
    let stem = key.name[..key.name.floor_char_boundary(MAX_EVENT_STEM)].trim_end_matches(['.', '-']);
    let event = events::Event {
        metadata: ObjectMeta { name: Some(format!("{stem}.{:x}", now.as_nanosecond())), ..ObjectMeta::default() },
        regarding: Some(ObjectReference {
            api_version: Some(target.kind().names.api_version()),
            kind: Some(target.kind().names.kind.to_owned()),
            namespace: namespace.clone(),
            name: Some(key.name.to_string()),
            uid: Some(uid.to_string()),
            ..ObjectReference::default()
        }),
        event_time: Some(MicroTime(now)),
        type_: Some(if transition.is_warning { "Warning" } else { "Normal" }.to_owned()),
        action: Some("Fold".to_owned()),
        reason: Some(transition.reason.to_string()),
        note: Some(transition.message),
        reporting_controller: Some(NAME.to_owned()),
        reporting_instance: Some(std::env::var("HOSTNAME").unwrap_or_else(|_| NAME.to_owned())),
        ..events::Event::default()
    };
    let api = client.namespaced::<events::Event>(namespace.as_deref().unwrap_or("default"));
    if let Err(error) = client.typed(WRITE_TIMEOUT, api.create(&PostParams::default(), &event)).await {
        tracing::debug!(%error, "dropped an Event");
    }
}
