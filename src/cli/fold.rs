//! `statusfold fold`.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Failure, StallAfter, files,
    output::{self, Format},
    view::{self, Picture},
};
use crate::{
    Snapshot,
    api::{foreign::ForeignStatus, json::Json, kinds::HubKind, object::Key, rollup::Source},
    controller::state::{Config, Target},
    fold::Settings,
    report::Kind,
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold fold -f dump.yaml
  statusfold fold -f saved/ --now 2026-03-02T10:00:00Z -o json")]
pub struct Fold {
    /// Files or folders of YAML or JSON; - for standard input
    #[arg(short, long, required = true, num_args = 1.., value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// The time to judge heartbeats by, such as 2026-03-02T10:00:00Z [default: the newest in the dump]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
    #[command(flatten)]
    stall: StallAfter,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

impl Fold {
    pub fn execute(self) -> Result<u8, Failure> {
        let dump = latest_versions(files::objects(&self.filename)?);
        let now = self
            .now
            .or_else(|| dump.values().filter_map(|(_, object)| newest_time(object)).max())
            .unwrap_or_else(Timestamp::now);
        let settings = Settings { stall_after: self.stall.stall_after, ..Settings::default() };
        let mut snapshot = Snapshot::with_config(Config { settings, ..Config::default() }, now);
        let (rules, rest): (Vec<_>, Vec<_>) = dump.iter().partition(|(target, _)| target.kind == HubKind::HealthRule);
        for (target, (file, object)) in rules.into_iter().chain(rest) {
            snapshot.add(&object.to_string()).map_err(|_| {
                format!(
                    "{file}: the metadata of the {} {} has a field of the wrong type, such as a label without quotes",
                    target.kind.names().kind,
                    target.key
                )
            })?;
        }
        let targets = snapshot.state.targets();
        for (target, (file, object)) in dump.iter().filter(|(target, _)| target.kind == HubKind::StatusRollup) {
            match Source::deserialize(&object["spec"]["source"]) {
                Ok(Source::CloudEvents) => output::note(&format!(
                    "no file holds the works of the rollup {}, so its stored status is shown",
                    target.key
                )),
                Ok(_) => {}
                Err(_) => {
                    return Err(format!(
                        "{file}: the source of the rollup {} is not OCM, KubeFleet, Karmada or CloudEvents",
                        target.key
                    )
                    .into());
                }
            }
        }
        if targets.is_empty() {
            return Err("there is no Subscription or StatusRollup to fold; add them to the dump".into());
        }
        missing_kinds(&snapshot).for_each(|(kind, cost)| output::note(&format!("no {kind} in the input, so {cost}")));
        let pictures = targets.iter().filter_map(|target| Picture::take(&mut snapshot.state, target, now));
        output::print(&match self.output {
            Some(format @ (Format::Json | Format::Yaml)) => {
                let objects =
                    pictures.filter_map(|picture| Some(with_status(dump.get(&picture.target)?.1.clone(), &picture)));
                output::encode(&output::list(objects.collect()), format)?
            }
            format => {
                let details: Vec<String> =
                    pictures.map(|picture| view::detail(&picture, output::style(format))).collect();
                format!("As of {now}\n\n{}", details.join("\n"))
            }
        })?;
        Ok(0)
    }
}

/// The objects that bear on a status. Of one that was saved twice, the later version counts.
fn latest_versions(objects: Vec<(String, Value)>) -> BTreeMap<Target, (String, Value)> {
    let version = |object: &Value| object["metadata"]["resourceVersion"].text().parse::<u64>().ok();
    let mut latest: BTreeMap<Target, (String, Value)> = BTreeMap::new();
    for (file, object) in objects {
        let Some(kind) = HubKind::identify(object["apiVersion"].text(), object["kind"].text()) else { continue };
        let target =
            Target { kind, key: Key::new(object["metadata"]["namespace"].text(), object["metadata"]["name"].text()) };
        if latest.get(&target).is_none_or(|(_, known)| version(known) <= version(&object)) {
            latest.insert(target, (file, object));
        }
    }
    latest
}

/// A dump does not say when it was taken, but it cannot be older than anything in it.
fn newest_time(object: &Value) -> Option<Timestamp> {
    let (metadata, status) = (&object["metadata"], &object["status"]);
    // The hub's own clock comes first, since one cluster's may run ahead and would age the others' heartbeats.
    let written = metadata["managedFields"].items().iter().filter_map(|write| write["time"].time()).max();
    let lists = [(&status["conditions"], "lastTransitionTime"), (&status["agentStatus"], "lastReceivedHeartbeat")];
    let listed = lists.into_iter().flat_map(|(list, field)| list.items().iter().map(move |entry| &entry[field]));
    written.or_else(|| {
        listed.chain([&metadata["creationTimestamp"], &status["lastObservedTime"]]).filter_map(Json::time).max()
    })
}

fn missing_kinds(snapshot: &Snapshot) -> impl Iterator<Item = (HubKind, &'static str)> {
    const NO_CLUSTERS: &str = "every cluster is Unknown";
    const NO_REPORTS: &str = "no cluster has a report";
    const NO_SNAPSHOTS: &str = "a rollout that has reached no cluster goes unseen";
    let index = snapshot.state.index();
    let mut needed = BTreeMap::new();
    for feed in index.subscriptions.values().flat_map(|subscription| &subscription.intent.feeds) {
        needed.extend([(HubKind::Description, NO_REPORTS), (HubKind::ClusternetCluster, NO_CLUSTERS)]);
        needed.extend(match Kind::of(feed) {
            Kind::HelmChart => [(HubKind::HelmRelease, "Helm feeds are Progressing")],
            _ => [(
                HubKind::Manifest,
                "a cluster that still runs an old template cannot be told from one that is current",
            )],
        });
        needed.extend(
            (Kind::of(feed) == Kind::Custom)
                .then_some((HubKind::HealthRule, "custom kinds are judged by the bundled and generic rules")),
        );
    }
    for source in
        index.rollups.values().map(|rollup| rollup.selection.source).filter(|source| *source != Source::CloudEvents)
    {
        needed.extend(HubKind::of_source(source).iter().copied().zip([NO_REPORTS, NO_CLUSTERS]));
    }
    for made_by in index.selected.values().flat_map(BTreeMap::values).filter_map(|work| work.made_by.as_ref()) {
        needed.extend([match (made_by.number(), made_by.key.namespace.is_empty()) {
            (None, _) => (HubKind::OcmReplicaSet, "an old template, or a cluster with no work yet, goes unseen"),
            (Some(_), true) => (HubKind::FleetClusterSnapshot, NO_SNAPSHOTS),
            (Some(_), false) => (HubKind::FleetSnapshot, NO_SNAPSHOTS),
        }]);
    }
    if index.descriptions.all().next().is_some()
        && index.manifests.all().next().is_some()
        && index.overrides.all().next().is_none()
    {
        let differs = |(key, _): (&Key, _)| snapshot.state.hold(key, Timestamp::MAX).is_some();
        needed.extend(
            index
                .subscriptions
                .iter()
                .any(differs)
                .then_some((HubKind::Localization, "a copy that an override changed reads as not yet sent")),
        );
    }
    needed.into_iter().filter(|(kind, _)| !snapshot.kinds.contains(kind))
}

/// The object as the controller's write would leave it.
fn with_status(mut object: Value, picture: &Picture) -> Value {
    let foreign = ForeignStatus::of(&object["status"].to_string());
    object["status"] = serde_json::from_str(foreign.with(&picture.written).get()).unwrap_or_default();
    object
}
