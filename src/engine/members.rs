//! When each question is put to a member, and what is kept of the answers.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use super::{
    application::Application,
    dirty::Dirty,
    inspect::{self, Answer},
    pace::Impact,
    read::Read,
};
use crate::{
    api::{Text, object::Key},
    fold::{Occasion, Question, Sight, Sighting, Sightings},
    health::Rules,
    report::{Digest, Route, Way},
};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// While a rollout may be under way, a failure is seen within this.
const LONGEST_PAUSE_AT_FIRST: Duration = Duration::from_secs(10);
const ROLLOUT_TAKES: Duration = Duration::from_mins(10);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// An answer that nobody has asked for in this long is dropped.
const KEPT_FOR: Duration = Duration::from_mins(3);
/// Of each member.
const MAX_KEPT_FAILURES: usize = 1000;

/// The ways to members that the user has given.
#[derive(Clone, Default)]
pub struct Routes {
    /// The contexts of the members' kubeconfig, by their names and by their servers.
    pub contexts: BTreeMap<Text, Text>,
    /// The caller's own rights on the hub may be tried.
    pub uses_proxy: bool,
    pub has_token: bool,
    pub has_gateway: bool,
}

impl Routes {
    pub fn to(&self, cluster: &Key, of_hub: impl FnOnce() -> Option<Way>) -> Option<Arc<Route>> {
        let is_open = |way: &Way| match way {
            Way::Context(_) | Way::Proxy { .. } => true,
            Way::Socket { .. } => self.has_token,
            Way::Gateway => self.has_token && self.has_gateway,
        };

        let way = match self.contexts.get(&cluster.name) {
            Some(context) => Way::Context(context.clone()),
            None => self.uses_proxy.then(of_hub).flatten().filter(is_open)?,
        };
        Some(Arc::new(Route { cluster: cluster.name.clone(), way }))
    }
}

#[derive(Default)]
pub struct Members {
    pub sightings: Sightings,
    /// By the member and the copy.
    inquiries: HashMap<(Arc<Route>, Digest), Inquiry>,
    swept_at: Duration,
}

/// The state of the reads of one copy in one member.
struct Inquiry {
    occasion: Occasion,
    askers: BTreeSet<Application>,
    is_reading: bool,
    wanted_at: Duration,
    answered_at: Option<Duration>,
    /// When the occasion or the answer last changed.
    changed_at: Duration,
    /// The last answer was good news, which only needs to be kept from growing old.
    is_calm: bool,
}

impl Inquiry {
    fn next_due(&self) -> Duration {
        let Some(answered_at) = self.answered_at else { return Duration::ZERO };
        let unchanged_for = answered_at.saturating_sub(self.changed_at);
        let is_settled = self.is_calm || unchanged_for > ROLLOUT_TAKES;
        answered_at + if is_settled { LONGEST_PAUSE } else { unchanged_for.clamp(FIRST_PAUSE, LONGEST_PAUSE_AT_FIRST) }
    }
}

/// A question about the member itself, and about no object, has the default digest.
fn key_of(question: &Question) -> (Arc<Route>, Digest) {
    (question.route.clone(), question.about.as_ref().map(|(_, occasion)| occasion.copy).unwrap_or_default())
}

impl Members {
    /// Returns the reads to start, and when to ask again.
    pub fn ask(
        &mut self,
        questions: Vec<Question>,
        askers: &[Application],
        rules: &Rules,
        now: Duration,
    ) -> (Vec<Read>, Option<Duration>) {
        self.sweep(now);
        let mut reads = Vec::new();
        let mut wake: Option<Duration> = None;
        for question in questions {
            let occasion = question.about.as_ref().map(|(_, occasion)| *occasion).unwrap_or_default();
            let inquiry = self.inquiries.entry(key_of(&question)).or_insert_with(|| Inquiry {
                occasion,
                askers: BTreeSet::new(),
                is_reading: false,
                wanted_at: now,
                answered_at: None,
                changed_at: now,
                is_calm: false,
            });
            inquiry.wanted_at = now;
            inquiry.askers.extend(askers.iter().cloned());
            let is_new = inquiry.occasion != occasion || inquiry.answered_at.is_none();
            if inquiry.is_reading || !(is_new || question.is_lasting) {
                continue;
            }
            if is_new || inquiry.next_due() <= now {
                if is_new {
                    inquiry.changed_at = now;
                }
                inquiry.occasion = occasion;
                inquiry.is_reading = true;
                reads.push(inspect::read(question, rules));
            } else {
                wake = wake.into_iter().chain([inquiry.next_due()]).min();
            }
        }
        (reads, wake)
    }

    pub fn on_answer(&mut self, Answer { question, result }: Answer, now: Duration, dirty: &mut Dirty) {
        let (route, copy) = key_of(&question);
        let object = question.about.as_ref().map(|(sent, _)| sent.key).unwrap_or_default();
        let Some(inquiry) = self.inquiries.get_mut(&(route.clone(), copy)) else { return };
        let member = self.sightings.0.entry(route).or_default();
        let seen_before = member.seen.get(&copy).cloned();
        let failure_before = member.failures.get(&object).cloned();
        let silence_before = member.silence.clone();
        inquiry.is_calm = match &result {
            // Until the copy is known to be applied, good news may be about the one before.
            Ok(Some(Sight::Has { verdict, .. } | Sight::HasSimilar(verdict))) => {
                verdict.is_healthy() && inquiry.occasion.is_after_the_apply
            }
            Ok(Some(Sight::Lacks(_) | Sight::MayHaveExpired(_))) | Err(_) => false,
            Ok(None) => true,
        };
        match result {
            Ok(None) => member.silence = None,
            Ok(Some(sight)) => {
                member.failures.remove(&object);
                member.seen.insert(copy, Sighting { occasion: inquiry.occasion, sight, is_fresh: true });
            }
            // The first cause stays, so that a status that quotes it is written once.
            Err(failure) if question.about.is_none() => {
                inquiry.is_calm = !failure.is_silence;
                member.silence = failure.is_silence.then(|| member.silence.take().unwrap_or(failure.cause));
            }
            Err(failure) => {
                member.failures.entry(object).or_insert(failure.cause);
                if let Some(sighting) = member.seen.get_mut(&copy) {
                    sighting.is_fresh = false;
                }
            }
        }
        inquiry.is_reading = false;
        inquiry.answered_at = Some(now);
        let is_news = seen_before.as_ref() != member.seen.get(&copy)
            || failure_before.as_ref() != member.failures.get(&object)
            || silence_before != member.silence;
        if is_news {
            inquiry.changed_at = now;
        }
        // Even an answer with no news needs a look, which plans the next read.
        for application in std::mem::take(&mut inquiry.askers) {
            dirty.mark_application(application, Impact::Clusters(usize::from(is_news)));
        }
    }

    fn sweep(&mut self, now: Duration) {
        if now < self.swept_at + LONGEST_PAUSE {
            return;
        }
        self.swept_at = now;
        let unwanted =
            self.inquiries.extract_if(|_, inquiry| !inquiry.is_reading && now > inquiry.wanted_at + KEPT_FOR);
        for ((route, copy), _) in unwanted {
            let Some(member) = self.sightings.0.get_mut(&route) else { continue };
            member.seen.remove(&copy);
            // Failures are kept while they are few, or a member that nobody may read would hold up each release anew.
            if member.failures.len() > MAX_KEPT_FAILURES {
                member.failures.clear();
            }
            if copy == Digest::default() {
                member.silence = None;
            }
        }
    }
}
