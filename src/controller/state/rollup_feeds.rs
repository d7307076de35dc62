//! A rollup has one feed per resource found in its works.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::{
    api::{object::Key, status::ResourceId},
    fold::{Content, Copy, Feed, Slot},
    report::Verdict,
    source::Work,
};

/// The kind of the feed that holds what could not be read.
const UNREAD_KIND: &str = "Work";

pub struct Feeds<'w, 'a> {
    /// Of each member.
    works: &'w [&'w [&'a Work]],
    expected: Expected<'a>,
    /// By kind, namespace, name and group.
    found: BTreeMap<[&'a str; 4], Found<'a>>,
}

/// What is known about works that should exist.
pub struct Expected<'a> {
    /// For each member: it had works before a restart, and has not answered since.
    pub awaited: Vec<bool>,
    /// The rollup names its clusters.
    pub is_listed: bool,
    /// Owners that have works in too few clusters.
    pub short: Vec<&'a Key>,
}

struct Found<'a> {
    id: &'a ResourceId,
    /// The first work that carries it, and its member.
    work: &'a Work,
    member: usize,
    newest: Option<Timestamp>,
    slots: Vec<Slot<'a>>,
}

fn order_of(id: &ResourceId) -> [&str; 4] {
    [&id.kind, &id.namespace, &id.name, id.group()]
}

impl<'w, 'a> Feeds<'w, 'a> {
    pub fn new(works: &'w [&'w [&'a Work]], expected: Expected<'a>, doubt: impl Fn(&Work) -> Option<Verdict>) -> Self {
        let mut feeds = Self { works, expected, found: BTreeMap::new() };
        for (member, work) in
            works.iter().enumerate().flat_map(|(member, works)| works.iter().map(move |work| (member, *work)))
        {
            for resource in &work.report.resources {
                let id = &resource.sent().id;
                let found = feeds.found.entry(order_of(id)).or_insert(Found {
                    id,
                    work,
                    member,
                    newest: None,
                    slots: Vec::new(),
                });
                found.newest = found.newest.max(work.created_at);
                found.slots.push(Slot {
                    member,
                    content: Content::Copy(Copy { doubt: doubt(work), ..Copy::new(&work.report, resource) }),
                });
            }
        }
        feeds
    }

    /// Adds what is missing where. `remembered` are the feeds from before a restart, which awaited clusters still owe.
    pub fn finish(mut self, remembered: impl Iterator<Item = &'a ResourceId>) -> Vec<Feed<'a>> {
        let mut feeds = Vec::new();
        for id in remembered.filter(|id| !self.found.contains_key(&order_of(id)) && &*id.kind != UNREAD_KIND) {
            feeds.push(Feed {
                id: id.clone(),
                slots: (0..self.works.len()).filter_map(|member| self.missing(member, None)).collect(),
                unsettled: None,
            });
        }
        for mut found in std::mem::take(&mut self.found).into_values() {
            let present: BTreeSet<usize> = found.slots.iter().map(|slot| slot.member).collect();
            let missing: Vec<Slot> = (0..self.works.len())
                .filter(|member| !present.contains(member))
                .filter_map(|member| self.missing(member, Some(&found)))
                .collect();
            found.slots.extend(missing);
            found.slots.sort_by_key(|slot| slot.member);
            feeds.push(Feed { id: found.id.clone(), slots: found.slots, unsettled: None });
        }
        feeds.sort_by(|a, b| order_of(&a.id).cmp(&order_of(&b.id)));
        feeds.extend(self.unread());
        feeds
    }

    /// Clusters need not run the same resources. One that has other works lacks this one on purpose, unless its work is owed or may still come.
    fn missing(&self, member: usize, found: Option<&Found>) -> Option<Slot<'a>> {
        let works = self.works[member];
        let has_counterpart =
            |found: &Found| works.iter().any(|work| work.name == found.work.name && work.doubt.is_none());
        let content = match found {
            _ if self.expected.awaited[member] => Content::Absent(Verdict::unverified()),
            Some(_) if works.iter().all(|work| work.report.resources.is_empty()) => {
                Content::Absent(Verdict::not_delivered())
            }
            Some(found) if has_counterpart(found) => return None,
            Some(found) if self.is_owed(works, found) => Content::Absent(Verdict::not_delivered()),
            _ => Content::MaybeComing(found?.newest?),
        };
        Some(Slot { member, content })
    }

    /// Whether the rollup or the work's owner says that a cluster with these works should have one more.
    fn is_owed(&self, works: &[&Work], found: &Found) -> bool {
        let owner = found.work.made_by.as_ref().map(|made_by| &made_by.key);
        let shares_owner = owner.is_some_and(|owner| works.iter().any(|work| work.is_made_by(owner)));
        let has_fewer = works.len() < self.works[found.member].len();
        (has_fewer && (self.expected.is_listed || shares_owner))
            || (!shares_owner && owner.is_some_and(|owner| self.expected.short.contains(&owner)))
    }

    /// A work, or part of one, that names no resource still counts against its cluster.
    fn unread(&self) -> Option<Feed<'a>> {
        let flaw = |(member, works): (usize, &&[&Work])| {
            Some(Slot {
                member,
                content: Content::Absent(works.iter().filter_map(|work| work.report.flaw.as_deref()).max()?.clone()),
            })
        };
        let mut slots: Vec<Slot> = self.works.iter().enumerate().filter_map(flaw).collect();
        if !slots.is_empty() && self.works.iter().copied().flatten().all(|work| work.report.resources.is_empty()) {
            slots.extend(
                (0..self.works.len()).map(|member| Slot { member, content: Content::Absent(Verdict::not_delivered()) }),
            );
            slots.sort_by_key(|slot| slot.member);
        }
        (!slots.is_empty()).then(|| Feed {
            id: ResourceId::new("v1", UNREAD_KIND, "", "unread"),
            slots,
            unsettled: None,
        })
    }
}
