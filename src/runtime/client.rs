//! The connection to an API server, the hub's or a member's. Each request has a deadline and no hidden retry.

use std::{path::Path, time::Duration};

use http::{Method, Request, Response, header};
use http_body_util::{BodyExt, Collected, Limited};
use hyper_util::{
    client::legacy::connect::HttpConnector,
    rt::{TokioExecutor, TokioTimer},
};
use k8s_openapi::{NamespaceResourceScope, api::coordination::v1::Lease};
use kube::{
    Api, Config, Resource,
    api::ListParams,
    client::{Body, ConfigExt},
    config::{KubeConfigOptions, Kubeconfig, KubeconfigError},
    core::Status,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tower::{BoxError, ServiceBuilder};

use super::credentials;
use crate::{
    api::{HubError, NAME, Refusal, json::Json},
    report::{printable, with_causes},
};

/// On every Lease of ours, so that `doctor` finds them in any namespace.
pub(super) const LABEL: &str = "app.kubernetes.io/name";
pub(super) const JSON: &str = "application/json";
pub const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// The refusal of a status can quote each of its rows.
const MAX_REFUSAL_BYTES: usize = 2 << 20;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
#[error("{0}; pass --kubeconfig or set KUBECONFIG")]
pub struct ConnectError(#[from] ConfigProblem);

#[derive(Debug, thiserror::Error)]
pub(super) enum ConfigProblem {
    #[error("cannot read the kubeconfig {}: {cause}", path.display())]
    Unreadable { path: std::path::PathBuf, cause: std::io::Error },
    /// A parser's message can quote the file, and the file holds credentials.
    #[error("the kubeconfig is not a valid kubeconfig file")]
    Malformed,
    #[error("the kubeconfig cannot be used: {0}")]
    Unusable(String),
    #[error("{0}, and this is not a pod")]
    NotAPod(Box<Self>),
}

impl From<KubeconfigError> for ConfigProblem {
    fn from(error: KubeconfigError) -> Self {
        match error {
            KubeconfigError::ReadConfig(cause, path) => Self::Unreadable { path, cause },
            KubeconfigError::Parse(_) => Self::Malformed,
            other => Self::Unusable(with_causes(&other)),
        }
    }
}

/// From the `Status` object in a reply or a watch.
pub(super) fn refusal(code: u16, status: &Status) -> Refusal {
    let message = match status.message.as_str() {
        "" => format!("the server answered {code}"),
        message => printable(message, 512),
    };
    // etcd's and gRPC's own limits come through as a 500 that only its words tell from any other.
    let is_too_large =
        code == 413 || (code == 500 && ["too large", "larger than max"].iter().any(|words| message.contains(words)));
    Refusal { code, message, retry_after: Duration::ZERO, is_too_large }
}

#[derive(Clone)]
pub struct Client {
    client: kube::Client,
    server: String,
}

impl Client {
    /// From `kubeconfig`, else `KUBECONFIG`, else the home folder, else the pod's service account.
    pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, ConnectError> {
        Ok(Self::of(load_config(kubeconfig, context).await?)?)
    }

    pub(super) fn of(mut config: Config) -> Result<Self, ConfigProblem> {
        // The library's retries would let a stale patch land minutes later.
        config.default_retry = false;
        let agent = header::HeaderValue::from_static(concat!("statusfold/", env!("CARGO_PKG_VERSION")));
        config.headers.push((header::USER_AGENT, agent));
        let url = &config.cluster_url;
        let server = format!("{}:{}", url.host().unwrap_or_default(), url.port_u16().unwrap_or(443));
        let build = || if config.proxy_url.is_some() { kube::Client::try_from(config) } else { direct_client(&config) };
        let built = credentials::guarded(build).map_err(|problem| ConfigProblem::Unusable(problem.to_owned()))?;
        let unusable = |error| ConfigProblem::Unusable(credentials::problem_in(&error).unwrap_or(with_causes(&error)));
        Ok(Self { client: built.map_err(unusable)?, server })
    }

    /// The context's, or the pod's.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub(super) fn unreachable(&self, cause: impl AsRef<str>) -> HubError {
        HubError::Unreachable { server: self.server.clone(), cause: printable(cause.as_ref(), 256) }
    }

    pub fn all<K: Resource<DynamicType = ()>>(&self) -> Api<K> {
        Api::all(self.client.clone())
    }

    pub(super) fn namespaced<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
        namespace: &str,
    ) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    /// Runs a call of the library under a deadline.
    pub async fn typed<T>(
        &self,
        timeout: Duration,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, HubError> {
        match tokio::time::timeout(timeout, call).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(kube::Error::Api(status))) => Err(HubError::Refused(refusal(status.code, &status))),
            Ok(Err(error)) => Err(self.unreachable(credentials::problem_in(&error).unwrap_or(root_cause(&error)))),
            Err(_) => Err(self.unreachable(format!("no answer in {} s", timeout.as_secs()))),
        }
    }

    /// The objects of a kind that have statusfold's label, in any namespace.
    pub async fn list_ours<K>(&self) -> Result<Vec<K>, HubError>
    where
        K: Resource<DynamicType = ()> + Clone + DeserializeOwned + std::fmt::Debug,
    {
        Ok(self.typed(CALL_TIMEOUT, self.all().list(&ours())).await?.items)
    }

    /// Our Leases in the namespace `statusfold`, for a caller who may not list them everywhere.
    pub async fn leases_in_our_namespace(&self) -> Result<Vec<Lease>, HubError> {
        Ok(self.typed(CALL_TIMEOUT, self.namespaced(NAME).list(&ours())).await?.items)
    }

    /// A successful response whose body is still to be read.
    pub(super) async fn open(&self, call: Call<'_>) -> Result<Response<Body>, HubError> {
        let method = call.method.clone();
        let mut request = Request::builder().method(call.method).uri(call.path).header(header::ACCEPT, call.accept);
        for (name, value) in call.headers {
            request = request.header(name, value);
        }
        let request = request.header(header::CONTENT_TYPE, call.content_type).body(Body::from(call.body));
        let request = request.map_err(|error| self.unreachable(format!("the request is invalid: {error}")))?;
        let response = self.typed(call.timeout, self.client.send(request)).await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let code = response.status().as_u16();
        let seconds = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = Duration::from_secs(seconds.unwrap_or(0)).min(MAX_RETRY_AFTER);
        let body =
            tokio::time::timeout(call.timeout, Limited::new(response.into_body(), MAX_REFUSAL_BYTES).collect()).await;
        let body = body.ok().and_then(Result::ok).map(Collected::to_bytes).unwrap_or_default();
        let mut status: Status = serde_json::from_slice(&body).unwrap_or_default();
        if status.message.is_empty() {
            status.message =
                format!("the server answered {code} to {method} {}", call.path.split('?').next().unwrap_or_default());
        }
        Err(HubError::Refused(Refusal { retry_after, ..refusal(code, &status) }))
    }

    pub async fn bytes(&self, call: Call<'_>) -> Result<Vec<u8>, HubError> {
        let timeout = call.timeout;
        let body = self.open(call).await?.into_body();
        Ok(self.typed(timeout, body.collect_bytes()).await?.into())
    }

    /// `None` for 404.
    pub async fn get(&self, path: &str) -> Result<Option<Value>, HubError> {
        match self.bytes(Call::get(path)).await {
            Ok(body) => serde_json::from_slice(&body).map_err(|_| self.unreachable("its answer is not JSON")),
            Err(error) if error.code() == Some(404) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// One object of a collection. It is read with a list, so that no permission is needed beyond that for a watch.
    pub async fn find(&self, collection: &str, name: &str) -> Result<Option<Value>, HubError> {
        let name: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
        let list = self.get(&format!("{collection}?fieldSelector=metadata.name%3D{name}")).await?.unwrap_or_default();
        Ok(list["items"].items().first().cloned())
    }
}

pub struct Call<'a> {
    pub method: Method,
    pub path: &'a str,
    pub accept: &'a str,
    pub content_type: &'a str,
    pub headers: Vec<(String, header::HeaderValue)>,
    pub body: Vec<u8>,
    pub timeout: Duration,
}

