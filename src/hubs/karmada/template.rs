//! The metadata of a resource template. Only it can show that a work lacks the latest edit.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
};

use super::kinds::{TEMPLATES, template};
use crate::{
    api::{
        Text,
        object::{Labels, Object},
    },
    hubs::HubKind,
    report::{Digest, stamp_in},
};

const MAX_OTHER_KINDS: usize = 200;

/// A kind's entry lives as long as the process, as those of the table do.
static OTHER_KINDS: Mutex<BTreeSet<HubKind>> = Mutex::new(BTreeSet::new());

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

/// `None` for Secrets, which are never watched. A kind that is not in the table has no plural: discovery must tell.
pub fn template_kind(api_version: &str, kind: &str) -> Option<HubKind> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let is_name = |text: &str| text.len() <= 253 && text.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
    if kind == "Secret" || kind.is_empty() || version.is_empty() || ![group, version, kind].into_iter().all(is_name) {
        return None;
    }
    let mut others = OTHER_KINDS.lock().unwrap_or_else(PoisonError::into_inner);
    let known = TEMPLATES
        .iter()
        .chain(others.iter())
        .copied()
        .find(|known| (known.names.group, known.names.kind) == (group, kind));
    if known.is_some() || others.len() >= MAX_OTHER_KINDS {
        return known;
    }
    let [group, version, kind] = [group, version, kind].map(|text| &*text.to_owned().leak());
    let new: HubKind = Box::leak(Box::new(template(group, version, kind, "")));
    others.insert(new);
    Some(new)
}
