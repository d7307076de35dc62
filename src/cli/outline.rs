//! What is said of one application, in a terminal or on the page: its feeds, worst first, with the clusters that share
//! a cause together.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use crate::{
    api::{
        Reason, Text,
        status::{ClusterRow, FeedStatus, Health, READY, ResourceId, Version, WORKLOAD_SYNCED},
    },
    engine::{FeedPicture, Picture, Replicas, Since},
    fold::Cause,
};

const MAX_CAUSES: usize = 6;

pub struct Outline<'a> {
    /// What the rows cannot show.
    pub remarks: Vec<String>,
    /// Failures of a whole delivery, which would otherwise be repeated under every feed.
    pub shared: Vec<Group<'a>>,
    pub feeds: Vec<FeedOutline<'a>>,
}

pub struct FeedOutline<'a> {
    pub id: &'a ResourceId,
    pub health: Health,
    pub is_ignored: bool,
    /// Of the clusters that have reported their counts. `None` while an apply fails, since a full count would hide that.
    pub replicas: Option<Replicas>,
    pub versions: &'a [Version],
    /// One list for each version; none for a stored status.
    pub clusters_by_version: &'a [Vec<Text>],
    pub confirmed: &'a [Text],
    pub groups: Vec<Group<'a>>,
    pub omitted_clusters: usize,
    /// A Healthy row has something to say.
    pub has_remarks: bool,
}

pub struct Group<'a> {
    pub first: &'a ClusterRow,
    pub clusters: Vec<&'a str>,
    pub has_one_message: bool,
    pub replicas: Option<Replicas>,
    /// Replicas that run an earlier spec, because the new one could not be applied.
    pub left_running: Option<i32>,
    /// The earliest.
    pub since: Option<Since>,
}

/// A row with its replicas, if the source has reported them.
type CountedRow<'a> = (&'a ClusterRow, Option<Replicas>);

impl<'a> Outline<'a> {
    /// Unless `is_whole`, only the worst causes of each feed are kept.
    pub fn of(picture: &'a Picture, is_whole: bool) -> Self {
        let all = &picture.status.aggregated_statuses;
        let mut counts: BTreeMap<_, (&ClusterRow, usize)> = BTreeMap::new();
        for row in
            all.iter().flat_map(|feed| &feed.feed_status_details).filter(|row| row.reason.is_about_a_whole_delivery())
        {
            counts.entry((&row.cluster_name, &row.message)).or_insert((row, 0)).1 += 1;
        }
        let shared: Vec<CountedRow> = counts
            .into_values()
            .filter(|(_, count)| *count > 1 && *count == all.len())
            .map(|(row, _)| (row, None))
            .collect();
        let failed: BTreeSet<&str> = shared.iter().map(|(row, _)| &*row.cluster_name).collect();

        let feeds = all
            .iter()
            .zip(&picture.feeds)
            .map(|(feed, feed_picture)| FeedOutline::of(feed, feed_picture, &failed, picture, is_whole));
        let mut feeds: Vec<FeedOutline> = feeds.collect();
        feeds.sort_by_key(|feed| Reverse(feed.health));
        Self { remarks: remarks(picture), shared: group(&shared, true, picture), feeds }
    }
}

impl<'a> FeedOutline<'a> {
    fn of(
        feed: &'a FeedStatus,
        feed_picture: &'a FeedPicture,
        failed: &BTreeSet<&str>,
        picture: &Picture,
        is_whole: bool,
    ) -> Self {
        let counts = feed_picture.replicas.iter().copied().chain(std::iter::repeat(None));
        let mut rows: Vec<CountedRow> = feed.feed_status_details.iter().zip(counts).collect();
        let has_failed_apply = rows.iter().any(|(row, _)| row.reason.is_about_a_whole_delivery());
        let replicas = if has_failed_apply { None } else { sum(&rows) };
        rows.retain(|(row, _)| !failed.contains(&*row.cluster_name));
        let mut groups = group(&rows, true, picture);
        let mut omitted_clusters = usize::try_from(feed.omitted_clusters).unwrap_or(0);
        if groups.len() > MAX_CAUSES && !is_whole {
            groups = group(&rows, false, picture);
            let rest = groups.split_off(groups.len().min(MAX_CAUSES + 1));
            omitted_clusters += rest.iter().map(|group| group.clusters.len()).sum::<usize>();
        }
        Self {
            id: &feed.id,
            health: feed.feed_status_summary.health.unwrap_or(Health::Unknown),
            is_ignored: feed_picture.is_ignored,
            replicas,
            versions: &feed.feed_status_summary.versions,
            clusters_by_version: &feed_picture.clusters_by_version,
            confirmed: &feed_picture.confirmed,
            groups,
            omitted_clusters,
            has_remarks: rows.iter().any(|(row, _)| row.drift.is_some() || row.reason.is_a_remark()),
        }
    }
}

