//! What a gate asks of a release. And the history of its revisions.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{AssessedFeed, IntendedClusters, Problem, Row, Timer, tracker::LOOK_FOR_LIFE_EVERY};
use crate::{
    api::{
        Reason, Text,
        annotations::REVISION,
        status::{Health, PastRelease, ReleaseOutcome, State, whole_second},
    },
    report::Verdict,
};

const MAX_HISTORY: usize = 10;
const MAX_IMAGES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Release {
    pub revision: Option<Text>,
    /// Each member must be read itself.
    pub must_confirm: bool,
    pub soak: Option<SignedDuration>,
    pub deadline: Option<SignedDuration>,
}

impl Release {
    /// Makes a copy that is part of a revision wait until its cluster is known to have applied it.
    pub(super) fn require_applied(&self, fleet: &IntendedClusters, feeds: &mut [AssessedFeed], timer: &mut Timer) {
        for row in feeds.iter_mut().flat_map(|feed| &mut feed.rows) {
            let is_of_a_revision = self.revision.is_some() || row.revision().is_some();
            let is_alive = fleet.members[row.member].outage.is_none();
            if let Some(unapplied) =
                row.unapplied.clone().filter(|_| is_of_a_revision && is_alive && row.verdict.is_healthy())
            {
                row.verdict = unapplied;
                timer.is_within(LOOK_FOR_LIFE_EVERY, timer.now);
            }
        }
    }

    /// Makes every copy with another stamp wait. Returns the problem if no feed has a stamp at all.
    pub(super) fn require_revision(&self, fleet: &IntendedClusters, feeds: &mut [AssessedFeed]) -> Option<Problem> {
        let wanted = self.revision.as_ref()?;
        if let Some((id, revision)) = fleet.idle_revisions.iter().find(|(_, revision)| revision != wanted) {
            return Some(Problem::new(
                Reason::AwaitingRevision,
                format!("{id} is at revision {revision}, not {wanted}"),
            ));
        }
        let mut has_stamp = !fleet.idle_revisions.is_empty();
        let mut is_behind = vec![false; fleet.members.len()];
        for feed in feeds.iter_mut().filter(|feed| feed.is_stamped()) {
            has_stamp = true;
            for row in &mut feed.rows {
                if row.is_sent_revision(wanted) || (row.is_unresolved() && !row.verdict.is_healthy()) {
                    continue;
                }
                is_behind[row.member] |= row.sent.is_some() || feed.revision.as_ref() != Some(wanted);
                if row.sent.is_some()
                    && row.verdict.reason != Reason::HeartbeatMissed
                    && fleet.members[row.member].outage.is_none()
                {
                    row.verdict = awaiting_revision(row, wanted);
                    // Ignoring a feed's health does not excuse its being the old revision.
                    row.is_behind = true;
                    row.is_only_scaling = false;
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

    /// Newest first.
    pub(super) fn history(
        &self,
        previous: &[PastRelease],
        feeds: &[AssessedFeed],
        state: State,
        now: Timestamp,
    ) -> Vec<PastRelease> {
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
                // A rollback reaches the feeds before it reaches the gate, and must not erase the failure.
                State::Reconciling => newest.outcome,
                State::Stalled => ReleaseOutcome::Stalled,
            };
            let copies = feeds.iter().flat_map(|feed| &feed.rows).filter(|row| row.is_sent_revision(&newest.revision));
            let images: BTreeSet<&Text> = copies.flat_map(|row| &row.sent).flat_map(|sent| &sent.images).collect();
            if !images.is_empty() {
                newest.images = images.into_iter().take(MAX_IMAGES).cloned().collect();
            }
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
