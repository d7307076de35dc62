//! What the hubs that send works have in common. A work is a list of manifests for one cluster, with the cluster's
//! report on them. Its owner is the hub's object that asked for it.

mod entry;
mod feeds;
mod hub;
mod intent;
mod nesting;
mod parts;
mod relays;
mod selections;
mod source;
mod view;
mod work;

pub use self::{
    entry::{Entry, entry_of, id_in, kind_of, outdated, reason_or, report_on, without_replicas},
    hub::WorkHub,
    intent::{Intent, Surroundings},
    nesting::{Flat, Nesting},
    relays::{Relays, lease},
    source::{EventState, Owner, WorkSource},
    work::{Revision, Work, cluster, work_change},
};
