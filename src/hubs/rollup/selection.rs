//! Which works, and which owners without works, a StatusRollup selects.

use kube::core::SelectorExt;

use super::Work;
use crate::{
    api::{
        gate::Source,
        object::{Key, Labels},
    },
    hubs::{cloudevents::has_work_name, gate::Selection},
};

impl Selection {
    /// `source_id` is that of the CloudEvents that are read.
    pub fn selects(&self, key: &Key, work: &Work, source_id: Option<&str>) -> bool {
        let Ok(selector) = &self.selector else { return false };
        let selector = selector.as_ref().filter(|selector| !selector.selects_all());
        // Names can be generated, so the name decides only where labels cannot.
        if let Some(name) = &self.work_name
            && (selector.is_none() || !work.has_own_labels())
        {
            let has_its_id = |source_id| has_work_name(key, work, source_id, name);
            return **name == *work.name || (self.source == Source::CloudEvents && source_id.is_some_and(has_its_id));
        }
        match (selector, &work.labels) {
            (None, _) => true,
            (Some(selector), Some(labels)) => selector.matches(labels),
            (Some(_), None) => false,
        }
    }

    pub fn selects_owner(&self, labels: &Labels) -> bool {
        match &self.selector {
            Ok(Some(selector)) => selector.matches(labels) && !(selector.selects_all() && self.work_name.is_some()),
            Ok(None) | Err(_) => false,
        }
    }
}
