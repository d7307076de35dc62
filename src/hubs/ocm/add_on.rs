//! An add-on: its ClusterManagementAddOn, and a ManagedClusterAddOn for each cluster that has it.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::placement::{self, Placements};
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Key, Object},
    },
    engine::Grouped,
    fold::Problem,
    hubs::works::{Intent, Revision, Surroundings},
    report::{Digest, Verdict, printable},
};

const CONFIG_HASHES: &str = "open-cluster-management.io/config-spec-hash";

#[derive(Clone, Debug, PartialEq)]
pub struct AddOn {
    pub placements: Vec<Key>,
    pub created_at: Option<Timestamp>,
    /// What the hub says of a configuration that it is still rolling out.
    rollout: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Installation {
    configuration: Revision,
    /// Why the hub calls it unavailable.
    unavailable: Option<Verdict>,
}

impl AddOn {
    pub fn of(object: &Object) -> Self {
        let strategy = &object.spec.value()["installStrategy"];
        let status = object.status.value();
        let placements = if strategy["type"] == "Placements" { strategy["placements"].items() } else { &[] };
        let mut progress = status["installProgressions"].items().iter().map(|entry| entry.condition("Progressing"));
        Self {
            placements: placements
                .iter()
                .map(|entry| Key::new(entry["namespace"].text(), entry["name"].text()))
                .collect(),
            created_at: object.metadata.creation_timestamp,
            rollout: progress
                .find(|condition| condition.is_true())
                .map(|condition| printable(condition.explanation(), 256)),
        }
    }
}

impl Installation {
    pub fn of(object: &Object) -> Self {
        let mut hashes = Map::new();
        let status = object.status.value();
        for reference in status["configReferences"].items() {
            let desired = &reference["desiredConfig"];
            let resource = reference["resource"].text();
            let kind = match reference["group"].text() {
                "" => resource.to_owned(),
                group => format!("{resource}.{group}"),
            };
            if desired.is_object() {
                let name = format!("{kind}/{}/{}", desired["namespace"].text(), desired["name"].text());
                hashes.insert(name, desired["specHash"].text().into());
            }
        }
        let available = status.condition("Available");
        let message = format!("OCM holds the add-on to be unavailable: {}", available.explanation());
        let unavailable = available.is_false().then(|| Verdict::progressing(Reason::NotAvailable, message));
        Self { configuration: configuration(&hashes.into()), unavailable }
    }
}

/// The configuration that a work was made from.
pub fn configuration_of(work: &Object) -> Revision {
    configuration(&serde_json::from_str(work.metadata.annotations.value()[CONFIG_HASHES].text()).unwrap_or_default())
}

/// Having none is a configuration too.
fn configuration(hashes: &Value) -> Revision {
    Revision::Content(Digest::of_json(if hashes.as_object().is_none_or(Map::is_empty) { &Value::Null } else { hashes }))
}

pub fn intent(
    key: &Key,
    add_on: Option<&AddOn>,
    installations: &Grouped<Text, Installation>,
    all: &Placements,
    surroundings: &Surroundings,
) -> Intent {
    let mut intent = placement::intent(all, add_on.map_or(&[], |add_on| &add_on.placements), surroundings);
    for (installed, installation) in installations.of(&key.name) {
        if let Some(verdict) = &installation.unavailable {
            intent.limits.insert(installed.namespace.clone(), verdict.clone());
        }
        intent.clusters.get_or_insert_default().insert(installed.namespace.clone());
    }
    for work in &surroundings.works {
        let installation = installations.get(&Key { namespace: work.cluster.clone(), name: key.name.clone() });
        if installation.is_some_and(|installation| work.revision.is_behind(&installation.configuration)) {
            intent.waiting.insert(work.cluster.clone(), Verdict::awaiting_rollout());
        }
    }
    if let Some(rollout) = add_on.and_then(|add_on| add_on.rollout.as_ref()) {
        intent
            .blocker
            .get_or_insert(Problem::new(Reason::AwaitingRollout, format!("the add-on is being rolled out: {rollout}")));
    }
    intent
}
