//! statusfold folds each cluster's report into one status on the hub of a multi-cluster Kubernetes fleet.
//!
//! The library has two ways in: [`main`] runs the program, and a [`Snapshot`] folds hub objects
//! with no hub. `docs/architecture.md` describes the rest.

mod api;
mod cli;
mod controller;
#[cfg(test)]
mod fixtures;
mod fold;
mod health;
mod report;
mod snapshot;
mod source;

pub use self::{
    cli::main,
    snapshot::{InvalidObject, Snapshot},
};
