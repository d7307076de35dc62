//! `cargo bench --bench fold`: decoding and folding, with no hub.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::hint::black_box;

use criterion::Criterion;
use jiff::Timestamp;
use serde_json::{Value, json};
use statusfold::Snapshot;
use testbed::objects::*;

/// A Subscription on `size` clusters, and a Description as the API server would send it.
fn fleet(size: usize) -> (Snapshot, Value) {
    let (now, feeds) = (Timestamp::now(), [realistic_deployment("web", 3)]);
    let names: Vec<String> = (0..size).map(|number| format!("edge-{number:04}")).collect();
    let subscription =
        merged(subscription("shop", &feeds), json!({"metadata": {"uid": "1"}, "status": binding(&names, 1)}));
    let reported = |name: &str| {
        merged(description(&subscription, name, &feeds), json!({"status": report(&feeds, &[rollout(3, 3, 1)])}))
    };
    let mut snapshot = Snapshot::new(now);
    let per_cluster = names.iter().flat_map(|name| [cluster(name, now, 180), reported(name)]);
    for object in per_cluster.chain([manifest(&feeds[0]), subscription.clone()]) {
        snapshot.add(&object.to_string()).expect("a valid object");
    }
    (snapshot, reported("edge-0000"))
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let (mut snapshot, description) = fleet(1);
    let json = description.to_string();
    criterion.bench_function("decode/known spec", |bench| bench.iter(|| snapshot.add(black_box(&json))));
    criterion.bench_function("decode/new spec", |bench| {
        bench.iter(|| Snapshot::new(Timestamp::UNIX_EPOCH).add(black_box(&json)))
    });
    for size in [10, 100, 1000] {
        let (mut snapshot, _) = fleet(size);
        criterion.bench_function(&format!("fold/{size} clusters"), |bench| bench.iter(|| snapshot.fold()));
    }
    criterion.final_summary();
}
