//! StatusGates, and `wait` at a revision.

use crate::support::*;

fn web(revision: &str) -> Value {
    stamped(deployment(&format!("web:{revision}"), 3), revision)
}

#[test]
fn a_gate_passes_only_its_own_revision_and_an_old_failure_does_not_fail_the_fix() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["a", "b"], 3600);
    let _controller = controller(&hub, &["--stall-after=0"]);
    fleet.subscribe("shop", &[web("1")]);
    hub.create(&gate(&hub.get(SHOP), "1"));
    until("Ready 2/2", || state(&hub, GATE));

    hub.patch(GATE, json!({"spec": {"revision": "2"}}));
    until("Reconciling 0/2", || state(&hub, GATE));
    assert_eq!(statusfold(&hub, "wait shop --revision=2 --timeout=0").0, 3);
    fleet.afflict("b", Trouble::Stuck);
    fleet.apply(&web("2"));
    until("Stalled 1/2", || state(&hub, GATE));
    assert_eq!(statusfold(&hub, "wait gate/shop").0, 1);

    hub.patch(GATE, json!({"spec": {"revision": "3"}}));
    until("Reconciling 0/2", || state(&hub, GATE));
    fleet.afflict("b", Trouble::None);
    fleet.apply(&web("3"));
    until("Ready 2/2", || state(&hub, GATE));
    let status = &hub.get(GATE)["status"];
    let history: Vec<_> =
        items(&status["history"]).iter().map(|past| (text(&past["revision"]), text(&past["outcome"]))).collect();
    assert_eq!(history, [("3", "Ready"), ("2", "Stalled"), ("1", "Ready")]);
}

#[test]
fn a_pipeline_needs_rights_on_its_gate_alone() {
    let hub = extended_hub();
    let fleet = Clusternet::start(&hub, &["a"], 3600);
    let _controller = controller(&hub, &[]);
    fleet.subscribe("shop", &[web("1")]);
    hub.create(&gate(&hub.get(SHOP), "1"));
    hub.kubectl(&["create", "role", "ci", "--verb=get,list,watch", "--resource=statusgates", "--resource-name=shop"]);
    hub.kubectl(&["create", "serviceaccount", "ci"]);
    hub.kubectl(&["create", "rolebinding", "ci", "--role=ci", "--serviceaccount=default:ci"]);
    let kubeconfig = hub.kubeconfig(hub.kubectl(&["create", "token", "ci"]).trim());

    let (code, _, error) = statusfold(&hub, &format!("wait gate/shop --kubeconfig {}", kubeconfig.display()));
    assert_eq!(code, 0, "{error}");
}

#[test]
fn the_folders_for_flux_and_argo_cd_reach_ready_and_hold_what_manifests_prints() {
    for tool in ["flux", "argocd"] {
        let hub = extended_hub();
        let folder = in_repository(&format!("examples/gitops/{tool}/app"));
        let _fleet = Clusternet::start(&hub, &["a"], 3600);
        let _controller = controller(&hub, &[]);
        hub.kubectl(&["create", "namespace", "clusternet-reserved"]);
        hub.kubectl(&["apply", "--server-side", "-k", &folder]);
        until("Ready 1/1", || state(&hub, GATE));

        let printed = statusfold(&hub, &format!("manifests -f {}", in_repository("examples/gitops/objects.yaml"))).1;
        assert_eq!(std::fs::read_to_string(format!("{folder}/manifests.yaml")).unwrap(), printed);
    }
}
