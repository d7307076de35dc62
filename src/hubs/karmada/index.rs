//! Karmada's bindings, templates and policies.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    binding::Binding,
    kinds,
    policy::{OverridePolicy, Policy},
    template::Template,
};
use crate::{
    api::{object::Key, status::ResourceId},
    engine::{Application, Grouped, Links, WatchedKind, put},
};

pub enum Reduced {
    Binding(Option<Box<Binding>>),
    Template(Option<Template>),
    Policy(Option<Policy>),
    Override(Option<OverridePolicy>),
    TaintKeys(Option<Vec<String>>),
}

/// In every key, an empty namespace stands for the cluster-wide kind.
#[derive(Debug, Default, PartialEq)]
pub struct Karmada {
    pub(super) bindings: BTreeMap<Key, Binding>,
    /// Under the keys of their bindings.
    pub(super) templates: BTreeMap<Key, Template>,
    /// The templates that have a stamp, and so are meant to be sent.
    pub(super) stamped: BTreeMap<Key, ResourceId>,
    pub(super) policies: BTreeMap<Key, Policy>,
    /// By their namespace.
    pub(super) overrides: Grouped<String, OverridePolicy>,
    pub(super) taint_keys: BTreeMap<Key, Vec<String>>,
    by_policy: Links<Application, Key>,
    /// The policies that name each binding's template.
    named_by: Links<Key, Key>,
    /// The bindings that each binding requires.
    dependencies: Links<Key, Key>,
    pub(super) by_template_kind: Links<WatchedKind, Key>,
}

/// The binding of the template of this kind and name.
pub fn binding_of(kind: &str, namespace: &str, name: &str) -> Application {
    Application::new(kinds::TEMPLATE, namespace, &format!("{}-{kind}", name.replace(':', ".")).to_lowercase())
}

pub fn binding_key(template: &ResourceId) -> Key {
    binding_of(&template.kind, &template.namespace, &template.name).key
}

pub fn binding_at(key: &Key) -> Application {
    Application { kind: kinds::TEMPLATE, key: key.clone() }
}

fn policy_at(key: &Key) -> Application {
    Application { kind: if key.namespace.is_empty() { kinds::CLUSTER_POLICY } else { kinds::POLICY }, key: key.clone() }
}

impl Karmada {
    /// Returns the owners and applications whose intent has changed.
    pub fn put(&mut self, kind: &WatchedKind, key: &Key, change: Reduced) -> Vec<Application> {
        match change {
            Reduced::Binding(new) => self.put_binding(key, new.map(|new| *new)),
            Reduced::Template(new) => self.put_template(kind, key, new),
            Reduced::Policy(new) => self.put_policy(key, new),
            Reduced::Override(new) => {
                let is_news = !self.overrides.update(key, new.map(|new| (key.namespace.to_string(), new))).is_empty();
                if is_news { self.bindings_in(&key.namespace) } else { Vec::new() }
            }
            Reduced::TaintKeys(new) => {
                let is_news = put(&mut self.taint_keys, key, new.clone()) != new;
                if is_news { self.bindings_in("") } else { Vec::new() }
            }
        }
    }

    /// An empty namespace stands for all.
    fn bindings_in(&self, namespace: &str) -> Vec<Application> {
        let keys = self.bindings.keys().filter(|key| namespace.is_empty() || *key.namespace == *namespace);
        keys.map(binding_at).collect()
    }

    fn put_template(&mut self, kind: &WatchedKind, key: &Key, new: Option<Template>) -> Vec<Application> {
        let names = kind.names();
        let id = ResourceId::new(&names.api_version(), names.kind, &key.namespace, &key.name);
        let key = binding_key(&id);
        put(&mut self.stamped, &key, new.as_ref().is_some_and(|new| new.revision.is_some()).then_some(id));
        let old = put(&mut self.templates, &key, new);
        if old.as_ref() == self.templates.get(&key) { Vec::new() } else { vec![binding_at(&key)] }
    }

    fn put_policy(&mut self, key: &Key, new: Option<Policy>) -> Vec<Application> {
        let old = put(&mut self.policies, key, new.clone());
        if old == new {
            return Vec::new();
        }
        for named in old.iter().flat_map(|old| &old.named) {
            self.named_by.unlink(&binding_key(named), key);
        }
        for named in new.iter().flat_map(|new| &new.named) {
            self.named_by.link(binding_key(named), key.clone());
        }
        self.by_policy.get(&policy_at(key)).map(binding_at).chain([policy_at(key)]).collect()
    }

    fn put_binding(&mut self, key: &Key, new: Option<Binding>) -> Vec<Application> {
        if self.bindings.get(key) == new.as_ref() {
            return Vec::new();
        }
        // Find the binding's applications before its links are removed.
        let mut changed = self.wholes_of(&binding_at(key));
        changed.extend(self.named_by.get(key).chain(self.named_by.get(&Key::new("", &key.name))).map(policy_at));
        if let Some(old) = self.bindings.remove(key) {
            if let Some(policy) = &old.policy {
                self.by_policy.unlink(policy, key);
            }
            for (user, _) in &old.required_by {
                self.dependencies.unlink(user, key);
            }
            if let Some(kind) = &old.template_kind {
                self.by_template_kind.unlink(kind, key);
            }
        }
        if let Some(new) = new {
            if let Some(policy) = &new.policy {
                self.by_policy.link(policy.clone(), key.clone());
            }
            for (user, _) in &new.required_by {
                self.dependencies.link(user.clone(), key.clone());
            }
            if let Some(kind) = &new.template_kind {
                self.by_template_kind.link(kind.clone(), key.clone());
            }
            self.bindings.insert(key.clone(), new);
        }
        changed.into_iter().collect()
    }

    /// A policy is an owner too, with no works, so that it can speak of what has no binding.
    pub fn parts_of(&self, application: &Application) -> BTreeSet<Application> {
        let mut keys: BTreeSet<&Key> = self.by_policy.get(application).collect();
        if application.is(kinds::TEMPLATE) {
            keys.insert(&application.key);
        }
        let dependencies = keys.iter().flat_map(|key| self.dependencies.get(key));
        dependencies.chain(keys.iter().copied()).map(binding_at).chain([application.clone()]).collect()
    }

    pub fn wholes_of(&self, owner: &Application) -> BTreeSet<Application> {
        let mut wholes = BTreeSet::from([owner.clone()]);
        if !owner.is(kinds::TEMPLATE) {
            return wholes;
        }
        let Some(binding) = self.bindings.get(&owner.key) else { return wholes };
        wholes.extend(binding.policy.clone());
        for (user, _) in &binding.required_by {
            wholes.insert(binding_at(user));
            wholes.extend(self.bindings.get(user).and_then(|user| user.policy.clone()));
        }
        wholes
    }
}
