//! What the hubs that send works have in common. A work is a list of manifests for one cluster, with the cluster's
//! report on them. Its owner is the hub's object that asked for it.

mod entry;
mod feeds;
mod intent;
mod selection;
mod source;
mod view;
mod work;

pub(super) use self::{
    entry::{Entry, entry_of, kind_of, outdated, reason_or, report_on, without_replicas},
    work::cluster,
};
pub use self::{
    intent::{Context, Intent, Intents, Narrowing},
    view::{Scope, view},
    work::{Revision, Work, Works},
};
