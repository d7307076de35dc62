//! The agent's report on a work. The same reading serves works that arrive as events.

use serde_json::Value;

use super::{config::Config, feedback::Feedback};
use crate::{
    api::{Reason, Text, json::Json, status::Health},
    hubs::works::{Entry, entry_of, id_in, outdated, reason_or, report_on, without_replicas},
    report::{FreshnessCheck, Kind, Outcome, Pool, Reading, Report, Resource, Verdict, has_time_to_live, stamp_in},
};

/// The names of `conditionRules` that are true when the workload has failed.
const FAILURES: [&str; 4] = ["Degraded", "Failed", "Stalled", "Error"];

/// One version of a work, however it arrived.
pub struct Reported<'a> {
    /// `None` if only the status is at hand.
    pub manifests: Option<&'a [Value]>,
    pub configs: &'a [Value],
    /// Has the work's conditions.
    pub status: &'a Value,
    pub entries: &'a [Value],
    /// What a current condition names. `None` if the source does not count generations.
    pub generation: Option<i64>,
    /// The stamp on the work itself, which stands for its objects' where their manifests are not at hand.
    pub stamp: Option<Text>,
}

impl Reported<'_> {
    pub fn report(&self, pool: &mut Pool) -> Report {
        let Some(manifests) = self.manifests else { return self.report_without_spec(pool) };
        let is_current = self.is_current("Applied");
        let entry_for =
            |ordinal: usize| entry_of(self.entries, "resourceMeta", ordinal, &manifests[ordinal], is_current);
        let as_run: Vec<Value> =
            (0..manifests.len()).map(|ordinal| self.as_run(&manifests[ordinal], entry_for(ordinal))).collect();
        report_on(&as_run, pool, |ordinal, manifest| self.read_entry(entry_for(ordinal), manifest))
    }

    /// The manifest, with the count that the cluster is really meant to run, or with none if that is not known.
    fn as_run(&self, manifest: &Value, entry: &Value) -> Value {
        let config = Config::of(&entry["resourceMeta"], self.configs);
        let is_owned_there = config.leaves_replicas_alone() || manifest["spec"]["replicas"].is_null();
        if !is_owned_there || !manifest.is_object() {
            return manifest.clone();
        }
        let mut manifest = without_replicas(manifest);
        if let Some(replicas) = Feedback::of(entry, &config).replicas
            && (manifest["spec"].is_object() || manifest["spec"].is_null())
        {
            manifest["spec"]["replicas"] = replicas.into();
        }
        manifest
    }

    fn report_without_spec(&self, pool: &mut Pool) -> Report {
        let resource_of = |entry: &Value| -> Resource {
            let meta = &entry["resourceMeta"];
            let stamp = Feedback::of(entry, &Config::of(meta, self.configs)).stamp.or(self.stamp.clone());
            let sent = pool.named(id_in(meta), stamp);
            self.read_entry(entry, &Value::Null).into_resource(sent, pool)
        };
        let unreadable = match self.read_entry(&Value::Null, &Value::Null).outcome {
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

    fn read_entry(&self, entry: &Value, manifest: &Value) -> Entry {
        let applied = if entry.is_null() { self.status.condition("Applied") } else { entry.condition("Applied") };
        if applied.is_false() && self.is_current("Applied") {
            // What the agent could not even name may be anything.
            let kind = manifest["kind"].as_str().unwrap_or(entry["resourceMeta"]["kind"].text());
            let mut failed = Entry::failed(applied, entry.is_null() || ["Secret", ""].contains(&kind));
            if let Outcome::Failed(verdict) = &mut failed.outcome
                && kind == "Job"
                && Config::of(&entry["resourceMeta"], self.configs).is_update()
            {
                *verdict = verdict.adding("a Job cannot be updated: give it the updateStrategy CreateOnly").into();
            }
            return failed;
        }
        if self.status.condition("Complete").is_true() && !self.is_current("Applied") {
            let message =
                "the work is Complete, so its agent applies no edit; send the change in a work of another name";
            return Entry::bare(Outcome::Outdated, Verdict::unknown(Reason::WorkComplete, message));
        }
        if entry.is_null() || self.status.condition("Applied").is_null() {
            return Entry::pending();
        }
        let mut read = self.existing(entry, manifest);
        // Two loops write the status, and either may be the first to reach a new generation.
        if !self.is_current("Applied") || !self.is_current("Available") {
            read.outcome = outdated();
        }
        // An event has no deletion time, so only this condition tells.
        if self.status.condition("Deleting").is_true() {
            read.outcome = Outcome::Outdated(Verdict::terminating().into());
        }
        read
    }

    /// OCM's Available says only that the object exists.
    fn existing(&self, entry: &Value, manifest: &Value) -> Entry {
        let meta = &entry["resourceMeta"];
        let available = entry.condition("Available");
        let kind = Kind::named(meta["group"].text(), meta["kind"].text());
        let config = Config::of(meta, self.configs);
        // While the object is missing, the agent leaves its old feedback in place. That is only right for a Job that
        // was removed because it had finished.
        let may_expire = manifest.is_null() || has_time_to_live(manifest);
        let feedback = Feedback::of(entry, &config);
        let has_finished = entry.condition("Complete").is_true() || feedback.has_finished();
        let has_expired = kind == Kind::Job && available.is_false() && may_expire && has_finished;
        if !available.is_true() && !has_expired {
            let health = if available["status"] == "Unknown" { Health::Unknown } else { Health::Progressing };
            let mut message = format!("not found to exist in the cluster: {}", available.explanation());
            if has_time_to_live(manifest) {
                message += "; its ttlSecondsAfterFinished may have removed it before the agent saw how it ended, so raise that";
            }
            return Entry::bare(
                Outcome::Limited,
                Verdict::new(health, reason_or(available, Reason::AwaitingStatus), message),
            );
        }

        let by_rules = rule_verdict(entry);
        // We know what the counters of Kubernetes' own kinds mean, and not what the author's rules do.
        let is_outranked = kind != Kind::Custom && feedback.has_values();
        let objection = by_rules
            .clone()
            .filter(|verdict| !is_outranked && matches!(verdict.health, Health::Progressing | Health::Degraded));
        let lacks_count = config.is_read_only() && kind.is_replicated() && feedback.replicas.is_none();
        let unverified = lacks_count.then(|| {
            Verdict::unknown(
                Reason::IncompleteReport,
                "it is ReadOnly; `statusfold feedback` prints the rule for .spec.replicas",
            )
        });
        let hidden = (config.hides_rules && !feedback.has_generation() && kind.always_observes()).then(|| {
            let message =
                "the agent uses only the first manifestConfigs entry that has feedbackRules; remove the earlier one";
            Verdict::unknown(Reason::IncompleteReport, message)
        });
        let stamps = feedback.stamp.clone().zip(stamp_in(&manifest["metadata"]["annotations"]));
        let outcome = match objection.max(feedback.failure()).or(unverified).or(hidden) {
            _ if let Some((found, sent)) = stamps.as_ref().filter(|(found, sent)| found != sent) => {
                let advice = if config.is_create_only() {
                    "; its updateStrategy is CreateOnly, so no edit is applied"
                } else {
                    ""
                };
                let message = format!("the cluster has revision {found}, not {sent}{advice}");
                Outcome::Outdated(Verdict::progressing(Reason::AwaitingRevision, message).into())
            }
            _ if feedback.is_behind(kind) => outdated(),
            Some(limit) => Outcome::Limited(limit.into()),
            None => Outcome::Applied,
        };

        let (freshness_check, outcome) = match stamps {
            // The stamp in the cluster shows which copy was created.
            Some(_) if config.is_create_only() => (FreshnessCheck::Stated, outcome),
            _ => self.freshness_check(kind, &config, &feedback, outcome),
        };
        let reading = match (feedback.into_reading(), by_rules) {
            (Reading::Withheld(_), Some(verdict)) => Reading::Withheld(verdict),
            (reading, _) => reading,
        };
        Entry { freshness_check, ..Entry::new(outcome, reading) }
    }

    /// The work's conditions date the agent's look at the object, not the status that it found there.
    fn freshness_check(
        &self,
        kind: Kind,
        config: &Config,
        feedback: &Feedback,
        outcome: Outcome,
    ) -> (FreshnessCheck, Outcome) {
        let is_edited = self.generation.is_some_and(|generation| generation > 1);
        let has_counter = kind.is_replicated() || matches!(kind, Kind::DaemonSet | Kind::Custom);
        if config.is_create_only() {
            (FreshnessCheck::NeverUpdated, outcome)
        } else if self.manifests.is_none() || config.is_read_only() || !has_counter {
            (FreshnessCheck::Stated, outcome)
        } else if feedback.has_generation() {
            (FreshnessCheck::StatedEarly, outcome)
        } else if is_edited && !feedback.can_show_counter() && outcome == Outcome::Applied && feedback.has_values() {
            (FreshnessCheck::Stated, Outcome::Limited(Verdict::undated().into()))
        } else {
            (FreshnessCheck::ByMarkerAlone, outcome)
        }
    }
}

/// The worst of what the work's own `conditionRules` say.
fn rule_verdict(entry: &Value) -> Option<Verdict> {
    let ruled =
        entry["conditions"].items().iter().filter(|condition| condition["reason"].text().starts_with("ConditionRule"));
    // OCM's own manual calls any replica that is not ready Degraded, which is so in every rollout.
    let is_rolling_out = ruled.clone().any(|condition| condition["type"] == "Progressing" && condition.is_true());
    let verdicts = ruled.filter_map(|condition| {
        let name = condition["type"].text();
        let message = format!("{name}={}: {}", condition["status"].text(), condition.explanation());
        Some(match (name, condition.is_true()) {
            _ if condition["reason"] != "ConditionRuleEvaluated" => {
                Verdict::unknown(Reason::parse(condition["reason"].text()), message)
            }
            ("Degraded", true) if is_rolling_out => Verdict::progressing(Reason::StatusNotReady, message),
            (_, true) if FAILURES.contains(&name) => Verdict::degraded(Reason::StatusFailed, message),
            ("Complete", true) => Verdict::unknown(
                Reason::NoFeedback,
                "it has finished, but OCM does not say how; add the rules that `statusfold feedback` prints",
            ),
            ("Ready" | "Healthy" | "Succeeded", true) => Verdict::healthy(),
            ("Ready" | "Healthy" | "Succeeded" | "Complete", false) | ("Progressing", true) => {
                Verdict::progressing(Reason::StatusNotReady, message)
            }
            // The author chooses the names, and any other may mean good or bad.
            _ => return None,
        })
    });
    verdicts.max()
}
