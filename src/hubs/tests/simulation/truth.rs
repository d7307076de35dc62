//! What was asked for and what each member has run, against which every Ready is held.

use std::{collections::HashMap, time::Duration};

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

#[derive(Default)]
pub struct Truth {
    /// In the order in which they were first made.
    pub releases: Vec<Release>,
    /// When each member last ran each release, by their indices.
    last_run: HashMap<(usize, usize), Duration>,
    /// The release that each member runs now.
    running: [Option<usize>; 3],
}

impl Truth {
    pub fn look_at(&mut self, members: &[Member; 3], now: Duration) {
        for (at, member) in members.iter().enumerate() {
            if let Some(until_now) = self.running[at] {
                self.last_run.insert((at, until_now), now);
            }
            self.running[at] = self.releases.iter().position(|release| member.runs(&release.objects));
        }
    }

    /// How many members have run the release at some moment since it was asked for.
    pub fn reached(&self, release: usize, asked_at: Duration) -> usize {
        let has_run = |at: &usize| {
            let last_run = self.last_run.get(&(*at, release));
            self.running[*at] == Some(release) || last_run.is_some_and(|time| *time + IN_FLIGHT >= asked_at)
        };
        (0..self.running.len()).filter(has_run).count()
    }
}
