//! A gate → its folded status: the rows of its applications, narrowed to its clusters, under its terms.

use super::{
    application::{Application, Naming, TargetRef},
    assessments::assess,
    gate::{Subject, invalid},
    gates::{Entry, Gates},
    hub::{Context, Hub, Request},
    inputs::Inputs,
    kinds::Role,
    plan::Plan,
    publisher::Publisher,
    registry::Hubs,
    signal::WatchState,
    stage,
    target::Target,
    world::World,
};
use crate::{
    api::{Reason, annotations::Annotations, object::Key},
    fold::{self, Folded, Ledger, Policy, Problem, Rows, Terms},
};

/// More names than this are not stored.
const MAX_KNOWN_CLUSTERS: usize = 5000;

impl Gates {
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
        if entry.shared_application().is_none() {
            return ledger_of(key);
        }
        // A new gate must not make the others forget what they have stored.
        let fullest = || self.on(application).map(ledger_of).max_by_key(|ledger| ledger.marks.len());
        self.shared.ledger(application).or_else(fullest).unwrap_or(ledger_of(key))
    }

    /// `None` if the gate is gone, or its source has not been heard from yet.
    fn assess(&self, key: &Key, hubs: &Hubs, world: World, publisher: &Publisher) -> Option<Rows> {
        let entry = self.get(key)?;
        let rows_of = |application: &Application, listed| {
            let awaited = Some((&entry.awaited, &*publisher.get(&Target::Gate(key.clone())).status));
            let request = Request { listed, awaited, ..Request::new(application, world) };
            let mut rows = assess(hubs.of(application)?, request, self.ledger(key, entry, application, publisher))?;
            if application.has_stored_status() {
                rows.ledger = Ledger::default();
            }
            Some(rows)
        };
        if let Err(problem) = &entry.applications {
            return Some(Rows::blocked(problem.clone(), world.now));
        }
        if let Some(application) = entry.sole_application() {
            return rows_of(application, &entry.gate.clusters);
        }
        let mut all =
            Rows::blocked(Problem::new(Reason::TargetMissing, "the selector matches no application"), world.now);
        // An application of a kind that cannot be read may match too.
        let kinds = hubs
            .kinds()
            .filter(|kind| kind.hub.is_some() && matches!(kind.role, Role::Subject | Role::Intent | Role::Report));
        match world.watches.inputs(kinds.filter(|kind| *world.watches.of(*kind) != WatchState::Unwatched)) {
            Inputs::Pending => return None,
            Inputs::Partial(problem) | Inputs::Unreadable(problem) => all.fleet.blocker = Some(problem),
            Inputs::Current if entry.applications().is_empty() => {}
            Inputs::Current => all.fleet.blocker = None,
        }
        for application in entry.applications() {
            let hub = hubs.of(application)?;
            let mut rows = rows_of(application, &[])?;
            if let Some(found) = hub.find(application, world) {
                apply_own_terms(&mut rows, found.annotations, &entry.gate.annotations);
            }
            all.absorb(&hub.id_of(application), rows);
        }
        Some(all)
    }

    pub fn fold(&self, key: &Key, hubs: &Hubs, world: World, publisher: &Publisher) -> Option<Folded> {
        self.conclude(key, self.assess(key, hubs, world, publisher)?, hubs, world, publisher)
    }

    fn conclude(&self, key: &Key, mut rows: Rows, hubs: &Hubs, world: World, publisher: &Publisher) -> Option<Folded> {
        let entry = self.get(key)?;
        let gate = &entry.gate;
        let memory = publisher.get(&Target::Gate(key.clone()));
        let mut remark = None;
        if let Some((application, hub)) = entry.with_hub(hubs) {
            if let Subject::Named(target) = &gate.subject
                && let Some(problem) = misnamed(target, application, hub, &rows)
            {
                rows = Rows::blocked(problem, world.now);
            }
            if application.is_selection() && gate.clusters.is_empty() {
                remark = hub.remarks(application, &memory.status, world).remark;
            }
        }
        if !gate.clusters.is_empty() && entry.applications.is_ok() {
            rows.keep_listed(&gate.clusters);
        }
        let its_hubs = Vec::from_iter(entry.applications().iter().filter_map(|application| hubs.of(application)));
        for selector in gate.cluster_selector.iter().chain(&world.config.asked.cluster_selector) {
            stage::keep(&mut rows, selector, &its_hubs);
        }
        let mut terms = Terms {
            generation: memory.generation(),
            target: gate.target,
            invalid: gate.invalid.clone(),
            remark,
            room: memory.room(world.now),
            ..world.config.terms(&annotations(entry, hubs, world))
        };
        terms.release = fold::Release {
            revision: terms.release.revision.or(gate.release.revision.clone()),
            must_confirm: terms.release.must_confirm || gate.release.must_confirm,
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
        let shared_with = entry.shared_application().cloned();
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

/// A gate on one application inherits each annotation that it lacks.
fn annotations(entry: &Entry, hubs: &Hubs, world: World) -> Annotations {
    let own = entry.gate.annotations.clone();
    match entry.sole_application().and_then(|application| hubs.of(application)?.find(application, world)) {
        Some(found) => own.or(&found.annotations),
        None => own,
    }
}

/// Under a selector, what an application ignores or trusts excuses only its own rows. Minimums cannot be combined.
fn apply_own_terms(rows: &mut Rows, own: Annotations, of_gate: &Annotations) {
    let trust_source = own.trust_source.filter(|_| of_gate.trust_source.is_none());
    let policy = Policy::parse(&Annotations { min_healthy: None, ignore_health: own.ignore_health, trust_source });
    for feed in &mut rows.feeds {
        policy.apply_to(feed);
    }
    rows.fleet.blocker = rows.fleet.blocker.take().or_else(|| policy.problem(&rows.feeds));
}

/// A hub may accept a target of any kind, by its name alone. Says why such a target turns out not to be the hub's.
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
