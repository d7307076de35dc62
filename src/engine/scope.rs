//! Which collections to watch, and which applications to show.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{
    application::Application,
    collection::{Collection, Narrowing},
    config::Discovery,
    gates::Entry,
    hub::{Hub, Need},
    kinds::Role,
    ours,
    signal::WatchState,
    state::Engine,
    target::Target,
};

impl Engine {
    pub(super) fn discovers(&self) -> bool {
        match self.config.scope.discovery {
            Discovery::Off => false,
            Discovery::On => true,
            Discovery::AsFallback => {
                let is_known =
                    |kind| !matches!(self.watch_states.of(kind), WatchState::Syncing | WatchState::Unwatched);
                let mut subjects = self.hubs.kinds().filter(|kind| kind.role == Role::Subject);
                !self.publisher.has_any_stored() && subjects.all(is_known)
            }
        }
    }

    /// The hub's applications that have a status of their own, rather than only their gates.
    pub(super) fn shown(&self, hub: &dyn Hub, now: Timestamp) -> BTreeSet<Application> {
        let scope = &self.config.scope;
        let world = self.world(now);
        if hub.info().stores_statuses() {
            return hub.applications(world);
        }
        if !scope.only.is_empty() {
            let named = scope.only.iter().filter_map(|target| match target {
                Target::Application(application) if application.kind.hub == hub.info().id => Some(application),
                _ => None,
            });
            return named.filter(|application| hub.find(application, world).is_some()).cloned().collect();
        }
        let mut applications = if self.discovers() { hub.applications(world) } else { BTreeSet::new() };
        applications.retain(|application| scope.covers(&application.key.namespace));
        applications
    }

    /// Whether an application whose status is stored nowhere is folded for its own sake.
    pub(super) fn shows(&self, application: &Application, now: Timestamp) -> bool {
        let scope = &self.config.scope;
        let found = self.hubs.of(application).and_then(|hub| hub.find(application, self.world(now)));
        if scope.only.is_empty() {
            found.is_some_and(|found| found.is_listed) && self.discovers() && scope.covers(&application.key.namespace)
        } else {
            found.is_some() && scope.only.contains(&Target::Application(application.clone()))
        }
    }

    pub(super) fn collections(&self, now: Timestamp) -> BTreeSet<Collection> {
        let scope = &self.config.scope;
        let world = self.world(now);
        let mut wanted = BTreeSet::from([Collection::all(ours::RULES)]);
        for target in &scope.only {
            if let (Target::Gate(key), Some(kind)) = (target, target.kind()) {
                wanted.insert(Collection::new(kind, Narrowing::named(&key.namespace, &key.name)));
            }
            if self.gates.has_selector() {
                wanted.extend(self.hubs.iter().flat_map(|hub| hub.watches(Need::IfPresent, world)));
                continue;
            }
            for application in self.applications_behind(target) {
                let Some(hub) = self.hubs.of(application) else { continue };
                wanted.extend(hub.watches(Need::One(application), world));
            }
        }
        if !scope.only.is_empty() {
            return wanted;
        }

        if scope.namespaces.is_empty() {
            wanted.insert(Collection::all(ours::GATES));
        }
        for namespace in &scope.namespaces {
            wanted.insert(Collection::new(ours::GATES, Narrowing::in_namespace(namespace)));
        }
        if scope.has_rollups {
            wanted.insert(Collection::all(ours::ROLLUPS));
        }
        let unasked = if self.discovers() || self.gates.has_selector() { Need::IfPresent } else { Need::Nothing };
        for hub in self.hubs.iter() {
            let has_gate = self.gates.applications().any(|application| application.kind.hub == hub.info().id);
            wanted.extend(hub.watches(if has_gate { Need::All } else { unasked }, world));
        }
        wanted
    }

    /// The application that the target is, or those that it is a gate on.
    pub fn applications_behind<'a>(&'a self, target: &'a Target) -> Vec<&'a Application> {
        match target {
            Target::Application(application) => vec![application],
            Target::Gate(key) => self.gates.get(key).into_iter().flat_map(Entry::applications).collect(),
            Target::Object(..) | Target::Rule(_) => Vec::new(),
        }
    }
}
