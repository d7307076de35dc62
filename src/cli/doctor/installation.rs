//! What `doctor` checks of statusfold's own installation: the CRDs, the controller's permissions and its Lease.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::Deployment,
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
    coordination::v1::Lease,
};
use kube::api::PostParams;

use crate::{
    api::{HubError, crds},
    cli::{crds::live_crd, output},
    engine::Engine,
    hubs::{
        Finding, HubKind, KindSpec, Role,
        clusternet::{self, kinds},
    },
    runtime::{
        client::{CALL_TIMEOUT, Client},
        leader::holder_of,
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
pub async fn permissions(client: &Client, engine: &Engine) -> Result<Vec<Finding>, HubError> {
    let mut found = Vec::new();
    for deployment in client.list_ours::<Deployment>().await? {
        let home = deployment.metadata.namespace.unwrap_or_default();
        let pod = deployment.spec.and_then(|spec| spec.template.spec).unwrap_or_default();
        let user = format!("system:serviceaccount:{home}:{}", pod.service_account_name.as_deref().unwrap_or("default"));
        let mut arguments = pod.containers.iter().flat_map(|container| container.args.iter().flatten());
        let writes_workloads = !arguments.any(|argument| argument == "--workload-status=off");
        let mut denied = Vec::new();
        for need in needs(engine, &home, writes_workloads) {
            if !is_allowed(client, &user, &home, &need).await? {
                let [verb, resource, subresource] =
                    [need.verb, need.resource, need.subresource].map(Option::unwrap_or_default);
                denied.push(format!("{verb} {resource}/{subresource}").trim_end_matches('/').to_owned());
            }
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

fn needs(engine: &Engine, home: &str, writes_workloads: bool) -> Vec<ResourceAttributes> {
    let need = |verb: &str, group: &str, resource: &str, namespace: &str| ResourceAttributes {
        verb: Some(verb.to_owned()),
        group: Some(group.to_owned()),
        resource: Some(resource.to_owned()),
        namespace: Some(namespace.to_owned()),
        ..ResourceAttributes::default()
    };
    let on_kind = |verb: &str, kind: HubKind| {
        let namespace = if kind == kinds::MANIFESTS { &engine.config().scope.reserved_namespace } else { "" };
        need(verb, kind.names.group, kind.names.plural, namespace)
    };
    let sources: BTreeSet<_> = engine.index().rollups.values().map(|rollup| rollup.selection.source).collect();
    let mut needs = Vec::new();
    for kind in KindSpec::all().filter(|kind| kind.source().is_none_or(|source| sources.contains(&source))) {
        needs.extend([on_kind("list", kind), on_kind("watch", kind)]);
        match kind.role {
            Role::Subject => {
                needs.push(ResourceAttributes { subresource: Some("status".into()), ..on_kind("update", kind) })
            }
            Role::Workload if writes_workloads => needs.push(on_kind("patch", kind)),
            Role::Workload | Role::Report | Role::Cluster | Role::Intent => {}
        }
    }
    needs.push(need("create", "events.k8s.io", "events", ""));
    needs.extend(["get", "create", "update"].map(|verb| need(verb, "coordination.k8s.io", "leases", home)));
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
    let (reviews, review) = (client.all(), SubjectAccessReview { spec, ..SubjectAccessReview::default() });
    let answer = client.typed(CALL_TIMEOUT, reviews.create(&PostParams::default(), &review)).await?;
    Ok(answer.status.is_some_and(|status| status.allowed))
}

/// By twice the Lease's duration, since this clock is not the leader's.
pub fn is_held(lease: &Lease) -> bool {
    let renewed = lease.spec.as_ref().and_then(|spec| spec.renew_time.as_ref());
    let is_recent =
        renewed.is_some_and(|renewed| Timestamp::now().duration_since(renewed.0) < SignedDuration::from_secs(30));
    is_recent && !holder_of(lease).is_empty()
}

pub async fn leadership(client: &Client, engine: &Engine) -> Result<Vec<Finding>, HubError> {
    let leases = client.list_ours::<Lease>().await?;
    if leases.iter().any(is_held) {
        return Ok(Vec::new());
    }
    // A controller that runs without an election leaves no Lease, only statuses.
    let subjects = engine.subjects();
    let is_written = |target| {
        engine.stored(target).is_some_and(|stored| stored.status.observed_generation == Some(stored.generation))
    };
    if leases.is_empty() && !subjects.is_empty() && subjects.iter().all(is_written) {
        output::note(
            "there is no Lease but statuses have been written, so a controller is taken to run with --leader-elect=false",
        );
        return Ok(Vec::new());
    }
    Ok(vec![Finding::new(
        "There is no leader: no controller holds a statusfold Lease, so stored statuses are missing or frozen.",
        "Install the controller with `kubectl apply -k deploy/`, or see why it is down: `kubectl -n statusfold logs deploy/statusfold`.",
    )])
}
