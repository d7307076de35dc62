//! What `wait` shows while it waits: on a terminal a short view that is redrawn, and in a log a line for each new cause.

use std::collections::BTreeSet;

use super::verdict::Ending;
use crate::{
    api::{
        Reason,
        status::{READY, State},
    },
    cli::{
        args::Failure,
        next::Commands,
        output::{self, Screen},
        view::{self, Style},
    },
    engine::Picture,
};

/// One application, after one look at it.
pub struct Judged {
    pub picture: Box<Picture>,
    pub ending: Option<Ending>,
    /// What holds it up, if the picture does not say it all.
    pub remark: String,
}

/// What a line in a log is about, without the counts that move in between.
#[derive(PartialEq)]
struct Gist {
    state: State,
    ready_reason: Option<Reason>,
    causes: BTreeSet<Reason>,
    remark: String,
}

pub struct Progress {
    screen: Screen,
    style: Style,
    logged: Vec<Gist>,
    commands: Commands,
}

impl Progress {
    pub fn new(commands: Commands) -> Self {
        Self { screen: Screen::new(true), style: output::style(None), logged: Vec::new(), commands }
    }

    /// A closed pipe must not change the verdict, so whether anyone reads is ignored.
    pub fn say(&mut self, text: &str) -> Result<(), Failure> {
        self.logged.clear();
        self.screen.show(text.to_owned())?;
        Ok(())
    }

    pub fn show(&mut self, all_judged: &[Judged]) -> Result<(), Failure> {
        let gists: Vec<Gist> = all_judged.iter().map(Judged::gist).collect();
        let mut text = String::new();
        for (position, judged) in all_judged.iter().enumerate() {
            if self.screen.is_live || self.logged.get(position) != Some(&gists[position]) {
                text += &view::progress(&judged.picture, judged.state(), self.screen.is_live, self.style);
                text += &judged.remark;
            }
        }
        self.logged = gists;
        if !text.is_empty() {
            self.screen.show(text)?;
        }
        Ok(())
    }

    pub fn end(&self, words: &str, picture: &Picture) -> Result<(), Failure> {
        let detail = view::detail(picture, self.style);
        let next_step = view::next_step(picture, &self.commands, self.style);
        output::print(&format!("\n{words}\n\n{detail}{next_step}"))?;
        Ok(())
    }
}

impl Judged {
    /// An application that must still soak, or is at another revision, is not called Ready.
    fn state(&self) -> State {
        if self.remark.is_empty() { self.picture.state() } else { State::Reconciling }
    }

    fn gist(&self) -> Gist {
        // Every rollout passes through these, in any order.
        let is_routine = |reason: &Reason| {
            reason.as_str().starts_with("Awaiting")
                || matches!(
                    reason,
                    Reason::RollingOut | Reason::ReplicasUnavailable | Reason::ReplicasSurplus | Reason::NotDelivered
                )
        };
        let causes = self.picture.clusters.iter().filter_map(|cluster| cluster.cause.as_ref());
        Gist {
            state: self.state(),
            ready_reason: self.picture.status.condition(READY).map(|ready| ready.reason.clone()),
            causes: causes.map(|cause| cause.verdict.reason.clone()).filter(|reason| !is_routine(reason)).collect(),
            remark: self.remark.clone(),
        }
    }
}