impl<'a> Call<'a> {
    pub fn get(path: &'a str) -> Self {
        Self {
            method: Method::GET,
            path,
            accept: JSON,
            content_type: JSON,
            headers: Vec::new(),
            body: Vec::new(),
            timeout: CALL_TIMEOUT,
        }
    }
}

fn ours() -> ListParams {
    ListParams::default().labels(&format!("{LABEL}={NAME}"))
}

fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}

async fn load_config(path: Option<&Path>, context: Option<&str>) -> Result<Config, ConfigProblem> {
    let is_chosen =
        path.is_some() || context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
    match path.map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
        Ok(file) => {
            let options = KubeConfigOptions { context: context.map(Into::into), ..Default::default() };
            Ok(Config::from_custom_kubeconfig(file, &options).await?)
        }
        Err(error) if is_chosen => Err(error.into()),
        Err(error) => Config::incluster().map_err(|_| ConfigProblem::NotAPod(Box::new(error.into()))),
    }
}

/// The library's own stack leaves off `TCP_NODELAY`, which delays small writes, and keep-alives, which find dead peers.
fn direct_client(config: &Config) -> Result<kube::Client, kube::Error> {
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
    Ok(kube::Client::new(service, config.default_namespace.clone()))
}

#[tokio::test]
async fn a_refusal_past_the_limit_is_not_read() {
    let refuse = async |axum::extract::Path(padding): axum::extract::Path<usize>| {
        let status = serde_json::json!({"message": "no", "padding": " ".repeat(padding)});
        (http::StatusCode::FORBIDDEN, status.to_string())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().route("/{padding}", axum::routing::get(refuse))).into_future(),
    );
    let client = Client::of(Config::new(address.parse().unwrap())).unwrap();

    assert_eq!(client.get("/1").await.unwrap_err().to_string(), "no");
    let path = format!("/{MAX_REFUSAL_BYTES}");
    assert_eq!(client.get(&path).await.unwrap_err().to_string(), format!("the server answered 403 to GET {path}"));
}
