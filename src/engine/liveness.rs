//! The timers that put a silent cluster out.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    dirty::Dirty,
    messages::{Effect, Now},
    registry::Hubs,
    watches::{News, Watches},
};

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

    pub fn on_watch(&mut self, news: &News, hubs: &mut Hubs, now: Timestamp, dirty: &mut Dirty) {
        let kind = news.kind.spec;
        let Some(hub) = kind.hub else { return };
        let Some(clusters) = hubs.get_mut(hub).and_then(|hub| hub.heartbeats_mut(kind.role)) else { return };
        self.next_due = Some(Duration::ZERO);
        if let Some(since) = news.unseen_since {
            clusters.excuse_silence(since, now);
        }
        if news.listed_at.is_some_and(|as_of| clusters.confirm(as_of)) {
            dirty.mark_hub(hub);
        }
    }

    pub fn tick(
        &mut self,
        hubs: &mut Hubs,
        watches: &mut Watches,
        now: Now,
        dirty: &mut Dirty,
        effects: &mut Vec<Effect>,
    ) {
        if self.next_due.is_none_or(|due| now.uptime < due) {
            return;
        }
        let mut timers = Vec::new();
        for hub in hubs.iter_mut() {
            let info = hub.info();
            for kind in info.kinds() {
                let Some(clusters) = hub.heartbeats_mut(kind.role) else { continue };
                if clusters.end_rebindings(now.time) {
                    dirty.mark_hub(info.id);
                }
                timers.extend(clusters.next_rebinding_end().map(|end| now.uptime_at(end)));
                match clusters.next_deadline() {
                    // The silence may be our watch's rather than the cluster's, so a fresh list must confirm it.
                    Some(deadline) if deadline < now.time => watches.relist(kind, effects),
                    Some(deadline) if watches.can_relist(kind) => timers.push(now.uptime_at(deadline) + MARGIN),
                    _ => {}
                }
            }
        }
        self.next_due = timers.into_iter().min();
    }
}
