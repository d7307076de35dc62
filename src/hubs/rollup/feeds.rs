//! One feed per resource found in the works, with a slot for each cluster that has it or should.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Intent, Scope, Work, view::outage};
use crate::{
    api::{Text, status::ResourceId},
    fold::{Content, Delivery, Feed, GRACE, Slot, Tracker},
    hubs::{Application, Index},
    report::Verdict,
};

/// The kind of the feed that holds what could not be read.
const UNREAD_KIND: &str = "Work";

pub struct Feeds<'s, 'a> {
    pub index: &'a Index,
    pub scope: &'s Scope<'a>,
    /// The members, and the works of each.
    pub names: &'s [&'s Text],
    pub works: &'s [Vec<&'a Work>],
    pub intents: &'s BTreeMap<&'a Application, Intent>,
}

/// A resource that some work carries.
struct Found<'a> {
    id: &'a ResourceId,
    /// The first work that carries it, and that work's member.
    work: &'a Work,
    member: usize,
    /// When the newest work that carries it was created.
    newest: Option<Timestamp>,
    slots: Vec<Slot<'a>>,
}

fn order_of(id: &ResourceId) -> [&str; 4] {
    [&id.kind, &id.namespace, &id.name, id.group()]
}

impl<'a> Feeds<'_, 'a> {
    pub fn build(&self, tracker: &mut Tracker) -> Vec<Feed<'a>> {
        let found = self.delivered();
        let mut feeds = Vec::new();
        for id in &self.scope.remembered {
            if !found.contains_key(&order_of(id)) && &*id.kind != UNREAD_KIND {
                let awaited = self.members().filter(|member| self.is_awaited(*member));
                feeds.push(Feed {
                    id: (*id).clone(),
                    slots: awaited.map(|member| absent(member, Verdict::unverified())).collect(),
                });
            }
        }
        feeds.extend(found.into_values().map(|found| self.with_missing(found, tracker)));
        feeds.sort_by(|a, b| order_of(&a.id).cmp(&order_of(&b.id)));
        feeds.extend(self.unread());
        feeds
    }

    fn members(&self) -> std::ops::Range<usize> {
        0..self.names.len()
    }

    fn is_awaited(&self, member: usize) -> bool {
        self.scope.awaited.contains(self.names[member])
    }

    fn intent_for(&self, work: &Work) -> Option<&Intent> {
        self.intents.get(work.owner.as_ref()?)
    }

    fn delivered(&self) -> BTreeMap<[&'a str; 4], Found<'a>> {
        let mut all = BTreeMap::new();
        for (member, works) in self.works.iter().enumerate() {
            for &work in works {
                let stale = self.stale(work);
                for resource in &work.report.resources {
                    let id = &resource.sent().id;
                    let found =
                        all.entry(order_of(id)).or_insert(Found { id, work, member, newest: None, slots: Vec::new() });
                    found.newest = found.newest.max(work.created_at);
                    let delivery =
                        Delivery { report: &work.report, resource, stale: stale.clone(), is_old_failure: false };
                    found.slots.push(Slot { member, content: Content::Delivered(delivery) });
                }
            }
        }
        all
    }

    /// Why a work's report is not known to be about what was last asked for.
    fn stale(&self, work: &Work) -> Option<Verdict> {
        if let Some(host) = &work.host
            && let Some(outage) = outage(self.index, self.scope.source, host, true)
        {
            return Some(Verdict::unknown(outage.reason, format!("hosted in {host}: {}", outage.message)));
        }
        work.stale.clone().or_else(|| self.intent_for(work)?.waiting.get(&work.cluster).cloned())
    }

    fn with_missing(&self, mut found: Found<'a>, tracker: &mut Tracker) -> Feed<'a> {
        if found.slots.len() == self.names.len() && found.slots.windows(2).all(|pair| pair[0].member != pair[1].member)
        {
            return Feed { id: found.id.clone(), slots: found.slots };
        }
        let present: BTreeSet<usize> = found.slots.iter().map(|slot| slot.member).collect();
        let is_new = found.newest.is_some_and(|newest| tracker.timer.is_within(GRACE, newest));
        let is_owner_short = self.is_owner_short(found.work);
        for member in self.members().filter(|member| !present.contains(member)) {
            if self.is_awaited(member) {
                found.slots.push(absent(member, Verdict::unverified()));
            } else if self.is_missing(member, &found, is_new, is_owner_short) {
                found.slots.push(absent(member, Verdict::not_delivered()));
            }
        }
        found.slots.sort_by_key(|slot| slot.member);
        Feed { id: found.id.clone(), slots: found.slots }
    }

    /// Clusters need not run the same resources, so one that has other works may lack this one on purpose.
    fn is_missing(&self, member: usize, found: &Found, is_new: bool, is_owner_short: bool) -> bool {
        let works = &self.works[member];
        if works.iter().all(|work| work.report.resources.is_empty()) {
            return true;
        }
        let has_counterpart = works.iter().any(|work| work.name == found.work.name && work.stale.is_none());
        if has_counterpart {
            return false;
        }
        let shares_owner = found.work.owner.is_some() && works.iter().any(|work| work.owner == found.work.owner);
        let has_fewer_works = works.len() < self.works[found.member].len();
        is_new
            || (has_fewer_works && (shares_owner || !self.scope.listed.is_empty()))
            || (is_owner_short && !shares_owner)
    }

    /// Whether the work's owner wants works in more clusters than have them.
    fn is_owner_short(&self, work: &Work) -> bool {
        let Some(intent) = self.intent_for(work).filter(|intent| intent.wanted_clusters > 0) else { return false };
        let siblings = self.scope.works.iter().filter(|other| other.owner == work.owner);
        siblings.map(|other| &other.cluster).collect::<BTreeSet<_>>().len() < intent.wanted_clusters
    }

    /// A work, or part of one, that names no resource still counts against its cluster.
    fn unread(&self) -> Option<Feed<'a>> {
        let has_no_resource = self.works.iter().flatten().all(|work| work.report.resources.is_empty());
        let (mut slots, mut has_unreadable) = (Vec::new(), false);
        for (member, works) in self.works.iter().enumerate() {
            if let Some(worst) = works.iter().filter_map(|work| work.report.unreadable.as_deref()).max() {
                slots.push(absent(member, worst.clone()));
                has_unreadable = true;
            }
            if has_no_resource {
                slots.push(absent(member, Verdict::not_delivered()));
            }
        }
        has_unreadable.then(|| Feed { id: ResourceId::new("v1", UNREAD_KIND, "", "unread"), slots })
    }
}

fn absent<'a>(member: usize, verdict: Verdict) -> Slot<'a> {
    Slot { member, content: Content::Absent(verdict) }
}
