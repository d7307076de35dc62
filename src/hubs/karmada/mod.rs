//! Karmada. A policy binds each resource on the hub, its template, to clusters. Each binding becomes one Work per cluster.
//!
//! The owner of a work is its binding, which commands call by its template's kind and name.

mod binding;
mod cluster;
mod index;
mod intent;
pub mod kinds;
mod template;
mod work;

use std::collections::BTreeSet;

pub use self::index::Karmada;
use self::{
    binding::Binding,
    index::{Object, binding_at, binding_of},
    template::Template,
};
use super::works::{EventState, Intent, Owner, Surroundings, Work, WorkSource, work_change};
use crate::{
    api::{gate::Source, object::Key, status::ResourceId},
    engine::{
        Application, ApplicationKind, Change, HubInfo, HubKind, Narrowing, Read, Reduce, Role, WatchedKind,
        unless_deleting,
    },
};

const BINDING: Reduce = |object, _| Change::new(Object::Binding(object.map(Binding::of)));

const INFO: &HubInfo = &HubInfo {
    id: kinds::HUB,
    source: Some(Source::Karmada),
    kinds: &[
        (kinds::WORKS, |object, pool| work_change(unless_deleting(object).and_then(|object| work::read(object, pool)))),
        (kinds::CLUSTERS, |object, _| Change::new(object.map(cluster::read))),
        (kinds::BINDINGS, BINDING),
        (kinds::CLUSTER_BINDINGS, BINDING),
        (kinds::TEMPLATES, |object, _| Change::new(Object::Template(object.map(Template::of)))),
    ],
    templates: kinds::SHIPPED_TEMPLATES,
    applications: &[kinds::POLICY, kinds::CLUSTER_POLICY],
    any_kind: Some(|target| binding_of(&target.kind, &target.key.namespace, &target.key.name)),
    reconcilers: &[],
    answers_from: None,
};

impl WorkSource for Karmada {
    type Change = Object;
    const INFO: &'static HubInfo = INFO;
    const SELECTION: &'static ApplicationKind = &ApplicationKind::selection(kinds::HUB);
    const RARE_KINDS: &'static [HubKind] = &[kinds::CLUSTER_BINDINGS];

    fn apply(&mut self, kind: &WatchedKind, key: &Key, change: Object) -> Vec<Application> {
        self.put(kind, key, change)
    }

    fn intent(&self, owner: &Application, surroundings: Surroundings) -> Intent {
        let Some(binding) = self.bindings.get(&owner.key) else { return Intent::default() };
        intent::of(binding, self.templates.get(&owner.key), &surroundings)
    }

    fn owners(&self) -> Vec<Application> {
        self.bindings.keys().map(binding_at).collect()
    }

    fn find(&self, application: &Application) -> Option<Owner<'_>> {
        let parts = self.parts(application);
        let created_at =
            parts.iter().filter_map(|part| self.bindings.get(&part.key)).map(|binding| binding.created_at).min()?;
        let template = self.templates.get(&application.key).filter(|_| application.is(kinds::TEMPLATE));
        Some(Owner { created_at, labels: template.map(|template| &template.labels) })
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

    fn parts(&self, application: &Application) -> BTreeSet<Application> {
        self.parts_of(application)
    }

    fn wholes(&self, owner: &Application) -> BTreeSet<Application> {
        self.wholes_of(owner)
    }

    fn template_kinds(&self) -> Vec<WatchedKind> {
        self.by_template_kind.groups().cloned().collect()
    }

    fn read_differences(&self, _: &Work) -> Option<Read> {
        None
    }

    fn events(&self) -> Option<&EventState> {
        None
    }

    fn listed_as(&self, owner: &Application) -> Option<Application> {
        match self.bindings.get(&owner.key) {
            _ if !owner.is(kinds::TEMPLATE) => Some(owner.clone()),
            Some(Binding { policy: Some(policy), .. }) => Some(policy.clone()),
            Some(binding) if !binding.required_by.is_empty() => None,
            _ => Some(owner.clone()),
        }
    }

    fn narrow(&self, kind: &WatchedKind, application: &Application) -> Vec<Narrowing> {
        let parts = self.parts(application);
        let bindings = || parts.iter().filter_map(|part| Some((&part.key, self.bindings.get(&part.key)?)));
        let namespace = &application.key.namespace;
        match kind.spec.role {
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
                let of_kind = bindings().filter(|(_, binding)| binding.template_kind.as_ref() == Some(kind));
                let namespaces: BTreeSet<&str> = of_kind.map(|(key, _)| &*key.namespace).collect();
                namespaces.into_iter().map(Narrowing::in_namespace).collect()
            }
            _ if kind.spec == kinds::BINDINGS => vec![Narrowing::in_namespace(namespace)],
            _ => vec![Narrowing::default()],
        }
    }
}
