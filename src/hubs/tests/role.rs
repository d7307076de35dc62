//! The shipped role. `tests/hub/install.rs` compares the chart with it.

use std::collections::BTreeSet;

use super::*;
use crate::api::json::Json;

#[test]
fn the_shipped_role_grants_exactly_what_the_hubs_kinds_need() {
    let yaml = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/rbac.yaml")).unwrap();
    let objects: Vec<Value> = serde_saphyr::from_str_multiple(&yaml).unwrap();
    let role = objects
        .iter()
        .find(|object| object["kind"] == "ClusterRole" && object["metadata"]["name"] == "statusfold")
        .unwrap();
    let mut granted = BTreeSet::new();
    for rule in role["rules"].items() {
        for resource in rule["resources"].items() {
            let name = |verb: &Value| format!("{} {} {}", verb.text(), rule["apiGroups"][0].text(), resource.text());
            granted.extend(rule["verbs"].items().iter().map(name));
        }
    }

    let mut needed = BTreeSet::from(["create events.k8s.io events".to_owned()]);
    let hubs = all(&Options::default());
    for names in hubs.iter().flat_map(|hub| hub.info().templates) {
        needed.extend(["list", "watch"].map(|verb| format!("{verb} {} {}", names.group, names.plural)));
    }
    for kind in hubs.kinds() {
        let resource = format!("{} {}", kind.names.group, kind.names.plural);
        needed.extend([format!("list {resource}"), format!("watch {resource}")]);
        match kind.role {
            Role::Subject => needed.extend([format!("update {resource}/status")]),
            Role::Workload => needed.extend([format!("get {resource}"), format!("patch {resource}")]),
            Role::Report
            | Role::Cluster
            | Role::Lease
            | Role::Override
            | Role::Intent
            | Role::Template
            | Role::Settings(_)
            | Role::SavedOnly => {}
        }
    }
    assert_eq!(granted.symmetric_difference(&needed).collect::<Vec<_>>(), [""; 0]);
}
