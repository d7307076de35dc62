//! `status`, `wait`, `doctor` and the help, with no controller running.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use testbed::{Fault, Proxy};

use crate::support::*;

#[test]
fn status_and_wait_follow_a_rollout_and_have_an_exit_code_for_each_end() {
    let hub = extended_hub();
    let fleet = shop(&hub, &["east", "west"]);
    assert_eq!(statusfold(&hub, "wait shop").0, 0);
    assert_eq!(
        statusfold(&hub, "status -A").1.lines().nth(1).unwrap().split_whitespace().take(5).collect::<Vec<_>>(),
        ["default", "shop", "2/2", "Healthy", "Ready"]
    );
    let mut watch = hub.command(STATUSFOLD).args(["status", "shop", "--watch"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "Subscription default/shop: Ready");

    fleet.afflict("west", Trouble::Silent);
    let second = jiff::Timestamp::now().as_second();
    until(true, || jiff::Timestamp::now().as_second() > second);
    fleet.apply(&deployment("web:2", 3));
    let (code, said, _) = statusfold(&hub, "wait shop --timeout=3s");
    assert!(
        code == 3 && said.contains("Timed out after 3s") && said.contains("west") && !said.contains('\x1b'),
        "{said}"
    );
    assert!(lines.any(|line| line.contains("AwaitingReport")));
    drop(lines);

    fleet.afflict("west", Trouble::Stuck);
    let (code, said, _) = statusfold(&hub, "wait shop --stall-after=1s");
    assert!(code == 1 && said.contains("Cause: ProgressDeadlineExceeded in west"), "{said}");
    let next = said.lines().last().unwrap().strip_prefix("Next: ").unwrap();
    assert!(paste(next).contains("shop"), "{next}");
    until(Some(0), || watch.try_wait().unwrap().and_then(|status| status.code()));
    watch.wait().unwrap();

    assert!(statusfold(&hub, "status shpo").2.contains(r#"did you mean "shop"?"#));
    for arguments in [
        "wait shpo",
        "status rollup/shop",
        "status shop -n other",
        &format!("status --kubeconfig={}", hub.kubeconfig("nobody").display()),
    ] {
        let (code, _, error) = statusfold(&hub, arguments);
        assert_eq!((code, error.lines().count()), (2, 1), "{arguments}: {error}");
    }
}

#[test]
fn the_overview_has_each_application_once_in_the_order_of_harm_with_its_cause() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["east", "west"], 3600);
    let workload = |name: &str, image: &str| merged(deployment(image, 3), json!({"metadata": {"name": name}}));
    for name in ["calm", "partly", "wholly"] {
        fleet.subscribe(name, &[workload(name, "web:1")]);
    }
    hub.create(&merged(gate(&subscription("partly", &[]), ""), json!({"spec": {"revision": null}})));
    assert_eq!(statusfold(&hub, "wait calm partly wholly").0, 0);

    fleet.afflict("west", Trouble::Stuck);
    fleet.apply(&workload("partly", "web:2"));
    until(true, || statusfold(&hub, "status partly").1.contains("1/2 clusters healthy, 1 degraded"));
    fleet.afflict("east", Trouble::Stuck);
    fleet.apply(&workload("wholly", "web:2"));

    let overview = || statusfold(&hub, "status -A --discover").1;
    let names = || Vec::from_iter(overview().lines().map(|line| line.split_whitespace().nth(1).unwrap().to_owned()));
    until(["NAME", "wholly", "partly", "gate/partly", "calm"], names);
    assert!(overview().contains("ProgressDeadlineExceeded in west: Deployment shop/partly"), "{}", overview());
}

#[test]
fn wait_ends_at_its_timeout_on_a_hub_that_hangs_from_the_start() {
    let hub = Hub::start();
    let proxy = Proxy::start(&hub);
    proxy.set(Fault::Hang);

    let (code, _, error) =
        statusfold(&hub, &format!("wait shop --timeout=1s --kubeconfig={}", proxy.kubeconfig.display()));

    assert!(code == 2 && error.contains("timed out while the hub could not be seen"), "{error}");
}

#[test]
fn a_list_of_stored_statuses_fails_rather_than_leave_out_the_gates() {
    let hub = extended_hub();
    let resources = "--resource=subscriptions.apps.clusternet.io,statusgates.statusfold.io";
    hub.kubectl(&["create", "role", "reader", "--verb=list", resources]);
    hub.kubectl(&["create", "rolebinding", "reader", "--role=reader", "--user=nobody"]);
    let proxy = Proxy::start_as(&hub, "nobody");
    let status = || statusfold(&hub, &format!("status --kubeconfig={}", proxy.kubeconfig.display()));
    until(0, || status().0);

    proxy.set(Fault::FailResource("statusgates"));

    let (code, _, error) = status();
    assert!(code == 2 && error.contains("refused by the proxy"), "{error}");
}

#[test]
fn doctor_names_each_fault_with_its_fix() {
    let hub = Hub::start();
    let fleet = Clusternet::start(&hub, &["east", "west"], 3600);
    fleet.afflict("west", Trouble::NoRecovery);
    fleet.subscribe("shop", &[deployment("web:1", 3), object("v1", "Service", "shop", "web", json!({"spec": {}}))]);
    fleet.subscribe("shop.v2", &[config_map("1")]);
    fleet.catch_up();
    hub.as_manager("clusternet-controller-manager")
        .patch(&format!("{SHOP}/status"), json!({"status": {"aggregatedStatuses": [feed(&config_map("1"))]}}));

    let (code, said, _) = statusfold(&hub, "doctor");

    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "not extended",
        "no leader",
        "agents of west apply",
        "Recovery=true",
        "share a name",
        "shop.v2 has a dot",
        "own aggregator",
    ] {
        assert!(said.contains(words), "{words}: {said}");
    }
    assert!(code == 1 && said.ends_with(&format!("{} problems found.", said.matches("Fix: ").count())), "{said}");
    let (code, said, _) = statusfold(&hub, &format!("doctor --kubeconfig={}", hub.kubeconfig("nobody").display()));
    assert!(code == 1 && said.contains("Permission is missing"), "{said}");
}

