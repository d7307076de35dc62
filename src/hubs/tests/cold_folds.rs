//! Whatever has come before, such as lost reports, overrides, restores of etcd and refused writes, what is stored equals a cold fold.
//! Clusternet keeps the most in its ledger, so the histories are of that hub.

use std::collections::VecDeque;

use jiff::SignedDuration;

use super::*;

const CLUSTERS: [&str; 3] = ["a", "b", "c"];
const HEARTBEAT: i64 = 20;
/// None of these may have a false green. Those of further seeds are only counted.
const HISTORIES_BY_DEFAULT: u64 = 24;

#[derive(Default)]
struct Member {
    /// Images are numbered.
    sent: u32,
    running: u32,
    generation: i64,
    is_up: bool,
    /// Reports on their way to the hub.
    in_flight: VecDeque<Value>,
    /// When its rollout last made progress, by its own clock.
    progressed_at: Timestamp,
    died_at: Option<Timestamp>,
    /// How far its clock is ahead.
    skew: SignedDuration,
}

impl Member {
    fn status(&self) -> Value {
        let (reason, news) = if self.is_up {
            ("NewReplicaSetAvailable", "has successfully progressed")
        } else {
            ("ReplicaSetUpdated", "is progressing")
        };
        let message = format!(r#"ReplicaSet "web-{}" {news}."#, self.running);
        let progressing = merged(
            condition("Progressing", "True", reason),
            json!({"message": message, "lastUpdateTime": self.progressed_at}),
        );
        merged(rollout(if self.is_up { 3 } else { 1 }, 3, self.generation), json!({"conditions": [progressing]}))
    }
}

#[derive(PartialEq)]
enum Outcome {
    NotReady,
    Ready,
    FalseGreen,
}

struct Simulation {
    hub: MemoryHub,
    image: u32,
    members: [Member; 3],
    is_running: bool,
}

impl Simulation {
    fn new(max_details: usize) -> Self {
        let mut hub = MemoryHub::ready(&CLUSTERS, with_settings(Settings { max_details, ..Settings::default() }));
        hub.takes_workloads = true;
        let members = CLUSTERS.map(|_| Member {
            sent: 1,
            running: 1,
            generation: 1,
            is_up: true,
            progressed_at: hub.now,
            ..Member::default()
        });
        let mut simulation = Self { hub, image: 1, members, is_running: true };
        simulation.pass_time(0);
        simulation
    }

    fn pass_time(&mut self, seconds: i64) {
        self.hub.wait(seconds);
        for (name, member) in CLUSTERS.iter().zip(&self.members).filter(|(_, member)| member.died_at.is_none()) {
            self.hub.put(&cluster(name, self.hub.now + member.skew, HEARTBEAT));
        }
    }

    fn render(&mut self, at: usize) {
        let member = &mut self.members[at];
        if member.sent != self.image {
            member.sent = self.image;
            self.hub.render(CLUSTERS[at]);
        }
    }

    fn work(&mut self, at: usize) {
        let member = &mut self.members[at];
        if member.died_at.is_none() {
            if member.running != member.sent || !member.is_up {
                member.progressed_at = self.hub.now + member.skew;
            }
            member.is_up = member.running == member.sent;
            member.generation += i64::from(member.running != member.sent);
            member.running = member.sent;
            member.in_flight.push_back(member.status());
        }
    }

    fn deliver(&mut self, at: usize) {
        let member = &mut self.members[at];
        if let Some(status) = member.in_flight.pop_front() {
            self.hub.report(CLUSTERS[at], &status);
        }
    }

    /// A watch misses a report, and a list finds it.
    fn lose_an_event(&mut self, at: usize) {
        self.hub.is_deaf = true;
        self.deliver(at);
        self.hub.is_deaf = false;
        self.hub.relist_everything();
    }

    /// etcd goes back to a snapshot in which this cluster had failed, and no watch tells of it.
    fn restore_a_failure(&mut self, at: usize, seed: u64) {
        let path = path_of(&self.hub.description(CLUSTERS[at]));
        let status = self.hub.objects[&path]["status"].clone();
        self.hub.is_deaf = true;
        self.hub.set_description_status(CLUSTERS[at], json!({"phase": "Failure", "reason": "denied"}));
        self.hub.is_deaf = false;
        self.hub.relist_everything();
        assert_ne!(self.hub.state(), "Ready", "seed {seed}");
        self.hub.set_description_status(CLUSTERS[at], merged(status, json!({"phase": "Success"})));
    }

