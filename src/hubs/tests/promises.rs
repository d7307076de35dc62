//! Two more models: of a gate on a hub with placements, and of what our writes do to Clusternet's Descriptions.

use super::{
    simulation::{check_nothing_is_left_to_write, histories},
    *,
};

const CLUSTERS: [&str; 3] = ["a", "b", "c"];
const CLUSTER_API: &str = "cluster.open-cluster-management.io/v1beta1";

fn web(revision: u32) -> Value {
    stamped(deployment(&format!("web:{revision}"), 3), &revision.to_string())
}

fn replica_set(revision: u32) -> Value {
    let spec = json!({"placementRefs": [{"name": "edge"}], "manifestWorkTemplate": {"workload": {"manifests": [web(revision)]}}});
    object(
        "work.open-cluster-management.io/v1alpha1",
        "ManifestWorkReplicaSet",
        "retail",
        "shop",
        json!({"spec": spec}),
    )
}

/// The work as the agent leaves it: sent at one revision, with a report on another.
fn work(cluster: &str, sent: u32, running: u32, generation: i64) -> Value {
    let [work, _] = work_and_cluster("OCM", cluster, &web(sent), &rollout(3, 3, running.into()));
    let mut work = merged(
        work,
        json!({"metadata": {"labels": {"work.open-cluster-management.io/manifestworkreplicaset": "retail.shop"}}}),
    );
    for condition in work["status"]["conditions"].as_array_mut().unwrap() {
        condition["observedGeneration"] = json!(generation);
    }
    work
}

fn place(hub: &mut MemoryHub, clusters: &[&str]) {
    let decisions: Value = clusters.iter().map(|name| json!({"clusterName": name})).collect();
    let labels = json!({"cluster.open-cluster-management.io/placement": "edge"});
    hub.put(&object(
        CLUSTER_API,
        "Placement",
        "retail",
        "edge",
        json!({"status": {"numberOfSelectedClusters": clusters.len()}}),
    ));
    hub.put(&object(
        CLUSTER_API,
        "PlacementDecision",
        "retail",
        "edge-1",
        json!({"metadata": {"labels": labels}, "status": {"decisions": decisions}}),
    ));
}

#[derive(Clone, Copy, Default)]
struct Member {
    sent: u32,
    running: u32,
    generation: i64,
}

#[test]
fn a_gate_is_ready_only_when_every_intended_cluster_runs_its_revision() {
    let mut passes = 0;
    for seed in histories(24) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut hub = MemoryHub::new(gate(&replica_set(1), "1"), Setup::default());
        let mut asked = 1;
        let mut template = 1;
        let mut intended = 1;
        let mut members = [Member::default(); 3];
        CLUSTERS.iter().for_each(|name| drop(hub.put(&work_and_cluster("OCM", name, &web(1), &Value::Null)[1])));
        hub.put(&replica_set(1));
        place(&mut hub, &CLUSTERS[..intended]);
        for _ in 0..200 {
            let at = random.usize(..intended);
            let member = &mut members[at];
            match random.u8(..100) {
                // A commit's two objects are applied in either order.
                0..2 if asked <= template => {
                    asked += 1;
                    hub.patch_subject(json!({"spec": {"revision": asked.to_string()}}));
                }
                2..6 if template <= asked => {
                    template += 1;
                    hub.put(&replica_set(template));
                }
                6..16 if asked != template => {
                    asked = asked.max(template);
                    template = asked;
                    hub.put(&replica_set(template));
                    hub.patch_subject(json!({"spec": {"revision": asked.to_string()}}));
                }
                16..18 => {
                    intended = 3.min(intended + 1);
                    place(&mut hub, &CLUSTERS[..intended]);
                }
                18..42 if member.sent != template => {
                    hub.put(&work(CLUSTERS[at], template, member.running, member.generation));
                    member.sent = template;
                }
                42..66 if member.sent != 0 => {
                    let stored = &hub.objects[&path_of(&work(CLUSTERS[at], 0, 0, 0))];
                    let generation = stored["metadata"]["generation"].as_i64().unwrap();
                    assert!(generation >= member.generation, "a generation fell with seed {seed}");
                    member.generation = generation;
                    member.running = member.sent;
                    hub.put(&work(CLUSTERS[at], member.sent, member.running, member.generation));
                }
                66..69 => hub.restart(),
                69..71 => hub.refusals.push(HubError::refused(429, "slow down")),
                71..80 => hub.wait(random.i64(0..900)),
                80.. if hub.state() == "Ready" => {
                    assert!(
                        members[..intended].iter().all(|member| member.sent == asked && member.running == asked),
                        "seed {seed}"
                    );
                    check_nothing_is_left_to_write(&mut hub, seed);
                    passes += usize::from(asked > 1);
                }
                _ => {}
            }
        }
    }
    assert!(passes > 20, "only {passes} passes were checked");
}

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
