//! The timers that put a silent cluster out.

use std::time::Duration;

use jiff::Timestamp;

use super::{Dirty, Effect, Now, Watches};
use crate::hubs::{Hub, HubKind, Index, Role};

/// Clusters that fall silent within this time of each other share one list.
const MARGIN: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Liveness {
    next_due: Option<Duration>,
}

impl Liveness {
    pub fn next_due(&self) -> Option<Duration> {
        self.next_due
    }

    /// A watch has signalled. It may have recovered from failing since `unseen_since`, or have listed.
    pub fn on_watch(
        &mut self,
        kind: HubKind,
        unseen_since: Option<Timestamp>,
        listed_at: Option<Timestamp>,
        index: &mut Index,
        now: Timestamp,
        dirty: &mut Dirty,
    ) {
        let (Role::Cluster, Some(hub)) = (kind.role, kind.hub) else { return };
        self.next_due = Some(Duration::ZERO);
        let clusters = index.clusters_mut(hub);
        if let Some(since) = unseen_since {
            clusters.excuse_silence(since, now);
        }
        if listed_at.is_some_and(|as_of| clusters.confirm(as_of)) {
            dirty.mark_hub(hub);
        }
    }

    pub fn tick(
        &mut self,
        index: &mut Index,
        watches: &mut Watches,
        now: Now,
        dirty: &mut Dirty,
        effects: &mut Vec<Effect>,
    ) {
        if self.next_due.is_none_or(|due| now.uptime < due) {
            return;
        }
        let mut timers = Vec::new();
        for hub in Hub::ALL {
            let Some(kind) = hub.kind_for(Role::Cluster) else { continue };
            let clusters = index.clusters_mut(hub);
            if clusters.end_rebindings(now.time) {
                dirty.mark_hub(hub);
            }
            timers.extend(clusters.next_rebinding_end().map(|end| now.uptime_at(end)));
            match clusters.next_deadline() {
                // The silence may be our watch's rather than the cluster's, so a fresh list must confirm it.
                Some(deadline) if deadline < now.time => watches.relist(kind, effects),
                Some(deadline) if watches.can_relist(kind) => timers.push(now.uptime_at(deadline) + MARGIN),
                _ => {}
            }
        }
        self.next_due = timers.into_iter().min();
    }
}
