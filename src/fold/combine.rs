//! The rows of several applications as those of one, and those of one stage of a rollout.

use std::collections::{BTreeSet, HashMap};

use super::{AssessedFeed, Member, Problem, Row, Rows};
use crate::{
    api::{
        Reason, Text,
        status::{Health, ResourceId},
    },
    report::{Digest, Verdict},
};

impl Rows {
    /// Takes in the rows of the application `id`. A copy that both have counts once.
    pub fn absorb(&mut self, id: &ResourceId, other: Self) {
        let Self { fleet, feeds, ledger, timer } = other;
        let is_idle = (fleet.total() == 0 || feeds.is_empty()) && !fleet.is_scaled_to_zero && fleet.blocker.is_none();
        let idle = is_idle.then(|| Problem::new(Reason::NotScheduled, format!("{id} is sent to no cluster")));
        // A stage passes over an unfinished rollout, so that must not hide another blocker.
        let blockers = [self.fleet.blocker.take(), fleet.blocker, idle].into_iter().flatten();
        self.fleet.blocker = blockers.min_by_key(|blocker| blocker.reason == Reason::AwaitingRollout);
        self.fleet.unnamed = self.fleet.unnamed.max(fleet.unnamed);
        self.fleet.idle_revisions.extend(fleet.idle_revisions);
        self.ledger.marks.extend(ledger.marks);
        self.timer.join(timer);

        let mut known: HashMap<Digest, usize> = self.fleet.members.iter().map(|member| member.key).zip(0..).collect();
        let mut positions = Vec::new();
        for member in fleet.members {
            let position = *known.entry(member.key).or_insert(self.fleet.members.len());
            positions.push(position);
            match self.fleet.members.get_mut(position) {
                Some(ours) => ours.outage = ours.outage.take().or(member.outage),
                None => self.fleet.members.push(member),
            }
        }
        let lost: BTreeSet<Text> = self.fleet.lost.drain(..).chain(fleet.lost).collect();
        self.fleet.lost =
            lost.into_iter().filter(|name| self.fleet.members.iter().all(|member| member.name != *name)).collect();
        self.fleet.is_scaled_to_zero =
            self.fleet.total() == 0 && (self.fleet.is_scaled_to_zero || fleet.is_scaled_to_zero);

        for mut feed in feeds {
            for row in &mut feed.rows {
                row.member = positions[row.member];
            }
            match self.feeds.iter_mut().find(|ours| ours.id == feed.id) {
                Some(ours) => {
                    if ours.is_ignored != feed.is_ignored {
                        excuse(ours);
                        excuse(&mut feed);
                    }
                    ours.rows.extend(feed.rows);
                    ours.revision = ours.revision.take().or(feed.revision);
                }
                None => self.feeds.push(feed),
            }
        }
        for feed in &mut self.feeds {
            feed.rows.sort_by_key(|row| row.member);
        }
    }

    /// Keeps only the clusters of one stage. `is_lost_here` decides for the lost clusters, which have just a name.
    pub fn keep_stage(&mut self, is_here: impl Fn(&Member) -> bool, is_lost_here: impl Fn(&Text) -> bool) {
        self.keep_members(is_here);
        self.fleet.lost.retain(is_lost_here);
        // A rollout cannot finish before its first stage has passed.
        self.fleet.blocker.take_if(|blocker| blocker.reason == Reason::AwaitingRollout);
        if self.fleet.members.is_empty() && self.fleet.lost.is_empty() {
            let problem =
                Problem::new(Reason::NotScheduled, "the cluster selector matches none of the intended clusters");
            self.fleet.blocker.get_or_insert(problem);
        }
    }

    /// Makes these the clusters that must run it, whatever the hub intends.
    pub fn keep_listed(&mut self, listed: &[Text]) {
        let wanted: BTreeSet<&Text> = listed.iter().collect();
        self.keep_members(|member| wanted.contains(&member.name));
        self.fleet.lost.clear();
        self.fleet.unnamed = 0;
        let present: BTreeSet<Text> = self.fleet.members.iter().map(|member| member.name.clone()).collect();
        for name in listed.iter().filter(|name| !present.contains(*name)) {
            let verdict = Verdict::progressing(Reason::NotDelivered, "the hub sends nothing to this cluster");
            for AssessedFeed { rows, .. } in &mut self.feeds {
                rows.push(Row::without_report(self.fleet.members.len(), verdict.clone()));
            }
            self.fleet.members.push(Member::named(name));
            self.fleet.is_scaled_to_zero = false;
        }
    }

    fn keep_members(&mut self, is_kept: impl Fn(&Member) -> bool) {
        let mut positions = Vec::new();
        for member in std::mem::take(&mut self.fleet.members) {
            if is_kept(&member) {
                positions.push(Some(self.fleet.members.len()));
                self.fleet.members.push(member);
            } else {
                positions.push(None);
            }
        }
        for feed in &mut self.feeds {
            feed.rows.retain_mut(|row| {
                let Some(position) = positions[row.member] else { return false };
                row.member = position;
                true
            });
        }
        if !self.fleet.members.is_empty() {
            self.feeds.retain(|feed| !feed.rows.is_empty());
        }
    }
}

/// For a feed that another application shares and does not ignore. Its rows are still held to a revision.
fn excuse(feed: &mut AssessedFeed) {
    for row in feed.rows.iter_mut().filter(|row| feed.is_ignored && !row.verdict.is_healthy()) {
        let message = format!("ignored by its application, despite {}", row.verdict.reason);
        row.verdict = Verdict::new(Health::Healthy, Reason::Trusted, message);
    }
    feed.is_ignored = false;
}

#[test]
fn an_unfinished_rollout_hides_no_other_blocker_from_a_stage() {
    let blocked = |reason: Reason| Rows::blocked(Problem::new(reason, ""), jiff::Timestamp::UNIX_EPOCH);
    let mut rows = blocked(Reason::AwaitingRollout);
    rows.fleet.members.push(Member::named(&"canary".into()));

    rows.absorb(&ResourceId::default(), blocked(Reason::NotScheduled));
    rows.keep_stage(|_| true, |_| true);

    assert_eq!(rows.fleet.blocker.map(|blocker| blocker.reason), Some(Reason::NotScheduled));
}
