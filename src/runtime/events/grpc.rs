//! The gRPC transport, for a source-facing server such as Maestro's.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use http::uri::PathAndQuery;
use tonic::{
    Code, Request, Status, Streaming,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity},
};
use tonic_prost::ProstCodec;

use super::{
    config::{Driver, Grpc},
    error::LinkError,
    session::{MAX_MESSAGE_BYTES, Session},
    tls::Tls,
};
use crate::hubs::cloudevents::{BUNDLES, Envelope, ResyncRequest};

const SUBSCRIBE: &str = "/io.cloudevents.v1.CloudEventService/Subscribe";
const PUBLISH: &str = "/io.cloudevents.v1.CloudEventService/Publish";
const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// Older servers send no headers until they have an event, so by now a subscription counts as accepted.
const HEADERS_OPTIONAL_AFTER: Duration = Duration::from_secs(2);

type Client = tonic::client::Grpc<Channel>;

#[derive(prost::Message)]
struct SubscriptionRequest {
    #[prost(string, tag = "1")]
    source: String,
    #[prost(string, tag = "3")]
    data_type: String,
}

#[derive(prost::Message)]
struct PublishRequest {
    #[prost(message, optional, tag = "1")]
    event: Option<CloudEvent>,
}

#[derive(prost::Message)]
struct CloudEvent {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(string, tag = "2")]
    source: String,
    #[prost(string, tag = "3")]
    spec_version: String,
    #[prost(string, tag = "4")]
    event_type: String,
    #[prost(map = "string, message", tag = "5")]
    attributes: HashMap<String, Attribute>,
    #[prost(bytes = "vec", tag = "6")]
    binary_data: Vec<u8>,
}

/// The members of the `oneof` that OCM uses.
#[derive(PartialEq, prost::Message)]
struct Attribute {
    #[prost(int32, optional, tag = "2")]
    integer: Option<i32>,
    #[prost(string, optional, tag = "3")]
    string: Option<String>,
    #[prost(message, optional, tag = "7")]
    timestamp: Option<Seconds>,
}

