//! A ManifestWorkReplicaSet.

use serde_json::Value;

use crate::{
    api::{json::Json, object::Object},
    hubs::rollup::{Context, Intent, Revision},
    report::{Digest, Verdict},
};

#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaSet {
    works: usize,
    template: Revision,
}

impl ReplicaSet {
    pub fn of(object: &Object) -> Self {
        let summary = &object.status.value()["summary"];
        let counts = ["total", "desiredTotal"].iter().filter_map(|field| u16::try_from(summary[field].as_u64()?).ok());
        Self {
            works: counts.max().unwrap_or(0).into(),
            template: revision_of(&object.spec.value()["manifestWorkTemplate"]),
        }
    }

    pub fn intent(&self, context: &Context) -> Intent {
        let behind = context.works.iter().filter(|work| work.revision.is_behind(&self.template));
        let waiting = behind.map(|work| (work.cluster.clone(), Verdict::awaiting_rollout())).collect();
        Intent { wanted_clusters: self.works, waiting }
    }
}

pub fn revision_of(spec: &Value) -> Revision {
    match spec["workload"]["manifests"].items() {
        [] => Revision::Unknown,
        _ => Revision::Content(Digest::of_json(&spec["workload"]["manifests"])),
    }
}
