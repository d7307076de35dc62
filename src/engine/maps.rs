//! The maps that the indexes are made of.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    hash::Hash,
};

use crate::api::{Text, object::Key};

/// Objects that each belong to one group.
#[derive(Debug)]
pub struct Grouped<G, T> {
    groups: HashMap<G, BTreeMap<Key, Box<T>>>,
    group_of: HashMap<Key, G>,
}

impl<G, T> Default for Grouped<G, T> {
    fn default() -> Self {
        Self { groups: HashMap::new(), group_of: HashMap::new() }
    }
}

impl<G: Eq + Hash, T: PartialEq> PartialEq for Grouped<G, T> {
    fn eq(&self, other: &Self) -> bool {
        self.groups == other.groups
    }
}

impl<G: Clone + Eq + Hash, T> Grouped<G, T> {
    /// Puts or removes an object, and returns the one that it replaces.
    pub fn put(&mut self, key: &Key, new: Option<(G, T)>) -> Option<T> {
        let old = self.remove(key);
        if let Some((group, value)) = new {
            self.group_of.insert(key.clone(), group.clone());
            self.groups.entry(group).or_default().insert(key.clone(), Box::new(value));
        }
        old
    }

    /// The same, but returns the groups that it has changed.
    pub fn update(&mut self, key: &Key, new: Option<(G, T)>) -> Vec<G>
    where
        T: PartialEq,
    {
        let old_group = self.group_of.get(key).cloned();
        let new_group = new.as_ref().map(|(group, _)| group.clone());
        let old = self.put(key, new);
        if old_group == new_group && old.as_ref() == self.get(key) {
            return Vec::new();
        }
        old_group.into_iter().chain(new_group).collect()
    }

    fn remove(&mut self, key: &Key) -> Option<T> {
        let group = self.group_of.remove(key)?;
        let members = self.groups.get_mut(&group)?;
        let old = members.remove(key)?;
        if members.is_empty() {
            self.groups.remove(&group);
        }
        Some(*old)
    }

    pub fn get(&self, key: &Key) -> Option<&T> {
        self.groups.get(self.group_of.get(key)?)?.get(key).map(AsRef::as_ref)
    }

    /// In the order of their keys.
    pub fn of<'a>(&'a self, group: &G) -> impl Iterator<Item = (&'a Key, &'a T)> + use<'a, G, T> {
        self.groups.get(group).into_iter().flatten().map(|(key, value)| (key, &**value))
    }

    /// Those of a group that are in one namespace.
    pub fn in_namespace<'a>(
        &'a self,
        group: &G,
        namespace: &Text,
    ) -> impl Iterator<Item = (&'a Key, &'a T)> + use<'a, G, T> {
        let first = Key { namespace: namespace.clone(), name: Text::default() };
        let rest = self.groups.get(group).map(|members| members.range(&first..)).into_iter().flatten();
        rest.take_while(move |(key, _)| key.namespace == first.namespace).map(|(key, value)| (key, &**value))
    }

    pub fn groups(&self) -> impl Iterator<Item = &G> {
        self.groups.keys()
    }

    /// In no order.
    pub fn all(&self) -> impl Iterator<Item = (&Key, &T)> {
        self.groups.values().flatten().map(|(key, value)| (key, &**value))
    }
}

/// Many members to many groups.
#[derive(Debug, PartialEq)]
pub struct Links<G: Eq + Hash, M>(HashMap<G, BTreeSet<M>>);

impl<G: Eq + Hash, M> Default for Links<G, M> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<G: Eq + Hash, M: Ord> Links<G, M> {
    pub fn get<'a>(&'a self, group: &G) -> impl Iterator<Item = &'a M> + use<'a, G, M> {
        self.0.get(group).into_iter().flatten()
    }

    /// The members from `first` on.
    pub fn get_from<'a>(&'a self, group: &G, first: M) -> impl Iterator<Item = &'a M> + use<'a, G, M> {
        self.0.get(group).map(|members| members.range(first..)).into_iter().flatten()
    }

    pub fn groups(&self) -> impl Iterator<Item = &G> {
        self.0.keys()
    }

    pub fn link(&mut self, group: G, member: M) {
        self.0.entry(group).or_default().insert(member);
    }

    /// Removes a group, and returns its members.
    pub fn take(&mut self, group: &G) -> BTreeSet<M> {
        self.0.remove(group).unwrap_or_default()
    }

    pub fn unlink(&mut self, group: &G, member: &M) {
        let Some(members) = self.0.get_mut(group) else { return };
        members.remove(member);
        if members.is_empty() {
            self.0.remove(group);
        }
    }
}

/// Puts or removes an entry, and returns the one that it replaces.
pub fn put<K: Ord + Clone, T>(map: &mut BTreeMap<K, T>, key: &K, new: Option<T>) -> Option<T> {
    match new {
        Some(new) => map.insert(key.clone(), new),
        None => map.remove(key),
    }
}
