//! Clusternet. A Subscription names feeds; each feed's Manifest holds a template; the deployer renders the templates,
//! with any overrides, into one Description per cluster; and the cluster's agent reports on that.

mod cluster;
pub mod crds;
mod description;
pub mod doctor;
mod freshness;
mod holds;
mod index;
pub mod kinds;
mod manifest;
mod renders;
mod subscription;
mod view;
pub mod workload;

use serde_json::Value;

pub use self::{
    description::{Description, Release},
    freshness::note_replaced_schedule,
    index::Index,
    manifest::{Manifest, Override},
    renders::Renders,
    subscription::{Intent, Subscription},
};
use crate::api::{json::Json, status::ResourceId};

/// Lets a shard ask the server for its own Descriptions and HelmReleases only.
pub const NAMESPACE_LABEL: &str = "apps.clusternet.io/subs.namespace";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Subscription(Option<Box<Subscription>>),
    Description(Option<Description>),
    Release(Option<Release>),
    Manifest(Option<Box<Manifest>>),
    Override(Option<Box<Override>>),
}

impl From<Change> for super::Change {
    fn from(change: Change) -> Self {
        Self::Clusternet(change)
    }
}

fn feed_id(feed: &Value) -> ResourceId {
    ResourceId::new(feed["apiVersion"].text(), feed["kind"].text(), feed["namespace"].text(), feed["name"].text())
}
