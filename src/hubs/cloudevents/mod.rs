//! OCM works that travel as CloudEvents: decoding them, and knowing when the picture is complete.

#![cfg_attr(not(all(feature = "mqtt", feature = "grpc")), allow(dead_code))]

mod codec;
mod round;
mod saved;
mod store;

use std::{collections::HashSet, sync::Arc};

#[cfg(feature = "grpc")]
pub use self::codec::BUNDLES;
pub use self::{
    codec::{Envelope, Malformed, ResyncRequest, has_work_name},
    round::Recovery,
    saved::is_saved_event,
    store::Store,
};
use super::{
    Change, Hub, HubKind, KindSpec, Role, Signal,
    rollup::{Intents, Work},
};
use crate::api::{Text, gate::Source, names::Names, object::Key};

/// No API server serves these. The event driver decodes them, and signals the engine as a watch does.
pub const WORKS: HubKind = &KindSpec {
    names: Names {
        group: "io.open-cluster-management.works",
        version: "v1alpha1",
        kind: "ManifestBundle",
        plural: "manifestbundles",
    },
    hub: Some(Hub::Works(Source::CloudEvents)),
    role: Role::Report,
    selector: "",
    metadata_only: false,
    if_missing: "the stored status of a CloudEvents rollup is shown",
    reduce: |_, _| Change::Work(Source::CloudEvents, None),
};

/// What the store has to tell.
#[derive(Debug, PartialEq)]
pub enum Notice {
    /// By cluster and resource id; `None` once the work is gone.
    Work(Key, Option<Arc<Work>>),
    /// The cluster has told of every work that it has.
    Answered(Text),
    Link(Link),
    /// How many events met which end, since the last notice.
    Counted(&'static str, u64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// Before the first resync has settled. Nothing is known yet, so nothing is written.
    Starting,
    Down(String),
    Resyncing,
    Up,
    /// Up, and a complete list shows which works exist, so no cluster is waited for.
    Listed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resync {
    Answered(Text),
    /// Whether a complete list stands in for every cluster's answer.
    Listed(bool),
}

impl Notice {
    pub fn into_signals(self) -> Vec<Signal> {
        let resync = |resync| Signal::Changes(vec![(Key::default(), Change::Resync(resync))]);
        match self {
            Self::Work(key, work) => vec![Signal::Changes(vec![(key, Change::Work(Source::CloudEvents, work))])],
            Self::Answered(cluster) => vec![resync(Resync::Answered(cluster))],
            Self::Link(Link::Starting) => vec![Signal::Restarted],
            Self::Link(Link::Down(cause)) => vec![Signal::CutOff(cause), resync(Resync::Listed(false))],
            Self::Link(Link::Resyncing) => vec![Signal::Resyncing],
            Self::Link(Link::Up) => vec![Signal::Resumed],
            Self::Link(Link::Listed) => vec![resync(Resync::Listed(true)), Signal::Resumed],
            Self::Counted(..) => Vec::new(),
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    answered: HashSet<Text>,
    is_listed: bool,
}

impl Index {
    pub fn apply(&mut self, resync: Resync) {
        match resync {
            Resync::Answered(cluster) => drop(self.answered.insert(cluster)),
            Resync::Listed(is_listed) => self.is_listed = is_listed,
        }
    }

    pub fn has_answered(&self, cluster: &Text) -> bool {
        self.is_listed || self.answered.contains(cluster)
    }

    /// For a rollup that names no clusters.
    pub fn remark(&self) -> Option<String> {
        let remark = "a cluster that has never spoken is not counted; name the clusters in spec.clusters";
        (!self.is_listed).then(|| remark.to_owned())
    }
}

/// Events tell of no owner.
impl Intents for Index {}

#[cfg(test)]
mod tests;
#[cfg(test)]
pub use tests::notices_of;
