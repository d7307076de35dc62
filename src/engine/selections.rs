//! Which rollups select which works and owners, kept up so that a change visits only the rollups that may want it.

use std::{collections::BTreeSet, hash::Hash};

use crate::{
    api::{
        gate::Source,
        object::{Key, Labels},
    },
    hubs::{
        Application, Index, Links,
        gate::{Selection, Subject},
        rollup::Work,
    },
    report::Digest,
};

#[derive(Default)]
pub struct Selections {
    /// The rollups of one source, by something that all they select has.
    candidates: Links<(Source, Hint), Key>,
    works: Selected<(Source, Key)>,
    owners: Selected<Application>,
}

#[derive(PartialEq, Eq, Hash)]
enum Hint {
    Label(Digest),
    Name(Digest),
    None,
}

impl Selections {
    pub fn add(&mut self, rollup: &Key, selection: &Selection, index: &Index, source_id: Option<&str>) {
        let source = selection.source;
        for hint in hints(selection) {
            self.candidates.link((source, hint), rollup.clone());
        }
        let works = index.works(source).by_owner.all().filter(|(key, work)| selection.selects(key, work, source_id));
        self.works.set_items(rollup, works.map(|(key, _)| (source, key.clone())));
        let is_selected = |owner: &Application| {
            index.intents(source).labels(owner).is_some_and(|labels| selection.selects_owner(labels))
        };
        self.owners.set_items(rollup, index.intents(source).owners().into_iter().filter(is_selected));
    }

    pub fn remove(&mut self, rollup: &Key, selection: &Selection) {
        for hint in hints(selection) {
            self.candidates.unlink(&(selection.source, hint), rollup);
        }
        self.works.set_items(rollup, []);
        self.owners.set_items(rollup, []);
    }

    /// Returns the rollups that selected the work before, and those that do now.
    pub fn put_work(
        &mut self,
        source: Source,
        key: &Key,
        work: Option<&Work>,
        index: &Index,
        source_id: Option<&str>,
    ) -> (BTreeSet<Key>, BTreeSet<Key>) {
        let after = match work {
            Some(work) => self.find(source, &work.name, work.labels.as_ref(), index, |selection| {
                selection.selects(key, work, source_id)
            }),
            None => BTreeSet::new(),
        };
        (self.works.set_rollups(&(source, key.clone()), &after), after)
    }

    /// Returns the rollups that selected the owner before.
    pub fn put_owner(&mut self, source: Source, owner: &Application, index: &Index) -> BTreeSet<Key> {
        let after = match index.intents(source).labels(owner) {
            Some(labels) => self.find(source, "", Some(labels), index, |selection| selection.selects_owner(labels)),
            None => BTreeSet::new(),
        };
        self.owners.set_rollups(owner, &after)
    }

    fn find(
        &self,
        source: Source,
        name: &str,
        labels: Option<&Labels>,
        index: &Index,
        selects: impl Fn(&Selection) -> bool,
    ) -> BTreeSet<Key> {
        let of_labels = labels.into_iter().flatten().map(|(key, value)| Hint::Label(Digest::of(key).and(value)));
        let hints = of_labels.chain([Hint::Name(Digest::of(name)), Hint::None]);
        let is_selecting = |key: &&Key| match index.gates.get(*key).map(|gate| &gate.subject) {
            Some(Subject::Works(selection)) => selects(selection),
            _ => false,
        };
        hints.flat_map(|hint| self.candidates.get(&(source, hint))).filter(is_selecting).cloned().collect()
    }

    /// The works and the owners that a rollup selects.
    pub fn of<'a>(&'a self, rollup: &Key, index: &'a Index) -> (Vec<(&'a Key, &'a Work)>, BTreeSet<Application>) {
        let works = self.works.by_rollup.get(rollup);
        let works = works.filter_map(|(source, key)| Some((key, &**index.works(*source).by_owner.get(key)?)));
        (works.collect(), self.owners.by_rollup.get(rollup).cloned().collect())
    }

    pub fn of_owner(&self, owner: &Application) -> impl Iterator<Item = &Key> {
        self.owners.by_item.get(owner)
    }

    /// The rollups that select the owner or any of its works.
    pub fn around(&self, owner: &Application, source: Source, index: &Index) -> BTreeSet<&Key> {
        if self.candidates.groups().next().is_none() {
            return BTreeSet::new();
        }
        let works = index.works(source).by_owner.of(&Some(owner.clone()));
        works
            .flat_map(|(key, _)| self.works.by_item.get(&(source, key.clone())))
            .chain(self.owners.by_item.get(owner))
            .collect()
    }
}

fn hints(selection: &Selection) -> Vec<Hint> {
    let mut hints = Vec::new();
    if let Some(name) = &selection.work_name {
        // An event may name its work only by an id that is made from the name.
        hints.push(if selection.source == Source::CloudEvents { Hint::None } else { Hint::Name(Digest::of(name)) });
    }
    if let Some((key, value)) = &selection.required_label {
        hints.push(Hint::Label(Digest::of(key).and(value)));
    } else if selection.selector != Ok(None) {
        hints.push(Hint::None);
    }
    hints
}

/// What each rollup selects, and the reverse.
struct Selected<T: Eq + Hash> {
    by_rollup: Links<Key, T>,
    by_item: Links<T, Key>,
}

impl<T: Eq + Hash> Default for Selected<T> {
    fn default() -> Self {
        Self { by_rollup: Links::default(), by_item: Links::default() }
    }
}

impl<T: Clone + Ord + Hash> Selected<T> {
    fn set_items(&mut self, rollup: &Key, items: impl IntoIterator<Item = T>) {
        for item in self.by_rollup.take(rollup) {
            self.by_item.unlink(&item, rollup);
        }
        for item in items {
            self.by_item.link(item.clone(), rollup.clone());
            self.by_rollup.link(rollup.clone(), item);
        }
    }

    /// Returns the rollups that selected it before.
    fn set_rollups(&mut self, item: &T, rollups: &BTreeSet<Key>) -> BTreeSet<Key> {
        let before = self.by_item.take(item);
        for rollup in before.difference(rollups) {
            self.by_rollup.unlink(rollup, item);
        }
        for rollup in rollups {
            self.by_item.link(item.clone(), rollup.clone());
            self.by_rollup.link(rollup.clone(), item.clone());
        }
        before
    }
}
