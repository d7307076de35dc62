//! The flags that several commands share.

use std::{path::PathBuf, sync::Arc};

use clap::Args;
use jiff::SignedDuration;

use crate::{
    api::parse_duration,
    engine::{Config, WatchScope},
    fold::{Settings, Trust},
    hubs::{DEFAULT_RESERVED_NAMESPACE, Options, Setup},
    runtime::{
        client::{Client, ConnectError},
        members::{Access, AccessError},
    },
};

/// Any error; its message is all that the user sees.
pub type Failure = Box<dyn std::error::Error>;

#[derive(Args)]
#[command(next_help_heading = "Hub")]
pub struct HubArgs {
    /// The kubeconfig file [default: KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, global = true, value_name = "PATH")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
}

impl HubArgs {
    pub async fn connect(&self) -> Result<Client, ConnectError> {
        Client::connect(self.kubeconfig.as_deref(), self.context.as_deref()).await
    }
}

#[derive(Args)]
#[command(next_help_heading = "Members")]
pub struct MemberArgs {
    /// Read the members themselves, with this kubeconfig. It has a context per cluster, named as the hub names it
    #[arg(long, value_name = "PATH")]
    pub member_kubeconfig: Option<PathBuf>,
    /// The token for Clusternet's socket or OCM's cluster-proxy: a file, or a folder with a file per cluster
    #[arg(long, value_name = "PATH")]
    pub member_token: Option<PathBuf>,
    /// The address of the user server of OCM's cluster-proxy
    #[arg(long, requires = "member_token", value_name = "URL")]
    pub cluster_proxy_url: Option<http::Uri>,
    /// Its certificate authority
    #[arg(long, requires = "cluster_proxy_url", value_name = "PATH")]
    pub cluster_proxy_ca: Option<PathBuf>,
}

impl MemberArgs {
    /// Also tells the engine's set-up of the routes.
    pub fn open(&self, setup: &mut Setup) -> Result<Arc<Access>, AccessError> {
        let gateway = self.cluster_proxy_url.as_ref().map(|address| (address, self.cluster_proxy_ca.as_deref()));
        let access = Access::new(self.member_kubeconfig.as_deref(), self.member_token.as_deref(), gateway)?;
        setup.config.routes = access.routes();
        Ok(Arc::new(access))
    }
}

/// Namespaces go into URLs and label selectors.
pub fn namespace(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let is_valid = (1..=63).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    is_valid.then(|| text.to_owned()).ok_or("expected a namespace: lower-case letters, digits and '-'")
}

#[derive(Args)]
pub struct ReservedNamespace {
    /// Where Clusternet keeps Manifests
    #[arg(long, default_value = DEFAULT_RESERVED_NAMESPACE, value_parser = namespace, value_name = "NAMESPACE")]
    pub reserved_namespace: String,
}

impl ReservedNamespace {
    pub fn options(&self) -> Options {
        Options { reserved_namespace: self.reserved_namespace.clone(), ..Options::default() }
    }
}

#[derive(Args)]
pub struct FoldArgs {
    /// How long Degraded must last before Stalled
    #[arg(long, default_value = "10s", value_parser = parse_duration, value_name = "DURATION")]
    stall_after: SignedDuration,
    /// Take the source's word for kinds whose health cannot be verified: all, or such as =Ingress,Job
    #[arg(long, value_parser = Trust::parse, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "KINDS")]
    pub trust_source: Option<Trust>,
}

impl FoldArgs {
    pub fn setup(&self, scope: WatchScope, options: Options) -> Setup {
        let settings = Settings { stall_after: self.stall_after, ..Settings::default() };
        let trust = self.trust_source.clone().unwrap_or_default();
        Setup { config: Config { scope, settings, trust, ..Config::default() }, options }
    }
}
