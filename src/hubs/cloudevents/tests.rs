use std::collections::{BTreeSet, VecDeque};

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::api::Text;
use crate::{engine::ExpectedClusters, fixtures::*, report::Pool};

fn structured(event: &Value) -> Envelope {
    Envelope {
        content_type: "application/cloudevents+json; charset=utf-8".into(),
        data: event.to_string().into_bytes(),
        ..Envelope::default()
    }
}

fn at(second: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs(second)
}

/// What a driver tells the controller on hearing these events.
pub fn notices_of(events: impl Iterator<Item = Value>) -> Vec<Notice> {
    let mut store = Store::new(Recovery::AskAll, Pool::default());
    events.for_each(|event| store.receive(Ok(structured(&event)), at(0)));
    store.notices(at(0))
}

/// Each work that changed, as `cluster/id=ready replicas`, then each other notice.
fn told(store: &mut Store, second: i64) -> Vec<String> {
    let describe = |notice| match notice {
        Notice::Work(key, None) => Some(format!("{key} gone")),
        Notice::Work(key, Some(work)) => Some(match &work.stale {
            Some(stale) => format!("{key} {}", stale.reason),
            None => format!("{key}={}", work.report.resources[0].observation.status().unwrap().counters.ready_replicas),
        }),
        Notice::Counted(..) => None,
        other => Some(format!("{other:?}")),
    };
    store.notices(at(second)).into_iter().filter_map(describe).collect()
}

fn hear(store: &mut Store, second: i64, cluster: &str, name: &str, sequence: i64, ready: Option<i64>) {
    let status = ready.map(|ready| rollout(ready, 3, 1)).unwrap_or_default();
    store.receive(Ok(structured(&status_event(cluster, name, sequence, &status))), at(second));
}

fn connected(recovery: Recovery) -> Store {
    let mut store = Store::new(recovery, Pool::default());
    store.connect(at(0));
    store
}

#[test]
fn only_an_agents_status_is_read_and_what_is_malformed_is_named() {
    let event = status_event("a", "web", 1, &rollout(3, 3, 1));
    let of_type = |suffix: &str| json!({"type": format!("{}.{suffix}", codec::BUNDLES)});
    for (patch, expected) in [
        (json!({"resourceversion": "1"}), Ok(true)),
        (of_type("status.resync_response"), Ok(true)),
        (of_type("status.resync_request"), Ok(false)),
        (of_type("spec.resync_request"), Ok(false)),
        (of_type("spec.update_request"), Ok(false)),
        (json!({"type": "io.open-cluster-management.cloudevents.heartbeat"}), Ok(false)),
        (json!({"specversion": null}), Err("specversion")),
        (json!({"sequenceid": "soon"}), Err("sequenceid")),
        (json!({"clustername": "a/#"}), Err("clustername")),
        (json!({"metadata": "{"}), Err("metadata")),
        (json!({"data": {"conditions": 7}}), Err("conditions")),
    ] {
        match (structured(&merged(event.clone(), patch.clone())).decode(&mut Pool::default()), expected) {
            (Ok(update), Ok(is_read)) => assert_eq!(matches!(update, Some(codec::News::Status(_))), is_read, "{patch}"),
            (Err(Malformed(problem)), Err(word)) => assert!(problem.contains(word), "{problem}"),
            (found, _) => panic!("{patch} gave {found:?}"),
        }
    }
}

#[test]
fn the_older_single_manifest_payload_reads_like_a_bundle() {
    let bundle = status_event("a", "web", 1, &rollout(2, 3, 1));
    let data = json!({"resourceStatus": null, "status": bundle["data"]["resourceStatus"][0]});
    let single = merged(
        bundle.clone(),
        json!({"type": "io.open-cluster-management.works.v1alpha1.manifests.status.update_request", "data": data}),
    );
    let [bundle, single] = [bundle, single].map(|event| match structured(&event).decode(&mut Pool::default()) {
        Ok(Some(codec::News::Status(update))) => update.work.unwrap(),
        other => panic!("{other:?}"),
    });
    assert_eq!((single.report.resources.len(), &single), (1, &bundle));
}

