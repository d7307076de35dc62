//! Seeded overrides through our prediction and through the libraries that Clusternet renders with.

#![allow(dead_code, reason = "whole source files are included, to reach what the crate keeps private")]

#[path = "../../../src/hubs/clusternet/json_patch.rs"]
mod json_patch;
#[path = "../../../src/hubs/clusternet/yaml.rs"]
mod yaml;

use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

use self::json_patch::Failure;

const CASES: usize = 5000;
const KEYS: [&str; 4] = ["a", "b", "c/d", "0"];
const STEPS: [&str; 9] = ["a", "a", "b", "c~1d", "0", "1", "2", "-", "-1"];
const SCALARS: &str = "0400 0o17 0x1F 1_000 +1 -0 09 1e3 1.50 .5 1. 0b11 1:30 on Off yes N y true TRUE tRue ~ null Null nil \
    2026-01-02 '0400' \"on\" web:1 1.2.3 12e4567 .inf -.5 1__0 _1 0x 1e 9223372036854775807 18446744073709551615";

fn value(random: &mut Rng, depth: usize) -> Value {
    match random.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => Value::Null,
        1 => json!(random.u8(..3)),
        2 => json!(random.choice(["x", "y"])),
        3 => json!(random.bool()),
        4 | 5 => (0..random.usize(..3)).map(|_| value(random, depth - 1)).collect(),
        _ => object(random, depth - 1),
    }
}

fn object(random: &mut Rng, depth: usize) -> Value {
    (0..random.usize(..5)).map(|_| (random.choice(KEYS).unwrap(), value(random, depth))).collect()
}

fn pointer(random: &mut Rng) -> String {
    (0..random.usize(1..3)).map(|_| format!("/{}", random.choice(STEPS).unwrap())).collect()
}

fn operation(random: &mut Rng) -> Value {
    let op = random.choice(["add", "add", "replace", "replace", "remove", "move", "copy", "test"]);
    json!({"op": op, "path": pointer(random), "from": pointer(random), "value": value(random, 1)})
}

fn question(random: &mut Rng) -> Value {
    let scalar = |random: &mut Rng| random.choice(Vec::from_iter(SCALARS.split_whitespace())).unwrap();
    let (r#type, text) = match random.u8(..4) {
        0 if random.bool() => ("yaml", format!("key: {}\nlist: [{}]", scalar(random), scalar(random))),
        0 => ("yaml", format!("{}: 1", scalar(random))),
        1 => ("merge", object(random, 2).to_string()),
        _ => ("json", Value::from_iter((0..random.usize(1..3)).map(|_| operation(random))).to_string()),
    };
    json!({"type": r#type, "target": object(random, 2), "text": text})
}

fn predict(question: &Value) -> Value {
    let Some(patch) = yaml::parse(question["text"].as_str().unwrap()) else { return json!({"error": "refused"}) };
    let mut target = question["target"].clone();
    match question["type"].as_str().unwrap() {
        "yaml" => json!({"result": patch}),
        "merge" => {
            json_patch::merge(&mut target, &patch);
            json!({"result": target})
        }
        _ => match json_patch::apply(&target, &patch) {
            Ok(patched) => json!({"result": patched}),
            Err(Failure::Missing) => json!({"error": "missing"}),
            Err(_) => json!({"error": "refused"}),
        },
    }
}

#[test]
fn an_override_is_predicted_as_clusternets_libraries_apply_it() {
    let mut random = Rng::with_seed(1);
    let questions: Vec<Value> = (0..CASES).map(|_| question(&mut random)).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, questions.iter().map(|question| format!("{question}\n")).collect::<String>()).unwrap();

    let output = Command::new("go")
        .args(["run", "-buildvcs=false", "."])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop/render"))
        .stdin(file.reopen().unwrap())
        .output()
        .expect("Go");

    let answers: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();
    assert_eq!(answers.len(), CASES, "{}", String::from_utf8_lossy(&output.stderr));
    let mut wrong = Vec::new();
    for (question, answer) in questions.iter().zip(answers) {
        let predicted = predict(question);
        if predicted != answer {
            wrong.push(format!("{question}\n  ours {predicted}\n  Go's {answer}"));
        }
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} of {CASES}:\n{}", wrong.len(), wrong.join("\n"));
}
