//! A Description → a report. `spec.raw` is large and holds Secrets, so it is never kept, logged or quoted.

use std::{borrow::Cow, num::NonZeroU32, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::{
        Reason,
        json::Json,
        object::{Key, Object, Part},
    },
    report::{
        Digest, FreshnessCheck, Kind, Outcome, Pool, Reading, Report, Resource, Sent, SentObjects, Verdict,
        without_secrets,
    },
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
    /// Kept alive so that the pool need not decode the same spec again.
    sent_objects: Option<Arc<SentObjects>>,
}

/// The labels that tie a Description or a HelmRelease to its Subscription.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OwnerLabels<'a> {
    #[serde(borrow, rename = "apps.clusternet.io/subs.uid")]
    pub owner: Cow<'a, str>,
    #[serde(borrow, rename = "apps.clusternet.io/subs.name")]
    owner_name: Cow<'a, str>,
    #[serde(borrow, rename = "apps.clusternet.io/config.name")]
    pub description: Cow<'a, str>,
}

impl<'a> OwnerLabels<'a> {
    /// `None` for an object that no Subscription owns.
    pub fn of(object: &'a Object) -> Option<Self> {
        object.metadata.labels.decode().filter(|labels: &Self| !labels.owner.is_empty())
    }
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

impl<'a> Status<'a> {
    fn entries(&self) -> &[Entry<'a>] {
        self.manifest_statuses.as_deref().unwrap_or_default()
    }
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
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.owner == other.owner && self.charts == other.charts && self.report.says_the_same_as(&other.report)
    }

    pub fn of(object: &Object, pool: &mut Pool) -> Option<Self> {
        let labels = OwnerLabels::of(object)?;
        let mut report = dated(object);
        let sent_objects = pool.sent_objects(object.spec.json(), |pool| {
            let spec = object.spec.decode().filter(|spec: &Spec| spec.deployer != "Helm")?;
            Some(spec.raw.into_iter().flatten().map(|raw| pool.sent_encoded(raw.json(), || decode(raw))).collect())
        });
        let mut charts = Box::default();
        match (&sent_objects, object.status.decode::<Status>()) {
            (Some(sent_objects), Some(status)) => {
                read(&mut report, sent_objects, &status, outcome_of(&status, sent_objects), pool)
            }
            (Some(_), None) => {
                report.unreadable =
                    Some(unreadable("the Description's phase, reason or manifestStatuses has the wrong type"))
            }
            (None, _) => match object.spec.decode::<Spec>() {
                Some(helm) => charts = helm.charts.value().items().iter().map(chart_key).collect(),
                None => report.unreadable = Some(unreadable("the Description's spec has a field of the wrong type")),
            },
        }
        let wakes_rival = !labels.owner_name.is_empty();
        Some(Self { owner: Digest::of(&*labels.owner), report, charts, wakes_rival, sent_objects })
    }
}

fn chart_key(chart: &Value) -> Key {
    Key::new(chart["namespace"].text(), chart["name"].text())
}

/// A report with its identity and times, and no resources yet.
pub fn dated(object: &Object) -> Report {
    let metadata = &object.metadata;
    let writes = object.metadata.writes();
    Report {
        identity: Digest::of_parts(metadata.identity()),
        generation: metadata.generation,
        sent_at: writes.of_spec().or(metadata.creation_timestamp),
        reported_at: writes.of_status(),
        ..Report::default()
    }
}

fn unreadable(message: impl AsRef<str>) -> Box<Verdict> {
    Verdict::unknown(Reason::UnreadableReport, message).into()
}

fn decode(raw: Part) -> Option<Value> {
    serde_json::from_slice(&STANDARD.decode(raw.decode::<String>()?).ok()?).ok()
}

