//! The connection to the hub's API server: one request at a time, each with a deadline and no hidden retry.

use std::{path::Path, time::Duration};

use http::{Method, Request, Response, header};
use http_body_util::BodyExt;
use hyper_util::{
    client::legacy::connect::HttpConnector,
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::{Body, ConfigExt},
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::Value;
use tower::{BoxError, ServiceBuilder};

use crate::{
    api::json::Json,
    report::{printable, with_causes},
};

pub const JSON: &str = "application/json";
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HubError {
    #[error("{0}; pass --kubeconfig or set KUBECONFIG")]
    NoConfig(String),
    #[error(
        "cannot reach the hub at {server}: {cause}; check that it is up, and that the kubeconfig's context names it"
    )]
    Unreachable { server: String, cause: String },
    #[error("{message}{}", remedy(*code))]
    Refused { code: u16, message: String, retry_after: Option<Duration> },
}

fn remedy(code: u16) -> &'static str {
    match code {
        401 => "; the hub does not accept these credentials, so log in again or check the kubeconfig",
        403 => "; grant that permission (deploy/rbac.yaml has all that statusfold needs)",
        _ => "",
    }
}

impl HubError {
    pub fn code(&self) -> Option<u16> {
        if let Self::Refused { code, .. } = self { Some(*code) } else { None }
    }

    pub fn retry_after(&self) -> Duration {
        if let Self::Refused { retry_after: Some(delay), .. } = self { *delay } else { Duration::ZERO }
    }

    /// From the `Status` object in a reply or a watch.
    pub fn refused(code: u16, status: &Value) -> Self {
        let message = status["message"]
            .as_str()
            .map_or_else(|| format!("the hub answered {code}"), |message| printable(message, 512));
        Self::Refused { code, message, retry_after: None }
    }
}

#[derive(Clone)]
pub struct Hub {
    client: Client,
    server: String,
}

