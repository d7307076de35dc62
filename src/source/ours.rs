//! Our own kinds, and what the objects that we write to have in common.

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde::Deserialize;
use serde_json::Value;

use crate::api::{
    Text,
    foreign::ForeignStatus,
    json::Json,
    object::Object,
    rollup::Source,
    rule::{HealthRuleSpec, HealthRuleStatus},
    status::{FoldedStatus, OUR_CONDITIONS},
};

/// One version of an object that gets a folded status.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub uid: Text,
    pub resource_version: Text,
    pub generation: i64,
    pub created_at: Option<Timestamp>,
    pub is_deleting: bool,
    pub status: Arc<FoldedStatus>,
    pub foreign_status: ForeignStatus,
    /// The size of what others wrote, rounded up so that it rarely changes.
    pub foreign_bytes: usize,
}

impl Stored {
    pub(super) fn of(object: &Object) -> Self {
        let (metadata, foreign_status) = (&object.metadata, ForeignStatus::of(object.status.json()));
        let parts = [object.spec, metadata.labels, metadata.annotations].map(|part| part.json().len());
        // A status that cannot be read is as good as none, and gets written again.
        let mut status: FoldedStatus = object.status.decode().unwrap_or_default();
        status.conditions.retain(|condition| OUR_CONDITIONS.contains(&condition.type_.as_str()));
        Self {
            uid: metadata.uid.as_ref().into(),
            resource_version: metadata.resource_version.as_ref().into(),
            generation: metadata.generation,
            created_at: metadata.creation_timestamp,
            is_deleting: metadata.is_deleting(),
            status: Arc::new(status),
            foreign_status: foreign_status.clone(),
            foreign_bytes: (parts.iter().sum::<usize>() + foreign_status.json().len()).next_multiple_of(4096),
        }
    }

    /// An extended CRD defaults `observedGeneration`, so its absence gives away a stock one.
    pub fn is_extended(&self) -> bool {
        self.status.observed_generation.is_some()
    }

    /// Whether the hub holds `status`, as far as its CRD can.
    pub fn holds(&self, status: &FoldedStatus) -> bool {
        if self.is_extended() { *self.status == *status } else { *self.status == status.stock() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rollup {
    pub stored: Stored,
    pub selection: Selection,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub source: Source,
    /// `Err` says why the selector is invalid.
    pub selector: Result<Option<Selector>, String>,
    pub work_name: Option<String>,
    pub clusters: Vec<Text>,
    pub min_healthy: Option<String>,
    pub annotations: Value,
}

impl Rollup {
    pub(super) fn of(object: &Object) -> Option<Self> {
        let spec = object.spec.value();
        let mut clusters: Vec<Text> = spec["clusters"].items().iter().map(|name| name.text().into()).collect();
        let mut seen = std::collections::HashSet::new();
        clusters.retain(|name| seen.insert(name.clone()));
        let work_name = spec["workName"].as_str().map(str::to_owned);
        let selection = Selection {
            source: Source::deserialize(&spec["source"]).ok()?,
            selector: match &spec["selector"] {
                Value::Null if work_name.is_none() => Err("neither selector nor workName is set".into()),
                Value::Null => Ok(None),
                selector => parse_selector(selector).map(Some),
            },
            work_name,
            clusters,
            min_healthy: spec
                .get("minHealthyClusters")
                .map(|count| count.as_str().map_or_else(|| count.to_string(), str::to_owned)),
            annotations: our_annotations(object),
        };
        Some(Self { stored: Stored::of(object), selection })
    }
}

pub(super) fn our_annotations(object: &Object) -> Value {
    let mut annotations = object.metadata.annotations.value();
    if let Some(annotations) = annotations.as_object_mut() {
        annotations.retain(|key, _| key.starts_with("statusfold.io/"));
        return std::mem::take(annotations).into();
    }
    serde_json::json!({})
}

pub(super) fn parse_selector(selector: &Value) -> Result<Selector, String> {
    for term in selector["matchExpressions"].items() {
        let wants_values = term["operator"] == "In" || term["operator"] == "NotIn";
        if wants_values && term["values"].items().is_empty() {
            return Err(format!("the operator {} on {} needs values", term["operator"], term["key"]));
        }
    }
    let selector = LabelSelector::deserialize(selector).map_err(|error| error.to_string())?;
    selector.try_into().map_err(|error: kube::core::ParseExpressionError| error.to_string())
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuleObject {
    pub resource_version: Text,
    pub generation: i64,
    pub created_at: Option<Timestamp>,
    pub spec: HealthRuleSpec,
    pub status: HealthRuleStatus,
}

impl RuleObject {
    pub(super) fn of(object: &Object) -> Self {
        Self {
            resource_version: object.metadata.resource_version.as_ref().into(),
            generation: object.metadata.generation,
            created_at: object.metadata.creation_timestamp,
            spec: object.spec.decode().unwrap_or_default(),
            status: object.status.decode().unwrap_or_default(),
        }
    }
}
