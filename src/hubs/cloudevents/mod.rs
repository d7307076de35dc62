//! OCM works that travel as CloudEvents: decoding them, and knowing when the picture is complete.

#![cfg_attr(not(all(feature = "mqtt", feature = "grpc")), allow(dead_code))]

mod codec;
mod notice;
mod round;
mod saved;
mod store;

use std::collections::HashSet;

#[cfg(feature = "grpc")]
pub use self::codec::BUNDLES;
use self::{codec::has_work_name, notice::Resync};
pub use self::{
    codec::{Envelope, Malformed, ResyncRequest},
    notice::{Link, Notice},
    round::Recovery,
    saved::is_saved_event,
    store::Store,
};
use super::{
    ocm,
    works::{EventState, Flat, Intent, Nesting, Owner, Relays, Surroundings, Work, WorkSource, work_change},
};
use crate::{
    api::{gate::Source, names::Names, object::Key},
    engine::{
        Application, ApplicationKind, Form, HubId, HubInfo, HubKind, KindSpec, Narrowing, Read, Role, WatchedKind,
    },
    report::Way,
};

const HUB: HubId = HubId("CloudEvents");

pub const WORKS: HubKind = &KindSpec {
    names: Names {
        group: "io.open-cluster-management.works",
        version: "v1alpha1",
        kind: "ManifestBundle",
        plural: "manifestbundles",
    },
    hub: Some(HUB),
    role: Role::Report,
    selector: "",
    form: Form::Events,
    if_missing: "the stored status of a CloudEvents rollup is shown",
};

pub struct CloudEvents(EventState);

impl CloudEvents {
    pub fn new(has_driver: bool, source_id: Option<String>) -> Self {
        let is_id_of = move |key: &Key, work: &Work, name: &str| {
            source_id.as_ref().is_some_and(|source_id| has_work_name(key, work, source_id, name))
        };
        let clusters = ocm::kinds::CLUSTERS;
        Self(EventState {
            has_driver,
            clusters,
            answered: HashSet::new(),
            is_listed: false,
            is_lossy: false,
            is_id_of: Box::new(is_id_of),
        })
    }
}

/// Events tell of no owner.
impl WorkSource for CloudEvents {
    type Change = Resync;
    const INFO: &'static HubInfo = &HubInfo {
        id: HUB,
        source: Some(Source::CloudEvents),
        kinds: &[(WORKS, |_, pool| work_change(None, pool))],
        templates: &[],
        applications: &[],
        any_kind: None,
        reconcilers: &[],
        answers_from: Some(ocm::kinds::HUB),
    };
    const SELECTION: &'static ApplicationKind = &ApplicationKind::selection(HUB);
    const RARE_KINDS: &'static [HubKind] = &[];
    const RELAYS: Option<&'static Relays> = None;

    fn apply(&mut self, _: &WatchedKind, _: &Key, resync: Resync) -> Vec<Application> {
        match resync {
            Resync::Answered(cluster) => {
                self.0.answered.insert(cluster);
            }
            Resync::Listed(is_listed) => self.0.is_listed = is_listed,
            Resync::Lossy(is_lossy) => self.0.is_lossy = is_lossy,
            Resync::Forget => {
                self.0.is_lossy = false;
                self.0.answered.clear();
                self.0.is_listed = false;
            }
        }
        Vec::new()
    }

    fn intent(&self, _: &Application, _: Surroundings) -> Intent {
        Intent::unstated()
    }

    fn owners(&self) -> Vec<Application> {
        Vec::new()
    }

    fn find(&self, _: &Application) -> Option<Owner<'_>> {
        None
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

    fn narrow(&self, _: &WatchedKind, _: &Application) -> Vec<Narrowing> {
        Vec::new()
    }

    fn way_to(&self, _: &str) -> Option<Way> {
        None
    }

    fn events(&self) -> Option<&EventState> {
        Some(&self.0)
    }
}

#[cfg(test)]
mod tests;
#[cfg(test)]
pub use tests::notices_of;
