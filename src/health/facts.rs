//! What a rule may look at, and a record of what it needed but the source did not report.

use std::cell::RefCell;

use serde_json::Value;

use crate::{
    api::{Reason, json::Json},
    report::{Partial, Verdict},
};

pub struct Facts<'a> {
    pub kind: &'a str,
    pub metadata: &'a Value,
    pub spec: &'a Value,
    pub status: &'a Value,
    partial: Option<&'a Partial>,
    /// Paths under `.status`.
    gaps: RefCell<Vec<String>>,
}

impl<'a> Facts<'a> {
    pub fn new(kind: &'a str, body: &'a Value, status: &'a Value, partial: Option<&'a Partial>) -> Self {
        Self { kind, metadata: &body["metadata"], spec: &body["spec"], status, partial, gaps: RefCell::default() }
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
        if self.is_reported(name) {
            return Some(&self.status[name]);
        }
        self.gaps.borrow_mut().push(name.to_owned());
        None
    }

    /// A condition, if the source reports the member of it without which the resource cannot be called Healthy.
    pub fn needed_condition(&self, name: &str, member: &str) -> Option<&'a Value> {
        if self.is_reported("conditions") || self.was_asked_for(&format!("conditions.{name}.{member}")) {
            return Some(self.status.condition(name));
        }
        self.gaps.borrow_mut().push(format!(r#"conditions[?(@.type=="{name}")].{member}"#));
        None
    }

    /// Turns Healthy into Unknown if a needed field was not reported.
    pub fn unless_unverifiable(&self, verdict: Verdict) -> Verdict {
        let gaps = self.gaps.borrow();
        match self.partial {
            Some(partial) if verdict.is_healthy() && !gaps.is_empty() => {
                let paths: Vec<String> = gaps.iter().map(|name| format!(".status.{name}")).collect();
                Verdict::unknown(
                    Reason::IncompleteReport,
                    format!("cannot tell that it is done: {} {}", partial.remedy, paths.join(", ")),
                )
            }
            _ => verdict,
        }
    }

    /// How to get a field reported, if it is not.
    pub fn remedy_for(&self, name: &str) -> Option<&'static str> {
        if self.is_reported(name) {
            return None;
        }
        self.partial.map(|partial| partial.remedy)
    }

    /// Whether someone had the source report this very field, and so expects the kind to have it.
    pub fn was_asked_for(&self, name: &str) -> bool {
        self.partial.is_some_and(|partial| partial.fields.iter().any(|field| field == name))
    }

    fn is_reported(&self, name: &str) -> bool {
        self.partial.is_none() || self.was_asked_for(name)
    }
}
