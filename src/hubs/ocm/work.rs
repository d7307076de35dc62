//! Open Cluster Management's ManifestWork. The same reading serves works that arrive as events.

use serde_json::Value;

use super::{feedback::Feedback, kinds::REPLICA_SET, replica_set::revision_of};
use crate::{
    api::{
        Reason,
        json::Json,
        object::Object,
        status::{Health, ResourceId},
    },
    hubs::{
        Application,
        rollup::{Entry, Work, entry_of, outdated, reason_or, report_on},
    },
    report::{Kind, Outcome, Pool, Reading, Report, Resource, Verdict},
};

const REPLICA_SET_LABEL: &str = "work.open-cluster-management.io/manifestworkreplicaset";
const ADD_ON_LABEL: &str = "open-cluster-management.io/addon-name";
const HOSTED_ADD_ON_LABEL: &str = "open-cluster-management.io/addon-namespace";
/// The names of `conditionRules` that hold when the workload has failed.
const FAILURES: [&str; 4] = ["Degraded", "Failed", "Stalled", "Error"];

/// `None` for an add-on's removal hook, which is no part of the running add-on.
pub fn read(object: &Object, pool: &mut Pool) -> Option<Work> {
    let (metadata, labels) = (&object.metadata, object.metadata.label_map());
    if labels.get(ADD_ON_LABEL).is_some_and(|add_on| metadata.name.starts_with(&format!("addon-{add_on}-pre-delete"))) {
        return None;
    }
    let (spec, status) = (object.spec.value(), object.status.value());
    let report = Snapshot {
        manifests: Some(spec["workload"]["manifests"].items()),
        configs: spec["manifestConfigs"].items(),
        status: &status,
        entries: status["resourceStatus"]["manifests"].items(),
        generation: Some(metadata.generation),
    }
    .report(pool);
    let set = labels.get(REPLICA_SET_LABEL).and_then(|set| set.split_once('.'));
    let owner = set.map(|(namespace, name)| Application::new(REPLICA_SET, namespace, name));
    let hosted = labels.get(HOSTED_ADD_ON_LABEL).filter(|cluster| **cluster != metadata.namespace);
    let host = hosted.map(|_| metadata.namespace.as_ref().into());
    Some(Work {
        owner,
        revision: revision_of(&spec),
        host,
        ..Work::of(object, hosted.map_or(&metadata.namespace, String::as_str), report)
    })
}

/// One version of a work, however it arrived.
pub struct Snapshot<'a> {
    /// `None` if only the status is at hand.
    pub manifests: Option<&'a [Value]>,
    pub configs: &'a [Value],
    /// Holds the work's conditions.
    pub status: &'a Value,
    pub entries: &'a [Value],
    /// What a current condition names. `None` if the source does not count generations.
    pub generation: Option<i64>,
}

