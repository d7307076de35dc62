//! Rows → `aggregatedStatuses`, within the limits on rows and bytes.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

use super::{AssessedFeed, IntendedClusters, Row};
use crate::{
    api::{
        json::int32,
        status::{ClusterRow, Counters, FeedStatus, FeedSummary, FoldedStatus, Health, Version},
    },
    report::BRIEF_BYTES,
};

/// What we let a whole object grow to: 512 KiB, less a margin for `managedFields` and for other encoders.
pub const MAX_OBJECT_BYTES: usize = 448 * 1024;
/// No row is larger, beside its texts.
const ROW_FRAME_BYTES: usize = 560;
const MAX_VERSIONS: usize = 5;

/// A row, and the position of its feed.
type FeedRow<'a> = (usize, &'a Row);

/// Adds the feeds to a status that has everything else.
pub fn fill(status: &mut FoldedStatus, fleet: &IntendedClusters, feeds: &[AssessedFeed], room: usize, max_rows: usize) {
    let mut room = room.saturating_sub(encoded_size(status));
    for feed in feeds {
        let head = feed.without_rows(fleet);
        let Some(left) = room.checked_sub(encoded_size(&head) + r#","feedStatusDetails":[]"#.len()) else { break };
        room = left;
        status.aggregated_statuses.push(head);
    }
    let shown = status.aggregated_statuses.len();
    status.omitted_feeds = int32(feeds.len() - shown);
    let mut rows: Vec<FeedRow> = Vec::new();
    for (position, feed) in feeds[..shown].iter().enumerate() {
        rows.extend(feed.rows.iter().map(|row| (position, row)));
    }
    if rows.len() > max_rows || !all_fit(fleet, &rows, room) {
        keep_the_worst(&mut rows, fleet, max_rows, room);
    }
    for (position, row) in rows {
        let feed = &mut status.aggregated_statuses[position];
        feed.feed_status_details.push(wire_row(fleet, row));
        feed.omitted_clusters -= 1;
    }
    status.shrink_to_fit();
}

impl AssessedFeed {
    /// The worst of its clusters, those without a row included.
    pub fn health(&self, fleet: &IntendedClusters) -> Health {
        fleet.worst_with(self.rows.iter().map(|row| row.verdict.health))
    }

    /// With every row, under the clusters' full names.
    pub fn in_full(&self, fleet: &IntendedClusters) -> FeedStatus {
        let named = |row: &Row| ClusterRow {
            cluster_name: fleet.members[row.member].name.clone(),
            message: row.verdict.message.clone(),
            ..wire_row(fleet, row)
        };
        let feed_status_details = self.rows.iter().map(named).collect();
        FeedStatus { omitted_clusters: 0, feed_status_details, ..self.without_rows(fleet) }
    }

    fn versions(&self) -> Vec<Version> {
        let mut counts = BTreeMap::new();
        for sent in self.rows.iter().filter_map(|row| row.sent.as_ref()) {
            if sent.revision.is_some() || !sent.images.is_empty() {
                *counts.entry((&sent.revision, &sent.images)).or_insert(0) += 1;
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, clusters)| Reverse(*clusters));
        let common = counts.into_iter().take(MAX_VERSIONS);
        common
            .map(|((revision, images), clusters)| Version {
                revision: revision.clone(),
                images: images.to_vec(),
                clusters,
            })
            .collect()
    }

    fn without_rows(&self, fleet: &IntendedClusters) -> FeedStatus {
        let feed_status_summary = FeedSummary {
            available: !self.rows.is_empty() && self.rows.iter().all(|row| row.available),
            replica_status: self.rows.iter().map(|row| row.counters).fold(Counters::default(), Counters::plus),
            health: Some(self.health(fleet)),
            desired_replicas: self.rows.iter().filter_map(|row| row.desired).reduce(i32::saturating_add),
            versions: self.versions(),
        };
        FeedStatus {
            id: self.id.clone(),
            feed_status_summary,
            omitted_clusters: int32(self.rows.len()),
            feed_status_details: Vec::new(),
        }
    }
}

fn all_fit(fleet: &IntendedClusters, rows: &[FeedRow], room: usize) -> bool {
    // The estimate usually settles it, and spares encoding every row twice.
    rows.iter().map(|(_, row)| greatest_size(fleet, row)).sum::<usize>() <= room
        || rows.iter().map(|(_, row)| encoded_size(&wire_row(fleet, row))).sum::<usize>() <= room
}

fn keep_the_worst(rows: &mut Vec<FeedRow>, fleet: &IntendedClusters, max_rows: usize, mut room: usize) {
    rows.retain(|(_, row)| !row.verdict.is_healthy());
    // By member before feed, so that every feed gets its share.
    rows.sort_by_key(|(position, row)| (Reverse(row.verdict.health), row.member, *position));
    let mut kept = 0;
    for (_, row) in rows.iter().take(max_rows) {
        let Some(left) = room.checked_sub(encoded_size(&wire_row(fleet, row))) else { break };
        room = left;
        kept += 1;
    }
    rows.truncate(kept);
    rows.sort_by_key(|(position, row)| (*position, row.member));
}

fn wire_row(fleet: &IntendedClusters, row: &Row) -> ClusterRow {
    let member = &fleet.members[row.member];
    ClusterRow {
        cluster_id: member.id.clone(),
        cluster_name: member.label.clone(),
        available: row.available,
        replica_status: row.counters,
        health: Some(row.verdict.health),
        reason: row.verdict.reason.clone(),
        message: if row.verdict.message.len() > BRIEF_BYTES {
            row.verdict.brief().message
        } else {
            row.verdict.message.clone()
        },
        drift: row.drift.clone(),
        since: row.since,
        revision: if row.verdict.is_healthy() { None } else { row.revision().cloned() },
    }
}

fn greatest_size(fleet: &IntendedClusters, row: &Row) -> usize {
    let texts = fleet.members[row.member].label.len()
        + row.verdict.reason.as_str().len()
        + 6 * (row.verdict.message.len().min(BRIEF_BYTES) + row.revision().map_or(0, |revision| revision.len()));
    ROW_FRAME_BYTES + texts + row.drift.as_ref().map_or(0, encoded_size)
}

/// As the API server encodes it: Go spends six bytes on each of `<`, `>` and `&`. Others do so beyond ASCII.
fn encoded_size(value: &impl Serialize) -> usize {
    let weight = |byte: &u8| match byte {
        b'<' | b'>' | b'&' => 6,
        0x80.. => 3,
        _ => 1,
    };
    1 + serde_json::to_vec(value).unwrap_or_default().iter().map(weight).sum::<usize>()
}
