//! A proxy in front of the API server that injects faults and records writes.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Instant,
};

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    response::Response,
};
use futures::StreamExt;
use http_body_util::BodyExt;
use serde_json::json;
use tokio::sync::watch;

use crate::{Api, Hub, RUNTIME, hub::write_kubeconfig};

/// What the proxy does to requests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Passes everything on.
    None,
    /// Breaks open responses, and every new one.
    Cut,
    /// Holds everything, without closing anything.
    Hang,
    /// Answers status writes with this code, and a `Retry-After` for 429.
    RefuseWrites(u16),
    /// Breaks open responses, and answers new watches with this code.
    RefuseWatches(u16),
    /// Breaks open responses about this resource, and answers new requests for it with 500.
    FailResource(&'static str),
    /// Answers status writes of more than this many bytes with 413.
    LimitSize(usize),
    /// Passes status writes on, but never their replies.
    SwallowReplies,
    /// Answers each list from the server's cache as it was first answered under this fault.
    FreezeCache,
}

/// Serves plain HTTP on loopback.
pub struct Proxy {
    /// Leads to the proxy.
    pub kubeconfig: PathBuf,
    shared: Arc<Shared>,
    server: tokio::task::JoinHandle<()>,
}

struct Shared {
    upstream: Api,
    fault: watch::Sender<Fault>,
    /// When each status write arrived.
    writes: Mutex<Vec<Instant>>,
    /// By the request.
    cached: Mutex<HashMap<String, Bytes>>,
}

impl Proxy {
    /// With no fault, as the user `controller`.
    pub fn start(hub: &Hub) -> Self {
        Self::start_as(hub, "controller")
    }

    /// With no fault.
    pub fn start_as(hub: &Hub, user: &str) -> Self {
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).expect("a port");
        let kubeconfig = write_kubeconfig(
            hub.folder(),
            &format!("http://{}", listener.local_addr().expect("an address")),
            "proxied",
        );
        let shared = Arc::new(Shared {
            upstream: Api::connect(&hub.kubeconfig(user)),
            fault: watch::Sender::new(Fault::None),
            writes: Mutex::default(),
            cached: Mutex::default(),
        });
        let routes = axum::Router::new().fallback(forward).with_state(shared.clone());
        let server = RUNTIME.spawn(async { axum::serve(listener, routes).await.expect("the proxy") });
        Self { kubeconfig, shared, server }
    }

    /// Applies to open responses too.
    pub fn set(&self, fault: Fault) {
        self.shared.fault.send_replace(fault);
    }

    /// When each status write arrived, whether or not it was passed on.
    pub fn writes(&self) -> Vec<Instant> {
        self.shared.writes.lock().expect("the writes").clone()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.set(Fault::Cut);
        self.server.abort();
    }
}

fn broken() -> Response {
    Response::new(Body::from_stream(futures::stream::once(async { Err::<Vec<u8>, _>(std::io::Error::other("cut")) })))
}

fn refusal(code: u16) -> Response {
    let status = json!({"kind": "Status", "code": code, "message": "refused by the proxy"}).to_string();
    let response = if code == 429 { Response::builder().header("retry-after", "2") } else { Response::builder() };
    response.status(code).body(status.into()).expect("a response")
}

async fn forward(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(body) = body.collect().await.map(|body| body.to_bytes()) else { return broken() };
    let is_write = head.method == "PATCH" || head.uri.path().ends_with("/status");
    let is_watch = head.uri.query().is_some_and(|query| query.contains("watch=true"));
    let resource = head.uri.path().rsplit('/').next().unwrap_or_default().to_owned();
    let mut faults = shared.fault.subscribe();
    let fault = *faults.borrow_and_update();
    let answer = match fault {
        Fault::Cut => Some(broken()),
        Fault::RefuseWrites(code) if is_write => Some(refusal(code)),
        Fault::RefuseWatches(code) if is_watch => Some(refusal(code)),
        Fault::FailResource(failing) if failing == resource => Some(refusal(500)),
        Fault::LimitSize(limit) if is_write && body.len() > limit => Some(refusal(413)),
        _ => None,
    };
    if is_write {
        shared.writes.lock().expect("the writes").push(Instant::now());
    }
    if let Some(answer) = answer {
        return answer;
    }
    let _ = faults.wait_for(|fault| *fault != Fault::Hang).await;
    head.headers.remove("authorization");
    head.headers.remove("host");
    let request = head.uri.to_string();
    let Ok(response) = shared.upstream.client.send(Request::from_parts(head, body.into())).await else {
        return broken();
    };
    if is_write && fault == Fault::SwallowReplies {
        return std::future::pending().await;
    }
    if fault == Fault::FreezeCache && request.contains("resourceVersion=0&") {
        let Ok(fresh) = response.into_body().collect_bytes().await else { return broken() };
        return Response::new(shared.cached.lock().expect("the cache").entry(request).or_insert(fresh).clone().into());
    }
    let resource: Arc<str> = resource.into();
    let is_cut = move |fault: &Fault| match fault {
        Fault::Cut => true,
        Fault::RefuseWatches(_) => is_watch,
        Fault::FailResource(failing) => **failing == *resource,
        _ => false,
    };
    response.map(|body| {
        let chunks = futures::stream::unfold(
            (body.into_data_stream(), faults, is_cut),
            move |(mut chunks, mut faults, is_cut)| async move {
                let chunk = tokio::select! {
                    chunk = chunks.next() => chunk.map(|chunk| chunk.map_err(std::io::Error::other)),
                    _ = faults.wait_for(is_cut.clone()) => Some(Err(std::io::Error::other("cut"))),
                };
                let _ = faults.wait_for(|fault| *fault != Fault::Hang).await;
                Some((chunk?, (chunks, faults, is_cut)))
            },
        );
        Body::from_stream(chunks)
    })
}
