//! What must hold for any order of events and any input.

use proptest::prelude::*;

use super::*;
use crate::Snapshot;

/// A hub with something of every kind.
fn specimen() -> Vec<Value> {
    let job = object("batch/v1", "Job", "shop", "migrate", json!({"spec": {}}));
    let mut hub = MemoryHub::subscribed(&[deployment("web:1", 3), widget(1), job], &["a", "b", "c"], Setup::default());
    hub.set_description_status(
        "a",
        report(&hub.feeds, &[rollout(3, 3, 1), json!({"phase": "Ready"}), json!({"active": 1, "startTime": THEN})]),
    );
    hub.report("b", &stuck(3, 4));
    hub.put(&localization("a", "pin", "ApplyNow", &hub.feeds[0], json!({})));
    hub.put(&object(
        "statusfold.io/v1alpha1",
        "HealthRule",
        "",
        "widgets",
        json!({"spec": {"group": "example.com", "kind": "Widget", "current": "true"}}),
    ));
    for source in ["OCM", "KubeFleet", "Karmada"] {
        hub.put(&merged(rollup(source), json!({"metadata": {"name": source}})));
        for object in work_and_cluster(source, "a", &hub.feeds[0], &rollout(2, 3, 1)) {
            hub.put(&object);
        }
    }
    hub.objects.values().cloned().collect()
}

fn now() -> Timestamp {
    "2026-03-02T10:00:05Z".parse().unwrap()
}

fn load(objects: &[Value]) -> Snapshot {
    let mut snapshot = Snapshot::new(now());
    for object in objects {
        let _ = snapshot.add(&object.to_string());
    }
    snapshot
}

/// Another version of an object, which belongs elsewhere in the index.
fn moved(object: &Value) -> Value {
    let labels =
        json!({"app": "other", "apps.clusternet.io/subs.uid": "other", "apps.clusternet.io/config.name": "other"});
    merged(
        object.clone(),
        json!({"metadata": {"labels": labels}, "spec": {"feeds": [], "feed": {"name": "other"}, "workName": "other"}}),
    )
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_order_of_arrival_gives_the_same_bytes(shuffled in Just(specimen()).prop_shuffle()) {
        let mut sorted = shuffled.clone();
        sorted.sort_by_key(path_of);
        prop_assert_eq!(json!(load(&shuffled).fold()).to_string(), json!(load(&sorted).fold()).to_string());
    }

    #[test]
    fn folding_its_own_output_changes_nothing_with_or_without_a_restart(steps in prop::collection::vec((0..6u8, 0..2usize, 0..40i64), 0..12)) {
        let mut hub = MemoryHub::ready(&["a", "b"], with_mode(WorkloadMode::Off));
        for (step, at, number) in steps {
            let name = ["a", "b"][at];
            match step {
                0 => hub.edit(0, deployment(&format!("web:{number}"), 3)),
                1 => hub.render(name),
                2 => hub.report(name, &rollout(number % 4, 3, number % 3)),
                3 => hub.set_description_status(name, json!({"phase": "Failure", "reason": "quota"})),
                4 => hub.patch_subject(json!({"spec": {"priority": number}})),
                _ => hub.wait(number),
            }
            let first = hub.fold();
            prop_assert_eq!(&hub.fold(), &first);
            hub.restart();
            prop_assert_eq!(&hub.fold(), &first);
        }
    }

    /// Changes are delivered or missed; lists break off and start again.
    #[test]
    fn events_and_relists_leave_the_index_as_after_a_cold_start(steps in prop::collection::vec((0..4u8, any::<prop::sample::Index>(), any::<bool>()), 0..60)) {
        let all = specimen();
        let mut server = Server::new(with(Config { scope: WatchScope::whole_hub(), ..Config::default() }));
        server.start(Mode::Follow);
        for (step, index, is_delivered) in steps {
            let object = index.get(&all);
            let path = path_of(object);
            server.is_deaf = !is_delivered;
            match step {
                0 => drop(server.update("kubectl", &path, |_| object.clone())),
                1 => drop(server.update("kubectl", &path, |_| moved(object))),
                2 if server.objects.contains_key(&path) => server.delete(object),
                _ => {
                    let kind = crate::hubs::all(&Options::default()).identify(text(&object["apiVersion"]), text(&object["kind"]), &Value::Null).unwrap();
                    server.relist(kind.spec, (!is_delivered).then_some(1));
                }
            }
        }
        // A hub's kinds are watched only while a rollup needs them.
        for source in ["OCM", "KubeFleet", "Karmada"] {
            server.put(&merged(rollup(source), json!({"metadata": {"name": format!("last-{source}")}})));
        }
        server.relist_everything();

        let mut cold = server.copy();
        cold.start(Mode::Follow);
        let warm = server.engine().hubs();
        let cold = cold.engine().hubs();
        prop_assert_eq!(&warm.downcast::<Clusternet>().unwrap().index, &cold.downcast::<Clusternet>().unwrap().index);
        prop_assert!(has_the_same_index::<Ocm>(warm, cold));
        prop_assert!(has_the_same_index::<KubeFleet>(warm, cold));
        prop_assert!(has_the_same_index::<Karmada>(warm, cold));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn arbitrary_json_never_panics_and_every_status_has_one_state(damage in prop::collection::vec((any::<usize>(), any::<usize>(), any_json()), 1..8)) {
        static SPECIMEN: std::sync::LazyLock<Vec<Value>> = std::sync::LazyLock::new(specimen);
        let mut objects = SPECIMEN.clone();
        for (which, choice, with) in damage {
            corrupt(&mut objects[which % SPECIMEN.len()], choice, with);
        }
        let mut snapshot = load(&objects);
        for folded in snapshot.fold() {
            let states = items(&folded["status"]["conditions"]).iter().filter(|c| c["status"] == "True" && c["type"] != WORKLOAD_SYNCED);
            prop_assert_eq!(states.count(), 1);
        }
        let mut server = Server::new(with(Config { scope: WatchScope::whole_hub(), ..Config::default() }));
        let is_whole = |object: &&Value| serde_json::from_str::<crate::api::object::Object>(&object.to_string()).is_ok();
        server.objects = objects.iter().filter(is_whole).map(|object| (path_of(object), object.clone())).collect();
        server.takes_workloads = true;
        server.restart();
        server.settle();
    }
}

fn has_the_same_index<S: works::WorkSource + PartialEq>(one: &Hubs, other: &Hubs) -> bool {
    let [one, other] = [one, other].map(|hubs| hubs.downcast::<WorkHub<S>>().unwrap());
    one.source == other.source && one.works == other.works
}
