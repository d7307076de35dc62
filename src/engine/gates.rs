//! The reconciler of StatusGates and StatusRollups.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    application::{Application, Naming, TargetRef},
    assessments::{Shared, assess},
    gate::{Gate, Subject, invalid},
    hub::{Context, Hub, Request},
    maps::Links,
    plan::Plan,
    publisher::Publisher,
    registry::Hubs,
    stored::Stored,
    target::Target,
    world::World,
};
use crate::{
    api::{Reason, Text, object::Key},
    fold::{self, Folded, Ledger, Problem, Rows, Terms},
};

/// More names than this are not stored.
const MAX_KNOWN_CLUSTERS: usize = 5000;

#[derive(Default)]
pub struct Gates {
    entries: BTreeMap<Key, Entry>,
    by_application: Links<Application, Key>,
    pub shared: Shared,
}

pub struct Entry {
    pub gate: Gate,
    pub application: Result<Application, Problem>,
    /// For an event source: the clusters that must answer before they can be left out.
    awaited: BTreeSet<Text>,
}

impl Gates {
    pub fn get(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Entry)> {
        self.entries.iter()
    }

    pub fn on(&self, application: &Application) -> impl Iterator<Item = &Key> {
        self.by_application.get(application)
    }

    /// Those that some gate is about.
    pub fn applications(&self) -> impl Iterator<Item = &Application> {
        self.by_application.groups()
    }

    pub fn put(&mut self, key: &Key, new: Option<(Gate, Stored)>, hubs: &mut Hubs, context: &mut Context) {
        let target = Target::Gate(key.clone());
        let (gate, stored) = new.unzip();
        let mut needs_look = context.publisher.put(&target, stored);
        if self.get(key).map(|old| &old.gate) != gate.as_ref() {
            self.replace(key, gate, hubs);
            context.dirty.has_new_needs = true;
            needs_look = true;
        }
        if needs_look {
            context.dirty.mark(target.clone());
        }

        let memory = context.publisher.get(&target);
        let (Some(entry), Some(stored)) = (self.entries.get_mut(key), &memory.stored) else { return };
        if !entry.reads_events(hubs) {
            return;
        }
        context.dirty.has_new_needs |= needs_look;
        // An edit of the spec is how a user says to stop waiting for a cluster that is gone for good.
        if stored.status.observed_generation != Some(stored.generation) {
            entry.awaited.clear();
        } else if !memory.has_folded {
            entry.awaited = stored.status.known_clusters.iter().cloned().collect();
        }
    }

    fn replace(&mut self, key: &Key, gate: Option<Gate>, hubs: &mut Hubs) {
        let old = self.entries.remove(key);
        for hub in hubs.iter_mut() {
            hub.select(key, None);
        }
        let old_application = old.as_ref().and_then(|old| old.application.clone().ok());
        if let Some(application) = &old_application {
            self.by_application.unlink(application, key);
        }
        if let Some(gate) = gate {
            let application = resolve(key, &gate.subject, hubs);
            if let Ok(application) = &application {
                self.by_application.link(application.clone(), key.clone());
            }
            let awaited = old.map(|old| old.awaited).unwrap_or_default();
            self.entries.insert(key.clone(), Entry { gate, application, awaited });
        }
        if let Some(application) = old_application.filter(|application| self.on(application).next().is_none()) {
            self.shared.release(&application);
        }
    }

    pub fn stop_awaiting(&mut self, rollup: &Key, cluster: &Text) {
        if let Some(entry) = self.entries.get_mut(rollup) {
            entry.awaited.remove(cluster);
        }
    }

    /// A new event driver knows nothing yet, so the clusters known so far are waited for.
    pub fn await_known_clusters(&mut self, publisher: &Publisher) {
        for (key, entry) in &mut self.entries {
            entry.awaited = publisher.get(&Target::Gate(key.clone())).status.known_clusters.iter().cloned().collect();
        }
    }

