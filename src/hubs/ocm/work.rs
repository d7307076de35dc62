//! A ManifestWork, and its owner.

use super::{
    add_on,
    kinds::{ADD_ON, PLAIN_WORKS, REPLICA_SET},
    replica_set::revision_of,
    report::Reported,
};
use crate::{
    api::{json::Json, object::Object},
    engine::Application,
    hubs::works::{Revision, Work},
    report::Pool,
};

pub const REPLICA_SET_LABEL: &str = "work.open-cluster-management.io/manifestworkreplicaset";
pub const ADD_ON_LABEL: &str = "open-cluster-management.io/addon-name";
const HOSTED_ADD_ON_LABEL: &str = "open-cluster-management.io/addon-namespace";

/// `None` for a work that is no part of a running application, such as an add-on's removal hook.
pub fn read(object: &Object, pool: &mut Pool) -> Option<Work> {
    let metadata = &object.metadata;
    let labels = object.metadata.label_map();
    let spec = object.spec.value();
    let status = object.status.value();
    let set = labels.get(REPLICA_SET_LABEL).and_then(|set| set.split_once('.'));
    let (owner, revision) = match (set, labels.get(ADD_ON_LABEL)) {
        (_, Some(add_on)) if metadata.name.starts_with(&format!("addon-{add_on}-pre-delete")) => return None,
        (Some((namespace, name)), _) => (Application::new(REPLICA_SET, namespace, name), revision_of(&spec)),
        (None, Some(add_on)) => (Application::new(ADD_ON, "", add_on), add_on::configuration_of(object)),
        (None, None) if metadata.is_deleting() => return None,
        (None, None) => (Application::new(PLAIN_WORKS, "", &metadata.name), Revision::Unknown),
    };

    let reported = Reported {
        manifests: Some(spec["workload"]["manifests"].items()),
        configs: spec["manifestConfigs"].items(),
        status: &status,
        entries: status["resourceStatus"]["manifests"].items(),
        generation: Some(metadata.generation),
        stamp: None,
    };
    let report = reported.report(pool);
    let hosted = labels.get(HOSTED_ADD_ON_LABEL).filter(|cluster| **cluster != metadata.namespace);
    Some(Work {
        owner: Some(owner),
        revision,
        host: hosted.map(|_| metadata.namespace.as_ref().into()),
        ..Work::of(object, hosted.map_or(&metadata.namespace, String::as_str), report)
    })
}
