//! What was asked for and what each member has run, against which every Ready is held.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use super::{
    agenda::PROMPT,
    member::{Member, Objects},
};

/// Our watch's lag, and then our write's. Nobody could have a newer picture.
const IN_FLIGHT: Duration = PROMPT.saturating_mul(2);

pub struct Release {
    pub revision: String,
    pub objects: Objects,
}

/// A member, a release, and one of its two objects, by their indices.
type Held = (usize, usize, usize);

#[derive(Default)]
pub struct Truth {
    /// In the order in which they were first made.
    pub releases: Vec<Release>,
    pub running: BTreeSet<Held>,
    last_run: HashMap<Held, Duration>,
}

impl Truth {
    /// Returns whether any member runs something else.
    pub fn look_at(&mut self, members: &[Member; 3], now: Duration) -> bool {
        let before = std::mem::take(&mut self.running);
        for (at, member) in members.iter().enumerate() {
            for (number, release) in self.releases.iter().enumerate() {
                let objects = member.runs(&release.objects).into_iter().enumerate().filter(|(_, runs)| *runs);
                self.running.extend(objects.map(|(object, _)| (at, number, object)));
            }
        }
        self.last_run.extend(before.difference(&self.running).map(|held| (*held, now)));
        self.running != before
    }

    /// How many members have run each object of the release since it was asked for. Each is read at a moment of its
    /// own, and a member that is restored after that moment is not seen until its agent reports.
    pub fn reached(&self, release: usize, asked_at: Duration) -> usize {
        let has_run = |held: Held| {
            self.running.contains(&held) || self.last_run.get(&held).is_some_and(|time| *time + IN_FLIGHT >= asked_at)
        };
        (0..3).filter(|at| has_run((*at, release, 0)) && has_run((*at, release, 1))).count()
    }
}
