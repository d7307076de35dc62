//! Clusternet. A Subscription names feeds; each feed's Manifest holds a template; the deployer renders the templates,
//! with any overrides, into one Description per cluster; and the cluster's agent reports on that.

mod by_object;
mod chart;
mod cluster;
pub mod crds;
mod description;
pub mod doctor;
mod expected;
mod freshness;
mod holds;
mod index;
pub mod kinds;
mod manifest;
mod overrides;
mod patch;
mod render;
mod subscription;
mod view;
pub mod workload;

use serde_json::Value;

pub use self::{
    chart::Chart,
    description::{Description, Release},
    expected::{Predictions, TemplateAt},
    freshness::note_replaced_schedule,
    index::Index,
    manifest::Manifest,
    overrides::Override,
    render::{Prediction, Recipe},
    subscription::{Intent, Subscription},
};
use crate::api::{json::Json, status::ResourceId};

/// Lets a shard ask the server for its own Descriptions and HelmReleases only.
pub const NAMESPACE_LABEL: &str = "apps.clusternet.io/subs.namespace";

pub const OWNER_LABEL: &str = "apps.clusternet.io/subs.uid";
/// A Manifest is found by labels that start with this.
pub const CONFIG_LABEL: &str = "apps.clusternet.io/config.";
/// The agent reports only on objects with this label.
pub const CREATOR_LABEL: &str = "clusternet.io/created-by";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Subscription(Option<Box<Subscription>>),
    Description(Option<Description>),
    Release(Option<Release>),
    Manifest(Option<Box<Manifest>>),
    Override(Option<Box<Override>>),
    Chart(Option<Box<Chart>>),
}

impl From<Change> for super::Change {
    fn from(change: Change) -> Self {
        Self::Clusternet(change)
    }
}

fn feed_id(feed: &Value) -> ResourceId {
    ResourceId::new(feed["apiVersion"].text(), feed["kind"].text(), feed["namespace"].text(), feed["name"].text())
}
