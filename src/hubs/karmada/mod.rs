//! Karmada. A policy binds each resource on the hub, its template, to clusters. Each binding becomes one Work per cluster.

pub mod kinds;
mod work;

use super::rollup::Intents;

#[derive(Debug, Default, PartialEq)]
pub struct Index {}

impl Intents for Index {}
