//! What a hub calls one application, such as a Subscription or a placement, and how users name it.

use super::{Hub, HubKind, clusternet, karmada, kubefleet, ocm};
use crate::api::{gate::Source, names::group_of, object::Key, status::ResourceId};

#[derive(Debug)]
pub struct ApplicationKind {
    pub kind: &'static str,
    pub api_version: &'static str,
    /// As commands take it.
    pub short_name: &'static str,
    pub is_namespaced: bool,
    pub hub: Hub,
    /// The kinds that say what it wants.
    pub intent_kinds: &'static [HubKind],
}

/// Karmada's templates can be of any kind, so they are not listed.
const NAMED_KINDS: [&ApplicationKind; 8] = [
    clusternet::kinds::SUBSCRIPTION,
    ocm::kinds::REPLICA_SET,
    ocm::kinds::ADD_ON,
    ocm::kinds::PLAIN_WORKS,
    kubefleet::kinds::CLUSTER_PLACEMENT,
    kubefleet::kinds::PLACEMENT,
    karmada::kinds::POLICY,
    karmada::kinds::CLUSTER_POLICY,
];

impl ApplicationKind {
    /// By its short name or kind, in any case and number. `group` rules out namesakes in other groups.
    pub fn named(name: &str, group: Option<&str>) -> Option<&'static Self> {
        let is_named = |known: &&Self| {
            let is_in_group = group.is_none_or(|group| group == group_of(known.api_version));
            let names = [known.kind, known.short_name];
            is_in_group && singulars(name).iter().any(|name| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
        };
        NAMED_KINDS.into_iter().find(is_named)
    }
}

/// The name in lower case, and what it may be the plural of.
pub fn singulars(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y")];
    endings.iter().filter_map(|(plural, singular)| Some(format!("{}{singular}", name.strip_suffix(plural)?))).collect()
}

#[derive(Clone, Debug)]
pub struct Application {
    pub kind: &'static ApplicationKind,
    pub key: Key,
}

impl Application {
    pub fn new(kind: &'static ApplicationKind, namespace: &str, name: &str) -> Self {
        Self { kind, key: Key::new(if kind.is_namespaced { namespace } else { "" }, name) }
    }

    /// Any kind that no hub claims is taken for that of a Karmada template.
    pub fn named(group: Option<&str>, kind: &str, namespace: &str, name: &str) -> Self {
        match ApplicationKind::named(kind, group) {
            Some(kind) => Self::new(kind, namespace, name),
            None => karmada::binding_of(kind, namespace, name),
        }
    }

    pub fn is(&self, kind: &ApplicationKind) -> bool {
        self.kind.short_name == kind.short_name
    }

    /// `None` for a Subscription.
    pub fn source(&self) -> Option<Source> {
        self.kind.hub.source()
    }

    pub fn id(&self) -> ResourceId {
        ResourceId::new(self.kind.api_version, self.kind.kind, &self.key.namespace, &self.key.name)
    }

    fn identity(&self) -> (&str, &Key) {
        (self.kind.short_name, &self.key)
    }
}

impl PartialEq for Application {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Application {}

impl Ord for Application {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl PartialOrd for Application {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl std::hash::Hash for Application {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
