//! What a gate asks of a release, and the rows that must wait for it.

use jiff::SignedDuration;

use super::{AssessedFeed, IntendedClusters, Problem, Row, Timer, tracker::LOOK_FOR_LIFE_EVERY};
use crate::{
    api::{Reason, Text, annotations::REVISION, status::Health},
    report::Verdict,
};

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
            if is_of_a_revision
                && is_alive
                && row.verdict.is_healthy()
                && let Some(unapplied) = &row.unapplied
            {
                row.verdict = unapplied.clone();
                timer.wake_in(LOOK_FOR_LIFE_EVERY);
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
}

fn awaiting_revision(row: &Row, wanted: &str) -> Verdict {
    let mut message = match row.revision() {
        Some(sent) => format!("was sent revision {sent}, not {wanted}"),
        None => format!("was sent no revision, not {wanted}"),
    };
    if row.verdict.health == Health::Degraded {
        message += &format!(" ({}: {})", row.verdict.reason, row.verdict.message);
    }
    Verdict::progressing(Reason::AwaitingRevision, message).starting_with_a_verb()
}
