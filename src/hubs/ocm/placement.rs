//! Placements and their decisions: which clusters an owner wants.

use serde::Deserialize;

use super::{Index, kinds};
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Key, Object},
    },
    fold::Problem,
    hubs::rollup::{Context, Intent},
};

const PLACEMENT_LABEL: &str = "cluster.open-cluster-management.io/placement";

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
        let (spec, status) = (object.spec.value(), object.status.value());
        let count = |value: &serde_json::Value| {
            value.as_u64().map(|count| usize::from(u16::try_from(count).unwrap_or(u16::MAX)))
        };
        let (misconfigured, satisfied) =
            (status.condition("PlacementMisconfigured"), status.condition("PlacementSatisfied"));
        let objection = if misconfigured.holds() {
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
pub fn intent(index: &Index, placements: &[Key], context: &Context) -> Intent {
    let mut intent = Intent::default();
    let mut has_replacements = !placements.is_empty();
    // Without decisions there is no telling what a Placement chose.
    let readable = if context.has(kinds::DECISIONS) { placements } else { &[] };
    for key in readable {
        let mut decided = 0;
        for (name, decision) in index.decisions.of(key) {
            let Some(clusters) = &decision.clusters else {
                return Intent::unreadable(format!("PlacementDecision {name}"));
            };
            decided += clusters.len();
            intent.clusters.get_or_insert_default().extend(clusters.iter().cloned());
        }
        let placement = index.placements.get(key);
        let wanted = placement.and_then(|placement| placement.wanted);
        has_replacements &= wanted.is_some();
        intent.shortfall += wanted.unwrap_or(0).saturating_sub(decided);
        let problem = match placement {
            None if context.has(kinds::PLACEMENTS) => {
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
        intent.lost = lost(context);
    }
    intent
}

/// The scheduler drops a dead cluster. Its work is then deleted, but stays, since the agent cannot let it go.
fn lost(context: &Context) -> Vec<Text> {
    let deleting = context.works.iter().filter(|work| work.is_deleting).map(|work| &work.cluster);
    deleting.filter(|name| context.clusters.is_dead(&Key::new("", name))).cloned().collect()
}
