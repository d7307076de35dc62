//! One engine, as a controller or as a `wait`, and its connections. Each watch event, read and write is in flight for a
//! time, and a write can land and lose its answer.

use std::{
    collections::{BTreeMap, HashSet},
    rc::Rc,
    time::Duration,
};

use kube::core::SelectorExt;
use serde_json::{Value, json};

use super::{
    agenda::{Agenda, Step},
    hubs::CLUSTERS,
    member::Member,
};
use crate::{
    api::{HubError, object::Key},
    engine::{self, *},
    fixtures::{store::*, text},
    report::Pool,
};

const READ_TIMEOUT: Duration = Duration::from_secs(5);

pub enum ReplicaStep {
    Tick,
    Input(Input),
    /// With `None` for an object that is gone.
    Event(WatchId, Key, Option<Rc<str>>),
    List(WatchId),
    Write(Write),
    Read(Reader, Read),
}

/// What goes wrong between us and the servers, and until when.
#[derive(Default)]
pub struct Troubles {
    pub forbidden: (String, Duration),
    /// An object as our watches have it meanwhile, or null.
    pub damaged: BTreeMap<String, Value>,
    pub hangs_until: [Duration; 3],
    pub refuses_until: [Duration; 3],
    pub has_flaky_writes: bool,
}

pub struct Surroundings<'a> {
    pub store: &'a mut Store,
    pub agenda: &'a mut Agenda,
    pub members: &'a [Member; 3],
    pub troubles: &'a Troubles,
}

struct Watch {
    collection: Collection,
    reduce: Reduce,
    pool: Pool,
    /// Its events come in order. `None` while it is not listed.
    last_event: Option<Duration>,
    /// The objects whose labels have matched.
    named: HashSet<Key>,
}

pub struct Replica {
    number: usize,
    pub engine: Engine,
    paused_until: Duration,
    /// What has come while it was paused.
    backlog: Vec<ReplicaStep>,
    watches: BTreeMap<WatchId, Watch>,
    next_tick: Option<Duration>,
    /// Set when the engine has folded something.
    pub has_folded: bool,
}

impl Replica {
    pub fn new(number: usize, engine: Engine, agenda: &mut Agenda) -> Self {
        agenda.add(agenda.now, Step::Replica(number, ReplicaStep::Tick));
        let watches = BTreeMap::new();
        Self {
            number,
            engine,
            paused_until: Duration::ZERO,
            backlog: Vec::new(),
            watches,
            next_tick: None,
            has_folded: false,
        }
    }

    pub fn pause(&mut self, until: Duration, agenda: &mut Agenda) {
        self.paused_until = self.paused_until.max(until);
        agenda.add(until, Step::Replica(self.number, ReplicaStep::Tick));
    }

    pub fn is_paused(&self, now: Duration) -> bool {
        now < self.paused_until
    }

    fn soon(&self, agenda: &mut Agenda, step: ReplicaStep) {
        let time = agenda.soon();
        agenda.add(time, Step::Replica(self.number, step));
    }

    /// `shown` is the object's JSON. One whose labels do not match is gone for that watch.
    pub fn announce(&mut self, object: &Value, shown: Option<&Rc<str>>, agenda: &mut Agenda) {
        for (id, watch) in self.watches.iter_mut().filter(|(_, watch)| is_in(&watch.collection, object)) {
            let Some(last_event) = &mut watch.last_event else { continue };
            let key = key_of(object);
            let json = shown.filter(|_| has_the_labels(&watch.collection, object)).cloned();
            if json.is_some() {
                watch.named.insert(key.clone());
            } else if !watch.named.remove(&key) {
                continue;
            }
            *last_event = agenda.soon().max(*last_event);
            agenda.add(*last_event, Step::Replica(self.number, ReplicaStep::Event(*id, key, json)));
        }
    }

    /// The server ends its watches of a kind.
    pub fn cut(&mut self, kind: &str, agenda: &mut Agenda) {
        for (id, _) in self.watches.iter().filter(|(_, watch)| watch.collection.kind.names().kind == kind) {
            self.soon(agenda, ReplicaStep::List(*id));
        }
    }

    pub fn take(&mut self, step: ReplicaStep, around: &mut Surroundings) {
        // A write that has left is on its way, whatever becomes of its sender.
        if self.is_paused(around.agenda.now) && !matches!(step, ReplicaStep::Write(_)) {
            return self.backlog.push(step);
        }
        if !self.is_paused(around.agenda.now) && !self.backlog.is_empty() {
            let backlog = std::mem::take(&mut self.backlog);
            self.handle(Input::Unwatched(Gap::Pause), around);
            for earlier in backlog {
                self.take(earlier, around);
            }
        }
        match step {
            ReplicaStep::Tick => {
                self.next_tick = None;
                self.handle(Input::Tick, around);
            }
            ReplicaStep::Input(input) => self.handle(input, around),
            ReplicaStep::Event(id, key, json) => {
                let Some(watch) = self.watches.get_mut(&id).filter(|watch| watch.last_event.is_some()) else { return };
                let update = update_of(watch.reduce, key, json.as_deref(), &mut watch.pool);
                self.handle(Input::Watch(id, Signal::Changes(vec![update])), around);
            }
            ReplicaStep::List(id) => self.list(id, around),
            ReplicaStep::Write(write) => self.write(write, around),
            ReplicaStep::Read(reader, read) => self.read(reader, read, around),
        }
    }

