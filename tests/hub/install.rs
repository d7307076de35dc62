//! What `deploy/` and `crds/` ship.

use std::{collections::BTreeMap, process::Command};

use testbed::programs;

use crate::support::*;

fn by_kind_and_name(command: &mut Command) -> BTreeMap<String, Value> {
    let (code, yaml, error) = outcome(command.output().unwrap());
    assert_eq!(code, 0, "{error}");
    let objects: Vec<Value> = serde_saphyr::from_str_multiple(&yaml).unwrap();
    objects.into_iter().map(|object| (format!("{} {}", object["kind"], object["metadata"]["name"]), object)).collect()
}

#[test]
fn the_chart_equals_the_kustomize_base() {
    let Some(helm) = programs::optional("helm", "kubernetes-helm>=4") else { return };
    let mut base =
        by_kind_and_name(Command::new(programs::required("kubectl")).args(["kustomize", &in_repository("deploy")]));
    base.retain(|_, object| object["kind"] != "Namespace");
    let chart = by_kind_and_name(Command::new(helm).args([
        "template",
        "statusfold",
        &in_repository("deploy/chart"),
        "--namespace=statusfold",
    ]));
    assert_eq!(chart, base);
    let image = &base[r#""Deployment" "statusfold""#]["spec"]["template"]["spec"]["containers"][0]["image"];
    assert_eq!(image, concat!("statusfold:", env!("CARGO_PKG_VERSION")));
}

/// The chart's objects under these `--set` values.
fn chart_with(values: &str) -> Option<BTreeMap<String, Value>> {
    let mut helm = Command::new(programs::optional("helm", "kubernetes-helm>=4")?);
    helm.args(["template", "statusfold", &in_repository("deploy/chart"), "--namespace=statusfold", "--set", values]);
    Some(by_kind_and_name(&mut helm))
}

/// As "KIND NAMESPACE" of each role that grants the verb on the resource.
fn roles_granting(chart: &BTreeMap<String, Value>, verb: &str, resource: &str) -> Vec<String> {
    let grants = |rule: &Value| {
        items(&rule["verbs"]).contains(&json!(verb)) && items(&rule["resources"]).contains(&json!(resource))
    };
    let roles = chart.values().filter(|role| items(&role["rules"]).iter().any(grants));
    roles.map(|role| format!("{} {}", text(&role["kind"]), text(&role["metadata"]["namespace"]))).collect()
}

#[test]
fn the_chart_grants_only_what_the_named_hubs_need() {
    let Some(clusternet) = chart_with("hubs={clusternet}") else { return };
    assert_eq!(roles_granting(&clusternet, "patch", "manifests"), ["Role clusternet-reserved"]);
    assert_eq!(roles_granting(&clusternet, "watch", "works"), [""; 0]);

    let karmada = chart_with("hubs={karmada},controller.create=false").unwrap();
    assert_eq!(roles_granting(&karmada, "watch", "resourcebindings"), ["ClusterRole "]);
    assert_eq!(roles_granting(&karmada, "watch", "descriptions"), [""; 0]);
    assert!(karmada.values().all(|object| object["kind"] != "Deployment"));

    let host = chart_with("rbac.create=false,kubeconfigSecret=karmada").unwrap();
    assert!(host.values().all(|object| object["rules"].is_null()));
    assert!(host[r#""Deployment" "statusfold""#].to_string().contains(r#""secretName":"karmada""#));
}

#[test]
fn an_unquoted_off_which_yaml_reads_as_false_turns_workload_statuses_off() {
    let Some(chart) = chart_with("workloadStatus=false") else { return };
    assert!(chart[r#""Deployment" "statusfold""#].to_string().contains("--workload-status=off"));
    assert_eq!(roles_granting(&chart, "patch", "manifests"), [""; 0]);
}

#[test]
fn the_admission_policy_refuses_to_stage_an_override_and_the_chart_then_writes_every_workload() {
    let hub = extended_hub();
    let rule = |name: &str, policy: &str| localization("default", name, policy, &config_map("1"), config_map("2"));
    let earlier = path_of(&hub.create(&rule("earlier", "ApplyLater")));

    hub.kubectl(&["apply", "-f", &in_repository("deploy/refuse-staging/policy.yaml")]);

    let collection = format!("{}?dryRun=All", earlier.trim_end_matches("/earlier"));
    until(422, || hub.call("POST", &collection, &rule("staged", "ApplyLater")).0);
    hub.create(&rule("now", "ApplyNow"));
    hub.patch(&earlier, json!({"metadata": {"labels": {"found": "Base"}}}));

    let Some(chart) = chart_with("refuseStaging=true") else { return };
    let policy = r#""ValidatingAdmissionPolicy" "statusfold-refuse-staging""#;
    let plain = by_kind_and_name(Command::new("cat").arg(in_repository("deploy/refuse-staging/policy.yaml")));
    assert_eq!(chart[policy]["spec"], plain[policy]["spec"]);
    assert!(chart[r#""Deployment" "statusfold""#].to_string().contains("--workload-status=safe"));
}

#[test]
fn the_kustomize_patch_extends_the_stock_crd_as_crds_install_does() {
    let hub = Hub::start();
    hub.kubectl(&["apply", "-f", &in_repository("crds")]);
    let patch = in_repository("crds/extension/subscriptions.patch.yaml");
    hub.kubectl(&["patch", "crd", "subscriptions.apps.clusternet.io", "--type=json", "--patch-file", &patch]);

    let (code, said, _) = statusfold(&hub, "crds install");
    assert!(code == 0 && said.lines().all(|line| line.ends_with("unchanged")), "{said}");
}

#[test]
fn it_runs_restricted_with_only_the_shipped_permissions_and_doctor_sees_one_go() {
    let hub = extended_hub();
    let (code, _, warnings) =
        outcome(hub.run(programs::required("kubectl"), &["apply", "-k", &in_repository("deploy")]));
    assert_eq!((code, warnings.as_str()), (0, ""), "Pod Security has nothing to warn of");
    let token = hub.kubectl(&["create", "token", "statusfold", "-n", "statusfold"]);
    let fleet = shop(&hub, &["a"]);
    let controller = Controller::start(
        STATUSFOLD,
        &hub.kubeconfig(token.trim()),
        &["--leader-elect", "--leader-election-namespace=statusfold"],
    );
    until("Ready 1/1", || state(&hub, SHOP));
    fleet.afflict("a", Trouble::Refuses("quota"));
    until(true, || source_status(&hub, &deployment("", 0)).is_object() && hub.writes("events") > 0);
    assert_eq!(statusfold(&hub, "doctor").1, "No problem found.\n");
    hub.kubectl(&["apply", "-f", &in_repository("examples/rollups")]);
    until(true, || {
        hub.items("/apis/statusfold.io/v1alpha1/statusrollups")
            .iter()
            .all(|rollup| rollup["status"]["observedGeneration"] == 1)
    });

    assert_eq!(hub.requests().iter().find(|(_, _, code)| *code == 403), None);
    until(1.0, || controller.metric("clusters", &["name=\"shop\"", "Degraded"]));
    let alerts = std::fs::read_to_string(in_repository("deploy/prometheus/alerts.yaml")).unwrap();
    let metrics = controller.metrics();
    let is_in_name = |c: char| c.is_ascii_lowercase() || c == '_';
    // The event driver's gauge exists only with a driver.
    for name in alerts
        .split(|c| !is_in_name(c))
        .filter(|word| word.starts_with("statusfold_") && !word.ends_with("source_connected"))
    {
        assert!(metrics.contains(name), "an alert uses {name}, which is not exported");
    }
    hub.delete("/apis/rbac.authorization.k8s.io/v1/namespaces/statusfold/rolebindings/statusfold");
    until(true, || statusfold(&hub, "doctor").1.contains("update leases"));
}

#[test]
fn doctor_asks_for_no_right_to_write_workload_statuses_that_are_turned_off() {
    let hub = extended_hub();
    hub.kubectl(&["apply", "-k", &in_repository("deploy")]);
    hub.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/statusfold");
    let misses_the_right = || statusfold(&hub, "doctor").1.split_whitespace().any(|word| word == "patch");
    until(true, misses_the_right);

    for arguments in [json!(["run", "--workload-status=off"]), json!(["run", "--workload-status", "off"])] {
        let patch = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": arguments}]);
        hub.patch("/apis/apps/v1/namespaces/statusfold/deployments/statusfold", patch);

        assert!(!misses_the_right(), "{arguments}");
    }
}

#[test]
fn shards_see_only_their_own_namespaces_and_hold_a_lease_each() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["a"]);
    fleet.apply(&config_map("1"));
    let other = path_of(
        &hub.create(&merged(subscription("settings", &[config_map("1")]), json!({"metadata": {"namespace": "blue"}}))),
    );

    let _default = controller(&hub, &["--leader-elect", "--watch-namespaces=default"]);
    until("Ready 1/1", || state(&hub, SHOP));
    assert_eq!(state(&hub, &other), "unseen");
    let _blue = controller(&hub, &["--leader-elect", "--watch-namespaces=green,blue"]);
    until("Ready 1/1", || state(&hub, &other));

    let leases: Vec<Value> = hub
        .items("/apis/coordination.k8s.io/v1/namespaces/default/leases")
        .iter()
        .map(|lease| lease["metadata"]["name"].clone())
        .collect();
    assert_eq!(leases, ["statusfold-blue.green", "statusfold-default"]);
}

#[test]
fn install_replaces_an_old_enum_and_validation_of_our_own_crds_and_keeps_their_objects() {
    let hub = extended_hub();
    let definition = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/statusrollups.statusfold.io";
    let current = hub.get(definition)["spec"].clone();
    let spec = hub.create(&rollup("OCM"))["spec"].clone();
    let schema = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    let older = json!([
        {"op": "replace", "path": format!("{schema}/properties/source/enum"), "value": ["OCM"]},
        {"op": "replace", "path": format!("{schema}/x-kubernetes-validations"), "value": [{"rule": "has(self.selector)"}]},
    ]);
    hub.patch(definition, older);
    assert!(statusfold(&hub, "doctor").1.contains("statusrollups.statusfold.io is missing or out of date"));

    assert_eq!(statusfold(&hub, "crds install").0, 0);

    assert_eq!((&hub.get(definition)["spec"], &hub.get(ROLLUP)["spec"]), (&current, &spec));
}

#[test]
fn the_chart_and_the_manifests_have_the_crates_version() {
    let read =
        |path: &str| serde_saphyr::from_str::<Value>(&std::fs::read_to_string(in_repository(path)).unwrap()).unwrap();
    let chart = read("deploy/chart/Chart.yaml");
    let kustomization = read("deploy/kustomization.yaml");
    for version in [&chart["version"], &chart["appVersion"], &kustomization["images"][0]["newTag"]] {
        assert_eq!(version, env!("CARGO_PKG_VERSION"));
    }
}
