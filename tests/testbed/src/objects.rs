//! Objects as Kubernetes, Clusternet and the other hubs write them. Workloads live in the namespace `shop`.

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

/// Clusternet's API for applications.
pub const APPS: &str = "apps.clusternet.io/v1alpha1";
/// A time long past.
pub const THEN: &str = "2026-01-01T00:00:00Z";

/// The string at a place that must hold one, or `""`.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The elements of an array, or none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `base` with a JSON merge patch applied.
pub fn merged(mut base: Value, patch: Value) -> Value {
    let Value::Object(changes) = patch else { return patch };
    let mut members = base.as_object_mut().map(std::mem::take).unwrap_or_default();
    for (key, change) in changes {
        let old = members.remove(&key).unwrap_or_default();
        if !change.is_null() {
            members.insert(key, merged(old, change));
        }
    }
    members.into()
}

/// An object's URL path.
pub fn path_of(object: &Value) -> String {
    let api = text(&object["apiVersion"]);
    let kind = text(&object["kind"]).to_lowercase();
    let metadata = &object["metadata"];
    let namespace =
        metadata["namespace"].as_str().map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
    let root = if api == "v1" { "api" } else { "apis" };
    let ending = if kind.ends_with('s') { "es" } else { "s" };
    format!("/{root}/{api}{namespace}/{kind}{ending}/{}", text(&metadata["name"]))
}

/// Any object. An empty namespace makes it cluster-scoped.
pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str, rest: Value) -> Value {
    let metadata = json!({"name": name, "namespace": (!namespace.is_empty()).then_some(namespace)});
    merged(merged(json!({"apiVersion": api_version, "kind": kind}), json!({"metadata": metadata})), rest)
}

/// A condition with a fixed time.
pub fn condition(name: &str, status: &str, reason: &str) -> Value {
    json!({"type": name, "status": status, "reason": reason, "message": "", "lastTransitionTime": THEN})
}

/// A pod template with one container.
pub fn pods(image: &str) -> Value {
    json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "main", "image": image}]}})
}

/// The Deployment `shop/web`.
pub fn deployment(image: &str, replicas: i64) -> Value {
    object(
        "apps/v1",
        "Deployment",
        "shop",
        "web",
        json!({"spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": pods(image)}}),
    )
}

/// The ConfigMap `shop/settings`.
pub fn config_map(value: &str) -> Value {
    object("v1", "ConfigMap", "shop", "settings", json!({"data": {"value": value}}))
}

/// A Deployment's status with every replica updated. As in Kubernetes, zeros are left out.
pub fn rollout(ready: i64, of: i64, generation: i64) -> Value {
    let [some_ready, all, unavailable] = [ready, of, of - ready].map(|count| (count > 0).then_some(count));
    let conditions = match ready == of {
        true => [
            condition("Available", "True", "MinimumReplicasAvailable"),
            condition("Progressing", "True", "NewReplicaSetAvailable"),
        ],
        false => [
            condition("Available", "False", "MinimumReplicasUnavailable"),
            condition("Progressing", "True", "ReplicaSetUpdated"),
        ],
    };
    let counts = json!({"replicas": all, "updatedReplicas": all, "readyReplicas": some_ready, "availableReplicas": some_ready, "unavailableReplicas": unavailable});
    merged(json!({"observedGeneration": generation, "conditions": conditions}), counts)
}

/// The status of a Deployment that has passed its progress deadline.
pub fn stuck(of: i64, generation: i64) -> Value {
    let mut status = rollout(0, of, generation);
    status["conditions"][1] = condition("Progressing", "False", "ProgressDeadlineExceeded");
    status
}

/// How a Subscription names an object.
pub fn feed(object: &Value) -> Value {
    let metadata = &object["metadata"];
    let head = json!({"apiVersion": object["apiVersion"], "kind": object["kind"]});
    merged(head, json!({"namespace": metadata["namespace"], "name": metadata["name"]}))
}

/// A Subscription in `default` for these objects on every cluster.
pub fn subscription(name: &str, objects: &[Value]) -> Value {
    let spec = json!({"subscribers": [{"clusterAffinity": {}}], "feeds": objects.iter().map(feed).collect::<Vec<_>>()});
    let metadata = json!({"annotations": {"statusfold.io/workload-status": "true"}});
    object(APPS, "Subscription", "default", name, json!({"metadata": metadata, "spec": spec}))
}

/// What the scheduler writes. Each cluster has a namespace of its own name.
pub fn binding(clusters: &[impl AsRef<str>], spec_hash: i64) -> Value {
    let bound: Vec<String> = clusters.iter().map(|cluster| format!("{0}/{0}", cluster.as_ref())).collect();
    json!({"bindingClusters": bound, "desiredReleases": bound.len(), "specHash": spec_hash})
}

