//! The StatusGates and StatusRollups, and which applications each is about.

use std::collections::{BTreeMap, BTreeSet};

use kube::core::SelectorExt;

use super::{
    application::{Application, TargetRef},
    assessments::Shared,
    gate::{Gate, Subject, invalid},
    hub::{Context, Hub},
    maps::Links,
    messages::ExpectedClusters,
    publisher::Publisher,
    registry::Hubs,
    stored::Stored,
    target::Target,
    world::World,
};
use crate::{
    api::{Text, object::Key},
    fold::Problem,
};

#[derive(Default)]
pub struct Gates {
    entries: BTreeMap<Key, Entry>,
    by_application: Links<Application, Key>,
    with_selector: BTreeSet<Key>,
    pub shared: Shared,
}

pub struct Entry {
    pub gate: Gate,
    pub applications: Result<Vec<Application>, Problem>,
    /// For an event source: the clusters that must answer before they can be left out.
    pub awaited: BTreeSet<Text>,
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

    /// The applications that some gate is about.
    pub fn applications(&self) -> impl Iterator<Item = &Application> {
        self.by_application.groups()
    }

    pub fn put(&mut self, key: &Key, new: Option<(Gate, Stored)>, hubs: &mut Hubs, context: &mut Context) {
        let target = Target::Gate(key.clone());
        let (gate, stored) = new.unzip();
        let mut needs_look = context.publisher.put(&target, stored);
        if self.get(key).map(|old| &old.gate) != gate.as_ref() {
            self.replace(key, gate, hubs);
            if self.with_selector.contains(key) {
                self.select(key, hubs, context.world);
            }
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
        self.with_selector.remove(key);
        let before = old.as_ref().map(|old| old.applications().to_vec()).unwrap_or_default();
        if let Some(gate) = gate {
            if matches!(gate.subject, Subject::Labelled(_)) {
                self.with_selector.insert(key.clone());
            }
            let applications = resolve(key, &gate.subject, hubs);
            let awaited = old.map(|old| old.awaited).unwrap_or_default();
            self.entries.insert(key.clone(), Entry { gate, applications, awaited });
        }
        self.relink(key, &before);
    }

    fn relink(&mut self, key: &Key, before: &[Application]) {
        for application in before {
            self.by_application.unlink(application, key);
        }
        for application in self.entries.get(key).into_iter().flat_map(Entry::applications) {
            self.by_application.link(application.clone(), key.clone());
        }
        for application in before.iter().filter(|application| self.by_application.get(application).next().is_none()) {
            self.shared.release(application);
        }
    }

    pub fn has_selector(&self) -> bool {
        !self.with_selector.is_empty()
    }

    /// Applies the selectors of these namespaces again, or with `None` all of them. Returns their gates.
    pub fn reselect(&mut self, namespaces: Option<&BTreeSet<Text>>, hubs: &Hubs, world: World) -> Vec<Key> {
        let is_concerned =
            |key: &&Key| namespaces.is_none_or(|changed| changed.contains(&key.namespace) || changed.contains(""));
        let gates = Vec::from_iter(self.with_selector.iter().filter(is_concerned).cloned());
        for key in &gates {
            self.select(key, hubs, world);
        }
        gates
    }

    fn select(&mut self, key: &Key, hubs: &Hubs, world: World) {
        let Some(Entry { gate: Gate { subject: Subject::Labelled(selector), .. }, applications, .. }) =
            self.entries.get_mut(key)
        else {
            return;
        };
        // A command's own selector takes in the applications that belong to no namespace.
        let is_made_up = Target::Gate(key.clone()).is_made_up();
        let is_in_reach = |found: &Application| {
            found.key.namespace == key.namespace || (is_made_up && found.key.namespace.is_empty())
        };
        let mut selected = Vec::new();
        for hub in hubs.iter() {
            let matches = |found: &Application| {
                hub.find(found, world).and_then(|found| found.labels).is_some_and(|labels| selector.matches(labels))
            };
            selected.extend(hub.nameable(world).into_iter().filter(|found| is_in_reach(found) && matches(found)));
        }
        let before = std::mem::replace(applications, Ok(selected)).unwrap_or_default();
        self.relink(key, &before);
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
    pub fn expected_event_clusters(&self, hubs: &Hubs, publisher: &Publisher) -> ExpectedClusters {
        let mut expected = BTreeSet::new();
        for (key, entry) in self.iter().filter(|(_, entry)| entry.reads_events(hubs)) {
            expected.extend(entry.gate.clusters.iter().cloned());
            let stored = publisher.stored(&Target::Gate(key.clone()));
            expected.extend(stored.into_iter().flat_map(|stored| &stored.status.known_clusters).cloned());
        }
        let mut are_registered = false;
        for hub in hubs.iter().filter_map(|hub| hubs.get(hub.info().answers_from?)) {
            are_registered |= hub.clusters().all().next().is_some();
            expected.extend(hub.clusters().all().map(|(key, _)| key.name.clone()));
        }
        ExpectedClusters { names: expected, are_registered }
    }
}

impl Entry {
    pub fn applications(&self) -> &[Application] {
        self.applications.as_deref().unwrap_or_default()
    }

    /// `None` for a gate with a selector, however many it matches.
    pub fn sole_application(&self) -> Option<&Application> {
        self.applications().first().filter(|_| !matches!(self.gate.subject, Subject::Labelled(_)))
    }

    pub fn with_hub<'a>(&'a self, hubs: &'a Hubs) -> Option<(&'a Application, &'a dyn Hub)> {
        let application = self.sole_application()?;
        Some((application, hubs.of(application)?))
    }

    pub fn reads_events(&self, hubs: &Hubs) -> bool {
        self.with_hub(hubs).is_some_and(|(_, hub)| hub.info().is_reached_through_events())
    }

    /// The application whose rows it shares with other gates. A list of clusters makes the rows this gate's own.
    pub fn shared_application(&self) -> Option<&Application> {
        self.sole_application().filter(|application| self.gate.clusters.is_empty() && !application.is_selection())
    }
}

fn resolve(gate: &Key, subject: &Subject, hubs: &mut Hubs) -> Result<Vec<Application>, Problem> {
    let application = match subject {
        Subject::Invalid(problem) => Err(problem.clone()),
        Subject::Labelled(_) => return Ok(Vec::new()),
        Subject::Named(target) => resolve_name(gate, target, hubs),
        Subject::Works(selection) => {
            let hub = hubs.iter_mut().find(|hub| hub.info().source == Some(selection.source));
            hub.and_then(|hub| hub.select(gate, Some(selection)))
                .ok_or_else(|| invalid("this source has no works to select"))
        }
    };
    Ok(vec![application?])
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
