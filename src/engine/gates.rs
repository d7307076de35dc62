//! The reconciler of StatusGates and StatusRollups.

use std::collections::{BTreeSet, HashMap};

use super::{
    Applications, Dirty, Effect, Impact, Plan, Subscriptions, Target, World, applications, memory::Memory,
    selections::Selections,
};
use crate::{
    api::{Reason, Text, gate::Source, object::Key},
    fold::{self, Assessment, Folded, Ledger, Problem, Terms},
    hubs::{Application, Gate, Index, Links, counter, gate::Subject, rollup::Scope},
    report::Report,
};

/// More names than this are not stored.
const MAX_KNOWN_CLUSTERS: usize = 5000;

#[derive(Default)]
pub struct Gates {
    memories: HashMap<Key, Memory>,
    /// For an event source: the clusters that must answer before they can be left out.
    awaited: HashMap<Key, BTreeSet<Text>>,
    by_application: Links<Application, Key>,
    pub selections: Selections,
}

impl Gates {
    pub fn memory_mut(&mut self, key: &Key) -> Option<&mut Memory> {
        self.memories.get_mut(key)
    }

    pub fn on(&self, application: &Application) -> impl Iterator<Item = &Key> {
        self.by_application.get(application)
    }

    pub fn put(
        &mut self,
        key: &Key,
        mut new: Option<Gate>,
        index: &mut Index,
        applications: &mut Applications,
        source_id: Option<&str>,
        dirty: &mut Dirty,
    ) {
        let old = index.gates.remove(key);
        let mut needs_look = true;
        if let Some(new) = &mut new {
            let memory = self.memories.entry(key.clone()).or_default();
            needs_look = memory.update(old.as_ref().map(|old| &old.stored), &mut new.stored);
            needs_look |= old.as_ref().is_none_or(|old| old.annotations != new.annotations);
            // An edit of the spec is how a user says to stop waiting for a cluster that is gone for good.
            if new.stored.status.observed_generation != Some(new.stored.generation) {
                self.awaited.remove(key);
            } else if !memory.has_folded && new.reads_events() {
                self.awaited.insert(key.clone(), new.stored.status.known_clusters.iter().cloned().collect());
            }
            dirty.has_new_needs |= new.reads_events() && needs_look;
        } else {
            self.memories.remove(key);
            self.awaited.remove(key);
        }

        let (old_subject, new_subject) = (old.as_ref().map(|old| &old.subject), new.as_ref().map(|new| &new.subject));
        if old_subject != new_subject {
            match old_subject {
                Some(Subject::Works(selection)) => self.selections.remove(key, selection),
                Some(Subject::Application(application)) => {
                    self.by_application.unlink(application, key);
                    if self.on(application).next().is_none() {
                        applications.release(application);
                    }
                }
                Some(Subject::Invalid(_)) | None => {}
            }
            match new_subject {
                Some(Subject::Works(selection)) => self.selections.add(key, selection, index, source_id),
                Some(Subject::Application(application)) => self.by_application.link(application.clone(), key.clone()),
                Some(Subject::Invalid(_)) | None => {}
            }
            dirty.has_new_needs = true;
            needs_look = true;
        }
        if needs_look {
            dirty.mark(Target::Gate(key.clone()));
        }
        index.gates.extend(new.map(|new| (key.clone(), new)));
    }

    /// A work of this gate has a new spec.
    pub fn note_replaced(&mut self, key: &Key, report: &Report) {
        if let Some(memory) = self.memories.get_mut(key) {
            counter::note_replaced(&mut memory.ledger, report);
        }
    }

    /// A work of this rollup is gone, which its cluster has therefore answered for.
    pub fn stop_awaiting(&mut self, key: &Key, cluster: &Text) {
        if let Some(awaited) = self.awaited.get_mut(key) {
            awaited.remove(cluster);
        }
    }

