//! What every reconciler may read.

use jiff::Timestamp;

use super::{config::Config, inputs::WatchStates};
use crate::health::Rules;

#[derive(Clone, Copy)]
pub struct World<'a> {
    pub config: &'a Config,
    pub rules: &'a Rules,
    pub watches: &'a WatchStates,
    pub now: Timestamp,
}
