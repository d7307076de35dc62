//! Which kinds the objects at hand are judged by, so that a dump can be told what it lacks.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::Engine;
use crate::{
    hubs::{Hub, HubKind, Role, clusternet::kinds, ours},
    report::Kind,
};

impl Engine {
    pub fn needed_kinds(&self) -> BTreeSet<HubKind> {
        let mut needed = BTreeSet::new();
        let clusternet = &self.index.clusternet;
        for (key, subscription) in &clusternet.subscriptions {
            for feed in &subscription.intent.feeds {
                needed.extend([kinds::DESCRIPTIONS, kinds::CLUSTERS]);
                match Kind::of(feed) {
                    Kind::HelmChart => needed.extend([kinds::RELEASES]),
                    Kind::Custom => needed.extend([kinds::MANIFESTS, ours::RULES]),
                    _ => needed.extend([kinds::MANIFESTS]),
                }
            }
            if clusternet.overrides.all().next().is_none() && self.hold(key, Timestamp::MAX).is_some() {
                needed.insert(kinds::LOCALIZATIONS);
            }
        }
        for (key, rollup) in &self.index.rollups {
            let hub = Hub::Works(rollup.selection.source);
            needed.extend([Role::Report, Role::Cluster].into_iter().filter_map(|role| hub.kind_for(role)));
            for owner in self.works_of(key).into_iter().filter_map(|(_, work)| work.owner.as_ref()) {
                needed.extend(owner.kind.intent_kinds);
            }
        }
        needed.retain(|kind| kind.is_from_api());
        needed
    }
}
