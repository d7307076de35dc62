//! The values that a user set in an object, as digests. A member's object has that copy if it has all of them, whatever
//! defaults and webhooks have added.

use serde_json::Value;

use super::Digest;

/// A member rewrites these, or a server gives them out or puts them in another notation.
const NOT_COMPARED: [&str; 16] = [
    "replicas",
    "resources",
    "sizeLimit",
    "hard",
    "limits",
    "averageValue",
    "clusterIP",
    "clusterIPs",
    "ipFamilies",
    "nodePort",
    "healthCheckNodePort",
    "volumeName",
    "caBundle",
    "controller-uid",
    "batch.kubernetes.io/controller-uid",
    "creationTimestamp",
];
const SPEC_PARTS: [&str; 2] = ["spec", "rules"];
/// Their keys are the user's own, so none is left out.
const DATA_PARTS: [&str; 2] = ["data", "binaryData"];

/// Each list is sorted.
#[derive(Debug, Default, PartialEq)]
pub struct Leaves {
    /// Images and a ConfigMap's data, which nothing but another release changes.
    telling: Box<[u32]>,
    others: Box<[u32]>,
    /// Of its lists' items, its keys of data and its `resources`, in any order.
    outline: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    Same,
    /// It has every value, and also items that were not sent or other `resources`. So it may be an earlier copy.
    Wider,
    /// A value differs that a webhook may have changed.
    Unsure,
    Different,
}

impl Leaves {
    pub fn of(object: &Value) -> Self {
        let mut found = Unsorted::default();
        for part in SPEC_PARTS.into_iter().chain(DATA_PARTS) {
            collect(&object[part], Digest::of(part), DATA_PARTS.contains(&part), &mut found);
        }
        found.telling.sort_unstable();
        found.others.sort_unstable();
        Self { telling: found.telling.into(), others: found.others.into(), outline: found.outline }
    }

    pub fn likeness(&self, found: &Self) -> Likeness {
        let are_among = |ours: &[u32], theirs: &[u32]| ours.iter().all(|leaf| theirs.binary_search(leaf).is_ok());
        match (are_among(&self.telling, &found.telling), are_among(&self.others, &found.others)) {
            (false, _) => Likeness::Different,
            (true, false) => Likeness::Unsure,
            (true, true) if self.outline != found.outline => Likeness::Wider,
            (true, true) => Likeness::Same,
        }
    }

    pub(super) fn fingerprint(&self) -> Digest {
        self.telling
            .iter()
            .chain(&self.others)
            .chain([&self.outline])
            .fold(Digest::default(), |all, leaf| all.and(leaf.to_le_bytes()))
    }
}

#[derive(Default)]
struct Unsorted {
    telling: Vec<u32>,
    others: Vec<u32>,
    outline: u32,
}

impl Unsorted {
    fn add_to_outline(&mut self, part: Digest) {
        self.outline = self.outline.wrapping_add(part.tiny());
    }
}

/// An item of a list is known by its name and not by its place, since a sidecar may come first.
fn collect(value: &Value, path: Digest, is_data: bool, found: &mut Unsorted) {
    match value {
        Value::Object(members) => {
            if let Some(Value::Object(resources)) = members.get("resources").filter(|_| !is_data) {
                for (name, amounts) in resources {
                    found.add_to_outline(path.and(name).and_digest(Digest::of_json(amounts)));
                }
            }
            for (key, member) in members.iter().filter(|(key, _)| is_data || !NOT_COMPARED.contains(&key.as_str())) {
                match member.as_str().filter(|_| key == "image" && !is_data) {
                    Some(image) => found.telling.push(path.and(bare_image(image)).tiny()),
                    None => collect(member, path.and(key), is_data, found),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                let path = path.and(item["name"].as_str().unwrap_or_default());
                found.add_to_outline(path);
                collect(item, path, is_data, found);
            }
        }
        Value::String(text) if is_data => {
            found.add_to_outline(path);
            found.telling.push(path.and(text).tiny());
        }
        Value::String(text) if !text.is_empty() => found.others.push(path.and(text).tiny()),
        Value::Number(number) if number.as_f64() != Some(0.0) => found.others.push(path.and(number.to_string()).tiny()),
        Value::Bool(true) => found.others.push(path.tiny()),
        // A server leaves zero values out.
        _ => {}
    }
}

/// Without the registry, which a mirror changes, and without a digest that was pinned to its tag.
fn bare_image(image: &str) -> &str {
    let name = image.rsplit('/').next().unwrap_or(image);
    name.split_once('@').map(|(tagged, _)| tagged).filter(|tagged| tagged.contains(':')).unwrap_or(name)
}

#[test]
fn what_a_member_adds_is_no_difference() {
    use serde_json::json;

    let pod = |containers: Value| Leaves::of(&json!({"spec": {"containers": containers}}));
    let sent = pod(json!([{"name": "web", "image": "team/web:2", "args": ["-v"], "resources": {"cpu": "0.5"}}]));
    for (found, likeness) in [
        (
            json!([{"name": "proxy", "image": "envoy"}, {"name": "web", "image": "mirror.example/web:2@sha256:1", "args": ["-v"], "tty": true}]),
            Likeness::Wider,
        ),
        (
            json!([{"name": "web", "image": "web:2", "args": ["-v"], "resources": {"cpu": "0.5"}, "tty": true}]),
            Likeness::Same,
        ),
        (json!([{"name": "web", "image": "web:2", "args": ["-v"], "resources": {"cpu": "1"}}]), Likeness::Wider),
        (
            json!([{"name": "web", "image": "web:2", "args": ["-v", "-q"], "resources": {"cpu": "0.5"}}]),
            Likeness::Wider,
        ),
        (json!([{"name": "web", "image": "team/web:2"}]), Likeness::Unsure),
        (json!([{"name": "web", "image": "team/web:1", "args": ["-v"]}]), Likeness::Different),
    ] {
        assert_eq!(sent.likeness(&pod(found.clone())), likeness, "{found}");
    }
    let data = |value: &str| Leaves::of(&json!({"data": {"replicas": value}}));
    assert_eq!(data("2").likeness(&data("1")), Likeness::Different);
    assert_eq!(data("2").likeness(&Leaves::of(&json!({"data": {"replicas": "2", "old": ""}}))), Likeness::Wider);
}