#[test]
fn linked_under_its_plugin_name_it_is_run_by_kubectl() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(STATUSFOLD, folder.path().join("kubectl-statusfold")).unwrap();
    let kubectl = |arguments: &[&str]| {
        let mut command = Command::new(testbed::programs::required("kubectl"));
        outcome(command.env("PATH", folder.path()).arg("statusfold").args(arguments).output().unwrap())
    };

    assert!(kubectl(&["status", "--help"]).1.contains("Usage: kubectl statusfold status"));
    assert_eq!(kubectl(&["--version"]).1, format!("statusfold {}\n", env!("CARGO_PKG_VERSION")));
    assert!(kubectl(&["fold", "-f", &in_repository("examples/dump.yaml")]).1.contains("1/4 clusters healthy"));
    let (code, _, error) = kubectl(&["stauts"]);
    assert!(code == 2 && error.contains("'status'"), "{error}");
}

#[test]
fn bash_completes_commands_and_flags() {
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$("$0" completions bash)"; COMP_WORDS=(statusfold {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _statusfold statusfold "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        outcome(Command::new("bash").args(["-c", &script, STATUSFOLD]).output().unwrap()).1
    };
    assert_eq!([complete("doc"), complete("wait --time")], ["doctor\n", "--timeout\n"]);
}

#[test]
fn a_bad_credential_is_named_but_never_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = |script: &str| {
        let api_version = "client.authentication.k8s.io/v1";
        json!({"exec": {"apiVersion": api_version, "command": "sh", "args": ["-c", script], "interactiveMode": "Never"}})
    };
    for (user, cause) in [
        (json!({"token": "hunter2\n"}), "line end"),
        (plugin("echo hunter2; exit 7"), "exit status: 7"),
        (plugin("echo '{\"status\": \"hunter2\"}'"), "answer cannot be used"),
        (plugin(r#"printf %s '{"status": {"token": "hunter2\n"}}'"#), "line end"),
    ] {
        let config = json!({
            "current-context": "hub",
            "clusters": [{"name": "hub", "cluster": {"server": "https://127.0.0.1:1", "insecure-skip-tls-verify": true}}],
            "users": [{"name": "user", "user": user}],
            "contexts": [{"name": "hub", "context": {"cluster": "hub", "user": "user"}}],
        });
        let mut command = std::process::Command::new(STATUSFOLD);
        command.args(["status", "--kubeconfig"]).arg(write_file(folder.path(), "config", config.to_string()));

        let (code, _, error) = outcome(command.output().unwrap());

        assert!(code == 2 && error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}
