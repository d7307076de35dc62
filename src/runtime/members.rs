//! The connections to member clusters. Only GET is ever sent, and only with a credential that the user has handed us.

use std::{
    collections::{HashMap, VecDeque},
    fmt::Display,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use futures::future::{BoxFuture, FutureExt, Shared};
use http::{HeaderValue, Uri};
use http_body_util::{BodyExt, Limited};
use kube::{
    Config,
    config::{KubeConfigOptions, Kubeconfig, NamedCluster, NamedContext},
};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::Value;
use tokio::{sync::Semaphore, task::spawn_blocking};

use super::client::{Call, Client, ConfigProblem};
use crate::{
    api::{HubError, Text},
    engine::Routes,
    report::{Route, Way},
};

pub const READ_TIMEOUT: Duration = Duration::from_secs(5);
const READS_PER_MEMBER: usize = 2;
/// Each client takes some 50 KiB with its connection. Others are made again when they are needed.
const CLIENTS_KEPT: usize = 8;
const MAX_ANSWER_BYTES: usize = 8 << 20;
const RIGHT_IS_ASKED_EVERY: Duration = Duration::from_mins(1);

#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("--member-kubeconfig: {0}")]
    Kubeconfig(String),
    #[error("--member-kubeconfig: {} has no context; it needs one per cluster, named as the hub names it", .0.display())]
    NoContext(PathBuf),
    #[error("--member-token: cannot read {}: {}", .0.display(), .1)]
    Token(PathBuf, std::io::Error),
    #[error("--cluster-proxy-url: {0}")]
    Gateway(String),
}

/// What the user has given to reach members with.
#[derive(Default)]
pub struct Access {
    kubeconfig: Option<Kubeconfig>,
    /// A file, or a folder with a file per cluster. It is read at each use, since mounted tokens rotate.
    token: Option<PathBuf>,
    gateway: Option<Client>,
    clients: Mutex<Clients>,
    turns: Mutex<HashMap<Arc<Route>, Arc<Semaphore>>>,
    /// Whether the caller may use the hub's proxy, and when that was asked.
    may_use_proxy: tokio::sync::Mutex<Option<(bool, Instant)>>,
}

/// A client, or the one attempt to make it that all reads of its member wait for.
type Making = Shared<BoxFuture<'static, Result<Client, HubError>>>;

/// By their contexts.
#[derive(Default)]
struct Clients {
    /// Making one of these runs a credential plugin, or reads the system's certificates.
    costly: HashMap<Text, Making>,
    latest: VecDeque<(Text, Making)>,
}

impl Clients {
    fn get(&self, context: &Text) -> Option<Making> {
        let latest = self.latest.iter().find(|(known, _)| known == context).map(|(_, client)| client);
        let has_failed = |making: &&Making| making.peek().is_some_and(Result::is_err);
        latest.or(self.costly.get(context)).filter(|making| !has_failed(making)).cloned()
    }

    fn put(&mut self, context: Text, client: Making, is_costly: bool) {
        if is_costly {
            self.costly.insert(context, client);
        } else {
            self.latest.truncate(CLIENTS_KEPT - 1);
            self.latest.push_front((context, client));
        }
    }
}

impl Access {
    /// `gateway` is an address, and the file with its certificate authority unless that is a public one.
    pub fn new(
        kubeconfig: Option<&Path>,
        token: Option<&Path>,
        gateway: Option<(&Uri, Option<&Path>)>,
    ) -> Result<Self, AccessError> {
        if let Some(path) = token {
            std::fs::metadata(path).map_err(|cause| AccessError::Token(path.to_owned(), cause))?;
        }
        Ok(Self {
            kubeconfig: kubeconfig.map(read_kubeconfig).transpose()?,
            token: token.map(Path::to_owned),
            gateway: gateway
                .map(|(address, authority)| gateway_client(address, authority))
                .transpose()
                .map_err(AccessError::Gateway)?,
            ..Self::default()
        })
    }

