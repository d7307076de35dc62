//! One driver per system, each reducing that system's objects or events to what a fold needs.

pub mod clusternet;
pub mod events;
mod karmada;
pub mod kubefleet;
mod ocm;
mod ours;
mod work;

use std::sync::Arc;

pub use self::{
    ours::{Rollup, RuleObject, Selection, Stored},
    work::{Owner, Work},
};
use crate::{
    api::{kinds::HubKind, object::Object},
    report::{Cluster, Pool},
};

/// A hub object, reduced.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Subscription(Box<clusternet::Subscription>),
    Description(clusternet::Description),
    Release(clusternet::Release),
    Manifest(Box<clusternet::Manifest>),
    Override(Box<clusternet::Override>),
    Cluster(Box<Cluster>),
    Rule(Box<RuleObject>),
    Rollup(Box<Rollup>),
    Work(Arc<Work>),
    Owner(Owner),
}

/// `None` for an object that has no bearing on any status. This never fails: what cannot be read says so in the item.
pub fn reduce(kind: HubKind, object: &Object, pool: &mut Pool) -> Option<Item> {
    // What is being removed no longer says what should run, and its status may be frozen.
    if object.metadata.is_deleting()
        && (kind.carries_reports() || matches!(kind, HubKind::Localization | HubKind::Globalization))
    {
        return None;
    }
    Some(match kind {
        HubKind::Subscription => Item::Subscription(clusternet::Subscription::of(object).into()),
        HubKind::Description => Item::Description(clusternet::Description::of(object, pool)?),
        HubKind::HelmRelease => Item::Release(clusternet::Release::of(object, pool)?),
        HubKind::Manifest => Item::Manifest(clusternet::Manifest::of(object)?.into()),
        HubKind::Localization | HubKind::Globalization => Item::Override(clusternet::Override::of(object)?.into()),
        HubKind::ClusternetCluster => Item::Cluster(clusternet::cluster(object).into()),
        HubKind::HealthRule => Item::Rule(RuleObject::of(object).into()),
        HubKind::StatusRollup => Item::Rollup(Rollup::of(object)?.into()),
        HubKind::OcmWork => Item::Work(ocm::work(object, pool)?.into()),
        HubKind::OcmReplicaSet => Item::Owner(ocm::replica_set(object)),
        HubKind::OcmCluster => Item::Cluster(work::cluster(object, "ManagedClusterConditionAvailable").into()),
        HubKind::FleetWork => Item::Work(kubefleet::work(object, pool)?.into()),
        HubKind::FleetCluster => Item::Cluster(kubefleet::cluster(object).into()),
        HubKind::FleetClusterSnapshot | HubKind::FleetSnapshot => Item::Owner(kubefleet::snapshot(object)?),
        HubKind::KarmadaWork => Item::Work(karmada::work(object, pool)?.into()),
        HubKind::KarmadaCluster => Item::Cluster(work::cluster(object, "Ready").into()),
    })
}

#[cfg(test)]
mod tests;
