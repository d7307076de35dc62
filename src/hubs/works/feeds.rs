//! One feed per resource, with a slot for each cluster that has it or should.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::{
    intent::Intent,
    relays::Relays,
    work::{Work, Works},
};
use crate::{
    api::{Reason, Text, status::ResourceId},
    engine::{
        Application,
        applied::{self, Says},
        counter::{self, Currency, Edit},
    },
    fold::{Content, Delivery, Feed, GRACE, Proof, Slot, Timer, Tracker},
    report::{Resource, Verdict},
};

/// The kind of the feed that holds what could not be read.
const UNREAD_KIND: &str = "Work";
/// Where each cluster has resources of its own, guessing what it lacks would take clusters times feeds.
const MAX_GUESSED_SLOTS: usize = 20_000;
/// A renewal marks nothing as changed, so a copy that waits for one must look for it.
const LOOK_AT_LEASES_EVERY: SignedDuration = SignedDuration::from_secs(1);

pub struct Feeds<'s, 'a> {
    /// Why a cluster is out. The flag says whether it has works.
    pub outage: fn(&Works, &Text, bool) -> Option<Verdict>,
    pub relays: Option<&'static Relays>,
    pub all: &'a Works,
    /// The clusters that the user has named, if any.
    pub listed: &'a [Text],
    /// Clusters that had works before a restart and have not answered since.
    pub awaited: &'s BTreeSet<&'a Text>,
    /// The feeds of the last status, while any cluster is awaited.
    pub remembered: &'s [&'a ResourceId],
    /// Each member's name.
    pub names: &'s [&'s Text],
    /// Each member's works, in the same order.
    pub works: &'s [Vec<&'a Work>],
    pub intents: &'s BTreeMap<Application, Intent>,
}

/// One resource of the application.
struct Gathered<'a> {
    feed: Feed<'a>,
    /// The first work that carries it, with that work's member.
    first: Option<(&'a Work, usize)>,
    /// When the newest work that carries it was created.
    newest: Option<Timestamp>,
}

/// By kind, namespace, name and group, which is the order of the feeds.
#[derive(Default)]
struct Resources<'a>(BTreeMap<(Text, Text, Text, String), Gathered<'a>>);

impl<'a> Resources<'a> {
    fn entry(&mut self, id: &ResourceId) -> &mut Gathered<'a> {
        let order = (id.kind.clone(), id.namespace.clone(), id.name.clone(), id.group().to_owned());
        self.0.entry(order).or_insert_with(|| Gathered { feed: Feed::new(id.clone()), first: None, newest: None })
    }
}