impl Snapshot<'_> {
    pub fn report(&self, pool: &mut Pool) -> Report {
        if let Some(manifests) = self.manifests {
            let is_current = self.is_current("Applied");
            return report_on(manifests, pool, |ordinal, manifest| {
                self.read_entry(entry_of(self.entries, "resourceMeta", (ordinal, manifest), is_current))
            });
        }
        let resource_of = |entry: &Value| -> Resource {
            let [group, version, kind, namespace, name] =
                ["group", "version", "kind", "namespace", "name"].map(|key| entry["resourceMeta"][key].text());
            let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
            let sent = pool.named(ResourceId::new(&api_version, kind, namespace, name));
            self.read_entry(entry).into_resource(sent, pool)
        };
        let unreadable = match self.read_entry(&Value::Null).outcome {
            Outcome::Failed(verdict) | Outcome::Pending(verdict) if self.entries.is_empty() => {
                Some(Box::new((*verdict).clone()))
            }
            _ => None,
        };
        Report { resources: self.entries.iter().map(resource_of).collect(), unreadable, ..Report::default() }
    }

    fn is_current(&self, condition: &str) -> bool {
        let condition = self.status.condition(condition);
        !condition.is_null() && self.generation.is_none_or(|generation| condition["observedGeneration"] == generation)
    }

    fn read_entry(&self, entry: &Value) -> Entry {
        let applied = if entry.is_null() { self.status.condition("Applied") } else { entry.condition("Applied") };
        if applied.is_denied() && self.is_current("Applied") {
            return Entry::failed(applied, self.manifests.unwrap_or_default());
        } else if entry.is_null() || self.status.condition("Applied").is_null() {
            return Entry::pending();
        }
        let mut read = self.existing(entry);
        // Two loops write the status, and either may be the first to reach a new generation.
        if !self.is_current("Applied") || !self.is_current("Available") {
            read.outcome = outdated();
        }
        // An event has no deletion time, so only this condition tells.
        if self.status.condition("Deleting").holds() {
            read.outcome = Outcome::Outdated(Verdict::terminating().into());
        }
        read
    }

    /// OCM's Available says only that the object exists.
    fn existing(&self, entry: &Value) -> Entry {
        let available = entry.condition("Available");
        // While the object is missing, the agent leaves its old feedback in place.
        if !available.holds() {
            let health = if available["status"] == "Unknown" { Health::Unknown } else { Health::Progressing };
            let message = format!("not found to exist in the cluster: {}", available.explanation());
            return Entry::bare(
                Outcome::Limited,
                Verdict::new(health, reason_or(available, Reason::AwaitingStatus), message),
            );
        }
        let (by_rules, feedback) = (rule_verdict(entry), Feedback::of(entry, self.configs));
        let objection =
            by_rules.clone().filter(|verdict| matches!(verdict.health, Health::Progressing | Health::Degraded));
        let kind = Kind::named(entry["resourceMeta"]["group"].text(), entry["resourceMeta"]["kind"].text());
        let outcome = match objection.max(feedback.failure()) {
            _ if feedback.is_behind(kind) => outdated(),
            Some(limit) => Outcome::Limited(limit.into()),
            None => Outcome::Applied,
        };
        match (feedback.into_reading(), by_rules) {
            (Reading::Withheld(_), Some(verdict)) => Entry::new(outcome, Reading::Withheld(verdict)),
            (reading, _) => Entry::new(outcome, reading),
        }
    }
}

/// The worst of what the work's own `conditionRules` say.
fn rule_verdict(entry: &Value) -> Option<Verdict> {
    let ruled =
        entry["conditions"].items().iter().filter(|condition| condition["reason"].text().starts_with("ConditionRule"));
    // A rollout that gave up is not progressing either, so that is good news only if a failure would show.
    let sees_failure = ruled.clone().any(|condition| FAILURES.contains(&condition["type"].text()));
    let verdicts = ruled.filter_map(|condition| {
        let name = condition["type"].text();
        let message = format!("{name}={}: {}", condition["status"].text(), condition.explanation());
        Some(match (name, condition.holds()) {
            _ if condition["reason"] != "ConditionRuleEvaluated" => {
                Verdict::unknown(Reason::parse(condition["reason"].text()), message)
            }
            (_, true) if FAILURES.contains(&name) => Verdict::degraded(Reason::StatusFailed, message),
            ("Complete", true) => Verdict::unknown(
                Reason::NoFeedback,
                "it has finished, but OCM does not say how; add a feedback rule for its conditions",
            ),
            ("Ready" | "Healthy" | "Succeeded", true) => Verdict::healthy(),
            ("Progressing", false) if sees_failure => Verdict::healthy(),
            ("Ready" | "Healthy" | "Succeeded" | "Complete", false) | ("Progressing", true) => {
                Verdict::progressing(Reason::StatusNotReady, message)
            }
            // The author chooses the names, and any other may mean good or bad.
            _ => return None,
        })
    });
    verdicts.max()
}
