//! The clusters that a cluster selector picks, by the labels of the hub's objects for them.

use kube::core::{Selector, SelectorExt};

use super::hub::Hub;
use crate::{
    api::{Reason, Text},
    fold::{Member, Problem, Rows},
};

/// A cluster that has no object is kept, since nothing shows that it belongs to another stage.
pub fn keep(rows: &mut Rows, selector: &Selector, hubs: &[&dyn Hub]) {
    let is_here = |member: &Member| {
        let cluster = hubs.iter().find_map(|hub| hub.clusters().get(&member.cluster));
        cluster.is_none_or(|cluster| selector.matches(&cluster.labels))
    };
    let is_lost_here = |name: &Text| {
        let mut clusters = hubs.iter().flat_map(|hub| hub.clusters().all());
        clusters.any(|(key, cluster)| key.name == *name && selector.matches(&cluster.labels))
    };
    rows.keep_stage(is_here, is_lost_here);
    if !hubs.is_empty() && hubs.iter().all(|hub| hub.clusters().all().next().is_none()) {
        let message =
            "the hub shows no cluster's labels, so no selector can pick one; list them in a gate's spec.clusters";
        rows.fleet.blocker.get_or_insert(Problem::new(Reason::NotScheduled, message));
    }
}
