//! JSON patches and merge patches as Clusternet's library applies them: evanphx/json-patch's v4 code, which differs from
//! RFC 6902 and RFC 7386. `tests/interop` holds the two against each other.

use serde_json::{Map, Value};

use super::yaml::{MAX_DEPTH, MAX_NODES, measure};
use crate::api::json::Json;

/// As in Clusternet.
const MAX_OPERATIONS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// Clusternet skips the whole patch.
    Missing,
    Malformed,
    Refused,
    TooLarge,
}

pub fn apply(target: &Value, patch: &Value) -> Result<Value, Failure> {
    let is_a_patch = patch.is_null() || patch.as_array().is_some_and(|all| all.iter().all(Value::is_object));
    if !is_a_patch || patch.items().len() > MAX_OPERATIONS {
        return Err(Failure::Malformed);
    }
    let mut document = target.clone();
    let mut copied = 0;
    for operation in patch.items() {
        let path = operation["path"].as_str().ok_or(Failure::Missing);
        let from = operation["from"].as_str().ok_or(Failure::Missing);
        let value = operation["value"].clone();
        let moved = match operation["op"].text() {
            "add" => value,
            "remove" => {
                Slot::at(&mut document, path?)?.remove()?;
                continue;
            }
            "replace" => {
                fits(path?, &value)?;
                replace(&mut document, path?, value)?;
                continue;
            }
            "test" => {
                let found = if path?.is_empty() { document.clone() } else { Slot::at(&mut document, path?)?.get()? };
                copied += measure(&found).0;
                if found != value {
                    return Err(Failure::Refused);
                } else if copied > MAX_NODES {
                    return Err(Failure::TooLarge);
                }
                continue;
            }
            "move" => Slot::at(&mut document, from?)?.remove()?,
            "copy" => Slot::at(&mut document, from?)?.get()?,
            _ => return Err(Failure::Malformed),
        };
        copied += fits(path?, &moved)?;
        if copied > MAX_NODES {
            return Err(Failure::TooLarge);
        }
        Slot::at(&mut document, path?)?.add(moved)?;
    }
    Ok(document)
}

/// Returns the value's size, unless it would be nested too deeply there.
fn fits(path: &str, value: &Value) -> Result<usize, Failure> {
    let (nodes, depth) = measure(value);
    if path.matches('/').count() + depth > MAX_DEPTH { Err(Failure::TooLarge) } else { Ok(nodes) }
}

fn replace(document: &mut Value, path: &str, value: Value) -> Result<(), Failure> {
    if path.is_empty() {
        *document = Some(value).filter(|value| value.is_object() || value.is_array()).ok_or(Failure::Refused)?;
        return Ok(());
    }
    match Slot::at(document, path)? {
        Slot::Member(members, key) => drop(members.insert(key, value)),
        Slot::Item(items, key) => {
            let position = position(&key, items.len()).ok_or(Failure::Missing)?;
            items[position] = value;
        }
    }
    Ok(())
}

/// What a path's last segment names, whether or not it is there.
enum Slot<'a> {
    Member(&'a mut Map<String, Value>, String),
    Item(&'a mut Vec<Value>, String),
}

impl<'a> Slot<'a> {
    fn at(document: &'a mut Value, path: &str) -> Result<Self, Failure> {
        // Whatever comes before the first slash is dropped.
        let mut keys: Vec<String> =
            path.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
        let last = keys.pop().ok_or(Failure::Missing)?;
        let parent = keys.iter().try_fold(document, |holder, key| match holder {
            Value::Object(members) => members.get_mut(key),
            Value::Array(items) => position(key, items.len()).map(|position| &mut items[position]),
            _ => None,
        });
        match parent {
            Some(Value::Object(members)) => Ok(Self::Member(members, last)),
            Some(Value::Array(items)) => Ok(Self::Item(items, last)),
            _ => Err(Failure::Missing),
        }
    }

    fn get(self) -> Result<Value, Failure> {
        match self {
            Self::Member(members, key) => Ok(members.get(&key).cloned().unwrap_or_default()),
            Self::Item(items, key) => Ok(items[position(&key, items.len()).ok_or(Failure::Refused)?].clone()),
        }
    }

    fn remove(self) -> Result<Value, Failure> {
        match self {
            Self::Member(members, key) => members.remove(&key).ok_or(Failure::Missing),
            Self::Item(items, key) => Ok(items.remove(position(&key, items.len()).ok_or(Failure::Refused)?)),
        }
    }

    fn add(self, value: Value) -> Result<(), Failure> {
        match self {
            Self::Member(members, key) => drop(members.insert(key, value)),
            Self::Item(items, key) if key == "-" => items.push(value),
            Self::Item(items, key) => items.insert(position(&key, items.len() + 1).ok_or(Failure::Refused)?, value),
        }
        Ok(())
    }
}

/// A negative index counts from the end.
fn position(key: &str, length: usize) -> Option<usize> {
    let index: isize = key.parse().ok()?;
    let position = if index < 0 { length.checked_add_signed(index)? } else { index.unsigned_abs() };
    (position < length).then_some(position)
}

pub fn merge(target: &mut Value, patch: &Value) {
    let (Some(members), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        // An object that a list replaces is the one place where the list's nulls stay.
        *target = if target.is_object() { patch.clone() } else { without_nulls(patch) };
        return;
    };
    for (key, change) in changes {
        if change.is_null() {
            members.remove(key);
        } else {
            merge(members.entry(key).or_insert(Value::Null), change);
        }
    }
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let kept = members.iter().filter(|(_, member)| !member.is_null());
            kept.map(|(key, member)| (key.clone(), without_nulls(member))).collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        _ => value.clone(),
    }
}