impl<'a> Feeds<'_, 'a> {
    pub fn build(&self, tracker: &mut Tracker) -> Vec<Feed<'a>> {
        let mut resources = Resources::default();
        self.add_delivered(&mut resources, tracker);
        self.add_intended(&mut resources);
        for id in self.remembered.iter().filter(|id| &*id.kind != UNREAD_KIND) {
            resources.entry(id);
        }
        self.add_guessed(&mut resources, tracker);

        let mut feeds: Vec<Feed> = resources.0.into_values().map(|gathered| gathered.feed).collect();
        feeds.extend(self.unread());
        self.add_idle_members(&mut feeds);
        for feed in &mut feeds {
            feed.slots.sort_by_key(|slot| slot.member);
        }
        feeds
    }

    fn intent_for(&self, work: &Work) -> Option<&Intent> {
        self.intents.get(work.owner.as_ref()?)
    }

    fn add_delivered(&self, resources: &mut Resources<'a>, tracker: &mut Tracker) {
        for (member, works) in self.works.iter().enumerate() {
            for &work in works {
                let stale = self.stale(work);
                for resource in &work.report.resources {
                    let gathered = resources.entry(&resource.sent().id);
                    gathered.first.get_or_insert((work, member));
                    gathered.newest = gathered.newest.max(work.created_at);
                    let delivery = self.delivery(work, resource, Proof::unless(stale.clone()), tracker);
                    gathered.feed.slots.push(Slot { member, content: Content::Delivered(delivery) });
                }
            }
        }
    }

    fn delivery(&self, work: &'a Work, resource: &'a Resource, is_sent: Proof, tracker: &mut Tracker) -> Delivery<'a> {
        let report = &work.report;
        let (mut old, unverifiable) = match counter::freshness(report, resource, Edit::UNDATED, tracker) {
            Currency::Current => (None, None),
            Currency::Old(verdict) => (Some(verdict), None),
            Currency::Unverifiable(verdict) => (None, Some(verdict)),
        };
        let mut is_applied = Proof::Shown;
        if let Some(relays) = self.relays {
            let lease = relays.heartbeat(&work.cluster, self.all);
            let heartbeat_after = |sent_at, timer: &mut Timer| match lease {
                Some(lease) => Some(lease.written).filter(|written| written.duration_since(sent_at) >= counter::MOMENT),
                None => (!timer.is_within(relays.notices_death_in, sent_at)).then_some(timer.now),
            };
            let says = if resource.has_counter() && !report.predates_spec() { Says::Applied } else { Says::Nothing };
            is_applied = applied::proof(report, resource, says, heartbeat_after, tracker);
            // A Lease is renewed within seconds, so even a copy with no named revision waits for that.
            if let (Some(_), Proof::Lacking(verdict)) = (lease, &is_applied) {
                tracker.timer.wake_in(LOOK_AT_LEASES_EVERY);
                old = old.or(Some(verdict.clone()));
            }
        }
        let limit = self.intent_for(work).and_then(|intent| intent.limits.get(&work.cluster));
        Delivery {
            report,
            resource,
            is_sent,
            is_applied,
            is_reported: Proof::unless(old),
            is_old_failure: false,
            unverifiable: limit.cloned().or(unverifiable),
            advice: None,
            may_lose_a_report: false,
            is_unedited: false,
        }
    }

    /// Why a work's report is not known to be about what was last asked for.
    fn stale(&self, work: &Work) -> Option<Verdict> {
        if let Some(host) = &work.host
            && let Some(outage) = (self.outage)(self.all, host, true)
        {
            return Some(Verdict::unknown(outage.reason, format!("hosted in {host}: {}", outage.message)));
        }
        let waiting = self
            .intent_for(work)
            .and_then(|intent| intent.waiting_works.get(&work.name).or(intent.waiting.get(&work.cluster)));
        work.stale.as_ref().or(waiting).cloned()
    }

    /// Slots for the clusters that an owner wants and has no work in.
    fn add_intended(&self, resources: &mut Resources<'a>) {
        let positions: HashMap<&Text, usize> = self.names.iter().copied().zip(0..).collect();
        let mut examples: HashMap<&Application, &Vec<&Work>> = HashMap::new();
        let mut served: HashSet<(&Application, usize)> = HashSet::new();
        for (member, works) in self.works.iter().enumerate() {
            // A work that holds nothing delivers nothing.
            let filled =
                works.iter().filter(|work| !work.report.resources.is_empty() || work.report.unreadable.is_some());
            for owner in filled.filter_map(|work| work.owner.as_ref()) {
                examples.entry(owner).or_insert(works);
                served.insert((owner, member));
            }
        }
        for (owner, intent) in self.intents {
            for (id, revision) in &intent.revisions {
                if !intent.is_scaled_to_zero {
                    resources.entry(id).feed.revision = Some(revision.clone());
                }
            }
            let Some(clusters) = &intent.clusters else { continue };
            let example = examples.remove(owner);
            let mut missing = Vec::new();
            for (name, member) in clusters.iter().filter_map(|name| Some((name, *positions.get(name)?))) {
                if !served.contains(&(owner, member)) {
                    missing.push((member, intent.waiting.get(name).cloned().unwrap_or_else(Verdict::not_delivered)));
                }
            }
            // What runs nowhere is missing from every cluster of the application.
            if clusters.is_empty()
                && let Some(blocker) = &intent.blocker
            {
                let verdict = Verdict::progressing(blocker.reason.clone(), &blocker.message);
                missing.extend((0..self.names.len()).map(|member| (member, verdict.clone())));
            } else if missing.is_empty() {
                continue;
            }
            for id in resources_of(owner, intent, example) {
                let slots = missing.iter().map(|(member, verdict)| absent(*member, verdict.clone()));
                resources.entry(&id).feed.slots.extend(slots);
            }
        }
    }

    /// Where no owner says which clusters should have a resource, the other clusters' works must tell.
    fn add_guessed(&self, resources: &mut Resources<'a>, tracker: &mut Tracker) {
        // Only a member with fewer works than another is taken to lack one.
        let mut by_size: Vec<usize> = (0..self.names.len()).collect();
        by_size.sort_by_key(|member| self.size_of(*member));
        let mut room = MAX_GUESSED_SLOTS.max(self.names.len());
        for gathered in resources.0.values_mut() {
            let is_intended = gathered
                .first
                .and_then(|(work, _)| self.intent_for(work))
                .is_some_and(|intent| intent.clusters.is_some());
            let present: BTreeSet<usize> = gathered.feed.slots.iter().map(|slot| slot.member).collect();
            if is_intended || present.len() == self.names.len() {
                continue;
            }
            let size = gathered.first.map_or(1, |(_, member)| self.size_of(member).max(1));
            for &member in by_size.iter().take_while(|member| self.size_of(**member) < size) {
                if room == 0 {
                    return;
                }
                if !present.contains(&member)
                    && let Some(verdict) = self.guess(member, gathered, tracker)
                {
                    gathered.feed.slots.push(absent(member, verdict));
                    room -= 1;
                }
            }
        }
    }

    /// How many works a member has. One that has yet to answer may have any number, so it counts as having none.
    fn size_of(&self, member: usize) -> usize {
        let works = self.works[member].iter().filter(|work| !work.report.resources.is_empty());
        if self.awaited.contains(self.names[member]) { 0 } else { works.count() }
    }

    /// Clusters need not run the same resources, so one that has other works may lack this one on purpose.
    fn guess(&self, member: usize, gathered: &Gathered, tracker: &mut Tracker) -> Option<Verdict> {
        if self.awaited.contains(self.names[member]) {
            return Some(Verdict::unverified());
        }
        let (carrier, _) = gathered.first?;
        let works = &self.works[member];
        if self.size_of(member) == 0 {
            return Some(Verdict::not_delivered());
        }
        if works.iter().any(|work| work.name == carrier.name && work.stale.is_none()) {
            return None;
        }
        let shares_owner = carrier.owner.is_some() && works.iter().any(|work| work.owner == carrier.owner);
        let mut is_new = || gathered.newest.is_some_and(|newest| tracker.timer.is_within(GRACE, newest));
        (shares_owner || !self.listed.is_empty() || is_new()).then(Verdict::not_delivered)
    }

    /// A work, or part of one, that names no resource still counts against its cluster.
    fn unread(&self) -> Option<Feed<'a>> {
        let mut feed = Feed::new(ResourceId::new("v1", UNREAD_KIND, "", "unread"));
        for (member, works) in self.works.iter().enumerate() {
            if let Some(worst) = works.iter().filter_map(|work| work.report.unreadable.as_deref()).max() {
                feed.slots.push(absent(member, worst.clone()));
            }
        }
        (!feed.slots.is_empty()).then_some(feed)
    }

    /// A member with no slot at all does not run the application.
    fn add_idle_members(&self, feeds: &mut [Feed<'a>]) {
        let busy: BTreeSet<usize> = feeds.iter().flat_map(|feed| &feed.slots).map(|slot| slot.member).collect();
        let Some(first) = feeds.first_mut() else { return };
        for member in (0..self.names.len()).filter(|member| !busy.contains(member)) {
            let verdict = Verdict::progressing(Reason::NotDelivered, "the hub sends nothing to this cluster");
            first.slots.push(absent(member, verdict));
        }
    }
}

/// What an owner sends: as one of its clusters has it, or as the owner says, or else the owner's own name.
fn resources_of(owner: &Application, intent: &Intent, example: Option<&Vec<&Work>>) -> Vec<ResourceId> {
    let works = example.into_iter().flatten().filter(|work| work.owner.as_ref() == Some(owner));
    let sent: Vec<ResourceId> =
        works.flat_map(|work| &work.report.resources).map(|resource| resource.sent().id.clone()).collect();
    [sent, intent.resources.clone()].into_iter().find(|ids| !ids.is_empty()).unwrap_or_else(|| vec![owner.id()])
}

fn absent<'a>(member: usize, verdict: Verdict) -> Slot<'a> {
    Slot { member, content: Content::Absent(verdict) }
}
