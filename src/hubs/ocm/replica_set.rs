//! A ManifestWorkReplicaSet.

use jiff::Timestamp;
use serde_json::Value;

use super::placement::{self, Placements};
use crate::{
    api::{
        Text,
        json::Json,
        object::{Key, Labels, Object},
        status::ResourceId,
    },
    hubs::works::{Intent, Revision, Surroundings},
    report::{Digest, Verdict, id_of, stamp_in},
};

#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaSet {
    pub placements: Vec<Key>,
    pub labels: Labels,
    pub created_at: Option<Timestamp>,
    is_deleting: bool,
    template: Revision,
    /// Each manifest, with its stamp.
    resources: Vec<(ResourceId, Option<Text>)>,
    /// How many works it has made. It is no denominator, since it grows with a rollout, but it is a floor.
    works: usize,
    /// Its rollout goes step by step, but nothing will ever tell OCM that a step is done.
    lacks_progress_rule: bool,
}

impl ReplicaSet {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        let spec = object.spec.value();
        let manifests = spec["manifestWorkTemplate"]["workload"]["manifests"].items();
        let stamped = |manifest: &Value| Some((id_of(manifest)?, stamp_in(&manifest["metadata"]["annotations"])));
        let works = object.status.value()["summary"]["total"].as_u64().and_then(|total| u16::try_from(total).ok());
        Self {
            placements: spec["placementRefs"]
                .items()
                .iter()
                .map(|entry| Key::new(&metadata.namespace, entry["name"].text()))
                .collect(),
            labels: metadata.label_map(),
            created_at: metadata.creation_timestamp,
            is_deleting: metadata.is_deleting(),
            template: revision_of(&spec["manifestWorkTemplate"]),
            resources: manifests.iter().filter_map(stamped).collect(),
            works: works.unwrap_or(0).into(),
            lacks_progress_rule: lacks_progress_rule(&spec),
        }
    }

    pub fn intent(&self, key: &Key, all: &Placements, surroundings: &Surroundings) -> Intent {
        if self.is_deleting {
            return Intent::terminating(format!("ManifestWorkReplicaSet {key}"));
        } else if self.template == Revision::Unknown {
            return Intent::unreadable(format!("ManifestWorkReplicaSet {key}"));
        }
        let mut intent = placement::intent(all, &self.placements, surroundings);
        let live = || surroundings.works.iter().filter(|work| !work.is_deleting);
        if intent.clusters.is_none() {
            intent.shortfall = intent.shortfall.max(self.works.saturating_sub(live().count()));
        }
        let mut waiting = Verdict::awaiting_rollout();
        if self.lacks_progress_rule {
            waiting = waiting
                .adding("it moves on only for a work with a Progressing condition; add conditionRules that give one");
        }
        for cluster in intent.clusters.iter().flatten() {
            intent.waiting.insert(cluster.clone(), waiting.clone());
        }
        // A cluster can have two works, and either may be behind.
        for work in live() {
            intent.waiting.remove(&work.cluster);
        }
        for work in live().filter(|work| work.revision.is_behind(&self.template)) {
            intent.waiting.insert(work.cluster.clone(), waiting.clone());
        }
        intent.resources = self.resources.iter().map(|(id, _)| id.clone()).collect();
        intent.revisions = self.resources.iter().filter_map(|(id, stamp)| Some((id.clone(), stamp.clone()?))).collect();
        intent
    }
}

fn lacks_progress_rule(spec: &Value) -> bool {
    let is_stepwise = |entry: &Value| entry["rolloutStrategy"]["type"].text().starts_with("Progressive");
    let configs = spec["manifestWorkTemplate"]["manifestConfigs"].items().iter();
    let mut rules = configs.flat_map(|config| config["conditionRules"].items());
    spec["placementRefs"].items().iter().any(is_stepwise) && !rules.any(|rule| rule["condition"] == "Progressing")
}

/// Of a work's whole spec, or of a template for one.
pub fn revision_of(spec: &Value) -> Revision {
    if spec["workload"]["manifests"].items().is_empty() {
        return Revision::Unknown;
    }
    let mut rest = spec.clone();
    let mut workload = rest["workload"].take();
    // The hub's Go types drop nulls such as `creationTimestamp`, and spell out zero values that a template leaves out.
    prune(&mut workload, &Value::is_null);
    prune(&mut rest, &is_zero);
    Revision::Content(Digest::of_json(&workload).and_digest(Digest::of_json(&rest)))
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(true) | Value::Number(_) => false,
    }
}

fn prune(value: &mut Value, is_void: &impl Fn(&Value) -> bool) {
    match value {
        Value::Object(members) => members.retain(|key, member| {
            prune(member, is_void);
            !is_void(member) && key != "creationTimestamp" && !(key == "metadata" && is_zero(member))
        }),
        Value::Array(items) => {
            for item in items {
                prune(item, is_void);
            }
        }
        _ => {}
    }
}
