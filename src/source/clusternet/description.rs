//! Descriptions and HelmReleases → reports. `spec.raw` is large and holds Secrets, so it is never kept, logged or quoted.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    api::{
        json::Json,
        object::{Key, Object, Part},
    },
    report::{Dating, Digest, Outcome, Pool, Reading, Report, Resource, Sent, Verdict, redact},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    /// Of the Subscription's uid. Since Clusternet v0.17 no label holds its name.
    pub owner: Digest,
    pub report: Report,
    /// The charts of a Helm Description, whose reports are its HelmReleases.
    pub charts: Box<[Key]>,
    /// It has the label that wakes Clusternet's own aggregator.
    pub wakes_rival: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub owner: Digest,
    pub report: Report,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels<'a> {
    #[serde(borrow, rename = "apps.clusternet.io/subs.uid")]
    owner: Cow<'a, str>,
    #[serde(borrow, rename = "apps.clusternet.io/subs.name")]
    owner_name: Cow<'a, str>,
    #[serde(borrow, rename = "apps.clusternet.io/config.name")]
    description: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec<'a> {
    #[serde(borrow)]
    deployer: Cow<'a, str>,
    #[serde(borrow)]
    raw: Option<Vec<Part<'a>>>,
    #[serde(borrow)]
    charts: Part<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status<'a> {
    phase: Option<String>,
    reason: Option<String>,
    #[serde(borrow)]
    manifest_statuses: Option<Vec<Entry<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    namespace: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    observed_status: Part<'a>,
}

impl Description {
    pub fn of(object: &Object, pool: &mut Pool) -> Option<Self> {
        let labels: Labels = object.metadata.labels.decode().filter(|labels: &Labels| !labels.owner.is_empty())?;
        let mut report = dated(object, Dating::ByMarker);
        let mut charts = Box::default();
        match (object.spec.decode::<Spec>(), object.status.decode::<Status>()) {
            (Some(spec), _) if spec.deployer == "Helm" => {
                charts = spec
                    .charts
                    .value()
                    .items()
                    .iter()
                    .map(|chart| Key::new(chart["namespace"].text(), chart["name"].text()))
                    .collect();
            }
            (Some(spec), Some(status)) => read(&mut report, &spec.raw.unwrap_or_default(), &status, pool),
            (None, _) => report.flaw = Some(unreadable("the Description's spec has a field of the wrong type")),
            (_, None) => {
                report.flaw = Some(unreadable("the Description's phase, reason or manifestStatuses has the wrong type"))
            }
        }
        Some(Self { owner: Digest::of(&*labels.owner), report, charts, wakes_rival: !labels.owner_name.is_empty() })
    }
}

fn dated(object: &Object, dating: Dating) -> Report {
    let (metadata, writes) = (&object.metadata, object.metadata.writes());
    Report {
        identity: Digest::of(&*metadata.uid).and(&*metadata.namespace).and(&*metadata.name),
        revision: metadata.generation,
        dating,
        sent_at: writes.of_spec().or(metadata.creation_timestamp),
        reported_at: writes.of_status(),
        ..Report::default()
    }
}

fn unreadable(message: impl AsRef<str>) -> Box<Verdict> {
    Verdict::unknown("UnreadableReport", message).into()
}

fn decode(raw: Part) -> Option<Value> {
    serde_json::from_slice(&STANDARD.decode(raw.decode::<String>()?).ok()?).ok()
}

fn read(report: &mut Report, raw: &[Part], status: &Status, pool: &mut Pool) {
    let entries = status.manifest_statuses.as_deref().unwrap_or_default();
    let outcome = match status.phase.as_deref().unwrap_or_default() {
        "Failure" => {
            let objects: Vec<Value> = raw.iter().copied().filter_map(decode).collect();
            let reason =
                status.reason.as_deref().filter(|reason| !reason.is_empty()).unwrap_or("the agent gave no reason");
            Outcome::Failed(Verdict::degraded("ApplyFailed", redact(reason, &objects)).into())
        }
        "Success" => Outcome::Applied,
        "" if !entries.is_empty() => Outcome::Applied,
        _ => Outcome::Pending(Verdict::awaiting_apply().into()),
    };
    let mut resources = Vec::with_capacity(raw.len());
    for (index, raw) in raw.iter().enumerate() {
        let Some(sent) = pool.sent_encoded(raw.json(), || decode(*raw)) else {
            report.flaw = Some(match &outcome {
                Outcome::Failed(failure) => Box::new((**failure).clone()),
                _ => unreadable(format!("spec.raw[{index}] of the Description is not a Kubernetes object")),
            });
            continue;
        };
        let reading = reading_of(&sent, entries);
        resources.push(Resource::new(pool.observe(sent, reading), outcome.clone()));
    }
    report.resources = resources.into();
}

fn reading_of(sent: &Sent, entries: &[Entry]) -> Reading {
    let id = &sent.id;
    let namesakes = || {
        entries.iter().filter(|entry| {
            entry.name == *id.name
                && (entry.namespace == *id.namespace || entry.namespace.is_empty() || id.namespace.is_empty())
        })
    };
    match (namesakes().find(|entry| entry.kind == *id.kind), namesakes().next()) {
        (Some(entry), _) => match entry.observed_status.decode() {
            Some(status) => Reading::Whole(status),
            None => Reading::Unreadable(*unreadable("observedStatus is nested too deeply")),
        },
        (None, Some(other)) => Reading::Missing(Verdict::progressing(
            "AwaitingStatus",
            format!(
                "applied, but no status: the agent keeps one per name, and a {} has this name too; \
                 rename one, or list this feed last and then annotate it",
                other.kind
            ),
        )),
        (None, None) => Reading::Missing(Verdict::progressing(
            "AwaitingStatus",
            "applied, but no status yet. If this lasts: the agent lost it (annotate the object), its Recovery \
             feature gate is off, another object has this name, or the Subscription's name has a dot",
        )),
    }
}

impl Release {
    pub fn of(object: &Object, pool: &mut Pool) -> Option<Self> {
        let labels: Labels = object.metadata.labels.decode().filter(|labels: &Labels| !labels.owner.is_empty())?;
        // Without the Description's name, which differs per cluster, copies can be shared. Values can be secret.
        let name = object.metadata.name.strip_prefix(&*labels.description).unwrap_or(&object.metadata.name);
        let spec = json!({"digest": Digest::of_json(&object.spec.value()).to_string()});
        let sent = pool.sent(json!({"apiVersion": "apps.clusternet.io/v1alpha1", "kind": "HelmChart", "metadata": {"name": name}, "spec": spec}))?;

        let status = object.status.value();
        // Notes often hold passwords. Only when Helm returned no release are they its error.
        let has_release = status["version"].as_i64().is_some_and(|version| version > 0);
        let description = status["description"].as_str().filter(|text| !text.is_empty() || has_release);
        let description = description.unwrap_or(if has_release { "" } else { status["notes"].text() });
        let resource = match status["phase"].text() {
            "" => {
                let pending = Verdict::progressing("AwaitingApply", "the release has not been installed yet");
                Resource::new(pool.observe(sent, Reading::Missing(pending.clone())), Outcome::Pending(pending.into()))
            }
            phase => {
                let status = json!({"phase": phase, "version": status["version"], "description": description});
                Resource::new(pool.observe(sent, Reading::Whole(status)), Outcome::Applied)
            }
        };
        Some(Self {
            owner: Digest::of(&*labels.owner),
            report: Report { resources: [resource].into(), ..dated(object, Dating::ByLooseMarker) },
        })
    }
}
