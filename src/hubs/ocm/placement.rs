//! Placements and their decisions: which clusters an owner wants.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::kinds;
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Key, Object},
    },
    engine::Grouped,
    fold::Problem,
    hubs::works::{Intent, Surroundings},
};

const PLACEMENT_LABEL: &str = "cluster.open-cluster-management.io/placement";

#[derive(Debug, Default, PartialEq)]
pub struct Placements {
    pub by_key: BTreeMap<Key, Placement>,
    /// By their Placement.
    pub decisions: Grouped<Key, Decision>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// `None` if it wants every cluster that matches.
    wanted: Option<usize>,
    /// `None` until the scheduler has written a status.
    selected: Option<usize>,
    problem: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub placement: Key,
    /// `None` if they cannot be read.
    clusters: Option<Vec<Text>>,
}

#[derive(Default, Deserialize)]
struct DecisionStatus {
    decisions: Option<Vec<Decided>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Decided {
    cluster_name: Text,
}

impl Placement {
    pub fn of(object: &Object) -> Self {
        let spec = object.spec.value();
        let status = object.status.value();
        let count = |value: &serde_json::Value| {
            value.as_u64().map(|count| usize::from(u16::try_from(count).unwrap_or(u16::MAX)))
        };
        let misconfigured = status.condition("PlacementMisconfigured");
        let satisfied = status.condition("PlacementSatisfied");
        let objection = if misconfigured.is_true() {
            Some(misconfigured)
        } else if satisfied.is_denied() {
            Some(satisfied)
        } else {
            None
        };
        Self {
            wanted: count(&spec["numberOfClusters"]),
            selected: count(&status["numberOfSelectedClusters"]),
            problem: objection
                .map(|condition| Problem::unplaced(format!("Placement {}", object.metadata.key()), condition)),
        }
    }
}

impl Decision {
    pub fn of(object: &Object) -> Option<Self> {
        let placement = Key::new(&object.metadata.namespace, object.metadata.label_map().get(PLACEMENT_LABEL)?);
        let decided = object.status.decode::<DecisionStatus>().map(|status| status.decisions.unwrap_or_default());
        Some(Self { placement, clusters: decided.map(|all| all.into_iter().map(|one| one.cluster_name).collect()) })
    }
}

/// The clusters of these Placements, and what keeps them from being whole.
pub fn intent(all: &Placements, placements: &[Key], surroundings: &Surroundings) -> Intent {
    let mut intent = Intent::default();
    let mut has_replacements = !placements.is_empty();
    // Without decisions there is no telling what a Placement chose.
    let readable = if surroundings.has(kinds::DECISIONS) { placements } else { &[] };
    for key in readable {
        let mut decided = 0;
        for (name, decision) in all.decisions.of(key) {
            let Some(clusters) = &decision.clusters else {
                return Intent::unreadable(format!("PlacementDecision {name}"));
            };
            decided += clusters.len();
            intent.clusters.get_or_insert_default().extend(clusters.iter().cloned());
        }
        let placement = all.by_key.get(key);
        let wanted = placement.and_then(|placement| placement.wanted);
        has_replacements &= wanted.is_some();
        intent.shortfall += wanted.unwrap_or(0).saturating_sub(decided);
        let problem = match placement {
            None if surroundings.has(kinds::PLACEMENTS) => {
                Some(Problem::new(Reason::NotScheduled, format!("there is no Placement {key}")))
            }
            None => None,
            Some(Placement { problem: Some(problem), .. }) => Some(problem.clone()),
            // Decisions are written one by one, before the Placement's count.
            Some(placement)
                if placement.selected != Some(decided) || wanted.is_some_and(|wanted| wanted != decided) =>
            {
                Some(Problem::unscheduled(format!("Placement {key}")))
            }
            Some(_) => None,
        };
        intent.blocker = intent.blocker.or(problem);
    }
    if !has_replacements || intent.shortfall > 0 {
        intent.lost = lost(surroundings);
    }
    intent
}

/// The scheduler drops a dead cluster. Its work is then deleted, but stays, since the agent cannot let it go.
fn lost(surroundings: &Surroundings) -> Vec<Text> {
    let deleting = surroundings.works.iter().filter(|work| work.is_deleting).map(|work| &work.cluster);
    deleting.filter(|name| surroundings.clusters.is_dead(&Key::new("", name))).cloned().collect()
}
