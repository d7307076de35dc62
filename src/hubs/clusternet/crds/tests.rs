use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::api::{crds::*, json::Json};

fn is_part_of(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(members) => members.iter().all(|(key, value)| is_part_of(value, &whole[key])),
        Value::Array(items) => items.iter().all(|item| whole.items().iter().any(|other| is_part_of(item, other))),
        _ => part == whole,
    }
}

fn stock() -> Value {
    serde_saphyr::from_str(include_str!("../../../../tests/testbed/crds/subscriptions.apps.clusternet.io.yaml"))
        .unwrap()
}

#[test]
fn the_crds_folder_matches_the_types() {
    let mut files: Vec<_> = ours().into_iter().map(|crd| (format!("{}.yaml", name_of(&crd)), crd)).collect();
    files.push(("extension/subscriptions.patch.yaml".into(), json!(extension_patch(&stock()))));

    for (name, value) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("crds").join(&name);
        let wanted =
            format!("# Generated: UPDATE_CRDS=1 cargo test --lib crds\n{}", serde_saphyr::to_string(&value).unwrap());
        if std::env::var_os("UPDATE_CRDS").is_some() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, &wanted).unwrap();
        }
        let found = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(found == wanted, "crds/{name} is out of date: run UPDATE_CRDS=1 cargo test --lib crds");
    }
}

#[test]
fn extending_only_adds_and_can_be_repeated() {
    let stock = stock();
    let status = format!("/spec/versions/0{STATUS_SCHEMA}");
    let mut newer = stock.clone();
    newer.pointer_mut(&status).unwrap()["properties"]["observedGeneration"] = json!({"type": "integer", "maximum": 9});
    newer["spec"]["versions"][0].as_object_mut().unwrap().remove("additionalPrinterColumns");
    let mut loose = stock.clone();
    *loose.pointer_mut(&status).unwrap() = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});

    for before in [stock, newer, loose] {
        let mut after = before.clone();
        let patch: json_patch::Patch = serde_json::from_value(extension_patch(&before).into()).unwrap();
        json_patch::patch(&mut after, &patch).unwrap();

        assert!(is_part_of(&before, &after));
        assert_eq!(extension_patch(&after), Vec::<Value>::new());
        let schema = after.pointer(&status).unwrap();
        assert_eq!(schema["default"], json!({"observedGeneration": -1}));
        assert_eq!(schema["properties"]["observedGeneration"]["default"], -1);
        let columns: Vec<_> =
            after["spec"]["versions"][0]["additionalPrinterColumns"].items().iter().map(|c| c["name"].text()).collect();
        assert_eq!(columns, ["READY", "HEALTH", "IMAGE", "MESSAGE", "AGE"]);
    }
}
