//! The latest word on each work, and the resync that makes it complete. Time is an argument.
//!
//! A resync has no end marker, and a missed deletion shows only as a work that is not sent again.
//! So a cluster counts as having answered once it has spoken and then been quiet for a while.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};

use super::{
    Link, Notice,
    codec::{Envelope, Malformed, News, Update},
};
use crate::{
    api::{Text, object::Key},
    hubs::rollup::Work,
    report::{Pool, Report, Verdict},
};

const MAX_WORKS: usize = 200_000;
/// With no news for this long, the first rush of answers is over.
const RUSH_OVER: SignedDuration = SignedDuration::from_secs(3);
/// With no news from a cluster for this long, it has answered.
const ANSWER_OVER: SignedDuration = SignedDuration::from_secs(10);
/// A cluster that has not spoken by now may have missed the request.
const REQUEST_MISSED: SignedDuration = SignedDuration::from_secs(15);
/// So many answers at once may have overflowed the broker's queue, which by default holds 1000 on Mosquitto.
const RISKY_RUSH: usize = 500;
/// How many clusters are asked by name at a time.
const BATCH: usize = 8;
const MAX_REPEATS: usize = 3;
const SILENCE_COUNTS: SignedDuration = SignedDuration::from_mins(1);
const RESYNC_EVERY: SignedDuration = SignedDuration::from_mins(30);
const RETRY_RESYNC_AFTER: SignedDuration = SignedDuration::from_mins(2);
const TOMBSTONE_LIFE: SignedDuration = SignedDuration::from_hours(1);
/// Maestro registers a subscriber just after it confirms, and answers sent in between are lost.
const SERVER_REGISTERS: SignedDuration = SignedDuration::from_secs(1);

/// How the full picture is had after subscribing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recovery {
    AskAll,
    AskEach,
    /// One request, which a server answers from its database.
    AskServer,
    List,
}

pub struct Store {
    recovery: Recovery,
    pub pool: Pool,
    entries: BTreeMap<Key, Entry>,
    /// The last sequence id of each deleted work, so that a late duplicate cannot bring it back.
    tombstones: HashMap<Key, (i64, Timestamp)>,
    round: Option<Round>,
    link: Link,
    is_full: bool,
    dirty: BTreeSet<Key>,
    told: Link,
    counts: BTreeMap<&'static str, u64>,
}

/// The source's newest spec, where a list or an overheard event tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spec {
    pub version: i64,
    pub is_deleting: bool,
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

struct Round {
    started: Timestamp,
    last_news: Timestamp,
    all_asked: bool,
    is_silence_counted: bool,
    /// How many works have been heard of.
    heard: usize,
    /// The answers to the broadcast have been looked over for gaps.
    is_checked: bool,
    /// How many clusters had spoken when each repeated broadcast was sent.
    clusters_before_repeats: Vec<usize>,
    asked: HashMap<Text, Timestamp>,
    to_ask: BTreeSet<Text>,
    /// The clusters that have spoken, with the time of their last news; `None` once they have answered.
    speaking: HashMap<Text, Option<Timestamp>>,
}

impl Store {
    pub fn new(recovery: Recovery, pool: Pool) -> Self {
        let (entries, tombstones, dirty, counts) = Default::default();
        Self {
            recovery,
            pool,
            entries,
            tombstones,
            round: None,
            link: Link::Starting,
            is_full: false,
            dirty,
            told: Link::Starting,
            counts,
        }
    }

    /// Whatever was published while we were away is lost, so nothing cached is believed until it is sent again.
    pub fn connect(&mut self, now: Timestamp) {
        self.begin_round(now);
        self.unverify_unseen();
        if self.link != Link::Starting {
            self.link = Link::Resyncing;
        }
    }

    pub fn disconnect(&mut self, error: &str) {
        (self.round, self.link) = (None, Link::Down(error.to_owned()));
    }

