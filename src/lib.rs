//! statusfold folds each cluster's report into one status on the hub of a multi-cluster Kubernetes fleet.
//!
//! The library has two ways in: [`main`] runs the program, and a [`Snapshot`] folds hub objects
//! with no hub. `docs/architecture.md` describes the rest.

#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests read the repository's files"))]

mod api;
mod cli;
mod engine;
#[cfg(test)]
mod fixtures;
mod fold;
mod health;
mod hubs;
#[cfg(test)]
mod layers;
mod report;
mod runtime;
mod snapshot;

pub use self::{
    cli::main,
    snapshot::{InvalidObject, Snapshot},
};
