//! Which kinds the objects at hand are judged by, so that a dump can be told what it lacks.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Engine, Target};
use crate::{
    hubs::{HubKind, clusternet::kinds, kubefleet, ours},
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
                    Kind::HelmChart => needed.extend([kinds::RELEASES, kinds::CHARTS]),
                    Kind::Custom => needed.extend([kinds::MANIFESTS, ours::RULES]),
                    _ => needed.extend([kinds::MANIFESTS]),
                }
            }
            if clusternet.overrides.is_empty() && self.hold(key, Timestamp::MAX).is_some() {
                needed.insert(kinds::LOCALIZATIONS);
            }
        }
        for target in self.subjects() {
            let hub = match &target {
                Target::Application(application) => Some(application.kind.hub),
                _ => {
                    self.index.gates.get(target.key()).and_then(|gate| gate.hub()).filter(|hub| hub.source().is_some())
                }
            };
            needed.extend(hub.iter().flat_map(|hub| hub.kinds()).filter(|kind| kind.is_essential()));
            for owner in self.works_of(&target).into_iter().filter_map(|work| work.owner.as_ref()) {
                needed.extend(owner.kind.intent_kinds);
            }
        }
        // Most hubs have no object of these kinds.
        let rare =
            [kubefleet::kinds::RUNS, kubefleet::kinds::CLUSTER_RUNS, crate::hubs::karmada::kinds::CLUSTER_BINDINGS];
        needed.retain(|kind| kind.is_from_api() && !rare.contains(kind));
        needed
    }
}
