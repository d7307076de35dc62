//! One seeded history: a user's releases and the faults around them, on one hub, with one or two controllers and a `wait`.

mod checks;
mod faults;
mod releases;

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{
    agenda::{Agenda, Step},
    fleet::Fleet,
    hubs::{CLUSTERS, Entry},
    member::{BAD_IMAGE, Objects},
    replica::{Replica, ReplicaStep, Surroundings, Troubles},
    truth::{Release, Truth},
};
use crate::{
    api::{json::Json, status::State},
    engine::{Input, Mode, Target, TargetRef, WatchScope},
    fixtures::{store::Store, *},
    hubs::Setup,
};

/// No object has this stamp.
const NOWHERE: &str = "fffffffffff";
const OURS: &str = "statusfold.io/v1alpha1";
/// After the last release, and the end of the last fault.
const READY_WITHIN: Duration = Duration::from_secs(90);

pub enum Move {
    /// With how many are to follow.
    Release(usize),
    Edit(Objects),
    Ask(usize),
    Fault,
    Mend(String),
    Elect,
}

/// What a seed chooses for a whole history.
#[derive(Debug)]
struct Terms {
    /// The members are asked, and the fleet is unruly.
    must_confirm: bool,
    has_routes: bool,
    /// Otherwise only the ConfigMap has a stamp, and only it is edited.
    stamps_workload: bool,
    needed: usize,
}

#[derive(Default)]
pub struct Outcome {
    /// How often Ready at a named revision was held against the truth.
    pub passes: usize,
    /// It had a gate that names no revision.
    pub has_unnamed: bool,
    pub has_unnamed_false_green: bool,
    /// It became Ready only once the user did what its row said.
    pub has_needed_advice: bool,
}

/// A release, and when a gate or a `wait` was told to ask for it.
#[derive(Clone, Copy)]
struct Asked {
    release: usize,
    at: Duration,
}

pub struct History {
    hub: &'static Entry,
    terms: Terms,
    started: Timestamp,
    store: Store,
    agenda: Agenda,
    fleet: Fleet,
    truth: Truth,
    troubles: Troubles,
    target: Value,
    /// The release that the user wants now.
    wanted: Asked,
    /// What the gate's spec names now.
    asked: Asked,
    replicas: BTreeMap<usize, Replica>,
    replicas_started: usize,
    controllers: Vec<usize>,
    /// The Lease's holder, and its last renewal.
    leader: Option<(usize, Duration)>,
    wait: Option<(usize, Target, Asked)>,
    /// When the last release and the last fault will be over, once that is known.
    calm_from: Option<Duration>,
    troubled_until: Duration,
    is_ready: bool,
    outcome: Outcome,
}

fn is_traced() -> bool {
    std::env::var_os("TRACE").is_some()
}

impl History {
    pub fn new(hub: &'static Entry, seed: u64) -> Self {
        let mut agenda = Agenda::new(seed);
        let must_confirm = agenda.one_in(3);
        let terms = Terms {
            must_confirm,
            has_routes: must_confirm || agenda.one_in(4),
            stamps_workload: !agenda.one_in(4),
            needed: if agenda.one_in(5) { 2 } else { 3 },
        };
        let store = Store::default();
        Self {
            hub,
            fleet: Fleet::new((hub.new)(agenda.one_in(3)), must_confirm),
            terms,
            started: store.now,
            store,
            agenda,
            truth: Truth::default(),
            troubles: Troubles { has_flaky_writes: true, ..Troubles::default() },
            target: Value::Null,
            wanted: Asked { release: 0, at: Duration::ZERO },
            asked: Asked { release: 0, at: Duration::ZERO },
            replicas: BTreeMap::new(),
            replicas_started: 0,
            controllers: Vec::new(),
            leader: None,
            wait: None,
            calm_from: None,
            troubled_until: Duration::ZERO,
            is_ready: false,
            outcome: Outcome::default(),
        }
    }

    /// The error says which promise was broken.
    pub fn run(mut self) -> Result<Outcome, String> {
        self.install();
        while !(self.is_ready && self.wait.is_none() && self.calm_from.is_some_and(|from| self.agenda.now >= from)) {
            if self.calm_from.is_some_and(|from| self.agenda.now > from + READY_WITHIN) {
                self.follow_advice()?;
            }
            self.step()?;
        }
        Ok(self.outcome)
    }

