//! KubeFleet. A placement takes numbered snapshots of resources on the hub, and binds clusters to them. Each binding
//! becomes one or more Works.

mod cluster;
mod drift;
pub mod kinds;
mod work;

pub use self::drift::differing_values;
use super::{
    Application,
    grouped::Grouped,
    rollup::{Context, Intent, Intents, Revision},
};
use crate::{
    api::object::{Key, Labels, Object},
    report::Verdict,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Snapshot(Option<(Application, i64)>),
}

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    latest_snapshots: Grouped<Application, (Application, i64)>,
}

impl Index {
    /// Returns the owners whose intent has changed.
    pub fn apply(&mut self, key: &Key, change: Change) -> Vec<Application> {
        let Change::Snapshot(new) = change;
        let old = self.latest_snapshots.put(key, new.clone().map(|new| (new.0.clone(), new)));
        if old == new { Vec::new() } else { old.into_iter().chain(new).map(|(placement, _)| placement).collect() }
    }
}

impl Intents for Index {
    fn intent(&self, owner: &Application, context: &Context) -> Intent {
        let of_snapshots = self.latest_snapshots.of(owner).map(|(_, (_, index))| *index);
        let latest = of_snapshots.chain(context.works.iter().filter_map(|work| work.revision.number())).max();
        let latest = latest.map_or(Revision::Unknown, Revision::Number);
        let behind = context.works.iter().filter(|work| work.revision.is_behind(&latest));
        Intent {
            waiting: behind.map(|work| (work.cluster.clone(), Verdict::awaiting_rollout())).collect(),
            ..Intent::default()
        }
    }
}

fn label<'a>(labels: &'a Labels, name: &str) -> Option<&'a str> {
    labels.get(&format!("kubernetes-fleet.io/{name}")).map(String::as_str)
}

/// The placement of this name; an empty namespace makes it the cluster-scoped kind.
fn placement_named(namespace: &str, name: &str) -> Application {
    let kind = if namespace.is_empty() { kinds::CLUSTER_PLACEMENT } else { kinds::PLACEMENT };
    Application::new(kind, namespace, name)
}

fn snapshot(object: &Object) -> Option<(Application, i64)> {
    let labels = object.metadata.label_map();
    if label(&labels, "is-latest-snapshot") != Some("true") {
        return None;
    }
    Some((
        placement_named(&object.metadata.namespace, label(&labels, "parent-CRP")?),
        label(&labels, "resource-index")?.parse().ok()?,
    ))
}
