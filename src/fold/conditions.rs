//! The conditions, and the message that people read during an outage.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{AssessedFeed, Basis, Tally, View};
use crate::{
    api::status::{Condition, Health, READY, ResourceId, WORKLOAD_SYNCED},
    report::{Verdict, printable},
};

/// An Event's note may have no more.
const MAX_MESSAGE_BYTES: usize = 1024;
const CAUSES_SHOWN: usize = 3;
const NAMES_SHOWN: usize = 3;

/// Something that is wrong with the object as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub reason: &'static str,
    pub message: String,
}

impl Problem {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

pub fn of(view: &View, feeds: &[AssessedFeed], tally: &Tally, basis: Basis) -> Vec<Condition> {
    let invalid = view.policy.invalid.as_ref().map(|message| Problem::new("InvalidAnnotation", message));
    let obstacle = view.obstacle.as_ref().or(invalid.as_ref());
    let reason = match obstacle {
        Some(problem) => problem.reason,
        None if tally.state == READY => Health::Healthy.as_str(),
        None => {
            tally.summary.health.filter(|health| *health != Health::Healthy).map_or("TooFewClusters", Health::as_str)
        }
    };
    let message = message(view, feeds, tally, obstacle);
    let make = |name: &str, holds: bool, reason: &str, message: &str| {
        condition(&basis.previous.conditions, name, holds, (reason, message), view.generation, basis.now)
    };
    let mut conditions = vec![make(READY, tally.state == READY, reason, &message)];
    if tally.state != READY {
        conditions.push(make(tally.state, true, reason, &message));
    }
    conditions.extend(view.workload_sync.as_ref().map(|sync| match sync {
        Ok(()) => make(WORKLOAD_SYNCED, true, "Synced", "the source workloads' statuses are kept up to date"),
        Err(problem) => make(WORKLOAD_SYNCED, false, problem.reason, &problem.message),
    }));
    conditions
}

/// A condition whose transition time moves only when its status does.
pub fn condition(
    previous: &[Condition],
    name: &str,
    holds: bool,
    (reason, message): (&str, &str),
    generation: i64,
    now: Timestamp,
) -> Condition {
    let unchanged = previous.iter().find(|condition| condition.type_ == name && condition.holds() == holds);
    Condition {
        type_: name.to_owned(),
        status: if holds { "True" } else { "False" }.to_owned(),
        reason: reason.to_owned(),
        message: printable(message, MAX_MESSAGE_BYTES),
        observed_generation: generation,
        last_transition_time: unchanged
            .map_or(Timestamp::from_second(now.as_second()).unwrap_or(now), |c| c.last_transition_time),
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

fn message(view: &View, feeds: &[AssessedFeed], tally: &Tally, obstacle: Option<&Problem>) -> String {
    let mut count = format!("{} clusters healthy", tally.summary.ready);
    if tally.summary.total > 0 && i32::try_from(tally.required) != Ok(tally.summary.total) {
        count += &format!(" ({} required)", tally.required);
    }
    let mut parts = vec![count];
    parts.extend(obstacle.map(|problem| problem.message.clone()));
    if !view.lost.is_empty() {
        parts.push(format!("{}: dead and unbound by the scheduler", name_some(&view.lost)));
    }
    let causes = causes(view, feeds);
    parts.extend(causes.iter().take(CAUSES_SHOWN).map(|(cause, names)| format!("{}: {cause}", name_some(names))));
    match causes.iter().skip(CAUSES_SHOWN).map(|(_, names)| names.len()).sum() {
        0usize => {}
        more => parts.push(format!("{more} more not healthy")),
    }
    if view.unnamed > 0 {
        parts.push(format!("{} more expected, with no report yet", view.unnamed));
    } else if tally.summary.total == 0 && obstacle.is_none() {
        parts.push("no cluster is bound".into());
    }
    parts.join("; ")
}

/// Each unhealthy cluster's worst cause, with the clusters that share it; worst first, then in the order of the rows.
fn causes<'a>(view: &'a View, feeds: &'a [AssessedFeed]) -> Vec<(String, Vec<&'a str>)> {
    type Cause<'a> = (Option<&'a ResourceId>, &'a Verdict);
    let mut worst: Vec<Option<Cause>> =
        view.members.iter().map(|member| member.outage.as_ref().map(|outage| (None, outage))).collect();
    for feed in feeds.iter().filter(|feed| !feed.is_ignored) {
        for row in &feed.rows {
            let known = worst[row.member].map(|(_, verdict)| verdict);
            if row.verdict.health > known.map_or(Health::Healthy, |verdict| verdict.health) {
                worst[row.member] = Some((Some(&feed.id), &row.verdict));
            } else if known == Some(&row.verdict) && ["ApplyFailed", "AwaitingRetry"].contains(&&*row.verdict.reason) {
                // A Description fails as a whole, and its first feed may have no part in that.
                worst[row.member] = Some((None, &row.verdict));
            }
        }
    }
    let (mut groups, mut positions) = (Vec::<(Health, String, Vec<&str>)>::new(), HashMap::new());
    for (member, (feed, verdict)) in view.members.iter().zip(worst).filter_map(|(member, cause)| Some((member, cause?)))
    {
        let position = *positions.entry((feed.map(std::ptr::from_ref), verdict)).or_insert_with(|| {
            groups.push((verdict.health, describe(feed, &verdict.message), Vec::new()));
            groups.len() - 1
        });
        groups[position].2.push(&member.name);
    }
    groups.sort_by_key(|(health, ..)| std::cmp::Reverse(*health));
    groups.into_iter().map(|(_, cause, names)| (cause, names)).collect()
}

fn describe(feed: Option<&ResourceId>, message: &str) -> String {
    match feed {
        None => message.to_owned(),
        Some(feed) if message.starts_with(|c: char| c.is_ascii_digit()) => format!("{feed} has {message}"),
        Some(feed) if message.starts_with("is ") || message.starts_with("exceeded ") => format!("{feed} {message}"),
        Some(feed) => format!("{feed}: {message}"),
    }
}
