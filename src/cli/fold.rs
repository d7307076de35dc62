//! `statusfold fold`.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Failure, StallAfter, files,
    output::{self, Format},
    view,
};
use crate::{
    Snapshot,
    api::{foreign::ForeignStatus, json::Json, object::Key, rollup::Source},
    engine::{Config, Picture},
    fold::Settings,
    hubs::{HubKind, KindSpec, ours},
};

/// The objects that bear on a status, each with the name of its file.
type Dump = BTreeMap<(HubKind, Key), (String, Value)>;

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
        load(&dump, &mut snapshot)?;
        let targets = snapshot.engine.subjects();
        if targets.is_empty() {
            return Err("there is no Subscription or StatusRollup to fold; add them to the dump".into());
        }
        for kind in snapshot.engine.needed_kinds().difference(&snapshot.kinds) {
            output::note(&format!("no {kind} in the input, so {}", kind.if_missing));
        }
        let pictures = targets.iter().filter_map(|target| snapshot.engine.picture(target, now));
        output::print(&match self.output {
            Some(format @ (Format::Json | Format::Yaml)) => {
                let objects = pictures.filter_map(|picture| {
                    Some(with_status(
                        dump.get(&(picture.target.kind(), picture.target.key().clone()))?.1.clone(),
                        &picture,
                    ))
                });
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

fn load(dump: &Dump, snapshot: &mut Snapshot) -> Result<(), Failure> {
    let (rules, rest): (Vec<_>, Vec<_>) = dump.iter().partition(|((kind, _), _)| *kind == ours::RULES);
    for ((kind, key), (file, object)) in rules.into_iter().chain(rest) {
        if snapshot.add(&object.to_string()).is_err() {
            let kind = kind.names.kind;
            return Err(format!(
                "{file}: the metadata of the {kind} {key} has a field of the wrong type, such as a label without quotes"
            )
            .into());
        }
        if *kind != ours::ROLLUPS {
            continue;
        }
        match Source::deserialize(&object["spec"]["source"]) {
            Ok(Source::CloudEvents) => {
                output::note(&format!("no file holds the works of the rollup {key}, so its stored status is shown"))
            }
            Ok(_) => {}
            Err(_) => {
                return Err(format!(
                    "{file}: the source of the rollup {key} is not OCM, KubeFleet, Karmada or CloudEvents"
                )
                .into());
            }
        }
    }
    Ok(())
}

/// Of an object that was saved twice, the later version counts.
fn latest_versions(objects: Vec<(String, Value)>) -> Dump {
    let version = |object: &Value| object["metadata"]["resourceVersion"].text().parse::<u64>().ok();
    let mut latest = Dump::new();
    for (file, object) in objects {
        let Some(kind) = KindSpec::identify(object["apiVersion"].text(), object["kind"].text()) else { continue };
        let id = (kind, Key::new(object["metadata"]["namespace"].text(), object["metadata"]["name"].text()));
        if latest.get(&id).is_none_or(|(_, known)| version(known) <= version(&object)) {
            latest.insert(id, (file, object));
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

/// The object as the controller's write would leave it.
fn with_status(mut object: Value, picture: &Picture) -> Value {
    let foreign = ForeignStatus::of(&object["status"].to_string());
    object["status"] = serde_json::from_str(foreign.with(&picture.written).get()).unwrap_or_default();
    object
}