impl Hub {
    /// From `kubeconfig`, else `KUBECONFIG`, else the home folder, else the pod's service account.
    pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, HubError> {
        let mut config = load_config(kubeconfig, context).await.map_err(HubError::NoConfig)?;
        // The library's retries would let a stale patch land minutes later.
        config.default_retry = false;
        config.headers.push((
            header::USER_AGENT,
            header::HeaderValue::from_static(concat!("statusfold/", env!("CARGO_PKG_VERSION"))),
        ));
        let url = &config.cluster_url;
        let server = format!("{}:{}", url.host().unwrap_or_default(), url.port_u16().unwrap_or(443));
        let client = if config.proxy_url.is_some() { Client::try_from(config) } else { direct_client(&config) };
        Ok(Self {
            client: client.map_err(|error| {
                HubError::NoConfig(format!("the kubeconfig cannot be used: {}", with_causes(&error)))
            })?,
            server,
        })
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The context's, or the pod's.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub fn unreachable(&self, cause: impl AsRef<str>) -> HubError {
        HubError::Unreachable { server: self.server.clone(), cause: printable(cause.as_ref(), 256) }
    }

    /// A successful response whose body is still to be read.
    pub async fn open(&self, call: Call<'_>) -> Result<Response<Body>, HubError> {
        let request = Request::builder().method(call.method).uri(call.path).header(header::ACCEPT, call.accept);
        let request = request.header(header::CONTENT_TYPE, call.content_type).body(Body::from(call.body));
        let request = request.map_err(|error| self.unreachable(format!("the request is invalid: {error}")))?;
        let response = self.within(call.timeout, self.client.send(request)).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let seconds =
            response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        let code = response.status().as_u16();
        let body = self
            .within(call.timeout, response.into_body().collect())
            .await
            .map(|body| body.to_bytes())
            .unwrap_or_default();
        let mut error = HubError::refused(code, &serde_json::from_slice(&body).unwrap_or_default());
        if let HubError::Refused { retry_after, .. } = &mut error {
            *retry_after = seconds.map(|seconds| Duration::from_secs(seconds.min(60)));
        }
        Err(error)
    }

    pub async fn bytes(&self, call: Call<'_>) -> Result<Vec<u8>, HubError> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes, call).await.map(|()| bytes)
    }

    /// Replaces the contents of `bytes`, so that the pages of a list can share one buffer.
    pub async fn read_into(&self, bytes: &mut Vec<u8>, call: Call<'_>) -> Result<(), HubError> {
        let timeout = call.timeout;
        let mut body = self.open(call).await?.into_body();
        let read = async {
            bytes.clear();
            while let Some(frame) = body.frame().await {
                bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| &data[..]));
            }
            Ok::<_, kube::Error>(())
        };
        self.within(timeout, read).await
    }

    pub async fn json(&self, call: Call<'_>) -> Result<Value, HubError> {
        serde_json::from_slice(&self.bytes(call).await?).map_err(|_| self.unreachable("its answer is not JSON"))
    }

    /// `None` for 404.
    pub async fn get(&self, path: &str) -> Result<Option<Value>, HubError> {
        match self.json(Call::get(path)).await {
            Err(error) if error.code() == Some(404) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Every item of a small collection; none if its kind is not installed.
    pub async fn items(&self, path: &str) -> Result<Vec<Value>, HubError> {
        Ok(self.get(path).await?.unwrap_or_default()["items"].items().to_vec())
    }

    pub async fn within<T, E: std::error::Error>(
        &self,
        timeout: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, HubError> {
        match tokio::time::timeout(timeout, work).await {
            Ok(result) => result.map_err(|error| self.unreachable(root_cause(&error))),
            Err(_) => Err(self.unreachable(format!("no answer in {} s", timeout.as_secs()))),
        }
    }
}

pub struct Call<'a> {
    pub method: Method,
    pub path: &'a str,
    pub accept: &'a str,
    pub content_type: &'a str,
    pub body: Vec<u8>,
    pub timeout: Duration,
}

impl<'a> Call<'a> {
    pub fn get(path: &'a str) -> Self {
        Self { method: Method::GET, path, accept: JSON, content_type: JSON, body: Vec::new(), timeout: CALL_TIMEOUT }
    }

    pub fn send(method: Method, path: &'a str, body: &impl serde::Serialize) -> Self {
        Self { method, body: serde_json::to_vec(body).unwrap_or_default(), ..Self::get(path) }
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}

async fn load_config(path: Option<&Path>, context: Option<&str>) -> Result<Config, String> {
    // A parser's message can quote the file, and the file holds credentials.
    let explain = |error: kube::config::KubeconfigError| match error {
        kube::config::KubeconfigError::ReadConfig(error, path) => {
            format!("cannot read the kubeconfig {}: {error}", path.display())
        }
        kube::config::KubeconfigError::Parse(_) => "the kubeconfig is not a valid kubeconfig file".to_owned(),
        other => format!("the kubeconfig cannot be used: {other}"),
    };
    let is_chosen =
        path.is_some() || context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
    match path.map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
        Ok(file) => Config::from_custom_kubeconfig(
            file,
            &KubeConfigOptions { context: context.map(Into::into), ..Default::default() },
        )
        .await
        .map_err(explain),
        Err(error) if is_chosen => Err(explain(error)),
        Err(error) => Config::incluster().map_err(|_| format!("{}, and this is not a pod", explain(error))),
    }
}

/// The library's own stack leaves off `TCP_NODELAY`, which delays small writes, and keep-alives, which find dead peers.
fn direct_client(config: &Config) -> Result<Client, kube::Error> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(Duration::from_secs(15)));
    let mut pool = hyper_util::client::legacy::Client::builder(TokioExecutor::new());
    let pool =
        pool.pool_timer(TokioTimer::new()).pool_idle_timeout(Duration::from_secs(60)).http1_max_buf_size(64 * 1024);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(pool.build::<_, Body>(config.rustls_https_connector_with_connector(tcp)?));
    Ok(Client::new(service, config.default_namespace.clone()))
}
