//! `statusfold crds`.

use std::time::Duration;

use clap::Subcommand;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use super::{
    args::{Failure, HubArgs},
    output,
};
use crate::{
    api::{
        HubError, NAME,
        crds::{self, name_of},
        json::Json,
    },
    hubs::clusternet::{
        crds::{STOCK_EXTENSION, extension_patch},
        kinds::SUBSCRIPTIONS,
    },
    runtime::client::{CALL_TIMEOUT, Client},
};

const RETRIES_OF_A_CONFLICT: usize = 4;

#[derive(Subcommand)]
#[command(after_help = "Examples:
  statusfold crds install --dry-run
  statusfold crds print | kubectl apply -f -")]
pub enum Crds {
    /// Extend the Subscription CRD, and create or update statusfold's own
    Install {
        /// Have the hub check each change, but store none
        #[arg(long)]
        dry_run: bool,
    },
    /// Print statusfold's own CRDs, which are safe to apply on any hub
    Print {
        /// Print the JSON Patch that extends Clusternet's stock Subscription CRD instead
        #[arg(long)]
        extension: bool,
    },
}

/// The JSON Patch operations that bring a CRD that is already on the hub up to date.
type Additions = fn(live: &Value, wanted: &Value) -> Vec<Value>;

impl Crds {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let is_dry = match self {
            Self::Print { extension: true } => {
                output::print(STOCK_EXTENSION)?;
                return Ok(0);
            }
            Self::Print { extension: false } => {
                output::print(&serde_saphyr::to_string_multiple(&crds::ours())?)?;
                return Ok(0);
            }
            Self::Install { dry_run } => dry_run,
        };
        let client = hub.connect().await?;
        let subscriptions =
            live_crd(&client, &SUBSCRIPTIONS.to_string()).await.map_err(|error| for_administrators(error.into()))?;
        let mut plan: Vec<(Value, Additions)> = Vec::new();
        if let Some(subscriptions) = subscriptions {
            plan.push((subscriptions, |live, _| extension_patch(live)));
        }
        plan.extend(crds::ours().map(|crd| (crd, crds::upgrade_patch as Additions)));
        for (crd, additions) in &plan {
            let done = install(&client, crd, *additions, is_dry).await.map_err(for_administrators)?;
            output::print(&format!("{} {done}{}\n", name_of(crd), if is_dry { " (dry run)" } else { "" }))?;
        }
        if !is_dry {
            for (crd, _) in &plan {
                until_served(&client, name_of(crd)).await?;
            }
        }
        Ok(0)
    }
}

#[derive(Debug, thiserror::Error)]
enum InstallError {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("a CRD or its patch is malformed: {0}")]
    Malformed(#[from] serde_json::Error),
}

fn for_administrators(error: InstallError) -> Failure {
    match error {
        InstallError::Hub(error) if error.is_forbidden() => {
            format!("{error}; this step needs a cluster administrator").into()
        }
        other => other.into(),
    }
}

pub async fn live_crd(client: &Client, name: &str) -> Result<Option<Value>, HubError> {
    let crd = client.typed(CALL_TIMEOUT, client.all::<CustomResourceDefinition>().get_opt(name)).await?;
    Ok(crd.map(|crd| json!(crd)))
}

/// The API server itself writes to a CRD, so a conflict is tried again.
async fn install(
    client: &Client,
    wanted: &Value,
    additions: Additions,
    is_dry: bool,
) -> Result<&'static str, InstallError> {
    for _ in 0..RETRIES_OF_A_CONFLICT {
        match try_install(client, wanted, additions, is_dry).await {
            Err(InstallError::Hub(error)) if error.code() == Some(409) => {}
            other => return other,
        }
    }
    try_install(client, wanted, additions, is_dry).await
}

async fn try_install(
    client: &Client,
    wanted: &Value,
    additions: Additions,
    dry_run: bool,
) -> Result<&'static str, InstallError> {
    let api = client.all::<CustomResourceDefinition>();
    let field_manager = Some(NAME.to_owned());
    let Some(live) = live_crd(client, name_of(wanted)).await? else {
        let crd = serde_json::from_value(wanted.clone())?;
        client.typed(CALL_TIMEOUT, api.create(&PostParams { dry_run, field_manager }, &crd)).await?;
        return Ok("created");
    };
    let mut operations = additions(&live, wanted);
    if operations.is_empty() {
        return Ok("unchanged");
    }
    let version = &live["metadata"]["resourceVersion"];
    operations.insert(0, json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version}));
    let patch = Patch::<()>::Json(serde_json::from_value(operations.into())?);
    let parameters = PatchParams { dry_run, field_manager, ..PatchParams::default() };
    client.typed(CALL_TIMEOUT, api.patch(name_of(wanted), &parameters, &patch)).await?;
    Ok("extended")
}

async fn until_served(client: &Client, name: &str) -> Result<(), Failure> {
    for _ in 0..300 {
        if live_crd(client, name).await?.is_some_and(|crd| crd["status"].condition("Established").is_true()) {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Err(format!("the CRD {name} was not established within 30 s; see `kubectl describe crd {name}`").into())
}
