//! The rollup reconciler: selects works, and folds them as a Subscription's Descriptions are folded.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::{
    Config, Dirty, Effect, Plan, Target, World,
    memory::Memory,
    selections::{Candidates, Selected},
};
use crate::{
    api::{Reason, Text, object::Key, rollup::Source},
    fold::{self, Folded, Policy, Problem, Terms, Tracker},
    hubs::{
        Application, Index,
        ours::Rollup,
        rollup::{self, Scope, Work},
    },
    report::Observation,
};

/// More names than this are not stored.
const MAX_KNOWN_CLUSTERS: usize = 5000;

#[derive(Default)]
pub struct Rollups {
    memories: HashMap<Key, Memory>,
    /// For an event source: the clusters that must answer before they can be left out.
    awaited: HashMap<Key, BTreeSet<Text>>,
    candidates: Candidates,
    works: Selected<(Source, Key)>,
}

impl Rollups {
    pub fn memory_mut(&mut self, key: &Key) -> Option<&mut Memory> {
        self.memories.get_mut(key)
    }

    pub fn put(&mut self, key: &Key, mut new: Option<Rollup>, index: &mut Index, config: &Config, dirty: &mut Dirty) {
        let old = index.rollups.remove(key);
        let mut needs_look = true;
        if let Some(new) = &mut new {
            let memory = self.memories.entry(key.clone()).or_default();
            needs_look = memory.update(old.as_ref().map(|old| &old.stored), &mut new.stored);
            needs_look |= old.as_ref().is_none_or(|old| old.annotations != new.annotations);
            // An edit of the spec is how a user says to stop waiting for a cluster that is gone for good.
            if new.stored.status.observed_generation != Some(new.stored.generation) {
                self.awaited.remove(key);
            } else if !memory.has_folded {
                self.awaited.insert(key.clone(), new.stored.status.known_clusters.iter().cloned().collect());
                dirty.has_new_needs |= new.selection.source == Source::CloudEvents;
            }
        } else {
            self.memories.remove(key);
            self.awaited.remove(key);
        }
        if old.as_ref().map(|old| &old.selection) != new.as_ref().map(|new| &new.selection) {
            self.select(key, old.as_ref(), new.as_ref(), index, config);
            dirty.has_new_needs = true;
            needs_look = true;
        }
        if needs_look {
            dirty.mark(Target::Rollup(key.clone()));
        }
        index.rollups.extend(new.map(|new| (key.clone(), new)));
    }

    fn select(&mut self, key: &Key, old: Option<&Rollup>, new: Option<&Rollup>, index: &Index, config: &Config) {
        if let Some(old) = old {
            self.candidates.remove(key, &old.selection);
        }
        let Some(Rollup { selection, .. }) = new else { return self.works.set_items(key, []) };
        self.candidates.add(key, selection);
        let works = index.works(selection.source).by_owner.all();
        let selected = works.filter(|(id, work)| selection.selects(id, work, config.source_id.as_deref()));
        self.works.set_items(key, selected.map(|(id, _)| (selection.source, id.clone())));
    }

    pub fn put_work(
        &mut self,
        source: Source,
        key: &Key,
        new: Option<Arc<Work>>,
        index: &mut Index,
        config: &Config,
        dirty: &mut Dirty,
    ) {
        let old = index.works_mut(source).put(key, new.clone());
        if old == new {
            return;
        }
        let mut selecting = BTreeSet::new();
        if let Some(work) = &new {
            for name in self.candidates.of(source, &work.name, work.labels.as_ref()) {
                if index
                    .rollups
                    .get(name)
                    .is_some_and(|rollup| rollup.selection.selects(key, work, config.source_id.as_deref()))
                {
                    selecting.insert(name.clone());
                }
            }
        }
        let before = self.works.set_rollups(&(source, key.clone()), &selecting);
        for name in before.difference(&selecting) {
            if let (Some(awaited), Some(gone)) = (self.awaited.get_mut(name), &old) {
                awaited.remove(&gone.cluster);
            }
        }
        for name in before.union(&selecting) {
            dirty.mark(Target::Rollup(name.clone()));
        }
    }

