//! `statusfold doctor`.

use clap::Args;
use http::Method;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use self::findings::Finding;
use super::{Failure, HubArgs, ReservedNamespace, crds::CRDS, output, view};
use crate::{
    api::{NAME, crds, json::Json, kinds::HubKind},
    controller::{
        hub::{Call, Hub, HubError},
        leader::LABEL,
        observer::{Observer, Rollups, Scope},
        state::State,
    },
};

mod agents;
mod findings;

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold doctor --context hub")]
pub struct Doctor {
    #[command(flatten)]
    reserved: ReservedNamespace,
}

impl Doctor {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let (hub, reserved) = (hub.connect().await?, self.reserved.reserved_namespace);
        let scope = Scope {
            namespaces: Some(Vec::new()),
            reserved_namespace: reserved.clone(),
            rollups: Rollups::All,
            events: None,
        };
        let mut observer = Observer::new(hub.clone(), scope, State::default());
        observer.settle().await;
        if let Some((_, error)) = observer.start_errors().find(|(_, error)| error.code() != Some(403)) {
            return Err(error.clone().into());
        }
        let unreadable: Vec<String> = observer.start_errors().map(|(kind, _)| kind.to_string()).collect();
        let mut found = Vec::new();
        if !unreadable.is_empty() {
            let problem = format!(
                "Permission is missing to list {}, so checks that need them were skipped.",
                unreadable.join(", ")
            );
            found.push(Finding::new(problem, "Grant get, list and watch on them; deploy/rbac.yaml has the rules."));
        }
        let state = &mut observer.state;
        found.extend(
            optional("the CRDs", definitions(&hub).await)?
                .unwrap_or_else(|| findings::unextended(state).into_iter().collect()),
        );
        found.extend(
            optional("the controller's permissions", permissions(&hub, state, &reserved).await)?.unwrap_or_default(),
        );
        if let Some(leases) = optional("the Leases", hub.items(&labelled("/apis/coordination.k8s.io/v1/leases")).await)?
        {
            found.extend(leadership(&leases, state, Timestamp::now()));
        }
        found.extend(findings::of_state(state, Timestamp::now()));
        let pairs: Vec<(&str, &str)> =
            found.iter().map(|finding| (finding.problem.as_str(), finding.fix.as_str())).collect();
        output::print(&view::findings(&pairs, output::style(None)))?;
        Ok(u8::from(!found.is_empty()))
    }
}

/// The controller itself may not read these, so being refused is no fault of the hub.
fn optional<T>(what: &str, result: Result<T, HubError>) -> Result<Option<T>, HubError> {
    match result {
        Err(error) if error.code() == Some(403) => {
            output::note(&format!("you may not read {what}, so they were not checked"));
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn labelled(collection: &str) -> String {
    format!("{collection}?labelSelector={LABEL}%3D{NAME}")
}

async fn definitions(hub: &Hub) -> Result<Vec<Finding>, HubError> {
    let mut found = Vec::new();
    if hub
        .get(&format!("{CRDS}/{}", HubKind::Subscription))
        .await?
        .is_some_and(|crd| !crds::extension_patch(&crd).is_empty())
    {
        found.push(findings::stock_crd());
    }
    for wanted in crds::ours() {
        let live = hub.get(&format!("{CRDS}/{}", crds::name_of(&wanted))).await?;
        if live.is_none_or(|live| !crds::upgrade_patch(&live, &wanted).is_empty()) {
            found.push(Finding::new(
                format!("The CRD {} is missing or out of date.", crds::name_of(&wanted)),
                "Run `statusfold crds install`.",
            ));
        }
    }
    Ok(found)
}

/// Asks the hub what each installed controller's service account may do.
async fn permissions(hub: &Hub, state: &State, reserved: &str) -> Result<Vec<Finding>, HubError> {
    let mut found = Vec::new();
    for deployment in hub.items(&labelled("/apis/apps/v1/deployments")).await? {
        let (home, pod) = (deployment["metadata"]["namespace"].text(), &deployment["spec"]["template"]["spec"]);
        let user = format!("system:serviceaccount:{home}:{}", pod["serviceAccountName"].as_str().unwrap_or("default"));
        let drivers = state.rollups().flat_map(|(_, rollup)| HubKind::of_source(rollup.selection.source)).copied();
        let read: std::collections::BTreeSet<HubKind> =
            HubKind::all().filter(|kind| kind.source().is_none()).chain(drivers).collect();
        let of_kind = |verb: &str, kind: HubKind, subresource: &str| {
            let namespace = if kind == HubKind::Manifest { reserved } else { "" };
            json!({"verb": verb, "group": kind.names().group, "resource": kind.names().plural, "subresource": subresource, "namespace": namespace})
        };
        let mut needs: Vec<Value> =
            read.into_iter().flat_map(|kind| ["list", "watch"].map(|verb| of_kind(verb, kind, ""))).collect();
        needs.extend(
            [HubKind::Subscription, HubKind::StatusRollup, HubKind::HealthRule]
                .map(|kind| of_kind("update", kind, "status")),
        );
        needs.push(json!({"verb": "create", "group": "events.k8s.io", "resource": "events"}));
        needs.extend(["get", "create", "update"].map(
            |verb| json!({"verb": verb, "group": "coordination.k8s.io", "resource": "leases", "namespace": home}),
        ));
        if !pod["containers"][0]["args"].items().contains(&json!("--workload-status=off")) {
            needs.push(of_kind("patch", HubKind::Manifest, ""));
        }
        let mut denied = Vec::new();
        for need in needs {
            let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{home}")];
            let review = json!({"spec": {"user": user, "groups": groups, "resourceAttributes": need}});
            if hub.json(Call::send(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review)).await?
                ["status"]["allowed"]
                != true
            {
                denied.push(
                    format!("{} {}/{}", need["verb"].text(), need["resource"].text(), need["subresource"].text())
                        .trim_end_matches('/')
                        .to_owned(),
                );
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

fn leadership(leases: &[Value], state: &State, now: Timestamp) -> Option<Finding> {
    // Twice the Lease's duration, since this clock is not the leader's.
    let is_held = |lease: &Value| {
        let is_recent = lease["spec"]["renewTime"]
            .time()
            .is_some_and(|renewed| now.duration_since(renewed) < SignedDuration::from_secs(30));
        is_recent && !lease["spec"]["holderIdentity"].text().is_empty()
    };
    // A controller that runs without an election leaves no Lease, only statuses.
    let targets = state.targets();
    let is_written = |target| {
        state.stored(target).is_some_and(|stored| stored.status.observed_generation == Some(stored.generation))
    };
    let runs_unelected = leases.is_empty() && !targets.is_empty() && targets.iter().all(is_written);
    if runs_unelected {
        output::note(
            "there is no Lease but statuses have been written, so a controller is taken to run with --leader-elect=false",
        );
    }
    (!runs_unelected && !leases.iter().any(is_held)).then(|| {
        let fix = "Install the controller with `kubectl apply -k deploy/`, or see why it is down: `kubectl -n statusfold logs deploy/statusfold`.";
        Finding::new("There is no leader: no controller holds a statusfold Lease, so stored statuses are missing or frozen.", fix)
    })
}
