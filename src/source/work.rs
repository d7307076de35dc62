//! What the sources of a StatusRollup have in common: a work is a list of manifests for one cluster.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    api::{
        Text,
        json::Json,
        kinds::group_of,
        object::{Key, Labels, Object},
        status::Drift,
    },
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
    /// What made the work, as it was then.
    pub made_by: Option<Owner>,
    /// Why the report cannot be taken at its word.
    pub doubt: Option<Verdict>,
}

/// An object that makes works: a ManifestWorkReplicaSet, or a KubeFleet placement.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    pub key: Key,
    /// How many clusters it wants works in; 0 if it does not say.
    pub clusters: usize,
    pub revision: Revision,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Revision {
    Unknown,
    Content(Digest),
    Number(i64),
}

impl Owner {
    pub fn is_behind(&self, other: &Self) -> bool {
        match (self.revision, other.revision) {
            (Revision::Content(ours), Revision::Content(theirs)) => ours != theirs,
            (Revision::Number(ours), Revision::Number(theirs)) => ours < theirs,
            _ => false,
        }
    }

    /// Numbered revisions can be compared between works, with no owner at hand.
    pub fn number(&self) -> Option<i64> {
        if let Revision::Number(number) = self.revision { Some(number) } else { None }
    }
}

impl Work {
    pub fn is_made_by(&self, owner: &Key) -> bool {
        self.made_by.as_ref().is_some_and(|made_by| made_by.key == *owner)
    }

    /// An agent adds one label of its own, even where the work's did not reach it.
    pub fn has_own_labels(&self) -> bool {
        self.labels.iter().flat_map(Labels::keys).any(|label| label != SOURCE_LABEL)
    }

    pub(super) fn of(object: &Object, cluster: &str, report: Report) -> Self {
        let metadata = &object.metadata;
        let identity = Digest::of(&*metadata.uid).and(&*metadata.namespace).and(&*metadata.name);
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
pub(super) fn cluster(object: &Object, ready: &str) -> Cluster {
    Cluster { unready: Cluster::unready_by(object.status.value().condition(ready)), ..Cluster::default() }
}

/// What a driver makes of one manifest.
pub(super) struct Finding {
    pub outcome: Outcome,
    pub reading: Reading,
    pub drift: Option<Box<Drift>>,
}

impl Finding {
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
            Verdict::degraded(reason_or(condition, "ApplyFailed"), redact(condition.explanation(), manifests)),
        )
    }

    pub fn into_resource(self, sent: Arc<Sent>, pool: &mut Pool) -> Resource {
        Resource { observation: pool.observe(sent, self.reading), outcome: self.outcome, drift: self.drift }
    }
}

pub(super) fn outdated() -> Outcome {
    Outcome::Outdated(Verdict::awaiting_report().into())
}

pub(super) fn reason_or<'a>(condition: &'a Value, fallback: &'a str) -> &'a str {
    condition["reason"].as_str().filter(|reason| !reason.is_empty()).unwrap_or(fallback)
}

pub(super) fn kind_of(manifest: &Value) -> Kind {
    Kind::named(group_of(manifest["apiVersion"].text()), manifest["kind"].text())
}

/// One resource per manifest; `find` gets each with its position.
pub(super) fn report_on(manifests: &[Value], pool: &mut Pool, find: impl Fn(usize, &Value) -> Finding) -> Report {
    let mut report = Report::default();
    let mut resources = Vec::with_capacity(manifests.len());
    for (ordinal, manifest) in manifests.iter().enumerate() {
        match pool.sent(manifest.clone()) {
            Some(sent) => resources.push(find(ordinal, manifest).into_resource(sent, pool)),
            None => {
                report.flaw = Some(Box::new(match find(ordinal, manifest).outcome {
                    Outcome::Failed(failure) => (*failure).clone(),
                    _ => Verdict::unknown(
                        "UnreadableReport",
                        format!("manifest {ordinal} has no apiVersion, kind or name"),
                    ),
                }));
            }
        }
    }
    Report { resources: resources.into(), ..report }
}

/// The status entry of a manifest. Positions shift with the spec, so they are trusted only in a current report.
pub(super) fn entry_of<'a>(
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
