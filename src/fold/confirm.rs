//! What to ask the members, and what a gate that wants their word makes of a row that lacks it.

use super::{AssessedFeed, Basis, Confirmation, IntendedClusters, Question, Row, Terms, sighting::is_readable};
use crate::{
    api::{Reason, status::State},
    report::Verdict,
};

/// Lowers each Healthy row that lacks a member's word that it needs. Returns the questions that are open.
pub fn require(fleet: &IntendedClusters, feeds: &mut [AssessedFeed], terms: &Terms, basis: Basis) -> Vec<Question> {
    let has_a_revision = terms.release.revision.is_some() || feeds.iter().any(AssessedFeed::is_stamped);
    let is_a_release = terms.release.must_confirm || (has_a_revision && !terms.is_overview);
    // A green is not taken away to wait for a read that nobody asked for.
    let was_ready =
        basis.previous.state() == Some(State::Ready) && basis.previous.observed_generation == Some(terms.generation);
    let probed = fleet.members.iter().filter(|member| member.needs_probe).filter_map(|member| member.route.clone());
    let mut questions: Vec<Question> = probed.map(|route| Question { route, about: None, is_lasting: true }).collect();
    for feed in feeds.iter_mut().filter(|feed| !feed.is_ignored || terms.release.must_confirm) {
        for row in feed.rows.iter_mut().filter(|row| fleet.members[row.member].outage.is_none()) {
            let route = &fleet.members[row.member].route;
            let is_unconfirmed = !matches!(row.confirmation, Confirmation::Confirmed { is_outdated: false });
            let is_open =
                row.confirmation != Confirmation::NotAsked && (row.is_in_doubt || (is_a_release && is_unconfirmed));
            if is_open
                && let Some(route) = route
                && let Some(sent) = &row.sent
            {
                let is_lasting = row.is_in_doubt || terms.release.must_confirm;
                questions.push(Question {
                    route: route.clone(),
                    about: Some((sent.clone(), row.occasion)),
                    is_lasting,
                });
            }
            if !row.verdict.is_healthy() {
                continue;
            }
            if terms.release.must_confirm {
                if let Some(verdict) = objection(row) {
                    row.verdict = verdict;
                }
            } else if is_open && !was_ready && row.confirmation == Confirmation::Awaited {
                row.verdict = awaited();
            }
        }
    }
    questions
}

fn awaited() -> Verdict {
    Verdict::progressing(Reason::AwaitingConfirmation, "the member is being read")
}

fn objection(row: &Row) -> Option<Verdict> {
    let sent = row.sent.as_ref()?;
    let unreadable =
        |cause: &str| Verdict::unknown(Reason::MemberUnreadable, format!("the member cannot be read: {cause}"));
    Some(match &row.confirmation {
        Confirmation::Confirmed { .. } => return None,
        Confirmation::NotAsked if sent.is_secret() || (sent.comparison.is_some() && !is_readable(sent)) => return None,
        Confirmation::NotAsked if !is_readable(sent) => {
            unreadable("the objects of a chart are not known on the hub; put it in ignore-health")
        }
        Confirmation::NotAsked => unreadable("there is no route to it; give --member-kubeconfig a context of its name"),
        Confirmation::Unreadable(cause) => unreadable(cause),
        Confirmation::Awaited => awaited(),
        Confirmation::Undated => Verdict::awaiting_life(),
        Confirmation::Differs => {
            let message =
                "the member's object lacks a value that was sent. If a webhook changes that, send what it makes";
            Verdict::progressing(Reason::MemberDiffers, message)
        }
    })
}

/// How many members have every copy that can be read.
pub fn count(fleet: &IntendedClusters, feeds: &[AssessedFeed]) -> usize {
    let mut is_confirmed: Vec<Option<bool>> = vec![None; fleet.members.len()];
    for row in feeds.iter().filter(|feed| !feed.is_ignored).flat_map(|feed| &feed.rows) {
        if row.sent.as_deref().is_none_or(is_readable) {
            let has_it = row.confirmation.is_confirmed();
            is_confirmed[row.member] = Some(has_it && is_confirmed[row.member] != Some(false));
        }
    }
    is_confirmed.into_iter().flatten().filter(|has_all| *has_all).count()
}
