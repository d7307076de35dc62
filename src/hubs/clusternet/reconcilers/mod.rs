//! Each has its own queue, so a held Manifest delays no Subscription. They share one index.

pub mod descriptions;
pub mod subscriptions;
pub mod workloads;
