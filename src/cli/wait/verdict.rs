//! Whether a `wait` has passed or failed, from one picture after another.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    api::{
        Text,
        status::{READY, State},
    },
    engine::Picture,
};

/// On some hubs an edit shows in no object that we watch until a controller has noticed it.
const HUB_NOTICES_AN_EDIT: Duration = Duration::from_millis(1500);

/// From the flags.
pub struct Demands {
    pub revision: Option<Text>,
    pub soak: Option<Duration>,
    pub progress_deadline: Option<Duration>,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Passed,
    Failed(String),
}

pub struct Judge {
    demands: Demands,
    /// The revision has been seen to be the one that is asked for, or to be sent.
    has_seen_revision: bool,
    /// Some look has found the revision nowhere.
    has_missed_revision: bool,
    soak: Option<Soak>,
}

/// The present unbroken run of Ready.
#[derive(Clone, Copy)]
struct Soak {
    /// How far into the wait we first saw it.
    since: Duration,
    /// The Ready condition's own time, which shows a break between two looks. `None` accepts any.
    turned_at: Option<Timestamp>,
}

impl Judge {
    pub fn new(demands: Demands) -> Self {
        Self { demands, has_seen_revision: false, has_missed_revision: false, soak: None }
    }

    pub fn lose_sight(&mut self) {
        self.soak = None;
    }

    /// `asked` is the revision in a gate's spec. Also returns a line to show, if the picture does not say it all.
    pub fn look(
        &mut self,
        picture: &Picture,
        asked: Option<&Text>,
        elapsed: Duration,
        is_last: bool,
    ) -> (Option<Ending>, String) {
        // With no flag, the wait is for the revision that the gate names when it starts.
        self.demands.revision = self.demands.revision.take().or(asked.cloned());
        if let Some(later) = self.overtaken_by(picture, asked) {
            return (
                Some(Ending::Failed(format!("Overtaken: a later push asks for the revision {later}."))),
                String::new(),
            );
        }
        let mut remark = String::new();
        let state = match &self.demands.revision {
            Some(wanted) if !is_about(picture, wanted) => {
                remark = format!("  waiting for a status on the revision {wanted}\n");
                State::Reconciling
            }
            _ => picture.state(),
        };

        if state == State::Ready {
            let turned_at = picture.status.condition(READY).map(|ready| ready.last_transition_time);
            let unbroken = self.soak.filter(|soak| soak.turned_at.is_none() || soak.turned_at == turned_at);
            let since = unbroken.map_or(elapsed, |soak| soak.since);
            self.soak = Some(Soak { since, turned_at });
            let may_lack_an_edit = self.demands.revision.is_none() && picture.may_lack_an_edit;
            if let Some(soak) = self.demands.soak.filter(|soak| elapsed < since + *soak) {
                remark = format!("  soaking for {} s\n", soak.as_secs());
            } else if !may_lack_an_edit || is_last || elapsed >= HUB_NOTICES_AN_EDIT {
                return (Some(Ending::Passed), remark);
            }
        } else if picture.is_only_scaling {
            // The condition's time will move, and that is no break.
            self.soak = self.soak.map(|soak| Soak { turned_at: None, ..soak });
        } else {
            self.soak = None;
        }
        let ending = match self.demands.progress_deadline {
            _ if state == State::Stalled => Some("Stalled.".to_owned()),
            Some(deadline) if elapsed >= deadline => {
                Some(format!("Stalled: ProgressDeadlineExceeded after {} s.", deadline.as_secs()))
            }
            _ => None,
        };
        (ending.map(Ending::Failed), remark)
    }

    fn overtaken_by(&mut self, picture: &Picture, asked: Option<&Text>) -> Option<Text> {
        let wanted = self.demands.revision.as_ref()?;
        // The gate's spec says best what is asked for, then the templates, and then the copies.
        let mut current: Vec<&Text> = asked.into_iter().collect();
        if current.is_empty() {
            current.extend(&picture.template_revisions);
        }
        if current.is_empty() {
            current.extend(sent_revisions(picture).flatten());
        }
        if current.contains(&wanted) {
            // Some copies of it may be left from before an edit that a rollback is about to undo.
            self.has_seen_revision |= self.has_missed_revision || current.iter().all(|revision| *revision == wanted);
            return None;
        }
        self.has_missed_revision = true;
        // History is no sign: a revision that has been before may be about to come back as a rollback.
        if !self.has_seen_revision {
            return None;
        }
        current.first().copied().cloned()
    }
}

/// The revision of each version that was sent, of the feeds that are stamped in at least one cluster.
fn sent_revisions(picture: &Picture) -> impl Iterator<Item = Option<&Text>> {
    let feeds = picture.status.aggregated_statuses.iter().map(|feed| &feed.feed_status_summary.versions);
    let stamped = feeds.filter(|versions| versions.iter().any(|version| version.revision.is_some()));
    stamped.flatten().map(|version| version.revision.as_ref())
}

/// Whether the status speaks of the revision `wanted`.
fn is_about(picture: &Picture, wanted: &Text) -> bool {
    match &picture.status.revision {
        Some(revision) => revision == wanted,
        None => {
            let is_whole = picture.status.omitted_feeds == 0 && sent_revisions(picture).next().is_some();
            is_whole && sent_revisions(picture).all(|sent| sent == Some(wanted))
        }
    }
}

#[test]
fn a_rollback_is_not_overtaken_by_the_edit_that_it_undoes() {
    use crate::{fixtures::*, hubs::Setup};

    let endings = |looks: &[[&str; 2]]| {
        let mut hub = MemoryHub::subscribed(&[config_map("1")], &["a", "b"], Setup::default());
        let mut judge = Judge::new(Demands { revision: Some("1".into()), soak: None, progress_deadline: None });
        let mut last = None;
        for revisions in looks {
            for (cluster, revision) in ["a", "b"].into_iter().zip(revisions) {
                hub.send(cluster, &[stamped(config_map("1"), revision)]);
            }
            hub.settle();
            last = judge.look(&hub.engine().picture(&hub.target(), hub.now).unwrap(), None, Duration::ZERO, false).0;
        }
        last
    };
    assert!(matches!(endings(&[["0", "0"], ["1", "0"], ["2", "2"]]), Some(Ending::Failed(_))));

    assert_eq!(endings(&[["2", "1"], ["2", "2"]]), None);
}

#[test]
fn scaling_does_not_break_a_soak_while_the_earlier_replicas_serve() {
    use crate::{fixtures::*, hubs::Setup};

    for (serving, ending) in [(3, Some(Ending::Passed)), (2, None)] {
        let mut hub = MemoryHub::ready(&["a"], Setup::default());
        let mut judge =
            Judge::new(Demands { revision: None, soak: Some(Duration::from_mins(1)), progress_deadline: None });
        let mut look = |hub: &mut MemoryHub, second: u64| {
            hub.wait(30);
            let picture = hub.engine().picture(&hub.target(), hub.now).unwrap();
            judge.look(&picture, None, Duration::from_secs(second), false).0
        };
        assert_eq!(look(&mut hub, 0), None);

        hub.edit(0, deployment("web:1", 5));
        hub.render("a");
        hub.report("a", &rollout(serving, 5, 2));
        assert_eq!(look(&mut hub, 30), None);
        hub.report("a", &rollout(5, 5, 2));

        assert_eq!(look(&mut hub, 60), ending);
    }
}
