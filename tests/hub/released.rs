//! What each release stored, as `tests/data/released` keeps it, must keep its meaning.

use statusfold::Snapshot;

use crate::support::*;

const FILES: [&str; 4] = [
    "85acc6c/stored-one-cluster-waiting",
    "85acc6c/stored-ready-after-an-edit",
    "5d4cede/stored-gate-half-way",
    "5d4cede/stored-gate-soaked",
];

/// Each status that the release stored, with the one that this build folds from the same objects after `change`.
fn stored_and_folded(file: &str, change: impl Fn(&mut Value)) -> Vec<(Value, Value)> {
    let path = in_repository(&format!("tests/data/released/{file}.json"));
    let saved: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut snapshot = Snapshot::new(text(&saved["at"]).parse().unwrap());
    for mut object in items(&saved["items"]).to_vec() {
        change(&mut object);
        snapshot.add(&object.to_string()).unwrap();
    }
    let with_stored = |folded: Value| {
        let stored = items(&saved["items"]).iter().find(|object| object["kind"] == folded["kind"]).unwrap();
        (stored["status"].clone(), folded["status"].clone())
    };
    snapshot.fold().into_iter().map(with_stored).collect()
}

#[test]
fn a_stored_status_folds_to_the_same_ledger_and_verdict() {
    let statuses =
        FILES.into_iter().flat_map(|file| stored_and_folded(file, |_| {}).into_iter().map(move |pair| (file, pair)));
    for (file, (stored, folded)) in statuses {
        // A later release may append to a mark, but a changed digest would make every report look old or new.
        let parts = |status: &Value| {
            text(&status["ledger"]).split([';', '=', '|', '.', ',']).map(str::to_owned).collect::<Vec<_>>()
        };
        let mut kept = parts(&folded).into_iter();
        assert!(parts(&stored).iter().all(|part| kept.any(|found| found == *part)), "{file}: {}", folded["ledger"]);
        for name in ["Ready", "Reconciling", "Stalled"] {
            let [ours, theirs] = [&folded, &stored].map(|status| condition_of(status, name));
            // A later release may add advice to a message.
            assert!(text(&ours["message"]).starts_with(text(&theirs["message"])), "{file}: {ours}");
            for field in ["status", "reason", "observedGeneration", "lastTransitionTime"] {
                assert_eq!(ours[field], theirs[field], "{file}: {name}");
            }
        }
        for field in ["summary", "revision"] {
            assert_eq!(folded[field], stored[field], "{file}: {field}");
        }
        // The release under way gains its images.
        let history: Vec<Value> =
            items(&folded["history"]).iter().map(|past| merged(past.clone(), json!({"images": null}))).collect();
        assert_eq!(history, items(&stored["history"]), "{file}");
    }
}

#[test]
fn the_stored_ledger_alone_keeps_a_cluster_waiting() {
    let without_write_times = |object: &mut Value| object["metadata"]["managedFields"] = json!([]);
    let (_, folded) = stored_and_folded(FILES[0], without_write_times).remove(0);
    assert_eq!(folded["summary"]["ready"], "1/2");
}