    pub fn routes(&self) -> Routes {
        let mut routes = Routes {
            uses_proxy: true,
            has_token: self.token.is_some(),
            has_gateway: self.gateway.is_some(),
            ..Routes::default()
        };
        let Some(file) = &self.kubeconfig else { return routes };
        for named in &file.contexts {
            let context: Text = named.name.as_str().into();
            let server = cluster_of(file, named).and_then(|cluster| cluster.cluster.as_ref()?.server.as_deref());
            // A hub may know a cluster only by its address.
            if let Some(server) = server {
                routes.contexts.insert(server.trim_end_matches('/').into(), context.clone());
            }
            routes.contexts.insert(context.clone(), context);
        }
        routes
    }

    /// Limits the reads of one member, so that one that hangs holds up only its own.
    pub(super) fn turns_of(&self, route: &Arc<Route>) -> Arc<Semaphore> {
        let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        turns.entry(route.clone()).or_insert_with(|| Arc::new(Semaphore::new(READS_PER_MEMBER))).clone()
    }

    /// Null for an answer that is not JSON.
    pub(super) async fn get(&self, hub: &Client, route: &Route, path: &str) -> Result<Value, HubError> {
        let mut headers = Vec::new();
        let (client, prefix) = match &route.way {
            Way::Context(context) => (self.client_of(context).await?, String::new()),
            Way::Proxy { prefix, group, resource } => {
                self.check_right(hub, group, resource).await?;
                (hub.clone(), prefix.clone())
            }
            Way::Socket { prefix, user, extra } => {
                headers.push(("impersonate-user".to_owned(), HeaderValue::from_static(user)));
                headers.push((format!("impersonate-extra-{extra}"), self.token_for(&route.cluster, "")?));
                (hub.clone(), prefix.clone())
            }
            Way::Gateway => {
                headers.push(("authorization".to_owned(), self.token_for(&route.cluster, "Bearer ")?));
                let gateway = self.gateway.clone().ok_or_else(|| refused("there is no --cluster-proxy-url"))?;
                (gateway, format!("/{}", route.cluster))
            }
        };
        let path = format!("{prefix}{path}");
        let read = async {
            let body = client.open(Call { headers, ..Call::get(&path) }).await?.into_body();
            let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await;
            let bytes = body.map_err(|_| client.unreachable("its answer broke off, or is over 8 MiB"))?.to_bytes();
            Ok(serde_json::from_slice(&bytes).unwrap_or_default())
        };
        let late = |_| client.unreachable(format!("no answer in {} s", READ_TIMEOUT.as_secs()));
        tokio::time::timeout(READ_TIMEOUT, read).await.map_err(late)?
    }

    /// One review spares the hub a refusal for each cluster.
    async fn check_right(&self, hub: &Client, group: &str, resource: &str) -> Result<(), HubError> {
        let mut known = self.may_use_proxy.lock().await;
        let is_allowed = match *known {
            Some((is_allowed, asked_at)) if asked_at.elapsed() < RIGHT_IS_ASKED_EVERY => is_allowed,
            _ => {
                let is_allowed = hub.may("get", group, resource, "").await?;
                *known = Some((is_allowed, Instant::now()));
                is_allowed
            }
        };
        if is_allowed {
            Ok(())
        } else {
            Err(refused(&format!("the hub does not grant get on {resource}; see deploy/members")))
        }
    }

    async fn client_of(&self, context: &Text) -> Result<Client, HubError> {
        let clients = || self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        let known = clients().get(context);
        let making = match known {
            Some(making) => making,
            None => {
                let (making, is_costly) = self.make_client(context.clone()).await?;
                clients().put(context.clone(), making.clone(), is_costly);
                making
            }
        };
        let late =
            |_| unusable(context, format!("its credential plugin gave no answer in {} s", READ_TIMEOUT.as_secs()));
        tokio::time::timeout(READ_TIMEOUT, making).await.map_err(late)?
    }

