//! Since when each row has had its health.

use std::collections::HashMap;

use super::{AssessedFeed, Basis, IntendedClusters};
use crate::api::status::whole_second;

/// A row keeps the time of the last status for as long as its health stays the same.
pub fn date_rows(fleet: &IntendedClusters, feeds: &mut [AssessedFeed], basis: Basis) {
    let mut before = HashMap::new();
    for feed in &basis.previous.aggregated_statuses {
        for row in &feed.feed_status_details {
            if let (Some(health), Some(since)) = (row.health, row.since) {
                before.insert((&feed.id, &row.cluster_name, health), since);
            }
        }
    }
    for AssessedFeed { id, rows, .. } in feeds {
        for row in rows.iter_mut().filter(|row| !row.verdict.is_healthy()) {
            let known = before.get(&(id, &fleet.members[row.member].label, row.verdict.health));
            row.since = Some(known.copied().unwrap_or(whole_second(basis.now)));
        }
    }
}
