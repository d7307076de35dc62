//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use jiff::SignedDuration;

use crate::{
    api::parse_duration,
    engine::{Config, WatchScope},
    fold::{Settings, Trust},
    hubs::{DEFAULT_RESERVED_NAMESPACE, Options, Setup},
    runtime::client::{Client, ConnectError},
};

/// Any error; its message is all that the user sees.
pub type Failure = Box<dyn std::error::Error>;

#[derive(Args)]
#[command(next_help_heading = "Hub")]
pub struct HubArgs {
    /// The kubeconfig file [default: KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, global = true, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
}

impl HubArgs {
    pub async fn connect(&self) -> Result<Client, ConnectError> {
        Client::connect(self.kubeconfig.as_deref(), self.context.as_deref()).await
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
    trust_source: Option<Trust>,
}

impl FoldArgs {
    pub fn setup(&self, scope: WatchScope, options: Options) -> Setup {
        let settings = Settings { stall_after: self.stall_after, ..Settings::default() };
        let trust = self.trust_source.clone().unwrap_or_default();
        Setup { config: Config { scope, settings, trust, ..Config::default() }, options }
    }
}
