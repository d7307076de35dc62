//! Karmada's bindings and templates.

use std::collections::{BTreeMap, BTreeSet};

use super::{binding::Binding, kinds, template::Template};
use crate::{
    api::object::Key,
    engine::{Application, Links, WatchedKind, put},
};

pub enum Object {
    Binding(Option<Binding>),
    Template(Option<Template>),
}

/// Everything is kept under its binding's key, in which an empty namespace stands for a ClusterResourceBinding.
#[derive(Debug, Default, PartialEq)]
pub struct Karmada {
    pub(super) bindings: BTreeMap<Key, Binding>,
    pub(super) templates: BTreeMap<Key, Template>,
    by_policy: Links<Application, Key>,
    /// The bindings that each binding requires.
    dependencies: Links<Key, Key>,
    pub(super) by_template_kind: Links<WatchedKind, Key>,
}

/// The binding of the template of this kind and name.
pub fn binding_of(kind: &str, namespace: &str, name: &str) -> Application {
    Application::new(kinds::TEMPLATE, namespace, &format!("{}-{kind}", name.replace(':', ".")).to_lowercase())
}

pub fn binding_at(key: &Key) -> Application {
    Application { kind: kinds::TEMPLATE, key: key.clone() }
}

impl Karmada {
    /// Returns the owners and applications whose intent has changed.
    pub fn put(&mut self, kind: &WatchedKind, key: &Key, change: Object) -> Vec<Application> {
        match change {
            Object::Binding(new) => self.put_binding(key, new),
            Object::Template(new) => {
                let owner = binding_of(kind.names().kind, &key.namespace, &key.name);
                let old = put(&mut self.templates, &owner.key, new);
                if old.as_ref() == self.templates.get(&owner.key) { Vec::new() } else { vec![owner] }
            }
        }
    }

    fn put_binding(&mut self, key: &Key, new: Option<Binding>) -> Vec<Application> {
        if self.bindings.get(key) == new.as_ref() {
            return Vec::new();
        }
        // Find the binding's applications before its links are removed.
        let changed = self.wholes_of(&binding_at(key));
        if let Some(old) = self.bindings.remove(key) {
            if let Some(policy) = &old.policy {
                self.by_policy.unlink(policy, key);
            }
            for user in &old.required_by {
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
            for user in &new.required_by {
                self.dependencies.link(user.clone(), key.clone());
            }
            if let Some(kind) = &new.template_kind {
                self.by_template_kind.link(kind.clone(), key.clone());
            }
            self.bindings.insert(key.clone(), new);
        }
        changed.into_iter().collect()
    }

    pub fn parts_of(&self, application: &Application) -> BTreeSet<Application> {
        let mut keys: BTreeSet<&Key> = self.by_policy.get(application).collect();
        if application.is(kinds::TEMPLATE) {
            keys.insert(&application.key);
        }
        let dependencies = keys.iter().flat_map(|key| self.dependencies.get(key));
        dependencies.chain(keys.iter().copied()).map(binding_at).collect()
    }

    pub fn wholes_of(&self, owner: &Application) -> BTreeSet<Application> {
        let mut wholes = BTreeSet::from([owner.clone()]);
        if !owner.is(kinds::TEMPLATE) {
            return wholes;
        }
        let Some(binding) = self.bindings.get(&owner.key) else { return wholes };
        wholes.extend(binding.policy.clone());
        for user in &binding.required_by {
            wholes.insert(binding_at(user));
            wholes.extend(self.bindings.get(user).and_then(|user| user.policy.clone()));
        }
        wholes
    }
}