fn outcome_of(status: &Status, sent_objects: &SentObjects) -> Outcome {
    match status.phase.as_deref().unwrap_or_default() {
        "Failure" => {
            let has_secret = sent_objects.iter().any(|sent| sent.as_ref().is_none_or(|sent| sent.is_secret()));
            let reason =
                status.reason.as_deref().filter(|reason| !reason.is_empty()).unwrap_or("the agent gave no reason");
            Outcome::Failed(
                Verdict::degraded(Reason::ApplyFailed, without_secrets(reason, has_secret, "Description")).into(),
            )
        }
        "Success" => Outcome::Applied,
        "" if !status.entries().is_empty() => Outcome::Applied,
        _ => Outcome::Pending(Verdict::awaiting_apply().into()),
    }
}

fn read(report: &mut Report, sent_objects: &SentObjects, status: &Status, outcome: Outcome, pool: &mut Pool) {
    let mut resources = Vec::with_capacity(sent_objects.len());
    let mut entries: Vec<&Entry> = status.entries().iter().collect();
    entries.sort_by_key(|entry| &entry.name);
    for (index, sent) in sent_objects.iter().enumerate() {
        let Some(sent) = sent else {
            report.unreadable = Some(match &outcome {
                Outcome::Failed(failure) => Box::new((**failure).clone()),
                _ => unreadable(format!("spec.raw[{index}] of the Description is not a Kubernetes object")),
            });
            continue;
        };
        let first = entries.partition_point(|entry| *entry.name < *sent.id.name);
        let namesakes = entries[first..].iter().copied().take_while(|entry| entry.name == *sent.id.name);
        let namesakes: Vec<&Entry> = namesakes
            .filter(|entry| {
                entry.namespace == *sent.id.namespace || entry.namespace.is_empty() || sent.id.namespace.is_empty()
            })
            .collect();
        // A live agent gives every object an entry, so this one was added after its last look.
        let is_new =
            namesakes.is_empty() && !entries.is_empty() && report.predates_spec() && outcome == Outcome::Applied;
        let outcome = if is_new { Outcome::Pending(Verdict::awaiting_apply().into()) } else { outcome.clone() };
        let observation = match status_of(sent, &namesakes, entries.is_empty()) {
            Ok(status) => pool.observe_encoded(sent, status.json(), || match status.decode() {
                Some(status) => Reading::Whole(status),
                None => Reading::Unreadable(*unreadable("observedStatus is nested too deeply")),
            }),
            Err(why_not) => pool.observe(sent.clone(), Reading::Missing(why_not)),
        };
        let entry = namesakes.iter().find(|entry| sent.kind == Kind::Deployment && entry.kind == "Deployment");
        resources.push(Resource {
            freshness_check: FreshnessCheck::ByMarker,
            progressed_second: entry.and_then(|entry| progressed_second(entry.observed_status)),
            ..Resource::new(observation, outcome)
        });
    }
    // So that a feed finds its copies without a scan.
    resources.sort_by(|a, b| a.sent().id.name.cmp(&b.sent().id.name));
    report.resources = resources.into();
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conditions<'a> {
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition<'a> {
    r#type: &'a str,
    last_update_time: Option<Timestamp>,
}

fn progressed_second(status: Part) -> Option<NonZeroU32> {
    let conditions = status.decode::<Conditions>()?.conditions;
    let time = conditions.iter().find(|condition| condition.r#type == "Progressing")?.last_update_time?;
    NonZeroU32::new(time.as_second().try_into().ok()?)
}

fn status_of<'a>(sent: &Sent, namesakes: &[&Entry<'a>], has_no_entries: bool) -> Result<Part<'a>, Verdict> {
    if let Some(entry) = namesakes.iter().find(|entry| entry.kind == *sent.id.kind) {
        return Ok(entry.observed_status);
    }
    let message = match namesakes.first() {
        Some(other) => {
            format!("applied, but no status: the agent keeps one per name, and a {} has this name too", other.kind)
        }
        None if has_no_entries => {
            "applied, but no status yet (an agent needs its Recovery gate to send any)".to_owned()
        }
        None => "applied, but no status yet".to_owned(),
    };
    Err(Verdict::progressing(Reason::AwaitingStatus, message))
}
