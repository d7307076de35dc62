//! What `doctor` checks of statusfold's own installation: the CRDs, the controller's permissions and its Lease.

use k8s_openapi::api::{
    apps::v1::Deployment,
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
    coordination::v1::Lease,
};
use kube::api::PostParams;

use crate::{
    api::{HubError, NAME, crds, gate::Source},
    cli::{crds::live_crd, output},
    engine::{Engine, Finding, Hub, HubKind, Role, WatchState},
    fold::name_some,
    hubs::clusternet::{self, kinds},
    report::Kind,
    runtime::{
        client::{CALL_TIMEOUT, Client},
        discovery::permission,
        leader::is_held,
    },
};

pub async fn definitions(client: &Client) -> Result<Vec<Finding>, HubError> {
    let mut found = Vec::new();
    let subscriptions = live_crd(client, &kinds::SUBSCRIPTIONS.to_string()).await?;
    if subscriptions.is_some_and(|crd| !clusternet::crds::extension_patch(&crd).is_empty()) {
        found.push(clusternet::doctor::stock_crd());
    }
    for wanted in crds::ours() {
        let name = crds::name_of(&wanted);
        if live_crd(client, name).await?.is_none_or(|live| !crds::upgrade_patch(&live, &wanted).is_empty()) {
            found.push(Finding::new(
                format!("The CRD {name} is missing or out of date."),
                "Run `statusfold crds install`.",
            ));
        }
    }
    Ok(found)
}

/// Asks the hub what each installed controller's service account may do.
pub async fn permissions(client: &Client, engine: &Engine, reserved: &str) -> Result<Vec<Finding>, HubError> {
    let mut found = Vec::new();
    for deployment in client.list_ours::<Deployment>().await? {
        let home = deployment.metadata.namespace.unwrap_or_default();
        let pod = deployment.spec.and_then(|spec| spec.template.spec).unwrap_or_default();
        let user = format!("system:serviceaccount:{home}:{}", pod.service_account_name.as_deref().unwrap_or("default"));
        let arguments: Vec<&String> =
            pod.containers.iter().flat_map(|container| container.args.iter().flatten()).collect();
        let writes_workloads = !arguments.iter().any(|argument| *argument == "--workload-status=off")
            && !arguments.windows(2).any(|pair| pair == ["--workload-status", "off"]);
        let mut denied = Vec::new();
        for need in needs(engine, &home, reserved, writes_workloads) {
            if !is_allowed(client, &user, &home, &need).await? {
                denied.push(in_words(&need));
            }
        }
        let unseen = unwatchable_templates(client, engine, &user, &home).await?;
        if !unseen.is_empty() {
            let unseen = unseen.join(", ");
            found.push(Finding::new(
                format!("{user} may not watch the templates {unseen}, so a Work that lacks their latest edit goes unseen."),
                "Grant list and watch on them in a ClusterRole with the label statusfold.io/aggregate-to-controller=true.",
            ));
        }
        if !denied.is_empty() {
            found.push(Finding::new(
                format!("Permission is missing: {user} may not {}.", denied.join(", ")),
                "Apply the shipped RBAC again: `kubectl apply -k deploy/`.",
            ));
        }
    }
    Ok(found)
}

/// The custom kinds of templates that the hub serves, and that `user` may not watch.
async fn unwatchable_templates(
    client: &Client,
    engine: &Engine,
    user: &str,
    home: &str,
) -> Result<Vec<String>, HubError> {
    let mut unwatchable = Vec::new();
    for kind in engine.watch_states().templates() {
        let names = kind.names();
        let Some(plural) = client.plural_of(&names).await? else { continue };
        let is_custom = Kind::named(names.group, names.kind) == Kind::Custom;
        if is_custom && !is_allowed(client, user, home, &permission("watch", names.group, &plural, "")).await? {
            unwatchable.push(format!("{plural}.{}", names.group));
        }
    }
    Ok(unwatchable)
}

/// Such as `update statusgates/status`.
fn in_words(need: &ResourceAttributes) -> String {
    let verb = need.verb.as_deref().unwrap_or_default();
    let resource = need.resource.as_deref().unwrap_or_default();
    match need.subresource.as_deref().unwrap_or_default() {
        "" => format!("{verb} {resource}"),
        subresource => format!("{verb} {resource}/{subresource}"),
    }
}

