//! A ClusterStagedUpdateRun or a StagedUpdateRun, which rolls out a placement whose strategy is External.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{
    api::{
        Text,
        json::Json,
        object::{Key, Object},
    },
    report::printable,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// When it last did anything. A run can be started long after it was created.
    pub active_at: Option<Timestamp>,
    /// The index of the snapshot that it rolls out, which may be an older one.
    pub index: Option<i64>,
    /// Why it has not succeeded.
    pub unfinished: Option<String>,
    /// The clusters that it has begun to update.
    pub reached: BTreeSet<Text>,
}

impl Run {
    /// With its placement.
    pub fn of(object: &Object) -> (Key, Box<Self>) {
        let status = object.status.value();
        let mut latest = ["Succeeded", "Progressing", "Initialized"].into_iter().map(|name| status.condition(name));
        let latest = latest.find(|condition| !condition.is_null());
        let cause = latest.map_or("it has not started".to_owned(), |latest| {
            format!("{}: {}", latest["reason"].text(), latest.explanation())
        });
        let clusters = status["stagesStatus"].items().iter().flat_map(|stage| stage["clusters"].items());
        let reached = clusters
            .filter(|cluster| cluster.condition("Started").is_true() || cluster.condition("Succeeded").is_true());
        let turns = status["conditions"].items().iter().filter_map(|condition| condition["lastTransitionTime"].time());
        let active_at = if object.status.is_damaged() {
            // A run that cannot be read may be the newest.
            Some(Timestamp::MAX)
        } else {
            turns.max().max(object.metadata.creation_timestamp)
        };
        let run = Self {
            active_at,
            index: status["resourceSnapshotIndexUsed"].text().parse().ok(),
            unfinished: (!status.condition("Succeeded").is_true()).then(|| printable(&cause, 200)),
            reached: reached.map(|cluster| cluster["clusterName"].text().into()).collect(),
        };
        (Key::new(&object.metadata.namespace, object.spec.value()["placementName"].text()), Box::new(run))
    }
}
