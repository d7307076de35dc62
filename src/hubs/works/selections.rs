//! Which rollups select which works and owners, kept up so that a change visits only the rollups that may want it.

use std::{
    collections::{BTreeSet, HashMap},
    hash::Hash,
};

use kube::core::SelectorExt;

use super::{
    source::WorkSource,
    work::{Work, Works},
};
use crate::{
    api::object::{Key, Labels},
    engine::{Application, Links, Selection},
    report::Digest,
};

#[derive(Default)]
pub struct Selections {
    by_rollup: HashMap<Key, Selection>,
    /// The rollups, by a label or name that everything they select must have.
    candidates: Links<Hint, Key>,
    works: Selected<Key>,
    owners: Selected<Application>,
}

#[derive(PartialEq, Eq, Hash)]
enum Hint {
    Label(Digest),
    Name(Digest),
    /// The rollup may select anything.
    Any,
}

impl Selections {
    pub fn get(&self, rollup: &Key) -> Option<&Selection> {
        self.by_rollup.get(rollup)
    }

    pub fn add(&mut self, rollup: &Key, selection: &Selection, works: &Works, source: &impl WorkSource) {
        for hint in hints(selection, source) {
            self.candidates.link(hint, rollup.clone());
        }
        let works = works.by_owner.all().filter(|(key, work)| selects_work(selection, key, work, source));
        self.works.set_items(rollup, works.map(|(key, _)| key.clone()));
        let is_selected =
            |owner: &Application| labels_of(owner, source).is_some_and(|labels| selects_owner(selection, labels));
        self.owners.set_items(rollup, source.owners().into_iter().filter(is_selected));
        self.by_rollup.insert(rollup.clone(), selection.clone());
    }

    pub fn remove(&mut self, rollup: &Key, source: &impl WorkSource) {
        let Some(selection) = self.by_rollup.remove(rollup) else { return };
        for hint in hints(&selection, source) {
            self.candidates.unlink(&hint, rollup);
        }
        self.works.set_items(rollup, []);
        self.owners.set_items(rollup, []);
    }

    /// Returns the rollups that selected the work before, and those that do now.
    pub fn put_work(
        &mut self,
        key: &Key,
        work: Option<&Work>,
        source: &impl WorkSource,
    ) -> (BTreeSet<Key>, BTreeSet<Key>) {
        let after = match work {
            Some(work) => {
                self.find(&work.name, work.labels.as_deref(), |selection| selects_work(selection, key, work, source))
            }
            None => BTreeSet::new(),
        };
        (self.works.set_rollups(key, &after), after)
    }

    /// Returns the rollups that selected the owner before.
    pub fn put_owner(&mut self, owner: &Application, source: &impl WorkSource) -> BTreeSet<Key> {
        let after = match labels_of(owner, source) {
            Some(labels) => self.find("", Some(labels), |selection| selects_owner(selection, labels)),
            None => BTreeSet::new(),
        };
        self.owners.set_rollups(owner, &after)
    }

    fn find(&self, name: &str, labels: Option<&Labels>, selects: impl Fn(&Selection) -> bool) -> BTreeSet<Key> {
        let of_labels = labels.into_iter().flatten().map(|(key, value)| Hint::Label(Digest::of(key).and(value)));
        let hints = of_labels.chain([Hint::Name(Digest::of(name)), Hint::Any]);
        let candidates = hints.flat_map(|hint| self.candidates.get(&hint));
        candidates.filter(|rollup| self.get(rollup).is_some_and(&selects)).cloned().collect()
    }

    /// The works and the owners that a rollup selects.
    pub fn of<'a>(&self, rollup: &Key, works: &'a Works) -> (Vec<&'a Work>, BTreeSet<Application>) {
        let selected = self.works.by_rollup.get(rollup).filter_map(|key| Some(&**works.by_owner.get(key)?));
        (selected.collect(), self.owners.by_rollup.get(rollup).cloned().collect())
    }

    pub fn of_owner(&self, owner: &Application) -> impl Iterator<Item = &Key> {
        self.owners.by_item.get(owner)
    }

    /// The rollups that select the owner or any of its works.
    pub fn around(&self, owner: &Application, works: &Works) -> BTreeSet<&Key> {
        if self.by_rollup.is_empty() {
            return BTreeSet::new();
        }
        let of_works = works.by_owner.of(&Some(owner.clone())).flat_map(|(key, _)| self.works.by_item.get(key));
        of_works.chain(self.owners.by_item.get(owner)).collect()
    }
}

fn labels_of<'a>(owner: &Application, source: &'a impl WorkSource) -> Option<&'a Labels> {
    source.find(owner)?.labels
}

fn selects_work(selection: &Selection, key: &Key, work: &Work, source: &impl WorkSource) -> bool {
    let Ok(selector) = &selection.selector else { return false };
    let selector = selector.as_ref().filter(|selector| !selector.selects_all());
    // Names can be generated, so the name decides only where labels cannot.
    if let Some(name) = &selection.work_name
        && (selector.is_none() || !work.has_own_labels())
    {
        return **name == *work.name || source.events().is_some_and(|events| (events.is_id_of)(key, work, name));
    }
    match (selector, &work.labels) {
        (None, _) => true,
        (Some(selector), Some(labels)) => selector.matches(labels),
        (Some(_), None) => false,
    }
}

fn selects_owner(selection: &Selection, labels: &Labels) -> bool {
    match &selection.selector {
        Ok(Some(selector)) => selector.matches(labels) && !(selector.selects_all() && selection.work_name.is_some()),
        Ok(None) | Err(_) => false,
    }
}

fn hints(selection: &Selection, source: &impl WorkSource) -> Vec<Hint> {
    let mut hints = Vec::new();
    if let Some(name) = &selection.work_name {
        hints.push(if source.events().is_some() { Hint::Any } else { Hint::Name(Digest::of(name)) });
    }
    if let Some((key, value)) = &selection.required_label {
        hints.push(Hint::Label(Digest::of(key).and(value)));
    } else if selection.selector != Ok(None) {
        hints.push(Hint::Any);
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
