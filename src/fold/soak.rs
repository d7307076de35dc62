//! A release's soak and deadline. A soak counts only time that was watched, or that the hub's own times vouch for.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{AssessedFeed, Basis, IntendedClusters, Problem, Release, ReleaseMark, Terms, Timer, tally::Tally};
use crate::{
    api::{
        Reason,
        status::{State, whole_second},
    },
    report::{Digest, ShortDigest},
};

/// Which release this is, and how it stands.
pub struct Course {
    id: ShortDigest,
    target: ShortDigest,
    content: Option<ShortDigest>,
    state: State,
    is_only_scaling: bool,
    /// After a time that nobody watched: the hub's last write to a copy, a report or a cluster's readiness.
    unwatched_until: Option<Timestamp>,
}

impl Course {
    pub fn of(fleet: &IntendedClusters, feeds: &[AssessedFeed], tally: &Tally, terms: &Terms, basis: Basis) -> Self {
        let release = &terms.release;
        let is_timed = release.soak.is_some() || release.deadline.is_some();
        let of_rows = feeds.iter().flat_map(|feed| &feed.rows).filter_map(|row| row.written_at);
        let writes = of_rows.chain(fleet.members.iter().filter_map(|member| member.turned_at));
        Self {
            id: release.revision.as_deref().map_or(Digest::default().and_number(terms.generation), Digest::of).short(),
            target: terms.target.short(),
            content: (is_timed && release.revision.is_none()).then(|| content_of(feeds)).flatten(),
            state: tally.state,
            is_only_scaling: tally.is_only_scaling,
            unwatched_until: if basis.was_away { writes.max() } else { None },
        }
    }
}

/// Counts are left out, since scaling is no release. So are Secrets, whose digests would let their values be guessed.
fn content_of(feeds: &[AssessedFeed]) -> Option<ShortDigest> {
    let copies = feeds.iter().flat_map(|feed| &feed.rows).flat_map(|row| &row.sent).filter(|sent| !sent.is_secret());
    let contents: BTreeSet<Digest> = copies.map(|sent| sent.content).collect();
    contents.into_iter().reduce(Digest::and_digest).map(Digest::short)
}

/// Applies the soak and the deadline to the state that the rows give. Returns another state, and why.
pub fn time(release: &Release, course: Course, mark: &mut ReleaseMark, timer: &mut Timer) -> Option<(State, Problem)> {
    if release.soak.is_none() && release.deadline.is_none() && release.revision.is_none() {
        *mark = ReleaseMark::default();
        return None;
    }
    follow(&course, mark, timer.now);
    if mark.ready_at.is_some() {
        return None;
    }
    let mut soaking = None;
    if course.state == State::Ready {
        let since = *mark.healthy_since.get_or_insert(timer.now);
        let soak = release.soak.unwrap_or_default();
        if !timer.is_within(soak, since) {
            mark.ready_at = Some(timer.now);
            return None;
        }
        let message = format!("healthy since {}, and must stay so for {soak:#}", whole_second(since));
        soaking = Some((State::Reconciling, Problem::new(Reason::Soaking, message)));
    } else if !course.is_only_scaling {
        mark.healthy_since = None;
    }
    match release.deadline {
        Some(deadline) if !timer.is_within(deadline, mark.started_at.unwrap_or(timer.now)) => {
            let message = format!("not Ready within its deadline of {deadline:#}");
            Some((State::Stalled, Problem::new(Reason::ProgressDeadlineExceeded, message)))
        }
        _ => soaking,
    }
}

/// Starts the times again for another release, and takes from the soak what cannot be vouched for.
fn follow(course: &Course, mark: &mut ReleaseMark, now: Timestamp) {
    let has_new_target = mark.target.is_some_and(|known| known != course.target);
    let has_new_content = mark.content.zip(course.content).is_some_and(|(known, sent)| known != sent);
    if mark.id != Some(course.id) || has_new_target || (has_new_content && mark.ready_at.is_some()) {
        *mark = ReleaseMark { id: Some(course.id), started_at: Some(now), ..ReleaseMark::default() };
    } else if has_new_content {
        // One rollout changes the content as it reaches each cluster, and has one deadline.
        mark.healthy_since = None;
    }
    mark.target = Some(course.target);
    mark.content = course.content.or(mark.content);
    if let (Some(since), Some(written), None) = (mark.healthy_since, course.unwatched_until, mark.ready_at) {
        mark.healthy_since = Some(since.max(written).min(now));
    }
}
