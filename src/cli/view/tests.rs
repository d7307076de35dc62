use insta::assert_snapshot;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::{fixtures::*, hubs::Setup};

const PLAIN: Style = Style { width: 80, has_colour: false, is_wide: false };

fn picture_of(hub: &mut MemoryHub) -> Picture {
    hub.engine().picture(&hub.target(), hub.now).unwrap()
}

fn outage() -> Picture {
    let mut hub = MemoryHub::ready(&["berlin", "lima", "osaka", "perth"], Setup::default());
    hub.patch_subject(json!({"metadata": {"creationTimestamp": THEN}}));
    hub.report("lima", &rollout(1, 3, 1));
    hub.report("perth", &rollout(1, 3, 1));
    hub.set_description_status("osaka", json!({"phase": "Failure", "reason": "quota exceeded \x1b[2J"}));
    picture_of(&mut hub)
}

#[test]
fn detail_of_an_outage() {
    assert_snapshot!(detail(&outage(), PLAIN));
}

#[test]
fn colour_adds_nothing_but_colour() {
    let coloured = detail(&outage(), Style { has_colour: true, ..PLAIN });
    let stripped =
        [0, 31, 32, 33].iter().fold(coloured.clone(), |text, code| text.replace(&format!("\x1b[{code}m"), ""));
    assert!(coloured != stripped && stripped == detail(&outage(), PLAIN));
}

#[test]
fn detail_of_a_thousand_clusters_fits_80_columns() {
    let names: Vec<String> = (0..1000).map(|n| format!("edge-{n:03}")).collect();
    let mut hub = MemoryHub::subscribed(
        &[deployment("web:1", 30)],
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
        Setup::default(),
    );
    for (n, name) in (0..).zip(&names) {
        hub.report(name, &if n % 250 == 7 { stuck(30, 1) } else { rollout(if n > 880 { n % 30 } else { 30 }, 30, 1) });
    }
    let text = detail(&picture_of(&mut hub), PLAIN);
    assert!(text.lines().all(|line| line.width() <= 80));
    assert_snapshot!(text);
}

#[test]
fn overview_narrow_and_wide() {
    let now = "2026-01-04T00:00:00Z".parse().ok();
    assert_snapshot!(
        overview(&[outage()], false, now, PLAIN) + &overview(&[outage()], true, now, Style { is_wide: true, ..PLAIN })
    );
}

#[test]
fn an_outage_comes_before_a_failing_release_and_a_dead_cluster_hides_neither() {
    let named = |name: &str, mut picture: Picture| {
        picture.id.name = name.into();
        picture
    };
    let mut hub = MemoryHub::ready(&["berlin", "lima"], Setup::default());
    let well = named("a-well", picture_of(&mut hub));
    let dead = json!({"status": {"conditions": [condition("Ready", "Unknown", "ClusterStatusUnknown")]}});
    hub.put(&merged(cluster("berlin", hub.now, 86_400), dead));
    let only_dead = named("b-only-dead", picture_of(&mut hub));
    hub.report("lima", &rollout(1, 3, 1));
    let own_fault = named("c-own-fault", picture_of(&mut hub));
    hub.report("lima", &rollout(0, 3, 1));
    let pictures = [well, only_dead, own_fault, named("d-failing", outage()), named("e-out", picture_of(&mut hub))];

    let names: Vec<String> = entries(&pictures).iter().map(|entry| entry.picture.short_name()).collect();

    assert_eq!(names, ["e-out", "d-failing", "c-own-fault", "b-only-dead", "a-well"]);
    assert!(Why::of(&pictures[2]).unwrap().text.starts_with("lima: "));
}

#[test]
fn progress_on_a_terminal_and_in_a_log() {
    assert_snapshot!(
        progress(&outage(), State::Reconciling, true, PLAIN) + &progress(&outage(), State::Reconciling, false, PLAIN)
    );
}

#[test]
fn drift_with_its_values() {
    let mut hub = MemoryHub::new(rollup("KubeFleet"), Setup::default());
    let [mut work, cluster] = work_and_cluster("KubeFleet", "lima", &deployment("web:1", 3), &rollout(3, 3, 1));
    let drifts = json!([{"path": "/spec/replicas", "valueInMember": "5\x1b[2J", "valueInHub": "3"}]);
    work["status"]["manifestConditions"][0]["driftDetails"] =
        json!({"firstDriftedObservedTime": THEN, "observedDrifts": drifts});
    hub.put(&work);
    hub.put(&cluster);
    let values: Vec<_> = crate::hubs::kubefleet::differences("lima", &work);
    assert_snapshot!(detail(&picture_of(&mut hub), PLAIN) + &differences(&values, 2, PLAIN));
}

#[test]
fn findings_with_their_fixes() {
    assert_snapshot!(
        findings(&[Finding::new("A long problem. ".repeat(7), "Run `this`.")], PLAIN) + &findings(&[], PLAIN)
    );
}

#[test]
fn clusters_that_fail_for_one_reason_in_other_words_are_not_said_to_have_another_cause() {
    let mut hub = MemoryHub::ready(&["lima", "osaka"], Setup::default());
    for name in ["lima", "osaka"] {
        hub.set_description_status(name, json!({"phase": "Failure", "reason": format!("no quota in {name}")}));
    }

    let shown = overview(&[picture_of(&mut hub)], false, None, Style { is_wide: true, ..PLAIN });

    assert!(shown.contains("no quota in lima; 1 more with this reason"), "{shown}");
}
