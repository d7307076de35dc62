//! One cluster's agent, with the cluster behind it.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    Api,
    objects::{self, condition, feed, items, merged, path_of, text},
};

/// What is wrong with a cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    /// Nothing.
    None,
    /// Its API server refuses every apply, for this reason.
    Refuses(&'static str),
    /// New pods are slow to come up.
    Slow,
    /// New pods never come up, and the progress deadline has passed.
    Stuck,
    /// The agent's Recovery gate is off, so it reports a phase and nothing else.
    NoRecovery,
    /// The agent's last write is this many reports old, as when a retry after a conflict lands late.
    Resends(usize),
    /// The agent has stopped, and the hub has not noticed yet.
    Silent,
    /// The agent has stopped, and the hub has marked the cluster.
    Dead,
}

pub struct Agent {
    name: String,
    pub trouble: Trouble,
    heartbeat_seconds: i64,
    /// `None` once the hub has marked the cluster dead.
    last_heartbeat: Option<Timestamp>,
    objects: BTreeMap<String, Running>,
    /// By Description: each status that was written.
    written: BTreeMap<String, Vec<Value>>,
}

#[derive(Default)]
struct Running {
    applied: Value,
    generation: i64,
    ready: i64,
}

impl Agent {
    pub fn new(name: &str, heartbeat_seconds: i64) -> Self {
        Self {
            name: name.to_owned(),
            trouble: Trouble::None,
            heartbeat_seconds,
            last_heartbeat: Some(Timestamp::now()),
            objects: BTreeMap::new(),
            written: BTreeMap::new(),
        }
    }

    pub fn is_taken_for_alive(&self) -> bool {
        self.last_heartbeat.is_some()
    }

    pub fn running(&self, kind: &str) -> Value {
        let running = self.objects.values().find(|running| running.applied["kind"] == kind);
        running
            .map(|running| merged(running.applied.clone(), json!({"metadata": {"generation": running.generation}})))
            .unwrap_or_default()
    }

    pub fn pass(&mut self, api: &Api, descriptions: &[Value]) {
        let now = Timestamp::now();
        let cluster = objects::cluster(&self.name, now, self.heartbeat_seconds);
        let post = |status: &Value| {
            api.call("PATCH", &format!("{}/status", path_of(&cluster)), &json!({"status": status})).0 == 200
        };
        match self.trouble {
            Trouble::Dead
                if self.last_heartbeat.is_some()
                    && post(&json!({"conditions": [condition("Ready", "Unknown", "ClusterStatusUnknown")]})) =>
            {
                self.last_heartbeat = None;
                return;
            }
            Trouble::Dead | Trouble::Silent => return,
            _ => {}
        }
        if self.last_heartbeat.is_none_or(|last| now.as_second() - last.as_second() >= self.heartbeat_seconds)
            && post(&cluster["status"])
        {
            self.last_heartbeat = Some(now);
        }
        let name = self.name.clone();
        for description in descriptions.iter().filter(|description| description["metadata"]["namespace"] == name) {
            let fresh = self.apply(description);
            // The phase is written first, and the entries after it.
            let written =
                self.written.entry(path_of(description)).or_insert_with(|| vec![json!({"manifestStatuses": null})]);
            let status = match self.trouble {
                Trouble::Resends(age) => written[written.len().saturating_sub(1 + age)].clone(),
                _ => {
                    if written.last() != Some(&fresh) {
                        written.push(fresh.clone());
                    }
                    fresh
                }
            };
            if merged(description["status"].clone(), status.clone()) != description["status"] {
                api.call("PATCH", &format!("{}/status", path_of(description)), &json!({"status": status}));
            }
        }
    }

    /// Returns the patch for the Description's status.
    fn apply(&mut self, description: &Value) -> Value {
        if let Trouble::Refuses(reason) = self.trouble {
            return json!({"phase": "Failure", "reason": reason});
        }
        let decode = |raw: &Value| serde_json::from_slice::<Value>(&STANDARD.decode(text(raw)).ok()?).ok();
        let mut sent: Vec<Value> = items(&description["spec"]["raw"]).iter().filter_map(decode).collect();
        let is_watched = |object: &Value| object["metadata"]["labels"][super::CREATOR_LABEL].is_string();
        let mut statuses: Vec<Value> = sent
            .iter()
            .map(|object| self.objects.entry(feed(object).to_string()).or_default().advance(object, self.trouble))
            .collect();
        (sent, statuses) = sent.into_iter().zip(statuses).filter(|(object, _)| is_watched(object)).unzip();
        // Entries are keyed by namespace and name, without the kind, so the later of two wins.
        let name = |object: &Value| (object["metadata"]["namespace"].clone(), object["metadata"]["name"].clone());
        while let Some(loser) =
            (0..sent.len()).find(|at| sent[at + 1..].iter().any(|later| name(later) == name(&sent[*at])))
        {
            sent.remove(loser);
            statuses.remove(loser);
        }
        let mut status = if self.trouble == Trouble::NoRecovery {
            json!({"phase": "Success"})
        } else {
            objects::report(&sent, &statuses)
        };
        status["reason"] = Value::Null;
        status
    }
}

impl Running {
    /// Applies the object, lets one more pod come up, and returns its status.
    fn advance(&mut self, object: &Value, trouble: Trouble) -> Value {
        let replicas = object["spec"]["replicas"].as_i64().unwrap_or(1);
        if self.applied["spec"]["template"] != object["spec"]["template"] {
            self.ready = 0;
        } else if !matches!(trouble, Trouble::Slow | Trouble::Stuck | Trouble::Resends(_)) {
            self.ready += 1;
        }
        self.ready = self.ready.min(replicas);
        // The agent keeps all that it was sent in an annotation, and any new annotation raises a Deployment's generation.
        self.generation += i64::from(self.applied != *object);
        self.applied = object.clone();
        match text(&object["kind"]) {
            "Deployment" if trouble == Trouble::Stuck && self.ready < replicas => {
                objects::stuck(replicas, self.generation)
            }
            "Deployment" | "StatefulSet" | "ReplicaSet" => objects::rollout(self.ready, replicas, self.generation),
            "Service" => json!({"loadBalancer": {}}),
            "Namespace" => json!({"phase": "Active"}),
            _ => Value::Null,
        }
    }
}
