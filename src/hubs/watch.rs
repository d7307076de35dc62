//! What a watch tells the engine, and how far its kind can then be believed. The CloudEvents driver is one too.

use jiff::Timestamp;

use super::Change;
use crate::api::{HubError, object::Key};

#[derive(Clone, Debug)]
pub enum Signal {
    /// A list begins. Whatever is not named before `Listed` is gone.
    Listing,
    Changes(Vec<(Key, Change)>),
    /// The view is complete as of this time.
    Listed(Timestamp),
    NotInstalled,
    /// The watch has caught up after a failure.
    Resumed,
    /// One call failed, and will be tried again.
    Failed(HubError),
    /// The source cannot be reached, for this reason.
    CutOff(String),
    /// The source is reached again, and its agents have been asked to repeat what they know.
    Resyncing,
    /// Nothing is known to be current until the next list or resync.
    Restarted,
}

/// From best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WatchState {
    Synced,
    /// The hub does not serve the kind, so there is nothing to see.
    NotInstalled,
    Resyncing,
    /// Not listed yet, or catching up.
    Syncing,
    Unwatched,
    Failing(String),
    /// It has been failing for so long that statuses must say so.
    Lost(String),
}

impl WatchState {
    /// Whether what we hold of the kind is what the hub holds.
    pub fn is_current(&self) -> bool {
        *self <= Self::NotInstalled
    }
}
