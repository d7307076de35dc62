//! Placements and their decisions: which clusters an owner wants.

use std::collections::{BTreeMap, BTreeSet};

use kube::core::{Selector, SelectorExt};
use serde::Deserialize;

use super::{cluster::Filter, kinds};
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Key, Object},
    },
    engine::Grouped,
    fold::Problem,
    hubs::works::{Intent, Surroundings},
    report::Cluster,
};

const EXTERNAL_ANNOTATION: &str = "cluster.open-cluster-management.io/experimental-scheduling-disable";
const PLACEMENT_LABEL: &str = "cluster.open-cluster-management.io/placement";

#[derive(Debug, Default, PartialEq)]
pub struct Placements {
    pub by_key: BTreeMap<Key, Placement>,
    /// By their Placement.
    pub decisions: Grouped<Key, Decision>,
    pub cluster_sets: BTreeMap<Key, Selector>,
    /// Each has the name of the set that it opens to its namespace.
    pub set_bindings: BTreeMap<Key, ()>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// `None` if it wants every cluster that matches.
    wanted: Option<usize>,
    /// `None` until the scheduler has written a status.
    selected: Option<usize>,
    problem: Option<Problem>,
    filter: Filter,
    /// With none, every set that is bound to its namespace.
    cluster_sets: Vec<String>,
    /// Another scheduler writes its decisions, and OCM gives it no status.
    is_external: bool,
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
        } else if satisfied.is_false() {
            Some(satisfied)
        } else {
            None
        };
        Self {
            wanted: count(&spec["numberOfClusters"]),
            filter: Filter::of(&spec),
            cluster_sets: spec["clusterSets"].items().iter().map(|name| name.text().to_owned()).collect(),
            is_external: object.metadata.annotations.value()[EXTERNAL_ANNOTATION].text().eq_ignore_ascii_case("true"),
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
    let mut intent = Intent::unstated();
    let mut lost = BTreeSet::new();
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
        if wanted.is_none_or(|wanted| decided < wanted) {
            lost.extend(all.lost(key, placement, surroundings));
        }
        if let Some(placement) = placement.filter(|placement| placement.wanted.is_none() && !placement.is_external) {
            all.add_undecided(&mut intent, key, placement, surroundings);
        }
        intent.shortfall += wanted.unwrap_or(0).saturating_sub(decided);
        let problem = match placement {
            None if surroundings.has(kinds::PLACEMENTS) => {
                Some(Problem::new(Reason::NotScheduled, format!("there is no Placement {key}")))
            }
            None => None,
            Some(Placement { is_external: true, .. }) => None,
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
    if readable.is_empty() {
        lost.extend(all.lost(&Key::default(), None, surroundings));
    }
    intent.lost = lost.into_iter().collect();
    intent
}

impl Placements {
    /// `None` if the sets are not known.
    fn is_in_a_set(
        &self,
        cluster: &Cluster,
        key: &Key,
        placement: &Placement,
        surroundings: &Surroundings,
    ) -> Option<bool> {
        let is_open = |set: &Key| {
            let binding = Key { namespace: key.namespace.clone(), name: set.name.clone() };
            let is_listed = placement.cluster_sets.iter().any(|listed| **listed == *set.name);
            self.set_bindings.contains_key(&binding) && (placement.cluster_sets.is_empty() || is_listed)
        };
        let knows_sets = surroundings.has(kinds::CLUSTER_SETS) && surroundings.has(kinds::SET_BINDINGS);
        knows_sets
            .then(|| self.cluster_sets.iter().any(|(set, selector)| is_open(set) && selector.matches(&cluster.labels)))
    }

    /// The scheduler may be behind, or stopped. Adds the live clusters that it is yet to pick.
    fn add_undecided(&self, intent: &mut Intent, key: &Key, placement: &Placement, surroundings: &Surroundings) {
        let Some(intended) = &mut intent.clusters else { return };
        for (Key { name, .. }, cluster) in surroundings.clusters.all() {
            let is_alive = !cluster.is_leaving && surroundings.clusters.outage(cluster).is_none();
            if is_alive
                && !intended.contains(name)
                && placement.filter.passes(cluster, false)
                && self.is_in_a_set(cluster, key, placement, surroundings) == Some(true)
            {
                intended.insert(name.clone());
            }
        }
    }

    /// The scheduler drops a dead cluster, or never picks it. Returns the dead clusters that it would pick alive.
    fn lost(&self, key: &Key, placement: Option<&Placement>, surroundings: &Surroundings) -> Vec<Text> {
        let mut lost = Vec::new();
        for (Key { name, .. }, cluster) in surroundings.clusters.dead() {
            // A dead cluster's work stays, since its agent cannot let it go.
            let has_work = surroundings.works.iter().any(|work| work.cluster == *name);
            let was_meant = match placement.filter(|placement| !placement.is_external) {
                Some(placement) => {
                    let is_in_a_set = self.is_in_a_set(cluster, key, placement, surroundings).unwrap_or(has_work);
                    is_in_a_set && placement.filter.passes(cluster, has_work)
                }
                None => surroundings.works.iter().any(|work| work.cluster == *name && work.is_deleting),
            };
            if was_meant {
                lost.push(name.clone());
            }
        }
        lost
    }
}
