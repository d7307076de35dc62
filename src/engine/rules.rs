//! The HealthRule reconciler.

use std::sync::Arc;

use super::{Dirty, Plan, Target, World, Write};
use crate::{
    api::{
        Reason,
        object::Key,
        rule::HealthRuleStatus,
        status::{READY, STALLED},
    },
    fold::Claim,
    health::{Rule, Rules},
    hubs::{Index, ours::RuleObject},
};

#[derive(Default)]
pub struct HealthRules {
    compiled: Rules,
}

impl HealthRules {
    pub fn compiled(&self) -> &Rules {
        &self.compiled
    }

    pub fn put(&mut self, key: &Key, new: Option<RuleObject>, index: &mut Index, dirty: &mut Dirty) {
        dirty.mark(Target::Rule(key.clone()));
        let old = index.rules.remove(key);
        let is_same = matches!((&old, &new), (Some(old), Some(new)) if old.spec == new.spec && old.created_at() == new.created_at());
        if !is_same {
            match &new {
                Some(new) => self.compiled.insert(
                    key.name.clone(),
                    new.created_at(),
                    Arc::new(Rule::new(&key.name, new.spec.clone())),
                ),
                None => self.compiled.remove(&key.name),
            }
            dirty.has_new_needs = true;
            dirty.mark_everything();
        }
        index.rules.extend(new.map(|new| (key.clone(), new)));
    }

    pub fn plan(&self, key: &Key, world: World) -> Option<Plan> {
        let (object, rule) = (world.index.rules.get(key)?, self.compiled.named(&key.name)?);
        let in_force = self.compiled.in_force(&object.spec.group, &object.spec.kind)?.name();
        let (reason, message) = match rule.problem() {
            Some(problem) => (Reason::InvalidExpression, problem.to_string()),
            None if in_force != rule.name() => {
                (Reason::Superseded, format!("the older HealthRule {in_force} covers this kind"))
            }
            None => (Reason::Compiled, "the rule is in use".to_owned()),
        };
        let ready = Claim { type_: READY, holds: reason == Reason::Compiled, reason, message };
        let mut claims = vec![ready.clone()];
        // Stalled makes Helm and Flux fail at once on a broken rule, rather than time out.
        if !ready.holds {
            claims.push(Claim { type_: STALLED, holds: true, ..ready });
        }
        let generation = object.stored.generation;
        let conditions = claims.iter().map(|claim| claim.condition(&object.status.conditions, generation, world.now));
        let status = HealthRuleStatus { observed_generation: generation, conditions: conditions.collect() };
        let write = (status != object.status).then(|| Write::of_rule(key, &object.stored, &status));
        Some(Plan { write, is_urgent: true, ..Plan::default() })
    }
}
