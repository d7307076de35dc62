//! `cargo bench --bench commands [-- HUB APPS CLUSTERS]`: `status` of one application and of all, beside a bare list.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::time::Instant;

use serde_json::{Value, json};
use testbed::{
    Hub, Status,
    load::{Load, in_parallel},
    objects::*,
};

const STATUSFOLD: &str = env!("CARGO_BIN_EXE_statusfold");

/// What ties a work to its application, and the name of the first application.
fn owned_by(source: &str, app: &str) -> (Value, &'static str) {
    match source {
        "OCM" => {
            let labels = json!({"work.open-cluster-management.io/manifestworkreplicaset": format!("shop.{app}")});
            (json!({"labels": labels}), "mwrs/app-0000")
        }
        "KubeFleet" => (json!({"labels": {"kubernetes-fleet.io/parent-CRP": app}}), "crp/app-0000"),
        _ => {
            let binding = format!("{app}-deployment");
            let annotations =
                json!({"resourcebinding.karmada.io/namespace": "shop", "resourcebinding.karmada.io/name": binding});
            let labels = json!({"resourcebinding.karmada.io/permanent-id": app});
            (json!({"labels": labels, "annotations": annotations}), "deployment/app-0000")
        }
    }
}

fn karmada_binding(app: &str, clusters: &[String]) -> Value {
    let spec = json!({
        "resource": feed(&realistic_deployment(app, 3)),
        "clusters": Value::from_iter(clusters.iter().map(|name| json!({"name": name}))),
    });
    let status = json!({"conditions": [condition("Scheduled", "True", "Success")], "schedulerObservedGeneration": 1});
    let rest = json!({"metadata": {"labels": owned_by("Karmada", app).0["labels"]}, "spec": spec, "status": status});
    object("work.karmada.io/v1alpha2", "ResourceBinding", "shop", &format!("{app}-deployment"), rest)
}

fn collection_of(object: &Value) -> String {
    path_of(object).rsplit_once('/').expect("a name").0.to_owned()
}

/// Returns one of the works.
fn seed_works(hub: &Hub, source: &str, apps: usize, clusters: usize) -> Value {
    let names: Vec<String> = (0..clusters).map(|number| format!("edge-{number:04}")).collect();
    let pair = |app: &str, cluster: &str| {
        let [work, member] = work_and_cluster(source, cluster, &realistic_deployment(app, 3), &rollout(3, 3, 1));
        [merged(work, json!({"metadata": merged(owned_by(source, app).0, json!({"name": app}))})), member]
    };
    let post = |object: &Value| hub.send("POST", &collection_of(object), object);
    let [sample, member] = pair("app-0000", &names[0]);
    hub.serve_kind_of(&sample, Status::Inline);
    hub.serve_kind_of(&member, Status::Inline);
    if source == "Karmada" {
        hub.serve_kind_of(&karmada_binding("app-0000", &names), Status::Subresource);
        for app in (0..apps).map(|number| format!("app-{number:04}")) {
            hub.create(&realistic_deployment(&app, 3));
            hub.create(&karmada_binding(&app, &names));
        }
    }
    for name in &names {
        let [work, member] = pair("app-0000", name);
        hub.send("POST", "/api/v1/namespaces", &json!({"metadata": {"name": work["metadata"]["namespace"]}}));
        post(&member);
    }
    in_parallel(apps * clusters, |at| {
        drop(post(&pair(&format!("app-{:04}", at / clusters), &names[at % clusters])[0]))
    });
    sample
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let source = arguments.first().map_or("OCM", String::as_str);
    let size = |at: usize, usual: usize| arguments.get(at).map_or(usual, |size| size.parse().expect("a count"));
    let (apps, clusters) = (size(1, 300), size(2, 100));
    let hub = Hub::start();
    assert!(hub.run(STATUSFOLD, &["crds", "install"]).status.success());
    let (report, name, namespace) = match source {
        "Clusternet" => (Load::seed(&hub, apps, clusters).description(0, 0), "app-0000", "default"),
        _ => (seed_works(&hub, source, apps, clusters), owned_by(source, "").1, "shop"),
    };
    let plural = collection_of(&report).rsplit('/').next().expect("a plural").to_owned();
    let everywhere = format!("/apis/{}/{plural}", text(&report["apiVersion"]));

    println!("{source}: {apps} applications on {clusters} clusters");
    let time = |what: &str, program: &std::path::Path, arguments: &[&str]| {
        let started = Instant::now();
        let output = hub.run(program, arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        println!("{what}: {:.2} s", started.elapsed().as_secs_f64());
    };
    let kubectl = testbed::programs::required("kubectl");
    time("a list from the cache", &kubectl, &["get", "--raw", &format!("{everywhere}?resourceVersion=0")]);
    time("status NAME", STATUSFOLD.as_ref(), &["status", name, "-n", namespace]);
    time("status -A --discover", STATUSFOLD.as_ref(), &["status", "-A", "--discover"]);
}