    /// Also says whether it is costly to make.
    async fn make_client(&self, context: Text) -> Result<(Making, bool), HubError> {
        let part = self.kubeconfig.as_ref().map(|file| part_for(file, &context)).unwrap_or_default();
        let options = KubeConfigOptions { context: Some(context.to_string()), ..KubeConfigOptions::default() };
        let config = Config::from_custom_kubeconfig(part, &options).await;
        let config = config.map_err(|error| unusable(&context, ConfigProblem::from(error)))?;
        let runs_a_plugin = config.auth_info.exec.is_some() || config.auth_info.auth_provider.is_some();
        let is_costly = runs_a_plugin || config.root_cert.is_none();
        let making = async move {
            // The library waits for a plugin without yielding, which would stop every other task.
            let made = if runs_a_plugin {
                spawn_blocking(|| Client::of(config)).await.map_err(|error| unusable(&context, error))?
            } else {
                Client::of(config)
            };
            made.map_err(|problem| unusable(&context, problem))
        };
        Ok((making.boxed().shared(), is_costly))
    }

    fn token_for(&self, cluster: &str, scheme: &str) -> Result<HeaderValue, HubError> {
        let given = self.token.as_deref().ok_or_else(|| refused("there is no --member-token"))?;
        let name = Path::new(cluster).file_name().unwrap_or_default();
        let path = if given.is_dir() { given.join(name) } else { given.to_owned() };
        let token =
            std::fs::read_to_string(&path).map_err(|cause| refused(&AccessError::Token(path, cause).to_string()))?;
        let header = HeaderValue::from_str(&format!("{scheme}{}", token.trim()));
        let mut header = header.map_err(|_| refused("its token has characters that a header cannot hold"))?;
        header.set_sensitive(true);
        Ok(header)
    }
}

fn unusable(context: &str, problem: impl Display) -> HubError {
    refused(&format!("the context {context}: {problem}"))
}

fn refused(cause: &str) -> HubError {
    HubError::refused(403, cause)
}

fn cluster_of<'a>(file: &'a Kubeconfig, named: &NamedContext) -> Option<&'a NamedCluster> {
    let context = named.context.as_ref()?;
    file.clusters.iter().find(|cluster| cluster.name == context.cluster)
}

/// Only what one context needs, since the library takes a kubeconfig by value and a fleet's is large.
fn part_for(file: &Kubeconfig, name: &str) -> Kubeconfig {
    let named = file.contexts.iter().find(|named| named.name == name);
    let context = named.and_then(|named| named.context.as_ref());
    let cluster = named.and_then(|named| cluster_of(file, named));
    let user =
        file.auth_infos.iter().find(|user| context.is_some_and(|context| context.user.as_ref() == Some(&user.name)));
    Kubeconfig {
        contexts: Vec::from_iter(named.cloned()),
        clusters: Vec::from_iter(cluster.cloned()),
        auth_infos: Vec::from_iter(user.cloned()),
        ..Kubeconfig::default()
    }
}

fn read_kubeconfig(path: &Path) -> Result<Kubeconfig, AccessError> {
    let file =
        Kubeconfig::read_from(path).map_err(|error| AccessError::Kubeconfig(ConfigProblem::from(error).to_string()))?;
    if file.contexts.is_empty() { Err(AccessError::NoContext(path.to_owned())) } else { Ok(file) }
}

fn gateway_client(address: &Uri, authority: Option<&Path>) -> Result<Client, String> {
    if address.scheme_str() != Some("https") {
        return Err("a token is sent there, so it must start with https://".to_owned());
    }
    let mut config = Config::new(address.clone());
    if let Some(path) = authority {
        let certificates =
            CertificateDer::pem_file_iter(path).and_then(|all| all.map(|one| Ok(one?.to_vec())).collect());
        config.root_cert = Some(certificates.map_err(|error| format!("cannot read {}: {error}", path.display()))?);
    }
    Client::of(config).map_err(|problem| problem.to_string())
}
