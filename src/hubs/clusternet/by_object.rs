//! Finds what refers to an object. A feed without a namespace refers to its namesakes in every namespace.

use crate::{
    api::{Text, object::Key, status::ResourceId},
    engine::Links,
    report::Digest,
};

#[derive(Debug, Default, PartialEq)]
pub struct ByObject {
    by_name: Links<Digest, Key>,
    by_name_and_namespace: Links<Digest, Key>,
}

fn name_of(id: &ResourceId) -> Digest {
    Digest::of(&*id.kind).and(&*id.name)
}

impl ByObject {
    pub fn link(&mut self, id: &ResourceId, key: &Key) {
        self.by_name.link(name_of(id), key.clone());
        self.by_name_and_namespace.link(name_of(id).and(&*id.namespace), key.clone());
    }

    pub fn unlink(&mut self, id: &ResourceId, key: &Key) {
        self.by_name.unlink(&name_of(id), key);
        self.by_name_and_namespace.unlink(&name_of(id).and(&*id.namespace), key);
    }

    /// The keys whose object may overlap `id`. They are not told apart by API group.
    pub fn get<'a>(&'a self, id: &ResourceId) -> impl Iterator<Item = &'a Key> + use<'a> {
        let (links, groups) = self.groups(id);
        groups.into_iter().flatten().flat_map(|group| links.get(&group))
    }

    /// As `get`, but only the keys in one namespace.
    pub fn get_in<'a>(&'a self, id: &ResourceId, namespace: &'a Text) -> impl Iterator<Item = &'a Key> + use<'a> {
        let (links, groups) = self.groups(id);
        let from_first =
            move |group| links.get_from(&group, Key { namespace: namespace.clone(), name: Text::default() });
        groups
            .into_iter()
            .flatten()
            .flat_map(move |group| from_first(group).take_while(|key| key.namespace == *namespace))
    }

    fn groups(&self, id: &ResourceId) -> (&Links<Digest, Key>, [Option<Digest>; 2]) {
        let name = name_of(id);
        if id.namespace.is_empty() {
            (&self.by_name, [Some(name), None])
        } else {
            (&self.by_name_and_namespace, [Some(name.and(&*id.namespace)), Some(name.and(""))])
        }
    }
}
