//! `statusfold feedback`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use clap::Args;
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};

use super::{
    args::{Failure, HubArgs, namespace},
    files,
    health::read_rules,
    live::Live,
    name, output,
};
use crate::{
    api::{json::Json, status::ResourceId},
    engine::{Engine, Target},
    health::{self, Rules},
    hubs::{
        Setup,
        ocm::{Ocm, feedback_rules, kinds::WORKS},
        works::{Work, WorkHub},
    },
    report::{Sent, printable},
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold feedback mwrs/shop -n retail
  statusfold feedback -f work.yaml --rules rule.yaml")]
pub struct Feedback {
    /// An application on the hub, such as mwrs/shop or work/shop
    #[arg(required_unless_present = "filename", conflicts_with = "filename")]
    name: Option<String>,
    /// [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// ManifestWorks, ManifestWorkReplicaSets or plain objects; - for standard input
    #[arg(short, long, num_args = 1.., value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// With -f: HealthRules to use, as on a hub
    #[arg(long, num_args = 1.., value_name = "PATH", requires = "filename")]
    rules: Vec<PathBuf>,
}

impl Feedback {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let (objects, rules) = match &self.name {
            Some(name) => self.read_hub(name, hub).await?,
            None => (
                files::objects(&self.filename)?.into_iter().map(|(_, object)| object).collect(),
                read_rules(&self.rules)?,
            ),
        };
        let mut configs = BTreeMap::new();
        let mut text = String::new();
        for (holder, manifest) in objects.iter().flat_map(manifests_in) {
            let Some(mut sent) = Sent::of(manifest.clone(), |_| false) else { continue };
            let is_cluster_scoped = match reported_meta(&sent.id, holder) {
                Some(meta) => meta["namespace"].text().is_empty(),
                None => is_named_as_cluster_scoped(&sent.id.kind),
            };
            // The agent drops the namespace that a chart has put on a cluster-scoped object.
            if is_cluster_scoped {
                sent.id.namespace = Default::default();
            }
            let plural = plural_of(&sent.id, holder);
            if let Some(found) = feedback_rules(&sent.id, &plural, health::needs_status(&sent), &rules) {
                configs.insert(sent.id, found);
            }
        }
        if configs.is_empty() {
            output::note("none of these kinds needs feedback");
        }
        for (id, found) in &configs {
            for note in &found.notes {
                text += &format!("# {}\n", printable(&format!("{id}: {note}"), 1024));
            }
        }
        let configs: Value = configs.into_values().map(|found| found.config).collect();
        output::print(&(text + &serde_saphyr::to_string(&json!({"manifestConfigs": configs}))?))?;
        Ok(0)
    }

    /// One work for each set of resources, and the hub's rules.
    async fn read_hub(&self, name: &str, hub: &HubArgs) -> Result<(Vec<Value>, Rules), Failure> {
        let client = hub.connect().await?;
        let targets = name::targets(name, self.namespace.as_deref().unwrap_or(client.namespace()))?;
        let (live, target) = Live::open_one(&client, &targets, &Setup::default(), &Arc::default()).await?;
        let mut seen = BTreeSet::new();
        let mut objects = Vec::new();
        for work in works_of(live.engine(), &target) {
            let known = seen.len();
            seen.extend(work.report.resources.iter().map(|resource| resource.sent().key));
            if seen.len() > known {
                let namespace = work.host.as_ref().unwrap_or(&work.cluster);
                objects.extend(client.find(&WORKS.names.path(namespace), &work.name).await?);
            }
        }
        if objects.is_empty() {
            return Err(format!("{name} has no ManifestWork on this hub; give its manifests with -f instead").into());
        }
        Ok((objects, live.engine().rules().clone()))
    }
}

fn works_of<'a>(engine: &'a Engine, target: &Target) -> Vec<&'a Work> {
    let Some(ocm) = engine.hubs().downcast::<WorkHub<Ocm>>() else { return Vec::new() };
    let world = engine.world(jiff::Timestamp::now());
    engine.applications_behind(target).into_iter().flat_map(|application| ocm.works_of(application, world)).collect()
}

/// Pairs of the object and one of its manifests. A plain object is its own manifest.
fn manifests_in(object: &Value) -> Vec<(&Value, &Value)> {
    let manifests = match object["kind"].text() {
        "ManifestWork" => object["spec"]["workload"]["manifests"].items(),
        "ManifestWorkReplicaSet" => object["spec"]["manifestWorkTemplate"]["workload"]["manifests"].items(),
        _ => std::slice::from_ref(object),
    };
    manifests.iter().map(|manifest| (object, manifest)).collect()
}

/// A guess from the custom of names such as ClusterRole, for when there is no API server to ask.
pub fn is_named_as_cluster_scoped(kind: &str) -> bool {
    kind.starts_with("Cluster") && kind != "Cluster"
}

/// The `resourceMeta` that the work's agent has reported for any object of the same kind.
fn reported_meta<'a>(id: &ResourceId, work: &'a Value) -> Option<&'a Value> {
    let mut reported = work["status"]["resourceStatus"]["manifests"].items().iter().map(|entry| &entry["resourceMeta"]);
    reported.find(|meta| meta["kind"] == *id.kind && meta["group"].text() == id.group() && meta["resource"] != "")
}

/// As the agent has reported it, or else as Kubernetes would guess it.
pub fn plural_of(id: &ResourceId, work: &Value) -> String {
    match reported_meta(id, work) {
        Some(meta) => meta["resource"].text().to_owned(),
        None => ApiResource::from_gvk(&GroupVersionKind::gvk(id.group(), "", &id.kind)).plural,
    }
}
