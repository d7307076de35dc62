//! Which rollups select which works, kept up so that a work's change visits only the rollups that may want it.

use std::collections::BTreeSet;

use crate::{
    api::{
        object::{Key, Labels},
        rollup::Source,
    },
    hubs::{Links, ours::Selection},
    report::Digest,
};

/// The rollups of one source, by something that all their works have.
#[derive(Default)]
pub struct Candidates(Links<(Source, Hint), Key>);

#[derive(PartialEq, Eq, Hash)]
enum Hint {
    Label(Digest),
    Name(Digest),
    None,
}

impl Candidates {
    pub fn add(&mut self, rollup: &Key, selection: &Selection) {
        for hint in hints(selection) {
            self.0.link((selection.source, hint), rollup.clone());
        }
    }

    pub fn remove(&mut self, rollup: &Key, selection: &Selection) {
        for hint in hints(selection) {
            self.0.unlink(&(selection.source, hint), rollup);
        }
    }

    /// Every rollup that may select something with this name and these labels.
    pub fn of(&self, source: Source, name: &str, labels: Option<&Labels>) -> BTreeSet<&Key> {
        let of_labels = labels.into_iter().flatten().map(|(key, value)| Hint::Label(Digest::of(key).and(value)));
        let hints = of_labels.chain([Hint::Name(Digest::of(name)), Hint::None]);
        hints.flat_map(|hint| self.0.get(&(source, hint))).collect()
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
pub struct Selected<T: Eq + std::hash::Hash> {
    by_rollup: Links<Key, T>,
    by_item: Links<T, Key>,
}

impl<T: Eq + std::hash::Hash> Default for Selected<T> {
    fn default() -> Self {
        Self { by_rollup: Links::default(), by_item: Links::default() }
    }
}

impl<T: Clone + Ord + std::hash::Hash> Selected<T> {
    pub fn of<'a>(&'a self, rollup: &Key) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.by_rollup.get(rollup)
    }

    pub fn set_items(&mut self, rollup: &Key, items: impl IntoIterator<Item = T>) {
        for item in self.by_rollup.take(rollup) {
            self.by_item.unlink(&item, rollup);
        }
        for item in items {
            self.by_item.link(item.clone(), rollup.clone());
            self.by_rollup.link(rollup.clone(), item);
        }
    }

    /// Returns the rollups that selected it before.
    pub fn set_rollups(&mut self, item: &T, rollups: &BTreeSet<Key>) -> BTreeSet<Key> {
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
