//! Sends the engine's writes and Events.

use std::{sync::Once, time::Duration};

use http::{Method, header};
use jiff::Timestamp;
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1 as events},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
};
use kube::api::PostParams;

use super::client::{Call, Client, JSON};
use crate::{
    api::{HubError, NAME, object::Object},
    engine::{Content, Event, Version, Write},
};

/// The server is told too, so that a write that we have given up on does not land later.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
/// A larger status could bring more warnings than a response may have headers.
const MAX_VALIDATED_BYTES: usize = 4096;
/// Leaves room for a suffix within the 253 characters of a name.
const MAX_EVENT_STEM: usize = 200;

pub async fn send(client: &Client, write: &Write, manager: &str) -> Result<Version, HubError> {
    let (method, subresource, content_type) = match write.content {
        Content::Patched(_) => (Method::PATCH, "", "application/json-patch+json"),
        Content::Folded(_) | Content::Rule => (Method::PUT, "/status", JSON),
    };
    // An old CRD drops new fields, and warns of each in a header of its own. Strict would freeze green statuses.
    let validation = if write.body.len() <= MAX_VALIDATED_BYTES { "Warn" } else { "Ignore" };
    let query = format!("fieldManager={manager}&fieldValidation={validation}&timeout={}s", WRITE_TIMEOUT.as_secs());
    let key = write.target.key();
    let path = format!("{}/{}{subresource}?{query}", write.kind.names.path(&key.namespace), key.name);
    let body = write.body.clone();
    let call = Call {
        headers: Vec::new(),
        method,
        path: &path,
        accept: METADATA_ONLY,
        content_type,
        body,
        timeout: WRITE_TIMEOUT,
    };
    let response = client.open(call).await?;
    let mut warnings = response.headers().get_all(header::WARNING).iter();
    if warnings.any(|warning| warning.to_str().is_ok_and(|text| text.contains("unknown field"))) {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| {
            tracing::warn!("the CRD {} drops fields of our status; run `statusfold crds install`", write.kind)
        });
    }
    let reply = client.typed(WRITE_TIMEOUT, response.into_body().collect_bytes()).await?;
    let object: Object =
        serde_json::from_slice(&reply).map_err(|_| client.unreachable("its answer is not an object"))?;
    Ok(Version {
        resource_version: object.metadata.resource_version.as_ref().into(),
        generation: object.metadata.generation,
    })
}

/// Names this process in its Events and its Lease. In a pod it is the pod's name.
pub fn host_name() -> String {
    std::env::var("HOSTNAME").unwrap_or_else(|_| NAME.to_owned())
}

/// An Event that fails is dropped: the status says the same.
pub async fn announce(client: Client, Event { target, kind, uid, transition }: Event) {
    let key = target.key();
    let now = Timestamp::now();
    let namespace = (!key.namespace.is_empty()).then(|| key.namespace.to_string());
    let stem = key.name[..key.name.floor_char_boundary(MAX_EVENT_STEM)].trim_end_matches(['.', '-']);
    let event = events::Event {
        metadata: ObjectMeta { name: Some(format!("{stem}.{:x}", now.as_nanosecond())), ..ObjectMeta::default() },
        regarding: Some(ObjectReference {
            api_version: Some(kind.names.api_version()),
            kind: Some(kind.names.kind.to_owned()),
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
        reporting_instance: Some(host_name()),
        ..events::Event::default()
    };
    let api = client.namespaced::<events::Event>(namespace.as_deref().unwrap_or("default"));
    if let Err(error) = client.typed(WRITE_TIMEOUT, api.create(&PostParams::default(), &event)).await {
        tracing::debug!(%error, "dropped an Event");
    }
}
