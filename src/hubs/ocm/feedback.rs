//! Rebuilds a workload's status from OCM's status feedback.

use serde_json::{Map, Value, json};

use super::{
    config::Config,
    rules::{STAMP_PATH, built_in_rules},
};
use crate::{
    api::{Reason, Text, json::Json},
    report::{Kind, Partial, Reading, Verdict, newest_generation, revision_text},
};

/// A deeper path than this is not followed.
const MAX_PATH_DEPTH: usize = 16;

/// The names and paths behind `WellKnownStatus`.
fn well_known(meta: &Value) -> &'static [(&'static str, &'static str)] {
    match (meta["group"].text(), meta["kind"].text()) {
        ("apps", "Deployment") => &[
            ("Replicas", ".status.replicas"),
            ("ReadyReplicas", ".status.readyReplicas"),
            ("AvailableReplicas", ".status.availableReplicas"),
        ],
        ("apps", "DaemonSet") => &[
            ("DesiredNumberScheduled", ".status.desiredNumberScheduled"),
            ("NumberReady", ".status.numberReady"),
            ("NumberAvailable", ".status.numberAvailable"),
        ],
        ("batch", "Job") => &[
            ("JobSucceeded", ".status.succeeded"),
            ("JobComplete", r#".status.conditions[?(@.type=="Complete")].status"#),
        ],
        ("", "Pod") => {
            &[("PodPhase", ".status.phase"), ("PodReady", r#".status.conditions[?(@.type=="Ready")].status"#)]
        }
        _ => &[],
    }
}

#[derive(Default)]
pub struct Feedback {
    /// Something that was asked for is neither here nor known to be absent.
    has_gap: bool,
    status: Map<String, Value>,
    is_whole: bool,
    /// The fields of the status that arrived, or are known to be absent.
    fields: Vec<String>,
    /// Of the object in the cluster.
    generation: Option<i64>,
    pub replicas: Option<i64>,
    pub stamp: Option<Text>,
    problem: Option<Verdict>,
}

impl Feedback {
    pub fn of(entry: &Value, config: &Config) -> Self {
        let values = entry["statusFeedback"]["values"].items();
        let synced = entry.condition("StatusFeedbackSynced");
        let mut feedback = Self::default();
        if synced.is_false() {
            let message = format!(
                "feedback failed (an object needs the agent's RawFeedbackJsonString gate, and 1024 bytes at most): {}",
                synced.explanation()
            );
            feedback.problem = Some(Verdict::unknown(Reason::StatusFeedbackSyncFailed, message));
        }
        for (name, path) in asked_for(&entry["resourceMeta"], config.feedback_rules, values) {
            match values.iter().find(|value| value["name"] == *name).map(|value| decode(&value["fieldValue"])) {
                Some(Some(value)) => feedback.set(&path, value),
                Some(None) => {
                    feedback.has_gap = true;
                    feedback.problem = Some(Verdict::unknown(
                        Reason::UnreadableReport,
                        format!("the feedback value {name} cannot be read"),
                    ))
                }
                // Kubernetes leaves out zeros. The agent also leaves out what it failed to read, so it must have synced.
                None if synced["reason"] == "StatusFeedbackSynced" => feedback.set(&path, Value::Null),
                None => feedback.has_gap = true,
            }
        }
        feedback
    }

    /// Whether the workload's own controller has yet to see its latest spec.
    pub fn is_behind(&self, kind: Kind) -> bool {
        let is_asked = self.fields.iter().any(|field| field == "observedGeneration");
        let is_expected =
            if kind.always_observes() { is_asked || self.is_whole } else { is_asked && kind == Kind::StatefulSet };
        let observed = || newest_generation(&self.status.clone().into()).or(is_expected.then_some(0));
        self.generation.is_some_and(|generation| observed().is_some_and(|observed| observed < generation))
    }

    pub fn has_values(&self) -> bool {
        self.is_whole || !self.fields.is_empty()
    }

    pub fn has_generation(&self) -> bool {
        self.generation.is_some()
    }

    /// Whether a counter of generations would be among the values, if the object had one.
    pub fn can_show_counter(&self) -> bool {
        self.is_whole || self.fields.iter().any(|field| field == "conditions" || field.ends_with("observedGeneration"))
    }

    /// Of a Job.
    pub fn has_finished(&self) -> bool {
        let status = Value::from(self.status.clone());
        status.condition("Complete").is_true() || status.condition("Failed").is_true()
    }

    /// Why the values that did arrive are not enough: the one that failed may be the bad news.
    pub fn failure(&self) -> Option<Verdict> {
        if self.has_gap && !self.is_whole && !self.fields.is_empty() { self.problem.clone() } else { None }
    }

    pub fn into_reading(self) -> Reading {
        match self.problem {
            _ if self.is_whole => Reading::Whole(self.status.into()),
            _ if !self.fields.is_empty() => Reading::Partial(self.status.into(), Partial { fields: self.fields }),
            Some(problem) => Reading::Withheld(problem),
            None => Reading::Withheld(Verdict::unknown(
                Reason::NoFeedback,
                "it exists, but its health is unknown; add the rules that `statusfold feedback` prints",
            )),
        }
    }

    fn set(&mut self, path: &str, value: Value) {
        let path = path.trim().trim_start_matches(['{', '$']).trim_end_matches('}').trim_start_matches('.');
        match (path, path.strip_prefix("status.")) {
            ("metadata.generation", _) => self.generation = value.as_i64(),
            ("spec.replicas", _) => self.replicas = value.as_i64(),
            _ if path == &STAMP_PATH[1..] => self.stamp = revision_text(value.text()),
            (_, Some(address @ ("loadBalancer.ingress[0].ip" | "loadBalancer.ingress[0].hostname"))) => {
                self.set_address(address, value)
            }
            ("status", _) => match value {
                Value::Object(status) => {
                    self.status.extend(status);
                    self.is_whole = true;
                }
                Value::Null => self.is_whole = true,
                _ => {
                    self.has_gap = true;
                    self.problem =
                        Some(Verdict::unknown(Reason::UnreadableReport, "the feedback for .status is not an object"))
                }
            },
            (_, Some(rest)) => match condition_member(rest) {
                Some((name, member)) => self.set_condition(name, member, value),
                None => self.set_field(rest, value),
            },
            _ => {}
        }
    }

    fn set_field(&mut self, path: &str, value: Value) {
        let names: Vec<&str> = path.split('.').collect();
        if path.contains(['[', '*', '\\']) || names.len() > MAX_PATH_DEPTH {
            return;
        }
        let Some((last, parents)) = names.split_last() else { return };
        self.fields.push(path.to_owned());
        if value.is_null() {
            return;
        }
        let parent = parents.iter().try_fold(&mut self.status, |holder, name| {
            holder.entry(*name).or_insert_with(|| json!({})).as_object_mut()
        });
        if let Some(parent) = parent {
            parent.insert((*last).to_owned(), value);
        }
    }

    /// A default agent cannot send a list, so a load balancer's first address stands for all.
    fn set_address(&mut self, path: &str, value: Value) {
        self.fields.push("loadBalancer.ingress".to_owned());
        if let Some((_, member)) = path.rsplit_once('.')
            && !value.is_null()
        {
            self.status.insert("loadBalancer".to_owned(), json!({"ingress": [{member: value}]}));
        }
    }

    fn set_condition(&mut self, name: &str, member: &str, value: Value) {
        self.fields.push(format!("conditions.{name}.{member}"));
        let conditions = self.status.entry("conditions").or_insert_with(|| json!([]));
        let Some(conditions) = conditions.as_array_mut() else { return };
        if value.is_null() {
            return;
        }
        match conditions.iter_mut().find(|condition| condition["type"] == name).and_then(Value::as_object_mut) {
            Some(condition) => {
                condition.insert(member.to_owned(), value);
            }
            None => conditions.push(json!({"type": name, member: value})),
        }
    }
}

/// `conditions[?(@.type=="X")].status` → X and status.
fn condition_member(path: &str) -> Option<(&str, &str)> {
    let (filter, member) = path.strip_prefix("conditions[?(@.type")?.split_once(")].")?;
    Some((filter.trim().strip_prefix("==")?.trim().trim_matches(['"', '\'']), member))
}

fn decode(field: &Value) -> Option<Value> {
    match field["type"].text() {
        "Integer" => field.get("integer").cloned(),
        "String" => field.get("string").cloned(),
        "Boolean" => field.get("boolean").cloned(),
        "JsonRaw" => serde_json::from_str(field["jsonRaw"].as_str()?).ok(),
        _ => None,
    }
}

/// The names and paths that the work asks for.
fn asked_for(meta: &Value, rules: &[Value], values: &[Value]) -> Vec<(String, String)> {
    let owned = |(name, path): &(&str, &str)| ((*name).to_owned(), (*path).to_owned());
    let mut asked = Vec::new();
    for rule in rules {
        if rule["type"] == "WellKnownStatus" {
            asked.extend(well_known(meta).iter().map(owned));
        }
        asked.extend(rule["jsonPaths"].items().iter().map(|path| owned(&(path["name"].text(), path["path"].text()))));
    }
    if !rules.is_empty() {
        return asked;
    }

    // An event does not carry the rules, so the names that arrived must tell.
    let arrived = || values.iter().map(|value| value["name"].text());
    if arrived().any(|name| well_known(meta).iter().any(|(known, _)| *known == name)) {
        asked.extend(well_known(meta).iter().map(owned));
    }
    // Zeros are left out, but the rules that `statusfold feedback` prints always come together.
    if arrived().any(|name| name == "metadata.generation") {
        asked.extend(built_in_rules(Kind::named(meta["group"].text(), meta["kind"].text())));
    }
    for name in arrived() {
        if asked.iter().all(|(known, _)| known != name) {
            asked.extend(path_named(name).map(|path| (name.to_owned(), path)));
        }
    }
    asked
}

/// The path of a value, by the names that `statusfold feedback` and OCM's manual give.
fn path_named(name: &str) -> Option<String> {
    let condition = |name: &str, member: &str| format!(r#".status.conditions[?(@.type=="{name}")].{member}"#);
    Some(match name.split('.').collect::<Vec<_>>()[..] {
        ["revision"] => STAMP_PATH.to_owned(),
        ["generation"] => ".metadata.generation".to_owned(),
        ["progressing"] => condition("Progressing", "reason"),
        ["status", "conditions", name, member] => condition(name, member),
        ["status" | "metadata" | "spec", ..] => format!(".{name}"),
        [field] if field.starts_with(|c: char| c.is_ascii_lowercase()) => format!(".status.{field}"),
        _ => return None,
    })
}
