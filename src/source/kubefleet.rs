//! KubeFleet's Work, with drift, takeovers and report-only mode, and its MemberCluster.

use jiff::SignedDuration;
use serde_json::Value;

use super::work::{Finding, Owner, Revision, Work, entry_of, kind_of, outdated, reason_or, report_on};
use crate::{
    api::{
        json::{Json, int32},
        object::{Key, Labels, Object},
        status::Drift,
    },
    report::{Cluster, Heartbeat, Kind, Outcome, Pool, Reading, Verdict, lags_behind, printable, redact},
};

/// Selects the snapshots that are worth watching.
pub const LATEST_SNAPSHOT: &str = "kubernetes-fleet.io/is-latest-snapshot";
/// As KubeFleet's scheduler has it.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);
const MAX_PATHS: usize = 10;
const MAX_PATH_BYTES: usize = 128;
/// A row's drift kind, and the fields that hold its details, entries and first time.
const DIFFERENCES: [[&str; 4]; 2] = [
    ["Drift", "driftDetails", "observedDrifts", "firstDriftedObservedTime"],
    ["Diff", "diffDetails", "observedDiffs", "firstDiffedObservedTime"],
];

fn label<'a>(labels: &'a Labels, name: &str) -> Option<&'a str> {
    labels.get(&format!("kubernetes-fleet.io/{name}")).map(String::as_str)
}

fn placement(labels: &Labels, namespace: &str, index: &str) -> Option<Owner> {
    let revision = Revision::Number(label(labels, index)?.parse().ok()?);
    Some(Owner { key: Key::new(namespace, label(labels, "parent-CRP")?), clusters: 0, revision })
}

pub(super) fn snapshot(object: &Object) -> Option<Owner> {
    let labels = object.metadata.label_map();
    labels.get(LATEST_SNAPSHOT).filter(|is_latest| *is_latest == "true")?;
    placement(&labels, &object.metadata.namespace, "resource-index")
}

pub(super) fn work(object: &Object, pool: &mut Pool) -> Option<Work> {
    let cluster = object.metadata.namespace.strip_prefix("fleet-member-")?;
    let (spec, status, labels) = (object.spec.value(), object.status.value(), object.metadata.label_map());
    let manifests = spec["workload"]["manifests"].items();
    let is_report_only = spec["applyStrategy"]["type"] == "ReportDiff";
    let overall = status.condition(if is_report_only { "DiffReported" } else { "Applied" });
    // A manifest's conditions count the member object's generations, so only the work's tell.
    let is_current = overall["observedGeneration"] == object.metadata.generation;
    let report = report_on(manifests, pool, |ordinal, manifest| {
        let entry = entry_of(status["manifestConditions"].items(), "identifier", (ordinal, manifest), is_current);
        let mut finding = match entry {
            _ if overall.is_null() || entry.is_null() => return Finding::pending(),
            _ if is_report_only => compared(entry, manifests),
            _ => applied(
                entry,
                kind_of(manifest),
                manifests,
                spec["reportBackStrategy"]["type"] == "Mirror",
                status.condition("StatusTrimmed").holds(),
            ),
        };
        if !is_current {
            finding.outcome = outdated();
        }
        Finding { drift: drift(entry), ..finding }
    });
    let made_by = placement(
        &labels,
        label(&labels, "parent-placement-namespace").unwrap_or_default(),
        "parent-resource-snapshot-index",
    );
    Some(Work { made_by, ..Work::of(object, cluster, report) })
}

