//! The MQTT 5 transport.

use std::{convert::Infallible, sync::Arc};

use rumqttc::{
    AsyncClient, Event, EventLoop, MqttOptions, Packet, PubAckReason, Publish, PublishOptions, PublishProperties, QoS,
    SubscribeReasonCode, TlsConfiguration, Transport,
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use super::{
    config::{Driver, Mqtt},
    error::LinkError,
    session::{MAX_MESSAGE_BYTES, Session},
};
use crate::hubs::cloudevents::{Envelope, ResyncRequest};

const MAX_BACKLOG_BYTES: usize = 32 << 20;

/// Runs one connection until it fails.
pub async fn connection(config: &Mqtt, driver: &Driver, session: &Session) -> Result<Infallible, LinkError> {
    let mut options = MqttOptions::new(&driver.client_id, (config.host.as_str(), config.port));
    options.set_keep_alive(config.keep_alive_seconds).set_connect_timeout(config.dial_timeout).set_clean_start(true);
    options.set_max_packet_size(u32::try_from(MAX_MESSAGE_BYTES).ok());
    // Without this Mosquitto keeps 20 messages in flight, and drops what does not fit its queue behind them.
    options.set_receive_maximum(Some(u16::MAX));
    match (config.username.clone(), config.password.clone()) {
        (Some(username), Some(password)) => options.set_credentials(username, password),
        (Some(username), None) => options.set_username(username),
        (None, Some(password)) => options.set_password(password),
        (None, None) => &mut options,
    };
    if let Some(tls) = &driver.tls {
        options.set_transport(Transport::tls_with_config(TlsConfiguration::Rustls(Arc::new(tls.client_config()?))));
    }
    let (client, events) = AsyncClient::builder(options).capacity(16).try_build().map_err(LinkError::transport)?;
    client
        .subscribe(config.topics.agent_events.as_str(), qos(config.subscribe_qos))
        .await
        .map_err(LinkError::transport)?;
    client.subscribe(config.topics.specs(), qos(config.subscribe_qos)).await.map_err(LinkError::transport)?;
    tokio::select! {
        ended = receive(events, session) => ended,
        ended = ask(&client, config, session) => ended,
    }
}

/// A packet, with its share of the backlog.
type Received = Result<(Packet, OwnedSemaphorePermit), LinkError>;

/// A broker drops what its client does not read in time, so reading must not wait for decoding or folding.
/// The thread ends when the receiver is dropped.
fn read_on_its_own_thread(mut events: EventLoop) -> Result<mpsc::UnboundedReceiver<Received>, LinkError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(LinkError::transport)?;
    let (sender, packets) = mpsc::unbounded_channel();
    let backlog = Arc::new(Semaphore::new(MAX_BACKLOG_BYTES));
    let read = async move {
        loop {
            let received = tokio::select! {
                received = next_packet(&mut events, &backlog) => received,
                () = sender.closed() => break,
            };
            let has_failed = received.is_err();
            if sender.send(received).is_err() || has_failed {
                break;
            }
        }
    };
    let thread = std::thread::Builder::new().spawn(move || runtime.block_on(read));
    thread.map(|_| packets).map_err(LinkError::transport)
}

async fn next_packet(events: &mut EventLoop, backlog: &Arc<Semaphore>) -> Received {
    loop {
        let Event::Incoming(packet) = events.poll().await.map_err(LinkError::transport)? else { continue };
        let size = u32::try_from(packet.size().min(MAX_MESSAGE_BYTES)).map_err(LinkError::transport)?;
        return Ok((packet, backlog.clone().acquire_many_owned(size).await.map_err(LinkError::transport)?));
    }
}

async fn receive(events: EventLoop, session: &Session) -> Result<Infallible, LinkError> {
    let mut packets = read_on_its_own_thread(events)?;
    let mut is_subscribed = false;
    loop {
        let (packet, _share) = packets.recv().await.ok_or(LinkError::Closed)??;
        match packet {
            // The second subscription is to specs, which a broker may well refuse to a watcher.
            Packet::SubAck(_) if is_subscribed => {}
            Packet::SubAck(ack) if matches!(ack.return_codes[..], [SubscribeReasonCode::Success(_)]) => {
                is_subscribed = true;
                session.on_subscribed();
            }
            Packet::SubAck(ack) => {
                return Err(LinkError::Refused { what: "the subscription", why: format!("{:?}", ack.return_codes) });
            }
            Packet::PubAck(ack)
                if !matches!(ack.reason, PubAckReason::Success | PubAckReason::NoMatchingSubscribers) =>
            {
                return Err(LinkError::Refused { what: "the resync request", why: format!("{:?}", ack.reason) });
            }
            // Agents retain nothing, so a retained message is of unknown age.
            Packet::Publish(message) if !message.retain => session.on_event(Ok(envelope(message))),
            _ => {}
        }
    }
}

async fn ask(client: &AsyncClient, config: &Mqtt, session: &Session) -> Result<Infallible, LinkError> {
    loop {
        for request in session.next_requests().await {
            let Some(topic) = config.topics.for_resync(request.cluster()) else { continue };
            let options = PublishOptions::new(qos(config.publish_qos)).properties(properties(&request));
            client.publish(topic, ResyncRequest::DATA.to_vec(), options).await.map_err(LinkError::transport)?;
        }
    }
}

/// OCM prefixes each attribute with `ce-`, unlike the standard binding.
fn envelope(message: Publish) -> Envelope {
    let properties = message.properties.unwrap_or_default();
    let old_style =
        properties.user_properties.iter().find(|(name, _)| name == "Content-Type").map(|(_, value)| value.clone());
    let attributes = properties
        .user_properties
        .into_iter()
        .filter_map(|(name, value)| Some((name.strip_prefix("ce-")?.to_owned(), value)));
    Envelope {
        attributes: attributes.collect(),
        content_type: properties.content_type.or(old_style).unwrap_or_default(),
        data: message.payload.into(),
    }
}

fn properties(request: &ResyncRequest) -> PublishProperties {
    let attributes = [
        ("specversion", "1.0"),
        ("id", request.id()),
        ("source", request.source()),
        ("type", ResyncRequest::TYPE),
        ("time", &request.time().to_string()),
        ("clustername", request.cluster()),
        ("originalsource", ""),
    ];
    PublishProperties {
        content_type: Some(ResyncRequest::CONTENT_TYPE.into()),
        user_properties: attributes.iter().map(|(name, value)| (format!("ce-{name}"), (*value).to_owned())).collect(),
        ..PublishProperties::default()
    }
}

fn qos(level: u8) -> QoS {
    match level {
        0 => QoS::AtMostOnce,
        1 => QoS::AtLeastOnce,
        _ => QoS::ExactlyOnce,
    }
}