#[test]
fn conditions_follow_the_version_or_the_metadatas_generation_but_not_one_each() {
    for (applied, available, is_current) in [(2, 2, true), (1, 1, true), (2, 1, false)] {
        let metadata = json!({"generation": 1}).to_string();
        let mut event =
            merged(status_event("a", "web", 1, &rollout(3, 3, 1)), json!({"resourceversion": 2, "metadata": metadata}));
        event["data"]["conditions"][0]["observedGeneration"] = json!(applied);
        event["data"]["conditions"][1]["observedGeneration"] = json!(available);
        let Ok(Some(codec::News::Status(update))) = structured(&event).decode(&mut Pool::default()) else { panic!() };
        assert_eq!(update.work.unwrap().report.resources[0].outcome == crate::report::Outcome::Applied, is_current);
    }
}

#[test]
fn a_work_has_the_id_that_ocms_client_gives_it() {
    assert_eq!(codec::resource_id("retail", "edge-1", "shop"), "ea8f197e-6162-5fa0-aa4b-2d56465b0d32");
}

#[test]
fn a_deletion_missed_during_an_outage_is_found_and_a_silent_cluster_stays_unverified() {
    let mut store = connected(Recovery::AskAll);
    [("a", "web"), ("a", "db"), ("b", "web")]
        .iter()
        .for_each(|(cluster, name)| hear(&mut store, 0, cluster, name, 1, Some(3)));
    store.disconnect("cut");
    told(&mut store, 1);

    store.connect(at(100));
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(100)), [Text::default()]);
    hear(&mut store, 101, "a", "web", 2, Some(3));

    assert_eq!(told(&mut store, 101), ["Link(Resyncing)", "a/a-db Unverified", "a/a-web=3", "b/b-web Unverified"]);
    assert_eq!(
        store.clusters_to_ask(&ExpectedClusters::default(), at(104)),
        ["a", "b"].map(Text::from),
        "an answer may be lost"
    );
    assert_eq!(told(&mut store, 107), ["Link(Up)"]);
    assert_eq!(told(&mut store, 113), [""; 0]);
    assert_eq!(told(&mut store, 114), ["a/a-db gone", "Answered(\"a\")"]);
}

#[test]
fn a_cluster_that_missed_the_request_is_asked_again_and_all_are_at_long_intervals() {
    let mut store = connected(Recovery::AskAll);
    store.clusters_to_ask(&ExpectedClusters::default(), at(0));
    hear(&mut store, 100, "late", "web", 1, Some(3));
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(100)), [Text::from("late")]);

    told(&mut store, 1800);
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(1800)), [Text::default()]);
    assert_eq!(told(&mut store, 1859), [""; 0]);
    assert_eq!(told(&mut store, 1860), ["late/late-web Unverified"]);
}

#[test]
fn an_agent_that_connects_after_our_request_is_asked_until_it_has_answered() {
    let mut store = connected(Recovery::AskAll);
    store.clusters_to_ask(&ExpectedClusters::default(), at(0));
    let greeting = json!({"type": format!("{}.spec.resync_request", codec::BUNDLES)});
    let greeting = merged(status_event("late", "web", 1, &Value::Null), greeting);
    store.receive(Ok(structured(&greeting)), at(3));
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(3)), [Text::from("late")]);

    hear(&mut store, 4, "late", "web", 1, Some(3));
    told(&mut store, 14);
    store.receive(Ok(structured(&greeting)), at(20));
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(20)), []);
}

