//! The HealthRule reconciler.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{
    dirty::Dirty,
    ours::RuleObject,
    plan::{Action, Plan},
    target::Target,
    write::Write,
};
use crate::{
    api::{
        Reason,
        object::Key,
        rule::HealthRuleStatus,
        status::{READY, STALLED},
    },
    fold::NewCondition,
    health::{Rule, Rules},
};

#[derive(Default)]
pub struct HealthRules {
    objects: BTreeMap<Key, RuleObject>,
    compiled: Rules,
}

impl HealthRules {
    pub fn compiled(&self) -> &Rules {
        &self.compiled
    }

    pub fn put(&mut self, key: &Key, new: Option<RuleObject>, dirty: &mut Dirty) {
        dirty.mark(Target::Rule(key.clone()));
        let old = self.objects.remove(key);
        let is_same = match (&old, &new) {
            (Some(old), Some(new)) => old.spec == new.spec && old.stored.created_at == new.stored.created_at,
            _ => false,
        };
        if !is_same {
            match &new {
                Some(new) => self.compiled.insert(
                    key.name.clone(),
                    new.stored.created_at,
                    Arc::new(Rule::new(&key.name, new.spec.clone())),
                ),
                None => self.compiled.remove(&key.name),
            }
            dirty.has_new_needs = true;
            dirty.mark_everything();
        }
        self.objects.extend(new.map(|new| (key.clone(), new)));
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.objects.keys()
    }

    /// `None` if the rule is gone.
    pub fn plan(&self, key: &Key, now: Timestamp) -> Option<Plan> {
        let object = self.objects.get(key)?;
        let rule = self.compiled.named(&key.name)?;
        let in_force = self.compiled.in_force(&object.spec.group, &object.spec.kind)?.name();
        let (reason, message) = match rule.problem() {
            Some(problem) => (Reason::InvalidExpression, problem.to_string()),
            None if in_force != rule.name() => {
                (Reason::Superseded, format!("the older HealthRule {in_force} covers this kind"))
            }
            None => (Reason::Compiled, "the rule is in use".to_owned()),
        };
        let ready = NewCondition { type_: READY, is_true: reason == Reason::Compiled, reason, message };
        let mut conditions = vec![ready.clone()];
        // Stalled makes Helm and Flux fail at once on a broken rule, rather than time out.
        if !ready.is_true {
            conditions.push(NewCondition { type_: STALLED, is_true: true, ..ready });
        }
        let generation = object.stored.generation;
        let conditions = conditions.iter().map(|new| new.condition(&object.status.conditions, generation, now));
        let status = HealthRuleStatus { observed_generation: generation, conditions: conditions.collect() };
        let write = (status != object.status).then(|| Write::of_rule(key, &object.stored, &status));
        Some(Plan::of(write.map_or(Action::Nothing, Action::WriteNow)))
    }
}
