//! `statusfold crds`.

use std::time::Duration;

use clap::Subcommand;
use http::Method;
use serde_json::{Value, json};

use super::{Failure, HubArgs, output};
use crate::{
    api::{
        NAME,
        crds::{self, name_of},
        json::Json,
    },
    controller::hub::{Call, Hub, HubError},
};

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

#[derive(Subcommand)]
#[command(after_help = "Examples:
  statusfold crds install --dry-run
  statusfold crds print | kubectl apply -f -")]
pub enum Crds {
    /// Extend the Subscription CRD, create statusfold's own, and create Clusternet's where the hub has none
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

/// The additions that a CRD which exists already needs.
type Additions = fn(live: &Value, wanted: &Value) -> Vec<Value>;

impl Crds {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let [mut subscriptions, others @ ..] = crds::stand_ins();
        let is_dry = match self {
            Self::Print { extension } => {
                let documents =
                    if extension { vec![json!(crds::extension_patch(&subscriptions))] } else { crds::ours().into() };
                output::print(&serde_saphyr::to_string_multiple(&documents)?)?;
                return Ok(0);
            }
            Self::Install { dry_run } => dry_run,
        };
        let hub = hub.connect().await?;
        crds::extend(&mut subscriptions);
        let mut plan: Vec<(Value, Additions)> = vec![(subscriptions, |live, _| crds::extension_patch(live))];
        plan.extend(crds::ours().map(|crd| (crd, crds::upgrade_patch as Additions)));
        plan.extend(others.map(|crd| (crd, (|_, _| Vec::new()) as Additions)));
        for (crd, additions) in &plan {
            let done = install(&hub, crd, *additions, is_dry).await.map_err(|error| match error {
                HubError::Refused { code: 403, message, .. } => {
                    format!("{message}; this step needs a cluster administrator")
                }
                other => other.to_string(),
            })?;
            output::print(&format!("{} {done}{}\n", name_of(crd), if is_dry { " (dry run)" } else { "" }))?;
        }
        for (crd, _) in plan.iter().filter(|_| !is_dry) {
            until_served(&hub, name_of(crd)).await?;
        }
        Ok(0)
    }
}

async fn install(hub: &Hub, wanted: &Value, additions: Additions, is_dry: bool) -> Result<&'static str, HubError> {
    let query = format!("?fieldManager={NAME}{}", if is_dry { "&dryRun=All" } else { "" });
    let path = format!("{CRDS}/{}", name_of(wanted));
    let mut attempts = 0;
    loop {
        let result = match hub.get(&path).await? {
            None => hub.bytes(Call::send(Method::POST, &format!("{CRDS}{query}"), wanted)).await.map(|_| "created"),
            Some(live) => {
                let mut patch = additions(&live, wanted);
                if patch.is_empty() {
                    return Ok("unchanged");
                }
                patch.insert(0, json!({"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]}));
                let path = format!("{path}{query}");
                hub.bytes(Call {
                    content_type: "application/json-patch+json",
                    ..Call::send(Method::PATCH, &path, &patch)
                })
                .await
                .map(|_| "extended")
            }
        };
        attempts += 1;
        if attempts == 5 || !result.as_ref().is_err_and(|error| error.code() == Some(409)) {
            return result;
        }
    }
}

async fn until_served(hub: &Hub, name: &str) -> Result<(), Failure> {
    for _ in 0..300 {
        if hub.get(&format!("{CRDS}/{name}")).await?.is_some_and(|crd| crd["status"].condition("Established").holds()) {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Err(format!("the CRD {name} was not established within 30 s; see `kubectl describe crd {name}`").into())
}
