//! What the objects whose status we write have in common.

use std::sync::Arc;

use jiff::Timestamp;

use crate::api::{
    Text,
    foreign::ForeignStatus,
    object::Object,
    status::{FoldedStatus, OUR_CONDITIONS},
};

/// One version of an object that gets a folded status.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub uid: Text,
    pub resource_version: Text,
    pub generation: i64,
    pub created_at: Option<Timestamp>,
    pub is_deleting: bool,
    pub status: Arc<FoldedStatus>,
    pub foreign_status: ForeignStatus,
    /// JSON of the metadata that others own. A write that left it out would end their ownership of it.
    pub foreign_metadata: Text,
    /// The last writer of the conditions was this program, though perhaps another process.
    pub is_written_by_statusfold: bool,
    /// The size of what others wrote, rounded up so that it rarely changes.
    pub foreign_bytes: usize,
}

impl Stored {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        let foreign_status = ForeignStatus::of(object.status.json());
        let parts = [object.spec, metadata.labels, metadata.annotations].map(|part| part.json().len());
        // A status that cannot be read is as good as none, and gets written again.
        let mut status: FoldedStatus = object.status.decode().unwrap_or_default();
        status.conditions.retain(|condition| OUR_CONDITIONS.contains(&condition.type_.as_str()));
        status.shrink_to_fit();
        let parts_of_metadata = [
            ("labels", metadata.labels),
            ("annotations", metadata.annotations),
            ("finalizers", metadata.finalizers),
            ("ownerReferences", metadata.owner_references),
        ];
        let owned_by_others = parts_of_metadata
            .into_iter()
            .map(|(name, part)| (name, part.value()))
            .filter(|(_, value)| !value.is_null());
        let is_written_by_statusfold =
            metadata.writes().iter().any(|write| write.is_named_like_us() && write.owns(&["status", "conditions"]));
        let foreign_bytes = (parts.iter().sum::<usize>() + foreign_status.json().len()).next_multiple_of(4096);
        Self {
            uid: metadata.uid.as_ref().into(),
            resource_version: metadata.resource_version.as_ref().into(),
            generation: metadata.generation,
            created_at: metadata.creation_timestamp,
            is_deleting: metadata.is_deleting(),
            status: Arc::new(status),
            foreign_status,
            foreign_metadata: serde_json::Value::from_iter(owned_by_others).to_string().into(),
            is_written_by_statusfold,
            foreign_bytes,
        }
    }

    /// An extended CRD defaults `observedGeneration`, so its absence gives away a stock one.
    pub fn is_extended(&self) -> bool {
        self.status.observed_generation.is_some()
    }

    pub fn record_write(&mut self, over: &str, resource_version: Text, status: Arc<FoldedStatus>) {
        if *self.resource_version == *over {
            self.status = if self.is_extended() { status } else { Arc::new(status.stock()) };
            self.resource_version = resource_version;
        }
    }

    /// Whether the hub holds `status`, as far as its CRD can.
    pub fn has_status(&self, status: &FoldedStatus) -> bool {
        if self.is_extended() { *self.status == *status } else { *self.status == status.stock() }
    }
}
