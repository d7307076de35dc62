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
/// A row's drift kind, and the fields that hold its details, entries and first time.
const DIFFERENCES: [[&str; 4]; 2] = [
    ["Drift", "driftDetails", "observedDrifts", "firstDriftedObservedTime"],
    ["Diff", "diffDetails", "observedDiffs", "firstDiffedObservedTime"],
];

pub fn drift(entry: &Value) -> Option<Box<Drift>> {
    let [kind, details, list, first] = DIFFERENCES.into_iter().find(|[_, details, ..]| entry[*details].is_object())?;
    let entries = entry[details][list].items();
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
    Some(Box::new(Drift { kind: kind.to_owned(), since: entry[details][first].time(), paths, omitted_paths }))
}

pub fn differences(cluster: &str, work: &Value) -> Vec<Difference> {
    let mut values = Vec::new();
    for entry in work["status"]["manifestConditions"].items() {
        let id = &entry["identifier"];
        let resource = format!("{} {}", id["kind"].text(), Key::new(id["namespace"].text(), id["name"].text()));
        for difference in DIFFERENCES.iter().flat_map(|[_, details, list, _]| entry[*details][*list].items()) {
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
