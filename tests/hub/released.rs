//! What each release stored, as `tests/data/released` keeps it, must keep its meaning.

use statusfold::Snapshot;

use crate::support::*;

/// The status that the release stored, and the one that this build folds from the same objects after `change`.
fn stored_and_folded(file: &str, change: impl Fn(&mut Value)) -> (Value, Value) {
    let path = in_repository(&format!("tests/data/released/85acc6c/{file}.json"));
    let saved: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut snapshot = Snapshot::new(text(&saved["at"]).parse().unwrap());
    for mut object in items(&saved["items"]).to_vec() {
        change(&mut object);
        snapshot.add(&object.to_string()).unwrap();
    }
    let subscription = items(&saved["items"]).iter().find(|object| object["kind"] == "Subscription").unwrap();
    (subscription["status"].clone(), snapshot.fold()[0]["status"].clone())
}

#[test]
fn a_stored_status_folds_to_the_same_ledger_and_verdict() {
    for file in ["stored-one-cluster-waiting", "stored-ready-after-an-edit"] {
        let (stored, folded) = stored_and_folded(file, |_| {});
        // A later release may append to a mark, but a changed digest would make every report look old or new.
        let parts = |status: &Value| {
            text(&status["ledger"]).split([';', '=', '|', '.', ',']).map(str::to_owned).collect::<Vec<_>>()
        };
        let mut kept = parts(&folded).into_iter();
        assert!(parts(&stored).iter().all(|part| kept.any(|found| found == *part)), "{file}: {}", folded["ledger"]);
        for field in ["summary", "conditions"] {
            assert_eq!(folded[field], stored[field], "{file}: {field}");
        }
    }
}

#[test]
fn the_stored_ledger_alone_keeps_a_cluster_waiting() {
    let without_write_times = |object: &mut Value| object["metadata"]["managedFields"] = json!([]);
    let (_, folded) = stored_and_folded("stored-one-cluster-waiting", without_write_times);
    assert_eq!(folded["summary"]["ready"], "1/2");
}
