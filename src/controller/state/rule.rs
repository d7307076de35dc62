//! The HealthRule reconciler.

use std::sync::Arc;

use jiff::Timestamp;

use super::{State, Target};
use crate::{
    api::{
        kinds::HubKind,
        object::Key,
        rule::HealthRuleStatus,
        status::{READY, STALLED},
    },
    fold::condition,
    health::Rule,
    source::RuleObject,
};

impl State {
    pub(super) fn set_rule(&mut self, key: &Key, new: Option<RuleObject>) {
        let old = self.index.rules.remove(key);
        if old.as_ref().map(|old| (&old.spec, old.created_at)) != new.as_ref().map(|new| (&new.spec, new.created_at)) {
            match &new {
                Some(new) => self.rules.insert(
                    key.name.clone(),
                    new.created_at,
                    Arc::new(Rule::new(&key.name, new.spec.clone())),
                ),
                None => self.rules.remove(&key.name),
            }
            self.needs_changed = true;
            self.mark_everything();
        }
        self.index.rules.extend(new.map(|new| (key.clone(), new)));
        self.changed.insert(Target::new(HubKind::HealthRule, key));
    }

    /// The status to write, unless it is stored already. The rule should have been compiled off this thread.
    pub fn rule_status(&self, key: &Key, now: Timestamp) -> Option<HealthRuleStatus> {
        let (object, rule) = self.index.rules.get(key).zip(self.rules.named(&key.name))?;
        let in_force = self.rules.in_force(&object.spec.group, &object.spec.kind)?.name();
        let (reason, message) = match rule.problem() {
            Some(problem) => ("InvalidExpression", problem.to_owned()),
            None if in_force != rule.name() => {
                ("Superseded", format!("the older HealthRule {in_force} covers this kind"))
            }
            None => ("Compiled", "the rule is in use".to_owned()),
        };
        let make = |name: &str, holds: bool| {
            condition(&object.status.conditions, name, holds, (reason, &message), object.generation, now)
        };
        // Stalled makes Helm and Flux fail at once on a broken rule, rather than time out.
        let conditions =
            if reason == "Compiled" { vec![make(READY, true)] } else { vec![make(READY, false), make(STALLED, true)] };
        Some(HealthRuleStatus { observed_generation: object.generation, conditions })
            .filter(|status| *status != object.status)
    }
}
