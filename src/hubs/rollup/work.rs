//! A work, and what each hub needs to read its own kind of them.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    api::{
        Reason, Text,
        json::Json,
        names::group_of,
        object::{Key, Labels, Object},
        status::Drift,
    },
    hubs::{Application, Clusters, grouped::Grouped},
    report::{Cluster, Digest, Kind, Outcome, Pool, Reading, Report, Resource, Sent, Verdict, redact},
};

const SOURCE_LABEL: &str = "cloudevents.open-cluster-management.io/originalsource";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub cluster: Text,
    /// The cluster that the work is applied in, if that is another.
    pub host: Option<Text>,
    pub name: Text,
    /// `None` if the agent sends none.
    pub labels: Option<Labels>,
    pub created_at: Option<Timestamp>,
    pub report: Report,
    /// The hub's object that asked for it, and which revision of that it holds.
    pub owner: Option<Application>,
    pub revision: Revision,
    /// Why its source knows that the report is not current.
    pub stale: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Revision {
    #[default]
    Unknown,
    Content(Digest),
    Number(i64),
}

impl Revision {
    pub fn is_behind(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (Self::Content(ours), Self::Content(wanted)) => ours != wanted,
            (Self::Number(ours), Self::Number(wanted)) => ours < wanted,
            _ => false,
        }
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
}

impl Works {
    /// Returns the work that it replaces.
    pub fn put(&mut self, key: &Key, new: Option<Arc<Work>>) -> Option<Arc<Work>> {
        self.by_owner.put(key, new.map(|new| (new.owner.clone(), new)))
    }
}

impl Work {
    /// An agent adds one label of its own, even where the work's did not reach it.
    pub fn has_own_labels(&self) -> bool {
        self.labels.iter().flat_map(Labels::keys).any(|label| label != SOURCE_LABEL)
    }

    pub fn of(object: &Object, cluster: &str, report: Report) -> Self {
        let metadata = &object.metadata;
        let identity = Digest::of_parts(metadata.identity());
        Self {
            cluster: cluster.into(),
            name: metadata.name.as_ref().into(),
            labels: Some(metadata.label_map()),
            created_at: metadata.creation_timestamp,
            report: Report { identity, sent_at: metadata.writes().of_spec().or(metadata.creation_timestamp), ..report },
            ..Self::default()
        }
    }
}

/// A cluster whose readiness is one condition.
pub fn cluster(object: &Object, ready: &str) -> Cluster {
    Cluster { unready: Cluster::unready_by(object.status.value().condition(ready)), ..Cluster::default() }
}

/// What a driver makes of one manifest.
pub struct Entry {
    pub outcome: Outcome,
    pub reading: Reading,
    pub drift: Option<Box<Drift>>,
}

impl Entry {
    pub fn new(outcome: Outcome, reading: Reading) -> Self {
        Self { outcome, reading, drift: None }
    }

    /// No status, and the verdict holds for every kind.
    pub fn bare(outcome: fn(Arc<Verdict>) -> Outcome, verdict: Verdict) -> Self {
        Self::new(outcome(verdict.clone().into()), Reading::Withheld(verdict))
    }

    pub fn pending() -> Self {
        Self::bare(Outcome::Pending, Verdict::awaiting_apply())
    }

    /// With the source's own reason, and without any Secret that it quotes.
    pub fn failed(condition: &Value, manifests: &[Value]) -> Self {
        Self::bare(
            Outcome::Failed,
            Verdict::degraded(reason_or(condition, Reason::ApplyFailed), redact(condition.explanation(), manifests)),
        )
    }

    pub fn into_resource(self, sent: Arc<Sent>, pool: &mut Pool) -> Resource {
        Resource { observation: pool.observe(sent, self.reading), outcome: self.outcome, drift: self.drift }
    }
}

pub fn outdated() -> Outcome {
    Outcome::Outdated(Verdict::awaiting_report().into())
}

/// The hub's own reason, if the condition has one.
pub fn reason_or(condition: &Value, fallback: Reason) -> Reason {
    match Reason::parse(condition["reason"].text()) {
        Reason::None => fallback,
        reason => reason,
    }
}

pub fn kind_of(manifest: &Value) -> Kind {
    Kind::named(group_of(manifest["apiVersion"].text()), manifest["kind"].text())
}

/// One resource per manifest; `find` gets each with its position.
pub fn report_on(manifests: &[Value], pool: &mut Pool, find: impl Fn(usize, &Value) -> Entry) -> Report {
    let mut report = Report::default();
    let mut resources = Vec::with_capacity(manifests.len());
    for (ordinal, manifest) in manifests.iter().enumerate() {
        match pool.sent(manifest.clone()) {
            Some(sent) => resources.push(find(ordinal, manifest).into_resource(sent, pool)),
            None => {
                report.unreadable = Some(Box::new(match find(ordinal, manifest).outcome {
                    Outcome::Failed(failure) => (*failure).clone(),
                    _ => Verdict::unknown(
                        Reason::UnreadableReport,
                        format!("manifest {ordinal} has no apiVersion, kind or name"),
                    ),
                }));
            }
        }
    }
    Report { resources: resources.into(), ..report }
}

/// The status entry of a manifest. Positions shift with the spec, so they are trusted only in a current report.
pub fn entry_of<'a>(
    entries: &'a [Value],
    identifier: &str,
    (ordinal, manifest): (usize, &Value),
    is_current: bool,
) -> &'a Value {
    let metadata = &manifest["metadata"];
    let names_it = |id: &Value| {
        (id["kind"].text(), id["name"].text(), id["group"].text())
            == (manifest["kind"].text(), metadata["name"].text(), group_of(manifest["apiVersion"].text()))
            && (id["namespace"].text() == metadata["namespace"].text()
                || id["namespace"].text().is_empty()
                || metadata["namespace"].text().is_empty())
    };
    let is_at = |id: &Value| is_current && id["ordinal"].as_u64().unwrap_or(0) == ordinal as u64;
    let find = |test: &dyn Fn(&Value) -> bool| entries.iter().find(|entry| test(&entry[identifier]));
    let found = find(&|id| names_it(id) && is_at(id))
        .or_else(|| find(&names_it))
        .or_else(|| find(&|id| is_at(id) && id["name"].text().is_empty()));
    found.unwrap_or(&Value::Null)
}