fn applied(entry: &Value, kind: Kind, manifests: &[Value], is_mirrored: bool, is_trimmed: bool) -> Finding {
    let (applied, available) = (entry.condition("Applied"), entry.condition("Available"));
    if applied.is_denied() && applied["reason"] != "PreparingToProcess" {
        return Finding::failed(applied, manifests);
    } else if !applied.holds() {
        return Finding::pending();
    }
    let limit = match reason_or(available, "ManifestNotAvailableYet") {
        _ if available.holds() => None,
        "Failed" => {
            Some(Verdict::unknown("SourceUnsure", format!("KubeFleet's check failed: {}", available.explanation())))
        }
        reason => Some(Verdict::progressing(reason, "applied, but not available yet")),
    };
    // An old status stays in place when mirroring is turned off.
    let mirrored = &entry["backReportedStatus"]["observedStatus"]["status"];
    let reading = match available["reason"].text() {
        _ if is_mirrored && !mirrored.is_null() => Reading::Whole(mirrored.clone()),
        "NotTrackable" if is_trimmed => Reading::Withheld(Verdict::unknown(
            "StatusTrimmed",
            "the work grew too large, so KubeFleet dropped this status",
        )),
        "NotTrackable" if is_mirrored => Reading::Whole(Value::Null),
        "NotTrackable" => Reading::Withheld(Verdict::unknown(
            "NotTrackable",
            "KubeFleet does not track this kind; set the work's reportBackStrategy to Mirror, or ignore its health",
        )),
        _ => Reading::Withheld(limit.clone().unwrap_or_else(Verdict::healthy)),
    };
    let is_outdated = !mirrored.is_null() && lags_behind(kind, mirrored, applied["observedGeneration"].as_i64());
    let outcome = match limit {
        _ if is_mirrored && is_outdated => outdated(),
        Some(limit) => Outcome::Limited(limit.into()),
        None => Outcome::Applied,
    };
    Finding::new(outcome, reading)
}

/// In report-only mode nothing is applied, and nothing is checked for availability.
fn compared(entry: &Value, manifests: &[Value]) -> Finding {
    let reported = entry.condition("DiffReported");
    match reported["reason"].text() {
        _ if reported.is_null() => Finding::pending(),
        _ if !reported.holds() && reported["message"].text().contains("FailedToTakeOver") => Finding::failed(
            &serde_json::json!({"reason": "FailedToTakeOver", "message": reported["message"]}),
            manifests,
        ),
        reason if !reported.holds() => {
            Finding::bare(Outcome::Limited, Verdict::unknown(reason, redact(reported.explanation(), manifests)))
        }
        "NoDiffFound" => {
            let verdict =
                Verdict::unknown("ReportOnly", "it matches the hub, but report-only mode does not say whether it runs");
            Finding::new(Outcome::Applied, Reading::Withheld(verdict))
        }
        reason => Finding::bare(
            Outcome::Limited,
            Verdict::suspended(reason, "it differs from the hub, and report-only mode applies nothing"),
        ),
    }
}

fn drift(entry: &Value) -> Option<Box<Drift>> {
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

/// Resource, path, value in the cluster and value on the hub. For a terminal only: values can be secret.
pub fn differing_values(work: &Value) -> Vec<[String; 4]> {
    let mut values = Vec::new();
    for entry in work["status"]["manifestConditions"].items() {
        let id = &entry["identifier"];
        let resource = format!("{} {}", id["kind"].text(), Key::new(id["namespace"].text(), id["name"].text()));
        for difference in DIFFERENCES.iter().flat_map(|[_, details, list, _]| entry[*details][*list].items()) {
            let [path, in_member, in_hub] = ["path", "valueInMember", "valueInHub"]
                .map(|key| difference[key].as_str().unwrap_or("(absent)").to_owned());
            values.push([resource.clone(), path, in_member, in_hub]);
        }
    }
    values
}

/// A dead agent stays Healthy, since it writes that condition itself. Only its heartbeat ages.
pub(super) fn cluster(object: &Object) -> Cluster {
    let status = object.status.value();
    let agent =
        status["agentStatus"].items().iter().find(|agent| agent["type"] == "MemberAgent").unwrap_or(&Value::Null);
    let healthy = agent.condition("Healthy");
    let heartbeat =
        agent["lastReceivedHeartbeat"].time().map(|stamp| Heartbeat { stamp, heard: stamp, patience: PATIENCE });
    let out = match heartbeat {
        _ if object.metadata.is_deleting() => {
            Some(Verdict::unknown("ClusterNotReady", "the cluster is leaving the fleet"))
        }
        None => Cluster::unready_by(&Value::Null),
        Some(_) => Cluster::unready_by(agent.condition("Joined")),
    };
    let unhealthy_from = healthy["lastTransitionTime"].time().filter(|_| out.is_none() && !healthy.holds());
    Cluster {
        unready_from: unhealthy_from.and_then(|since| since.checked_add(PATIENCE).ok()),
        unready: out.or_else(|| Cluster::unready_by(healthy)),
        heartbeat,
        ..Cluster::default()
    }
}
