//! The metadata of a resource template. Only it can show that a work lacks the latest edit.

use jiff::Timestamp;

use super::kinds::TEMPLATES;
use crate::{
    api::{
        Text,
        object::{Labels, Object},
    },
    engine::WatchedKind,
    report::{Digest, stamp_in},
};

/// The field manager of Karmada's own writes.
pub const MANAGER: &str = "karmada-controller-manager";

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub uid: Digest,
    /// 0 for a kind that has none.
    pub generation: i64,
    /// Empty for a kind that has a generation, whose version moves with every status.
    pub version: Text,
    /// The last write by anyone but Karmada.
    pub edited_at: Option<Timestamp>,
    /// Its status has been written, which moves its version but not its binding's.
    pub has_status: bool,
    pub labels: Labels,
    pub revision: Option<Text>,
}

impl Template {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        let writes = metadata.writes();
        Self {
            uid: Digest::of(&*metadata.uid),
            generation: metadata.generation,
            version: if metadata.generation == 0 { metadata.resource_version.as_ref().into() } else { Text::default() },
            edited_at: writes.latest(|write| write.manager != MANAGER && !write.is_of_status()),
            // An autoscaler has no write times at all.
            has_status: writes.of_status().is_some() || writes.iter().next().is_none(),
            labels: metadata.label_map(),
            revision: stamp_in(&metadata.annotations.value()),
        }
    }
}

/// `None` for Secrets, which are never watched.
pub fn template_kind(api_version: &str, kind: &str) -> Option<WatchedKind> {
    WatchedKind::found(TEMPLATES, api_version, kind).filter(|_| kind != "Secret")
}