#[test]
fn without_a_broadcast_topic_each_known_cluster_is_asked_once() {
    let mut store = connected(Recovery::AskEach);
    let expected = ExpectedClusters { names: BTreeSet::from(["a".into(), "b".into()]), are_registered: false };
    assert_eq!(store.clusters_to_ask(&expected, at(0)), [Text::from("a"), "b".into()]);
    hear(&mut store, 1, "c", "web", 1, Some(3));
    assert_eq!(store.clusters_to_ask(&expected, at(1)), [Text::from("c")]);
}

#[test]
fn a_spec_that_passes_on_the_broker_is_awaited_and_so_is_its_deletion() {
    let mut store = connected(Recovery::AskAll);
    hear(&mut store, 0, "a", "web", 1, Some(3));
    told(&mut store, 0);
    let update = json!({"type": format!("{BUNDLES}.spec.update_request"), "resourceversion": 2, "data": {}});
    let update = merged(status_event("a", "web", 1, &Value::Null), update);
    store.receive(Ok(structured(&update)), at(1));
    assert_eq!(told(&mut store, 1), ["a/a-web AwaitingReport"]);
    store.receive(Ok(structured(&merged(update, json!({"deletiontimestamp": THEN})))), at(2));
    assert_eq!(told(&mut store, 2), ["a/a-web Terminating"]);
}

#[test]
fn a_work_that_was_created_again_while_we_were_away_is_not_held_to_its_old_spec() {
    let mut store = connected(Recovery::AskAll);
    let status = merged(status_event("a", "web", 1, &rollout(3, 3, 1)), json!({"resourceversion": 4}));
    let deletion =
        json!({"type": format!("{BUNDLES}.spec.update_request"), "resourceversion": 5, "deletiontimestamp": THEN});
    store.receive(Ok(structured(&status)), at(0));
    store.receive(Ok(structured(&merged(status, deletion))), at(0));
    assert_eq!(told(&mut store, 0), ["a/a-web Terminating"]);

    store.connect(at(100));
    hear(&mut store, 101, "a", "web", 9, Some(3));

    assert_eq!(told(&mut store, 101), ["a/a-web=3"]);
}

#[test]
fn an_agent_that_names_no_generation_is_fresh() {
    let mut event = status_event("a", "web", 1, &rollout(3, 3, 1));
    for condition in event["data"]["conditions"].as_array_mut().unwrap() {
        condition.as_object_mut().unwrap().remove("observedGeneration");
    }
    let mut hub = MemoryHub::new(rollup("CloudEvents"), Default::default());
    hub.tell(notices_of([event].into_iter()).into_iter().chain([Notice::Link(Link::Up)]));
    assert_eq!(hub.state(), "Ready");
}

#[test]
fn a_resync_that_the_server_fails_drops_nothing_and_is_asked_for_again_later() {
    let mut store = connected(Recovery::AskServer);
    hear(&mut store, 0, "a", "db", 1, Some(3));
    store.postpone_resync(at(5));
    hear(&mut store, 6, "a", "web", 1, Some(3));
    assert_eq!(told(&mut store, 100), ["Link(Resyncing)", "a/a-db=3", "a/a-web=3"]);
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(100)), []);
    assert_eq!(store.clusters_to_ask(&ExpectedClusters::default(), at(126)), [Text::default()]);
}

/// Two hundred agents with five works each, behind a broker that passes on only the first answers to each broadcast.
struct Fleet {
    store: Store,
    expected: ExpectedClusters,
    passed_on: usize,
    per_second: usize,
    under_way: VecDeque<(usize, usize)>,
    second: i64,
    hub: MemoryHub,
}

impl Fleet {
    fn new(passed_on: usize, per_second: usize, subject: Value) -> Self {
        let mut hub = MemoryHub::new(subject, Default::default());
        hub.tell([Notice::Link(Link::Resyncing)]);
        let store = connected(Recovery::AskAll);
        Self { store, expected: Default::default(), passed_on, per_second, under_way: VecDeque::new(), second: 0, hub }
    }

