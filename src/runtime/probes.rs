//! `/metrics`, `/healthz` and `/readyz`.

use std::sync::Arc;

use axum::{Router, routing::get};
use http::{StatusCode, header};
use tokio::{net::TcpListener, sync::watch};
use tokio_util::task::AbortOnDropHandle;

use super::metrics::Metrics;

pub fn metrics_routes(metrics: Arc<Metrics>) -> Router {
    let content_type = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    Router::new().route("/metrics", get(move || std::future::ready((content_type.clone(), metrics.encode()))))
}

/// `unready` holds the reason why this process is not ready.
pub fn probe_routes(unready: watch::Receiver<Option<String>>) -> Router {
    let readiness = move || {
        std::future::ready(match unready.borrow().clone() {
            Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, reason),
            None => (StatusCode::OK, "ok".to_owned()),
        })
    };
    Router::new().route("/healthz", get(async || "ok")).route("/readyz", get(readiness))
}

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {cause}; choose another with {flag}, or 0 for none")]
pub struct ListenError {
    flag: &'static str,
    address: String,
    cause: std::io::Error,
}

/// `0` serves nothing, and `:8080` serves on all addresses.
pub async fn serve(
    flag: &'static str,
    address: &str,
    routes: Router,
) -> Result<Option<AbortOnDropHandle<()>>, ListenError> {
    let listener = match address.strip_prefix(':') {
        _ if address == "0" => return Ok(None),
        Some(port) => match TcpListener::bind(format!("[::]:{port}")).await {
            Ok(listener) => Ok(listener),
            Err(_) => TcpListener::bind(format!("0.0.0.0:{port}")).await,
        },
        None => TcpListener::bind(address).await,
    };
    let listener = listener.map_err(|cause| ListenError { flag, address: address.to_owned(), cause })?;
    Ok(Some(super::server::serve(listener, routes)))
}
