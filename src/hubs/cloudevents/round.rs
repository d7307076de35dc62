//! One resync: who has been asked, and who has answered. Time is an argument.
//!
//! A resync has no end marker, and a missed deletion shows only as a work that is not sent again.
//! So a cluster counts as having answered once it has spoken and then been quiet for a while.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};

use crate::api::Text;

const MAX_CLUSTERS: usize = 200_000;
/// With no news for this long, the first rush of answers is over.
const RUSH_OVER: SignedDuration = SignedDuration::from_secs(3);
/// With no news from a cluster for this long, it has answered.
const ANSWER_OVER: SignedDuration = SignedDuration::from_secs(10);
/// A cluster that has not spoken by now may have missed the request.
const REQUEST_MISSED: SignedDuration = SignedDuration::from_secs(15);
const SILENCE_COUNTS: SignedDuration = SignedDuration::from_mins(1);
/// Maestro registers a subscriber just after it confirms, and answers sent in between are lost.
const SERVER_REGISTERS: SignedDuration = SignedDuration::from_secs(1);
/// So many answers at once may have overflowed the broker's queue, which by default holds 1000 on Mosquitto.
const RISKY_RUSH: usize = 500;
/// How many clusters are asked by name at a time.
const BATCH: usize = 8;
const MAX_REPEATS: usize = 3;
/// The name under which every cluster is asked at once.
const EVERYONE: &str = "";

/// How the full picture is had after subscribing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recovery {
    AskAll,
    AskEach,
    /// One request, which a server answers from its database.
    AskServer,
    List,
}

pub struct Round {
    recovery: Recovery,
    pub started: Timestamp,
    last_news: Timestamp,
    has_asked_all: bool,
    is_silence_counted: bool,
    works_heard: usize,
    /// The answers to the broadcast have been looked over for gaps.
    is_checked: bool,
    /// How many clusters had spoken when each repeated broadcast was sent.
    clusters_before_repeats: Vec<usize>,
    asked: HashMap<Text, Timestamp>,
    to_ask: BTreeSet<Text>,
    /// Of each cluster that has spoken.
    answers: HashMap<Text, Answer>,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Arriving { last_news: Timestamp },
    Complete,
}

/// A work that is in the store.
pub struct Cached<'a> {
    pub cluster: &'a Text,
    /// It was heard of in this round.
    pub is_seen: bool,
}

impl Round {
    pub fn new(recovery: Recovery, now: Timestamp) -> Self {
        Self {
            recovery,
            started: now,
            last_news: now,
            has_asked_all: false,
            is_silence_counted: false,
            works_heard: 0,
            is_checked: false,
            clusters_before_repeats: Vec::new(),
            asked: HashMap::new(),
            to_ask: BTreeSet::new(),
            answers: HashMap::new(),
        }
    }

    fn has_answered(&self, cluster: &Text) -> bool {
        self.answers.get(cluster) == Some(&Answer::Complete)
    }

    /// More is to come from a cluster that is still answering.
    fn extend_answer(&mut self, cluster: &Text, now: Timestamp) {
        if let Some(Answer::Arriving { last_news }) = self.answers.get_mut(cluster) {
            *last_news = now;
        }
    }

    /// An agent that has only now connected missed our request, so what it says unasked is not its whole answer.
    pub fn ask_again(&mut self, cluster: Text, now: Timestamp) {
        let asks_agents = matches!(self.recovery, Recovery::AskAll | Recovery::AskEach);
        if asks_agents && self.asked.len() < MAX_CLUSTERS && !self.has_answered(&cluster) {
            self.extend_answer(&cluster, now);
            self.to_ask.insert(cluster);
        }
    }

    /// The cluster has told of a work for the first time in this round.
    pub fn hear(&mut self, cluster: &Text, now: Timestamp) {
        // What comes before a postponed request is not the answer to it.
        if now < self.started || self.has_answered(cluster) || self.answers.len() >= MAX_CLUSTERS {
            return;
        }
        let was_missed = match self.asked.get(cluster).or(self.asked.get(EVERYONE)) {
            Some(asked) => now.duration_since(*asked) > REQUEST_MISSED,
            None => self.recovery == Recovery::AskEach,
        };
        let is_first_word = self.answers.insert(cluster.clone(), Answer::Arriving { last_news: now }).is_none();
        if is_first_word && was_missed && self.recovery != Recovery::AskServer {
            self.to_ask.insert(cluster.clone());
        }
        self.works_heard += 1;
        self.last_news = now;
    }

