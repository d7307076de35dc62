//! A StatusGate or a StatusRollup. Both are gates here: a rollup has no namespace, and may select works itself.

use std::collections::HashSet;

use jiff::SignedDuration;
use kube::core::Selector;
use serde::Deserialize;
use serde_json::Value;

use super::{
    application::TargetRef,
    selector::{InvalidSelector, parse_selector},
};
use crate::{
    api::{
        Reason, Text,
        annotations::Annotations,
        gate::Source,
        json::Json,
        object::{Key, Object},
        parse_duration,
    },
    fold::{Problem, Release},
    report::{Digest, revision_text},
};

/// What the Kustomize recipe leaves at both ends where its reference was not rewritten.
const PLACEHOLDER: &str = "revision";
const TARGET_FIELDS: [&str; 6] = ["targetRef", "source", "selector", "workName", "clusters", "clusterSelector"];

#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub subject: Subject,
    /// Of the fields of the spec that say what is judged.
    pub target: Digest,
    /// The clusters that must run the application; if there are none, the hub decides.
    pub clusters: Vec<Text>,
    pub cluster_selector: Option<Selector>,
    pub annotations: Annotations,
    pub release: Release,
    /// A field that cannot be read.
    pub invalid: Option<Problem>,
}

/// What a gate is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Named(TargetRef),
    /// The applications of its namespace that have these labels.
    Labelled(Selector),
    Works(Selection),
    Invalid(Problem),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub source: Source,
    pub selector: Result<Option<Selector>, InvalidSelector>,
    /// One of the selector's `matchLabels`.
    pub required_label: Option<(String, String)>,
    pub work_name: Option<String>,
}

impl Gate {
    pub(super) fn of_status_gate(object: &Object) -> Self {
        let spec = object.spec.value();
        let namespace = if object.metadata.namespace.is_empty() { "default" } else { &object.metadata.namespace };
        let subject = match (&spec["targetRef"], &spec["selector"]) {
            (target, Value::Null) => target_of(target, namespace),
            (Value::Null, selector) => {
                selector_in(selector, "selector").map_or_else(Subject::Invalid, Subject::Labelled)
            }
            _ => Subject::Invalid(invalid("set either targetRef or selector")),
        };
        Self::new(object, &spec, subject)
    }

    pub(super) fn of_status_rollup(object: &Object) -> Self {
        let spec = object.spec.value();
        let subject = match (&spec["targetRef"], Source::deserialize(&spec["source"])) {
            (Value::Null, Ok(source)) => Subject::Works(Selection::of(source, &spec)),
            (Value::Null, Err(_)) => Subject::Invalid(invalid(format!("source is not one of {}", Source::names()))),
            (target, _) => target_of(target, target["namespace"].text()),
        };
        Self::new(object, &spec, subject)
    }

    fn new(object: &Object, spec: &Value, subject: Subject) -> Self {
        let revision = match &spec["revision"] {
            Value::Number(number) => revision_text(&number.to_string()),
            other => revision_text(other.text()),
        };
        let mut seen = HashSet::new();
        let clusters = spec["clusters"].items().iter().map(Json::text).filter(|name| seen.insert(*name));
        let stage = Some(&spec["clusterSelector"]).filter(|selector| !selector.is_null());
        let stage = stage.map(|selector| selector_in(selector, "clusterSelector")).transpose();
        let soak = duration(spec, "soak");
        let deadline = duration(spec, "progressDeadline");
        let placeholder = (revision.as_deref() == Some(PLACEHOLDER)).then(|| {
            invalid("revision is the placeholder \"revision\"; Kustomize rewrites it only in the generator's namespace")
        });
        let is_blank = revision.is_none() && spec["revision"].as_str().is_some_and(|text| !text.is_empty());
        let blank = is_blank.then(|| invalid("revision is blank; name one, or leave the field out"));
        let parts = TARGET_FIELDS.iter().map(|field| Digest::of_json(&spec[field]));
        Self {
            subject,
            target: parts.fold(Digest::default(), Digest::and_digest),
            clusters: clusters.map(Into::into).collect(),
            cluster_selector: stage.clone().unwrap_or_default(),
            annotations: annotations_of(object, spec),
            invalid: placeholder.or(blank).or(soak.clone().err()).or(deadline.clone().err()).or(stage.err()),
            release: Release {
                revision,
                must_confirm: spec["confirm"] == true,
                soak: soak.unwrap_or_default(),
                deadline: deadline.unwrap_or_default(),
            },
        }
    }
}

impl Selection {
    fn of(source: Source, spec: &Value) -> Self {
        let work_name = spec["workName"].as_str().map(str::to_owned);
        let selector = match &spec["selector"] {
            Value::Null if work_name.is_none() => Err(InvalidSelector::Missing),
            Value::Null => Ok(None),
            selector => parse_selector(selector).map(Some),
        };
        let first_label = spec["selector"]["matchLabels"].as_object().and_then(|labels| labels.iter().next());
        let required_label = first_label.map(|(key, value)| (key.clone(), value.text().to_owned()));
        Self { source, selector, required_label, work_name }
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Problem {
    Problem::new(Reason::InvalidSpec, message)
}

fn selector_in(selector: &Value, field: &str) -> Result<Selector, Problem> {
    parse_selector(selector)
        .map_err(|error| Problem::new(Reason::InvalidSelector, format!("the {field} is invalid: {error}")))
}

fn target_of(reference: &Value, namespace: &str) -> Subject {
    let kind = reference["kind"].text();
    let name = reference["name"].text();
    if kind.is_empty() || name.is_empty() {
        return Subject::Invalid(invalid("targetRef needs a kind and a name"));
    }
    if ["StatusGate", "StatusRollup"].contains(&kind) {
        return Subject::Invalid(invalid(format!("targetRef must name an application, not a {kind}")));
    }
    let group = reference["group"].as_str().map(Into::into);
    Subject::Named(TargetRef { group, kind: kind.into(), key: Key::new(namespace, name) })
}

fn duration(spec: &Value, field: &str) -> Result<Option<SignedDuration>, Problem> {
    match &spec[field] {
        Value::Null => Ok(None),
        value => {
            parse_duration(value.text()).map(Some).map_err(|error| invalid(format!("{field} is {value}: {error}")))
        }
    }
}

/// `spec.minHealthyClusters` stands in for its annotation.
fn annotations_of(object: &Object, spec: &Value) -> Annotations {
    let mut annotations = Annotations::of(object);
    match &spec["minHealthyClusters"] {
        Value::Null => {}
        Value::String(text) => annotations.min_healthy = Some(text.clone()),
        count => annotations.min_healthy = Some(count.to_string()),
    }
    annotations
}
