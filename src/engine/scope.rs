//! Which collections to watch.

use std::collections::BTreeSet;

use crate::{
    api::{Text, rollup::Source},
    hubs::{
        Hub, HubKind, Index, Role, cloudevents,
        clusternet::{NAMESPACE_LABEL, kinds},
        ours,
    },
};

#[derive(Clone, Default)]
pub struct Scope {
    /// The namespaces of Subscriptions: `None` for no Subscriptions at all, empty for all.
    pub namespaces: Option<Vec<String>>,
    pub reserved_namespace: String,
    pub rollups: RollupScope,
    pub has_event_driver: bool,
}

#[derive(Clone, Default, PartialEq)]
pub enum RollupScope {
    #[default]
    None,
    All,
    /// Starts no watch that this one does not need.
    Named(Text),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Collection {
    pub kind: HubKind,
    /// Empty for all.
    pub namespace: String,
    pub labels: String,
}

impl Collection {
    fn all(kind: HubKind) -> Self {
        Self { kind, namespace: String::new(), labels: kind.selector.to_owned() }
    }

    fn in_namespace(kind: HubKind, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..Self::all(kind) }
    }
}

impl Scope {
    /// Everything on the hub.
    pub fn whole_hub(reserved_namespace: String) -> Self {
        Self { namespaces: Some(Vec::new()), reserved_namespace, rollups: RollupScope::All, has_event_driver: false }
    }

    /// Another hub's kinds are watched only while a rollup needs them.
    pub(super) fn collections(&self, index: &Index) -> BTreeSet<Collection> {
        let mut wanted = BTreeSet::from([Collection::all(ours::RULES)]);
        if let Some(namespaces) = &self.namespaces {
            for kind in Hub::Clusternet.kinds() {
                wanted.extend(self.of_clusternet(kind, namespaces));
            }
        }
        if self.rollups != RollupScope::None {
            wanted.insert(Collection::all(ours::ROLLUPS));
        }
        let is_wanted = |name: &Text| !matches!(&self.rollups, RollupScope::Named(only) if only != name);
        let rollups = index.rollups.iter().filter(|(key, _)| is_wanted(&key.name));
        let sources: BTreeSet<Source> = rollups.map(|(_, rollup)| rollup.selection.source).collect();
        for source in sources {
            let kinds = Hub::Works(source).kinds().iter().copied();
            wanted.extend(kinds.filter(|kind| kind.is_from_api()).map(Collection::all));
        }
        if self.has_event_driver {
            wanted.insert(Collection::all(cloudevents::WORKS));
        }
        wanted
    }

    fn of_clusternet(&self, kind: HubKind, namespaces: &[String]) -> Vec<Collection> {
        if kind == kinds::MANIFESTS {
            return vec![Collection::in_namespace(kind, &self.reserved_namespace)];
        }
        if namespaces.is_empty() {
            return vec![Collection::all(kind)];
        }
        match kind.role {
            Role::Subject => namespaces.iter().map(|namespace| Collection::in_namespace(kind, namespace)).collect(),
            Role::Report => {
                vec![Collection {
                    labels: format!("{NAMESPACE_LABEL} in ({})", namespaces.join(",")),
                    ..Collection::all(kind)
                }]
            }
            Role::Workload | Role::Cluster | Role::Intent => vec![Collection::all(kind)],
        }
    }
}
