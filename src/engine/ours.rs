//! statusfold's own kinds, and the reconcilers of their statuses.

use super::{
    gate::Gate,
    kinds::{Change, Form, HubKind, KindSpec, Reduce, Role},
    reconciler::{Rate, Reconciler, Runs},
    stored::Stored,
};
use crate::api::{
    names::Names,
    object::{Key, Object},
    rule::{HealthRuleSpec, HealthRuleStatus},
};

const fn our_kind(kind: &'static str, plural: &'static str, if_missing: &'static str) -> KindSpec {
    let names = Names { group: "statusfold.io", version: "v1alpha1", kind, plural };
    KindSpec { names, hub: None, role: Role::Subject, selector: "", form: Form::Whole, if_missing }
}

pub const RULES: HubKind =
    &our_kind("HealthRule", "healthrules", "custom kinds are judged by the bundled and generic rules");
pub const ROLLUPS: HubKind = &our_kind("StatusRollup", "statusrollups", "no rollup is folded");
pub const GATES: HubKind = &our_kind("StatusGate", "statusgates", "no gate is folded");

pub(super) const WATCHED: &[(HubKind, Reduce)] = &[
    (RULES, |object, _| Change::new(Own::Rule(object.map(RuleObject::of)))),
    (ROLLUPS, |object, _| {
        Change::new(Own::Gate(object.map(|object| (Gate::of_status_rollup(object), Stored::of(object)))))
    }),
    (GATES, |object, _| {
        Change::new(Own::Gate(object.map(|object| (Gate::of_status_gate(object), Stored::of(object)))))
    }),
];

pub(super) enum Own {
    Rule(Option<RuleObject>),
    Gate(Option<(Gate, Stored)>),
}

pub(super) const GATE_RECONCILER: &Reconciler =
    &Reconciler { name: "gates", kind: GATES, runs: Runs::ToFold, rate: Rate::OF_STATUSES, if_overwritten: "" };

/// For applications whose status is stored nowhere.
pub(super) const APPLICATION_RECONCILER: &Reconciler = &Reconciler { name: "applications", ..*GATE_RECONCILER };

pub(super) const RULE_RECONCILER: &Reconciler = &Reconciler {
    name: "rules",
    kind: RULES,
    runs: Runs::ToWrite,
    rate: Rate { between_writes: Rate::OF_STATUSES.windows.usual, writes_in_flight: 1, ..Rate::OF_STATUSES },
    if_overwritten: "",
};

/// Whether the controller can do nothing for a hub without this kind.
pub fn is_essential(kind: HubKind) -> bool {
    matches!(kind.role, Role::Subject | Role::Workload | Role::Report | Role::Cluster | Role::Override) && kind != GATES
}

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
}
