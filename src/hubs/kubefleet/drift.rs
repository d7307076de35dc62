//! Where an object in a cluster differs from the hub's.

use serde_json::Value;

use crate::{
    api::{
        json::{Json, int32},
        object::Key,
        status::Drift,
    },
    engine::Difference,
    report::printable,
};

const MAX_PATHS: usize = 10;
const MAX_PATH_BYTES: usize = 128;

/// Where an entry of a work's status tells of one kind of difference.
struct Fields {
    /// As a row names it.
    kind: &'static str,
    details: &'static str,
    list: &'static str,
    since: &'static str,
}

const FIELDS: [Fields; 2] = [
    Fields { kind: "Drift", details: "driftDetails", list: "observedDrifts", since: "firstDriftedObservedTime" },
    Fields { kind: "Diff", details: "diffDetails", list: "observedDiffs", since: "firstDiffedObservedTime" },
];

pub fn drift(entry: &Value) -> Option<Box<Drift>> {
    let fields = FIELDS.iter().find(|fields| entry[fields.details].is_object())?;
    let details = &entry[fields.details];
    let entries = details[fields.list].items();
    // A trimmed status has one entry, whose path ends in " and <n> more path(s)".
    let split = |entry: &Value| {
        let path = entry["path"].text();
        let trimmed = path.strip_suffix(" more path(s)").and_then(|rest| rest.rsplit_once(" and "));
        let (path, more) =
            trimmed.and_then(|(path, count)| Some((path, count.parse::<u16>().ok()?))).unwrap_or((path, 0));
        (printable(path, MAX_PATH_BYTES), usize::from(more))
    };
    let (mut paths, more): (Vec<String>, Vec<usize>) = entries.iter().map(split).unzip();
    paths.sort();
    paths.truncate(MAX_PATHS);
    let omitted_paths = int32(entries.len() - paths.len() + more.iter().sum::<usize>());
    Some(Box::new(Drift { kind: fields.kind.to_owned(), since: details[fields.since].time(), paths, omitted_paths }))
}

pub fn differences(cluster: &str, work: &Value) -> Vec<Difference> {
    let mut values = Vec::new();
    for entry in work["status"]["manifestConditions"].items() {
        let id = &entry["identifier"];
        let resource = format!("{} {}", id["kind"].text(), Key::new(id["namespace"].text(), id["name"].text()));
        for difference in FIELDS.iter().flat_map(|fields| entry[fields.details][fields.list].items()) {
            let [path, in_member, in_hub] = ["path", "valueInMember", "valueInHub"]
                .map(|key| difference[key].as_str().unwrap_or("(absent)").to_owned());
            values.push(Difference {
                cluster: cluster.to_owned(),
                resource: resource.clone(),
                path,
                in_member,
                in_hub,
            });
        }
    }
    values
}