/// What the shadow API stores for an object.
pub fn manifest(template: &Value) -> Value {
    let api_version = text(&template["apiVersion"]);
    let metadata = &template["metadata"];
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = text(&template["kind"]);
    let namespace = text(&metadata["namespace"]);
    let name = text(&metadata["name"]);
    let config = [("group", group), ("version", version), ("kind", kind), ("namespace", namespace), ("name", name)];
    let labels: Value =
        config.iter().map(|(key, value)| (format!("apps.clusternet.io/config.{key}"), *value)).collect();
    let name = format!("{}s.{namespace}.{name}", kind.to_lowercase()).replace("..", ".");
    let mut manifest = object(APPS, "Manifest", "clusternet-reserved", &name, json!({"metadata": {"labels": labels}}));
    manifest["template"] = template.clone();
    manifest
}

/// A live ManagedCluster.
pub fn cluster(name: &str, heartbeat: Timestamp, period_seconds: i64) -> Value {
    let id = format!(
        "00000000-0000-4000-8000-{:012x}",
        name.bytes().fold(0u64, |hash, byte| (hash * 131 + u64::from(byte)) % (1 << 48))
    );
    let status = json!({
        "heartbeatFrequencySeconds": period_seconds,
        "lastObservedTime": heartbeat.strftime("%FT%TZ").to_string(),
        "conditions": [condition("Ready", "True", "ManagedClusterReady")],
    });
    object(
        "clusters.clusternet.io/v1beta1",
        "ManagedCluster",
        name,
        name,
        json!({"spec": {"clusterId": id, "syncMode": "Pull"}, "status": status}),
    )
}

/// What the deployer writes for one cluster.
pub fn description(subscription: &Value, cluster: &str, objects: &[Value]) -> Value {
    let metadata = &subscription["metadata"];
    let labels = json!({"apps.clusternet.io/subs.uid": metadata["uid"], "apps.clusternet.io/subs.namespace": metadata["namespace"]});
    let raw: Vec<String> = objects.iter().map(|object| STANDARD.encode(object.to_string())).collect();
    let rest = json!({"metadata": {"labels": labels}, "spec": {"deployer": "Generic", "raw": raw}});
    object(APPS, "Description", cluster, &format!("{}-generic", text(&metadata["name"])), rest)
}

/// What an agent writes on a Description: one status per object, null for a kind that has none.
pub fn report(objects: &[Value], statuses: &[Value]) -> Value {
    let entries =
        objects.iter().zip(statuses).map(|(object, status)| merged(feed(object), json!({"observedStatus": status})));
    json!({"phase": "Success", "manifestStatuses": entries.collect::<Vec<_>>()})
}

/// A user's override of one object in one cluster, as a merge patch.
pub fn localization(cluster: &str, name: &str, policy: &str, target: &Value, patch: Value) -> Value {
    let overrides = json!([{"name": name, "type": "MergePatch", "value": patch.to_string()}]);
    object(
        APPS,
        "Localization",
        cluster,
        name,
        json!({"spec": {"overridePolicy": policy, "feed": feed(target), "overrides": overrides}}),
    )
}

/// The StatusRollup `shop`, over works labelled `app=shop`.
pub fn rollup(source: &str) -> Value {
    object(
        "statusfold.io/v1alpha1",
        "StatusRollup",
        "",
        "shop",
        json!({"spec": {"source": source, "selector": {"matchLabels": {"app": "shop"}}}}),
    )
}

/// How a work's status names its first manifest.
pub fn identifier(manifest: &Value) -> Value {
    let api_version = text(&manifest["apiVersion"]);
    let resource = format!("{}s", text(&manifest["kind"]).to_lowercase());
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    merged(
        feed(manifest),
        json!({"apiVersion": null, "ordinal": 0, "group": group, "version": version, "resource": resource}),
    )
}

/// The conditions and entries of a current OCM work whose feedback is the whole status.
pub fn ocm_status(manifest: &Value, status: &Value, generation: i64) -> (Value, Value) {
    let current = ["Applied", "Available"]
        .map(|name| merged(condition(name, "True", name), json!({"observedGeneration": generation})));
    let conditions =
        [current[0].clone(), current[1].clone(), condition("StatusFeedbackSynced", "True", "StatusFeedbackSynced")];
    let values = json!([{"name": "status", "fieldValue": {"type": "JsonRaw", "jsonRaw": status.to_string()}}]);
    (
        json!(current),
        json!([{"resourceMeta": identifier(manifest), "conditions": conditions, "statusFeedback": {"values": values}}]),
    )
}

