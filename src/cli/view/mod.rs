//! Folded statuses → text for people. Colour is never the only signal, and text from a cluster stays text.

mod clusters;
mod detail;
mod layout;

use std::collections::BTreeSet;

use jiff::Timestamp;

use self::layout::{MAX_CAUSE_BYTES, bar, wrap};
pub use self::{
    clusters::{cluster_data, cluster_detail, cluster_table},
    detail::detail,
    layout::{Style, table},
};
use super::{
    next::Commands,
    overview::{Standing, Why, entries},
};
use crate::{
    api::{
        Reason,
        status::{Health, State},
    },
    engine::{Difference, Finding, Picture},
    report::printable,
};

const MAX_PROGRESS_BYTES: usize = 240;

/// One line for each, worst first, with gates indented under their application. Without `now` there are no ages.
pub fn overview(pictures: &[Picture], has_namespaces: bool, now: Option<Timestamp>, style: Style) -> String {
    let shown = [has_namespaces, true, true, true, true, now.is_some(), true];
    let keep = |cells: [String; 7]| {
        cells.into_iter().zip(shown).filter_map(|(cell, is_shown)| is_shown.then_some(cell)).collect::<Vec<_>>()
    };
    let row = |picture: &Picture, indent: &str, why: Option<Why>| {
        let age = match (now, picture.created_at) {
            (Some(now), Some(created)) => age(now.duration_since(created).as_secs()),
            _ => String::new(),
        };
        let summary = picture.status.summary.clone().unwrap_or_default();
        let namespace = Some(&*picture.id.namespace).filter(|namespace| !namespace.is_empty()).unwrap_or("-");
        let cause = why.map(|why| why.to_string()).unwrap_or_default();
        keep([
            namespace.into(),
            format!("{indent}{}", picture.short_name()),
            summary.ready,
            picture.health().to_string(),
            picture.state().as_str().into(),
            age,
            if style.is_wide { cause } else { printable(&cause, MAX_CAUSE_BYTES) },
        ])
    };
    let mut rows = Vec::new();
    // A gate with a selector can be under several applications.
    let mut listed = BTreeSet::new();
    for entry in entries(pictures) {
        rows.push(row(entry.picture, "", Why::of(entry.picture)));
        for gate in entry.gates.iter().filter(|gate| listed.insert(&gate.target)) {
            rows.push(row(gate, "  ", entry.why_of_gate(gate)));
        }
    }
    let header = keep(["NAMESPACE", "NAME", "READY", "HEALTH", "STATE", "AGE", "CAUSE"].map(String::from));
    table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows, style)
}

/// The last lines about an object that is not well. The command stays on one line, to be copied.
pub fn next_step(picture: &Picture, commands: &Commands, style: Style) -> String {
    let Some(why) = Why::of(picture) else { return String::new() };
    let command = match (why.member, picture.lost.first()) {
        (Some(member), _) => commands.inspect(picture, member, member.cause.as_ref()),
        (None, Some(lost)) if why.is_only_outage => commands.cluster(lost),
        (None, _) => commands.describe(picture),
    };
    let mut note = String::new();
    if let Some(member) = why.member
        && let Some(unread) = &member.unread
        && member.cause.as_ref().is_some_and(|cause| cause.verdict.reason != Reason::MemberUnreadable)
    {
        note =
            wrap(&format!("{} was asked why, and cannot be read: {unread}", member.name), "Note: ", "  ", style.width);
    }
    format!("\n{}{note}Next: {command}\n", wrap(&why.to_string(), "Cause: ", "  ", style.width))
}

fn age(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// What `wait` shows: a bar and the worst cause on a terminal, one plain line in a log.
pub fn progress(picture: &Picture, state: State, is_live: bool, style: Style) -> String {
    let message = printable(picture.message(), 2048);
    if !is_live {
        return format!("{}: {}: {message}\n", picture.short_name(), state.as_str());
    }
    let summary = picture.status.summary.clone().unwrap_or_default();
    let health = match Standing::of(picture).health {
        Health::Healthy if state != State::Ready => Health::Progressing,
        health => health,
    };
    let bar = style.paint(health, &bar(summary.healthy, summary.total, 20));
    let head = format!("{} {bar} {}/{} {}\n", picture.short_name(), summary.healthy, summary.total, state.as_str());
    match Why::of(picture) {
        Some(why) => head + &wrap(&printable(&why.to_string(), MAX_PROGRESS_BYTES), "  ", "  ", style.width),
        None => head,
    }
}

pub fn differences(rows: &[Difference], unread: usize, style: Style) -> String {
    let mut text = String::new();
    let max_value_bytes = if style.is_wide { 4096 } else { 120 };
    for group in rows.chunk_by(|a, b| a.cluster == b.cluster && a.resource == b.resource) {
        let shown = if style.is_wide { group.len() } else { 5 };
        if let Some(Difference { cluster, resource, .. }) = group.first() {
            text += &format!("\n{}", wrap(&format!("{resource} differs in {cluster}"), "", "  ", style.width));
        }
        for Difference { path, in_member, in_hub, .. } in group.iter().take(shown) {
            let in_member = printable(in_member, max_value_bytes);
            let in_hub = printable(in_hub, max_value_bytes);
            text +=
                &wrap(&format!("{path}: {in_member} in the cluster, {in_hub} on the hub"), "  ", "    ", style.width);
        }
        if group.len() > shown {
            text += &format!("  and {} more (-o wide shows all)\n", group.len() - shown);
        }
    }
    if unread > 0 {
        text += &format!("\n{unread} more works differ (-o wide shows all)\n");
    }
    text
}

pub fn findings(findings: &[Finding], style: Style) -> String {
    // A fix is often a command, which must stay on one line to be copied.
    let entry = |(number, Finding { problem, fix }): (usize, &Finding)| {
        format!(
            "{}   Fix: {}\n\n",
            wrap(problem, &format!("{}. ", number + 1), "   ", style.width),
            printable(fix, 1024)
        )
    };
    let total = match findings.len() {
        0 => "No problem found.".to_owned(),
        1 => "1 problem found.".to_owned(),
        count => format!("{count} problems found."),
    };
    format!("{}{total}\n", findings.iter().enumerate().map(entry).collect::<String>())
}

#[cfg(test)]
mod tests;
