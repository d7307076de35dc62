//! The page's HTTP: who may ask, the embedded assets, and the hand-over to the loop that draws the views.

use std::{collections::BTreeMap, net::IpAddr};

use axum::{
    Router,
    extract::State,
    response::{IntoResponse, Response},
    routing::get,
};
use http::{HeaderMap, StatusCode, Uri, header, uri::Authority};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};
use tokio_util::task::AbortOnDropHandle;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const ASSETS: [(&str, &str, &str); 3] = [
    ("/page.css", "text/css", include_str!("../../../ui/page.css")),
    ("/page.js", "text/javascript", include_str!("../../../ui/page.js")),
    ("/icon.svg", "image/svg+xml", include_str!("../../../ui/icon.svg")),
];

pub struct Request {
    pub path: String,
    pub query: Query,
    pub reply: oneshot::Sender<Reply>,
}

pub enum Reply {
    Html(StatusCode, String),
    Json(StatusCode, String),
}

#[derive(Clone, Default)]
pub struct Query(BTreeMap<String, String>);

impl Query {
    /// Empty if it is not given.
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.trim())
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn at(&self, path: &str) -> String {
        let pairs = self.0.iter().filter(|(_, value)| !value.is_empty());
        format!("{path}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish())
    }
}

pub fn start(listener: TcpListener) -> (AbortOnDropHandle<()>, mpsc::Receiver<Request>) {
    let (sender, requests) = mpsc::channel(8);
    (crate::runtime::server::serve(listener, Router::new().fallback(get(respond)).with_state(sender)), requests)
}

async fn respond(State(requests): State<mpsc::Sender<Request>>, uri: Uri, headers: HeaderMap) -> Response {
    // Another site could point its own name at this machine, and then read the page from a visitor's browser.
    if !headers.get(header::HOST).and_then(|host| host.to_str().ok()).is_some_and(is_loopback) {
        return (StatusCode::FORBIDDEN, "this page answers only to localhost").into_response();
    }
    let (code, content_type, body) = match ASSETS.iter().find(|(path, ..)| *path == uri.path()) {
        Some((_, content_type, body)) => (StatusCode::OK, *content_type, (*body).to_owned()),
        None => {
            let (reply, answer) = oneshot::channel();
            let query =
                Query(form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect());
            // A failure to send shows as a missing answer.
            let _ = requests.send(Request { path: uri.path().to_owned(), query, reply }).await;
            match answer.await {
                Ok(Reply::Html(code, body)) => (code, "text/html; charset=utf-8", body),
                Ok(Reply::Json(code, body)) => (code, "application/json", body),
                Err(_) => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
            }
        }
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (code, headers, body).into_response()
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[test]
fn only_loopback_names_are_served() {
    for host in ["localhost", "localhost:8347", "127.0.0.1:1", "[::1]:8347"] {
        assert!(is_loopback(host), "{host}");
    }
    for host in ["", "example.com", "localhost.example.com", "127.0.0.1.example.com:8347", "10.0.0.1"] {
        assert!(!is_loopback(host), "{host}");
    }
}
