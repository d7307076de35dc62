//! The controller's fold over objects at rest.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    api::object::{Labels, Object},
    engine::{Engine, HubKind, Mode, Read, Role, Signal, Target, WatchState, ours},
    hubs::{
        Setup,
        cloudevents::{self, Malformed, Notice, Recovery, Store},
    },
    report::Pool,
};

/// Hub objects as of one moment, reduced as the controller reduces them.
///
/// ```
/// let mut hub = statusfold::Snapshot::new("2026-01-01T00:00:00Z".parse()?);
/// hub.add(r#"{"apiVersion": "apps.clusternet.io/v1alpha1", "kind": "Subscription", "metadata": {"name": "shop"}}"#)?;
/// assert_eq!(hub.fold()[0]["status"]["summary"]["ready"], "0/0");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Snapshot {
    pub(crate) engine: Engine,
    pub(crate) kinds: BTreeSet<HubKind>,
    /// As JSON, by collection and name. With no hub to read them from, they are kept in case a fold asks for them.
    readable: HashMap<(String, String), String>,
    pool: Pool,
    now: Timestamp,
}

/// JSON that is not a Kubernetes object.
#[derive(Debug, thiserror::Error)]
#[error("it is not a Kubernetes object, or its metadata has a field of the wrong type")]
#[non_exhaustive]
pub struct InvalidObject;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypeOf {
    api_version: String,
    kind: String,
    #[serde(default)]
    metadata: Value,
}

impl Snapshot {
    /// Heartbeats and waits are judged as of `now`.
    pub fn new(now: Timestamp) -> Self {
        Self::with_setup(&Setup::default(), now)
    }

    pub(crate) fn with_setup(setup: &Setup, now: Timestamp) -> Self {
        let mut engine = setup.engine(Mode::Follow);
        for kind in Vec::from_iter(engine.hubs().kinds()) {
            // A dump without one of a hub's other kinds is folded as if the hub did not have it.
            engine.set_watch_state(
                &kind.into(),
                if matches!(kind.role, Role::Intent | Role::Lease) {
                    WatchState::NotInstalled
                } else {
                    WatchState::Synced
                },
            );
        }
        engine.confirm_clusters(now);
        Self { engine, kinds: BTreeSet::new(), readable: HashMap::new(), pool: Pool::default(), now }
    }

    /// Adds or replaces one object, given as JSON. Kinds that have no bearing on a status are skipped.
    /// Add HealthRules first: they decide what is kept of the objects that follow.
    pub fn add(&mut self, json: &str) -> Result<(), InvalidObject> {
        let TypeOf { api_version, kind, metadata } = serde_json::from_str(json).map_err(|_| InvalidObject)?;
        let Some(watched) = self.engine.hubs().identify(&api_version, &kind, &metadata["labels"]) else {
            return Ok(());
        };
        let kind = watched.spec;
        let object = serde_json::from_str::<Object>(json)
            .ok()
            .filter(|object| object.metadata.labels.decode::<Labels>().is_some());
        let (Some(object), Some(reduce)) = (object, self.engine.hubs().reducer(kind)) else {
            return if kind.role == Role::Template { Ok(()) } else { Err(InvalidObject) };
        };
        let key = ours::stored_key(kind, object.metadata.key());
        self.kinds.insert(kind);
        self.engine.set_watch_state(&watched, WatchState::Synced);
        self.engine.apply(&watched, &key, reduce(Some(&object), &mut self.pool), self.now);
        if kind == ours::RULES {
            self.pool = Pool::new(self.engine.rules().ruled_built_in_kinds());
        } else if kind.role == Role::Workload {
            self.readable.insert((kind.names.path(&key.namespace), key.name.to_string()), json.to_owned());
        }
        Ok(())
    }

    /// Takes the events as a complete list. An error gives the position of the event at fault.
    pub(crate) fn add_events<'a>(&mut self, events: impl Iterator<Item = &'a Value>) -> Result<(), (usize, Malformed)> {
        let mut store = Store::new(Recovery::List, Pool::new(self.engine.rules().ruled_built_in_kinds()));
        for (position, event) in events.enumerate() {
            store.receive_saved(event, self.now).map_err(|problem| (position, problem))?;
        }
        store.finish_list();
        for signal in store.notices(self.now).into_iter().flat_map(Notice::into_signals) {
            let Signal::Changes(changes) = signal else { continue };
            for update in changes {
                self.engine.apply(&cloudevents::WORKS.into(), &update.key, update.change, self.now);
            }
        }
        self.kinds.insert(cloudevents::WORKS);
        self.engine.set_watch_state(&cloudevents::WORKS.into(), WatchState::Synced);
        Ok(())
    }

    /// To be called after the last object is added.
    pub(crate) fn finish(&mut self) {
        let answer = |read: &Read| {
            let saved = self.readable.get(&(read.path.clone(), read.narrowing.name.clone()));
            Ok(json!({"items": saved.and_then(|json| serde_json::from_str::<Value>(json).ok()).as_slice()}))
        };
        self.engine.read_from(&answer, self.now);
    }

    /// Every Subscription, StatusRollup and StatusGate, as `{apiVersion, kind, metadata, status}` with the status
    /// fields that statusfold writes.
    pub fn fold(&mut self) -> Vec<Value> {
        self.finish();
        let fold = |target: Target| Some(target.id().object_with(json!(self.engine.fold(&target, self.now)?.status)));
        self.engine.subjects().into_iter().filter_map(fold).collect()
    }
}
