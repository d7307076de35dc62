//! A HealthRule, compiled on first use.

use std::sync::OnceLock;

use wildmatch::WildMatch;

use super::{
    cel::{FieldError, Tests},
    facts::{Answer, Facts},
    generic,
    lua::{LuaError, Script},
    reads::Read,
};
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
    compiled: OnceLock<Result<Compiled, RuleError>>,
    reads: OnceLock<Vec<Read>>,
}

#[derive(Debug)]
enum Compiled {
    Cel(Tests),
    Lua(Script),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RuleError {
    #[error(transparent)]
    Cel(#[from] FieldError),
    #[error("lua: {0}")]
    Lua(#[from] LuaError),
    #[error("it needs either current or lua")]
    NoTest,
    #[error("lua takes the place of the CEL fields; remove one or the other")]
    TwoLanguages,
}

impl Rule {
    pub fn new(name: &str, spec: HealthRuleSpec) -> Self {
        let digest = Digest::of(name).and_digest(Digest::of_json(&serde_json::json!(spec)));
        Self { name: name.into(), spec, digest, is_bundled: false, compiled: OnceLock::new(), reads: OnceLock::new() }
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

    pub(super) fn is_script(&self) -> bool {
        self.spec.lua.is_some()
    }

    pub(super) fn is_exactly_for(&self, group: &str, kind: &str) -> bool {
        self.spec.kind == kind && self.spec.group == group
    }

    /// Whether a `*` in the rule's group or kind takes this kind in.
    pub(super) fn matches_by_wildcard(&self, group: &str, kind: &str) -> bool {
        let has_wildcard = self.spec.group.contains('*') || self.spec.kind.contains('*');
        has_wildcard && WildMatch::new(&self.spec.group).matches(group) && WildMatch::new(&self.spec.kind).matches(kind)
    }

    /// Why the rule does not compile.
    pub fn problem(&self) -> Option<&RuleError> {
        self.compiled().as_ref().err()
    }

    /// The parts of a status that a source should report for it.
    pub fn reads(&self) -> &[Read] {
        self.reads.get_or_init(|| match self.compiled() {
            Ok(Compiled::Cel(tests)) => tests.reads(),
            Ok(Compiled::Lua(script)) => script.likely_reads(),
            Err(_) => Vec::new(),
        })
    }

    pub(super) fn judge(&self, facts: &Facts) -> Verdict {
        let answer = match self.compiled() {
            Ok(Compiled::Cel(tests)) => {
                for read in self.reads() {
                    read.note_if_unreported(facts);
                }
                tests.judge(facts).map_err(RuleError::from)
            }
            Ok(Compiled::Lua(script)) => script.judge(facts).map_err(RuleError::from),
            Err(error) => return self.failure(error),
        };
        let gaps = facts.gaps();
        // The rule has taken the gaps for absent fields. Its answer stands only if what was reported bears it out.
        let is_borne_out = |health: Health| health != Health::Healthy && generic::has_bad_sign(facts);
        match answer {
            Ok(answer) if gaps.is_empty() || is_borne_out(answer.health) => self.verdict(answer, facts),
            Err(error) if gaps.is_empty() => self.failure(&error),
            Ok(_) | Err(_) => Verdict::incomplete(&gaps),
        }
    }

    fn verdict(&self, Answer { health, message }: Answer, facts: &Facts) -> Verdict {
        let reason = match health {
            // Only our own rules can be vetoed: a user's rule may be there to overrule a bad sign.
            Health::Healthy if !self.is_bundled => return Verdict::healthy(),
            Health::Healthy => {
                let failed = self.spec.failed.as_deref().unwrap_or_default();
                let is_judged = |condition: &str| failed.contains(&format!("'{condition}'"));
                return generic::veto_beside(facts, is_judged).unwrap_or_else(Verdict::healthy);
            }
            Health::Suspended => Reason::Paused,
            Health::Degraded => Reason::StatusFailed,
            Health::Progressing | Health::Unknown => Reason::StatusNotReady,
        };
        match message.or_else(|| generic::explain(facts)) {
            Some(message) => Verdict::new(health, reason, message),
            None => {
                Verdict::new(health, reason, format!("is {health} by the rule {}", self.name)).starting_with_a_verb()
            }
        }
    }

    fn failure(&self, error: &RuleError) -> Verdict {
        Verdict::unknown(Reason::RuleFailed, format!("HealthRule {}: {error}", self.name))
    }

    fn compiled(&self) -> &Result<Compiled, RuleError> {
        self.compiled.get_or_init(|| match &self.spec.lua {
            Some(_) if Tests::sources(&self.spec).next().is_some() => Err(RuleError::TwoLanguages),
            Some(source) => Ok(Compiled::Lua(Script::compile(source)?)),
            None if self.spec.current.is_none() => Err(RuleError::NoTest),
            None => Ok(Compiled::Cel(Tests::compile(&self.spec)?)),
        })
    }
}
