//! One manifest of a work, and what each hub needs to read its report on it.

use std::sync::Arc;

use serde_json::Value;

use crate::{
    api::{
        Reason,
        json::Json,
        names::group_of,
        status::{Drift, ResourceId},
    },
    report::{FreshnessCheck, Kind, Outcome, Pool, Reading, Report, Resource, Sent, Verdict, without_secrets},
};

/// What a hub makes of one manifest.
pub struct Entry {
    pub outcome: Outcome,
    pub reading: Reading,
    pub freshness_check: FreshnessCheck,
    pub drift: Option<Box<Drift>>,
}

impl Entry {
    pub fn new(outcome: Outcome, reading: Reading) -> Self {
        Self { outcome, reading, freshness_check: FreshnessCheck::Stated, drift: None }
    }

    /// With no status. The verdict applies even to a kind that needs none.
    pub fn bare(outcome: fn(Arc<Verdict>) -> Outcome, verdict: Verdict) -> Self {
        Self::new(outcome(verdict.clone().into()), Reading::Withheld(verdict))
    }

    pub fn pending() -> Self {
        Self::bare(Outcome::Pending, Verdict::awaiting_apply())
    }

    /// With the source's own reason. `has_secret` says whether the condition may be about a Secret.
    pub fn failed(condition: &Value, has_secret: bool) -> Self {
        let message = without_secrets(condition.explanation(), has_secret, "work");
        Self::bare(Outcome::Failed, Verdict::degraded(reason_or(condition, Reason::ApplyFailed), message))
    }

    pub fn into_resource(self, sent: Arc<Sent>, pool: &mut Pool) -> Resource {
        Resource {
            observation: pool.observe(sent, self.reading),
            outcome: self.outcome,
            freshness_check: self.freshness_check,
            drift: self.drift,
            progressed_second: None,
        }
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

/// The object that an entry of a status names by its group, version, kind, namespace and name.
pub fn id_in(entry: &Value) -> ResourceId {
    let [group, version, kind, namespace, name] =
        ["group", "version", "kind", "namespace", "name"].map(|key| entry[key].text());
    let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
    ResourceId::new(&api_version, kind, namespace, name)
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
    ordinal: usize,
    manifest: &Value,
    is_current: bool,
) -> &'a Value {
    let metadata = &manifest["metadata"];
    let names_it = |id: &Value| {
        id["kind"].text() == manifest["kind"].text()
            && id["name"].text() == metadata["name"].text()
            && id["group"].text() == group_of(manifest["apiVersion"].text())
            && (id["namespace"].text() == metadata["namespace"].text()
                || id["namespace"].text().is_empty()
                || metadata["namespace"].text().is_empty())
    };
    let is_at = |id: &Value| is_current && id["ordinal"].as_u64().unwrap_or(0) == ordinal as u64;
    let find = |test: &dyn Fn(&Value) -> bool| entries.iter().find(|entry| test(&entry[identifier]));
    // The usual case needs no search.
    let in_its_place = entries.get(ordinal).filter(|entry| names_it(&entry[identifier]) && is_at(&entry[identifier]));
    let found = in_its_place
        .or_else(|| find(&|id| names_it(id) && is_at(id)))
        .or_else(|| find(&names_it))
        .or_else(|| find(&|id| is_at(id) && id["name"].text().is_empty()));
    found.unwrap_or(&Value::Null)
}

/// For a workload whose count belongs to someone in the cluster, such as an autoscaler.
pub fn without_replicas(manifest: &Value) -> Value {
    let mut manifest = manifest.clone();
    if let Some(Value::Object(spec)) = manifest.get_mut("spec") {
        spec.remove("replicas");
    }
    manifest
}
