//! What a gate asks of a release: a named revision, a soak and a deadline. And the history of its revisions.

use jiff::{SignedDuration, Timestamp};

use super::{AssessedFeed, IntendedClusters, Problem, ReleaseMark, Row, Timer};
use crate::{
    api::{
        Reason, Text,
        annotations::REVISION,
        status::{Health, PastRelease, ReleaseOutcome, State, whole_second},
    },
    report::{Digest, Verdict},
};

const MAX_HISTORY: usize = 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Release {
    pub revision: Option<Text>,
    pub soak: Option<SignedDuration>,
    pub deadline: Option<SignedDuration>,
}

impl Release {
    /// Makes every copy with another stamp wait. Returns the problem if no feed has a stamp at all.
    pub(super) fn require_revision(&self, fleet: &IntendedClusters, feeds: &mut [AssessedFeed]) -> Option<Problem> {
        let wanted = self.revision.as_ref()?;
        let mut has_stamp = false;
        let mut is_behind = vec![false; fleet.members.len()];
        for feed in feeds.iter_mut().filter(|feed| feed.is_stamped()) {
            has_stamp = true;
            for row in &mut feed.rows {
                if row.is_sent_revision(wanted) {
                    continue;
                }
                is_behind[row.member] |= row.sent.is_some() || feed.revision.as_ref() != Some(wanted);
                if row.sent.is_some() && fleet.members[row.member].outage.is_none() {
                    row.verdict = awaiting_revision(row, wanted);
                    // Ignoring a feed's health does not excuse its being the old revision.
                    row.is_behind = true;
                }
            }
        }
        // A failure in a cluster that still has the old revision may be just what the new one fixes.
        for row in feeds.iter_mut().flat_map(|feed| &mut feed.rows).filter(|row| is_behind[row.member]) {
            row.verdict.can_stall = false;
        }
        let message = format!("no feed has the annotation {REVISION}, so none can be shown to be {wanted}");
        (!has_stamp).then(|| Problem::new(Reason::RevisionNotStamped, message))
    }

    /// Applies the soak and the deadline to the state that the rows give. Returns another state, and why.
    pub(super) fn time(
        &self,
        state: State,
        generation: i64,
        mark: &mut ReleaseMark,
        timer: &mut Timer,
    ) -> Option<(State, Problem)> {
        if self.soak.is_none() && self.deadline.is_none() && self.revision.is_none() {
            *mark = ReleaseMark::default();
            return None;
        }
        let id = self.revision.as_deref().map_or(Digest::default().and_number(generation), Digest::of).short();
        if mark.id != Some(id) {
            *mark = ReleaseMark { id: Some(id), started_at: Some(timer.now), ..ReleaseMark::default() };
        }
        if mark.ready_at.is_some() {
            return None;
        }

        let mut soaking = None;
        if state == State::Ready {
            let since = *mark.healthy_since.get_or_insert(timer.now);
            let soak = self.soak.unwrap_or_default();
            if !timer.is_within(soak, since) {
                mark.ready_at = Some(timer.now);
                return None;
            }
            let message = format!("healthy since {}, and must stay so for {soak:#}", whole_second(since));
            soaking = Some((State::Reconciling, Problem::new(Reason::Soaking, message)));
        } else {
            mark.healthy_since = None;
        }

        match self.deadline {
            Some(deadline) if !timer.is_within(deadline, mark.started_at.unwrap_or(timer.now)) => {
                let message = format!("not Ready within its deadline of {deadline:#}");
                Some((State::Stalled, Problem::new(Reason::ProgressDeadlineExceeded, message)))
            }
            _ => soaking,
        }
    }

    /// Newest first.
    pub(super) fn history(&self, previous: &[PastRelease], state: State, now: Timestamp) -> Vec<PastRelease> {
        let mut history = previous.to_vec();
        if history.first().map(|newest| &newest.revision) != self.revision.as_ref() {
            if let Some(newest) = history.first_mut()
                && newest.outcome == ReleaseOutcome::Progressing
            {
                newest.outcome = ReleaseOutcome::Superseded;
            }
            let Some(revision) = self.revision.clone() else { return history };
            history.insert(0, PastRelease { revision, started_at: whole_second(now), ..PastRelease::default() });
            history.truncate(MAX_HISTORY);
        }
        if let Some(newest) = history.first_mut()
            && newest.ready_at.is_none()
        {
            newest.ready_at = (state == State::Ready).then(|| whole_second(now));
            newest.outcome = match state {
                State::Ready => ReleaseOutcome::Ready,
                State::Reconciling => ReleaseOutcome::Progressing,
                State::Stalled => ReleaseOutcome::Stalled,
            };
        }
        history
    }
}

fn awaiting_revision(row: &Row, wanted: &str) -> Verdict {
    let mut message = match row.revision() {
        _ if row.has_mixed_revisions => format!("was sent several revisions, not only {wanted}"),
        Some(sent) => format!("was sent revision {sent}, not {wanted}"),
        None => format!("was sent no revision, not {wanted}"),
    };
    if row.verdict.health == Health::Degraded {
        message += &format!(" ({}: {})", row.verdict.reason, row.verdict.message);
    }
    Verdict::progressing(Reason::AwaitingRevision, message).starting_with_a_verb()
}
