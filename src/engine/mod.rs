//! Everything that is known about a hub, and the reconcilers that decide from it. Inputs go in and effects come out.
//! There is no client and no clock, so the controller, the commands and the tests all drive this same type.
//! Each hub is known only as a [`Hub`].

mod application;
pub mod applied;
mod assessments;
mod at_rest;
mod by_cluster;
mod clusters;
mod collection;
mod config;
pub mod counter;
mod dirty;
mod dispatch;
mod finding;
mod gate;
mod gate_fold;
mod gates;
mod gauges;
mod hub;
mod inputs;
mod inspect;
mod kinds;
mod lanes;
mod liveness;
mod look;
mod maps;
mod members;
mod messages;
pub mod ours;
mod pace;
mod picture;
mod plan;
mod publisher;
mod queue;
mod read;
mod reconciler;
mod registry;
mod rules;
mod scope;
mod selector;
mod signal;
mod stage;
mod state;
mod stored;
mod target;
mod transitions;
mod watches;
mod world;
mod write;

#[cfg(test)]
pub use self::messages::Reader;
pub use self::{
    application::{Application, ApplicationKind, Naming, TargetRef, singulars},
    assessments::fold_application,
    by_cluster::{ClusterPicture, KnownCluster, Life, Placed, by_cluster},
    clusters::Clusters,
    collection::{Collection, Narrowing},
    config::{Asked, Config, Discovery, WatchScope},
    dirty::Dirty,
    finding::Finding,
    gate::Selection,
    gauges::Gauges,
    hub::{Context, Difference, Found, Hub, HubInfo, Need, Remarks, Request},
    inputs::{Inputs, WatchStates},
    inspect::Answer,
    kinds::{Change, Form, HubId, HubKind, KindSpec, Reduce, Role, WatchedKind, unless_deleting},
    lanes::back_off,
    maps::{Grouped, Links, put},
    members::Routes,
    messages::{Effect, ExpectedClusters, Gap, Input, Mode, Note, Now, Skip, WatchId},
    pace::{Impact, Windows},
    picture::{FeedPicture, MemberPicture, Picture, Replicas, Since, short_name},
    plan::{Action, Plan},
    publisher::Publisher,
    read::{Place, Read, Step},
    reconciler::{Rate, Reconciler, Runs},
    registry::Hubs,
    selector::{parse_selector, selector_from_text},
    signal::{Signal, Update, WatchState},
    state::Engine,
    stored::Stored,
    target::Target,
    transitions::Event,
    watches::Lapse,
    world::World,
    write::{Content, Version, Write},
};
