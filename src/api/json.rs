//! Lenient reading of JSON that someone else wrote: a wrong type reads as absent.

use jiff::Timestamp;
use serde_json::Value;

pub trait Json {
    /// The string, or `""`.
    fn text(&self) -> &str;
    /// The elements, or none.
    fn items(&self) -> &[Value];
    fn time(&self) -> Option<Timestamp>;
    /// The entry of `self.conditions` with this type, or null.
    fn condition(&self, name: &str) -> &Value;
    /// Whether this condition's status is `True`.
    fn is_true(&self) -> bool;
    /// Whether this condition's status is `False`.
    fn is_false(&self) -> bool;
    /// What this condition has to say: its message, reason or type.
    fn explanation(&self) -> &str;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn time(&self) -> Option<Timestamp> {
        self.as_str()?.parse().ok()
    }

    fn condition(&self, name: &str) -> &Value {
        let mut conditions = self["conditions"].items().iter();
        conditions.find(|c| c["type"] == name).unwrap_or(&Value::Null)
    }

    fn is_true(&self) -> bool {
        self["status"].text().eq_ignore_ascii_case("true") || self["status"] == true
    }

    fn is_false(&self) -> bool {
        self["status"].text().eq_ignore_ascii_case("false") || self["status"] == false
    }

    fn explanation(&self) -> &str {
        let texts = ["message", "reason", "type"].map(|key| self[key].text());
        texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
    }
}

/// Without zero values, which Go's types may spell out or leave out. Null if nothing is left.
pub fn without_zeros(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let kept = members.iter().map(|(key, member)| (key.clone(), without_zeros(member)));
            let kept: serde_json::Map<String, Value> = kept.filter(|(_, member)| !member.is_null()).collect();
            if kept.is_empty() { Value::Null } else { kept.into() }
        }
        Value::Array(items) if !items.is_empty() => items.iter().map(without_zeros).collect(),
        Value::Array(_) | Value::Bool(false) => Value::Null,
        _ if *value == 0 || *value == "" => Value::Null,
        _ => value.clone(),
    }
}

/// Narrows a counter to what Kubernetes stores, saturating.
pub fn int32<N: TryInto<i32>>(count: N) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}
