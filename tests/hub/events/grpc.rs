//! Over a stand-in for Maestro's gRPC and REST servers.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::{Request, State},
    response::IntoResponse,
    routing::{get, post},
};
use futures::{StreamExt, channel::mpsc};
use testbed::RUNTIME;
use tonic::{
    Response, Status,
    server::Grpc,
    transport::{Identity, Server, ServerTlsConfig, server::TcpIncoming},
};
use tonic_prost::ProstCodec;

use super::*;

#[derive(Clone, prost::Message)]
struct Event {
    #[prost(string, tag = "4")]
    event_type: String,
    #[prost(map = "string, message", tag = "5")]
    attributes: HashMap<String, Attribute>,
    #[prost(bytes = "vec", tag = "6")]
    data: Vec<u8>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Attribute {
    #[prost(string, tag = "3")]
    text: String,
}

#[derive(prost::Message)]
struct Published {
    #[prost(message, optional, tag = "1")]
    event: Option<Event>,
}

#[derive(Default)]
struct Maestro {
    /// The latest event of each bundle, and the version of its spec.
    bundles: BTreeMap<String, (Value, i64)>,
    /// Left out of lists, as paging can do.
    skipped: Option<String>,
    subscribers: Vec<mpsc::UnboundedSender<Result<Event, Status>>>,
    published: Vec<String>,
    token: Option<&'static str>,
}

type Shared = Arc<Mutex<Maestro>>;

impl Maestro {
    fn store(&mut self, cluster: &str, name: &str, sequence: i64, ready: i64) {
        let event = status_event(cluster, name, sequence, &rollout(ready, 3, 1));
        self.send(&event);
        self.bundles.insert(text(&event["resourceid"]).to_owned(), (event, 1));
    }

    /// In structured mode; the interoperability test covers binary mode.
    fn send(&mut self, event: &Value) {
        let attributes =
            HashMap::from([("contenttype".to_owned(), Attribute { text: "application/cloudevents+json".into() })]);
        let event = Event { attributes, data: event.to_string().into_bytes(), ..Event::default() };
        self.subscribers.retain(|subscriber| subscriber.unbounded_send(Ok(event.clone())).is_ok());
    }

