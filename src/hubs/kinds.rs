//! The table of watched kinds. Each hub's folder has its part of it.

use std::{cmp::Ordering, fmt, hash::Hash};

use super::{Change, Hub, cloudevents, clusternet, karmada, kubefleet, ocm, ours};
use crate::{
    api::{
        gate::Source,
        names::{Names, group_of},
        object::Object,
    },
    report::Pool,
};

/// All that is known about a watched kind. Watches, puts, removals, relists, the check of the shipped RBAC and
/// `fold`'s notes all go by it, and no field has a default, so that an omission does not compile.
#[derive(Debug)]
pub struct KindSpec {
    pub names: Names,
    /// `None` for statusfold's own kinds.
    pub hub: Option<Hub>,
    pub role: Role,
    /// Only objects with these labels are watched.
    pub selector: &'static str,
    pub metadata_only: bool,
    /// What a dump loses if it lacks the kind, to follow "so".
    pub if_missing: &'static str,
    /// Gets `None` for an object that is gone. It never fails: what cannot be read says so in the change.
    pub reduce: fn(Option<&Object>, &mut Pool) -> Change,
}

pub type HubKind = &'static KindSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// We write its status.
    Subject,
    /// We patch a status into its template.
    Workload,
    /// It holds what was sent to a cluster, and the cluster's report.
    Report,
    Cluster,
    /// It changes what is rendered, so that nothing may be written without it.
    Override,
    /// It says what was asked for, and only the applications that have one need it.
    Intent,
    /// Karmada's resource template. It is used where it may be read.
    Template,
}

impl Hub {
    pub const ALL: [Self; 5] = [
        Self::Clusternet,
        Self::Works(Source::Ocm),
        Self::Works(Source::KubeFleet),
        Self::Works(Source::Karmada),
        Self::Works(Source::CloudEvents),
    ];

    pub fn kinds(self) -> &'static [HubKind] {
        match self {
            Self::Clusternet => clusternet::kinds::ALL,
            Self::Works(Source::Ocm) => ocm::kinds::ALL,
            Self::Works(Source::KubeFleet) => kubefleet::kinds::ALL,
            Self::Works(Source::Karmada) => karmada::kinds::ALL,
            Self::Works(Source::CloudEvents) => &[cloudevents::WORKS],
        }
    }

    pub fn source(self) -> Option<Source> {
        match self {
            Self::Works(source) => Some(source),
            Self::Clusternet => None,
        }
    }

    pub fn kind_for(self, role: Role) -> Option<HubKind> {
        self.kinds().iter().copied().find(|kind| kind.role == role)
    }
}

impl KindSpec {
    /// Every kind that is read from an API server, but for templates.
    pub fn all() -> impl Iterator<Item = HubKind> {
        let of_hubs = Hub::ALL.into_iter().flat_map(Hub::kinds);
        ours::ALL.iter().chain(of_hubs).copied().filter(|kind| kind.is_from_api())
    }

    pub fn identify(api_version: &str, kind: &str) -> Option<HubKind> {
        let group = group_of(api_version);
        Self::all().find(|known| known.names.kind == kind && known.names.group == group)
    }

    /// Whether the controller can do nothing for its hub without it.
    pub fn is_essential(&self) -> bool {
        !matches!(self.role, Role::Intent | Role::Template) && self != ours::GATES
    }

    pub fn is_from_api(&self) -> bool {
        self.hub != Some(Hub::Works(Source::CloudEvents))
    }

    /// The source of a rollup whose driver reads this kind.
    pub fn source(&self) -> Option<Source> {
        self.hub?.source()
    }

    pub fn removal(&self) -> Change {
        (self.reduce)(None, &mut Pool::default())
    }
}

/// A kind is known by its names.
impl PartialEq for KindSpec {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl Eq for KindSpec {}

impl Ord for KindSpec {
    fn cmp(&self, other: &Self) -> Ordering {
        self.names.cmp(&other.names)
    }
}

impl PartialOrd for KindSpec {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for KindSpec {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.names.hash(state);
    }
}

impl fmt::Display for KindSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.names.fmt(f)
    }
}

/// What is being deleted no longer says what should run, and its status may be frozen.
pub(super) fn unless_deleting<'o, 'a>(object: Option<&'o Object<'a>>) -> Option<&'o Object<'a>> {
    object.filter(|object| !object.metadata.is_deleting())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::*;
    use crate::api::json::Json;

    /// The chart is held against this file by a test of its own.
    #[test]
    fn the_shipped_role_grants_exactly_what_the_table_needs() {
        let yaml = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/rbac.yaml")).unwrap();
        let objects: Vec<Value> = serde_saphyr::from_str_multiple(&yaml).unwrap();
        let role = objects
            .iter()
            .find(|object| object["kind"] == "ClusterRole" && object["metadata"]["name"] == "statusfold")
            .unwrap();
        let mut granted = BTreeSet::new();
        for rule in role["rules"].items() {
            for resource in rule["resources"].items() {
                let name =
                    |verb: &Value| format!("{} {} {}", verb.text(), rule["apiGroups"][0].text(), resource.text());
                granted.extend(rule["verbs"].items().iter().map(name));
            }
        }

        let mut needed = BTreeSet::from(["create events.k8s.io events".to_owned()]);
        for kind in KindSpec::all().chain(karmada::kinds::TEMPLATES.iter().copied()) {
            let resource = format!("{} {}", kind.names.group, kind.names.plural);
            needed.extend([format!("list {resource}"), format!("watch {resource}")]);
            match kind.role {
                Role::Subject => needed.extend([format!("update {resource}/status")]),
                Role::Workload => needed.extend([format!("get {resource}"), format!("patch {resource}")]),
                Role::Report | Role::Cluster | Role::Override | Role::Intent | Role::Template => {}
            }
        }
        assert_eq!(granted.symmetric_difference(&needed).collect::<Vec<_>>(), [""; 0]);
    }
}
