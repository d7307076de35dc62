//! `cargo demo`: a real API server and the real controller, with three simulated clusters.

#![allow(clippy::disallowed_methods, reason = "real servers run by the real clock")]

use std::{env, process::ExitCode};

use testbed::{
    Controller, Hub,
    clusternet::{Clusternet, Trouble},
    objects::{config_map, deployment, items, manifest, path_of, text},
    until,
};

const STALL_SOON: &str = "--stall-after=2s";
const SOURCE_COLUMNS: &str = "custom-columns=SOURCE:.template.kind,IMAGE:.template.spec.template.spec.containers[0].image,\
    READY:.template.status.readyReplicas,PROGRESSING:.template.status.conditions[1].reason";

fn main() -> ExitCode {
    let keep = match env::args().nth(1).as_deref() {
        None => false,
        Some("--keep") => true,
        // The demo starts itself as `statusfold`, so that there is only one program to build.
        Some("run" | "crds" | "status") => return statusfold::main(env::args_os()),
        Some(_) => {
            eprintln!("usage: cargo demo [--keep]");
            return ExitCode::from(2);
        }
    };
    let statusfold = env::current_exe().expect("the demo's own path");
    println!("Starting etcd and kube-apiserver. Clusternet and its three clusters are simulated.");
    let hub = Hub::start();
    assert!(hub.run(&statusfold, &["crds", "install"]).status.success(), "crds install failed");
    let _controller = Controller::start(&statusfold, &hub.kubeconfig("controller"), &[STALL_SOON]);
    let fleet = Clusternet::start(&hub, &["berlin", "lima", "osaka"], 5);
    let show = |title: &str, ready: &str, state: &str, progressing: &str| {
        let has = |object: &serde_json::Value, field: &str, value: &str| {
            items(&object["conditions"])
                .iter()
                .any(|c| c[field] == value && (field == "reason" || c["status"] == "True"))
        };
        until((ready.to_owned(), true, true), || {
            let status = &hub.get("/apis/apps.clusternet.io/v1alpha1/namespaces/default/subscriptions/shop")["status"];
            let source = hub.get(&path_of(&manifest(&deployment("", 0))));
            (
                text(&status["summary"]["ready"]).to_owned(),
                has(status, "type", state),
                has(&source["template"]["status"], "reason", progressing),
            )
        });
        println!(
            "\n== {title}\n\n$ kubectl get subscriptions -o wide\n{}",
            hub.kubectl(&["get", "subscriptions", "-o", "wide"])
        );
        print!(
            "{}",
            hub.kubectl(&[
                "get",
                "manifests",
                "-n",
                "clusternet-reserved",
                "deployments.shop.web",
                "-o",
                SOURCE_COLUMNS
            ])
        );
    };

    fleet.subscribe("shop", &[deployment("web:1", 3), config_map("1")]);
    show("web:1 runs everywhere", "3/3", "Ready", "NewReplicaSetAvailable");

    fleet.afflict("lima", Trouble::Slow);
    fleet.apply(&deployment("web:2", 3));
    show("web:2 rolls out, and lima is slow", "2/3", "Reconciling", "ReplicaSetUpdated");

    fleet.afflict("lima", Trouble::Stuck);
    show("lima passes its progress deadline", "2/3", "Stalled", "ProgressDeadlineExceeded");
    print!(
        "\n$ statusfold status shop\n{}",
        String::from_utf8_lossy(&hub.run(&statusfold, &["status", "shop", STALL_SOON]).stdout)
    );

    fleet.afflict("lima", Trouble::None);
    show("lima recovers", "3/3", "Ready", "NewReplicaSetAvailable");
    let described = hub.kubectl(&["describe", "subscriptions", "shop"]);
    print!("\n$ kubectl describe subscriptions shop\n...\n{}", &described[described.find("Events:").unwrap_or(0)..]);

    if keep {
        println!(
            "\nThe hub runs until Ctrl-C. In another terminal:\n\n  export KUBECONFIG={}",
            hub.kubeconfig("admin").display()
        );
        println!("  {} get subscriptions", testbed::programs::required("kubectl").display());
        loop {
            std::thread::park();
        }
    }
    ExitCode::SUCCESS
}
