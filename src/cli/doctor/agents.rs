//! Agents that apply workloads but send no status for them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::findings::Finding;
use crate::{
    api::object::Key,
    fold::{Content, View, name_some},
    health,
    report::{Evidence, Kind, Outcome, Report},
};

/// An agent's entries follow its phase within moments.
const ENTRIES_TAKE: SignedDuration = SignedDuration::from_secs(5);

/// What one live cluster's reports say of its agent.
#[derive(Default)]
pub struct Agent {
    has_sent_entries: bool,
    /// The Subscriptions that need a status, and have had no entry at all for a while.
    owes: BTreeSet<Key>,
}

pub fn note_entries(subscription: &Key, view: &View, now: Timestamp, agents: &mut BTreeMap<String, Agent>) {
    let has_entries = |report: &Report| {
        report.resources.iter().any(|resource| !matches!(resource.observation.evidence, Evidence::Missing(_)))
    };
    for slot in view.feeds.iter().flat_map(|feed| &feed.slots) {
        let (Content::Copy(copy), member) = (&slot.content, &view.members[slot.member]) else { continue };
        let (sent, has_entries) = (copy.resource.sent(), has_entries(copy.report));
        let is_telling = has_entries || (copy.resource.outcome == Outcome::Applied && health::needs_status(sent));
        if is_telling && member.outage.is_none() && sent.kind != Kind::HelmChart {
            let agent = agents.entry(member.name.to_string()).or_default();
            agent.has_sent_entries |= has_entries;
            let is_late = copy.report.reported_at.is_none_or(|at| now.duration_since(at) >= ENTRIES_TAKE);
            agent.owes.extend((!has_entries && is_late).then(|| subscription.clone()));
        }
    }
}

pub fn findings(agents: &BTreeMap<String, Agent>) -> Vec<Finding> {
    let (working, silent): (Vec<_>, Vec<_>) = agents.iter().partition(|(_, agent)| agent.has_sent_entries);
    let silent: Vec<&String> = silent.into_iter().map(|(name, _)| name).collect();
    let lost: Vec<String> =
        working.iter().flat_map(|(name, agent)| agent.owes.iter().map(move |key| format!("{key} in {name}"))).collect();
    let without_gate = (!silent.is_empty()).then(|| {
        Finding::new(
            format!("The agents of {} apply workloads but report no status; most likely their Recovery feature gate is off.", name_some(&silent)),
            "Start clusternet-agent there with --feature-gates=Recovery=true. If it has that already, restart it.",
        )
    });
    let forgetful = (!lost.is_empty()).then(|| {
        Finding::new(
            format!(
                "An agent has overwritten its own report on {}, and reports again only when an object changes.",
                name_some(&lost)
            ),
            "Add an annotation to one of the feeds, or restart that agent.",
        )
    });
    without_gate.into_iter().chain(forgetful).collect()
}