    fn toggle_override(&mut self, at: usize) {
        let rule = localization(CLUSTERS[at], "note", "ApplyNow", &config_map("1"), json!({}));
        if self.hub.objects.contains_key(&path_of(&rule)) {
            self.hub.delete(&rule);
        } else {
            self.hub.put(&rule);
        }
    }

    fn restart(&mut self) {
        self.hub.restart();
        self.is_running = true;
    }

    /// A report names no spec, so the hub alone cannot rule out `Outcome::FalseGreen`. Every other fault panics.
    fn fold_and_check(&mut self, seed: u64) -> Outcome {
        let is_ready = self.hub.state() == "Ready";
        check_nothing_is_left_to_write(&mut self.hub, seed);
        if !is_ready {
            return Outcome::NotReady;
        }
        for member in &self.members {
            let is_long_dead =
                member.died_at.is_some_and(|died| self.hub.now.duration_since(died).as_secs() > 3 * HEARTBEAT);
            assert!(!is_long_dead && member.sent == self.image, "false green with seed {seed}");
        }
        let is_done = self.members.iter().all(|member| member.running == self.image && member.is_up);
        if is_done { Outcome::Ready } else { Outcome::FalseGreen }
    }
}

/// The seeds to run. `HISTORIES=10000 cargo test --release` runs more.
pub fn histories(by_default: u64) -> std::ops::Range<u64> {
    0..std::env::var("HISTORIES").map_or(by_default, |count| count.parse().unwrap())
}

/// What is stored equals a cold fold, so neither this controller nor a new one has anything to write.
fn check_nothing_is_left_to_write(server: &mut Server, seed: u64) {
    server.written.clear();
    server.settle();
    assert_eq!(server.written, [], "a quiet hub was written to with seed {seed}");

    let mut cold = server.copy();
    cold.takes_workloads = true;
    cold.restart();
    cold.settle();
    for (path, object) in &cold.objects {
        assert_eq!(
            server.objects[path]["status"], object["status"],
            "{path} differs from a cold fold with seed {seed}"
        );
        assert_eq!(server.objects[path], *object, "{path} differs from a cold fold with seed {seed}");
    }
}

#[test]
fn what_is_stored_equals_a_cold_fold_and_is_ready_in_the_end() {
    let mut checked_after_an_edit = 0;
    let mut falsely_green = Vec::new();
    for seed in histories(HISTORIES_BY_DEFAULT) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = Simulation::new(if seed % 2 == 0 { 500 } else { 1 });
        for _ in 0..300 {
            let at = random.usize(..3);
            match random.u8(..100) {
                0 => {
                    world.image += 1;
                    world.hub.edit(0, deployment(&format!("web:{}", world.image), 3));
                }
                1..14 => world.render(at),
                14..30 => world.work(at),
                30..62 => world.deliver(at),
                62..65 => drop(world.members[at].in_flight.pop_front()),
                65 => drop(world.members[at].died_at.get_or_insert(world.hub.now)),
                66..69 => world.members[at].died_at = None,
                69..71 => {
                    world.hub.stop();
                    world.is_running = false;
                }
                71..77 => world.restart(),
                // In steps, since a cold start allows a second more for a heartbeat that the hub has dated.
                77..84 => world.pass_time(5 * random.i64(0..9)),
                84 => world.hub.refusals.push(HubError::refused(random.choice([409, 429, 500]).unwrap(), "try again")),
                85 => world.lose_an_event(at),
                86 => world.toggle_override(at),
                87 => world.members[at].skew = SignedDuration::from_secs(random.i64(-3600..3600)),
                88 if world.is_running => world.restore_a_failure(at, seed),
                _ if world.is_running => {
                    let outcome = world.fold_and_check(seed);
                    checked_after_an_edit += usize::from(outcome == Outcome::Ready && world.image > 1);
                    if outcome == Outcome::FalseGreen && falsely_green.last() != Some(&seed) {
                        falsely_green.push(seed);
                    }
                }
                _ => {}
            }
        }
        world.restart();
        for at in 0..3 {
            world.members[at].died_at = None;
            world.render(at);
            for _ in 0..2 {
                world.work(at);
            }
            for _ in 0..world.members[at].in_flight.len() {
                world.deliver(at);
            }
        }
        // Two heartbeats, since a clock that was set back can make the first equal to the one before it.
        world.pass_time(1);
        world.pass_time(30);
        assert_eq!(world.hub.state(), "Ready", "seed {seed}");
    }
    println!("{} histories had a false green: {falsely_green:?}", falsely_green.len());
    assert!(falsely_green.iter().all(|seed| *seed >= HISTORIES_BY_DEFAULT), "{falsely_green:?}");
    assert!(checked_after_an_edit > 5, "only {checked_after_an_edit} Ready states were checked");
}