/// What a controller that runs in the namespace `home` must be allowed on this hub.
fn needs(engine: &Engine, home: &str, reserved: &str, writes_workloads: bool) -> Vec<ResourceAttributes> {
    let on_kind = |verb: &str, kind: HubKind| {
        let namespace = if kind.role == Role::Workload { reserved } else { "" };
        permission(verb, kind.names.group, kind.names.plural, namespace)
    };
    let is_in_use =
        |kind: &HubKind| !matches!(engine.watch_states().of(*kind), WatchState::Unwatched | WatchState::NotInstalled);
    let mut needs = Vec::new();
    for kind in engine.hubs().kinds().filter(|kind| is_in_use(kind) && !matches!(kind.role, Role::Settings(_))) {
        needs.extend([on_kind("list", kind), on_kind("watch", kind)]);
        match kind.role {
            Role::Subject => {
                needs.push(ResourceAttributes { subresource: Some("status".into()), ..on_kind("update", kind) })
            }
            Role::Workload if writes_workloads => needs.push(on_kind("patch", kind)),
            Role::Workload
            | Role::Report
            | Role::Cluster
            | Role::Lease
            | Role::Override
            | Role::Intent
            | Role::Template
            | Role::Settings(_)
            | Role::SavedOnly => {}
        }
    }
    let is_present =
        |hub: &&dyn Hub| hub.info().kinds().any(|kind| kind.role == Role::Intent && engine.watch_states().has(kind));
    for names in engine.hubs().iter().filter(is_present).flat_map(|hub| hub.info().templates) {
        needs.extend(["list", "watch"].map(|verb| permission(verb, names.group, names.plural, "")));
    }
    needs.push(permission("create", "events.k8s.io", "events", ""));
    needs.extend(["get", "create", "update"].map(|verb| permission(verb, "coordination.k8s.io", "leases", home)));
    needs
}

async fn is_allowed(client: &Client, user: &str, home: &str, need: &ResourceAttributes) -> Result<bool, HubError> {
    let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{home}")];
    let spec = SubjectAccessReviewSpec {
        user: Some(user.to_owned()),
        groups: Some(groups.map(str::to_owned).into()),
        resource_attributes: Some(need.clone()),
        ..SubjectAccessReviewSpec::default()
    };
    let reviews = client.all();
    let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
    let answer = client.typed(CALL_TIMEOUT, reviews.create(&PostParams::default(), &review)).await?;
    Ok(answer.status.is_some_and(|status| status.allowed))
}

pub async fn leadership(client: &Client, engine: &Engine) -> Result<Vec<Finding>, HubError> {
    let leases = client.list_ours::<Lease>().await?;
    let held: Vec<&Lease> = leases.iter().filter(|lease| is_held(lease)).collect();
    if !held.is_empty() {
        return Ok(twins(&held).into_iter().collect());
    }
    // A controller that runs without an election leaves no Lease, only statuses.
    let mut subjects = engine.subjects();
    subjects.retain(|target| engine.stored(target).is_some());
    let is_written = |target| {
        engine.stored(target).is_some_and(|stored| stored.status.observed_generation == Some(stored.generation))
    };
    if leases.is_empty() && !subjects.is_empty() && subjects.iter().all(is_written) {
        output::note(
            "there is no Lease but statuses have been written, so a controller is taken to run with --leader-elect=false",
        );
        return Ok(Vec::new());
    }
    let fix = if runs_no_pods(engine) {
        "Karmada's API server runs no pods, so install the controller on its host, as docs/operate.md#on-karmada says. \
         Or see there why it is down: `kubectl -n statusfold logs deploy/statusfold`."
    } else {
        "Install the controller with `statusfold crds install` and `kubectl apply -k deploy/`, or see why it is down: `kubectl -n statusfold logs deploy/statusfold`."
    };
    let problem =
        "There is no leader: no controller holds a statusfold Lease, so stored statuses are missing or frozen.";
    Ok(vec![Finding::new(problem, fix)])
}

fn runs_no_pods(engine: &Engine) -> bool {
    let karmada = engine.hubs().iter().find(|hub| hub.info().source == Some(Source::Karmada));
    karmada.is_some_and(|hub| hub.clusters().all().next().is_some())
}

/// A shard's Lease is named after its namespaces, so only different shards may lead side by side.
fn twins(held: &[&Lease]) -> Option<Finding> {
    let mut twins = Vec::new();
    for lease in held {
        let name = lease.metadata.name.as_deref().unwrap_or_default();
        // The Lease that is named after the program is for the whole hub. Every Lease overlaps with itself.
        let overlapping = held.iter().filter(|other| {
            let other_name = other.metadata.name.as_deref().unwrap_or_default();
            other_name == name || other_name == NAME || name == NAME
        });
        if overlapping.count() > 1 {
            twins.push(format!("{}/{name}", lease.metadata.namespace.as_deref().unwrap_or_default()));
        }
    }
    if twins.is_empty() {
        return None;
    }
    Some(Finding::new(
        format!(
            "More than one controller leads, under the Leases {}. They write the same statuses.",
            name_some(&twins)
        ),
        "Stop one, such as a `statusfold run` on a laptop, or give both the same --leader-election-namespace.",
    ))
}
