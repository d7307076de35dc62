//! What a watch tells the engine, and how far its kind can then be believed. An event driver is one too.

use jiff::Timestamp;

use super::kinds::Change;
use crate::api::{HubError, object::Key};

pub struct Update {
    pub key: Key,
    pub change: Change,
    pub is_gone: bool,
}

pub enum Signal {
    /// A list begins. Whatever is not named before `Listed` is gone.
    Listing,
    Changes(Vec<Update>),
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
    /// We may not read it, or its source is cut off. Waiting is not likely to help.
    Refused(String),
    /// It has been failing for so long that statuses must say so.
    Lost(String),
}

impl WatchState {
    /// Whether what we hold of the kind is what the hub holds.
    pub fn is_current(&self) -> bool {
        *self <= Self::NotInstalled
    }

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Failing(error) | Self::Refused(error) | Self::Lost(error) => Some(error),
            Self::Synced | Self::NotInstalled | Self::Resyncing | Self::Syncing | Self::Unwatched => None,
        }
    }
}
