//! Karmada. A policy binds each resource on the hub, its template, to clusters. Each binding becomes one Work per cluster.
//!
//! The owner of a work is its binding, which commands call by its template's kind and name.

mod binding;
mod cluster;
mod intent;
pub mod kinds;
mod template;
mod work;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

pub use self::template::template_kind;
use self::{binding::Binding, template::Template};
use super::{
    Application, HubKind, Links, Role,
    index::put,
    rollup::{Context, Intent, Intents, Narrowing},
};
use crate::api::{
    object::{Key, Labels},
    status::ResourceId,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Binding(Option<Box<Binding>>),
    Template(Option<Box<Template>>),
}

/// Everything is kept under its binding's key, in which an empty namespace stands for a ClusterResourceBinding.
#[derive(Debug, Default, PartialEq)]
pub struct Index {
    bindings: BTreeMap<Key, Binding>,
    templates: BTreeMap<Key, Template>,
    by_policy: Links<Application, Key>,
    /// The bindings that each binding requires.
    dependencies: Links<Key, Key>,
    by_template_kind: Links<HubKind, Key>,
}

/// The binding of the template of this kind and name.
pub fn binding_of(kind: &str, namespace: &str, name: &str) -> Application {
    Application::new(kinds::TEMPLATE, namespace, &format!("{}-{kind}", name.replace(':', ".")).to_lowercase())
}

fn binding_at(key: &Key) -> Application {
    Application { kind: kinds::TEMPLATE, key: key.clone() }
}

impl Index {
    /// Returns the owners and applications whose intent has changed.
    pub fn apply(&mut self, kind: HubKind, key: &Key, change: Change) -> Vec<Application> {
        match change {
            Change::Binding(new) => self.put_binding(key, new.map(|new| *new)),
            Change::Template(new) => {
                let owner = binding_of(kind.names.kind, &key.namespace, &key.name);
                let old = put(&mut self.templates, &owner.key, new.map(|new| *new));
                if old.as_ref() == self.templates.get(&owner.key) { Vec::new() } else { vec![owner] }
            }
        }
    }

    fn put_binding(&mut self, key: &Key, new: Option<Binding>) -> Vec<Application> {
        if self.bindings.get(key) == new.as_ref() {
            return Vec::new();
        }
        // Afterwards there is no telling what it was a part of.
        let changed = self.wholes(&binding_at(key));
        if let Some(old) = self.bindings.remove(key) {
            old.policy.iter().for_each(|policy| self.by_policy.unlink(policy, key));
            old.required_by.iter().for_each(|user| self.dependencies.unlink(user, key));
            old.template_kind.iter().for_each(|kind| self.by_template_kind.unlink(kind, key));
        }
        if let Some(new) = new {
            new.policy.iter().for_each(|policy| self.by_policy.link(policy.clone(), key.clone()));
            new.required_by.iter().for_each(|user| self.dependencies.link(user.clone(), key.clone()));
            new.template_kind.iter().for_each(|kind| self.by_template_kind.link(kind, key.clone()));
            self.bindings.insert(key.clone(), new);
        }
        changed.into_iter().collect()
    }

    /// The kinds of the templates that are bound.
    pub fn template_kinds(&self) -> Vec<HubKind> {
        self.by_template_kind.groups().copied().collect()
    }
}

impl Intents for Index {
    fn intent(&self, owner: &Application, context: Context) -> Intent {
        let Some(binding) = self.bindings.get(&owner.key) else { return Intent::default() };
        intent::of(binding, self.templates.get(&owner.key), &context)
    }

    fn owners(&self) -> Vec<Application> {
        self.bindings.keys().map(binding_at).collect()
    }

    fn find(&self, application: &Application) -> Option<Option<Timestamp>> {
        let parts = self.parts(application);
        parts.iter().filter_map(|part| self.bindings.get(&part.key)).map(|binding| binding.created_at).min()
    }

    fn id(&self, application: &Application) -> ResourceId {
        if !application.is(kinds::TEMPLATE) {
            return application.id();
        }
        if let Some(binding) = self.bindings.get(&application.key) {
            return binding.resource.clone();
        }
        let (name, kind) = application.key.name.rsplit_once('-').unwrap_or((&application.key.name, "resource"));
        ResourceId::new(application.kind.api_version, kind, &application.key.namespace, name)
    }

    fn labels(&self, owner: &Application) -> Option<&Labels> {
        if !owner.is(kinds::TEMPLATE) || !self.bindings.contains_key(&owner.key) {
            return None;
        }
        self.templates.get(&owner.key).map(|template| &template.labels)
    }

    fn parts(&self, application: &Application) -> BTreeSet<Application> {
        let mut keys: BTreeSet<&Key> = self.by_policy.get(application).collect();
        if application.is(kinds::TEMPLATE) {
            keys.insert(&application.key);
        }
        let dependencies = keys.iter().flat_map(|key| self.dependencies.get(key));
        dependencies.chain(keys.iter().copied()).map(binding_at).collect()
    }

    fn wholes(&self, owner: &Application) -> BTreeSet<Application> {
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

    fn listed_as(&self, owner: &Application) -> Option<Application> {
        match self.bindings.get(&owner.key) {
            _ if !owner.is(kinds::TEMPLATE) => Some(owner.clone()),
            Some(Binding { policy: Some(policy), .. }) => Some(policy.clone()),
            Some(binding) if !binding.required_by.is_empty() => None,
            _ => Some(owner.clone()),
        }
    }

    fn narrow(&self, kind: HubKind, application: &Application) -> Vec<Narrowing> {
        let parts = self.parts(application);
        let bindings = || parts.iter().filter_map(|part| Some((&part.key, self.bindings.get(&part.key)?)));
        let namespace = &application.key.namespace;
        match kind.role {
            Role::Report => {
                let ids = |is_namespaced: bool| {
                    bindings()
                        .filter(move |(key, _)| key.namespace.is_empty() != is_namespaced)
                        .map(|(_, binding)| &*binding.id)
                };
                let [of_bindings, of_cluster_bindings] = work::BINDING_LABELS;
                vec![Narrowing::labelled(of_bindings, ids(true)), Narrowing::labelled(of_cluster_bindings, ids(false))]
            }
            Role::Template => {
                let of_kind = bindings().filter(|(_, binding)| binding.template_kind == Some(kind));
                let namespaces: BTreeSet<&str> = of_kind.map(|(key, _)| &*key.namespace).collect();
                namespaces.into_iter().map(Narrowing::in_namespace).collect()
            }
            _ if kind == kinds::BINDINGS => vec![Narrowing::in_namespace(namespace)],
            _ => vec![Narrowing::default()],
        }
    }
}
