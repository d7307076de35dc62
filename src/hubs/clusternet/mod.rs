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
mod hub;
mod index;
mod intended;
mod json_patch;
pub mod kinds;
mod manifest;
mod overrides;
mod patch;
mod reconcilers;
mod release;
mod render;
mod subscription;
mod view;
mod watches;
mod workload;
mod yaml;

pub use self::{hub::Clusternet, reconcilers::workloads::WorkloadMode};
