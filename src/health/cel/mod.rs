//! The CEL expressions of a HealthRule.

mod expression;
mod functions;
mod scope;

use self::{expression::Expression, scope::Scope};
use super::{
    facts::Facts,
    rule::{Answer, RuleError},
};
use crate::api::{rule::HealthRuleSpec, status::Health};

const MAX_SOURCE_BYTES: usize = 4096;
const MAX_NESTING: usize = 48;
/// Per object: expression nodes times the values that they loop over, and 1 for every 16 bytes that are copied.
const MAX_COST: i64 = 200_000;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CelError {
    #[error("longer than the limit of {MAX_SOURCE_BYTES} bytes")]
    TooLong,
    #[error("nested deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("line {line}, column {column}: {problem}")]
    Syntax { line: isize, column: isize, problem: String },
    #[error("unknown name {0}; a rule can read metadata, spec and status")]
    UnknownName(String),
    #[error("unknown function {0}()")]
    UnknownFunction(String),
    #[error("a pattern of matches() is invalid or too large")]
    InvalidPattern,
    #[error("message types are not supported")]
    MessageType,
    #[error("exceeded the cost limit of {MAX_COST}")]
    TooCostly,
    #[error("gave a {0}, not a boolean")]
    NotBoolean(String),
    #[error("{0}")]
    Failed(String),
    #[error("cannot be evaluated")]
    Internal,
}

#[derive(Debug)]
pub struct Tests {
    tests: Vec<(&'static str, Health, Expression)>,
    message: Option<Expression>,
}

impl Tests {
    /// Each with its field and its verdict, in the order in which they are tested.
    pub fn sources(spec: &HealthRuleSpec) -> impl Iterator<Item = (&'static str, Health, &str)> {
        let fields = [
            ("suspended", Health::Suspended, &spec.suspended),
            ("inProgress", Health::Progressing, &spec.in_progress),
            ("failed", Health::Degraded, &spec.failed),
            ("current", Health::Healthy, &spec.current),
        ];
        fields.into_iter().filter_map(|(field, health, source)| Some((field, health, source.as_deref()?)))
    }

    pub fn compile(spec: &HealthRuleSpec) -> Result<Self, RuleError> {
        let compile = |field, source| Expression::compile(source).map_err(|error| RuleError::Cel(field, error));
        let mut tests = Vec::new();
        for (field, health, source) in Self::sources(spec) {
            tests.push((field, health, compile(field, source)?));
        }
        Ok(Self { tests, message: spec.message.as_deref().map(|source| compile("message", source)).transpose()? })
    }

    pub fn judge(&self, facts: &Facts) -> Result<Answer, RuleError> {
        let variables = [("metadata", facts.metadata), ("spec", facts.spec), ("status", facts.status)];
        let scope = Scope::new(&variables).map_err(|error| RuleError::Cel("current", error))?;
        let mut verdict = Health::Progressing;
        for (field, health, test) in &self.tests {
            if scope.test(&test.0).map_err(|error| RuleError::Cel(field, error))? {
                verdict = *health;
                break;
            }
        }
        if verdict == Health::Healthy {
            return Ok((verdict, None));
        }
        // The verdict stands even if its wording cannot be had.
        Ok((verdict, self.message.as_ref().and_then(|message| scope.text(&message.0))))
    }
}
