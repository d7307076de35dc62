//! statusfold's own kinds.

use std::collections::HashSet;

use jiff::Timestamp;
use kube::core::Selector;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Change, HubKind, KindSpec, Role, Stored,
    selector::{InvalidSelector, parse_selector},
};
use crate::api::{
    Text,
    annotations::Annotations,
    json::Json,
    names::Names,
    object::Object,
    rollup::Source,
    rule::{HealthRuleSpec, HealthRuleStatus},
};

pub const ALL: &[HubKind] = &[RULES, ROLLUPS];

const fn names(kind: &'static str, plural: &'static str) -> Names {
    Names { group: "statusfold.io", version: "v1alpha1", kind, plural }
}

pub const RULES: HubKind = &KindSpec {
    names: names("HealthRule", "healthrules"),
    hub: None,
    role: Role::Subject,
    selector: "",
    metadata_only: false,
    if_missing: "custom kinds are judged by the bundled and generic rules",
    reduce: |object, _| Change::Rule(object.map(RuleObject::of).map(Box::new)),
};

pub const ROLLUPS: HubKind = &KindSpec {
    names: names("StatusRollup", "statusrollups"),
    hub: None,
    role: Role::Subject,
    selector: "",
    metadata_only: false,
    if_missing: "no rollup is folded",
    reduce: |object, _| Change::Rollup(object.and_then(Rollup::of).map(Box::new)),
};

#[derive(Clone, Debug, PartialEq)]
pub struct Rollup {
    pub stored: Stored,
    pub selection: Selection,
    pub annotations: Annotations,
}

/// Which works a rollup is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub source: Source,
    pub selector: Result<Option<Selector>, InvalidSelector>,
    /// One of the selector's `matchLabels`.
    pub required_label: Option<(String, String)>,
    pub work_name: Option<String>,
    pub clusters: Vec<Text>,
}

impl Rollup {
    fn of(object: &Object) -> Option<Self> {
        let spec = object.spec.value();
        let mut seen = HashSet::new();
        let clusters = spec["clusters"].items().iter().map(Json::text).filter(|name| seen.insert(*name));
        let work_name = spec["workName"].as_str().map(str::to_owned);
        let selection = Selection {
            source: Source::deserialize(&spec["source"]).ok()?,
            selector: match &spec["selector"] {
                Value::Null if work_name.is_none() => Err(InvalidSelector::Missing),
                Value::Null => Ok(None),
                selector => parse_selector(selector).map(Some),
            },
            required_label: spec["selector"]["matchLabels"]
                .as_object()
                .into_iter()
                .flatten()
                .next()
                .map(|(key, value)| (key.clone(), value.text().to_owned())),
            work_name,
            clusters: clusters.map(Into::into).collect(),
        };
        Some(Self { stored: Stored::of(object), selection, annotations: annotations_of(object, &spec) })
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

#[derive(Clone, Debug, PartialEq)]
pub struct RuleObject {
    pub stored: Stored,
    pub spec: HealthRuleSpec,
    pub status: HealthRuleStatus,
}

impl RuleObject {
    fn of(object: &Object) -> Self {
        Self {
            stored: Stored::of(object),
            spec: object.spec.decode().unwrap_or_default(),
            status: object.status.decode().unwrap_or_default(),
        }
    }

    pub fn created_at(&self) -> Option<Timestamp> {
        self.stored.created_at
    }
}
