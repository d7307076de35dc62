//! statusfold folds each cluster's report into one status on the hub of a multi-cluster Kubernetes fleet.
//!
//! The library has two ways in: [`main`] runs the program, and a [`Snapshot`] folds hub objects
//! with no hub. `docs/architecture.md` describes the rest.

mod api;
mod cli;
mod engine;
#[cfg(test)]
mod fixtures;
mod fold;
mod health;
mod hubs;
mod report;
mod runtime;
mod snapshot;

pub use self::{
    cli::main,
    snapshot::{InvalidObject, Snapshot},
};

#[test]
fn each_layer_uses_only_those_before_it() {
    const LAYERS: [&str; 8] = ["api", "report", "health", "fold", "hubs", "engine", "runtime", "cli"];
    let mut paths = vec![std::path::PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))];
    let root = paths[0].clone();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let relative = path.strip_prefix(&root).unwrap();
        let Some(layer) = LAYERS.iter().position(|layer| relative.starts_with(layer)) else { continue };
        let text = std::fs::read_to_string(&path).unwrap();
        // A path such as `crate::fold::View` ends at a space or bracket; a `use crate::{…}` ends at its semicolon.
        for (start, _) in text.match_indices("crate::") {
            let rest = &text[start + "crate::".len()..];
            let end = if rest.starts_with('{') { rest.find(';') } else { rest.find([':', ';', ' ']) };
            let mut depth = 0;
            for item in rest[..end.unwrap()].split_inclusive([',', '{', '}']) {
                let first = item.trim().split([':', ',', '}']).next().unwrap();
                assert!(depth > 1 || !LAYERS[layer + 1..].contains(&first), "{} uses {first}", relative.display());
                depth += i32::from(item.ends_with('{')) - i32::from(item.ends_with('}'));
            }
        }
        let has_io = ["tokio::", "kube::Client", "kube::Api", "std::net::Tcp"].iter().any(|name| text.contains(name));
        assert!(!has_io || LAYERS[layer] == "runtime" || layer + 1 == LAYERS.len(), "{} does I/O", relative.display());
    }
}
