//! What Helm, kubectl and Argo CD make of our statuses.

use std::process::Stdio;

use mlua::{Lua, LuaOptions, LuaSerdeExt, StdLib};
use testbed::programs;

use crate::support::*;

#[test]
fn helm_waits_for_every_cluster_and_fails_at_once_on_a_stall() {
    let Some(helm) = programs::optional("helm", "kubernetes-helm>=4") else { return };
    let hub = extended_hub();
    let chart = in_repository("examples/gitops/chart");
    hub.kubectl(&["create", "namespace", "clusternet-reserved"]);
    let upgrade = |timeout: &str| {
        let mut command = hub.command(&helm);
        command
            .args(["upgrade", "--install", "shop", &chart, "--wait", "--timeout", timeout])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn().unwrap()
    };
    let fleet = Clusternet::start(&hub, &["a", "b"], 3600);
    fleet.afflict("b", Trouble::Slow);
    assert_ne!(outcome(upgrade("2s").wait_with_output().unwrap()).0, 0, "it passed with no controller");

    let _controller = controller(&hub, &["--stall-after=1s"]);
    let mut waiting = upgrade("80s");
    until("Reconciling 1/2", || state(&hub, SHOP));
    assert!(waiting.try_wait().unwrap().is_none());
    fleet.afflict("b", Trouble::None);
    assert_eq!(outcome(waiting.wait_with_output().unwrap()).0, 0);

    fleet.afflict("b", Trouble::Refuses("quota exceeded"));
    until("Stalled 1/2", || state(&hub, SHOP));
    let (code, _, error) = outcome(upgrade("80s").wait_with_output().unwrap());
    assert!(code != 0 && error.contains("quota exceeded") && !error.contains("deadline"), "{error}");
}

/// Runs the shipped check as Argo CD does: in Lua, without the string library.
fn argo_health(object: &Value) -> String {
    let config: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(in_repository("deploy/argocd/argocd-cm.patch.yaml")).unwrap())
            .unwrap();
    let group = text(&object["apiVersion"]).split('/').next().unwrap();
    let script = text(&config["data"][format!("resource.customizations.health.{group}_{}", text(&object["kind"]))]);
    let lua = Lua::new_with(StdLib::TABLE, LuaOptions::default()).unwrap();
    lua.globals().set("obj", lua.to_value(object).unwrap()).unwrap();
    let health: mlua::Table = lua.load(script).eval().unwrap();
    assert!(!health.get::<String>("message").unwrap().is_empty());
    health.get("status").unwrap()
}

#[test]
fn kubectl_wait_and_the_argo_cd_check_follow_the_fold() {
    let hub = extended_hub();
    let verdicts = || {
        let waited = hub.run(
            programs::required("kubectl"),
            &["wait", "--for=condition=Ready", "subscriptions/shop", "--timeout=0"],
        );
        (waited.status.success(), argo_health(&hub.get(SHOP)))
    };
    let fleet = shop(&hub, &["a"]);
    assert_eq!(verdicts(), (false, "Progressing".into()));

    let running = controller(&hub, &["--stall-after=0"]);
    until((true, "Healthy".to_owned()), verdicts);
    fleet.apply(&merged(deployment("web:1", 3), json!({"spec": {"paused": true}})));
    until((false, "Suspended".to_owned()), verdicts);
    fleet.afflict("a", Trouble::Stuck);
    fleet.apply(&deployment("web:2", 3));
    until((false, "Degraded".to_owned()), verdicts);
    fleet.afflict("a", Trouble::None);
    until((true, "Healthy".to_owned()), verdicts);

    hub.create(&rollup("OCM"));
    until("Reconciling 0/0", || state(&hub, ROLLUP));
    assert_eq!(argo_health(&hub.get(ROLLUP)), "Progressing");
    drop(running);
    hub.patch(SHOP, json!({"spec": {"priority": 1}}));
    assert_eq!(verdicts(), (false, "Progressing".into()), "an old Ready does not vouch for a new spec");
}
