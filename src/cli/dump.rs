//! Saved objects, and the engine that has taken them in.

use std::{collections::HashMap, io, path::PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    args::Failure,
    files::{self, Spool},
    output,
};
use crate::{
    api::{foreign::ForeignStatus, gate::Source, json::Json, object::Key},
    engine::{Hubs, Picture, Role, WatchedKind, ours},
    hubs::{self, Setup, cloudevents::is_saved_event},
    snapshot::Snapshot,
};

type Id = (WatchedKind, Key);

pub struct Dump {
    /// As JSON, the objects whose status we write.
    subjects: HashMap<Id, String>,
    pub snapshot: Snapshot,
    pub now: Timestamp,
}

/// What the files hold. The engine can take it only at their end: the rules and the time of the dump must come first.
#[derive(Default)]
struct Saved {
    files: Vec<String>,
    latest: HashMap<Id, Version>,
    rules: Spool,
    others: Spool,
    /// Each with the name of its file.
    events: Vec<(String, Value)>,
    count: usize,
    /// A copy was edited, and nothing dates the edit or the report.
    lacks_write_times: bool,
}

struct Version {
    resource_version: Option<u64>,
    /// Which of `files` it is in.
    file: usize,
    /// Its place among all that were spooled.
    number: usize,
    newest_time: Option<Timestamp>,
}

impl Saved {
    fn take(&mut self, file: &str, object: Value, hubs: &Hubs) -> io::Result<()> {
        if is_saved_event(&object) {
            self.events.push((file.to_owned(), object));
            return Ok(());
        }
        let metadata = &object["metadata"];
        let Some(kind) = hubs.identify(object["apiVersion"].text(), object["kind"].text(), &metadata["labels"]) else {
            return Ok(());
        };
        let key = ours::stored_key(kind.spec, Key::new(metadata["namespace"].text(), metadata["name"].text()));
        let spool = if kind.spec == ours::RULES { &mut self.rules } else { &mut self.others };
        let is_edited = kind.spec.role == Role::Report && metadata["generation"].as_i64() > Some(1);
        let is_dated = !metadata["managedFields"].is_null() || !object["status"]["reconciledAt"].is_null();
        self.lacks_write_times |= is_edited && !is_dated && !metadata["uid"].is_null();
        let id = (kind, key);
        let resource_version = metadata["resourceVersion"].text().parse().ok();
        // Of an object that was saved twice, the later version counts.
        if self.latest.get(&id).is_some_and(|known| known.resource_version > resource_version) {
            return Ok(());
        }
        if self.files.last().is_none_or(|last| last != file) {
            self.files.push(file.to_owned());
        }
        self.count += 1;
        let version = Version {
            resource_version,
            file: self.files.len() - 1,
            number: self.count,
            newest_time: newest_time(&object),
        };
        self.latest.insert(id, version);
        spool.push(&json!(self.count))?;
        spool.push(&object)
    }
}

impl Dump {
    pub fn read(paths: &[PathBuf], now: Option<Timestamp>, setup: &Setup) -> Result<Self, Failure> {
        let hubs = hubs::all(&setup.options);
        let mut saved = Saved::default();
        files::each_object(paths, is_saved_event, |file, object| saved.take(file, object, &hubs))?;
        let Saved { files, latest, rules, others, events, lacks_write_times, .. } = saved;
        let newest = latest.values().filter_map(|version| version.newest_time).max();
        let now = now.or(newest).unwrap_or_else(Timestamp::now);
        let mut dump = Self { subjects: HashMap::new(), snapshot: Snapshot::with_setup(setup, now), now };

        let mut kept: HashMap<usize, (Id, usize)> =
            latest.into_iter().map(|(id, version)| (version.number, (id, version.file))).collect();
        let mut spooled = rules.drain()?.chain(others.drain()?);
        while let Some((number, json)) = spooled.next().zip(spooled.next()) {
            if let Some((id, file)) = kept.remove(&serde_json::from_str(&number?)?) {
                dump.add(id, json?, !events.is_empty()).map_err(|problem| format!("{}: {problem}", files[file]))?;
            }
        }
        let snapshot = &mut dump.snapshot;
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
        if lacks_write_times {
            output::note(
                "the dump has no write times, so a report from before an edit can pass for a new one; save it with --show-managed-fields",
            );
        }
        Ok(dump)
    }

    fn add(&mut self, (kind, key): Id, json: String, has_events: bool) -> Result<(), String> {
        if self.snapshot.add(&json).is_err() {
            let kind = kind.names().kind;
            return Err(format!(
                "the metadata of the {kind} {key} has a field of the wrong type, such as a label without quotes"
            ));
        }
        if kind.spec == ours::ROLLUPS {
            check_source(&key, &serde_json::from_str(&json).unwrap_or_default(), has_events)?;
        }
        if kind.spec.role == Role::Subject {
            self.subjects.insert((kind, key), json);
        }
        Ok(())
    }

    /// The object as the controller's write would leave it.
    pub fn with_status(&self, picture: &Picture) -> Value {
        let saved =
            picture.target.kind().and_then(|kind| self.subjects.get(&(kind.into(), picture.target.key().clone())));
        let Some(mut object) = saved.and_then(|json| serde_json::from_str::<Value>(json).ok()) else {
            return picture.id.object_with(json!(picture.written));
        };
        let foreign = ForeignStatus::of(&object["status"].to_string());
        object["status"] = serde_json::from_str(foreign.with(&picture.written).get()).unwrap_or_default();
        object
    }
}

fn check_source(key: &Key, rollup: &Value, has_events: bool) -> Result<(), String> {
    let spec = &rollup["spec"];
    if !spec["targetRef"].is_null() {
        return Ok(());
    }
    match Source::deserialize(&spec["source"]) {
        Ok(Source::CloudEvents) if !has_events => {
            output::note(&format!("no file holds the events of the rollup {key}, so its stored status is shown"));
            Ok(())
        }
        Ok(_) => Ok(()),
        Err(_) => Err(format!("the source of the rollup {key} is not one of {}", Source::names())),
    }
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
