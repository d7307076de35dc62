//! The works and owners that one application is made of.

use std::collections::BTreeSet;

use super::{
    source::WorkSource,
    work::{Work, Works},
};
use crate::engine::Application;

#[derive(Default)]
pub struct Parts<'a> {
    pub works: Vec<&'a Work>,
    /// The owners of those works, and any that have none yet.
    pub owners: BTreeSet<Application>,
    /// The owners that a selector has picked, without their dependencies.
    pub selected: BTreeSet<Application>,
    /// Those that it has picked by their own labels, and so with all their clusters.
    pub whole: BTreeSet<Application>,
}

impl<'a> Parts<'a> {
    pub fn of_application(application: &Application, all: &'a Works, source: &impl WorkSource) -> Self {
        let owners = source.nesting().parts(application);
        Self { works: owners.iter().flat_map(|owner| all.of(owner)).collect(), owners, ..Self::default() }
    }

    /// Adds the owners of selected works, every work of the selected owners, and what those depend on.
    pub fn of_selected(
        mut works: Vec<&'a Work>,
        mut owners: BTreeSet<Application>,
        all: &'a Works,
        source: &impl WorkSource,
    ) -> Self {
        let whole = owners.clone();
        works.retain(|work| work.owner.as_ref().is_none_or(|owner| !whole.contains(owner)));

        let with_works: BTreeSet<&Application> = works.iter().filter_map(|work| work.owner.as_ref()).collect();
        owners.extend(with_works.iter().copied().cloned());
        let selected = owners;
        let owners: BTreeSet<Application> = selected.iter().flat_map(|owner| source.nesting().parts(owner)).collect();
        for owner in owners.iter().filter(|owner| !with_works.contains(owner)) {
            works.extend(all.of(owner));
        }
        Self { works, owners, selected, whole }
    }
}
