//! Finds the CEL rule for a kind: a user's HealthRule, else a bundled one.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use jiff::Timestamp;

use super::Rule;
use crate::{
    api::{Text, rule::HealthRule, status::ResourceId},
    report::{Kind, RuledKinds},
};

static BUNDLED: LazyLock<Vec<Arc<Rule>>> = LazyLock::new(|| {
    // A test checks that the file parses and that each rule compiles.
    let rules: Vec<HealthRule> = serde_saphyr::from_str_multiple(include_str!("bundled.yaml")).unwrap_or_default();
    rules.into_iter().map(|rule| Arc::new(Rule::bundled(&rule.metadata.name.unwrap_or_default(), rule.spec))).collect()
});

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
        let bundled = || BUNDLED.iter().find(|rule| rule.covers(id.group(), &id.kind));
        self.of_user(id).or_else(|| (Kind::of(id) == Kind::Custom).then(bundled)?)
    }

    pub fn of_user(&self, id: &ResourceId) -> Option<&Arc<Rule>> {
        self.in_force(id.group(), &id.kind)
    }

    /// Of several rules for one kind the oldest is in force, so that a new one cannot take a kind over.
    pub fn in_force(&self, group: &str, kind: &str) -> Option<&Arc<Rule>> {
        let candidates = self.by_name.values().filter(|(_, rule)| rule.covers(group, kind));
        candidates.min_by_key(|(created, _)| *created).map(|(_, rule)| rule)
    }

    pub fn ruled_built_in_kinds(&self) -> RuledKinds {
        let specs = self.by_name.values().map(|(_, rule)| rule.spec());
        let built_in = specs.filter(|spec| Kind::named(&spec.group, &spec.kind) != Kind::Custom);
        built_in.map(|spec| (spec.group.clone(), spec.kind.clone())).collect()
    }
}

#[test]
fn every_bundled_rule_compiles() {
    assert_eq!(BUNDLED.len(), include_str!("bundled.yaml").matches("kind: HealthRule").count());
    for rule in BUNDLED.iter() {
        assert_eq!(rule.problem(), None, "{}", rule.name());
    }
}