    fn bundle(&self, id: &str) -> Option<Value> {
        let (event, version) = self.bundles.get(id)?;
        let metadata: Value = serde_json::from_str(text(&event["metadata"])).unwrap();
        let status = merged(event["data"].clone(), json!({"ObservedVersion": 1, "SequenceID": event["sequenceid"]}));
        Some(
            json!({"id": id, "consumer_name": event["clustername"], "version": version, "metadata": metadata, "status": status}),
        )
    }
}

async fn subscribe(State(maestro): State<Shared>, request: Request) -> impl IntoResponse {
    let service = tower::service_fn(move |request: tonic::Request<()>| {
        let mut maestro = maestro.lock().unwrap();
        let (sender, receiver) = mpsc::unbounded();
        let is_allowed = maestro
            .token
            .is_none_or(|token| request.metadata().get("authorization").is_some_and(|given| given == token));
        maestro.subscribers.push(sender);
        std::future::ready(if is_allowed {
            Ok(Response::new(receiver.boxed()))
        } else {
            Err(Status::unauthenticated("wrong token"))
        })
    });
    Grpc::new(ProstCodec::default()).server_streaming(service, request).await
}

async fn publish(State(maestro): State<Shared>, request: Request) -> impl IntoResponse {
    let service = tower::service_fn(move |request: tonic::Request<Published>| {
        let mut maestro = maestro.lock().unwrap();
        maestro.published.push(request.into_inner().event.unwrap().event_type);
        for (event, _) in maestro.bundles.clone().values() {
            maestro.send(event);
        }
        std::future::ready(Ok::<_, Status>(Response::new(())))
    });
    Grpc::new(ProstCodec::default()).unary(service, request).await
}

async fn list(State(maestro): State<Shared>, request: Request) -> String {
    let query: HashMap<_, _> = form_urlencoded::parse(request.uri().query().unwrap().as_bytes()).collect();
    assert_eq!((&*query["search"], &*query["orderBy"]), ("source='retail'", "id"));
    let [page, size] = ["page", "size"].map(|name| query[name].parse::<usize>().unwrap());
    let maestro = maestro.lock().unwrap();
    let ids =
        maestro.bundles.keys().filter(|id| maestro.skipped.as_ref() != Some(id)).skip((page - 1) * size).take(size);
    json!({"kind": "ResourceBundleList", "items": ids.map(|id| maestro.bundle(id)).collect::<Vec<_>>()}).to_string()
}

async fn one(
    State(maestro): State<Shared>,
    axum::extract::Path(id): axum::extract::Path<String>,
) -> Result<String, http::StatusCode> {
    maestro.lock().unwrap().bundle(&id).map(|bundle| bundle.to_string()).ok_or(http::StatusCode::NOT_FOUND)
}

/// Serves both APIs on one port, and returns its address.
fn serve(maestro: &Shared, tls: Option<ServerTlsConfig>) -> String {
    let routes = Router::new()
        .route("/io.cloudevents.v1.CloudEventService/Subscribe", post(subscribe))
        .route("/io.cloudevents.v1.CloudEventService/Publish", post(publish))
        .route("/api/maestro/v1/resource-bundles", get(list))
        .route("/api/maestro/v1/resource-bundles/{id}", get(one))
        .with_state(maestro.clone());
    let _runtime = RUNTIME.enter();
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = incoming.local_addr().unwrap();
    let server = Server::builder().accept_http1(true);
    let mut server = match tls {
        Some(tls) => server.tls_config(tls).unwrap(),
        None => server,
    };
    RUNTIME.spawn(server.add_routes(routes.into()).serve_with_incoming(incoming));
    address.to_string()
}

#[test]
fn with_rest_it_lists_every_page_confirms_removals_and_publishes_nothing() {
    let hub = extended_hub();
    let maestro = Shared::default();
    let address = serve(&maestro, None);
    let lock = || maestro.lock().unwrap();
    for number in 0..150 {
        lock().store(&format!("edge-{number:03}"), "web", 1, 3);
    }
    hub.create(&rollup("CloudEvents"));
    let _watcher = watcher(&hub, "grpc", &json!({"url": address}), &[&format!("--maestro-url=http://{address}")]);
    until("Ready 150/150", || state(&hub, ROLLUP));
    lock().store("edge-000", "web", 2, 1);
    until("Reconciling 149/150", || state(&hub, ROLLUP));

    {
        let mut maestro = lock();
        maestro.subscribers.clear();
        maestro.bundles.remove("edge-000-web");
        maestro.skipped = Some("edge-001-web".into());
        maestro.bundles.get_mut("edge-002-web").unwrap().1 = 2;
    }
    until(
        "148/149 clusters healthy; edge-002: Deployment shop/web: the cluster has not reported on the new spec yet",
        || ready_message(&hub),
    );
    assert_eq!(lock().published, [""; 0]);
}

#[test]
fn without_rest_it_resyncs_over_tls_with_a_token_and_notices_missing_heartbeats() {
    let hub = extended_hub();
    let maestro = Arc::new(Mutex::new(Maestro { token: Some("Bearer hunter2"), ..Maestro::default() }));
    for name in ["good", "other"] {
        write_certificates(hub.folder(), name);
    }
    let [certificate, key] = ["good.crt", "good.key"].map(|name| std::fs::read(hub.folder().join(name)).unwrap());
    let address = serve(&maestro, Some(ServerTlsConfig::new().identity(Identity::from_pem(certificate, key))));
    maestro.lock().unwrap().store("a", "web", 1, 3);
    hub.create(&rollup("CloudEvents"));
    let config = |ca: &str, token: &str| json!({"url": address, "caFile": hub.folder().join(format!("{ca}-ca.crt")), "tokenFile": write_file(hub.folder(), "token", token)});

    for (ca, token, cause) in [("other", "hunter2", "certificate"), ("good", "hunter2-wrong", "wrong token")] {
        let refused = watcher(&hub, "grpc", &config(ca, token), &[]);
        until(true, || ready_message(&hub).contains(cause));
        assert!(!refused.process.log().contains("hunter2"));
    }
    let _watcher =
        watcher(&hub, "grpc", &merged(config("good", "hunter2\n"), json!({"serverHealthinessTimeout": "8s"})), &[]);
    until("Ready 1/1", || state(&hub, ROLLUP));
    until(true, || maestro.lock().unwrap().published.len() > 1);
    assert!(
        maestro.lock().unwrap().published.iter().all(|name| name.ends_with(".manifestbundles.status.resync_request"))
    );
}
