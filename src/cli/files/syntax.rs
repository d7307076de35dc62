//! Text in YAML, JSON or JSON Lines → its documents, within limits.

use std::borrow::Cow;

use serde_json::Value;
use serde_saphyr::{Error as YamlError, budget::BudgetBreach};

/// serde_json's own limit is the same.
const MAX_NESTING: usize = 128;
/// Neither parser has a category for its own limit.
const TOO_DEEP: &str = "recursion limit exceeded";
/// In one object. Parsed, each can take 250 bytes.
pub const MAX_NODES: usize = 200_000;
const MAX_ALIAS_NODES: usize = 100_000;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    line: u64,
    cause: Cause,
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum Cause {
    #[error("the JSON is cut off")]
    CutOff,
    #[error("nested deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("its aliases expand past the limit of {MAX_ALIAS_NODES} nodes or 16 MiB")]
    TooManyAliases,
    #[error(
        "one object has more than the limit of {MAX_NODES} values; leave it out. Items that share an anchor count as one"
    )]
    TooManyNodes,
    #[error("a key is repeated; if dumps were appended, put a line with --- between them")]
    RepeatedKey,
    #[error("a number is not finite; put it in quotes")]
    NotFinite,
    #[error("invalid JSON at column {column}: {message}")]
    Json { column: usize, message: String },
    #[error("invalid YAML: {0}")]
    Yaml(String),
}

impl SyntaxError {
    pub fn renumbered(self, line_in_file: impl FnOnce(u64) -> u64) -> Self {
        Self { line: line_in_file(self.line), ..self }
    }
}

pub fn parse(text: &str) -> Result<Vec<Value>, SyntaxError> {
    if !text.trim_start().starts_with(['{', '[']) {
        return parse_yaml(text);
    }
    let error = match serde_json::Deserializer::from_str(text).into_iter().collect() {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    let line = error.line() as u64;
    if error.is_eof() {
        return Err(SyntaxError { line, cause: Cause::CutOff });
    }
    if without_place(&error) == TOO_DEEP {
        return Err(SyntaxError { line, cause: Cause::TooDeep });
    }
    // YAML can begin with a brace too.
    match parse_yaml(text) {
        Err(yaml) if yaml.cause != Cause::TooDeep && !text.contains("\n---") => {
            Err(SyntaxError { line, cause: Cause::Json { column: error.column(), message: without_place(&error) } })
        }
        other => other,
    }
}

fn parse_yaml(text: &str) -> Result<Vec<Value>, SyntaxError> {
    match parse_within_limits(text) {
        Err(error) if error.cause == Cause::NotFinite => parse_within_limits(&quote_overflows(text)),
        other => other,
    }
}

fn parse_within_limits(text: &str) -> Result<Vec<Value>, SyntaxError> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: true,
        budget: serde_saphyr::budget! {
            max_depth: MAX_NESTING,
            max_documents: usize::MAX,
            max_events: usize::MAX,
            max_nodes: MAX_NODES,
            max_total_scalar_bytes: text.len().saturating_mul(2).saturating_add(16 << 20),
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIAS_NODES },
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| SyntaxError {
        line: error.location().map_or(1, |location| location.line()),
        cause: cause_of(&error),
    })
}

fn cause_of(error: &YamlError) -> Cause {
    match error.without_snippet() {
        YamlError::AliasError { error, .. } => cause_of(error),
        YamlError::NonFiniteFloat { .. } => Cause::NotFinite,
        YamlError::DuplicateMappingKey { .. } => Cause::RepeatedKey,
        YamlError::Budget { breach: BudgetBreach::Depth { .. }, .. } => Cause::TooDeep,
        YamlError::Budget { breach: BudgetBreach::Nodes { .. }, .. } => Cause::TooManyNodes,
        YamlError::Budget { .. } | YamlError::AliasReplayLimitExceeded { .. } => Cause::TooManyAliases,
        other if without_place(other) == TOO_DEEP => Cause::TooDeep,
        other => Cause::Yaml(without_place(other)),
    }
}

fn without_place(error: &dyn std::error::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}

/// kubectl leaves a string such as the commit `12e4567` unquoted, since it is too large for a number.
fn quote_overflows(text: &str) -> String {
    let quoted = |line: &str| {
        let (head, word) = line.trim_end().rsplit_once(' ').filter(|(head, _)| head.ends_with([':', '-']))?;
        let overflows = word.parse().is_ok_and(f64::is_infinite) && word.contains(|c: char| c.is_ascii_digit());
        overflows.then(|| format!("{head} '{word}'\n"))
    };
    text.split_inclusive('\n').map(|line| quoted(line).map_or(Cow::Borrowed(line), Cow::Owned)).collect()
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::fixtures::seeded(200))]

    #[test]
    fn a_damaged_file_is_read_or_refused_without_being_quoted(
        at in 0..120usize,
        cut in 0..20usize,
        with in r#"[-a-z0-9 \n\t\r:,'"&*!|>#%?<{}\[\]é]{0,24}"#,
        is_json: bool
    ) {
        let whole = if is_json {
            r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"key": "hunter2"}, "list": [1, 2.5, null]}"#
        } else {
            "apiVersion: v1\nkind: Secret\nmetadata: &own\n  name: db\nstringData:\n  key: hunter2\n---\nlist:\n- 1\n- text: |\n    two lines\n    here\n"
        };
        let damaged = format!("{}{with}{}", &whole[..at.min(whole.len())], &whole[whole.len().min(at + cut)..]);
        let refusal = parse(&damaged).err().map(|error| error.to_string()).unwrap_or_default();
        proptest::prop_assert!(!refusal.contains("hunter2"), "{refusal}");
    }
}
