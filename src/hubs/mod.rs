//! Each hub's kinds, and how its objects become a view to fold. No client and no clock.

mod application;
pub mod cloudevents;
pub mod clusternet;
mod clusters;
pub mod counter;
mod finding;
pub mod gate;
mod grouped;
mod index;
pub mod karmada;
mod kinds;
pub mod kubefleet;
pub mod ocm;
pub mod ours;
pub mod rollup;
mod selector;
mod stored;
mod watch;

use std::sync::Arc;

pub use self::{
    application::{Application, ApplicationKind, singulars},
    clusters::Clusters,
    finding::Finding,
    gate::Gate,
    grouped::Links,
    index::Index,
    kinds::{HubKind, KindSpec, Role},
    stored::Stored,
    watch::{Signal, WatchState},
};
use crate::{api::gate::Source, report::Cluster};

/// A system that sends applications to clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Hub {
    Clusternet,
    /// One that sends works.
    Works(Source),
}

/// A new version of an object, reduced to what a fold needs. `None` says that it is gone, or of no concern.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Rule(Option<Box<ours::RuleObject>>),
    Gate(Option<Box<Gate>>),
    Cluster(Hub, Option<Box<Cluster>>),
    Work(Source, Option<Arc<rollup::Work>>),
    Clusternet(clusternet::Change),
    Ocm(ocm::Change),
    KubeFleet(kubefleet::Change),
    Karmada(karmada::Change),
    Resync(cloudevents::Resync),
}
