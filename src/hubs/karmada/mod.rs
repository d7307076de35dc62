//! Karmada. A policy binds each resource on the hub, its template, to clusters. Each binding becomes one Work per cluster.
//!
//! The owner of a work is its binding, which commands call by its template's kind and name.

mod binding;
mod cluster;
mod index;
mod intent;
mod kinds;
mod policy;
mod sent;
mod template;
mod work;

use std::collections::BTreeSet;

use jiff::SignedDuration;

pub use self::index::Karmada;
use self::{
    binding::Binding,
    index::{Reduced, binding_at, binding_of},
    policy::{OverridePolicy, Policy},
    template::Template,
};
use super::works::{self, EventState, Intent, Nesting, Owner, Relays, Surroundings, Work, WorkSource, work_change};
use crate::{
    api::{gate::Source, object::Key, status::ResourceId},
    engine::{
        Application, ApplicationKind, Change, HubInfo, HubKind, Narrowing, Read, Reduce, Role, WatchedKind,
        unless_deleting,
    },
    report::Way,
};

const BINDING: Reduce = |object, _| Change::new(Reduced::Binding(object.map(Binding::of).map(Box::new)));
const POLICY: Reduce = |object, _| Change::new(Reduced::Policy(unless_deleting(object).map(Policy::of)));
const OVERRIDE: Reduce = |object, _| Change::new(Reduced::Override(unless_deleting(object).map(OverridePolicy::of)));

const INFO: &HubInfo = &HubInfo {
    id: kinds::HUB,
    source: Some(Source::Karmada),
    kinds: &[
        (kinds::WORKS, |object, pool| {
            work_change(unless_deleting(object).and_then(|object| work::read(object, pool)), pool)
        }),
        (kinds::CLUSTERS, |object, _| Change::new(object.map(cluster::read))),
        (kinds::BINDINGS, BINDING),
        (kinds::CLUSTER_BINDINGS, BINDING),
        (kinds::POLICIES, POLICY),
        (kinds::CLUSTER_POLICIES, POLICY),
        (kinds::OVERRIDES, OVERRIDE),
        (kinds::CLUSTER_OVERRIDES, OVERRIDE),
        (kinds::TAINT_POLICIES, |object, _| Change::new(Reduced::TaintKeys(object.map(policy::taint_keys)))),
        (kinds::LEASES, |object, _| Change::new(object.and_then(works::lease))),
        (kinds::TEMPLATES, |object, _| Change::new(Reduced::Template(object.map(Template::of)))),
    ],
    templates: kinds::SHIPPED_TEMPLATES,
    applications: &[kinds::POLICY, kinds::CLUSTER_POLICY],
    any_kind: Some(|target| binding_of(&target.kind, &target.key.namespace, &target.key.name)),
    reconcilers: &[],
    answers_from: None,
};

impl WorkSource for Karmada {
    type Change = Reduced;
    const INFO: &'static HubInfo = INFO;
    const SELECTION: &'static ApplicationKind = &ApplicationKind::selection(kinds::HUB);
    const RARE_KINDS: &'static [HubKind] = &[
        kinds::CLUSTER_BINDINGS,
        kinds::POLICIES,
        kinds::CLUSTER_POLICIES,
        kinds::OVERRIDES,
        kinds::CLUSTER_OVERRIDES,
        kinds::TAINT_POLICIES,
        kinds::LEASES,
    ];
    const RELAYS: Option<&'static Relays> = Some(&Relays {
        controller_namespace: "karmada-system",
        controller_name: "karmada-controller-manager",
        agent_namespace: "karmada-cluster",
        // The default of --cluster-monitor-grace-period.
        notices_death_in: SignedDuration::from_secs(40),
    });

    fn apply(&mut self, kind: &WatchedKind, key: &Key, change: Reduced) -> Vec<Application> {
        self.put(kind, key, change)
    }

    fn intent(&self, owner: &Application, surroundings: Surroundings) -> Intent {
        intent::of(self, owner, surroundings)
    }

    fn owners(&self) -> Vec<Application> {
        let unbound = self.stamped.keys().filter(|key| !self.bindings.contains_key(*key));
        self.bindings.keys().chain(unbound).map(binding_at).collect()
    }

    fn find(&self, application: &Application) -> Option<Owner<'_>> {
        let key = &application.key;
        if application.is(kinds::TEMPLATE) {
            let created_at = self.bindings.get(key).map(|binding| binding.created_at);
            let labels = self.templates.get(key).map(|template| &template.labels);
            return (created_at.is_some() || self.stamped.contains_key(key))
                .then(|| Owner { created_at: created_at.flatten(), labels });
        }
        if let Some(policy) = self.policies.get(key) {
            return Some(Owner { created_at: policy.created_at, labels: Some(&policy.labels) });
        }
        let parts = self.parts(application);
        let bindings =
            parts.iter().filter(|part| part.is(kinds::TEMPLATE)).filter_map(|part| self.bindings.get(&part.key));
        Some(Owner { created_at: bindings.map(|binding| binding.created_at).min()?, labels: None })
    }

    fn nesting(&self) -> &dyn Nesting {
        self
    }

    fn template_kinds(&self) -> Vec<WatchedKind> {
        let workloads = kinds::SHIPPED_TEMPLATES[..kinds::WORKLOAD_COUNT].iter().filter(|_| !self.bindings.is_empty());
        let workloads = workloads.filter_map(|names| template::template_kind(&names.api_version(), names.kind));
        self.by_template_kind.groups().cloned().chain(workloads).collect()
    }

    fn read_differences(&self, _: &Work) -> Option<Read> {
        None
    }

    fn way_to(&self, cluster: &str) -> Option<Way> {
        let prefix = format!("{}/{cluster}/proxy", kinds::CLUSTERS.names.path(""));
        Some(Way::Proxy { prefix, group: kinds::CLUSTERS.names.group, resource: "clusters/proxy" })
    }

    fn events(&self) -> Option<&EventState> {
        None
    }

    fn narrow(&self, kind: &WatchedKind, application: &Application) -> Vec<Narrowing> {
        let parts = self.parts(application);
        let bindings = || {
            parts
                .iter()
                .filter(|part| part.is(kinds::TEMPLATE))
                .filter_map(|part| Some((&part.key, self.bindings.get(&part.key)?)))
        };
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
            _ if [kinds::BINDINGS, kinds::POLICIES, kinds::OVERRIDES].contains(&kind.spec) => {
                vec![Narrowing::in_namespace(namespace)]
            }
            _ => vec![Narrowing::default()],
        }
    }
}

impl Nesting for Karmada {
    fn id(&self, application: &Application) -> ResourceId {
        if !application.is(kinds::TEMPLATE) {
            return application.id();
        }
        if let Some(binding) = self.bindings.get(&application.key) {
            return binding.resource.clone();
        } else if let Some(template) = self.stamped.get(&application.key) {
            return template.clone();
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

    fn listed_as(&self, owner: &Application) -> Option<Application> {
        match self.bindings.get(&owner.key) {
            _ if !owner.is(kinds::TEMPLATE) => Some(owner.clone()),
            Some(Binding { policy: Some(policy), .. }) => Some(policy.clone()),
            Some(binding) if !binding.required_by.is_empty() => None,
            None if self.stamped.contains_key(&owner.key) => None,
            _ => Some(owner.clone()),
        }
    }
}
