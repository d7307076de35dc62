//! Agents that apply workloads but send no status for them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::object::Key,
    engine::Finding,
    fold::name_some,
    health,
    hubs::clusternet::index::Index,
    report::{Evidence, Outcome, Report, Sent},
};

/// An agent's entries follow its phase within moments.
const ENTRIES_TAKE: SignedDuration = SignedDuration::from_secs(5);

/// What one live cluster's reports say of its agent.
#[derive(Default)]
struct Agent<'a> {
    has_sent_entries: bool,
    /// The Subscriptions that need a status, and have had no entry at all for a while.
    owes: BTreeSet<&'a Key>,
}

pub fn findings(index: &Index, now: Timestamp) -> Vec<Finding> {
    let mut silent = Vec::new();
    let mut overwritten = Vec::new();
    for (name, agent) in agents(index, now) {
        if agent.has_sent_entries {
            overwritten.extend(agent.owes.iter().map(|key| format!("{key} in {name}")));
        } else {
            silent.push(name);
        }
    }
    let mut found = Vec::new();
    if !silent.is_empty() {
        found.push(Finding::new(
            format!("The agents of {} apply workloads but report no status; most likely their Recovery feature gate is off.", name_some(&silent)),
            "Start clusternet-agent there with --feature-gates=Recovery=true. If it has that already, restart it.",
        ));
    }
    if !overwritten.is_empty() {
        found.push(Finding::new(
            format!(
                "An agent has overwritten its own report on {}, and reports again only when an object changes.",
                name_some(&overwritten)
            ),
            "Add an annotation to one of the feeds, or restart that agent.",
        ));
    }
    found
}

fn agents(index: &Index, now: Timestamp) -> BTreeMap<&str, Agent<'_>> {
    let mut agents: BTreeMap<&str, Agent> = BTreeMap::new();
    // No agent reports on a Subscription with a dot in its name, which has a finding of its own.
    for (key, subscription) in index.subscriptions.iter().filter(|(key, _)| !key.name.contains('.')) {
        for cluster in subscription.intent.bound.iter().filter(|cluster| index.clusters.is_alive(cluster)) {
            for report in index.reports_in(subscription.owner(), cluster) {
                if has_entries(report) {
                    agents.entry(&cluster.name).or_default().has_sent_entries = true;
                } else if needs_entries(report, index) {
                    let agent = agents.entry(&cluster.name).or_default();
                    if report.reported_at.is_none_or(|at| now.duration_since(at) >= ENTRIES_TAKE) {
                        agent.owes.insert(key);
                    }
                }
            }
        }
    }
    agents
}

fn has_entries(report: &Report) -> bool {
    report.resources.iter().any(|resource| !matches!(resource.observation.evidence, Evidence::Missing(_)))
}

/// An object without the creator label is never reported on, through no fault of the agent.
fn needs_entries(report: &Report, index: &Index) -> bool {
    let is_watched = |sent: &Sent| !index.lacks_creator(&sent.id);
    report.resources.iter().any(|resource| {
        resource.outcome == Outcome::Applied && health::needs_status(resource.sent()) && is_watched(resource.sent())
    })
}
