//! What a rule may look at, and a record of what it needed but the source did not report.

use std::cell::RefCell;

use serde_json::Value;

use crate::{
    api::{
        json::Json,
        status::{Health, ResourceId},
    },
    report::{Partial, Verdict},
};

/// What a rule made of an object.
#[derive(Debug, PartialEq)]
pub struct Answer {
    pub health: Health,
    /// The rule's own words, if it has any.
    pub message: Option<String>,
}

pub struct Facts<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// The object as it was sent.
    pub body: &'a Value,
    pub metadata: &'a Value,
    pub spec: &'a Value,
    pub status: &'a Value,
    partial: Option<&'a Partial>,
    /// Paths under `.status`.
    gaps: RefCell<Vec<String>>,
}

impl<'a> Facts<'a> {
    pub fn new(id: &'a ResourceId, body: &'a Value, status: &'a Value, partial: Option<&'a Partial>) -> Self {
        Self {
            api_version: &id.api_version,
            kind: &id.kind,
            body,
            metadata: &body["metadata"],
            spec: &body["spec"],
            status,
            partial,
            gaps: RefCell::default(),
        }
    }

    /// A counter, if the source reports it. Kubernetes leaves out zeros.
    pub fn count(&self, name: &str) -> Option<i64> {
        self.is_reported(name).then(|| self.status[name].as_i64().unwrap_or(0))
    }

    /// A counter without which the resource cannot be called Healthy.
    pub fn needed_count(&self, name: &str) -> Option<i64> {
        self.needed(name).and(self.count(name))
    }

    /// A field without which the resource cannot be called Healthy.
    pub fn needed(&self, name: &str) -> Option<&'a Value> {
        if self.is_reported(name) || self.was_asked_for(name) {
            return Some(&self.status[name]);
        }
        self.gaps.borrow_mut().push(name.to_owned());
        None
    }

    /// The condition `name`, whose `member` must have been reported for the resource to be called Healthy.
    pub fn needed_condition(&self, name: &str, member: &str) -> Option<&'a Value> {
        if self.is_reported(&format!("conditions.{name}.{member}")) {
            return Some(self.status.condition(name));
        }
        self.gaps.borrow_mut().push(format!(r#"conditions[?(@.type=="{name}")].{member}"#));
        None
    }

    pub fn note_gap(&self, path: &str) {
        let mut gaps = self.gaps.borrow_mut();
        if !gaps.iter().any(|known| known == path) {
            gaps.push(path.to_owned());
        }
    }

    pub fn gaps(&self) -> Vec<String> {
        self.gaps.borrow().clone()
    }

    #[cfg(feature = "lua")]
    pub fn partial(&self) -> Option<&'a Partial> {
        self.partial
    }

    /// Turns Healthy into Unknown if a needed field was not reported.
    pub fn unless_unverifiable(&self, verdict: Verdict) -> Verdict {
        let gaps = self.gaps.borrow();
        if verdict.is_healthy() && !gaps.is_empty() { Verdict::incomplete(&gaps) } else { verdict }
    }

    /// Whether a feedback rule asks for this field, or a part of it. Its author then expects the kind to have the field.
    pub fn was_asked_for(&self, name: &str) -> bool {
        self.partial.is_some_and(|partial| partial.has_part_of(name))
    }

    pub fn is_partial(&self) -> bool {
        self.partial.is_some()
    }

    pub fn is_reported(&self, path: &str) -> bool {
        self.partial.is_none_or(|partial| partial.has(path))
    }
}
