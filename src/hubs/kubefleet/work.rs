//! KubeFleet's Work, with takeovers and report-only mode.

use serde_json::Value;

use super::{
    drift::drift,
    kinds::{NAMESPACE_PREFIX, PLACEMENT_LABEL, label, placement_at},
};
use crate::{
    api::{
        Reason,
        json::Json,
        object::{Key, Object},
    },
    hubs::works::{Entry, Revision, Work, entry_of, kind_of, outdated, reason_or, report_on},
    report::{Kind, Outcome, Pool, Reading, Verdict, lags_behind, without_secrets},
};

pub fn read(object: &Object, pool: &mut Pool) -> Option<Work> {
    let cluster = object.metadata.namespace.strip_prefix(NAMESPACE_PREFIX)?;
    let spec = object.spec.value();
    let status = object.status.value();
    let labels = object.metadata.label_map();
    let manifests = spec["workload"]["manifests"].items();
    let is_report_only = spec["applyStrategy"]["type"] == "ReportDiff";
    let overall = status.condition(if is_report_only { "DiffReported" } else { "Applied" });
    // A manifest's conditions count the member object's generations, so only the work's tell.
    let is_current = overall["observedGeneration"] == object.metadata.generation;
    let report = report_on(manifests, pool, |ordinal, manifest| {
        let entry = entry_of(status["manifestConditions"].items(), "identifier", ordinal, manifest, is_current);
        let is_secret = manifest["kind"] == "Secret" || !manifest["kind"].is_string();
        let mut read = match entry {
            _ if overall.is_null() || entry.is_null() => return Entry::pending(),
            _ if is_report_only => compared(entry, is_secret),
            _ => applied(
                entry,
                kind_of(manifest),
                is_secret,
                spec["reportBackStrategy"]["type"] == "Mirror",
                status.condition("StatusTrimmed").is_true(),
            ),
        };
        if !is_current {
            read.outcome = outdated();
        }
        Entry { drift: drift(entry), ..read }
    });
    let namespace = label(&labels, "parent-placement-namespace").unwrap_or_default();
    let owner = labels.get(PLACEMENT_LABEL).map(|name| placement_at(&Key::new(namespace, name)));
    let index = label(&labels, "parent-resource-snapshot-index").and_then(|index| index.parse().ok());
    Some(Work {
        owner,
        revision: index.map_or(Revision::Unknown, Revision::Number),
        ..Work::of(object, cluster, report)
    })
}

fn applied(entry: &Value, kind: Kind, is_secret: bool, is_mirrored: bool, is_trimmed: bool) -> Entry {
    let applied = entry.condition("Applied");
    let available = entry.condition("Available");
    if applied.is_false() && applied["reason"] != "PreparingToProcess" {
        return Entry::failed(applied, is_secret);
    } else if !applied.is_true() {
        return Entry::pending();
    }
    let limit = match available["reason"].text() {
        _ if available.is_true() => None,
        "Failed" => Some(Verdict::unknown(
            Reason::SourceUnsure,
            format!("KubeFleet's check failed: {}", available.explanation()),
        )),
        _ => Some(Verdict::progressing(
            reason_or(available, Reason::parse("ManifestNotAvailableYet")),
            "applied, but not available yet",
        )),
    };
    // An old status stays in place when mirroring is turned off.
    let mirrored = &entry["backReportedStatus"]["observedStatus"]["status"];
    let reading = match available["reason"].text() {
        _ if is_mirrored && !mirrored.is_null() => Reading::Whole(mirrored.clone()),
        "NotTrackable" if is_trimmed => Reading::Withheld(Verdict::unknown(
            Reason::StatusTrimmed,
            "the work grew too large, so KubeFleet dropped this status",
        )),
        "NotTrackable" if is_mirrored => Reading::Whole(Value::Null),
        "NotTrackable" => Reading::Withheld(Verdict::unknown(
            Reason::NotTrackable,
            "KubeFleet does not check this kind. To count it once it is applied, name it in trust-source; to leave it out, in ignore-health",
        )),
        _ => Reading::Withheld(limit.clone().unwrap_or_else(Verdict::healthy)),
    };
    let is_outdated = !mirrored.is_null() && lags_behind(kind, mirrored, applied["observedGeneration"].as_i64());
    let outcome = match limit {
        _ if is_mirrored && is_outdated => outdated(),
        Some(limit) => Outcome::Limited(limit.into()),
        None => Outcome::Applied,
    };
    Entry::new(outcome, reading)
}

/// In report-only mode nothing is applied, and nothing is checked for availability.
fn compared(entry: &Value, is_secret: bool) -> Entry {
    let reported = entry.condition("DiffReported");
    match reported["reason"].text() {
        _ if reported.is_null() => Entry::pending(),
        // KubeFleet gives this cause in its message alone.
        _ if !reported.is_true() && reported["message"].text().contains("FailedToTakeOver") => {
            Entry::failed(&serde_json::json!({"reason": "FailedToTakeOver", "message": reported["message"]}), is_secret)
        }
        reason if !reported.is_true() => Entry::bare(
            Outcome::Limited,
            Verdict::unknown(Reason::parse(reason), without_secrets(reported.explanation(), is_secret, "work")),
        ),
        "NoDiffFound" => {
            let verdict = Verdict::unknown(
                Reason::ReportOnly,
                "it matches the hub, but report-only mode does not say whether it runs",
            );
            Entry::new(Outcome::Applied, Reading::Withheld(verdict))
        }
        reason => Entry::bare(
            Outcome::Limited,
            Verdict::suspended(Reason::parse(reason), "it differs from the hub, and report-only mode applies nothing"),
        ),
    }
}
