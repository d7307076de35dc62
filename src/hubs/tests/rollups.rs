//! Selection, denominators and the conditions of a StatusRollup.

use super::*;
use crate::hubs::{
    cloudevents::{Link, Notice, notices_of},
    ocm,
};

fn hub_of(source: &str, clusters: &[&str], work_patch: impl Fn(&str) -> Value) -> MemoryHub {
    let mut hub = MemoryHub::new(rollup(source), Setup::default());
    for name in clusters {
        let [work, cluster] = work_and_cluster(source, name, &deployment("web:1", 3), &rollout(3, 3, 1));
        hub.put(&merged(work, work_patch(name)));
        hub.put(&cluster);
    }
    hub
}

fn ready_reason(hub: &mut MemoryHub) -> String {
    hub.fold().condition(READY).unwrap().reason.to_string()
}

#[test]
fn a_rollup_that_cannot_be_folded_says_why_and_is_not_ready() {
    let mut hub = hub_of("OCM", &["a"], |_| json!({}));
    assert_eq!(ready_reason(&mut hub), "Healthy");
    for (signal, reason) in [
        (Signal::NotInstalled, "SourceMissing"),
        (Signal::Failed(HubError::refused(403, "forbidden")), "SourceUnavailable"),
    ] {
        hub.signal(ocm::kinds::WORKS, signal);
        assert_eq!(ready_reason(&mut hub), reason);
    }
    hub.relist_everything();
    assert_eq!(ready_reason(&mut hub), "Healthy");
    for (spec, reason) in [
        (json!({"selector": null, "workName": "other"}), "NoMatchingWorks"),
        (json!({"selector": {"matchExpressions": [{"key": "a", "operator": "Near"}]}}), "InvalidSelector"),
        (json!({"selector": null, "source": "CloudEvents"}), "SourceMissing"),
    ] {
        hub.patch_subject(json!({"spec": spec}));
        assert_eq!((ready_reason(&mut hub).as_str(), hub.state()), (reason, "Reconciling"));
    }
}

#[test]
fn a_placement_gives_the_clusters_and_its_replica_set_the_template_to_wait_for() {
    let mut hub = hub_of(
        "OCM",
        &["a"],
        |_| json!({"metadata": {"labels": {"work.open-cluster-management.io/manifestworkreplicaset": "retail.shop"}}}),
    );
    let owner = |image| {
        let spec = json!({"placementRefs": [{"name": "edge"}], "manifestWorkTemplate": {"workload": {"manifests": [deployment(image, 3)]}}});
        object(
            "work.open-cluster-management.io/v1alpha1",
            "ManifestWorkReplicaSet",
            "retail",
            "shop",
            json!({"spec": spec}),
        )
    };
    let api = "cluster.open-cluster-management.io/v1beta1";
    hub.put(&object(api, "Placement", "retail", "edge", json!({"status": {"numberOfSelectedClusters": 2}})));
    hub.put(&object(
        api,
        "PlacementDecision",
        "retail",
        "edge-1",
        json!({
"metadata": {"labels": {"cluster.open-cluster-management.io/placement": "edge"}},
"status": {"decisions": [{"clusterName": "a"}, {"clusterName": "b"}]}}),
    ));
    hub.put(&work_and_cluster("OCM", "b", &widget(1), &Value::Null)[1]);
    hub.put(&owner("web:1"));
    hub.wait(3600);
    assert_eq!(hub.fold().summary.as_ref().unwrap().ready, "1/2");
    hub.put(&owner("web:2"));
    assert_eq!(hub.reasons()[0], "AwaitingRollout");
}

#[test]
fn a_hosted_add_on_counts_for_its_own_cluster_and_its_removal_hook_for_none() {
    let labels =
        json!({"open-cluster-management.io/addon-name": "dns", "open-cluster-management.io/addon-namespace": "guest"});
    let mut hub = hub_of(
        "OCM",
        &["host", "guest"],
        |name| json!({"metadata": {"labels": labels, "name": if name == "host" { "addon-dns-deploy-hosting-guest-0" } else { "addon-dns-pre-delete" }}}),
    );
    assert_eq!(
        hub.rows().iter().map(|row| (&*row.cluster_name, row.health)).collect::<Vec<_>>(),
        [("guest", Some(Health::Healthy))]
    );
    hub.delete(&work_and_cluster("OCM", "host", &widget(1), &Value::Null)[1]);
    assert_eq!(hub.reasons(), ["ClusterMissing"]);
}

