//! The conditions, and the message that people read during an outage.

use std::{cmp::Reverse, collections::HashMap};

use super::{AssessedFeed, Basis, Cause, IntendedClusters, NewCondition, Terms, tally::Tally, worst_causes};
use crate::api::{
    Reason,
    status::{Condition, Health, READY, State},
};

const CAUSES_SHOWN: usize = 3;
const NAMES_SHOWN: usize = 3;

pub fn of(
    fleet: &IntendedClusters,
    feeds: &[AssessedFeed],
    tally: &Tally,
    terms: &Terms,
    basis: Basis,
) -> Vec<Condition> {
    let is_ready = tally.state == State::Ready;
    let ready = NewCondition {
        type_: READY,
        is_true: is_ready,
        reason: reason(tally),
        message: message(fleet, feeds, tally, terms),
    };
    let mut conditions = vec![ready.clone()];
    if !is_ready {
        conditions.push(NewCondition { type_: tally.state.as_str(), is_true: true, ..ready });
    }
    let conditions = conditions.iter().chain(&terms.conditions);
    conditions.map(|new| new.condition(&basis.previous.conditions, terms.generation, basis.now)).collect()
}

fn reason(tally: &Tally) -> Reason {
    if let Some(problem) = tally.timed.as_ref().or(tally.problem.as_ref()) {
        return problem.reason.clone();
    }
    if tally.state == State::Ready {
        return Reason::Healthy;
    }
    match tally.summary.health {
        None | Some(Health::Healthy) => Reason::TooFewClusters,
        Some(worst) => worst.into(),
    }
}

/// "a, b, c and 4 more".
pub fn name_some(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(NAMES_SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn message(fleet: &IntendedClusters, feeds: &[AssessedFeed], tally: &Tally, terms: &Terms) -> String {
    let mut count = format!("{} clusters healthy", tally.summary.ready);
    if fleet.total() > 0 && tally.required != fleet.total() {
        count += &format!(" ({} required)", tally.required);
    }
    let mut parts = vec![count];
    parts.extend(tally.timed.iter().chain(&tally.problem).map(|problem| problem.message.clone()));
    // Before the causes, since a long message loses its end.
    parts.extend(terms.remark.clone());
    let first_cause = parts.len();
    let mut groups = group_by_cause(fleet, feeds);
    // The rows of what cannot be placed only repeat the problem.
    groups.retain(|(cause, _)| cause.verdict.reason != Reason::NotScheduled);
    for (cause, names) in groups.iter().take(CAUSES_SHOWN) {
        parts.push(format!("{}: {cause}", name_some(names)));
    }
    if !fleet.lost.is_empty() {
        // A failure leads, since a narrow view shows only the start.
        let has_failure = groups.first().is_some_and(|(cause, _)| cause.verdict.health == Health::Degraded);
        let lost = format!("{}: dead and unbound by the scheduler", name_some(&fleet.lost));
        parts.insert(first_cause + usize::from(has_failure), lost);
    }
    let not_shown: usize = groups.iter().skip(CAUSES_SHOWN).map(|(_, names)| names.len()).sum();
    if not_shown > 0 {
        parts.push(format!("{not_shown} more not healthy"));
    }
    if fleet.unnamed > 0 {
        parts.push(format!("{} more expected, with no report yet", fleet.unnamed));
    } else if fleet.is_scaled_to_zero {
        parts.push("scaled to zero".into());
    } else if fleet.total() == 0 && tally.problem.is_none() {
        parts.push("no cluster is bound".into());
    }
    parts.join("; ")
}

/// The clusters that share a cause; worst first, then in the order of the rows.
fn group_by_cause<'a>(fleet: &'a IntendedClusters, feeds: &[AssessedFeed]) -> Vec<(Cause, Vec<&'a str>)> {
    let mut groups: Vec<(Cause, Vec<&str>)> = Vec::new();
    let mut positions = HashMap::new();
    for (member, cause) in fleet.members.iter().zip(worst_causes(fleet, feeds)) {
        let Some(cause) = cause else { continue };
        let position = *positions.entry(cause.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push((cause, Vec::new()));
        }
        groups[position].1.push(&member.name);
    }
    groups.sort_by_key(|(cause, _)| Reverse(cause.verdict.health));
    groups
}
