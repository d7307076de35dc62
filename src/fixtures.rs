//! Objects and settings that unit tests share.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;
pub use testbed::objects::*;

/// The same cases at every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// Any JSON, with keys and strings that the code under test looks for.
pub fn any_json() -> impl Strategy<Value = Value> + Clone {
    let words = "conditions type status reason Ready True False phase replicas spec items name kind observedGeneration é\u{1b}";
    let word = proptest::sample::select(words.split(' ').map(str::to_owned).collect::<Vec<_>>());
    let number = prop_oneof![Just(i64::MIN), Just(i64::MAX), -1..4i64].prop_map(Value::from);
    let leaf = prop_oneof![Just(Value::Null), any::<bool>().prop_map(Value::from), number, Just(Value::from(1e300)), word.clone().prop_map(Value::from)];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((word.clone(), inner), 0..4).prop_map(|members| Value::Object(members.into_iter().collect())),
        ]
    })
}

/// Replaces one of the values in a tree, chosen by `choice`, and keeps the rest well-formed.
pub fn corrupt(tree: &mut Value, choice: usize, with: Value) {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        match value {
            Value::Object(members) => members.iter().for_each(|(key, value)| pointers(value, format!("{at}/{}", key.replace('/', "~1")), all)),
            Value::Array(items) => items.iter().enumerate().for_each(|(index, value)| pointers(value, format!("{at}/{index}"), all)),
            _ => {}
        }
        all.push(at);
    }
    let mut all = Vec::new();
    pointers(tree, String::new(), &mut all);
    *tree.pointer_mut(&all[choice % all.len()]).unwrap() = with;
}