    /// Its own ledger, unless it shares its application's.
    fn ledger<'a>(&'a self, gate: &Gate, memory: &'a Memory, applications: &'a Applications) -> &'a Ledger {
        let Some(application) = gate.shared_application() else { return &memory.ledger };
        // A new gate must not make the others forget what they have stored.
        let stored = self.on(application).filter_map(|key| self.memories.get(key)).map(|memory| &memory.ledger);
        applications
            .ledger(application)
            .or_else(|| stored.max_by_key(|ledger| ledger.marks.len()))
            .unwrap_or(&memory.ledger)
    }

    /// `None` if the gate is gone, or its source has not been heard from yet.
    pub fn assess(
        &self,
        key: &Key,
        applications: &Applications,
        subscriptions: &Subscriptions,
        world: World,
    ) -> Option<Assessment> {
        let (gate, memory) = (world.index.gates.get(key)?, self.memories.get(key)?);
        let ledger = self.ledger(gate, memory, applications);
        let selection = match &gate.subject {
            Subject::Invalid(problem) => return Some(Assessment::blocked(problem.clone(), world.now)),
            Subject::Application(application) => {
                return applications::assess(application, &gate.clusters, ledger, subscriptions, world);
            }
            Subject::Works(selection) => selection,
        };
        let (works, owners) = self.selections.of(key, world.index);
        let mut scope = Scope::of_selected(
            world.index,
            selection.source,
            works.into_iter().map(|(_, work)| work).collect(),
            owners,
        );
        scope.listed = &gate.clusters;
        if gate.reads_events() {
            let awaited = self.awaited.get(key).into_iter().flatten();
            scope.awaited = awaited.filter(|name| !world.index.cloudevents.has_answered(name)).collect();
        }
        if !scope.awaited.is_empty() {
            scope.remembered = memory.status.aggregated_statuses.iter().map(|feed| &feed.id).collect();
        }
        let mut assessment = applications::assess_works(scope, ledger, world)?;
        if let Err(error) = &selection.selector {
            assessment.fleet.blocker =
                Some(Problem::new(Reason::InvalidSelector, format!("the selector is invalid: {error}")));
        }
        Some(assessment)
    }

    pub fn conclude(&self, key: &Key, mut assessment: Assessment, world: World) -> Option<Folded> {
        let (gate, memory) = (world.index.gates.get(key)?, self.memories.get(key)?);
        let mut annotations = gate.annotations.clone();
        if let Subject::Application(application) = &gate.subject
            && application.source().is_none()
        {
            // The Subscription stores its own marks, and its policy holds wherever the gate has none.
            assessment.ledger = Ledger::default();
            if let Some(subscription) = world.index.clusternet.subscriptions.get(&application.key) {
                annotations = annotations.or(&subscription.intent.annotations);
            }
        }
        let mut terms = Terms {
            generation: gate.stored.generation,
            invalid: gate.invalid.clone(),
            room: memory.room(&gate.stored, world.now),
            ..world.config.terms(&annotations)
        };
        terms.release = fold::Release {
            revision: terms.release.revision.or(gate.release.revision.clone()),
            ..gate.release.clone()
        };
        if gate.reads_events() {
            let names = assessment.fleet.members.iter().map(|member| member.name.clone());
            terms.known_clusters = names.take(MAX_KNOWN_CLUSTERS).collect();
            if gate.clusters.is_empty() {
                terms.remark = world.index.cloudevents.remark();
            }
        }
        Some(fold::conclude(assessment, &terms, memory.basis(world)))
    }

    pub fn plan(
        &mut self,
        key: &Key,
        applications: &mut Applications,
        subscriptions: &Subscriptions,
        world: World,
        effects: &mut Vec<Effect>,
    ) -> Option<Plan> {
        let gate = world.index.gates.get(key).filter(|found| !found.stored.is_deleting)?;
        let shared_with = gate.shared_application();
        let assessment = match shared_with.and_then(|application| applications.shared(application, world)) {
            Some(assessment) => assessment,
            None => {
                let Some(assessment) = self.assess(key, applications, subscriptions, world) else {
                    return Some(Plan::default());
                };
                if let Some(application) = shared_with {
                    applications.keep(application, &assessment, self.on(application).count());
                }
                assessment
            }
        };
        let folded = self.conclude(key, assessment, world)?;
        Some(self.memories.get_mut(key)?.adopt(folded, Target::Gate(key.clone()), &gate.stored, world, effects))
    }

    /// A new event driver knows nothing yet, so the clusters known so far are waited for.
    pub fn await_known_clusters(&mut self) {
        for (key, memory) in &self.memories {
            self.awaited.insert(key.clone(), memory.status.known_clusters.iter().cloned().collect());
        }
    }

    pub fn stand_by(&mut self, index: &Index) {
        for (key, memory) in &mut self.memories {
            if let Some(gate) = index.gates.get(key) {
                memory.stand_by(&gate.stored);
            }
        }
    }

    /// Marks every gate that an owner's works are a part of.
    pub fn mark_owner(&self, owner: &Application, source: Source, impact: Impact, index: &Index, dirty: &mut Dirty) {
        for whole in index.intents(source).wholes(owner) {
            // The rollups that select a work itself are marked when it changes.
            if impact == Impact::Anything || whole != *owner {
                for key in self.selections.around(&whole, source, index) {
                    dirty.mark_with(Target::Gate(key.clone()), impact);
                }
            }
            dirty.mark_application(whole, impact);
        }
        for key in self.selections.of_owner(owner) {
            dirty.mark_with(Target::Gate(key.clone()), impact);
        }
    }
}

/// For brokers on which each cluster must be asked by name.
pub fn expected_event_clusters(index: &Index) -> BTreeSet<Text> {
    let rollups = index.gates.values().filter(|gate| gate.reads_events());
    let named = rollups.flat_map(|rollup| rollup.clusters.iter().chain(&rollup.stored.status.known_clusters));
    let managed = index.works(Source::Ocm).clusters.all().map(|(key, _)| &key.name);
    named.chain(managed).cloned().collect()
}
