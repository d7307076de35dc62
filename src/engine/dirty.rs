//! What has changed since the last tick.

use std::collections::{BTreeMap, BTreeSet};

use super::{application::Application, kinds::HubId, pace::Impact, target::Target};
use crate::{api::Text, report::Report};

#[derive(Default)]
pub struct Dirty {
    pub targets: BTreeMap<Target, Impact>,
    /// Applications whose rows may have changed, and with them their gates.
    pub applications: BTreeMap<Application, Impact>,
    pub hubs: BTreeSet<HubId>,
    /// The last report before a change of spec, which later reports must differ from.
    pub replaced: Vec<(Application, Report)>,
    /// Clusters that have answered for a selection, by removing their work.
    pub answered: Vec<(Application, Text)>,
    pub is_everything: bool,
    /// Other watches may be called for.
    pub has_new_needs: bool,
}

impl Dirty {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
            && self.applications.is_empty()
            && self.hubs.is_empty()
            && !self.is_everything
            && !self.has_new_needs
    }

    pub fn mark(&mut self, target: Target) {
        self.mark_with(target, Impact::Anything);
    }

    pub fn mark_with(&mut self, target: Target, impact: Impact) {
        self.targets.entry(target).and_modify(|known| *known = known.and(impact)).or_insert(impact);
    }

    pub fn mark_application(&mut self, application: Application, impact: Impact) {
        self.applications.entry(application).and_modify(|known| *known = known.and(impact)).or_insert(impact);
    }

    pub fn mark_hub(&mut self, hub: HubId) {
        self.hubs.insert(hub);
    }

    pub fn mark_everything(&mut self) {
        self.is_everything = true;
    }
}
