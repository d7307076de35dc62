//! A member cluster: what it really has, and what its Deployment controller says of that.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{api::HubError, fixtures::*};

/// Its pods never become ready.
pub const BAD_IMAGE: &str = "web:bad";

/// The application's two objects, as a user writes them or as a hub sends them.
#[derive(Clone, Default, PartialEq)]
pub struct Objects {
    pub workload: Value,
    pub settings: Value,
}

impl Objects {
    pub fn image(&self) -> &str {
        text(&self.workload["spec"]["template"]["spec"]["containers"][0]["image"])
    }

    pub fn both(&self) -> [Value; 2] {
        [self.workload.clone(), self.settings.clone()]
    }

    /// With one cluster's part of the replicas, where they are divided.
    pub fn with_share(&self, share: Option<i64>) -> Self {
        let mut copy = self.clone();
        if let Some(share) = share {
            copy.workload["spec"]["replicas"] = json!(share);
        }
        copy
    }
}

#[derive(Default)]
pub struct Member {
    pub has: Objects,
    /// What it was first sent, which a backup holds.
    pub first: Objects,
    pub generation: i64,
    observed_generation: i64,
    /// Of the newest ReplicaSet.
    image: String,
    is_rolled_out: bool,
    /// By its own clock.
    progressed_at: Timestamp,
    /// How far its clock is ahead.
    pub skew: SignedDuration,
}

impl Member {
    /// Returns whether the Deployment has changed. Its generation moves with its annotations too.
    pub fn apply(&mut self, objects: &Objects) -> bool {
        let is_new = self.has.workload != objects.workload;
        if self.generation == 0 {
            self.first = objects.clone();
        }
        self.generation += i64::from(is_new);
        self.has = objects.clone();
        is_new
    }

    /// Its controller sees the spec. Returns whether that starts a rollout.
    pub fn observe(&mut self, now: Timestamp) -> bool {
        self.observed_generation = self.generation;
        if self.image == self.has.image() {
            return false;
        }
        self.image = self.has.image().to_owned();
        self.is_rolled_out = false;
        self.progressed_at = now + self.skew;
        true
    }

    /// The pods of `image` have had their time.
    pub fn finish(&mut self, image: &str, now: Timestamp) {
        if self.image == image && image != BAD_IMAGE && !self.is_rolled_out {
            self.is_rolled_out = true;
            self.progressed_at = now + self.skew;
        }
    }

    /// The truth that every verdict is held against: for the Deployment, and for the ConfigMap.
    pub fn runs(&self, release: &Objects) -> [bool; 2] {
        let is_stamped_alike = |ours: &Value, theirs: &Value| {
            ours["metadata"]["annotations"]["statusfold.io/revision"]
                == theirs["metadata"]["annotations"]["statusfold.io/revision"]
        };
        let has_its_pods = self.has.image() == release.image() && self.image == release.image() && self.is_rolled_out;
        [
            has_its_pods && is_stamped_alike(&self.has.workload, &release.workload),
            is_stamped_alike(&self.has.settings, &release.settings),
        ]
    }

    /// As a hub's own check would call it.
    pub fn is_available(&self) -> bool {
        self.is_rolled_out && self.observed_generation == self.generation
    }

    pub fn status(&self) -> Value {
        if self.observed_generation == 0 {
            return json!({});
        }
        let count = self.has.workload["spec"]["replicas"].as_i64().unwrap();
        let mut status = rollout(count, count, self.observed_generation);
        let (reason, news) = if self.is_rolled_out {
            ("NewReplicaSetAvailable", "has successfully progressed")
        } else {
            status = merged(status, json!({"replicas": count + 1, "updatedReplicas": 1, "unavailableReplicas": 1}));
            ("ReplicaSetUpdated", "is progressing")
        };
        let message = format!(r#"ReplicaSet "{}" {news}."#, self.image.replace(':', "-"));
        let time = self.progressed_at.strftime("%FT%TZ").to_string();
        status["conditions"][1] =
            merged(condition("Progressing", "True", reason), json!({"message": message, "lastUpdateTime": time}));
        status
    }

    /// Its API server's answer to a GET. It lists no ReplicaSet and no pod.
    pub fn get(&self, path: &str) -> Result<Value, HubError> {
        let absent = |name: &str| HubError::refused(404, &format!("{name} not found"));
        match path.rsplit('/').next().unwrap() {
            "web" if self.generation == 0 => Err(absent(r#"deployments.apps "web""#)),
            "settings" if self.generation == 0 => Err(absent(r#"configmaps "settings""#)),
            "web" => {
                let live = json!({"metadata": {"uid": "1", "generation": self.generation}, "status": self.status()});
                Ok(merged(self.has.workload.clone(), live))
            }
            "settings" => Ok(merged(self.has.settings.clone(), json!({"metadata": {"uid": "2"}}))),
            _ => Ok(json!({"items": []})),
        }
    }
}
