//! What is kept of an object that was sent to a cluster: its name, digests, and the few fields that health needs.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Digest, Kind, Leaves, stamp_in, version::images_of, volatile};
use crate::api::{
    Text,
    json::{Json, int32},
    status::ResourceId,
};

/// The most that is kept of one object's spec, and of its status.
pub(super) const MAX_KEPT_BYTES: usize = 64 * 1024;

/// The fields of a spec that the built-in and generic rules read.
const FACTS: [&str; 7] =
    ["replicas", "progressDeadlineSeconds", "paused", "suspend", "type", "restartPolicy", "updateStrategy"];

#[derive(Debug, PartialEq)]
pub struct Sent {
    pub id: ResourceId,
    pub kind: Kind,
    /// Of group, kind, namespace and name.
    pub key: Digest,
    /// Of the spec without its replicas, which a hub may divide among the clusters.
    pub shape: Digest,
    /// Of the whole object without its replicas and volatile fields.
    pub content: Digest,
    pub replicas: Option<i32>,
    /// Of a workload's pod template.
    pub pods: Option<Digest>,
    /// Its status gives each pod template a name of its own.
    pub names_its_rollouts: bool,
    /// The user's stamp.
    pub revision: Option<Text>,
    pub images: Box<[Text]>,
    pub comparison: Option<Box<Comparison>>,
    /// `None` for a Secret, and where only the name is known.
    pub leaves: Option<Arc<Leaves>>,
    /// JSON of what a rule may read. Text takes a tenth of the memory of a parsed tree.
    body: Box<str>,
    /// The body was wanted whole, but was too large.
    pub is_cut: bool,
    /// A Job that its cluster removes some time after it has finished.
    pub can_expire: bool,
}

/// For a source that keeps no manifests, and says only which commit it has compared a cluster with.
#[derive(Debug, PartialEq)]
pub struct Comparison {
    /// One for each repository. There are none while it cannot tell.
    pub commits: Box<[Text]>,
    /// The resources whose health the source may not check.
    pub unchecked: Box<[ResourceId]>,
    /// Those that are worth reading in the member.
    pub workloads: Box<[ResourceId]>,
}

/// As Git abbreviates a commit.
const SHORTEST_COMMIT: usize = 7;

impl Sent {
    /// `None` unless the object names its kind and itself. `keep_whole` says which built-in kinds have a HealthRule.
    pub fn of(object: Value, keep_whole: impl Fn(&ResourceId) -> bool) -> Option<Self> {
        let id = id_of(&object)?;
        let kind = Kind::of(&id);
        let revision = stamp_in(&object["metadata"]["annotations"]);
        let leaves = (&*id.kind != "Secret").then(|| Arc::new(Leaves::of(&object)));
        let can_expire = kind == Kind::Job && has_time_to_live(&object);
        let Value::Object(mut object) = object else { return None };
        volatile::strip_desired(&mut object);

        let whole = (kind == Kind::Custom || keep_whole(&id)).then(|| whole_body(&object));
        let is_cut = whole.as_ref().is_some_and(|body| body.len() > MAX_KEPT_BYTES);
        let body = match whole {
            Some(whole) if !is_cut => whole,
            _ => facts(&object),
        };

        let images = images_of(&object);
        let pods = object.get("spec").and_then(|spec| pods_of(kind, spec));
        let names_its_rollouts = object.get("spec").is_some_and(|spec| names_its_rollouts(kind, spec));
        let spec = object.get_mut("spec").and_then(Value::as_object_mut);
        let replicas = spec.and_then(|spec| {
            let count = spec.get("replicas")?.as_u64()?;
            spec.remove("replicas");
            Some(int32(count))
        });
        let shape = Digest::of_json(&object.remove("spec").unwrap_or_default());
        let content = Digest::of_json(&object.into()).and_digest(shape);
        Some(Self {
            key: key_of(&id),
            id,
            kind,
            shape,
            content,
            replicas,
            pods,
            names_its_rollouts,
            revision,
            images,
            comparison: None,
            leaves,
            body: body.into(),
            is_cut,
            can_expire,
        })
    }

    /// An object of which only the name is known.
    pub fn named(id: ResourceId) -> Self {
        let key = key_of(&id);
        let kind = Kind::of(&id);
        let none = Digest::default();
        Self {
            id,
            kind,
            key,
            shape: none,
            content: none,
            replicas: None,
            pods: None,
            names_its_rollouts: false,
            revision: None,
            images: Box::default(),
            comparison: None,
            leaves: None,
            body: "{}".into(),
            is_cut: false,
            can_expire: false,
        }
    }

