//! The works and owners that one application is made of.

use std::collections::BTreeSet;

use super::{
    source::WorkSource,
    work::{Work, Works},
};
use crate::{
    api::{Reason, Text, object::Key},
    engine::{Application, Role},
    report::Verdict,
};

#[derive(Default)]
pub struct Parts<'a> {
    pub works: Vec<&'a Work>,
    /// The owners of those works, and any that have none yet.
    pub owners: BTreeSet<Application>,
    /// Those of them that a selector has picked, rather than only what those depend on.
    pub selected: BTreeSet<Application>,
}

impl<'a> Parts<'a> {
    pub fn of_application(application: &Application, all: &'a Works, source: &impl WorkSource) -> Self {
        let owners = source.nesting().parts(application);
        Self { works: owners.iter().flat_map(|owner| all.of(owner)).collect(), owners, selected: BTreeSet::new() }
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
        let selected = owners;
        let owners: BTreeSet<Application> = selected.iter().flat_map(|owner| source.nesting().parts(owner)).collect();
        for owner in owners.iter().filter(|owner| !with_works.contains(owner)) {
            works.extend(all.of(owner));
        }
        Self { works, owners, selected }
    }
}

/// A cluster that has no work, and is unknown to the hub, is simply waited for.
pub fn outage<S: WorkSource>(all: &Works, name: &Text, has_works: bool) -> Option<Verdict> {
    let kind = S::INFO.kind_for(Role::Cluster)?;
    let clusters = &all.clusters;
    match clusters.get(&Key { namespace: Text::default(), name: name.clone() }) {
        Some(cluster) => clusters.outage(cluster).or_else(|| S::RELAYS?.outage(name, &all.leases)),
        None if has_works => {
            Some(Verdict::unknown(Reason::ClusterMissing, format!("the cluster has no {}", kind.names.kind)))
        }
        None => None,
    }
}
