//! What every reconciler may read.

use jiff::Timestamp;

use super::{config::Config, inputs::WatchStates};
use crate::{fold::Sightings, health::Rules};

#[derive(Clone, Copy)]
pub struct World<'a> {
    pub config: &'a Config,
    pub rules: &'a Rules,
    pub watches: &'a WatchStates,
    pub sightings: &'a Sightings,
    pub now: Timestamp,
}
