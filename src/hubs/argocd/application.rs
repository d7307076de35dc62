//! An Application, as the work of one cluster.

use serde_json::Value;

use super::{checks::needs_no_custom_check, kinds, status::Signs, values::values_of};
use crate::{
    api::{
        Reason, Text,
        json::Json,
        object::Object,
        status::{Health, ResourceId},
    },
    engine::Application,
    hubs::works::{Entry, Work, id_in},
    report::{Comparison, Kind, Outcome, Pool, Reading, Report, Sent, printable, revision_text, stamp_in},
};

/// Of one Application, no more are read in its member.
const MAX_WORKLOADS: usize = 20;
const MAX_IMAGES: usize = 8;

pub fn read(object: &Object, pool: &mut Pool) -> Work {
    let metadata = &object.metadata;
    let spec = object.spec.value();
    let status = object.status.value();
    let annotations = metadata.annotations.value();
    let owner = match metadata.owner_references.value().items().iter().find(|owner| is_a_set(owner)) {
        Some(set) => Application::new(kinds::SET, &metadata.namespace, set["name"].text()),
        None => Application::new(kinds::APPLICATION, &metadata.namespace, &metadata.name),
    };
    let signs = Signs {
        spec: &spec,
        status: &status,
        is_deleting: metadata.is_deleting(),
        has_operation: !object.operation.json().is_empty(),
    };
    let uncompared = signs.before_comparison();
    let sync = &status["sync"];
    let commits =
        sync["revisions"].items().iter().chain([&sync["revision"]]).filter_map(|commit| revision_text(commit.text()));
    // Under an error, the revision only repeats what the spec asks for.
    let commits: Box<[Text]> = commits.filter(|_| uncompared.is_none()).collect();
    let mut verdict = uncompared.unwrap_or_else(|| signs.after_comparison());
    // Until it is synced, the pods in the member are those of the commit before.
    let is_synced = matches!(verdict.reason, Reason::None | Reason::StatusNotReady | Reason::StatusFailed)
        && sync["status"] == "Synced";
    if !verdict.is_healthy() && owner.is(kinds::SET) {
        verdict = verdict.after(&metadata.name);
    }

    let resources = || status["resources"].items().iter().filter(|resource| resource["hook"] != true);
    let is_unchecked = |id: &ResourceId| Kind::of(id) == Kind::Custom && !needs_no_custom_check(id);
    let unchecked: Box<[ResourceId]> =
        resources().filter(|resource| resource["health"].is_null()).map(id_in).filter(is_unchecked).collect();
    let runs_pods = |id: &ResourceId| {
        Kind::of(id).is_replicated() || matches!(Kind::of(id), Kind::DaemonSet | Kind::Job | Kind::Pod)
    };
    let workloads = resources().map(id_in).filter(|id| is_synced && runs_pods(id)).take(MAX_WORKLOADS).collect();
    let images =
        status["summary"]["images"].items().iter().take(MAX_IMAGES).map(|image| printable(image.text(), 256).into());
    let id = owner.id();
    let comparison = Comparison { commits, unchecked, workloads };
    let sent = pool.share(Sent::compared(id, &metadata.name, stamp_in(&annotations), images.collect(), comparison));

    let outcome = match verdict.health {
        Health::Healthy => Outcome::Applied,
        // `Failed` goes before the set's reasons to wait, which must not hide a dead member.
        Health::Unknown if verdict.reason == Reason::ClusterNotReady => Outcome::Failed(verdict.clone().into()),
        _ if verdict.reason == Reason::Terminating => Outcome::Pending(verdict.clone().into()),
        _ => Outcome::Limited(verdict.clone().into()),
    };
    let resource = Entry::new(outcome, Reading::Withheld(verdict)).into_resource(sent, pool);
    let destination = &spec["destination"];
    let cluster = destination["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(destination["server"].text());
    let work = Work::of(object, &printable(cluster.trim_end_matches('/'), 253), Report::default());
    // Each status raises the generation, so that and the write times say nothing about the spec.
    let report = Report {
        identity: work.report.identity,
        reported_at: status["reconciledAt"].time(),
        resources: [resource].into(),
        ..Report::default()
    };
    Work { owner: Some(owner), report, values: values_of(&spec, &annotations).into(), is_deleting: false, ..work }
}

fn is_a_set(owner: &Value) -> bool {
    owner["kind"] == kinds::SET.kind
        && owner["apiVersion"].text().starts_with("argoproj.io/")
        && owner["controller"] == true
}
