//! The controller's fold over objects at rest.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    api::object::{Labels, Object},
    engine::{Config, Engine, Mode, Target},
    hubs::{HubKind, KindSpec, Role, WatchState, ours},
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
}

impl Snapshot {
    /// Heartbeats and waits are judged as of `now`.
    pub fn new(now: Timestamp) -> Self {
        Self::with_config(Config::default(), now)
    }

    pub(crate) fn with_config(config: Config, now: Timestamp) -> Self {
        let mut engine = Engine::new(config, Mode::Follow);
        for kind in KindSpec::all() {
            // A dump without one of a hub's other kinds is folded as if the hub did not have it.
            engine.set_watch_state(
                kind,
                if kind.role == Role::Intent { WatchState::NotInstalled } else { WatchState::Synced },
            );
        }
        engine.confirm_clusters(now);
        Self { engine, kinds: BTreeSet::new(), pool: Pool::default(), now }
    }

    /// Adds or replaces one object, given as JSON. Kinds that have no bearing on a status are skipped.
    /// Add HealthRules first: they decide what is kept of the objects that follow.
    pub fn add(&mut self, json: &str) -> Result<(), InvalidObject> {
        let TypeOf { api_version, kind } = serde_json::from_str(json).map_err(|_| InvalidObject)?;
        let Some(kind) = KindSpec::identify(&api_version, &kind) else { return Ok(()) };
        let object: Object = serde_json::from_str(json).map_err(|_| InvalidObject)?;
        object.metadata.labels.decode::<Labels>().ok_or(InvalidObject)?;
        self.kinds.insert(kind);
        self.engine.set_watch_state(kind, WatchState::Synced);
        self.engine.apply(&object.metadata.key(), (kind.reduce)(Some(&object), &mut self.pool), self.now);
        if kind == ours::RULES {
            self.pool = Pool::new(self.engine.rules().ruled_built_in_kinds());
        }
        Ok(())
    }

    /// Every Subscription and StatusRollup, as `{apiVersion, kind, metadata, status}` with the status fields that statusfold writes.
    pub fn fold(&mut self) -> Vec<Value> {
        let fold = |target: Target| Some(target.object_with(json!(self.engine.fold(&target, self.now)?.status)));
        self.engine.subjects().into_iter().filter_map(fold).collect()
    }
}
