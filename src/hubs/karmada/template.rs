//! The metadata of a resource template. Only it can show that a work lacks the latest edit.

use super::kinds::TEMPLATES;
use crate::{
    api::{
        Text,
        object::{Labels, Object},
    },
    engine::WatchedKind,
    report::{Digest, stamp_in},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub uid: Digest,
    /// 0 for a kind that has none.
    pub generation: i64,
    pub labels: Labels,
    pub revision: Option<Text>,
}

impl Template {
    pub fn of(object: &Object) -> Self {
        let metadata = &object.metadata;
        Self {
            uid: Digest::of(&*metadata.uid),
            generation: metadata.generation,
            labels: metadata.label_map(),
            revision: stamp_in(&metadata.annotations.value()),
        }
    }
}

/// `None` for Secrets, which are never watched.
pub fn template_kind(api_version: &str, kind: &str) -> Option<WatchedKind> {
    WatchedKind::found(TEMPLATES, api_version, kind).filter(|_| kind != "Secret")
}
