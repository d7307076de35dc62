//! An ApplicationSet. Nothing stores what its generators gave, so its Applications stand for that unless a sign says
//! that they are too few.

use std::collections::BTreeSet;

use jiff::Timestamp;
use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use super::{status::cause_in, values::values_of};
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::{Labels, Object},
    },
    engine::parse_selector,
    fold::Problem,
    report::{Digest, abridged},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Set {
    /// Its own, and those that its template gives every Application.
    pub labels: Labels,
    pub created_at: Option<Timestamp>,
    pub problem: Option<Problem>,
    /// The Applications that it had at its last reconcile.
    pub listed: Vec<Text>,
    /// The Applications whose step of a RollingSync has not begun.
    pub waiting: BTreeSet<Text>,
    pub in_no_step: BTreeSet<Text>,
    /// What every Application must have, as far as the template alone says.
    pub values: Vec<Digest>,
    pub is_create_only: bool,
    generator: Generator,
}

#[derive(Clone, Debug, PartialEq)]
enum Generator {
    List(usize),
    Clusters(Selector),
    /// It cannot be evaluated from the hub.
    Other,
}

impl Set {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        let spec = object.spec.value();
        let status = object.status.value();
        let template = &spec["template"];
        let error = status.condition("ErrorOccurred");
        let problem = if metadata.is_deleting() {
            Some(Problem::new(Reason::Terminating, format!("ApplicationSet {} is being deleted", metadata.key())))
        } else if object.spec.is_damaged() || object.status.is_damaged() {
            Some(Problem::new(Reason::UnreadableIntent, format!("ApplicationSet {} cannot be read", metadata.key())))
        } else {
            error.is_true().then(|| Problem::new(Reason::NotScheduled, abridged(&cause_in(error.explanation()), 600)))
        };
        let of_template = template["metadata"]["labels"].as_object().into_iter().flatten();
        let mut labels: Labels = of_template
            .map(|(key, value)| (key.clone(), value.text().to_owned()))
            .filter(|(_, value)| !value.contains("{{"))
            .collect();
        labels.extend(metadata.label_map());
        let applications_with = |field: &str, value: &str| {
            let steps = status["applicationStatus"].items().iter().filter(|step| step[field] == value);
            steps.map(|step| step["application"].text().into()).collect()
        };
        let is_patched = !spec["templatePatch"].is_null()
            || !spec["ignoreApplicationDifferences"].is_null()
            || has_own_template(&spec["generators"]);
        Self {
            labels,
            created_at: metadata.creation_timestamp,
            problem,
            listed: status["resources"].items().iter().map(|entry| entry["name"].text().into()).collect(),
            waiting: applications_with("status", "Waiting"),
            in_no_step: applications_with("step", "-1"),
            values: if is_patched {
                Vec::new()
            } else {
                values_of(&template["spec"], &template["metadata"]["annotations"])
            },
            is_create_only: spec["syncPolicy"]["applicationsSync"] == "create-only",
            generator: Generator::of(spec["generators"].items()),
        }
    }

    /// How many Applications its generator gives at least. `clusters` has the labels of each cluster's Secret.
    pub fn least_applications<'a>(&self, clusters: impl Iterator<Item = &'a Labels>) -> usize {
        match &self.generator {
            Generator::List(count) => *count,
            Generator::Clusters(selector) => clusters.filter(|labels| selector.matches(labels)).count(),
            Generator::Other => 0,
        }
    }
}

impl Generator {
    fn of(generators: &[Value]) -> Self {
        match generators {
            [only] if !only["selector"].is_null() => Self::Other,
            [only] if only["list"].is_object() => Self::List(only["list"]["elements"].items().len()),
            [only] if only["clusters"].is_object() && only["clusters"]["flatList"] != true => only["clusters"]
                .get("selector")
                .map_or(Ok(Selector::default()), parse_selector)
                .map_or(Self::Other, Self::Clusters),
            _ => Self::Other,
        }
    }
}

/// Go's types give every generator an empty template, which does not count.
fn has_own_template(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.iter().any(|(key, member)| {
            (key == "template" && !values_of(&member["spec"], &Value::Null).is_empty())
                || (key != "elements" && has_own_template(member))
        }),
        Value::Array(items) => items.iter().any(has_own_template),
        _ => false,
    }
}
