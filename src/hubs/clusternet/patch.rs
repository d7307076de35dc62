//! One step of an override, applied as Clusternet's localizer applies it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    json_patch::{self, Failure},
    yaml::{MAX_NODES, measure, parse},
};

/// For all the patches of one prediction.
pub const MAX_HANDLED_NODES: usize = 10_000_000;

/// Never quotes a patch, which can hold a Secret's value.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum PatchError {
    #[error("an override is not valid YAML or JSON, or not a patch of its type")]
    Malformed,
    #[error("an override's JSON patch fails a test, or has an index that is out of range")]
    Fails,
    #[error("an override makes an object of over 500,000 values or 100 levels")]
    TooLarge,
    #[error("its overrides handle over 10,000,000 values in all")]
    TooMany,
    #[error("an override's fieldPath does not lead to a string of its fieldFormat")]
    NoField,
    #[error("an override has a type that statusfold does not know")]
    UnknownType,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Patch {
    r#type: PatchType,
    value: String,
    field_path: String,
    field_format: String,
    /// It patches a HelmChart's own fields rather than its values.
    pub override_chart: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
enum PatchType {
    Helm,
    #[serde(rename = "JSONPatch")]
    Json,
    #[serde(rename = "MergePatch")]
    Merge,
    #[serde(rename = "FieldJSONPatch")]
    FieldJson,
    #[serde(rename = "FieldMergePatch")]
    FieldMerge,
    #[default]
    #[serde(other)]
    Unknown,
}

impl std::fmt::Debug for Patch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.r#type.fmt(f)
    }
}

impl Patch {
    /// Stands for overrides that cannot be read.
    pub fn unreadable() -> Self {
        Self { value: "{}".into(), ..Self::default() }
    }