    pub fn begin_round(&mut self, now: Timestamp) {
        let (asked, to_ask, speaking) = Default::default();
        self.round = Some(Round {
            started: now,
            last_news: now,
            all_asked: false,
            is_silence_counted: false,
            heard: 0,
            is_checked: false,
            clusters_before_repeats: Vec::new(),
            asked,
            to_ask,
            speaking,
        });
        self.entries.values_mut().for_each(|entry| entry.is_seen = false);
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
            Some(News::Connected(cluster)) => self.ask_again(cluster, now),
            None => {}
        }
        "ignored"
    }

    /// A spec says what is wanted, but is no answer from its cluster.
    fn overhear(&mut self, update: Update, spec: Spec, now: Timestamp) {
        if let Some(entry) = self.entries.get_mut(&update.key) {
            entry.spec = spec;
        } else if let Some(work) = update.work.filter(|_| !spec.is_deleting && self.entries.len() < MAX_WORKS) {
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
        let Update { key, sequence, version, work } = update;
        let is_buried = self.tombstones.get(&key).is_some_and(|(last, _)| sequence <= *last);
        // A work that is listed without a status was created again.
        if is_buried && !(sequence == 0 && spec.is_some_and(|spec| !spec.is_deleting)) {
            return "outdated";
        }
        self.hear(&key, now);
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
                let spec = spec.or(before.map(|entry| entry.spec)).unwrap_or_default();
                self.entries
                    .insert(key.clone(), Entry { sequence, version, spec, work, is_seen: true, is_verified: true });
            }
            None if self.tombstones.len() < MAX_WORKS => drop(self.tombstones.insert(key.clone(), (sequence, now))),
            None => {}
        }
        self.dirty.insert(key);
        "applied"
    }

    /// An agent that has only now connected missed our request, so what it says unasked is not its whole answer.
    fn ask_again(&mut self, cluster: Text, now: Timestamp) {
        let asks_agents = matches!(self.recovery, Recovery::AskAll | Recovery::AskEach);
        let Some(round) = self.round.as_mut().filter(|round| asks_agents && round.asked.len() < MAX_WORKS) else {
            return;
        };
        match round.speaking.get_mut(&cluster) {
            Some(None) => return,
            Some(last_news) => *last_news = Some(now),
            None => {}
        }
        round.to_ask.insert(cluster);
    }

    fn hear(&mut self, key: &Key, now: Timestamp) {
        let (cluster, is_news) = (&key.namespace, self.entries.get(key).is_none_or(|entry| !entry.is_seen));
        let Some(round) = self.round.as_mut().filter(|round| is_news && round.speaking.get(cluster) != Some(&None))
        else {
            return;
        };
        // What comes before a postponed request is not the answer to it.
        if round.speaking.len() >= MAX_WORKS || now < round.started {
            return;
        }
        let asked = round.asked.get(cluster).or(round.asked.get("")).copied();
        let was_missed =
            asked.map_or(self.recovery == Recovery::AskEach, |asked| now.duration_since(asked) > REQUEST_MISSED);
        if round.speaking.insert(cluster.clone(), Some(now)).is_none()
            && was_missed
            && self.recovery != Recovery::AskServer
        {
            round.to_ask.insert(cluster.clone());
        }
        round.heard += 1;
        round.last_news = now;
    }

    /// The resync requests that are due, by cluster; an empty name asks all.
    pub fn clusters_to_ask(&mut self, expected: &BTreeSet<Text>, now: Timestamp) -> Vec<Text> {
        let Some(round) = &mut self.round else { return Vec::new() };
        match self.recovery {
            Recovery::List => return Vec::new(),
            Recovery::AskServer if now.duration_since(round.started) < SERVER_REGISTERS => {}
            Recovery::AskAll | Recovery::AskServer if !round.all_asked => drop(round.to_ask.insert(Text::default())),
            Recovery::AskAll => round.ask_for_lost_answers(&self.entries, expected, now),
            Recovery::AskEach => {
                let cached =
                    self.entries.keys().take(if round.all_asked { 0 } else { usize::MAX }).map(|key| &key.namespace);
                round
                    .to_ask
                    .extend(cached.chain(expected).filter(|cluster| !round.asked.contains_key(*cluster)).cloned());
                round.all_asked = true;
            }
            Recovery::AskServer => {}
        }
        let due: Vec<Text> = std::iter::from_fn(|| round.to_ask.pop_first()).take(BATCH).collect();
        for cluster in &due {
            round.all_asked |= cluster.is_empty();
            round.asked.insert(cluster.clone(), now);
            if let Some(Some(last_news)) = round.speaking.get_mut(cluster) {
                *last_news = now;
            }
            round.last_news = now;
        }
        due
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
        let Some(round) = self.round.as_mut().filter(|round| self.recovery != Recovery::List && round.started <= now)
        else {
            return Vec::new();
        };
        let mut answered = Vec::new();
        let awaits_check = self.recovery == Recovery::AskAll && !round.is_checked;
        let may_be_done = |cluster: &Text| !awaits_check && !round.to_ask.contains(cluster);
        for (cluster, last_news) in round.speaking.iter_mut().filter(|(cluster, _)| may_be_done(cluster)) {
            answered
                .extend(last_news.take_if(|news| now.duration_since(*news) >= ANSWER_OVER).map(|_| cluster.clone()));
        }
        let age = now.duration_since(round.started);
        let is_quiet = !awaits_check && round.to_ask.is_empty() && now.duration_since(round.last_news) >= RUSH_OVER;
        if round.all_asked && (is_quiet || age >= SILENCE_COUNTS) {
            self.link = Link::Up;
        }
        // An agent that is offline looks the same as one whose works are gone.
        if age >= SILENCE_COUNTS && !std::mem::replace(&mut round.is_silence_counted, true) {
            self.unverify_unseen();
        }
        for cluster in &answered {
            let works = self.entries.range(Key::new(cluster, "")..).take_while(|(key, _)| key.namespace == *cluster);
            let keys: Vec<Key> = works.map(|(key, _)| key.clone()).collect();
            keys.iter().for_each(|key| self.remove_if_unseen(key));
        }
        if age >= RESYNC_EVERY {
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

impl Round {
    /// Once the answers to a broadcast have ended, asks again wherever some may have been lost.
    fn ask_for_lost_answers(&mut self, entries: &BTreeMap<Key, Entry>, expected: &BTreeSet<Text>, now: Timestamp) {
        let is_over = now.duration_since(self.last_news) >= RUSH_OVER
            || self.asked.get("").is_some_and(|asked| now.duration_since(*asked) >= REQUEST_MISSED);
        if self.is_checked || !is_over {
            return;
        }
        let is_risky = self.heard >= RISKY_RUSH;
        // A cluster whose whole answer was lost cannot be asked by name, so all are asked until no new one turns up.
        if is_risky
            && self.clusters_before_repeats.len() < MAX_REPEATS
            && self.clusters_before_repeats.last() != Some(&self.speaking.len())
        {
            self.clusters_before_repeats.push(self.speaking.len());
            self.to_ask.insert(Text::default());
            return;
        }
        let cached = entries.iter().filter(|(_, entry)| is_risky || !entry.is_seen).map(|(key, _)| &key.namespace);
        let silent = expected.iter().filter(|cluster| !self.speaking.contains_key(*cluster));
        self.to_ask.extend(cached.chain(silent).cloned());
        self.is_checked = true;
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
