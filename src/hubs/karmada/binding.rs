//! A ResourceBinding or a ClusterResourceBinding: where one resource should run.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    cluster::Affinity,
    kinds,
    template::{MANAGER, template_kind},
    work::BINDING_LABELS,
};
use crate::{
    api::{
        Reason, Text,
        json::{Json, without_zeros},
        object::{Key, Object},
        status::ResourceId,
    },
    engine::{Application, WatchedKind},
    fold::Problem,
    report::{Digest, Toleration},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// The label that its works carry.
    pub id: Text,
    pub resource: ResourceId,
    pub template_kind: Option<WatchedKind>,
    pub template_uid: Option<Digest>,
    pub policy: Option<Application>,
    /// The version of the template that it was last made from.
    pub template_version: Text,
    /// When the controller manager last wrote its spec.
    pub made_at: Option<Timestamp>,
    pub placement: Digest,
    /// The bindings that depend on it, each with its clusters.
    pub required_by: Vec<(Key, Vec<Text>)>,
    /// The clusters that it is being taken out of, each with the reason.
    pub evicted: BTreeMap<Text, Reason>,
    pub tolerations: Vec<Toleration>,
    pub is_suspended: bool,
    pub is_divided: bool,
    /// Each cluster that it was scheduled to, with its share where replicas are divided. `None` if the spec cannot be read.
    pub clusters: Option<BTreeMap<Text, Option<i32>>>,
    /// Set where every cluster that matches is meant to get a copy.
    pub everywhere: Option<Affinity>,
    /// What keeps the scheduler's answer from being whole.
    pub problem: Option<Problem>,
    pub created_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: i32,
    clusters: Option<Vec<Share>>,
    required_by: Option<Vec<User>>,
}

#[derive(Deserialize)]
struct Share {
    name: Text,
    #[serde(default)]
    replicas: i32,
}

#[derive(Deserialize)]
struct User {
    #[serde(default)]
    namespace: Text,
    name: Text,
    clusters: Option<Vec<Share>>,
}

impl Binding {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        let spec = object.spec.value();
        let named = &spec["resource"];
        let placement = &spec["placement"];
        let [api_version, kind, namespace, name] =
            ["apiVersion", "kind", "namespace", "name"].map(|key| named[key].text());
        let resource = ResourceId::new(api_version, kind, namespace, name);
        let typed: Option<Spec> = object.spec.decode();
        let is_divided = placement["replicaScheduling"]["replicaSchedulingType"] == "Divided";
        let users = typed.iter().flat_map(|spec| spec.required_by.iter().flatten());
        let unplaced = match &typed {
            Some(spec) if is_divided => spec.unplaced_replicas(&resource),
            _ => None,
        };
        // What has no replicas goes whole to every match, whatever the policy divides.
        let has_no_replicas =
            ["replicas", "replicaRequirements", "components"].iter().all(|field| spec[field].is_null())
                && !spec["clusters"].items().is_empty();
        let labels = metadata.label_map();
        Self {
            id: BINDING_LABELS
                .iter()
                .find_map(|label| labels.get(*label))
                .map(|id| id.as_str().into())
                .unwrap_or_default(),
            template_kind: template_kind(api_version, kind),
            template_uid: named["uid"].as_str().map(Digest::of),
            template_version: named["resourceVersion"].text().into(),
            made_at: metadata.writes().latest(|write| write.manager == MANAGER && write.owns(&["spec"])),
            placement: Digest::of_json(&without_zeros(placement)),
            evicted: spec["gracefulEvictionTasks"].items().iter().map(eviction).collect(),
            tolerations: Toleration::all_in(&placement["clusterTolerations"]),
            is_suspended: spec["suspension"]["dispatching"] == true,
            policy: policy_of(&metadata.annotations.value()),
            required_by: users.map(User::with_clusters).collect(),
            clusters: typed.as_ref().map(|spec| spec.clusters(is_divided)),
            everywhere: if is_divided && !has_no_replicas {
                None
            } else {
                every_match(placement, &object.status.value())
            },
            is_divided,
            problem: schedule_problem(object, &resource, &spec).or(unplaced),
            created_at: metadata.creation_timestamp,
            resource,
        }
    }
}

impl Spec {
    fn clusters(&self, is_divided: bool) -> BTreeMap<Text, Option<i32>> {
        let share_of =
            |share: &Share| (share.name.clone(), (is_divided && share.replicas > 0).then_some(share.replicas));
        self.clusters.iter().flatten().map(share_of).collect()
    }

    fn unplaced_replicas(&self, resource: &ResourceId) -> Option<Problem> {
        let placed: i64 = self.clusters.iter().flatten().map(|share| i64::from(share.replicas)).sum();
        let message = format!("the scheduler has placed {placed} of {} replicas of {resource}", self.replicas);
        (placed != i64::from(self.replicas)).then(|| Problem::new(Reason::ReplicasUnscheduled, message))
    }
}

impl User {
    fn with_clusters(&self) -> (Key, Vec<Text>) {
        let clusters = self.clusters.iter().flatten().map(|share| share.name.clone());
        (Key { namespace: self.namespace.clone(), name: self.name.clone() }, clusters.collect())
    }
}

fn eviction(task: &Value) -> (Text, Reason) {
    (task["fromCluster"].text().into(), Reason::parse(task["reason"].text()))
}

/// `None` for a placement that chooses among the clusters that match, so that one can take another's place.
fn every_match(placement: &Value, status: &Value) -> Option<Affinity> {
    let chooses = !placement["spreadConstraints"].items().is_empty() || placement["workloadAffinity"].is_object();
    if chooses || !placement.is_object() {
        return None;
    }
    match placement["clusterAffinities"].items() {
        [] => Affinity::of(&placement["clusterAffinity"]),
        groups => {
            Affinity::of(groups.iter().find(|group| group["affinityName"] == status["schedulerObservingAffinityName"])?)
        }
    }
}

fn policy_of(annotations: &Value) -> Option<Application> {
    let annotation = |name: &str| annotations[name].as_str();
    if let Some(name) = annotation("propagationpolicy.karmada.io/name") {
        return Some(Application::new(kinds::POLICY, annotation("propagationpolicy.karmada.io/namespace")?, name));
    }
    Some(Application::new(kinds::CLUSTER_POLICY, "", annotation("clusterpropagationpolicy.karmada.io/name")?))
}

fn schedule_problem(object: &Object, resource: &ResourceId, spec: &Value) -> Option<Problem> {
    if object.metadata.is_deleting() {
        return Some(Problem::new(Reason::Terminating, format!("the binding of {resource} is being deleted")));
    }
    // A binding that exists only as a dependency is not scheduled.
    if spec["placement"].is_null() && !spec["requiredBy"].items().is_empty() {
        return None;
    }
    if spec["suspension"]["scheduling"] == true {
        return Some(Problem::new(Reason::NotScheduled, format!("the scheduling of {resource} is suspended")));
    }
    let status = object.status.value();
    let scheduled = status.condition("Scheduled");
    if scheduled.is_false() {
        return Some(Problem::unplaced(resource, scheduled));
    }
    let is_current = scheduled.is_true() && status["schedulerObservedGeneration"] == object.metadata.generation;
    (!is_current).then(|| Problem::unscheduled(resource))
}
