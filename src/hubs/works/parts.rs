//! The works and owners that one application is made of.

use std::collections::BTreeSet;

use super::{
    source::WorkSource,
    work::{Work, Works},
};
use crate::{
    api::{Reason, Text, object::Key},
    engine::{Application, HubInfo, Role},
    report::Verdict,
};

#[derive(Default)]
pub struct Parts<'a> {
    pub works: Vec<&'a Work>,
    /// The owners of those works, and any that have none yet.
    pub owners: BTreeSet<Application>,
}

impl<'a> Parts<'a> {
    pub fn of_application(application: &Application, all: &'a Works, source: &impl WorkSource) -> Self {
        let owners = source.parts(application);
        Self { works: owners.iter().flat_map(|owner| all.of(owner)).collect(), owners }
    }

    /// Adds the owners of selected works, and what those depend on.
    pub fn of_selected(
        mut works: Vec<&'a Work>,
        mut owners: BTreeSet<Application>,
        all: &'a Works,
        source: &impl WorkSource,
    ) -> Self {
        let with_works: BTreeSet<&Application> = works.iter().filter_map(|work| work.owner.as_ref()).collect();
        owners.extend(with_works.iter().copied().cloned());
        let owners: BTreeSet<Application> = owners.iter().flat_map(|owner| source.parts(owner)).collect();
        for owner in owners.iter().filter(|owner| !with_works.contains(owner)) {
            works.extend(all.of(owner));
        }
        Self { works, owners }
    }
}

/// A cluster that has no work, and is unknown to the hub, is simply waited for.
pub fn outage(info: &HubInfo, all: &Works, name: &Text, has_works: bool) -> Option<Verdict> {
    let kind = info.kind_for(Role::Cluster)?;
    let clusters = &all.clusters;
    match clusters.get(&Key { namespace: Text::default(), name: name.clone() }) {
        Some(cluster) => clusters.outage(cluster),
        None if has_works => {
            Some(Verdict::unknown(Reason::ClusterMissing, format!("the cluster has no {}", kind.names.kind)))
        }
        None => None,
    }
}
