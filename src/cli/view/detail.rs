//! One object in full: feeds and clusters, worst first, with the clusters that share a cause together.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    Picture, Style,
    layout::{bar, symbol, wrap},
};
use crate::{
    api::Reason,
    api::status::{ClusterRow, FeedStatus, Health, READY, WORKLOAD_SYNCED},
    report::printable,
};

/// From this many clusters on, a grid gives the overview.
const GRID_FROM: usize = 10;
const MAX_CAUSES: usize = 6;
const MAX_NAMES: usize = 12;
const MAX_FEEDS: usize = 20;
const INDENT: &str = "      ";

/// A row, and its desired replicas.
type Entry<'a> = (&'a ClusterRow, Option<i32>);

pub fn detail(picture: &Picture, style: Style) -> String {
    let (status, summary) = (&picture.status, picture.status.summary.clone().unwrap_or_default());
    let name = printable(&format!("{} {}", picture.target.kind_name(), picture.target.key()), 512);
    let health = if status.holds(READY) { Health::Healthy } else { picture.health() };
    let mut text = format!("{name}: {}\n", style.paint(health, picture.state().as_str()));
    let counts =
        Health::WORST_FIRST.into_iter().filter(|health| *health != Health::Healthy && summary.count(*health) > 0);
    let counts: String =
        counts.map(|health| format!(", {} {}", summary.count(health), health.as_str().to_lowercase())).collect();
    text += &wrap(&format!("{}/{} clusters healthy{counts}", summary.healthy, summary.total), "", "  ", style.width);
    for remark in remarks(picture) {
        text += &wrap(&remark, "! ", "  ", style.width);
    }
    if picture.clusters.len() + picture.lost.len() >= GRID_FROM {
        text += &grid(picture, style);
    }
    if !picture.lost.is_empty() {
        text += &format!(
            "\n{} Dead, and unbound by the scheduler\n",
            style.paint(Health::Unknown, symbol(Health::Unknown))
        );
        text += &names(picture.lost.iter().map(AsRef::as_ref).collect(), style);
    }
    let mut feeds: Vec<(usize, &FeedStatus)> = status.aggregated_statuses.iter().enumerate().collect();
    feeds.sort_by_key(|(_, feed)| Reverse(feed.feed_status_summary.health));
    let shown = if style.is_wide { feeds.len() } else { MAX_FEEDS };
    let mut follows_detail = true;
    for (position, feed) in feeds.iter().take(shown) {
        let lines = feed_lines(
            feed,
            picture.desired.get(*position).map_or(&[], Vec::as_slice),
            picture.ignored.get(*position) == Some(&true),
            style,
        );
        let has_detail = lines.lines().count() > 1;
        text += if std::mem::replace(&mut follows_detail, has_detail) || has_detail { "\n" } else { "" };
        text += &lines;
    }
    if feeds.len() > shown {
        text += &format!("\nand {} more feeds, none of them worse (-o wide shows all)\n", feeds.len() - shown);
    }
    text
}

/// What the rows cannot show.
fn remarks(picture: &Picture) -> Vec<String> {
    let status = &picture.status;
    let is_about_rows = status.condition(READY).is_some_and(|ready| ready.reason.is_a_health());
    let has_all_rows = status
        .summary
        .as_ref()
        .is_some_and(|summary| usize::try_from(summary.total) == Ok(picture.clusters.len() + picture.lost.len()));
    let needs_message = !is_about_rows
        || picture.clusters.is_empty()
        || (!has_all_rows && !status.holds(READY))
        || picture.required.is_some_and(|required| required != picture.clusters.len() + picture.lost.len());
    let hold = status.condition(WORKLOAD_SYNCED).filter(|synced| !synced.holds());
    let remarks = [
        needs_message.then(|| picture.message().to_owned()),
        hold.map(|hold| format!("The source workload's status is not kept up ({}): {}", hold.reason, hold.message)),
        picture
            .is_stored
            .then(|| "This is the status that the controller stored; only it reads the events.".to_owned()),
    ];
    remarks.into_iter().flatten().collect()
}

/// One cell per cluster, in the order of the rows and in blocks of ten.
fn grid(picture: &Picture, style: Style) -> String {
    let cells: Vec<Health> = picture
        .clusters
        .iter()
        .map(|(_, health)| *health)
        .chain(picture.lost.iter().map(|_| Health::Unknown))
        .collect();
    let block = |cells: &[Health]| {
        cells
            .chunk_by(PartialEq::eq)
            .map(|run| style.paint(run[0], &symbol(run[0]).repeat(run.len())))
            .collect::<String>()
    };
    let per_line = 10 * ((style.width - 1) / 11).clamp(1, 10);
    let lines =
        cells.chunks(per_line).map(|line| format!("  {}\n", line.chunks(10).map(block).collect::<Vec<_>>().join(" ")));
    let legend = Health::WORST_FIRST.into_iter().filter(|health| cells.contains(health));
    let legend: Vec<String> =
        legend.map(|health| format!("{} {health}", style.paint(health, symbol(health)))).collect();
    format!("\n{}  {}\n", lines.collect::<String>(), legend.join("   "))
}

