//! `status.history`: a gate's last revisions, and how each ended.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{AssessedFeed, Basis};
use crate::api::{
    Text,
    status::{PastRelease, ReleaseOutcome, State, whole_second},
};

const MAX_HISTORY: usize = 10;
const MAX_IMAGES: usize = 8;

/// Newest first. `revision` is the one that the gate asks for now.
pub fn of(revision: Option<&Text>, feeds: &[AssessedFeed], state: State, basis: Basis) -> Vec<PastRelease> {
    let now = whole_second(basis.now);
    let mut history = basis.previous.history.clone();
    if history.first().map(|newest| &newest.revision) != revision {
        if let Some(newest) = history.first_mut()
            && newest.outcome == ReleaseOutcome::Progressing
        {
            newest.outcome = ReleaseOutcome::Superseded;
        }
        let Some(revision) = revision else { return history };
        history.insert(0, PastRelease { revision: revision.clone(), started_at: now, ..PastRelease::default() });
        history.truncate(MAX_HISTORY);
    }
    if let Some(newest) = history.first_mut()
        && newest.ready_at.is_none()
    {
        update(newest, feeds, state, now);
    }
    history
}

/// For a release that has not been Ready yet.
fn update(release: &mut PastRelease, feeds: &[AssessedFeed], state: State, now: Timestamp) {
    release.ready_at = (state == State::Ready).then_some(now);
    release.outcome = match state {
        State::Ready => ReleaseOutcome::Ready,
        // A rollback reaches the feeds before it reaches the gate, and must not erase the failure.
        State::Reconciling => release.outcome,
        State::Stalled => ReleaseOutcome::Stalled,
    };
    let rows = feeds.iter().flat_map(|feed| &feed.rows).filter(|row| row.is_sent_revision(&release.revision));
    let images: BTreeSet<&Text> = rows.flat_map(|row| &row.sent).flat_map(|sent| &sent.images).collect();
    if !images.is_empty() {
        release.images = images.into_iter().take(MAX_IMAGES).cloned().collect();
    }
}
