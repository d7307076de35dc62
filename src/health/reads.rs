//! Which parts of a status a rule reads, found in its text. Where the text is unclear, the larger part is taken.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::facts::Facts;

const CONDITION_MEMBERS: [&str; 3] = ["status", "reason", "observedGeneration"];

static CEL_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^\w.?'\x22])status\b((?:\s*\.\??\w+)*)"));
static LUA_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bobj\b((?:\.\w+)*)"));
static LUA_NIL_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[~=]=\s*nil|then|and)\b"));
static TYPE_TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.type\s*(?:==\s*['\x22][^'\x22]*['\x22]|in\s*\[[^\]]*\])"));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    /// A dotted path under the status; empty for all of it.
    Field {
        path: String,
        is_compound: bool,
    },
    Condition {
        name: String,
        member: String,
    },
}

impl Read {
    /// As OCM's feedback rules take it.
    pub fn json_path(&self) -> String {
        match self {
            Self::Field { path, .. } if path.is_empty() => ".status".to_owned(),
            Self::Field { path, .. } => format!(".status.{path}"),
            Self::Condition { name, member } => format!(r#".status.conditions[?(@.type=="{name}")].{member}"#),
        }
    }

    /// Whether it is a list or an object, rather than one value.
    pub fn is_compound(&self) -> bool {
        matches!(self, Self::Field { is_compound: true, .. })
    }

    fn field(path: &[&str], is_compound: bool) -> Self {
        Self::Field { path: path.join("."), is_compound: is_compound || path.is_empty() }
    }
}

#[allow(clippy::expect_used, reason = "the patterns are constants, and tests use each")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

fn segments(chain: &str) -> Vec<&str> {
    chain.split(|c: char| c == '.' || c == '?' || c.is_whitespace()).filter(|segment| !segment.is_empty()).collect()
}

pub fn of_cel<'a>(expressions: impl Iterator<Item = &'a str>) -> Vec<Read> {
    let (mut reads, mut tested) = (BTreeSet::new(), Vec::new());
    for source in expressions {
        for found in CEL_PATH.captures_iter(source) {
            let Some(chain) = found.get(1) else { continue };
            let before = source[..chain.start()].trim_end_matches("status");
            let rest = &source[chain.end()..];
            let after = CEL_PATH.find(rest).map_or(rest, |next| &rest[..next.start()]);
            let mut path = segments(chain.as_str());
            let method = if after.starts_with('(') { path.pop().unwrap_or_default() } else { "" };
            let is_list = ["exists", "exists_one", "all", "filter", "map", "size"].contains(&method)
                || ["[", "([", "({"].iter().any(|start| after.starts_with(start))
                || before.ends_with("size(");
            if before.ends_with("has(") {
                tested.push(path);
            } else if path == ["conditions"] {
                let is_search = method == "exists" || after.starts_with("([]).exists(");
                reads.extend(conditions_in(after, is_search));
            } else {
                reads.insert(Read::field(&path, is_list));
            }
        }
    }
    with_tested(reads, &tested)
}

/// A search for conditions of some types reads only those. Any other use reads them all.
fn conditions_in(body: &str, is_search: bool) -> Vec<Read> {
    let is_read = |member: &&str| *member == "status" || body.contains(*member);
    let mut reads = Vec::new();
    for test in TYPE_TEST.find_iter(body) {
        for name in test.as_str().split(['\'', '"']).skip(1).step_by(2) {
            let members = CONDITION_MEMBERS.into_iter().filter(is_read);
            reads.extend(members.map(|member| Read::Condition { name: name.to_owned(), member: member.to_owned() }));
        }
    }
    if reads.is_empty() || !is_search {
        return vec![Read::field(&["conditions"], true)];
    }
    reads
}

pub fn of_lua(script: &str) -> Vec<Read> {
    let (mut reads, mut tested) = (BTreeSet::new(), Vec::new());
    for chain in LUA_PATH.captures_iter(script).filter_map(|found| found.get(1)) {
        let (before, after) = (script[..chain.start()].trim_end_matches("obj"), &script[chain.end()..]);
        let path = segments(chain.as_str());
        let path = match path.split_first() {
            Some((&"status", path)) => path.to_vec(),
            Some(_) => continue,
            None => Vec::new(),
        };
        if LUA_NIL_TEST.is_match(after) {
            tested.extend(Some(path).filter(|path| !path.is_empty()));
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
        let outer = Read::field(path, false).json_path();
        let is_inside = |read: &Read| {
            read.json_path().strip_prefix(&outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        if !reads.iter().any(is_inside) {
            reads.insert(Read::field(path, false));
        }
    }
    reads.into_iter().collect()
}

/// The reads that the source did not report, as paths under the status.
pub fn gaps(reads: &[Read], facts: &Facts) -> Vec<String> {
    let is_reported = |read: &&Read| match read {
        // Words for a verdict do not decide it.
        Read::Field { path, .. } => facts.is_reported(path) || path.ends_with("message"),
        Read::Condition { name, member } => facts.is_reported(&format!("conditions.{name}.{member}")),
    };
    let path_of = |read: &Read| match read.json_path().strip_prefix(".status.") {
        Some(path) => path.to_owned(),
        None => "*".to_owned(),
    };
    reads.iter().filter(|read| !is_reported(read)).map(path_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(reads: Vec<Read>) -> String {
        let show = |read: &Read| read.json_path() + if read.is_compound() { "[]" } else { "" };
        reads.iter().map(show).collect::<Vec<_>>().join(" ").replace(r#"[?(@.type=="#, "(").replace(")]", ")")
    }

    #[test]
    fn an_expression_reads_the_paths_and_conditions_that_it_names() {
        for (source, reads) in [
            ("spec.size > 0", ""),
            ("status.?a.?b.orValue(0) == status.c", ".status.a.b .status.c"),
            ("has(status.a) && status.a.b && has(status.c)", ".status.a.b .status.c"),
            ("status.pods.all(p, p.status == 'status')", ".status.pods[]"),
            ("[status].all(s, s.ready)", ".status[]"),
            (
                "status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')",
                r#".status.conditions("Ready").status"#,
            ),
            ("status.conditions.exists(c, c.reason == 'Broken')", ".status.conditions[]"),
            ("status.conditions.all(c, c.type == 'Ready' || c.status == 'False')", ".status.conditions[]"),
        ] {
            assert_eq!(shown(of_cel([source].into_iter())), reads, "{source}");
        }
    }

    #[test]
    fn a_script_reads_what_it_names_and_everything_once_it_takes_an_alias() {
        for (source, reads) in [
            ("if obj.status ~= nil and obj.status.a ~= nil then x = obj.status.a.b + obj.spec.n end", ".status.a.b"),
            ("for _, c in ipairs(obj.status.conditions) do end", ".status.conditions[]"),
            ("local s = obj.status", ".status[]"),
            ("check(obj)", ".status[]"),
        ] {
            assert_eq!(shown(of_lua(source)), reads, "{source}");
        }
    }
}
