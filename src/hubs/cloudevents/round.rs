//! One resync: who has been asked, and who has answered. Time is an argument.
//!
//! A resync has no end marker, and a missed deletion shows only as a work that is not sent again.
//! So a cluster counts as having answered once it has spoken and then been quiet for a while.

use std::collections::{BTreeSet, HashMap, HashSet};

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
const MAX_BROADCASTS: usize = 6;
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
    stage: Stage,
    is_silence_counted: bool,
    works_heard: usize,
    /// Broadcasts have lost answers, so a cluster that was not asked by name may not have been heard at all.
    may_lack_clusters: bool,
    asked: HashMap<Text, Timestamp>,
    to_ask: BTreeSet<Text>,
    /// Of each cluster that has spoken.
    answers: HashMap<Text, Answer>,
}

enum Stage {
    Unasked,
    /// The answers to a request to all are coming in.
    Broadcast(Broadcast),
    /// The clusters in `to_ask` are having their turns.
    ByName,
    AllAsked {
        at: Timestamp,
    },
}

struct Broadcast {
    /// From 1.
    number: usize,
    clusters_before: usize,
    answered_by: HashSet<Text>,
    /// When it was sent, or when the latest of those clusters began to answer.
    last_joined: Timestamp,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Arriving { last_news: Timestamp },
    Complete,
}

/// A status event.
#[derive(Clone, Copy)]
pub struct Word {
    /// It is the first of this round about its work.
    pub is_new: bool,
    /// It says that it answers a resync request.
    pub is_response: bool,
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
            stage: Stage::Unasked,
            is_silence_counted: false,
            works_heard: 0,
            may_lack_clusters: false,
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
        if asks_agents && self.asked.len() + self.to_ask.len() < MAX_CLUSTERS && !self.has_answered(&cluster) {
            self.extend_answer(&cluster, now);
            self.to_ask.insert(cluster);
        }
    }

    pub fn hear(&mut self, cluster: &Text, word: Word, now: Timestamp) {
        // What comes before a postponed request is not the answer to it.
        if now < self.started || self.has_answered(cluster) || self.answers.len() >= MAX_CLUSTERS {
            return;
        }
        if let Stage::Broadcast(broadcast) = &mut self.stage {
            if broadcast.answered_by.insert(cluster.clone()) {
                broadcast.last_joined = now;
            }
            // The answers to a repeat tell nothing new for a while, and those that were lost before may come last.
            if word.is_response {
                self.last_news = now;
            }
        } else if self.is_risky() && word.is_new && word.is_response && self.answers.contains_key(cluster) {
            // Its cluster answered the broadcasts, and each of them lost this work.
            self.may_lack_clusters = true;
        }
        if word.is_new {
            self.hear_of_a_new_work(cluster, now);
        }
    }

    fn hear_of_a_new_work(&mut self, cluster: &Text, now: Timestamp) {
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

    fn is_risky(&self) -> bool {
        self.recovery == Recovery::AskAll && self.works_heard >= RISKY_RUSH
    }

    /// The resync requests that are due, by cluster; an empty name asks all.
    pub fn take_requests<'a>(
        &mut self,
        cached: impl Iterator<Item = Cached<'a>>,
        expected: &BTreeSet<Text>,
        now: Timestamp,
    ) -> Vec<Text> {
        let is_unasked = matches!(self.stage, Stage::Unasked);
        match self.recovery {
            Recovery::List => return Vec::new(),
            Recovery::AskServer if is_unasked && now.duration_since(self.started) >= SERVER_REGISTERS => {
                self.to_ask.insert(EVERYONE.into());
                self.stage = Stage::ByName;
            }
            Recovery::AskServer => {}
            Recovery::AskAll if is_unasked => self.broadcast(1, now),
            Recovery::AskAll => self.ask_for_lost_answers(cached, expected, now),
            Recovery::AskEach => self.ask_each(cached, expected),
        }
        let due: Vec<Text> = std::iter::from_fn(|| self.to_ask.pop_first()).take(BATCH).collect();
        for cluster in &due {
            self.asked.insert(cluster.clone(), now);
            self.extend_answer(cluster, now);
            self.last_news = now;
        }
        if matches!(self.stage, Stage::ByName) && self.to_ask.is_empty() {
            self.stage = Stage::AllAsked { at: now };
        }
        due
    }

    fn broadcast(&mut self, number: usize, now: Timestamp) {
        let clusters_before = self.answers.len();
        self.stage =
            Stage::Broadcast(Broadcast { number, clusters_before, answered_by: HashSet::new(), last_joined: now });
        self.to_ask.insert(EVERYONE.into());
    }

    fn ask_each<'a>(&mut self, cached: impl Iterator<Item = Cached<'a>>, expected: &BTreeSet<Text>) {
        let is_unasked = |cluster: &&Text| !self.asked.contains_key(*cluster);
        if matches!(self.stage, Stage::Unasked) {
            self.to_ask.extend(cached.map(|work| work.cluster).filter(is_unasked).cloned());
            self.stage = Stage::ByName;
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
        let Stage::Broadcast(broadcast) = &self.stage else { return };
        let is_over = now.duration_since(self.last_news) >= RUSH_OVER
            || now.duration_since(broadcast.last_joined) >= REQUEST_MISSED;
        if !is_over {
            return;
        }
        let is_risky = self.is_risky();
        // A cluster whose whole answer was lost cannot be asked by name, so all are asked until a repeat brings the same.
        let is_the_same = broadcast.clusters_before == self.answers.len()
            && self.answers.keys().all(|cluster| broadcast.answered_by.contains(cluster));
        if is_risky && !is_the_same && broadcast.number < MAX_BROADCASTS {
            return self.broadcast(broadcast.number + 1, now);
        }
        self.may_lack_clusters = is_risky && !is_the_same;
        self.to_ask.extend(cached.filter(|work| is_risky || !work.is_seen).map(|work| work.cluster.clone()));
        self.to_ask.extend(expected.iter().filter(|cluster| !self.answers.contains_key(*cluster)).cloned());
        self.stage = Stage::ByName;
    }

    /// The clusters whose answers have become complete.
    pub fn take_answered(&mut self, now: Timestamp) -> Vec<Text> {
        let mut answered = Vec::new();
        if self.recovery == Recovery::AskAll && matches!(self.stage, Stage::Unasked | Stage::Broadcast(_)) {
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
        let Stage::AllAsked { at } = self.stage else { return false };
        let is_quiet = self.to_ask.is_empty() && now.duration_since(self.last_news) >= RUSH_OVER;
        is_quiet || now.duration_since(at) >= SILENCE_COUNTS
    }

    pub fn may_lack_clusters(&self) -> bool {
        self.may_lack_clusters
    }

    /// True once: when the clusters that are still silent have had their time.
    pub fn take_timeout(&mut self, now: Timestamp) -> bool {
        let is_due = !self.is_silence_counted && now.duration_since(self.started) >= SILENCE_COUNTS;
        self.is_silence_counted |= is_due;
        is_due
    }
}
