//! Finds the rule for a kind: a user's HealthRule, else a bundled one.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{Rule, bundled};
use crate::{
    api::{Text, status::ResourceId},
    report::{Kind, RuledKinds},
};

#[derive(Clone, Default)]
pub struct Rules {
    by_name: BTreeMap<Text, (Option<Timestamp>, Arc<Rule>)>,
}

impl Rules {
    pub fn insert(&mut self, name: Text, created: Option<Timestamp>, rule: Arc<Rule>) {
        self.by_name.insert(name, (created, rule));
    }

    pub fn remove(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Rule>> {
        self.by_name.get(name).map(|(_, rule)| rule)
    }

    pub fn has_user_rules(&self) -> bool {
        !self.by_name.is_empty()
    }

    pub fn find(&self, id: &ResourceId) -> Option<&Arc<Rule>> {
        match self.of_user(id) {
            None if Kind::of(id) == Kind::Custom => bundled::find(id),
            rule => rule,
        }
    }

    pub(super) fn of_user(&self, id: &ResourceId) -> Option<&Arc<Rule>> {
        match self.in_force(id.group(), &id.kind) {
            None if Kind::of(id) == Kind::Custom => self.by_wildcard(id),
            rule => rule,
        }
    }

    /// The longest pattern is taken as the most specific.
    fn by_wildcard(&self, id: &ResourceId) -> Option<&Arc<Rule>> {
        let candidates = self.by_name.values().filter(|(_, rule)| rule.matches_by_wildcard(id.group(), &id.kind));
        let length = |rule: &Rule| rule.spec().group.len() + rule.spec().kind.len();
        candidates.min_by_key(|(created, rule)| (std::cmp::Reverse(length(rule)), *created)).map(|(_, rule)| rule)
    }

    /// Of several rules for one kind the oldest is in force, so that a new one cannot take a kind over.
    pub fn in_force(&self, group: &str, kind: &str) -> Option<&Arc<Rule>> {
        let candidates = self.by_name.values().filter(|(_, rule)| rule.is_exactly_for(group, kind));
        candidates.min_by_key(|(created, _)| *created).map(|(_, rule)| rule)
    }

    pub fn ruled_built_in_kinds(&self) -> RuledKinds {
        let specs = self.by_name.values().map(|(_, rule)| rule.spec());
        let built_in = specs.filter(|spec| Kind::named(&spec.group, &spec.kind) != Kind::Custom);
        built_in.map(|spec| (spec.group.clone(), spec.kind.clone())).collect()
    }
}