    /// Runs until the store has one of these to tell, and gives the rollup's state then.
    fn run_until(&mut self, notice: Notice) -> String {
        loop {
            self.second += 1;
            assert!(self.second < 600, "never {notice:?}");
            for asked in self.store.clusters_to_ask(&self.expected, at(self.second)) {
                let all = (0..200).flat_map(|cluster| (0..5).map(move |work| (cluster, work)));
                let answers = all.filter(|(cluster, _)| asked.is_empty() || *asked == *format!("edge-{cluster}"));
                self.under_way.extend(answers.take(self.passed_on));
            }
            for (cluster, work) in self.under_way.drain(..self.per_second.min(self.under_way.len())) {
                let event = status_event(&format!("edge-{cluster}"), &format!("web-{work}"), 1, &rollout(3, 3, 1));
                let event = merged(event, json!({"type": format!("{}.status.resync_response", codec::BUNDLES)}));
                self.store.receive(Ok(structured(&event)), at(self.second));
            }
            let notices = self.store.notices(at(self.second));
            let has_come = notices.contains(&notice);
            self.hub.tell(notices);
            if has_come {
                return format!("{} {}", self.hub.state(), self.hub.fold().summary.unwrap().ready);
            }
        }
    }
}

#[test]
fn a_resync_whose_answers_come_slowly_is_heard_to_its_end() {
    let mut fleet = Fleet::new(1000, 10, rollup("CloudEvents"));
    assert_eq!(fleet.run_until(Notice::Link(Link::Up)), "Ready 200/200");
}

#[test]
fn a_broker_that_drops_the_same_answers_each_time_holds_the_rollup_until_it_passes_them_on() {
    let mut fleet = Fleet::new(602, 1000, rollup("CloudEvents"));
    assert_eq!(fleet.run_until(Notice::Link(Link::Up)), "Reconciling 121/121");

    fleet.passed_on = 1000;
    assert_eq!(fleet.run_until(Notice::Lossy(false)), "Ready 200/200");
}

#[test]
fn dropped_answers_hold_nothing_back_where_the_clusters_are_named_or_registered() {
    let names: BTreeSet<Text> = (0..200).map(|cluster| format!("edge-{cluster}").into()).collect();
    for (spec, are_registered) in [(json!({"clusters": names}), false), (json!({}), true)] {
        let mut fleet = Fleet::new(602, 1000, merged(rollup("CloudEvents"), json!({"spec": spec})));
        fleet.expected = ExpectedClusters { names: names.clone(), are_registered };
        assert_eq!(fleet.run_until(Notice::Link(Link::Up)), "Ready 200/200");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn whatever_the_order_and_duplicates_the_highest_sequence_wins(order in prop::collection::vec(1..8i64, 1..16)) {
        let ready_of = |sequence: i64| (sequence % 3 != 0).then_some(sequence % 3);
        let mut store = connected(Recovery::AskAll);
        order.iter().for_each(|sequence| hear(&mut store, 0, "a", "web", *sequence, ready_of(*sequence)));
        let expected = ready_of(*order.iter().max().unwrap()).map_or("a/a-web gone".into(), |ready| format!("a/a-web={ready}"));
        prop_assert_eq!(told(&mut store, 0), [expected]);
    }

    #[test]
    fn any_event_is_counted_exactly_once(choice: usize, with in any_json(), bytes: Vec<u8>) {
        let mut event = status_event("a", "web", 1, &rollout(3, 3, 1));
        corrupt(&mut event, choice, with);
        let mut store = connected(Recovery::AskAll);
        store.receive(Ok(structured(&event)), at(0));
        store.receive(Ok(Envelope { data: bytes, ..structured(&event) }), at(0));
        let counts = store.notices(at(0)).into_iter().map(|notice| if let Notice::Counted(_, count) = notice { count } else { 0 });
        prop_assert_eq!(counts.sum::<u64>(), 2);
    }
}
