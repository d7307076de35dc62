//! `statusfold fold`.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Args;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    args::{Failure, FoldArgs},
    files,
    output::{self, Format},
    view,
};
use crate::{
    api::{foreign::ForeignStatus, gate::Source, json::Json, object::Key},
    engine::{Discovery, Hubs, Picture, WatchScope, WatchedKind, ours},
    hubs::{self, Options, Setup, cloudevents::is_saved_event},
    snapshot::Snapshot,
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
    /// Also fold the applications of OCM, KubeFleet and Karmada [default: only where there is nothing else]
    #[arg(long)]
    discover: bool,
    /// The source of saved CloudEvents, for a workName that they give only as an id
    #[arg(long, value_name = "ID")]
    source_id: Option<String>,
    #[command(flatten)]
    fold: FoldArgs,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

/// Saved objects, and the engine that has taken them in.
pub struct Dump {
    /// Those that bear on a status, each with the name of its file.
    objects: BTreeMap<(WatchedKind, Key), (String, Value)>,
    pub snapshot: Snapshot,
    pub now: Timestamp,
}

impl Fold {
    pub fn execute(self) -> Result<u8, Failure> {
        let discovery = if self.discover { Discovery::On } else { Discovery::AsFallback };
        let options = Options { source_id: self.source_id, ..Options::default() };
        let setup = self.fold.setup(WatchScope { discovery, ..WatchScope::default() }, options);
        let dump = Dump::read(&self.filename, self.now, &setup)?;
        let engine = &dump.snapshot.engine;
        let now = dump.now;
        let pictures = engine.subjects().into_iter().filter_map(|target| engine.picture(&target, now));
        output::print(&match self.output {
            Some(format @ (Format::Json | Format::Yaml)) => {
                output::encode(&output::list(pictures.map(|picture| dump.with_status(&picture)).collect()), format)?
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

impl Dump {
    pub fn read(paths: &[PathBuf], now: Option<Timestamp>, setup: &Setup) -> Result<Self, Failure> {
        let (events, objects): (Vec<_>, Vec<_>) =
            files::objects_or(paths, is_saved_event)?.into_iter().partition(|(_, document)| is_saved_event(document));
        let objects = latest_versions(objects, &hubs::all(&setup.options));
        let now = now
            .or_else(|| objects.values().filter_map(|(_, object)| newest_time(object)).max())
            .unwrap_or_else(Timestamp::now);
        let mut snapshot = Snapshot::with_setup(setup, now);

        let (rules, rest): (Vec<_>, Vec<_>) = objects.iter().partition(|((kind, _), _)| kind.spec == ours::RULES);
        for ((kind, key), (file, object)) in rules.into_iter().chain(rest) {
            if snapshot.add(&object.to_string()).is_err() {
                let kind = kind.names().kind;
                return Err(format!("{file}: the metadata of the {kind} {key} has a field of the wrong type, such as a label without quotes").into());
            }
            if kind.spec != ours::ROLLUPS || !object["spec"]["targetRef"].is_null() {
                continue;
            }
            match Source::deserialize(&object["spec"]["source"]) {
                Ok(Source::CloudEvents) if events.is_empty() => output::note(&format!(
                    "no file holds the events of the rollup {key}, so its stored status is shown"
                )),
                Ok(_) => {}
                Err(_) => {
                    return Err(
                        format!("{file}: the source of the rollup {key} is not one of {}", Source::names()).into()
                    );
                }
            }
        }
        if !events.is_empty() {
            snapshot
                .add_events(events.iter().map(|(_, event)| event))
                .map_err(|(position, problem)| format!("{}: an event is malformed: {problem}", events[position].0))?;
        }
        snapshot.finish();

        if snapshot.engine.subjects().is_empty() {
            return Err(
                "there is no application to fold: no Subscription or StatusRollup, and no work or Application. Add them to the dump"
                    .into(),
            );
        }
        for kind in snapshot.engine.needed_kinds(now).difference(&snapshot.kinds) {
            output::note(&format!("no {kind} in the input, so {}", kind.if_missing));
        }
        Ok(Self { objects, snapshot, now })
    }

    /// The object as the controller's write would leave it.
    fn with_status(&self, picture: &Picture) -> Value {
        let saved =
            picture.target.kind().and_then(|kind| self.objects.get(&(kind.into(), picture.target.key().clone())));
        let Some((_, object)) = saved else { return picture.id.object_with(json!(picture.written)) };
        let foreign = ForeignStatus::of(&object["status"].to_string());
        let mut object = object.clone();
        object["status"] = serde_json::from_str(foreign.with(&picture.written).get()).unwrap_or_default();
        object
    }
}

/// Of an object that was saved twice, the later version counts.
fn latest_versions(objects: Vec<(String, Value)>, hubs: &Hubs) -> BTreeMap<(WatchedKind, Key), (String, Value)> {
    let version = |object: &Value| object["metadata"]["resourceVersion"].text().parse::<u64>().ok();
    let mut latest: BTreeMap<_, (String, Value)> = BTreeMap::new();
    for (file, object) in objects {
        let metadata = &object["metadata"];
        let Some(kind) = hubs.identify(object["apiVersion"].text(), object["kind"].text(), &metadata["labels"]) else {
            continue;
        };
        let id = (
            kind.clone(),
            ours::stored_key(kind.spec, Key::new(metadata["namespace"].text(), metadata["name"].text())),
        );
        if latest.get(&id).is_none_or(|(_, known)| version(known) <= version(&object)) {
            latest.insert(id, (file, object));
        }
    }
    latest
}

/// A dump does not say when it was taken, but it cannot be older than anything in it.
fn newest_time(object: &Value) -> Option<Timestamp> {
    let metadata = &object["metadata"];
    let status = &object["status"];
    // The hub's own clock comes first, since one cluster's may run ahead and would age the others' heartbeats.
    let written = metadata["managedFields"].items().iter().filter_map(|write| write["time"].time()).max();
    let lists = [(&status["conditions"], "lastTransitionTime"), (&status["agentStatus"], "lastReceivedHeartbeat")];
    let listed = lists.into_iter().flat_map(|(list, field)| list.items().iter().map(move |entry| &entry[field]));
    written.or_else(|| {
        listed
            .chain([&metadata["creationTimestamp"], &status["lastObservedTime"], &status["reconciledAt"]])
            .filter_map(Json::time)
            .max()
    })
}
