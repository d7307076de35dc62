//! What a hub calls one application, and how users name it.

use super::{
    kinds::{HubId, HubKind},
    reconciler::Reconciler,
};
use crate::api::{Text, names::group_of, object::Key, status::ResourceId};

#[derive(Debug)]
pub struct ApplicationKind {
    pub kind: &'static str,
    pub api_version: &'static str,
    /// As commands take it. Unique within its hub.
    pub short_name: &'static str,
    pub naming: Naming,
    pub is_namespaced: bool,
    pub hub: HubId,
    /// The kinds that say what it wants.
    pub intent_kinds: &'static [HubKind],
    /// The hub's reconciler that stores a status and a ledger on the application's own object.
    pub reconciler: Option<&'static Reconciler>,
}

/// How commands show an application's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Naming {
    Bare,
    AfterShortName,
    /// After the kind of the object that it stands for, which can be any.
    AfterItsKind,
    /// It is what a StatusRollup selects, and has the rollup's name.
    Selection,
}

/// An application as a user has named it.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetRef {
    pub group: Option<Text>,
    pub kind: Text,
    pub key: Key,
}

impl ApplicationKind {
    /// By its short name or kind, in any case and number. A group rules out namesakes in other groups.
    pub fn is_named(&self, name: &str, group: Option<&str>) -> bool {
        let is_its_name = |name: &String| name.eq_ignore_ascii_case(self.kind) || name == self.short_name;
        group.is_none_or(|group| group == group_of(self.api_version)) && singulars(name).iter().any(is_its_name)
    }

    pub const fn selection(hub: HubId) -> Self {
        Self {
            kind: "StatusRollup",
            api_version: "statusfold.io/v1alpha1",
            short_name: "rollup",
            naming: Naming::Selection,
            is_namespaced: false,
            hub,
            intent_kinds: &[],
            reconciler: None,
        }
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

    pub fn is(&self, kind: &ApplicationKind) -> bool {
        self.kind.short_name == kind.short_name && self.kind.hub == kind.hub
    }

    pub fn is_selection(&self) -> bool {
        self.kind.naming == Naming::Selection
    }

    pub fn has_stored_status(&self) -> bool {
        self.kind.reconciler.is_some()
    }

    pub fn id(&self) -> ResourceId {
        ResourceId::new(self.kind.api_version, self.kind.kind, &self.key.namespace, &self.key.name)
    }

    fn identity(&self) -> (&str, &Key, HubId) {
        (self.kind.short_name, &self.key, self.kind.hub)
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
