//! A HealthRule, compiled on first use.

mod expression;

use std::sync::OnceLock;

use self::expression::{Expression, Scope};
use super::{facts::Facts, generic};
use crate::{
    api::{Reason, Text, rule::HealthRuleSpec, status::Health},
    report::{Digest, Verdict},
};

#[derive(Debug)]
pub struct Rule {
    name: Text,
    spec: HealthRuleSpec,
    digest: Digest,
    is_bundled: bool,
    compiled: OnceLock<Result<Compiled, String>>,
}

#[derive(Debug)]
struct Compiled {
    /// In the order in which they are tested.
    tests: Vec<(&'static str, Health, Expression)>,
    message: Option<Expression>,
}

impl Rule {
    pub fn new(name: &str, spec: HealthRuleSpec) -> Self {
        let digest = Digest::of(name).and_digest(Digest::of_json(&serde_json::json!(spec)));
        Self { name: name.into(), spec, digest, is_bundled: false, compiled: OnceLock::new() }
    }

    pub(super) fn bundled(name: &str, spec: HealthRuleSpec) -> Self {
        Self { is_bundled: true, ..Self::new(name, spec) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn spec(&self) -> &HealthRuleSpec {
        &self.spec
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub(super) fn is_bundled(&self) -> bool {
        self.is_bundled
    }

    pub(super) fn covers(&self, group: &str, kind: &str) -> bool {
        self.spec.kind == kind && self.spec.group == group
    }

    /// Why the rule does not compile.
    pub fn problem(&self) -> Option<&str> {
        self.compiled().as_ref().err().map(String::as_str)
    }

    pub(super) fn judge(&self, facts: &Facts) -> Verdict {
        let verdict =
            self.compiled().as_ref().map_err(String::clone).and_then(|compiled| compiled.judge(&self.name, facts));
        verdict
            .unwrap_or_else(|error| Verdict::unknown(Reason::RuleFailed, format!("HealthRule {}: {error}", self.name)))
    }

    fn compiled(&self) -> &Result<Compiled, String> {
        self.compiled.get_or_init(|| Compiled::new(&self.spec))
    }
}

impl Compiled {
    fn new(spec: &HealthRuleSpec) -> Result<Self, String> {
        let compile =
            |field: &str, source: &str| Expression::compile(source).map_err(|error| format!("{field}: {error}"));
        let sources = [
            ("suspended", Health::Suspended, spec.suspended.as_ref()),
            ("inProgress", Health::Progressing, spec.in_progress.as_ref()),
            ("failed", Health::Degraded, spec.failed.as_ref()),
            ("current", Health::Healthy, Some(&spec.current)),
        ];
        let mut tests = Vec::new();
        for (field, health, source) in sources {
            if let Some(source) = source {
                tests.push((field, health, compile(field, source)?));
            }
        }
        Ok(Self { tests, message: spec.message.as_ref().map(|source| compile("message", source)).transpose()? })
    }

    fn judge(&self, name: &str, facts: &Facts) -> Result<Verdict, String> {
        let scope = Scope::new([("metadata", facts.metadata), ("spec", facts.spec), ("status", facts.status)])?;
        let mut matched = None;
        for (field, health, test) in &self.tests {
            if scope.test(test).map_err(|error| format!("{field}: {error}"))? {
                matched = Some(*health);
                break;
            }
        }
        let (health, reason) = match matched {
            Some(Health::Healthy) => return Ok(Verdict::healthy()),
            Some(Health::Suspended) => (Health::Suspended, Reason::Paused),
            Some(Health::Degraded) => (Health::Degraded, Reason::StatusFailed),
            _ => (Health::Progressing, Reason::StatusNotReady),
        };
        // The verdict stands even if its wording cannot be had.
        let message = self.message.as_ref().and_then(|message| scope.text(message)).or_else(|| generic::explain(facts));
        Ok(match message {
            Some(message) => Verdict::new(health, reason, message),
            None => Verdict::new(health, reason, format!("is {health} by the rule {name}")).starting_with_a_verb(),
        })
    }
}