    /// The resync requests that are due, by cluster; an empty name asks all.
    pub fn take_requests<'a>(
        &mut self,
        cached: impl Iterator<Item = Cached<'a>>,
        expected: &BTreeSet<Text>,
        now: Timestamp,
    ) -> Vec<Text> {
        match self.recovery {
            Recovery::List => return Vec::new(),
            Recovery::AskServer if now.duration_since(self.started) < SERVER_REGISTERS => {}
            Recovery::AskAll | Recovery::AskServer if !self.has_asked_all => {
                self.to_ask.insert(EVERYONE.into());
            }
            Recovery::AskServer => {}
            Recovery::AskAll => self.ask_for_lost_answers(cached, expected, now),
            Recovery::AskEach => self.ask_each(cached, expected),
        }
        let due: Vec<Text> = std::iter::from_fn(|| self.to_ask.pop_first()).take(BATCH).collect();
        for cluster in &due {
            self.has_asked_all |= **cluster == *EVERYONE;
            self.asked.insert(cluster.clone(), now);
            self.extend_answer(cluster, now);
            self.last_news = now;
        }
        due
    }

    fn ask_each<'a>(&mut self, cached: impl Iterator<Item = Cached<'a>>, expected: &BTreeSet<Text>) {
        let is_unasked = |cluster: &&Text| !self.asked.contains_key(*cluster);
        if !self.has_asked_all {
            self.to_ask.extend(cached.map(|work| work.cluster).filter(is_unasked).cloned());
            self.has_asked_all = true;
        }
        self.to_ask.extend(expected.iter().filter(is_unasked).cloned());
    }

    /// Once the answers to a broadcast have ended, asks again wherever some may have been lost.
    fn ask_for_lost_answers<'a>(
        &mut self,
        cached: impl Iterator<Item = Cached<'a>>,
        expected: &BTreeSet<Text>,
        now: Timestamp,
    ) {
        let is_over = now.duration_since(self.last_news) >= RUSH_OVER
            || self.asked.get(EVERYONE).is_some_and(|asked| now.duration_since(*asked) >= REQUEST_MISSED);
        if self.is_checked || !is_over {
            return;
        }
        let is_risky = self.works_heard >= RISKY_RUSH;
        // A cluster whose whole answer was lost cannot be asked by name, so all are asked until no new one turns up.
        let has_new_clusters = self.clusters_before_repeats.last() != Some(&self.answers.len());
        if is_risky && has_new_clusters && self.clusters_before_repeats.len() < MAX_REPEATS {
            self.clusters_before_repeats.push(self.answers.len());
            self.to_ask.insert(EVERYONE.into());
            return;
        }
        self.to_ask.extend(cached.filter(|work| is_risky || !work.is_seen).map(|work| work.cluster.clone()));
        self.to_ask.extend(expected.iter().filter(|cluster| !self.answers.contains_key(*cluster)).cloned());
        self.is_checked = true;
    }

    fn awaits_check(&self) -> bool {
        self.recovery == Recovery::AskAll && !self.is_checked
    }

    /// The clusters whose answers have become complete.
    pub fn take_answered(&mut self, now: Timestamp) -> Vec<Text> {
        let mut answered = Vec::new();
        if self.awaits_check() {
            return answered;
        }
        for (cluster, answer) in &mut self.answers {
            if let Answer::Arriving { last_news } = *answer
                && now.duration_since(last_news) >= ANSWER_OVER
                && !self.to_ask.contains(cluster)
            {
                *answer = Answer::Complete;
                answered.push(cluster.clone());
            }
        }
        answered
    }

    /// Whether all have been asked, and no more answers are worth waiting for.
    pub fn has_settled(&self, now: Timestamp) -> bool {
        let is_quiet =
            !self.awaits_check() && self.to_ask.is_empty() && now.duration_since(self.last_news) >= RUSH_OVER;
        self.has_asked_all && (is_quiet || now.duration_since(self.started) >= SILENCE_COUNTS)
    }

    /// True once: when the clusters that are still silent have had their time.
    pub fn take_timeout(&mut self, now: Timestamp) -> bool {
        let is_due = !self.is_silence_counted && now.duration_since(self.started) >= SILENCE_COUNTS;
        self.is_silence_counted |= is_due;
        is_due
    }
}
