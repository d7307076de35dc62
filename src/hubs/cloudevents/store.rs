//! The latest word on each work, and what each resync shows to be gone. Time is an argument.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};

use super::{
    codec::{Envelope, Malformed, News, Spec, Update},
    notice::{Link, Notice},
    round::{Cached, Recovery, Round, Word},
};
use crate::{
    api::{Text, object::Key},
    engine::ExpectedClusters,
    hubs::works::Work,
    report::{Pool, Report, Verdict},
};

const MAX_WORKS: usize = 200_000;
const RESYNC_EVERY: SignedDuration = SignedDuration::from_mins(30);
const RETRY_RESYNC_AFTER: SignedDuration = SignedDuration::from_mins(2);
const RETRY_LOSSY_AFTER: SignedDuration = SignedDuration::from_secs(30);
const TOMBSTONE_LIFE: SignedDuration = SignedDuration::from_hours(1);

pub struct Store {
    recovery: Recovery,
    pub pool: Pool,
    entries: BTreeMap<Key, Entry>,
    /// The last sequence id of each deleted work, so that a late duplicate cannot bring it back.
    tombstones: HashMap<Key, (i64, Timestamp)>,
    round: Option<Round>,
    link: Link,
    census: Census,
    /// The hub has an object for each cluster, so each is asked by name.
    are_clusters_registered: bool,
    is_full: bool,
    dirty: BTreeSet<Key>,
    told: Link,
    told_lossy: bool,
    counts: BTreeMap<&'static str, u64>,
}

/// Whether every cluster that answers has been heard since we connected.
#[derive(Clone, Copy, PartialEq)]
enum Census {
    Untaken,
    Lossy {
        retry_at: Timestamp,
        pause: SignedDuration,
    },
    /// A lossy one is being taken again.
    Retaken {
        pause: SignedDuration,
    },
    Whole,
}

struct Entry {
    sequence: i64,
    version: i64,
    spec: Spec,
    work: Work,
    /// It was heard of in this round.
    is_seen: bool,
    is_verified: bool,
}

impl Store {
    pub fn new(recovery: Recovery, pool: Pool) -> Self {
        Self {
            recovery,
            pool,
            entries: BTreeMap::new(),
            tombstones: HashMap::new(),
            round: None,
            link: Link::Starting,
            census: Census::Untaken,
            are_clusters_registered: false,
            is_full: false,
            dirty: BTreeSet::new(),
            told: Link::Starting,
            told_lossy: false,
            counts: BTreeMap::new(),
        }
    }

    /// Whatever was published while we were away is lost, so nothing cached is believed until it is sent again.
    pub fn connect(&mut self, now: Timestamp) {
        self.begin_round(now);
        self.unverify_unseen();
        self.census = Census::Untaken;

        if self.link != Link::Starting {
            self.link = Link::Resyncing;
        }
    }

    pub fn disconnect(&mut self, error: &str) {
        self.round = None;
        self.link = Link::Down(error.to_owned());
    }

    pub fn begin_round(&mut self, now: Timestamp) {
        self.round = Some(Round::new(self.recovery, now));
        for entry in self.entries.values_mut() {
            entry.is_seen = false;
        }
        self.tombstones.retain(|_, (_, deleted)| now.duration_since(*deleted) < TOMBSTONE_LIFE);
        self.is_full &= self.entries.len() >= MAX_WORKS;
    }

    pub fn receive(&mut self, event: Result<Envelope, Malformed>, now: Timestamp) {
        let outcome = match event.and_then(|event| event.decode(&mut self.pool)) {
            Ok(news) => self.take_in(news, now),
            Err(problem) => {
                tracing::debug!(%problem, "dropped a malformed event");
                "malformed"
            }
        };
        *self.counts.entry(outcome).or_default() += 1;
    }

