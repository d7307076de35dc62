//! KubeFleet. A placement takes numbered snapshots of resources on the hub, and binds clusters to them. Each binding
//! becomes one or more Works.

mod binding;
mod cluster;
mod drift;
mod index;
mod intent;
mod kinds;
mod placement;
mod run;
mod snapshot;
mod term;
mod work;

#[cfg(test)]
pub use self::drift::differences;
pub use self::index::KubeFleet;
use self::{
    binding::Binding,
    index::Reduced,
    kinds::{NAMESPACE_PREFIX, PLACEMENT_LABEL, placement_at},
    placement::Placement,
    run::Run,
    snapshot::Snapshot,
};
use super::works::{EventState, Flat, Intent, Nesting, Owner, Relays, Surroundings, Work, WorkSource, work_change};
use crate::{
    api::{gate::Source, object::Key},
    engine::{
        Application, ApplicationKind, Change, HubInfo, HubKind, Narrowing, Read, Reduce, Role, WatchedKind,
        unless_deleting,
    },
    report::Way,
};

const PLACEMENT: Reduce = |object, _| Change::new(Reduced::Placement(object.map(Placement::of)));
const BINDING: Reduce = |object, _| Change::new(Reduced::Binding(object.and_then(Binding::of)));
const SNAPSHOT: Reduce = |object, _| Change::new(Reduced::Snapshot(object.and_then(Snapshot::of)));
const RUN: Reduce = |object, _| Change::new(Reduced::Run(unless_deleting(object).map(Run::of)));

const INFO: &HubInfo = &HubInfo {
    id: kinds::HUB,
    source: Some(Source::KubeFleet),
    kinds: &[
        (kinds::WORKS, |object, pool| {
            work_change(unless_deleting(object).and_then(|object| work::read(object, pool)), pool)
        }),
        (kinds::CLUSTERS, |object, _| Change::new(object.map(cluster::read))),
        (kinds::CLUSTER_PLACEMENTS, PLACEMENT),
        (kinds::PLACEMENTS, PLACEMENT),
        (kinds::CLUSTER_BINDINGS, BINDING),
        (kinds::BINDINGS, BINDING),
        (kinds::CLUSTER_SNAPSHOTS, SNAPSHOT),
        (kinds::SNAPSHOTS, SNAPSHOT),
        (kinds::CLUSTER_RUNS, RUN),
        (kinds::RUNS, RUN),
    ],
    templates: &[],
    applications: &[kinds::CLUSTER_PLACEMENT, kinds::PLACEMENT],
    any_kind: None,
    reconcilers: &[],
    answers_from: None,
};

impl WorkSource for KubeFleet {
    type Change = Reduced;
    const INFO: &'static HubInfo = INFO;
    const SELECTION: &'static ApplicationKind = &ApplicationKind::selection(kinds::HUB);
    const RARE_KINDS: &'static [HubKind] = &[kinds::RUNS, kinds::CLUSTER_RUNS];
    const RELAYS: Option<&'static Relays> = None;

    fn apply(&mut self, _: &WatchedKind, key: &Key, change: Reduced) -> Vec<Application> {
        self.put(key, change)
    }

    fn intent(&self, owner: &Application, surroundings: Surroundings) -> Intent {
        intent::of(self, owner, surroundings)
    }

    fn owners(&self) -> Vec<Application> {
        self.placements.keys().map(placement_at).collect()
    }

    fn find(&self, application: &Application) -> Option<Owner<'_>> {
        self.placements
            .get(&application.key)
            .map(|placement| Owner { created_at: placement.created_at, labels: Some(&placement.labels) })
    }

    fn nesting(&self) -> &dyn Nesting {
        &Flat
    }

    fn template_kinds(&self) -> Vec<WatchedKind> {
        Vec::new()
    }

    fn read_differences(&self, work: &Work) -> Option<Read> {
        let cluster = work.cluster.clone();
        let collection = kinds::WORKS.names.path(&format!("{NAMESPACE_PREFIX}{cluster}"));
        Some(Read::on_hub(collection, &work.name, move |work| {
            Change::new(drift::differences(&cluster, &work.unwrap_or_default()))
        }))
    }

    fn way_to(&self, _: &str) -> Option<Way> {
        None
    }

    fn events(&self) -> Option<&EventState> {
        None
    }

    fn narrow(&self, kind: &WatchedKind, application: &Application) -> Vec<Narrowing> {
        let kind = kind.spec;
        let Key { namespace, name } = &application.key;
        let its_own = Narrowing::labelled(PLACEMENT_LABEL, [&**name]);
        vec![match kind.role {
            Role::Cluster => Narrowing::default(),
            Role::Report => its_own,
            _ if kind == kinds::PLACEMENTS || kind == kinds::CLUSTER_PLACEMENTS => Narrowing::named(namespace, name),
            _ if kind == kinds::RUNS || kind == kinds::CLUSTER_RUNS => Narrowing::in_namespace(namespace),
            _ => Narrowing { namespace: namespace.to_string(), ..its_own },
        }]
    }
}