    fn handle(&mut self, input: Input, around: &mut Surroundings) {
        let agenda = &mut *around.agenda;
        for effect in self.engine.handle(input, Now { time: around.store.now, uptime: agenda.now }) {
            match effect {
                Effect::StartWatch { id, collection, reduce, ruled } => {
                    self.watches.insert(
                        id,
                        Watch { collection, reduce, pool: Pool::new(ruled), last_event: None, named: HashSet::new() },
                    );
                    self.soon(agenda, ReplicaStep::List(id));
                }
                Effect::StopWatch(id) => {
                    self.watches.remove(&id);
                }
                Effect::Relist(id) => self.soon(agenda, ReplicaStep::List(id)),
                Effect::Write(write) => self.soon(agenda, ReplicaStep::Write(write)),
                Effect::Read(reader, read) => self.soon(agenda, ReplicaStep::Read(reader, read)),
                Effect::Judge(judgement) => self.soon(agenda, ReplicaStep::Input(judgement.run())),
                Effect::Note(Note::Folded(_)) => self.has_folded = true,
                Effect::Note(_) | Effect::Event(_) | Effect::ExpectClusters(_) => {}
            }
        }
        let Some(due) = self.engine.next_due().map(|due| due.max(agenda.now)) else { return };
        if self.next_tick.is_none_or(|planned| due < planned) {
            self.next_tick = Some(due);
            agenda.add(due, Step::Replica(self.number, ReplicaStep::Tick));
        }
    }

    fn list(&mut self, id: WatchId, around: &mut Surroundings) {
        let Some(watch) = self.watches.get_mut(&id) else { return };
        let agenda = &mut *around.agenda;
        // A list must not overtake the events before it.
        if let Some(last_event) = watch.last_event.filter(|last_event| *last_event >= agenda.now) {
            return agenda
                .add(last_event + Duration::from_millis(1), Step::Replica(self.number, ReplicaStep::List(id)));
        }
        let (forbidden, until) = &around.troubles.forbidden;
        if agenda.now < *until && watch.collection.kind.names().kind == forbidden {
            watch.last_event = None;
            let time = agenda.in_seconds(1..4);
            agenda.add(time, Step::Replica(self.number, ReplicaStep::List(id)));
            return self.handle(Input::Watch(id, Signal::Failed(HubError::refused(403, "forbidden"))), around);
        }
        watch.last_event = Some(agenda.now);
        let mut changes = Vec::new();
        for (path, object) in &around.store.objects {
            let object = around.troubles.damaged.get(path).unwrap_or(object);
            if is_in(&watch.collection, object) && has_the_labels(&watch.collection, object) {
                watch.named.insert(key_of(object));
                changes.push(update_of(watch.reduce, key_of(object), Some(&object.to_string()), &mut watch.pool));
            }
        }
        for signal in [Signal::Listing, Signal::Changes(changes), Signal::Listed(around.store.now)] {
            self.handle(Input::Watch(id, signal), around);
        }
    }

    fn write(&mut self, write: Write, around: &mut Surroundings) {
        let mut is_flaky = || around.troubles.has_flaky_writes && around.agenda.one_in(20);
        let result = if is_flaky() {
            Err(HubError::refused(429, "slow down"))
        } else {
            let result = around.store.take("statusfold", &write);
            if is_flaky() { Err(no_answer()) } else { result }
        };
        self.soon(around.agenda, ReplicaStep::Input(Input::Written(write, result)));
    }

    fn read(&mut self, reader: Reader, read: Read, around: &mut Surroundings) {
        let Surroundings { agenda, troubles, .. } = around;
        let mut arrival = agenda.soon();
        let answer = match &read.place {
            Place::Hub => {
                let found = around.store.objects.get(&format!("{}/{}", read.path, read.narrowing.name));
                Ok(json!({"items": found.as_slice()}))
            }
            Place::Member(route) => match CLUSTERS.iter().position(|name| **name == *route.cluster).unwrap() {
                at if agenda.now < troubles.hangs_until[at] => {
                    arrival += READ_TIMEOUT;
                    Err(no_answer())
                }
                at if agenda.now < troubles.refuses_until[at] => Err(HubError::refused(403, "forbidden")),
                at => around.members[at].get(&read.path),
            },
        };
        let next = match (read.then)(answer) {
            engine::Step::Done(change) => ReplicaStep::Input(Input::Read(reader, change)),
            engine::Step::Read(next) => ReplicaStep::Read(reader, next),
        };
        agenda.add(arrival, Step::Replica(self.number, next));
    }
}

fn no_answer() -> HubError {
    HubError::Unreachable { server: "server".into(), cause: "no answer".into() }
}

fn has_the_labels(Collection { kind, narrowing }: &Collection, object: &Value) -> bool {
    let selectors = [kind.spec.selector, &narrowing.labels].into_iter().filter(|selector| !selector.is_empty());
    selectors.into_iter().all(|selector| {
        let labels = object["metadata"]["labels"].as_object().into_iter().flatten();
        let labels = labels.map(|(key, value)| (key.clone(), text(value).to_owned())).collect();
        parse_selector(&selector_from_text(selector).unwrap()).unwrap().matches(&labels)
    })
}
