//! statusfold's own kinds.

use jiff::Timestamp;

use super::{Change, Gate, HubKind, KindSpec, Role, Stored};
use crate::api::{
    names::Names,
    object::{Key, Object},
    rule::{HealthRuleSpec, HealthRuleStatus},
};

pub const ALL: &[HubKind] = &[RULES, ROLLUPS, GATES];

const fn names(kind: &'static str, plural: &'static str) -> Names {
    Names { group: "statusfold.io", version: "v1alpha1", kind, plural }
}

pub const RULES: HubKind = &KindSpec {
    names: names("HealthRule", "healthrules"),
    hub: None,
    role: Role::Subject,
    selector: "",
    metadata_only: false,
    if_missing: "custom kinds are judged by the bundled and generic rules",
    reduce: |object, _| Change::Rule(object.map(RuleObject::of).map(Box::new)),
};

pub const ROLLUPS: HubKind = &KindSpec {
    names: names("StatusRollup", "statusrollups"),
    hub: None,
    role: Role::Subject,
    selector: "",
    metadata_only: false,
    if_missing: "no rollup is folded",
    reduce: |object, _| Change::Gate(object.map(Gate::of_status_rollup).map(Box::new)),
};

pub const GATES: HubKind = &KindSpec {
    names: names("StatusGate", "statusgates"),
    hub: None,
    role: Role::Subject,
    selector: "",
    metadata_only: false,
    if_missing: "no gate is folded",
    reduce: |object, _| Change::Gate(object.map(Gate::of_status_gate).map(Box::new)),
};

/// A gate's key says which of the two kinds it is.
pub fn kind_of_gate(key: &Key) -> HubKind {
    if key.namespace.is_empty() { ROLLUPS } else { GATES }
}

/// The key that an API server would give an object from a file.
pub fn stored_key(kind: HubKind, key: Key) -> Key {
    if kind == ROLLUPS {
        Key::new("", &key.name)
    } else if kind == GATES && key.namespace.is_empty() {
        Key::new("default", &key.name)
    } else {
        key
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuleObject {
    pub stored: Stored,
    pub spec: HealthRuleSpec,
    pub status: HealthRuleStatus,
}

impl RuleObject {
    fn of(object: &Object) -> Self {
        Self {
            stored: Stored::of(object),
            spec: object.spec.decode().unwrap_or_default(),
            status: object.status.decode().unwrap_or_default(),
        }
    }

    pub fn created_at(&self) -> Option<Timestamp> {
        self.stored.created_at
    }
}
