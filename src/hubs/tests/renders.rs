//! A model of what our writes do to Clusternet's Descriptions.

use super::{cold_folds::histories, *};

/// Clusternet's render of the ConfigMap: the local override's value wins.
fn render(hub: &MemoryHub, overridden: Option<u32>) -> Vec<Value> {
    vec![hub.feeds[0].clone(), overridden.map_or(hub.feeds[1].clone(), |value| config_map(&format!("local-{value}")))]
}

#[test]
fn no_write_of_ours_changes_a_description() {
    let mut writes = 0;
    for seed in histories(24) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut hub = ready(&["a"]);
        let mut overridden = None;
        let mut sent = hub.feeds.clone();
        let rule = |policy, value: u32| {
            localization("a", "local", policy, &config_map("1"), config_map(&format!("local-{value}")))
        };
        for step in 2..150 {
            match random.u8(..12) {
                0 => hub.edit(0, deployment(&format!("web:{step}"), 3)),
                1 => hub.edit(1, config_map(&step.to_string())),
                2 => {
                    overridden = Some(step);
                    hub.put(&rule(random.choice(["ApplyNow", "ApplyLater"]).unwrap(), step));
                }
                3 if overridden.take().is_some() => hub.delete(&rule("", 0)),
                4 | 5 => {
                    sent = render(&hub, overridden);
                    hub.send("a", &sent);
                }
                6 => hub.restart(),
                7 => hub.wait(random.i64(0..60)),
                _ => {
                    hub.report("a", &rollout(random.i64(1..4), 3, step.into()));
                    // Our write makes Clusternet render again, with whatever exists by then.
                    if hub.sync_workload().is_some() {
                        assert_eq!(render(&hub, overridden), sent, "seed {seed}, step {step}");
                        writes += 1;
                    }
                }
            }
        }
    }
    assert!(writes > 100, "only {writes} writes were checked");
}
