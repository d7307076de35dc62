//! Open Cluster Management. A ManifestWorkReplicaSet or an add-on makes one ManifestWork in the namespace of each
//! cluster that its Placements decide on. A work that has neither owner is an application by its name.

mod add_on;
mod cluster;
mod config;
mod feedback;
mod index;
pub mod kinds;
mod placement;
mod replica_set;
mod report;
mod rules;
mod work;

pub(super) use self::report::Reported;
use self::{
    add_on::{AddOn, Installation},
    index::Reduced,
    placement::{Decision, Placement},
    replica_set::ReplicaSet,
};
pub use self::{index::Ocm, rules::feedback_rules};
use super::works::{EventState, Flat, Intent, Nesting, Owner, Relays, Surroundings, Work, WorkSource, work_change};
use crate::{
    api::{gate::Source, object::Key},
    engine::{Application, ApplicationKind, Change, HubInfo, HubKind, Narrowing, Read, WatchedKind, unless_deleting},
    report::Way,
};

const INFO: &HubInfo = &HubInfo {
    id: kinds::HUB,
    source: Some(Source::Ocm),
    kinds: &[
        (kinds::WORKS, |object, pool| work_change(object.and_then(|object| work::read(object, pool)), pool)),
        (kinds::CLUSTERS, |object, _| Change::new(object.map(cluster::read))),
        (kinds::CLUSTER_SETS, |object, _| Change::new(Reduced::ClusterSet(object.and_then(cluster::set_selector)))),
        (kinds::SET_BINDINGS, |object, _| Change::new(Reduced::SetBinding(object.map(|_| ())))),
        (kinds::REPLICA_SETS, |object, _| Change::new(Reduced::ReplicaSet(object.map(ReplicaSet::of)))),
        (kinds::PLACEMENTS, |object, _| Change::new(Reduced::Placement(object.map(Placement::of)))),
        (kinds::DECISIONS, |object, _| Change::new(Reduced::Decision(object.and_then(Decision::of)))),
        (kinds::ADD_ONS, |object, _| Change::new(Reduced::AddOn(object.map(AddOn::of)))),
        (kinds::INSTALLATIONS, |object, _| {
            Change::new(Reduced::Installation(unless_deleting(object).map(Installation::of)))
        }),
    ],
    templates: &[],
    applications: &[kinds::REPLICA_SET, kinds::ADD_ON, kinds::PLAIN_WORKS],
    any_kind: None,
    reconcilers: &[],
    answers_from: None,
};

impl WorkSource for Ocm {
    type Change = Reduced;
    const INFO: &'static HubInfo = INFO;
    const SELECTION: &'static ApplicationKind = &ApplicationKind::selection(kinds::HUB);
    const RARE_KINDS: &'static [HubKind] = &[kinds::CLUSTER_SETS, kinds::SET_BINDINGS];
    const RELAYS: Option<&'static Relays> = None;

    fn apply(&mut self, _: &WatchedKind, key: &Key, change: Reduced) -> Vec<Application> {
        self.put(key, change)
    }

    fn intent(&self, owner: &Application, surroundings: Surroundings) -> Intent {
        let key = &owner.key;
        if owner.is(kinds::ADD_ON) {
            return add_on::intent(key, self.add_ons.get(key), &self.installations, &self.placements, &surroundings);
        }
        match self.replica_sets.get(key) {
            Some(set) if owner.is(kinds::REPLICA_SET) => set.intent(key, &self.placements, &surroundings),
            _ => Intent::unstated(),
        }
    }

    fn owners(&self) -> Vec<Application> {
        let sets = self.replica_sets.keys().map(|key| Application { kind: kinds::REPLICA_SET, key: key.clone() });
        let add_ons = self.add_ons.keys().map(|key| &key.name).chain(self.installations.groups());
        sets.chain(add_ons.map(|name| Application::new(kinds::ADD_ON, "", name))).collect()
    }

    fn find(&self, application: &Application) -> Option<Owner<'_>> {
        let key = &application.key;
        if application.is(kinds::ADD_ON) {
            let add_on = self.add_ons.get(key);
            let exists = add_on.is_some() || self.installations.of(&key.name).next().is_some();
            return exists.then(|| Owner { created_at: add_on.and_then(|add_on| add_on.created_at), labels: None });
        }
        self.replica_sets.get(key).map(|set| Owner { created_at: set.created_at, labels: Some(&set.labels) })
    }

    fn nesting(&self) -> &dyn Nesting {
        &Flat
    }

    fn template_kinds(&self) -> Vec<WatchedKind> {
        Vec::new()
    }

    fn read_differences(&self, _: &Work) -> Option<Read> {
        None
    }

    fn way_to(&self, _: &str) -> Option<Way> {
        Some(Way::Gateway)
    }

    fn events(&self) -> Option<&EventState> {
        None
    }

    fn narrow(&self, kind: &WatchedKind, application: &Application) -> Vec<Narrowing> {
        let kind = kind.spec;
        let Key { namespace, name } = &application.key;
        let narrowing = if kind == kinds::WORKS && application.is(kinds::REPLICA_SET) {
            Narrowing::labelled(work::REPLICA_SET_LABEL, [format!("{namespace}.{name}").as_str()])
        } else if kind == kinds::WORKS && application.is(kinds::ADD_ON) {
            Narrowing::labelled(work::ADD_ON_LABEL, [&**name])
        } else if kind == kinds::CLUSTERS || kind == kinds::CLUSTER_SETS {
            Narrowing::default()
        } else if [kinds::PLACEMENTS, kinds::DECISIONS, kinds::SET_BINDINGS].contains(&kind) {
            Narrowing::in_namespace(namespace)
        } else {
            Narrowing::named(namespace, name)
        };
        vec![narrowing]
    }
}
