//! One object in full: feeds and clusters, worst first, with the clusters that share a cause together.

use super::layout::{Style, bar, symbol, table, wrap};
use crate::{
    api::{
        Reason, Text,
        status::{Health, PastRelease, State, Version},
    },
    cli::{
        outline::{FeedOutline, Group, Outline, counted, describe_version, without_reason},
        overview::Standing,
    },
    engine::{Picture, Replicas, Since},
    report::printable,
};

/// From this many clusters on, a grid gives the overview.
const GRID_FROM: usize = 10;
const MAX_NAMES: usize = 12;
const MAX_FEEDS: usize = 20;
const INDENT: &str = "      ";

pub fn detail(picture: &Picture, style: Style) -> String {
    let mut text = heading(picture, style);
    let outline = Outline::of(picture, style.is_wide);
    for remark in &outline.remarks {
        text += &wrap(remark, "! ", "  ", style.width);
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
    for group in &outline.shared {
        text += &format!("\nEvery feed:\n{}", cause_lines(group, picture, style));
    }
    let shown = if style.is_wide { outline.feeds.len() } else { MAX_FEEDS };
    let mut follows_detail = true;
    for feed in outline.feeds.iter().take(shown) {
        let lines = feed_lines(feed, picture, style);
        let has_detail = lines.lines().count() > 1;
        // Only feeds of one line each stand together with no blank line between them.
        if follows_detail || has_detail {
            text.push('\n');
        }
        follows_detail = has_detail;
        text += &lines;
    }
    if outline.feeds.len() > shown {
        text += &format!("\nand {} more feeds, none of them worse (-o wide shows all)\n", outline.feeds.len() - shown);
    }
    text + &history(&picture.status.history, style)
}

/// The name and state, and under them the counts of clusters.
fn heading(picture: &Picture, style: Style) -> String {
    let name = printable(&picture.id.to_string(), 512);
    let standing = Standing::of(picture);
    let state = picture.state().as_str();
    let head = if picture.state() == State::Ready && standing.health != Health::Healthy {
        format!("{}, though {state}", style.paint(standing.health, standing.word))
    } else {
        style.paint(standing.health, state)
    };
    let summary = picture.status.summary.clone().unwrap_or_default();
    let mut counts = format!("{}/{} clusters healthy", summary.healthy, summary.total);
    for health in Health::WORST_FIRST {
        if health != Health::Healthy && summary.count(health) > 0 {
            counts += &format!(", {} {}", summary.count(health), health.as_str().to_lowercase());
        }
    }
    if summary.confirmed > 0 {
        counts += &format!("; {} confirmed", summary.confirmed);
    }
    if let Some(revision) = &picture.status.revision {
        counts += &format!("; revision {revision}");
    }
    format!("{name}: {head}\n{}", wrap(&counts, "", "  ", style.width))
}

fn history(releases: &[PastRelease], style: Style) -> String {
    if releases.is_empty() {
        return String::new();
    }
    let row = |release: &PastRelease| {
        let ready_at = release.ready_at.map(|time| time.to_string()).unwrap_or_default();
        vec![release.revision.to_string(), format!("{:?}", release.outcome), release.started_at.to_string(), ready_at]
    };
    format!("\n{}", table(&["REVISION", "OUTCOME", "STARTED", "READY"], releases.iter().map(row).collect(), style))
}

/// One cell per cluster, in the order of the rows and in blocks of ten.
fn grid(picture: &Picture, style: Style) -> String {
    let cells: Vec<Health> = picture
        .clusters
        .iter()
        .map(|member| member.health)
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

fn replicas(replicas: Option<Replicas>, cells: usize) -> String {
    let Some(replicas) = replicas.filter(|replicas| replicas.desired > 0) else { return String::new() };
    let (count, what) = replicas.progress();
    format!("  {} {count}/{} {what}", bar(count, replicas.desired, cells), replicas.desired)
}

fn feed_lines(feed: &FeedOutline, picture: &Picture, style: Style) -> String {
    let name = printable(&format!("{}{}", feed.id, if feed.is_ignored { " (ignored)" } else { "" }), 512);
    let health = feed.health;
    let progress = replicas(feed.replicas, 20);
    let gap = if name.len() + health.as_str().len() + progress.len() + 2 > style.width && !progress.is_empty() {
        "\n"
    } else {
        ""
    };
    let mut text = format!("{name}: {}{gap}{progress}\n", style.paint(health, health.as_str()));
    for (position, version) in feed.versions.iter().enumerate() {
        text += &version_line(version, style);
        if let Some(clusters) = feed.clusters_by_version.get(position).filter(|_| feed.versions.len() > 1) {
            text += &names(clusters.iter().map(Text::as_ref).collect(), style);
        }
    }
    if health == Health::Healthy && !style.is_wide && !feed.has_remarks {
        return text;
    }
    text.extend(feed.groups.iter().map(|group| cause_lines(group, picture, style)));
    if feed.omitted_clusters > 0 {
        text += &format!("  and {} more clusters, none of them worse\n", feed.omitted_clusters);
    }
    text
}

fn version_line(version: &Version, style: Style) -> String {
    let clusters = counted(version.clusters.try_into().unwrap_or(0), "cluster");
    let line = format!("sent {} to {clusters}", describe_version(version));
    wrap(&line, "  ", "    ", style.width)
}

fn cause_lines(group: &Group, picture: &Picture, style: Style) -> String {
    let first = group.first;
    let health = group.health();
    let head = style.paint(health, &format!("{} {health}", symbol(health)));
    let mut text =
        format!("  {head} in {}{}\n", counted(group.clusters.len(), "cluster"), replicas(group.replicas, 10));
    if first.reason != Reason::None || !first.message.is_empty() {
        let example = if group.has_one_message { "" } else { ", such as" };
        let since = match group.since {
            Some(Since::Exactly(time)) => format!(" (since {time})"),
            Some(Since::AtLeast(time)) if Some(time) < picture.taken_at => format!(" (at least since {time})"),
            // "At least since now" says nothing.
            Some(Since::AtLeast(_)) | None => String::new(),
        };
        let message = without_reason(&first.message, &first.reason);
        text += &wrap(&format!("{}{example}: {message}{since}", first.reason), INDENT, INDENT, style.width);
    }
    for remark in group.left_running().into_iter().chain(group.drift()) {
        text += &wrap(&remark, INDENT, INDENT, style.width);
    }
    if health != Health::Healthy || style.is_wide || group.clusters.len() <= MAX_NAMES {
        text += &names(group.clusters.clone(), style);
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
