//! Reads an override's value as Clusternet does. sigs.k8s.io/yaml takes even JSON for YAML 1.1, in which `0400` is 256
//! and the key `on` is `true`. Parsers for Rust follow YAML 1.2, so the plain scalars are resolved here.

use std::collections::HashMap;

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Tag};

/// Aliases let a short text stand for a huge value. An object of 1.5 MB, which is etcd's limit, has fewer.
pub const MAX_NODES: usize = 500_000;
pub const MAX_DEPTH: usize = 100;
/// Even a mapping of one key takes the memory of that many values.
const NODES_PER_MAPPING: usize = 12;

/// The first document. `None` if it is not valid, is past a limit, or has a tag that we do not know.
pub fn parse(text: &str) -> Option<Value> {
    let events = Parser::new_from_str(text).map(|item| item.ok().map(|(event, _)| event));
    let mut reader = Reader { events, anchors: HashMap::new(), nodes: 0 };
    match reader.next()? {
        Event::StreamEnd => Some(Value::Null),
        first => reader.node(first, 0),
    }
}

/// How many values it has, with a long text counted as several, and how deep they are nested.
pub fn measure(value: &Value) -> (usize, usize) {
    let add = |(nodes, depth): (usize, usize), (more, inner): (usize, usize)| (nodes + more, depth.max(inner + 1));
    match value {
        Value::Array(items) => items.iter().map(measure).fold((1, 1), add),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.len() / 16, measure(member)))
            .map(|(key, (nodes, depth))| (key + nodes, depth))
            .fold((NODES_PER_MAPPING, 1), add),
        Value::String(text) => (1 + text.len() / 16, 0),
        _ => (1, 0),
    }
}

struct Reader<I> {
    events: I,
    anchors: HashMap<usize, Value>,
    nodes: usize,
}

impl<'a, I: Iterator<Item = Option<Event<'a>>>> Reader<I> {
    fn next(&mut self) -> Option<Event<'a>> {
        let is_content = |event: &Event| {
            event.is_node() || matches!(event, Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd)
        };
        self.events.find(|event| event.as_ref().is_none_or(is_content))?
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Option<Value> {
        self.count(1, depth)?;
        let anchor = event.anchor_id();
        let value = match event {
            Event::Scalar(text, style, _, tag) => scalar(&text, style, tag.as_deref())?,
            Event::SequenceStart(..) => self.sequence(depth)?,
            Event::MappingStart(..) => self.mapping(depth)?,
            Event::Alias(anchor) => {
                let (nodes, inner) = measure(self.anchors.get(&anchor)?);
                self.count(nodes, depth + inner)?;
                return self.anchors.get(&anchor).cloned();
            }
            _ => return None,
        };
        if let Some(anchor) = anchor {
            self.count(measure(&value).0, depth)?;
            self.anchors.insert(anchor, value.clone());
        }
        Some(value)
    }

    fn count(&mut self, nodes: usize, depth: usize) -> Option<()> {
        self.nodes += nodes;
        (self.nodes <= MAX_NODES && depth <= MAX_DEPTH).then_some(())
    }

    fn sequence(&mut self, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Some(items.into()),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Option<Value> {
        let mut members = Map::new();
        loop {
            let event = self.next()?;
            if matches!(event, Event::MappingEnd) {
                return Some(members.into());
            }
            let is_merge = event.scalar() == Some(("<<", ScalarStyle::Plain));
            // JSON has no such number, but as a key it is text.
            let key = if event.scalar() == Some((".inf", ScalarStyle::Plain)) {
                ".inf".into()
            } else {
                self.node(event, depth + 1)?
            };
            let event = self.next()?;
            match (key, self.node(event, depth + 1)?) {
                (_, Value::Object(merged)) if is_merge => members.extend(merged),
                (_, Value::Array(merged)) if is_merge => {
                    for one in merged.into_iter().rev() {
                        members.extend(one.as_object()?.clone());
                    }
                }
                (Value::Number(key), _) if key.is_u64() && !key.is_i64() => return None,
                (Value::String(key), value) if !is_merge => drop(members.insert(key, value)),
                (key @ (Value::Bool(_) | Value::Number(_)), value) => drop(members.insert(key.to_string(), value)),
                _ => return None,
            }
        }
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Option<Value> {
    match tag.map(Tag::core_suffix) {
        None if style == ScalarStyle::Plain => plain(text),
        None | Some(Some("str")) => Some(text.into()),
        Some(Some("int" | "float" | "bool" | "null")) => plain(text),
        Some(_) => None,
    }
}

/// `None` for a number that JSON cannot hold.
fn plain(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ if [".inf", ".nan"].contains(&text.trim_start_matches(['+', '-']).to_lowercase().as_str()) => return None,
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).unwrap_or_else(|| text.into())
        }
        _ => text.into(),
    })
}

/// As Go reads one with no base given.
fn integer(text: &str) -> Option<Value> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).to_lowercase();
    let bases = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let (digits, base) = bases
        .into_iter()
        .find_map(|(prefix, base)| Some((digits.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, base)))?;
    let size = u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') { i64::try_from(-i128::from(size)).ok().map(Value::from) } else { Some(size.into()) }
}

/// Go writes a whole number with no point, and so it is read back as an integer.
fn float(text: &str) -> Option<Value> {
    let number: f64 = text.parse().ok().filter(|number: &f64| number.is_finite())?;
    let is_whole = number.fract() == 0.0 && number.abs() < 9e15;
    Some(if is_whole { (number as i64).into() } else { number.into() })
}

#[test]
fn values_are_read_as_go_reads_them() {
    use serde_json::json;

    for (text, expected) in [
        (
            "[0400, 089, 2.0, 1e3, 0x1F, 1_000, -0b11, 1.5, '0400', 1.2.3]",
            Some(json!([256, 89, 2, 1000, 31, 1000, -3, 1.5, "0400", "1.2.3"])),
        ),
        ("{y: 1, 'on': no, a: 1, a: ~}", Some(json!({"true": 1, "on": false, "a": null}))),
        ("a: &x {b: 1}\nc: {<<: *x, d: 2}\n---\nlater: 1", Some(json!({"a": {"b": 1}, "c": {"b": 1, "d": 2}}))),
        ("a: .inf", None),
        ("a: [", None),
    ] {
        assert_eq!(parse(text), expected, "{text}");
    }
    let doubling: String = (1..40).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    assert_eq!(parse(&format!("- &a0 x\n{doubling}")), None);
    assert_eq!(parse(&"[".repeat(100_000)), None);
}
