//! The CEL expressions of a HealthRule.

mod error;
mod evaluator;
mod expression;
mod functions;
mod reads;

use std::collections::BTreeSet;

use self::{
    error::CelError,
    evaluator::Evaluator,
    expression::{Expression, VARIABLES},
};
use super::{
    facts::{Answer, Facts},
    reads::Read,
};
use crate::api::{rule::HealthRuleSpec, status::Health};

/// An error, with the name of the rule's field that has it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}: {1}")]
pub struct FieldError(&'static str, CelError);

#[derive(Debug)]
pub struct Tests {
    tests: Vec<Test>,
    message: Option<Expression>,
}

#[derive(Debug)]
struct Test {
    field: &'static str,
    /// The answer if the expression is true.
    health: Health,
    expression: Expression,
}

impl Tests {
    /// The field, health and source of each test that the rule has, in the order in which they are tried.
    pub fn sources(spec: &HealthRuleSpec) -> impl Iterator<Item = (&'static str, Health, &str)> {
        let fields = [
            ("suspended", Health::Suspended, &spec.suspended),
            ("inProgress", Health::Progressing, &spec.in_progress),
            ("failed", Health::Degraded, &spec.failed),
            ("current", Health::Healthy, &spec.current),
        ];
        fields.into_iter().filter_map(|(field, health, source)| Some((field, health, source.as_deref()?)))
    }

    pub fn compile(spec: &HealthRuleSpec) -> Result<Self, FieldError> {
        let compile = |field, source| Expression::compile(source).map_err(|error| FieldError(field, error));
        let mut tests = Vec::new();
        for (field, health, source) in Self::sources(spec) {
            tests.push(Test { field, health, expression: compile(field, source)? });
        }
        let message = spec.message.as_deref().map(|source| compile("message", source)).transpose()?;
        Ok(Self { tests, message })
    }

    /// The parts of a status that its verdict depends on.
    pub fn reads(&self) -> Vec<Read> {
        let all: BTreeSet<&Read> = self.tests.iter().flat_map(|test| &test.expression.reads).collect();
        all.into_iter().cloned().collect()
    }

    pub fn judge(&self, facts: &Facts) -> Result<Answer, FieldError> {
        let [api_version, kind] = [facts.api_version, facts.kind].map(serde_json::Value::from);
        let variables = VARIABLES.map(|name| match name {
            "apiVersion" => (name, &api_version),
            "kind" => (name, &kind),
            "status" => (name, facts.status),
            _ => (name, &facts.body[name]),
        });
        let evaluator = Evaluator::new(&variables).map_err(|error| FieldError("current", error))?;
        let mut health = Health::Progressing;
        for test in &self.tests {
            if evaluator.test(&test.expression.tree).map_err(|error| FieldError(test.field, error))? {
                health = test.health;
                break;
            }
        }
        if health == Health::Healthy {
            return Ok(Answer { health, message: None });
        }
        // The health stands even if the message cannot be evaluated.
        let message = self.message.as_ref().and_then(|message| evaluator.text(&message.tree));
        Ok(Answer { health, message })
    }
}