    /// Returns the outcome, as the metric names it.
    pub(super) fn take_in(&mut self, news: Option<News>, now: Timestamp) -> &'static str {
        match news {
            Some(News::Status(update)) => return self.apply(*update, None, now),
            Some(News::Spec(update, spec)) => self.overhear(*update, spec, now),
            Some(News::Connected(cluster)) => {
                if let Some(round) = &mut self.round {
                    round.ask_again(cluster, now);
                }
            }
            None => {}
        }
        "ignored"
    }

    /// A spec says what is wanted, but is no answer from its cluster.
    fn overhear(&mut self, update: Update, spec: Spec, now: Timestamp) {
        if let Some(entry) = self.entries.get_mut(&update.key) {
            entry.spec = spec;
        } else if let Some(work) = update.work
            && !spec.is_deleting
            && self.entries.len() < MAX_WORKS
        {
            let work = Work { created_at: Some(now), ..work };
            self.entries.insert(
                update.key.clone(),
                Entry { sequence: 0, version: 0, spec, work, is_seen: true, is_verified: true },
            );
        }
        self.dirty.insert(update.key);
    }

    /// Orders by sequence id alone, since versions start over when a work is created again.
    pub fn apply(&mut self, update: Update, spec: Option<Spec>, now: Timestamp) -> &'static str {
        let Update { key, sequence, version, is_response, work } = update;
        let is_buried = self.tombstones.get(&key).is_some_and(|(last, _)| sequence <= *last);
        // A work that is listed without a status was created again.
        if is_buried && !(sequence == 0 && spec.is_some_and(|spec| !spec.is_deleting)) {
            return "outdated";
        }
        if let Some(round) = &mut self.round {
            let is_new = self.entries.get(&key).is_none_or(|entry| !entry.is_seen);
            round.hear(&key.namespace, Word { is_new, is_response }, now);
        }
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.is_seen = true;
            entry.spec = spec.unwrap_or(entry.spec);
            self.dirty.insert(key.clone());
            if sequence < entry.sequence {
                return "outdated";
            }
        } else if work.is_some() && self.entries.len() >= MAX_WORKS {
            self.is_full = true;
            return "overflow";
        }
        let before = self.entries.remove(&key);
        match work {
            Some(work) => {
                let first_seen = before.as_ref().map_or(Some(now), |entry| entry.work.created_at);
                let sent_at = before
                    .as_ref()
                    .filter(|entry| entry.version == version)
                    .map_or(Some(now), |entry| entry.work.report.sent_at);
                let work = Work { created_at: first_seen, report: Report { sent_at, ..work.report }, ..work };
                // A version that has fallen is of a work that was created again.
                let known = before.filter(|entry| entry.version <= version).map(|entry| entry.spec);
                let spec = spec.or(known).unwrap_or_default();
                self.entries
                    .insert(key.clone(), Entry { sequence, version, spec, work, is_seen: true, is_verified: true });
            }
            None if self.tombstones.len() < MAX_WORKS => {
                self.tombstones.insert(key.clone(), (sequence, now));
            }
            None => {}
        }
        self.dirty.insert(key);
        "applied"
    }

    /// The resync requests that are due, by cluster; an empty name asks all.
    pub fn clusters_to_ask(&mut self, expected: &ExpectedClusters, now: Timestamp) -> Vec<Text> {
        self.are_clusters_registered = expected.are_registered;
        let Some(round) = &mut self.round else { return Vec::new() };
        let cached = self.entries.iter().map(|(key, entry)| Cached { cluster: &key.namespace, is_seen: entry.is_seen });
        round.take_requests(cached, &expected.names, now)
    }

    /// The cached works that this round has not mentioned.
    pub fn unseen(&self) -> Vec<Key> {
        self.entries.iter().filter(|(_, entry)| !entry.is_seen).map(|(key, _)| key.clone()).collect()
    }

    pub fn remove_if_unseen(&mut self, key: &Key) {
        if self.entries.get(key).is_some_and(|entry| !entry.is_seen) {
            self.remove(key);
        }
    }

    fn remove(&mut self, key: &Key) {
        self.dirty.extend(self.entries.remove_entry(key).map(|(key, _)| key));
    }

    /// The server may have sent only a part of its answer, so nothing is concluded from it until it is asked again.
    pub fn postpone_resync(&mut self, now: Timestamp) {
        self.begin_round(now + RETRY_RESYNC_AFTER);
        self.link = Link::Resyncing;
    }

    pub fn finish_list(&mut self) {
        self.link = Link::Listed;
    }

    fn unverify_unseen(&mut self) {
        for (key, entry) in self.entries.iter_mut().filter(|(_, entry)| !entry.is_seen) {
            entry.is_verified = false;
            self.dirty.insert(key.clone());
        }
    }

    /// Advances the resync, and returns the clusters that have now answered.
    fn settle(&mut self, now: Timestamp) -> Vec<Text> {
        let Some(round) = &mut self.round else { return Vec::new() };
        if self.recovery == Recovery::List || now < round.started {
            return Vec::new();
        }
        let answered = round.take_answered(now);
        let age = now.duration_since(round.started);
        if round.has_settled(now) {
            self.link = Link::Up;
            let is_lossy = round.may_lack_clusters() && !self.are_clusters_registered;
            self.census = self.census.after_a_round(is_lossy, now);
        }
        // An agent that is offline looks the same as one whose works are gone.
        if round.take_timeout(now) {
            self.unverify_unseen();
        }
        for cluster in &answered {
            let works = self.entries.range(Key::new(cluster, "")..).take_while(|(key, _)| key.namespace == *cluster);
            let keys: Vec<Key> = works.map(|(key, _)| key.clone()).collect();
            for key in &keys {
                self.remove_if_unseen(key);
            }
        }
        if let Census::Lossy { retry_at, pause } = self.census
            && now >= retry_at
        {
            self.census = Census::Retaken { pause };
            self.begin_round(now);
        } else if age >= RESYNC_EVERY {
            self.begin_round(now);
        }
        answered
    }

    /// What has changed since the last call. Bad news goes before the works and good news after, so no fold sees too much.
    pub fn notices(&mut self, now: Timestamp) -> Vec<Notice> {
        let answered = self.settle(now);
        let link = if self.is_full {
            Link::Down(format!("the source has more than the limit of {MAX_WORKS} works"))
        } else {
            self.link.clone()
        };
        let works = std::mem::take(&mut self.dirty).into_iter().map(|key| {
            let work =
                self.entries.get(&key).map(|entry| Arc::new(Work { stale: entry.stale(), ..entry.work.clone() }));
            Notice::Work(key, work)
        });
        let mut notices: Vec<Notice> = works.chain(answered.into_iter().map(Notice::Answered)).collect();
        let is_lossy = matches!(self.census, Census::Lossy { .. } | Census::Retaken { .. });
        if is_lossy != self.told_lossy {
            notices.insert(if is_lossy { 0 } else { notices.len() }, Notice::Lossy(is_lossy));
            self.told_lossy = is_lossy;
        }
        if link != self.told {
            notices.insert(
                if matches!(link, Link::Up | Link::Listed) { notices.len() } else { 0 },
                Notice::Link(link.clone()),
            );
            self.told = link;
        }
        notices.extend(
            std::mem::take(&mut self.counts).into_iter().map(|(outcome, count)| Notice::Counted(outcome, count)),
        );
        notices
    }
}

impl Census {
    fn after_a_round(self, is_lossy: bool, now: Timestamp) -> Self {
        let pause = match self {
            Self::Whole | Self::Lossy { .. } => return self,
            _ if !is_lossy => return Self::Whole,
            Self::Untaken => RETRY_LOSSY_AFTER,
            Self::Retaken { pause } => (pause * 2).min(RESYNC_EVERY),
        };
        Self::Lossy { retry_at: now + pause, pause }
    }
}

impl Entry {
    fn stale(&self) -> Option<Verdict> {
        if !self.is_verified {
            return Some(Verdict::unverified());
        }
        // It runs until its agent confirms the deletion, for ever if the agent is gone.
        if self.spec.is_deleting {
            return Some(Verdict::terminating());
        }
        let is_behind = self.sequence != 0 && self.version < self.spec.version;
        is_behind.then(Verdict::awaiting_report)
    }
}
