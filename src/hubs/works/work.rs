//! A work, and one source's works and clusters.

use std::sync::Arc;

use jiff::Timestamp;

use crate::{
    api::{
        Text,
        json::Json,
        object::{Key, Labels, Object},
    },
    engine::{Application, Change, Clusters, Grouped},
    report::{Cluster, Digest, Pool, Report, Verdict},
};

const SOURCE_LABEL: &str = "cloudevents.open-cluster-management.io/originalsource";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub cluster: Text,
    /// The cluster that the work is applied in, if that is another.
    pub host: Option<Text>,
    pub name: Text,
    /// `None` if the agent sends none.
    pub labels: Option<Arc<Labels>>,
    pub created_at: Option<Timestamp>,
    pub report: Report,
    /// The hub's object that asked for it.
    pub owner: Option<Application>,
    /// Which revision of its owner it was made from.
    pub revision: Revision,
    /// Sorted digests of the values that an owner's template may set, where no revision stands for them.
    pub values: Box<[Digest]>,
    /// Why its source knows that the report is not current.
    pub stale: Option<Verdict>,
    /// A deleted work stays until its agent has removed its objects, which a dead agent never does.
    pub is_deleting: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Revision {
    #[default]
    Unknown,
    Content(Digest),
    Number(i64),
    /// Karmada's template, as of the work's last update.
    Template {
        uid: Option<Digest>,
        generation: Option<i64>,
        /// Of the overrides that were applied; `None` if there were none.
        overrides: Option<Digest>,
    },
}

impl Revision {
    /// Compares contents only. The hubs that use the other forms compare those themselves.
    pub fn is_behind(&self, wanted: &Self) -> bool {
        matches!((self, wanted), (Self::Content(ours), Self::Content(wanted)) if ours != wanted)
    }

    pub fn number(&self) -> Option<i64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

/// One source's works and clusters.
#[derive(Debug, Default, PartialEq)]
pub struct Works {
    pub by_owner: Grouped<Option<Application>, Arc<Work>>,
    pub clusters: Clusters,
    /// Of whoever relays the clusters' reports. Each is kept as a cluster with just a heartbeat.
    pub leases: Clusters,
}

impl Works {
    pub fn of<'a>(&'a self, owner: &Application) -> impl Iterator<Item = &'a Work> + use<'a> {
        self.by_owner.of(&Some(owner.clone())).map(|(_, work)| &**work)
    }

    /// Returns the work that it replaces.
    pub fn put(&mut self, key: &Key, new: Option<Arc<Work>>) -> Option<Arc<Work>> {
        self.by_owner.put(key, new.map(|new| (new.owner.clone(), new)))
    }
}

impl Work {
    /// Equal but for what its cluster has reported.
    pub fn has_the_spec_of(&self, other: &Self) -> bool {
        self.report.identity == other.report.identity
            && self.report.generation == other.report.generation
            && self.report.resources.len() == other.report.resources.len()
            && self.is_deleting == other.is_deleting
            && self.owner == other.owner
            && self.cluster == other.cluster
            && self.labels == other.labels
            && self.revision == other.revision
    }

    /// An agent adds one label of its own, even where the work's did not reach it.
    pub fn has_own_labels(&self) -> bool {
        self.labels.iter().flat_map(|labels| labels.keys()).any(|label| label != SOURCE_LABEL)
    }

    pub fn of(object: &Object, cluster: &str, report: Report) -> Self {
        let metadata = &object.metadata;
        let identity = Digest::of_parts(metadata.identity());
        Self {
            cluster: cluster.into(),
            name: metadata.name.as_ref().into(),
            labels: Some(metadata.label_map().into()),
            created_at: metadata.creation_timestamp,
            is_deleting: metadata.is_deleting(),
            report: Report {
                identity,
                generation: metadata.generation,
                sent_at: metadata.writes().of_spec().or(metadata.creation_timestamp),
                reported_at: metadata.writes().of_status(),
                ..report
            },
            ..Self::default()
        }
    }
}

/// A cluster whose readiness is one condition.
pub fn cluster(object: &Object, ready: &str) -> Cluster {
    let status = object.status.value();
    Cluster {
        labels: object.metadata.label_map(),
        unready: Cluster::unready_by(status.condition(ready)),
        has_joined: !status.condition(ready).is_null() || object.status.is_damaged(),
        turned_at: status.condition(ready)["lastTransitionTime"].time(),
        is_leaving: object.metadata.is_deleting(),
        ..Cluster::default()
    }
}

/// What a hub's kind of work reduces to.
pub fn work_change(work: Option<Work>, pool: &mut Pool) -> Change {
    Change::new(work.map(|work| Arc::new(Work { labels: work.labels.map(|labels| pool.labels(labels)), ..work })))
}
