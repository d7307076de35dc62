//! The commands on a hub that has Argo CD's Applications.

use crate::support::*;

/// The Application `team/shop`, which Argo CD calls Synced and Healthy.
fn hub_with_an_application(resources: Value) -> Hub {
    let hub = extended_hub();
    let spec = json!({"destination": {"name": "lima"}, "source": {"path": "shop"}});
    let status = json!({"sync": {"status": "Synced", "comparedTo": spec}, "health": {"status": "Healthy"}, "resources": resources});
    let application =
        object("argoproj.io/v1alpha1", "Application", "team", "shop", json!({"spec": spec, "status": status}));
    hub.serve_kind_of(&application, Status::Subresource);
    hub.create(&application);
    hub
}

fn settings(namespace: &str, data: Value) -> Value {
    let metadata = json!({"labels": {"app.kubernetes.io/part-of": "argocd"}});
    object("v1", "ConfigMap", namespace, "argocd-cm", json!({"metadata": metadata, "data": data}))
}

#[test]
fn an_application_in_another_namespace_has_the_health_checks_of_the_usual_installation() {
    let widget = json!({"group": "example.com", "version": "v1", "kind": "Widget", "name": "w", "status": "Synced"});
    let hub = hub_with_an_application(json!([widget]));
    hub.create(&settings("another", json!({})));
    let shown = || ["status app/shop -n team", "status -A --discover"].map(|command| statusfold(&hub, command).1);
    assert!(shown().iter().all(|said| said.contains("NotTrackable")), "{:?}", shown());

    hub.create(&settings("argocd", json!({"resource.customizations.health.example.com_Widget": "return hs"})));

    assert!(shown().iter().all(|said| said.contains("Ready") && !said.contains("NotTrackable")), "{:?}", shown());
}

#[test]
fn doctor_says_that_a_dead_member_goes_unseen_until_it_has_a_route() {
    let hub = hub_with_an_application(json!([]));
    let warns = |flags: &str| statusfold(&hub, &format!("doctor{flags}")).2.contains("does not show a dead cluster");
    assert!(warns(""));

    let members = testbed::Members::start(&hub, &["lima"]);

    assert!(!warns(&format!(" --member-kubeconfig={}", members.kubeconfig.display())));
}