/// A current work with one manifest and its status, and its live cluster, as `source` writes them.
pub fn work_and_cluster(source: &str, cluster: &str, manifest: &Value, status: &Value) -> [Value; 2] {
    let base = json!({"metadata": {"generation": 1, "labels": {"app": "shop"}}, "spec": {"workload": {"manifests": [manifest]}}});
    let ready = |name: &str| json!({"spec": {}, "status": {"conditions": [condition(name, "True", name)]}});
    let applied = merged(condition("Applied", "True", "Applied"), json!({"observedGeneration": 1}));
    match source {
        "OCM" => {
            let (conditions, entries) = ocm_status(manifest, status, 1);
            let rest = json!({"status": {"conditions": conditions, "resourceStatus": {"manifests": entries}}});
            [
                object("work.open-cluster-management.io/v1", "ManifestWork", cluster, "shop", merged(base, rest)),
                object(
                    "cluster.open-cluster-management.io/v1",
                    "ManagedCluster",
                    "",
                    cluster,
                    ready("ManagedClusterConditionAvailable"),
                ),
            ]
        }
        "KubeFleet" => {
            let conditions = [condition("Applied", "True", "Applied"), condition("Available", "True", "Available")];
            let entry = json!({"identifier": identifier(manifest), "conditions": conditions, "backReportedStatus": {"observedStatus": {"status": status}}});
            let rest = json!({"spec": {"reportBackStrategy": {"type": "Mirror"}}, "status": {"conditions": [applied], "manifestConditions": [entry]}});
            let conditions = ["Joined", "Healthy"].map(|name| condition(name, "True", name));
            let agent = json!({"type": "MemberAgent", "lastReceivedHeartbeat": Timestamp::now().to_string(), "conditions": conditions});
            [
                object(
                    "placement.kubernetes-fleet.io/v1beta1",
                    "Work",
                    &format!("fleet-member-{cluster}"),
                    "shop",
                    merged(base, rest),
                ),
                object(
                    "cluster.kubernetes-fleet.io/v1beta1",
                    "MemberCluster",
                    "",
                    cluster,
                    json!({"status": {"agentStatus": [agent]}}),
                ),
            ]
        }
        _ => {
            let entry = json!({"identifier": identifier(manifest), "health": "Healthy", "status": status});
            let rest = json!({"metadata": {"labels": {"resourcebinding.karmada.io/permanent-id": "1"}}, "status": {"conditions": [applied], "manifestStatuses": [entry]}});
            [
                object(
                    "work.karmada.io/v1alpha1",
                    "Work",
                    &format!("karmada-es-{cluster}"),
                    "shop",
                    merged(base, rest),
                ),
                object("cluster.karmada.io/v1alpha1", "Cluster", "", cluster, ready("Ready")),
            ]
        }
    }
}

/// An agent's status event for the work `name`, in structured form. A null status makes it a deletion.
pub fn status_event(cluster: &str, name: &str, sequence: i64, status: &Value) -> Value {
    let (conditions, entries) =
        ocm_status(&merged(deployment("web:1", 3), json!({"metadata": {"name": name}})), status, 1);
    let deleted = json!({"conditions": [condition("Deleted", "True", "ManifestsDeleted")]});
    json!({
        "specversion": "1.0", "id": format!("{cluster}-{sequence}"), "source": format!("{cluster}-agent"),
        "type": "io.open-cluster-management.works.v1alpha1.manifestbundles.status.update_request",
        "clustername": cluster, "originalsource": "retail", "resourceid": format!("{cluster}-{name}"),
        "resourceversion": 1, "sequenceid": (2_028_413_839_078_330_368 + sequence).to_string(),
        "metadata": json!({"name": name, "labels": {"app": "shop"}}).to_string(),
        "data": if status.is_null() { deleted } else { json!({"conditions": conditions, "resourceStatus": entries}) },
    })
}

/// A Deployment of about 2 KB, as real ones are.
pub fn realistic_deployment(name: &str, replicas: i64) -> Value {
    let mut object =
        merged(deployment("registry.example/shop/web:1.4.2", replicas), json!({"metadata": {"name": name}}));
    let variables =
        (0..32).map(|number| json!({"name": format!("SETTING_{number}"), "value": format!("{name}-value-{number}")}));
    object["spec"]["template"]["spec"]["containers"][0]["env"] = variables.collect();
    object
}

/// The object with a revision's stamp.
pub fn stamped(object: Value, revision: &str) -> Value {
    merged(object, json!({"metadata": {"annotations": {"statusfold.io/revision": revision}}}))
}

/// The StatusGate of an application's name and namespace, which asks for `revision`.
pub fn gate(application: &Value, revision: &str) -> Value {
    let metadata = &application["metadata"];
    let spec = json!({"targetRef": {"kind": application["kind"], "name": metadata["name"]}, "revision": revision});
    object(
        "statusfold.io/v1alpha1",
        "StatusGate",
        text(&metadata["namespace"]),
        text(&metadata["name"]),
        json!({"spec": spec}),
    )
}