impl Group<'_> {
    pub fn health(&self) -> Health {
        self.first.health.unwrap_or(Health::Unknown)
    }

    pub fn left_running(&self) -> Option<String> {
        self.left_running.map(|count| format!("Replicas from before that still run: {count}"))
    }

    pub fn drift(&self) -> Option<String> {
        let drift = self.first.drift.as_ref()?;
        let since = drift.since.map(|since| format!(" since {since}")).unwrap_or_default();
        let more = if drift.omitted_paths > 0 { format!(" and {} more", drift.omitted_paths) } else { String::new() };
        Some(format!("{}{since} at {}{more}", drift.kind, drift.paths.join(", ")))
    }
}

/// The message, to be shown after its reason. A pod's message starts with its reason, since a condition quotes only the message.
pub fn without_reason<'a>(message: &'a str, reason: &Reason) -> &'a str {
    message.strip_prefix(reason.as_str()).and_then(|rest| rest.strip_prefix(": ")).unwrap_or(message)
}

/// The cause in full, to be shown after its reason.
pub fn describe_cause(cause: &Cause) -> String {
    let mut cause = cause.clone();
    cause.verdict.message = without_reason(&cause.verdict.message, &cause.verdict.reason).into();
    cause.in_full()
}

pub fn describe_version(version: &Version) -> String {
    let images = version.images.join(", ");
    match &version.revision {
        Some(revision) if images.is_empty() => revision.to_string(),
        Some(revision) => format!("{revision} ({images})"),
        None => images,
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn sum(rows: &[CountedRow]) -> Option<Replicas> {
    rows.iter().filter_map(|(_, replicas)| *replicas).reduce(Replicas::plus)
}

/// Worst first, then largest first. Where messages differ too much, the reason alone makes the group.
fn group<'a>(rows: &[CountedRow<'a>], by_message: bool, picture: &Picture) -> Vec<Group<'a>> {
    let mut by_cause: BTreeMap<_, Vec<CountedRow>> = BTreeMap::new();
    for &(row, replicas) in rows {
        let detail = by_message.then(|| (&row.message, row.drift.as_ref().map(|drift| &drift.paths)));
        by_cause.entry((row.health, &row.reason, detail)).or_default().push((row, replicas));
    }
    let mut groups = Vec::new();
    for rows in by_cause.into_values() {
        let Some(&(first, _)) = rows.first() else { continue };
        let replicas = sum(&rows);
        let is_unapplied = first.reason.is_about_a_whole_delivery();
        let running = replicas.map(|replicas| replicas.running);
        groups.push(Group {
            first,
            clusters: rows.iter().map(|(row, _)| &*row.cluster_name).collect(),
            has_one_message: rows.iter().all(|(row, _)| row.message == first.message),
            replicas: replicas.filter(|_| !is_unapplied),
            left_running: running.filter(|running| is_unapplied && *running > 0),
            since: rows.iter().filter_map(|(row, _)| row.since).min().map(|time| picture.since(time)),
        });
    }
    groups.sort_by_key(|group| Reverse((group.health(), group.clusters.len())));
    groups
}

/// What the rows cannot show.
fn remarks(picture: &Picture) -> Vec<String> {
    let status = &picture.status;
    let is_about_rows = status.condition(READY).is_some_and(|ready| ready.reason.is_a_health());
    let shown = picture.clusters.len() + picture.lost.len();
    let has_all_rows = status.summary.as_ref().is_some_and(|summary| usize::try_from(summary.total) == Ok(shown));
    let needs_message = !is_about_rows
        || picture.clusters.is_empty()
        || (!has_all_rows && !status.is_true(READY))
        || picture.required.is_some_and(|required| required != shown);
    let hold = status.condition(WORKLOAD_SYNCED).filter(|synced| !synced.is_true());
    let remarks = [
        needs_message.then(|| picture.message().to_owned()),
        hold.map(|hold| format!("The source workload's status is not kept up ({}): {}", hold.reason, hold.message)),
        picture.is_stored.then(|| "This is the status that the controller stored.".to_owned()),
    ];
    remarks.into_iter().flatten().collect()
}
