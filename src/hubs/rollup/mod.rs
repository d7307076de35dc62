//! What the hubs that send works have in common. A work is a list of manifests for one cluster, with the cluster's
//! report on them. Its owner is the hub's object that asked for it.

mod feeds;
mod intent;
mod selection;
mod source;
mod view;
mod work;

pub(super) use self::work::{Entry, cluster, entry_of, kind_of, outdated, reason_or, report_on};
pub use self::{
    intent::{Context, Intent, Intents},
    view::{Scope, view},
    work::{Revision, Work, Works},
};