    /// An object of which a source gives only a comparison. `part` tells it from others of the same `id` in its cluster.
    pub fn compared(
        id: ResourceId,
        part: &str,
        stamp: Option<Text>,
        images: Box<[Text]>,
        comparison: Comparison,
    ) -> Self {
        let revision = stamp.or(comparison.commits.first().cloned());
        let content =
            comparison.commits.iter().chain(&revision).fold(Digest::of(part), |all, commit| all.and(&**commit));
        // Only sharing goes by the shape, and the images move during a rollout.
        let shape = Digest::of(format!("{comparison:?}{images:?}"));
        Self { content, shape, revision, images, comparison: Some(Box::new(comparison)), ..Self::named(id) }
    }

    pub fn is_at(&self, wanted: &str) -> bool {
        let is_commit =
            |commit: &Text| commit.len() >= 40 && wanted.len() >= SHORTEST_COMMIT && commit.starts_with(wanted);
        let mut commits = self.comparison.iter().flat_map(|comparison| &comparison.commits);
        self.revision.as_deref() == Some(wanted) || commits.any(|commit| **commit == *wanted || is_commit(commit))
    }

    /// Its source cannot tell yet which revision it has, and its verdict says why.
    pub fn is_unresolved(&self) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.commits.is_empty())
    }

    /// Of the whole spec.
    pub fn spec_digest(&self) -> Digest {
        self.shape.and_number(self.replicas.map_or(-1, i64::from))
    }

    /// Of the whole object.
    pub fn digest(&self) -> Digest {
        self.digest_with(self.replicas)
    }

    /// As it would be with another count.
    pub fn digest_with(&self, replicas: Option<i32>) -> Digest {
        self.content.and_number(replicas.map_or(-1, i64::from))
    }

    /// The same, fit to be stored in a status. A Secret's digest would let its value be guessed, so `serial`, which
    /// moves with each edit, stands in for it.
    pub fn storable_digest(&self, serial: i64) -> Digest {
        if self.is_secret() { self.key.and_number(serial) } else { self.digest() }
    }

    pub fn is_secret(&self) -> bool {
        &*self.id.kind == "Secret"
    }

    pub fn body(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// Equal for copies that can be shared.
    pub(super) fn fingerprint(&self) -> Digest {
        self.key
            .and(&*self.id.api_version)
            .and_digest(self.content)
            .and_digest(self.spec_digest())
            .and(self.revision.as_deref().unwrap_or_default())
    }
}

pub fn id_of(object: &Value) -> Option<ResourceId> {
    let metadata = &object["metadata"];
    let api_version = object["apiVersion"].as_str()?;
    let kind = object["kind"].as_str()?;
    Some(ResourceId::new(api_version, kind, metadata["namespace"].text(), metadata["name"].as_str()?))
}

/// Whether its cluster removes the object some time after it has finished.
pub fn has_time_to_live(object: &Value) -> bool {
    object["spec"]["ttlSecondsAfterFinished"].is_number()
}

fn pods_of(kind: Kind, spec: &Value) -> Option<Digest> {
    matches!(kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet).then(|| Digest::of_json(&spec["template"]))
}

/// A rollback under `Recreate`, or with no replicas, need not show in the status.
fn names_its_rollouts(kind: Kind, spec: &Value) -> bool {
    let is_exempt = spec["strategy"]["type"] == "Recreate" || spec["replicas"] == 0 || spec["paused"] == true;
    matches!(kind, Kind::Deployment | Kind::StatefulSet) && !is_exempt
}

fn key_of(id: &ResourceId) -> Digest {
    Digest::of(id.group()).and(&*id.kind).and(&*id.namespace).and(&*id.name)
}

fn whole_body(object: &Map<String, Value>) -> String {
    let mut metadata = object.get("metadata").cloned().unwrap_or_default();
    // These annotations repeat the whole object, a Secret's data included.
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.retain(|key, _| !key.ends_with("last-applied-configuration"));
    }
    let is_kept = |name: &str| {
        name == "spec" || (object["kind"] != "Secret" && !["apiVersion", "kind", "metadata"].contains(&name))
    };
    let mut body: Map<String, Value> =
        object.iter().filter(|(name, _)| is_kept(name)).map(|(name, part)| (name.clone(), part.clone())).collect();
    body.insert("metadata".to_owned(), metadata);
    Value::from(body).to_string()
}

fn facts(object: &Map<String, Value>) -> String {
    let spec = object.get("spec").unwrap_or(&Value::Null);
    let present = FACTS.iter().filter_map(|name| Some(((*name).to_owned(), spec.get(name)?.clone())));
    let facts: Map<String, Value> = present.filter(|(_, value)| value.to_string().len() <= 512).collect();
    json!({"spec": facts}).to_string()
}
