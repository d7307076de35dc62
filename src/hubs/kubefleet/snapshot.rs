//! The metadata of a placement's latest resource snapshot.

use jiff::{SignedDuration, Timestamp};

use super::kinds::{PLACEMENT_LABEL, label};
use crate::{
    api::{
        json::Json,
        object::{Key, Object},
    },
    fold::Timer,
};

/// The greatest values of the hub's `--resource-changes-collection-duration` and
/// `--resource-snapshot-creation-minimum-interval`.
const COLLECTS_FOR: SignedDuration = SignedDuration::from_mins(1);
const LEAST_INTERVAL: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub index: i64,
    /// How many works it makes for each cluster.
    pub works: usize,
    created_at: Option<Timestamp>,
    /// When the hub noticed an edit that this snapshot lacks.
    edit_seen_at: Option<Timestamp>,
}

impl Snapshot {
    /// With its placement.
    pub fn of(object: &Object) -> Option<(Key, Self)> {
        let metadata = &object.metadata;
        let labels = object.metadata.label_map();
        if label(&labels, "is-latest-snapshot") != Some("true") {
            return None;
        }
        let annotations = metadata.annotations.value();
        let annotation = |name: &str| &annotations[format!("kubernetes-fleet.io/{name}")];
        let count = |name: &str| usize::from(annotation(name).text().parse::<u16>().unwrap_or(0));
        let snapshot = Self {
            index: label(&labels, "resource-index")?.parse().ok()?,
            works: count("number-of-resource-snapshots") + count("number-of-enveloped-object"),
            created_at: metadata.creation_timestamp,
            edit_seen_at: annotation("next-resource-snapshot-candidate-detection-time").time(),
        };
        Some((Key::new(&metadata.namespace, labels.get(PLACEMENT_LABEL)?), snapshot))
    }

    /// The hub's note of an edit stays if the edit is undone, so the wait ends when the next snapshot is overdue.
    pub fn is_about_to_be_replaced(&self, timer: &mut Timer) -> bool {
        let Some(seen_at) = self.edit_seen_at else { return false };
        timer.is_within(COLLECTS_FOR, seen_at) || self.created_at.is_some_and(|at| timer.is_within(LEAST_INTERVAL, at))
    }
}
