//! Rows → `aggregatedStatuses`, within the limits on rows and bytes.

use std::cmp::Reverse;

use serde::Serialize;

use super::{AssessedFeed, Ledger, Row, View};
use crate::api::{
    json::int32,
    status::{ClusterRow, Counters, FeedStatus, FeedSummary, FoldedStatus, Health},
};

/// What we let a whole object grow to: 512 KiB, less a margin for `managedFields` and for other encoders.
pub const MAX_OBJECT_BYTES: usize = 448 * 1024;
/// No row is larger, beside its texts.
const ROW_FRAME_BYTES: usize = 480;

/// Adds the ledger and the feeds to a status that has everything else.
pub fn fill(status: &mut FoldedStatus, view: &View, feeds: &[AssessedFeed], ledger: &Ledger, max_rows: usize) {
    status.ledger = ledger.encode(view.room / 4);
    let mut room = view.room.saturating_sub(size_of(status));
    for feed in feeds {
        let head = head(view, feed);
        let Some(left) = room.checked_sub(size_of(&head) + r#","feedStatusDetails":[]"#.len()) else { break };
        room = left;
        status.aggregated_statuses.push(head);
    }
    let shown = status.aggregated_statuses.len();
    status.omitted_feeds = int32(feeds.len() - shown);
    for (position, row) in choose(view, &feeds[..shown], max_rows, room) {
        let feed = &mut status.aggregated_statuses[position];
        feed.feed_status_details.push(wire_row(view, row));
        feed.omitted_clusters -= 1;
    }
}

impl AssessedFeed<'_> {
    /// The worst of its clusters, those without a row included.
    pub fn health(&self, view: &View) -> Health {
        let without_row = [(!view.lost.is_empty(), Health::Unknown), (view.unnamed > 0, Health::Progressing)];
        let without_row = without_row.into_iter().filter_map(|(exists, health)| exists.then_some(health));
        self.rows.iter().map(|row| row.verdict.health).chain(without_row).max().unwrap_or(Health::Progressing)
    }

    /// With every row, under the clusters' full names.
    pub fn in_full(&self, view: &View) -> FeedStatus {
        let rows = self
            .rows
            .iter()
            .map(|row| ClusterRow { cluster_name: view.members[row.member].name.clone(), ..wire_row(view, row) });
        FeedStatus { omitted_clusters: 0, feed_status_details: rows.collect(), ..head(view, self) }
    }

    fn summary(&self, view: &View) -> FeedSummary {
        FeedSummary {
            available: !self.rows.is_empty() && self.rows.iter().all(|row| row.available),
            replica_status: self.rows.iter().map(|row| row.counters).fold(Counters::default(), Counters::plus),
            health: Some(self.health(view)),
            desired_replicas: self.rows.iter().filter_map(|row| row.desired).reduce(i32::saturating_add),
        }
    }
}

fn head(view: &View, feed: &AssessedFeed) -> FeedStatus {
    FeedStatus {
        id: feed.id.clone(),
        feed_status_summary: feed.summary(view),
        omitted_clusters: int32(feed.rows.len()),
        feed_status_details: Vec::new(),
    }
}

/// The rows to keep, each with its feed's position, in the order of feeds and members.
fn choose<'r, 'a>(
    view: &View,
    feeds: &'r [AssessedFeed<'a>],
    max_rows: usize,
    mut room: usize,
) -> Vec<(usize, &'r Row<'a>)> {
    let all = || feeds.iter().enumerate().flat_map(|(position, feed)| feed.rows.iter().map(move |row| (position, row)));
    let exact_size = |row: &Row| size_of(&wire_row(view, row));
    let fits = |size: &dyn Fn(&Row) -> usize| all().map(|(_, row)| size(row)).sum::<usize>() <= room;
    if all().count() <= max_rows && (fits(&|row| greatest_size(view, row)) || fits(&exact_size)) {
        return all().collect();
    }
    let mut rows: Vec<(usize, &Row)> = all().filter(|(_, row)| !row.verdict.is_healthy()).collect();
    // By member before feed, so that every feed gets its share.
    rows.sort_by_key(|(position, row)| (Reverse(row.verdict.health), row.member, *position));
    let mut fits_too = |row: &Row| room.checked_sub(exact_size(row)).map(|left| room = left).is_some();
    let kept = rows.iter().take(max_rows).take_while(|(_, row)| fits_too(row)).count();
    rows.truncate(kept);
    rows.sort_by_key(|(position, row)| (*position, row.member));
    rows
}

fn wire_row(view: &View, row: &Row) -> ClusterRow {
    let member = &view.members[row.member];
    ClusterRow {
        cluster_id: member.id.clone(),
        cluster_name: member.label.clone(),
        available: row.available,
        replica_status: row.counters,
        health: Some(row.verdict.health),
        reason: row.verdict.reason.clone(),
        message: row.verdict.message.clone(),
        drift: row.drift.cloned().map(Box::new),
    }
}

/// Cheap, so that the usual fold encodes no row twice.
fn greatest_size(view: &View, row: &Row) -> usize {
    let texts = view.members[row.member].label.len() + row.verdict.reason.len() + 6 * row.verdict.message.len();
    ROW_FRAME_BYTES + texts + row.drift.map_or(0, size_of)
}

/// As the API server encodes it: Go spends six bytes on each of `<`, `>` and `&`. Others do so beyond ASCII.
fn size_of(value: &impl Serialize) -> usize {
    let weight = |byte: &u8| match byte {
        b'<' | b'>' | b'&' => 6,
        0x80.. => 3,
        _ => 1,
    };
    1 + serde_json::to_vec(value).unwrap_or_default().iter().map(weight).sum::<usize>()
}
