//! The built program against a real etcd and kube-apiserver.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]
#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic as tests do")]

mod argocd;
mod commands;
mod dashboard;
mod events;
mod faults;
mod files;
mod fold;
mod gates;
mod gitops;
mod install;
mod intent;
mod members;
mod page;
mod quirks;
mod recordings;
mod released;
mod rollups;
mod stages;
mod support;
mod workload;