fn replicas(ready: i32, desired: Option<i32>, cells: usize) -> String {
    desired
        .filter(|desired| *desired > 0)
        .map(|desired| format!("  {} {ready}/{desired} ready", bar(ready, desired, cells)))
        .unwrap_or_default()
}

fn feed_lines(feed: &FeedStatus, desired: &[Option<i32>], is_ignored: bool, style: Style) -> String {
    let summary = &feed.feed_status_summary;
    let health = summary.health.unwrap_or(Health::Unknown);
    let name = printable(&format!("{}{}", feed.id, if is_ignored { " (ignored)" } else { "" }), 512);
    let progress = replicas(summary.replica_status.ready_replicas, summary.desired_replicas, 20);
    let gap = if name.len() + health.as_str().len() + progress.len() + 2 > style.width && !progress.is_empty() {
        "\n"
    } else {
        ""
    };
    let mut text = format!("{name}: {}{gap}{progress}\n", style.paint(health, health.as_str()));
    if health == Health::Healthy && !style.is_wide && feed.feed_status_details.iter().all(|row| row.drift.is_none()) {
        return text;
    }
    let entries: Vec<Entry> = feed
        .feed_status_details
        .iter()
        .enumerate()
        .map(|(at, row)| (row, desired.get(at).copied().flatten()))
        .collect();
    let mut causes = group(&entries, true);
    if causes.len() > MAX_CAUSES && !style.is_wide {
        causes = group(&entries, false);
    }
    let shown = if style.is_wide { causes.len() } else { MAX_CAUSES + 1 };
    text.extend(causes.iter().take(shown).map(|entries| cause_lines(entries, style)));
    match causes.iter().skip(shown).map(Vec::len).sum::<usize>() + usize::try_from(feed.omitted_clusters).unwrap_or(0) {
        0 => text,
        more => text + &format!("  and {more} more clusters, none of them worse\n"),
    }
}

/// Worst first, then largest first. Where messages differ too much, the reason alone makes the group.
fn group<'a>(entries: &[Entry<'a>], by_message: bool) -> Vec<Vec<Entry<'a>>> {
    let mut groups: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
    for (row, desired) in entries {
        let detail = by_message.then(|| (&row.message, row.drift.as_ref().map(|drift| &drift.paths)));
        groups.entry((row.health, &row.reason, detail)).or_default().push((row, *desired));
    }
    let mut groups: Vec<Vec<Entry>> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse((group.first().map(|(row, _)| row.health), group.len())));
    groups
}

fn cause_lines(entries: &[Entry], style: Style) -> String {
    let Some((first, _)) = entries.first() else { return String::new() };
    let health = first.health.unwrap_or(Health::Unknown);
    let ready = entries.iter().map(|(row, _)| row.replica_status.ready_replicas).fold(0, i32::saturating_add);
    let progress = replicas(ready, entries.iter().filter_map(|(_, desired)| *desired).reduce(i32::saturating_add), 10);
    let count = if entries.len() == 1 { "1 cluster".to_owned() } else { format!("{} clusters", entries.len()) };
    let mut text = format!("  {} in {count}{progress}\n", style.paint(health, &format!("{} {health}", symbol(health))));
    if first.reason != Reason::None || !first.message.is_empty() {
        let example = if entries.iter().all(|(row, _)| row.message == first.message) { "" } else { ", such as" };
        text += &wrap(&format!("{}{example}: {}", first.reason, first.message), INDENT, INDENT, style.width);
    }
    if let Some(drift) = &first.drift {
        let since = drift.since.map(|since| format!(" since {since}")).unwrap_or_default();
        let more = if drift.omitted_paths > 0 { format!(" and {} more", drift.omitted_paths) } else { String::new() };
        text +=
            &wrap(&format!("{}{since} at {}{more}", drift.kind, drift.paths.join(", ")), INDENT, INDENT, style.width);
    }
    if health != Health::Healthy || style.is_wide || entries.len() <= MAX_NAMES {
        text += &names(entries.iter().map(|(row, _)| &*row.cluster_name).collect(), style);
    }
    text
}

fn names(names: Vec<&str>, style: Style) -> String {
    let list = match names.split_at_checked(MAX_NAMES) {
        Some((shown, rest)) if !style.is_wide && !rest.is_empty() => {
            format!("{} and {} more (-o wide shows all)", shown.join(", "), rest.len())
        }
        _ => names.join(", "),
    };
    wrap(&list, INDENT, INDENT, style.width)
}