#[test]
fn a_kubefleet_work_on_an_older_snapshot_waits() {
    let labels = |index: &str, key: &str| json!({"kubernetes-fleet.io/parent-CRP": "shop", format!("kubernetes-fleet.io/{key}"): index});
    let mut hub = hub_of(
        "KubeFleet",
        &["a", "b"],
        |name| json!({"metadata": {"labels": labels(if name == "a" { "9" } else { "10" }, "parent-resource-snapshot-index")}}),
    );
    assert_eq!(hub.reasons(), ["AwaitingRollout", ""]);
    let latest = merged(labels("11", "resource-index"), json!({"kubernetes-fleet.io/is-latest-snapshot": "true"}));
    hub.put(&object(
        "placement.kubernetes-fleet.io/v1beta1",
        "ClusterResourceSnapshot",
        "",
        "shop-11",
        json!({"metadata": {"labels": latest}}),
    ));
    assert_eq!(hub.reasons(), ["AwaitingRollout"; 2]);
}

#[test]
fn a_work_that_one_cluster_lacks_is_awaited_for_30_seconds_and_then_taken_as_meant() {
    let mut hub = hub_of("Karmada", &["a", "b"], |_| json!({}));
    let [work, _] = work_and_cluster("Karmada", "a", &config_map("1"), &Value::Null);
    hub.put(&merged(work, json!({"metadata": {"name": "settings", "creationTimestamp": hub.now}})));
    assert_eq!(hub.reasons(), ["", "NotDelivered"]);
    hub.wait(30);
    assert_eq!((hub.reasons().len(), hub.state()), (1, "Ready"));
}

#[test]
fn a_missing_work_is_awaited_for_good_where_the_rollup_or_its_owner_expects_it() {
    let placed =
        json!({"kubernetes-fleet.io/parent-CRP": "shop", "kubernetes-fleet.io/parent-resource-snapshot-index": "1"});
    for (source, spec, on_all, on_extra) in [
        ("Karmada", json!({"clusters": ["a", "b"]}), json!({}), json!({})),
        ("KubeFleet", json!({}), placed.clone(), placed),
    ] {
        let mut hub = hub_of(source, &["a", "b"], |_| json!({"metadata": {"labels": on_all}}));
        hub.patch_subject(json!({"spec": spec}));
        let extra = |cluster| {
            let [work, _] = work_and_cluster(source, cluster, &config_map("1"), &Value::Null);
            merged(work, json!({"metadata": {"name": "settings", "labels": on_extra, "creationTimestamp": THEN}}))
        };
        hub.put(&extra("a"));
        hub.wait(60);
        assert_eq!(
            (hub.reasons(), hub.state()),
            (vec![String::new(), "NotDelivered".into()], "Reconciling"),
            "{source}"
        );
        hub.put(&extra("b"));
        assert_eq!(hub.state(), "Ready", "{source}");
    }
}

#[test]
fn labels_decide_where_a_work_has_them_and_its_name_elsewhere() {
    let agents_own = "cloudevents.open-cluster-management.io/originalsource";
    let mut hub = hub_of("OCM", &["generated", "other-app", "unlabelled", "other-name"], |cluster| match cluster {
        "generated" => json!({"metadata": {"name": "shop-x7k2p"}}),
        "other-app" => json!({"metadata": {"labels": {"app": "mail"}}}),
        "unlabelled" => json!({"metadata": {"labels": {"app": null, agents_own: "retail"}}}),
        _ => json!({"metadata": {"name": "mail", "labels": null}}),
    });
    let mut selected = |spec: Value| {
        hub.patch_subject(json!({"spec": spec}));
        hub.rows().iter().map(|row| row.cluster_name.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(selected(json!({"workName": "shop"})), ["generated", "unlabelled"]);
    assert_eq!(
        selected(json!({"workName": null, "selector": {"matchLabels": {"app": null, agents_own: "retail"}}})),
        ["unlabelled"]
    );
}

#[test]
fn after_a_restart_known_clusters_wait_until_they_have_answered_even_past_the_row_limit() {
    let mut hub =
        MemoryHub::new(rollup("CloudEvents"), with_settings(Settings { max_details: 1, ..Settings::default() }));
    let hear = |hub: &mut MemoryHub, clusters: &[&str]| {
        let events = clusters.iter().map(|name| status_event(name, "web", 1, &rollout(3, 3, 1)));
        hub.tell(notices_of(events).into_iter().chain([Notice::Link(Link::Up)]));
    };
    hear(&mut hub, &["a", "b"]);
    assert_eq!(hub.state(), "Ready");

    hub.restart();
    hear(&mut hub, &["a"]);
    assert_eq!((hub.reasons(), hub.state()), (vec!["Unverified".to_owned()], "Reconciling"));
    hub.tell([Notice::Answered("b".into())]);
    assert_eq!(hub.fold().summary.as_ref().unwrap().ready, "1/1");
}