    fn install(&mut self) {
        let first = self.new_release("web:0");
        let objects = self.truth.releases[first].objects.clone();
        self.target = self.fleet.model.install(&mut self.store, &objects);
        for member in &mut self.fleet.members {
            member.skew =
                SignedDuration::from_secs(if self.agenda.one_in(8) { self.agenda.random.i64(-600..600) } else { 0 });
        }
        self.fleet.start(&mut self.agenda);
        if self.agenda.one_in(4) {
            self.outcome.has_unnamed = true;
            self.store.merge("kubectl", self.gate("unnamed", json!({})));
        }
        if self.agenda.one_in(8) {
            self.store.merge("kubectl", self.gate("nowhere", json!({"revision": NOWHERE, "minHealthyClusters": 0})));
        }
        self.agenda.add(Duration::ZERO, Step::Move(Move::Ask(first)));
        let count = if self.agenda.one_in(3) { 2 } else { 1 };
        self.controllers = (0..count).map(|_| self.start(self.setup())).collect();
        self.agenda.add(Duration::ZERO, Step::Move(Move::Elect));
        let time = self.agenda.in_seconds(0..20);
        let count = self.agenda.random.usize(0..3);
        self.agenda.add(time, Step::Move(Move::Release(count)));
    }

    fn gate(&self, name: &str, spec: Value) -> Value {
        let target = json!({"kind": self.target["kind"], "name": self.target["metadata"]["name"]});
        let spec = merged(json!({"targetRef": target, "confirm": self.terms.must_confirm}), spec);
        let namespace = text(&self.target["metadata"]["namespace"]);
        let kind = if namespace.is_empty() { "StatusRollup" } else { "StatusGate" };
        object(OURS, kind, namespace, name, json!({"spec": spec}))
    }

    fn setup(&self) -> Setup {
        let mut setup = Setup::default();
        setup.config.scope = WatchScope::whole_hub();
        if self.terms.has_routes {
            setup.config.routes.contexts = CLUSTERS.map(|name| (name.into(), name.into())).into();
        }
        setup
    }

    fn start(&mut self, setup: Setup) -> usize {
        self.replicas_started += 1;
        let number = self.replicas_started;
        self.replicas.insert(number, Replica::new(number, setup.engine(Mode::Follow), &mut self.agenda));
        number
    }

    fn tell(&mut self, replica: usize, time: Duration, input: Input) {
        self.agenda.add(time, Step::Replica(replica, ReplicaStep::Input(input)));
    }

    fn step(&mut self) -> Result<(), String> {
        let step = self.agenda.next();
        self.store.now = self.started + self.agenda.now;
        match step {
            Step::Move(next) => self.make(next),
            Step::Fleet(step) => {
                self.fleet.take(step, &mut self.store, &mut self.agenda);
                let has_moved = self.truth.look_at(&self.fleet.members, self.agenda.now);
                if has_moved && is_traced() {
                    println!("{:.2?} the members run {:?}", self.agenda.now, self.truth.running);
                }
            }
            Step::Replica(number, step) => {
                let Some(replica) = self.replicas.get_mut(&number) else { return Ok(()) };
                let mut around = Surroundings {
                    store: &mut self.store,
                    agenda: &mut self.agenda,
                    members: &self.fleet.members,
                    troubles: &self.troubles,
                };
                replica.take(step, &mut around);
                self.check_wait()?;
            }
        }
        for path in std::mem::take(&mut self.store.changed) {
            self.announce(&path);
            self.check_gate(&path)?;
        }
        Ok(())
    }

    fn announce(&mut self, path: &str) {
        let object = &self.store.objects[path];
        let shown = self.troubles.damaged.get(path).unwrap_or(object);
        let json: Option<Rc<str>> = (!shown.is_null()).then(|| shown.to_string().into());
        if is_traced() {
            println!(
                "{:.2?} {path} {}",
                self.agenda.now,
                merged(shown.clone(), json!({"metadata": {"managedFields": null}}))
            );
        }
        for replica in self.replicas.values_mut() {
            replica.announce(object, json.as_ref(), &mut self.agenda);
        }
    }

    fn make(&mut self, next: Move) {
        match next {
            Move::Release(left) => self.release(left),
            Move::Edit(objects) => self.fleet.edit(&mut self.store, &mut self.agenda, &objects),
            Move::Ask(release) => self.ask(release),
            Move::Fault => self.fault(),
            Move::Mend(path) => {
                self.troubles.damaged.remove(&path);
                self.announce(&path);
            }
            Move::Elect => self.elect(),
        }
    }
}