#[derive(PartialEq, prost::Message)]
struct Seconds {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

/// Runs one connection until it fails. Requests go over the same one, since only the replica that takes a request answers it.
pub async fn connection(config: &Grpc, driver: &Driver, session: &Session) -> Result<Infallible, LinkError> {
    let scheme = if driver.tls.is_some() { "https" } else { "http" };
    let mut endpoint = Endpoint::from_shared(format!("{scheme}://{}", config.address)).map_err(LinkError::transport)?;
    endpoint = endpoint
        .connect_timeout(CALL_TIMEOUT)
        .http2_keep_alive_interval(config.keep_alive_interval)
        .keep_alive_timeout(config.keep_alive_timeout);
    if let Some(tls) = &driver.tls {
        endpoint = endpoint.tls_config(tls_config(tls)?.timeout(CALL_TIMEOUT)).map_err(LinkError::transport)?;
    }
    let client = Client::new(endpoint.connect().await.map_err(LinkError::transport)?)
        .max_decoding_message_size(MAX_MESSAGE_BYTES);
    tokio::select! {
        ended = receive(client.clone(), config, session) => ended,
        ended = ask(client, config, session) => ended,
    }
}

fn tls_config(tls: &Tls) -> Result<ClientTlsConfig, LinkError> {
    let mut config = ClientTlsConfig::new();
    // tonic refuses to start without system roots if asked for them, and a small image may have none.
    if tls.ca.is_none() || !rustls_native_certs::load_native_certs().certs.is_empty() {
        config = config.with_native_roots();
    }
    if let Some(ca) = &tls.ca {
        config = config.ca_certificate(Certificate::from_pem(ca.read()?));
    }
    if let Some((certificate, key)) = &tls.identity {
        config = config.identity(Identity::from_pem(certificate.read()?, key.read()?));
    }
    Ok(config)
}

async fn prepare<T>(client: &mut Client, config: &Grpc, message: T) -> Result<Request<T>, LinkError> {
    client.ready().await.map_err(LinkError::transport)?;
    let mut request = Request::new(message);
    if let Some(token) = &config.token {
        request.metadata_mut().insert(
            "authorization",
            token.header()?.parse::<tonic::metadata::AsciiMetadataValue>().map_err(LinkError::transport)?,
        );
    }
    Ok(request)
}

fn refusal(status: Status) -> LinkError {
    LinkError::Refused { what: "a call", why: format!("{:?}: {}", status.code(), status.message()) }
}

async fn receive(mut client: Client, config: &Grpc, session: &Session) -> Result<Infallible, LinkError> {
    let request = prepare(
        &mut client,
        config,
        SubscriptionRequest { source: session.source_id.clone(), data_type: BUNDLES.into() },
    )
    .await?;
    let call = client.server_streaming(request, PathAndQuery::from_static(SUBSCRIBE), ProstCodec::default());
    let mut call = std::pin::pin!(call);
    let early = tokio::time::timeout(HEADERS_OPTIONAL_AFTER, &mut call).await.ok().transpose().map_err(refusal)?;
    session.on_subscribed();
    let patience = config.heartbeat_timeout.unwrap_or(Duration::from_hours(24 * 365));
    let silent = |_| LinkError::Silent(patience);
    let mut events: Streaming<CloudEvent> = match early {
        Some(response) => response.into_inner(),
        None => tokio::time::timeout(patience, call).await.map_err(silent)?.map_err(refusal)?.into_inner(),
    };
    loop {
        let event = tokio::time::timeout(patience, events.message()).await.map_err(silent)?.map_err(refusal)?;
        session.on_event(Ok(envelope(event.ok_or(LinkError::Closed)?)));
    }
}

async fn ask(mut client: Client, config: &Grpc, session: &Session) -> Result<Infallible, LinkError> {
    loop {
        for resync in session.next_requests().await {
            let request = prepare(&mut client, config, PublishRequest { event: Some(event(&resync)) }).await?;
            let call = client.unary::<_, (), _>(request, PathAndQuery::from_static(PUBLISH), ProstCodec::default());
            // The server answers on the stream before it ends this call. Starting over would only load it with the same
            // request again, so the stream is kept, and what is not heard of stays unverified.
            match tokio::time::timeout(CALL_TIMEOUT, call).await {
                Ok(Ok(_)) => {}
                Ok(Err(status)) if [Code::Unauthenticated, Code::PermissionDenied].contains(&status.code()) => {
                    return Err(refusal(status));
                }
                Ok(Err(status)) => session.on_resync_failed(&refusal(status)),
                Err(_) => session.on_resync_failed(&LinkError::TimedOut("the resync request")),
            }
        }
    }
}

/// OCM prefixes each attribute with `ce-`, but for the content type.
fn envelope(event: CloudEvent) -> Envelope {
    let mut envelope = Envelope { data: event.binary_data, ..Envelope::default() };
    envelope.attributes.extend([("specversion".to_owned(), event.spec_version), ("type".to_owned(), event.event_type)]);
    for (name, attribute) in event.attributes {
        let value = attribute.string.or(attribute.integer.map(|number| number.to_string())).unwrap_or_default();
        match name.strip_prefix("ce-") {
            Some(name) => {
                envelope.attributes.insert(name.to_owned(), value);
            }
            None if name == "contenttype" => envelope.content_type = value,
            None => {}
        }
    }
    envelope
}

fn event(request: &ResyncRequest) -> CloudEvent {
    let text = |value: &str| Attribute { string: Some(value.to_owned()), ..Attribute::default() };
    let attributes = [
        ("contenttype", text(ResyncRequest::CONTENT_TYPE)),
        (
            "ce-time",
            Attribute { timestamp: Some(Seconds { seconds: request.time().as_second() }), ..Attribute::default() },
        ),
        ("ce-clustername", text(request.cluster())),
        ("ce-originalsource", text("")),
    ];
    CloudEvent {
        id: request.id().to_owned(),
        source: request.source().to_owned(),
        spec_version: "1.0".into(),
        event_type: ResyncRequest::TYPE.into(),
        attributes: attributes.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        binary_data: ResyncRequest::DATA.to_vec(),
    }
}
