//! A guess from a script's text at what it reads, for `statusfold feedback`. No verdict rests on it: a run records
//! what it really touches.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use crate::health::reads::Read;

static LUA_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bobj\b((?:\.\w+)*)"));
static LUA_NIL_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[~=]=\s*nil|then|and)\b"));

#[allow(clippy::expect_used, reason = "the patterns are constants, and tests use each")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn reads(script: &str) -> Vec<Read> {
    let mut reads = BTreeSet::new();
    let mut tested = Vec::new();
    for chain in LUA_PATH.captures_iter(script).filter_map(|found| found.get(1)) {
        let before = script[..chain.start()].trim_end_matches("obj");
        let after = &script[chain.end()..];
        let path = Vec::from_iter(chain.as_str().split('.').skip(1));
        let path = match path.split_first() {
            Some((&"status", path)) => path.to_vec(),
            Some(_) => continue,
            None => Vec::new(),
        };
        if LUA_NIL_TEST.is_match(after) {
            if !path.is_empty() {
                tested.push(path);
            }
        } else {
            let is_list = before.ends_with("pairs(") || before.ends_with('#') || after.starts_with('[');
            reads.insert(Read::field(&path, is_list));
        }
    }
    with_tested(reads, &tested)
}

/// A test that a path exists is a read of it, unless it only guards the read of something inside.
fn with_tested(mut reads: BTreeSet<Read>, tested: &[Vec<&str>]) -> Vec<Read> {
    let mut longest_first: Vec<_> = tested.iter().collect();
    longest_first.sort_by_key(|path| std::cmp::Reverse(path.len()));
    for path in longest_first {
        let outer = Read::field(path, false);
        if !reads.iter().any(|read| read.is_inside(&outer)) {
            reads.insert(outer);
        }
    }
    reads.into_iter().collect()
}

#[test]
fn a_script_reads_what_it_names_and_everything_once_it_takes_an_alias() {
    for (source, expected) in [
        ("if obj.status ~= nil and obj.status.a ~= nil then x = obj.status.a.b + obj.spec.n end", ".status.a.b"),
        ("for _, c in ipairs(obj.status.conditions) do end", ".status.conditions[]"),
        ("local s = obj.status", ".status[]"),
        ("check(obj)", ".status[]"),
    ] {
        assert_eq!(crate::health::reads::shown(self::reads(source)), expected, "{source}");
    }
}
