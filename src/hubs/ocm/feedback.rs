//! Rebuilds a workload's status from OCM's status feedback.

use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use crate::{
    api::{Reason, json::Json},
    report::{Kind, Partial, Reading, Verdict, newest_generation},
};

const REMEDY: &str = "add a JSONPaths feedback rule for";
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
    /// The fields of the status that are known, be it to be absent.
    fields: Vec<String>,
    /// Of the object in the cluster.
    generation: Option<i64>,
    problem: Option<Verdict>,
}

impl Feedback {
    pub fn of(entry: &Value, configs: &[Value]) -> Self {
        let values = entry["statusFeedback"]["values"].items();
        let synced = entry.condition("StatusFeedbackSynced");
        let mut feedback = Self::default();
        if synced.is_denied() {
            let message = format!(
                "feedback failed (an object needs the agent's RawFeedbackJsonString gate, and 1024 bytes at most): {}",
                synced.explanation()
            );
            feedback.problem = Some(Verdict::unknown(Reason::StatusFeedbackSyncFailed, message));
        }
        for (name, path) in asked_for(&entry["resourceMeta"], configs, values) {
            match values.iter().find(|value| value["name"] == name).map(|value| decode(&value["fieldValue"])) {
                Some(Some(value)) => feedback.set(path, value),
                Some(None) => {
                    feedback.has_gap = true;
                    feedback.problem = Some(Verdict::unknown(
                        Reason::UnreadableReport,
                        format!("the feedback value {name} cannot be read"),
                    ))
                }
                // Kubernetes leaves out zeros, but so does the agent what it failed to read.
                None if synced["reason"] == "StatusFeedbackSynced" => feedback.set(path, Value::Null),
                None => feedback.has_gap = true,
            }
        }
        feedback
    }

    /// Whether the workload's own controller has yet to see its latest spec.
    pub fn is_behind(&self, kind: Kind) -> bool {
        let is_asked = self.fields.iter().any(|field| field == "observedGeneration");
        let is_expected = if kind.always_observes() {
            is_asked || self.is_whole
        } else {
            is_asked && matches!(kind, Kind::StatefulSet | Kind::Custom)
        };
        let observed = || newest_generation(&self.status.clone().into()).or(is_expected.then_some(0));
        self.generation.is_some_and(|generation| observed().is_some_and(|observed| observed < generation))
    }

    /// Why the values that did arrive are not enough: the one that failed may be the bad news.
    pub fn failure(&self) -> Option<Verdict> {
        if self.has_gap && !self.is_whole && !self.fields.is_empty() { self.problem.clone() } else { None }
    }

    pub fn into_reading(self) -> Reading {
        match self.problem {
            _ if self.is_whole => Reading::Whole(self.status.into()),
            _ if !self.fields.is_empty() => {
                Reading::Partial(self.status.into(), Partial { fields: self.fields, remedy: REMEDY })
            }
            Some(problem) => Reading::Withheld(problem),
            None => Reading::Withheld(Verdict::unknown(
                Reason::NoFeedback,
                format!("it exists, but its health is unknown: {REMEDY} .status, or for its fields"),
            )),
        }
    }

    fn set(&mut self, path: &str, value: Value) {
        let path = path.trim().trim_start_matches(['{', '$']).trim_end_matches('}').trim_start_matches('.');
        match (path, path.strip_prefix("status.")) {
            ("metadata.generation", _) => self.generation = value.as_i64(),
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
        self.fields.extend(names.first().map(|name| (*name).to_owned()));
        let parent = parents.iter().try_fold(&mut self.status, |holder, name| {
            holder.entry(*name).or_insert_with(|| json!({})).as_object_mut()
        });
        if let Some(parent) = parent
            && !value.is_null()
        {
            parent.insert((*last).to_owned(), value);
        }
    }

    fn set_condition(&mut self, name: &str, member: &str, value: Value) {
        self.fields.extend([format!("conditions.{name}"), format!("conditions.{name}.{member}")]);
        let conditions = self.status.entry("conditions").or_insert_with(|| json!([]));
        let Some(conditions) = conditions.as_array_mut() else { return };
        if value.is_null() {
            return;
        }
        match conditions.iter_mut().find(|condition| condition["type"] == name).and_then(Value::as_object_mut) {
            Some(condition) => drop(condition.insert(member.to_owned(), value)),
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

/// The names and paths that the work asks for. Without its rules, the names that arrived must tell.
fn asked_for<'a>(meta: &Value, configs: &'a [Value], values: &[Value]) -> Vec<(&'a str, &'a str)> {
    let covers = |config: &&Value| {
        let id = &config["resourceIdentifier"];
        ["group", "resource"].iter().all(|key| id[key].text() == meta[key].text())
            && ["namespace", "name"].iter().all(|key| matches_glob(id[key].text(), meta[key].text()))
    };
    let Some(rules) =
        configs.iter().filter(covers).map(|config| config["feedbackRules"].items()).find(|rules| !rules.is_empty())
    else {
        let arrived = |name: &str| values.iter().any(|value| value["name"] == name);
        let set = Some(well_known(meta)).filter(|set| set.iter().any(|(name, _)| arrived(name)));
        return set
            .unwrap_or_default()
            .iter()
            .copied()
            .chain(arrived("status").then_some(("status", ".status")))
            .collect();
    };
    let of_rule = |rule: &'a Value| match rule["type"].text() {
        "WellKnownStatus" => well_known(meta).to_vec(),
        _ => rule["jsonPaths"].items().iter().map(|path| (path["name"].text(), path["path"].text())).collect(),
    };
    rules.iter().flat_map(of_rule).collect()
}

/// `*` matches any run of characters.
fn matches_glob(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}
