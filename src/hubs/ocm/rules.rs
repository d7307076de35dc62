//! The feedback rules that make a kind's health verifiable on OCM.

use serde_json::{Value, json};

use crate::{
    api::status::ResourceId,
    health::{Read, Rules},
    report::Kind,
};

pub const STAMP_PATH: &str = r".metadata.annotations.statusfold\.io/revision";
const GENERATIONS: [&str; 2] = [".metadata.generation", ".status.observedGeneration"];

/// One entry of `manifestConfigs`.
pub struct FeedbackRules {
    pub config: Value,
    /// What the user must know about it.
    pub notes: Vec<String>,
}

/// `resource` is the kind's plural. `None` for a kind that needs no feedback.
pub fn feedback_rules(id: &ResourceId, resource: &str, needs_status: bool, rules: &Rules) -> Option<FeedbackRules> {
    let kind = Kind::of(id);
    let mut notes = Vec::new();
    let mut paths: Vec<String> = Vec::new();
    if let Some(rule) = rules.find(id) {
        paths.extend(GENERATIONS.map(str::to_owned));
        for read in rule.reads() {
            if read.is_compound() {
                notes.push(format!(
                    "the rule {} reads all of {}, which an agent sends only with its feature gate \
                     RawFeedbackJsonString, and only up to 1024 bytes",
                    rule.name(),
                    read.json_path()
                ));
            }
            paths.push(read.json_path());
        }
    } else if kind == Kind::Custom {
        notes.push(format!(
            "these rules expect a Ready condition; if a {} has none, add a HealthRule and run this again",
            id.kind
        ));
        paths.extend(GENERATIONS.map(str::to_owned));
        paths.extend(conditions("Ready.status Ready.reason Ready.message Ready.observedGeneration"));
    } else if needs_status {
        paths = built_in(kind);
    }
    if paths.is_empty() {
        return None;
    }
    paths.push(STAMP_PATH.to_owned());

    let mut json_paths: Vec<Value> = Vec::new();
    for path in paths {
        if json_paths.iter().all(|known| known["path"] != path) {
            json_paths.push(json!({"name": name_of(&path), "path": path}));
        }
    }
    let identifier = json!({"group": id.group(), "resource": resource, "namespace": id.namespace, "name": id.name});
    let config =
        json!({"resourceIdentifier": identifier, "feedbackRules": [{"type": "JSONPaths", "jsonPaths": json_paths}]});
    Some(FeedbackRules { config, notes })
}

/// A name from which the path can be had again, since an event does not carry the rules.
fn name_of(path: &str) -> String {
    if path == STAMP_PATH {
        return "revision".to_owned();
    }
    let name = path.replace("[?(@.type==\"", ".").replace("\")]", "");
    name.trim_start_matches('.').to_owned()
}

/// The names and paths for one of Kubernetes' own kinds.
pub(super) fn built_in_rules(kind: Kind) -> Vec<(String, String)> {
    built_in(kind).into_iter().map(|path| (name_of(&path), path)).collect()
}

fn built_in(kind: Kind) -> Vec<String> {
    let (fields, of_conditions) = match kind {
        Kind::Deployment => {
            ("replicas updatedReplicas readyReplicas availableReplicas unavailableReplicas", "Progressing.reason")
        }
        Kind::StatefulSet => {
            ("replicas updatedReplicas readyReplicas currentReplicas currentRevision updateRevision", "")
        }
        Kind::ReplicaSet => {
            ("replicas readyReplicas availableReplicas", "ReplicaFailure.status ReplicaFailure.message")
        }
        Kind::DaemonSet => ("desiredNumberScheduled updatedNumberScheduled numberReady numberAvailable", ""),
        Kind::Job => ("active succeeded failed", "Complete.status Failed.status Failed.reason Suspended.status"),
        Kind::Pod => ("phase", "Ready.status PodScheduled.reason"),
        Kind::Service | Kind::Ingress => ("loadBalancer.ingress[0].ip loadBalancer.ingress[0].hostname", ""),
        Kind::Claim | Kind::Volume => ("phase", ""),
        Kind::Autoscaler => {
            ("desiredReplicas", "AbleToScale.status AbleToScale.reason ScalingActive.status ScalingActive.reason")
        }
        Kind::DisruptionBudget => ("", "DisruptionAllowed.status DisruptionAllowed.reason"),
        Kind::ApiService => ("", "Available.status Available.reason"),
        Kind::Definition => ("", "Established.status Established.reason NamesAccepted.status"),
        Kind::CronJob | Kind::Namespace | Kind::HelmChart | Kind::Plain | Kind::Custom => ("", ""),
    };
    let mut paths = Vec::new();
    if kind.is_replicated() || kind == Kind::DaemonSet {
        paths.extend(GENERATIONS.map(str::to_owned));
    }
    if kind.is_replicated() {
        paths.push(".spec.replicas".to_owned());
    }
    paths.extend(fields.split_whitespace().map(|field| format!(".status.{field}")));
    paths.extend(conditions(of_conditions));
    paths
}

/// From words such as `Ready.status`.
fn conditions(list: &str) -> impl Iterator<Item = String> {
    let members = list.split_whitespace().filter_map(|entry| entry.split_once('.'));
    members.map(|(name, member)| Read::Condition { name: name.to_owned(), member: member.to_owned() }.json_path())
}