    /// For brokers on which each cluster must be asked by name.
    pub fn expected_event_clusters(&self, hubs: &Hubs, publisher: &Publisher) -> BTreeSet<Text> {
        let mut expected = BTreeSet::new();
        for (key, entry) in self.iter().filter(|(_, entry)| entry.reads_events(hubs)) {
            expected.extend(entry.gate.clusters.iter().cloned());
            let stored = publisher.stored(&Target::Gate(key.clone()));
            expected.extend(stored.into_iter().flat_map(|stored| &stored.status.known_clusters).cloned());
        }
        for hub in hubs.iter().filter_map(|hub| hubs.get(hub.info().answers_from?)) {
            expected.extend(hub.clusters().all().map(|(key, _)| key.name.clone()));
        }
        expected
    }

    fn ledger<'a>(
        &'a self,
        key: &Key,
        entry: &Entry,
        application: &Application,
        publisher: &'a Publisher,
    ) -> &'a Ledger {
        let ledger_of = |gate: &Key| &publisher.get(&Target::Gate(gate.clone())).ledger;
        if application.has_stored_status() {
            return &publisher.get(&Target::Application(application.clone())).ledger;
        }
        if !entry.shares_rows(application) {
            return ledger_of(key);
        }
        // A new gate must not make the others forget what they have stored.
        let fullest = || self.on(application).map(ledger_of).max_by_key(|ledger| ledger.marks.len());
        self.shared.ledger(application).or_else(fullest).unwrap_or(ledger_of(key))
    }

    /// `None` if the gate is gone, or its source has not been heard from yet.
    fn assess(&self, key: &Key, hubs: &Hubs, world: World, publisher: &Publisher) -> Option<Rows> {
        let entry = self.get(key)?;
        let application = match &entry.application {
            Ok(application) => application,
            Err(problem) => return Some(Rows::blocked(problem.clone(), world.now)),
        };
        let request = Request {
            listed: &entry.gate.clusters,
            awaited: Some((&entry.awaited, &publisher.get(&Target::Gate(key.clone())).status)),
            ..Request::new(application, world)
        };
        assess(hubs.of(application)?, request, self.ledger(key, entry, application, publisher))
    }

    pub fn fold(&self, key: &Key, hubs: &Hubs, world: World, publisher: &Publisher) -> Option<Folded> {
        self.conclude(key, self.assess(key, hubs, world, publisher)?, hubs, world, publisher)
    }

    fn conclude(&self, key: &Key, mut rows: Rows, hubs: &Hubs, world: World, publisher: &Publisher) -> Option<Folded> {
        let entry = self.get(key)?;
        let gate = &entry.gate;
        let memory = publisher.get(&Target::Gate(key.clone()));
        let mut annotations = gate.annotations.clone();
        let mut invalid_spec = gate.invalid.clone();
        let mut remark = None;
        if let Some((application, hub)) = entry.with_hub(hubs) {
            if let Some(found) = hub.find(application, world) {
                annotations = annotations.or(&found.annotations);
            }
            if let Subject::Named(target) = &gate.subject
                && let Some(problem) = misnamed(target, application, hub, &rows)
            {
                rows = Rows::blocked(problem, world.now);
            }
            if application.has_stored_status() {
                rows.ledger = Ledger::default();
                if !gate.clusters.is_empty() {
                    invalid_spec = Some(invalid(format!("clusters cannot be set for a {}", application.kind.kind)));
                }
            }
            if application.is_selection() && gate.clusters.is_empty() {
                remark = hub.remarks(application, &memory.status, world).remark;
            }
        }
        let mut terms = Terms {
            generation: memory.generation(),
            target: gate.target,
            invalid: invalid_spec,
            remark,
            room: memory.room(world.now),
            ..world.config.terms(&annotations)
        };
        terms.release = fold::Release {
            revision: terms.release.revision.or(gate.release.revision.clone()),
            ..gate.release.clone()
        };
        if entry.reads_events(hubs) {
            let names = rows.fleet.members.iter().map(|member| member.name.clone());
            terms.known_clusters = names.take(MAX_KNOWN_CLUSTERS).collect();
        }
        Some(fold::conclude(rows, &terms, memory.basis(world)))
    }

    pub fn plan(&mut self, key: &Key, hubs: &Hubs, context: &mut Context) -> Plan {
        let target = Target::Gate(key.clone());
        let world = context.world;
        let is_live = context.publisher.stored(&target).is_some_and(|stored| !stored.is_deleting);
        let Some(entry) = self.get(key).filter(|_| is_live) else { return Plan::gone() };
        let shared_with = entry.application.clone().ok().filter(|application| entry.shares_rows(application));
        let rows = match shared_with.as_ref().and_then(|application| self.shared.rows(application, world)) {
            Some(rows) => rows,
            None => {
                let Some(rows) = self.assess(key, hubs, world, context.publisher) else { return Plan::idle() };
                if let Some(application) = &shared_with {
                    let gates = self.on(application).count();
                    self.shared.keep(application, &rows, gates);
                }
                rows
            }
        };
        match self.conclude(key, rows, hubs, world, context.publisher) {
            Some(folded) => context.publisher.publish(&target, target.id(), folded, context.effects),
            None => Plan::gone(),
        }
    }
}

