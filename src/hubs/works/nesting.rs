//! How a hub's owners make up its applications.

use std::collections::BTreeSet;

use crate::{api::status::ResourceId, engine::Application};

pub trait Nesting {
    /// The object that users know the application by.
    fn id(&self, application: &Application) -> ResourceId;

    /// The owners whose works make up the application.
    fn parts(&self, application: &Application) -> BTreeSet<Application>;

    /// The reverse: every application that the owner is a part of.
    fn wholes(&self, owner: &Application) -> BTreeSet<Application>;

    /// The application under which an overview lists the owner, unless it is listed as a part of others.
    fn listed_as(&self, owner: &Application) -> Option<Application>;
}

/// For a hub on which no application is a part of another.
pub struct Flat;

impl Nesting for Flat {
    fn id(&self, application: &Application) -> ResourceId {
        application.id()
    }

    fn parts(&self, application: &Application) -> BTreeSet<Application> {
        BTreeSet::from([application.clone()])
    }

    fn wholes(&self, owner: &Application) -> BTreeSet<Application> {
        BTreeSet::from([owner.clone()])
    }

    fn listed_as(&self, owner: &Application) -> Option<Application> {
        Some(owner.clone())
    }
}