    /// How Clusternet gives a cluster its share of the replicas.
    pub fn of_share(replicas: i32) -> Self {
        let value = format!(r#"[{{"op":"replace","path":"/spec/replicas","value":{replicas}}}]"#);
        Self { r#type: PatchType::Json, value, ..Self::default() }
    }

    pub fn is_helm(&self) -> bool {
        self.r#type == PatchType::Helm
    }

    /// Whether it writes a document into a string, where Go's layout may differ from ours.
    pub fn serialises(&self) -> bool {
        matches!(self.r#type, PatchType::FieldJson | PatchType::FieldMerge)
    }

    /// A null `target` is the blank that a chart's values start from. The values that it handles come off `budget`.
    pub fn apply(&self, target: &mut Value, budget: &mut usize) -> Result<(), PatchError> {
        if self.value.trim().is_empty() {
            return Ok(());
        }
        let patch = parse(&self.value).ok_or(PatchError::Malformed)?;
        let (of_patch, _) = measure(&patch);
        match self.r#type {
            PatchType::Json if target.is_null() && !self.override_chart => {}
            _ if target.is_null() => *target = patch,
            PatchType::Json => apply_json_patch(target, patch)?,
            PatchType::Helm if !self.override_chart => coalesce(target, patch),
            PatchType::Helm | PatchType::Merge => json_patch::merge(target, &patch),
            PatchType::FieldJson | PatchType::FieldMerge => self.apply_inside_field(target, patch)?,
            PatchType::Unknown => return Err(PatchError::UnknownType),
        }
        let (of_result, _) = measure(target);
        *budget = budget.checked_sub(of_patch + of_result).ok_or(PatchError::TooMany)?;
        if of_result > MAX_NODES { Err(PatchError::TooLarge) } else { Ok(()) }
    }

    fn apply_inside_field(&self, target: &mut Value, patch: Value) -> Result<(), PatchError> {
        let Some(Value::String(field)) = target.pointer_mut(&self.field_path) else { return Err(PatchError::NoField) };
        if field.is_empty() {
            return Ok(());
        }
        let mut document = parse(field).ok_or(PatchError::NoField)?;
        if self.r#type == PatchType::FieldJson {
            apply_json_patch(&mut document, patch)?;
        } else {
            json_patch::merge(&mut document, &patch);
        }
        let text = match self.field_format.as_str() {
            "JSON" => indented_json(&document),
            "YAML" => serde_saphyr::to_string(&document).ok(),
            _ => None,
        };
        *field = text.ok_or(PatchError::NoField)?;
        Ok(())
    }
}

fn apply_json_patch(target: &mut Value, patch: Value) -> Result<(), PatchError> {
    match json_patch::apply(target, &patch) {
        Ok(patched) => *target = patched,
        Err(Failure::Missing) => {}
        Err(Failure::Malformed) => return Err(PatchError::Malformed),
        Err(Failure::Refused) => return Err(PatchError::Fails),
        Err(Failure::TooLarge) => return Err(PatchError::TooLarge),
    }
    if measure(target).0 > MAX_NODES { Err(PatchError::TooLarge) } else { Ok(()) }
}

/// Helm's merge. Unlike a merge patch, it keeps a null that has nothing to remove.
fn coalesce(values: &mut Value, patch: Value) {
    let (Some(members), Value::Object(changes)) = (values.as_object_mut(), &patch) else {
        *values = patch;
        return;
    };
    for (key, change) in changes {
        match members.get_mut(key) {
            Some(_) if change.is_null() => {
                members.remove(key);
            }
            Some(member) => coalesce(member, change.clone()),
            None => {
                members.insert(key.clone(), change.clone());
            }
        }
    }
}

/// As Go writes it.
fn indented_json(document: &Value) -> Option<String> {
    let formatter = serde_json::ser::PrettyFormatter::with_indent(b"    ");
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    document.serialize(&mut serializer).ok()?;
    let text = String::from_utf8(serializer.into_inner()).ok()?;
    Some(text.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"))
}

#[test]
fn each_type_patches_as_clusternet_does() {
    use serde_json::json;

    let before = json!({"a": 1, "list": [1], "json": r#"{"b":1,"a":"<"}"#, "yaml": "b: 1\na: [x]\n"});
    let changed = |patch: Value| Ok(crate::fixtures::merged(before.clone(), patch));
    for (kind, value, field, expected) in [
        ("MergePatch", "a: null\nb: 2", "", changed(json!({"a": null, "b": 2}))),
        ("MergePatch", "  ", "", changed(json!({}))),
        ("Helm", "{a: {b: 1}}", "", changed(json!({"a": {"b": 1}}))),
        ("JSONPatch", "[{op: add, path: /list/-, value: 2}]", "", changed(json!({"list": [1, 2]}))),
        ("JSONPatch", "[{op: add, path: /b, value: 2}, {op: remove, path: /gone}]", "", changed(json!({}))),
        ("JSONPatch", "[{op: add, path: /gone/b, value: 2}]", "", changed(json!({}))),
        ("JSONPatch", "[{op: replace, path: /list/3, value: 2}]", "", changed(json!({}))),
        ("JSONPatch", "[{op: remove, path: /list/3}]", "", Err(PatchError::Fails)),
        ("JSONPatch", "[{op: replace, path: /list/-1, value: 2}]", "", changed(json!({"list": [2]}))),
        ("JSONPatch", "[{op: replace, path: /b, value: 0400}]", "", changed(json!({"b": 256}))),
        ("MergePatch", "list: [{a: null, b: 1}]", "", changed(json!({"list": [{"b": 1}]}))),
        ("JSONPatch", "[{op: test, path: /a, value: 2}]", "", Err(PatchError::Fails)),
        ("JSONPatch", "a: 1", "", Err(PatchError::Malformed)),
        ("FieldMergePatch", "b: 2", "json", changed(json!({"json": "{\n    \"a\": \"\\u003c\",\n    \"b\": 2\n}"}))),
        ("FieldJSONPatch", "[{op: remove, path: /b}]", "yaml", changed(json!({"yaml": "a:\n- x\n"}))),
        ("FieldMergePatch", "b: 2", "gone", Err(PatchError::NoField)),
        ("StrategicMerge", "b: 2", "", Err(PatchError::UnknownType)),
    ] {
        let patch = json!({"type": kind, "value": value, "fieldPath": format!("/{field}"), "fieldFormat": field.to_uppercase()});
        let mut target = before.clone();
        let result = serde_json::from_value::<Patch>(patch).unwrap().apply(&mut target, &mut { MAX_HANDLED_NODES });
        assert_eq!(result.map(|()| target), expected, "{kind} {value}");
    }
}

#[test]
fn a_patch_that_doubles_small_mappings_is_refused_early() {
    let doubling = |count: usize| {
        let copies =
            (0..count).map(|number| serde_json::json!({"op": "copy", "from": "/a", "path": format!("/a/{number}")}));
        apply_json_patch(&mut serde_json::json!({"a": {}}), copies.collect())
    };
    assert_eq!(doubling(10), Ok(()));
    assert_eq!(doubling(16), Err(PatchError::TooLarge));
}

#[test]
fn merge_patches_cannot_grow_a_copy_or_take_time_without_limit() {
    let outcome = |key: fn(usize) -> usize| {
        let mut target = serde_json::json!({});
        let mut budget = MAX_HANDLED_NODES;
        (0..2000).try_for_each(|number| {
            let value = format!(
                "k{}: [&a {}, &b [{}], {}]",
                key(number),
                "x".repeat(16_000),
                "*a,".repeat(10),
                "*b,".repeat(10)
            );
            Patch { r#type: PatchType::Merge, value, ..Patch::default() }.apply(&mut target, &mut budget)
        })
    };
    assert_eq!(outcome(|number| number), Err(PatchError::TooLarge));
    assert_eq!(outcome(|_| 0), Err(PatchError::TooMany));
}