    pub fn works_of<'a>(&'a self, rollup: &Key, index: &'a Index) -> Vec<(&'a Key, &'a Work)> {
        let works = self.works.of(rollup);
        works.filter_map(|(source, key)| Some((key, &**index.works(*source).by_owner.get(key)?))).collect()
    }

    /// `None` if the rollup is gone, or its source has not been heard from yet.
    pub fn fold(&self, key: &Key, world: World) -> Option<Folded> {
        let (Rollup { stored, selection, annotations }, memory) =
            (world.index.rollups.get(key)?, self.memories.get(key)?);
        let is_events = selection.source == Source::CloudEvents;
        let awaited = self.awaited.get(key).into_iter().flatten();
        let awaited: BTreeSet<&Text> =
            awaited.filter(|name| is_events && !world.index.cloudevents.has_answered(name)).collect();
        let last_feeds = memory.status.aggregated_statuses.iter().map(|feed| &feed.id);
        let invalid = selection.selector.as_ref().err();
        let scope = Scope {
            source: selection.source,
            works: self.works_of(key, world.index).into_iter().map(|(_, work)| work).collect(),
            listed: &selection.clusters,
            remembered: if awaited.is_empty() { Vec::new() } else { last_feeds.collect() },
            awaited,
            invalid: invalid
                .map(|error| Problem::new(Reason::InvalidSelector, format!("the selector is invalid: {error}"))),
        };
        let mut tracker = Tracker::new(&memory.ledger, world.now);
        let view = rollup::view(world.index, scope, &mut tracker)?;
        let names = view.fleet.members.iter().map(|member| member.name.clone());
        let terms = Terms {
            generation: stored.generation,
            policy: Policy::parse(annotations),
            known_clusters: if is_events { names.take(MAX_KNOWN_CLUSTERS).collect() } else { Vec::new() },
            room: memory.room(stored),
            ..Terms::default()
        };
        Some(fold::conclude(fold::assess(view, tracker, world.rules), &terms, memory.basis(world)))
    }

    pub fn plan(&mut self, key: &Key, world: World, effects: &mut Vec<Effect>) -> Option<Plan> {
        let rollup = world.index.rollups.get(key).filter(|found| !found.stored.is_deleting)?;
        let Some(folded) = self.fold(key, world) else { return Some(Plan::default()) };
        Some(self.memories.get_mut(key)?.adopt(folded, Target::Rollup(key.clone()), &rollup.stored, effects))
    }

    /// Every report that a fold would judge.
    pub fn observations(&self, key: &Key, world: World) -> Vec<Arc<Observation>> {
        let resources = self.works_of(key, world.index).into_iter().flat_map(|(_, work)| &work.report.resources);
        resources.map(|resource| resource.observation.clone()).collect()
    }

    /// A new event driver knows nothing yet, so the clusters known so far are waited for.
    pub fn await_known_clusters(&mut self) {
        for (key, memory) in &self.memories {
            self.awaited.insert(key.clone(), memory.status.known_clusters.iter().cloned().collect());
        }
    }

    pub fn stand_by(&mut self, index: &Index) {
        for (key, memory) in &mut self.memories {
            if let Some(rollup) = index.rollups.get(key) {
                memory.stand_by(&rollup.stored);
            }
        }
    }
}

pub fn owners_changed(owners: Vec<Application>, dirty: &mut Dirty) {
    for owner in owners {
        dirty.mark_hub(owner.kind.hub);
    }
}

/// For brokers on which each cluster must be asked by name.
pub fn expected_event_clusters(index: &Index) -> BTreeSet<Text> {
    let rollups = index.rollups.values().filter(|rollup| rollup.selection.source == Source::CloudEvents);
    rollups
        .flat_map(|rollup| rollup.selection.clusters.iter().chain(&rollup.stored.status.known_clusters))
        .cloned()
        .collect()
}
