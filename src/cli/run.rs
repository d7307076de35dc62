//! `statusfold run`.

use std::{path::PathBuf, sync::Arc};

use clap::{ArgAction, Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use super::{
    args::{Failure, FoldArgs, HubArgs, MemberArgs, ReservedNamespace, namespace},
    files,
};
use crate::{
    api::NAME,
    engine::{Discovery, WatchScope},
    fold::Settings,
    hubs::{self, clusternet::WorkloadMode},
    report::Digest,
    runtime::{
        events::{Driver, Protocol},
        run::{Options, run},
    },
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold run --leader-elect=false
  statusfold run --watch-namespaces retail,billing
  statusfold run --work-driver mqtt --work-driver-config mqtt.yaml --source-id hub")]
pub struct Run {
    /// Write only while holding the Lease
    #[arg(long, default_value_t = true, action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    leader_elect: bool,
    /// The Lease's namespace [default: the pod's or the context's]
    #[arg(long, value_parser = namespace, value_name = "NAMESPACE")]
    leader_election_namespace: Option<String>,
    /// Serves /metrics. 0 turns it off; :8080 means all addresses
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    metrics_bind_address: String,
    /// Serves /healthz and /readyz. 0 turns it off
    #[arg(long, default_value = "127.0.0.1:8081", value_name = "ADDRESS")]
    health_probe_bind_address: String,
    #[command(flatten)]
    reserved: ReservedNamespace,
    /// Whether the source workload gets a status
    #[arg(long, default_value = "annotated", value_name = "MODE")]
    workload_status: WorkloadMode,
    #[command(flatten)]
    fold: FoldArgs,
    /// Also fold the applications of OCM, KubeFleet, Karmada and Argo CD, for the metrics alone
    #[arg(long)]
    discover: bool,
    /// Rows per object; past it, only rows that are not Healthy are kept
    #[arg(long, default_value_t = Settings::default().max_details, value_name = "ROWS")]
    max_details: usize,
    /// Make this process a shard for the Subscriptions and gates of these namespaces [default: all]
    #[arg(long, value_delimiter = ',', value_parser = namespace, value_name = "NAMESPACES")]
    watch_namespaces: Vec<String>,
    /// Fold StatusRollups; of several shards, exactly one should [default: true, unless a shard]
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    rollups: Option<bool>,
    #[arg(long, default_value = "text", value_name = "FORMAT")]
    log_format: LogFormat,
    /// error, warn, info or debug
    #[arg(long, default_value = "info", value_name = "LEVEL")]
    log_level: Level,
    #[command(flatten)]
    members: MemberArgs,
    #[command(flatten)]
    events: EventArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum WorkDriver {
    Kube,
    Mqtt,
    Grpc,
}

#[derive(Args)]
#[command(next_help_heading = "CloudEvents")]
struct EventArgs {
    /// With mqtt or grpc, rollups with the source CloudEvents are read from there
    #[arg(long, default_value = "kube", value_name = "DRIVER")]
    work_driver: WorkDriver,
    /// OCM's configuration file for that driver
    #[arg(long, value_name = "PATH")]
    work_driver_config: Option<PathBuf>,
    /// The id of the source whose works are read
    #[arg(long, value_name = "ID")]
    source_id: Option<String>,
    /// The MQTT client id; each process adds a suffix of its own [default: statusfold]
    #[arg(long, value_name = "ID")]
    cloudevents_client_id: Option<String>,
    /// With grpc: recover by listing Maestro's REST API here, rather than by resync
    #[arg(long, value_name = "URL")]
    maestro_url: Option<String>,
}

impl Run {
    pub async fn execute(mut self, hub: &HubArgs) -> Result<u8, Failure> {
        let events = self.events.driver()?.map(Arc::new);
        let client = hub.connect().await?;
        start_logging(self.log_format, self.log_level);
        self.watch_namespaces.sort();
        self.watch_namespaces.dedup();
        let is_shard = !self.watch_namespaces.is_empty();
        let has_rollups = self.rollups.unwrap_or(!is_shard);
        if events.is_some() && !has_rollups {
            return Err("--work-driver serves only StatusRollups, so it needs --rollups=true".into());
        }
        let discovery = if self.discover { Discovery::On } else { Discovery::Off };
        let shard = is_shard.then(|| shard_name(&self.watch_namespaces));
        let hub_options = hubs::Options {
            workload_mode: self.workload_status,
            has_event_driver: events.is_some(),
            source_id: events.as_ref().map(|driver| driver.source_id.clone()),
            ..self.reserved.options()
        };
        let scope = WatchScope { namespaces: self.watch_namespaces, has_rollups, discovery, only: Vec::new() };
        let mut setup = self.fold.setup(scope, hub_options);
        setup.config.settings.max_details = self.max_details;
        setup.config.shard = shard;
        setup.config.seed = uuid::Uuid::new_v4().as_u64_pair().0;
        let lease_namespace = self.leader_election_namespace.unwrap_or_else(|| client.namespace().to_owned());
        let options = Options {
            access: self.members.open(&mut setup)?,
            setup,
            driver: events,
            election_namespace: self.leader_elect.then_some(lease_namespace),
            metrics_address: self.metrics_bind_address,
            probe_address: self.health_probe_bind_address,
        };
        run(client, options).await?;
        Ok(0)
    }
}

impl EventArgs {
    fn driver(&self) -> Result<Option<Driver>, Failure> {
        let protocol = match self.work_driver {
            WorkDriver::Kube if self.maestro_url.is_some() => {
                return Err("--maestro-url needs --work-driver=grpc".into());
            }
            WorkDriver::Kube => return Ok(None),
            WorkDriver::Mqtt => Protocol::Mqtt,
            WorkDriver::Grpc => Protocol::Grpc,
        };
        let path = self.work_driver_config.as_ref().ok_or("this --work-driver needs --work-driver-config")?;
        let source_id =
            self.source_id.as_deref().filter(|id| !id.is_empty()).ok_or("this --work-driver needs --source-id")?;
        let config = files::documents(path)?.into_iter().next().unwrap_or_default();
        let driver = Driver::new(protocol, &config, source_id, self.cloudevents_client_id.as_deref())
            .map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Some(match &self.maestro_url {
            Some(url) => driver.with_maestro(url)?,
            None => driver,
        }))
    }
}

/// Names a shard's Lease and its field manager.
fn shard_name(namespaces: &[String]) -> String {
    match namespaces.join(".") {
        joined if joined.len() <= 50 => format!("{NAME}-{joined}"),
        joined => format!("{NAME}-{}", Digest::of(joined)),
    }
}

fn start_logging(format: LogFormat, level: Level) {
    // Only our own lines: libraries log request bodies and credentials at some levels.
    let registry = tracing_subscriber::registry().with(Targets::new().with_target(NAME, level));
    let layer =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let _ = match format {
        LogFormat::Text => registry.with(layer).try_init(),
        LogFormat::Json => registry.with(layer.json().flatten_event(true)).try_init(),
    };
}
