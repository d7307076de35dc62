//! `cargo demo`: a real API server and the real controller, with simulated clusters.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "real servers run by the real clock")]

use std::{
    env,
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde_json::{Value, json};
use testbed::{
    Controller, Hub, Members,
    clusternet::{Clusternet, Trouble},
    objects::{config_map, deployment, gate, items, merged, path_of, stamped, subscription, text},
    until,
};

const STALL_SOON: &str = "--stall-after=2s";
const CLUSTERS: [&str; 12] =
    ["berlin", "lima", "osaka", "accra", "austin", "dublin", "lyon", "mumbai", "oslo", "perth", "quito", "seoul"];

struct Demo {
    program: PathBuf,
    fleet: Clusternet,
    hub: Hub,
}

fn main() -> ExitCode {
    let keep = match env::args().nth(1).as_deref() {
        None => false,
        Some("--keep") => true,
        // The demo starts itself as `statusfold`, so that there is only one program to build.
        Some("run" | "crds" | "status" | "wait" | "ui" | "doctor") => return statusfold::main(env::args_os()),
        Some(_) => {
            eprintln!("usage: cargo demo [--keep]");
            return ExitCode::from(2);
        }
    };
    let program = env::current_exe().expect("the demo's own path");
    println!("Starting etcd and kube-apiserver. Clusternet and its clusters are simulated.");
    let hub = Hub::start();
    assert!(hub.run(&program, &["crds", "install"]).status.success(), "crds install failed");
    let _controller = Controller::start(&program, &hub.kubeconfig("controller"), &[STALL_SOON, "--leader-elect"]);
    let fleet = Clusternet::start(&hub, &CLUSTERS[..if keep { 12 } else { 3 }], 20);
    let demo = Demo { program, fleet, hub };

    demo.ship_releases();
    if keep {
        let members = demo.add_trouble();
        print_next_steps(&demo.program, &demo.hub.kubeconfig("admin"), &members.kubeconfig);
        loop {
            std::thread::park();
        }
    }
    ExitCode::SUCCESS
}

fn workload(name: &str, revision: &str) -> Value {
    stamped(merged(deployment(&format!("{name}:{revision}"), 3), json!({"metadata": {"name": name}})), revision)
}

impl Demo {
    fn ship_releases(&self) {
        println!("\n== The first release, v1");
        let shop = self.fleet.subscribe("shop", &[workload("web", "v1"), config_map("1")]);
        let gate = path_of(&self.hub.create(&gate(&self.hub.get(&shop), "v1")));
        self.show("wait gate/shop", 0);

        let push = |revision: &str| {
            self.hub.patch(&gate, json!({"spec": {"revision": revision}}));
            self.fleet.apply(&workload("web", revision));
        };
        println!("\n== v2 cannot start in lima, and the gate stops it");
        self.fleet.afflict("lima", Trouble::Stuck);
        push("v2");
        self.until_state(&gate, "Stalled");
        self.show("wait gate/shop", 1);

        println!("\n== With a route to lima, its pod says why");
        let lima = Members::start(&self.hub, &["lima"]);
        lima.run(&config_map("1"));
        lima.fail_to_pull(&workload("web", "v2"));
        self.show(&format!("status --member-kubeconfig={}", lima.kubeconfig.display()), 0);

        println!("\n== v3 is the fix");
        push("v3");
        self.fleet.afflict("lima", Trouble::None);
        self.show("wait gate/shop", 0);
        self.until_state(&gate, "Ready");
        self.show("status gate/shop", 0);
        print!("\n$ kubectl get statusgates\n{}", self.hub.kubectl(&["get", "statusgates"]));
    }

    /// One cluster dies, one application fails in two others, and one is paused. Those two can be read.
    fn add_trouble(&self) -> Members {
        let members = Members::start(&self.hub, &["lyon", "osaka"]);
        members.run(&workload("web", "v3"));
        let names = ["billing", "catalog", "checkout", "reports", "search"];
        for name in names {
            members.run(&workload(name, "v1"));
            self.until_state(&self.fleet.subscribe(name, &[workload(name, "v1")]), "Ready");
        }
        self.fleet.afflict("lyon", Trouble::Stuck);
        self.fleet.afflict("osaka", Trouble::Stuck);
        self.fleet.afflict("seoul", Trouble::Slow);
        self.fleet.apply(&workload("checkout", "v2"));
        members.fail_to_pull(&workload("checkout", "v2"));
        let paused = merged(workload("reports", "v1"), json!({"spec": {"paused": true}}));
        self.fleet.apply(&paused);
        members.run(&paused);
        self.fleet.afflict("perth", Trouble::Dead);
        self.until_state(&path_of(&subscription("checkout", &[])), "Stalled");
        members
    }

    fn until_state(&self, path: &str, state: &str) {
        let is_in_state = |condition: &Value| text(&condition["type"]) == state && condition["status"] == "True";
        until(true, || items(&self.hub.get(path)["status"]["conditions"]).iter().any(is_in_state));
    }

    fn show(&self, command: &str, exit_code: i32) {
        let output = self.hub.run(&self.program, &command.split(' ').chain([STALL_SOON]).collect::<Vec<_>>());
        let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        print!("\n$ statusfold {command}\n{said}");
        assert_eq!(output.status.code(), Some(exit_code));
        if exit_code != 0 {
            println!("(exit code {exit_code})");
        }
    }
}

fn print_next_steps(program: &Path, kubeconfig: &Path, members: &Path) {
    println!("\nThe hub runs until Ctrl-C, and now has something to find. In another terminal:\n");
    println!("  export KUBECONFIG={}", kubeconfig.display());
    println!("  {} ui --member-kubeconfig={}", program.display(), members.display());
    println!("  {} status --by-cluster", program.display());
    println!("  {} get subscriptions", testbed::programs::required("kubectl").display());
}