impl Entry {
    pub fn with_hub<'a>(&'a self, hubs: &'a Hubs) -> Option<(&'a Application, &'a dyn Hub)> {
        let application = self.application.as_ref().ok()?;
        Some((application, hubs.of(application)?))
    }

    pub fn reads_events(&self, hubs: &Hubs) -> bool {
        self.with_hub(hubs).is_some_and(|(_, hub)| hub.info().is_reached_through_events())
    }

    /// A list of clusters makes the rows this gate's own.
    fn shares_rows(&self, application: &Application) -> bool {
        self.gate.clusters.is_empty() && !application.is_selection()
    }
}

/// One hub takes a target of any kind, by its name alone. This finds those that are not its own after all.
fn misnamed(target: &TargetRef, application: &Application, hub: &dyn Hub, rows: &Rows) -> Option<Problem> {
    if application.kind.naming != Naming::AfterItsKind {
        return None;
    }
    let kind = &target.kind;
    let is_a_namesake = target.group.as_ref().is_some_and(|group| hub.id_of(application).group() != &**group);
    match rows.fleet.blocker.as_ref().map(|blocker| &blocker.reason) {
        Some(Reason::SourceMissing) => Some(invalid(format!("this hub has no applications of the kind {kind}"))),
        Some(Reason::SourceUnavailable) => None,
        reason if is_a_namesake || reason == Some(&Reason::TargetMissing) => {
            let group = target.group.iter().filter(|group| !group.is_empty()).map(|group| format!(".{group}"));
            let message = format!("there is no {kind}{} {}", String::from_iter(group), target.key);
            Some(Problem::new(Reason::TargetMissing, message))
        }
        _ => None,
    }
}

fn resolve(gate: &Key, subject: &Subject, hubs: &mut Hubs) -> Result<Application, Problem> {
    match subject {
        Subject::Invalid(problem) => Err(problem.clone()),
        Subject::Named(target) => resolve_name(gate, target, hubs),
        Subject::Works(selection) => {
            let hub = hubs.iter_mut().find(|hub| hub.info().source == Some(selection.source));
            hub.and_then(|hub| hub.select(gate, Some(selection)))
                .ok_or_else(|| invalid("this source has no works to select"))
        }
    }
}

fn resolve_name(gate: &Key, target: &TargetRef, hubs: &Hubs) -> Result<Application, Problem> {
    let kind = &target.kind;
    if target.key.namespace.is_empty() && hubs.named_kind(target).is_some_and(|known| known.is_namespaced) {
        return Err(invalid(format!("targetRef needs the namespace of the {kind}")));
    }
    let application =
        hubs.resolve(target).ok_or_else(|| invalid(format!("no hub has applications of the kind {kind}")))?;
    if !gate.namespace.is_empty() && application.key.namespace.is_empty() {
        let kind = application.kind.kind;
        return Err(invalid(format!("a {kind} belongs to no namespace, so a StatusRollup must name it")));
    }
    Ok(application)
}
