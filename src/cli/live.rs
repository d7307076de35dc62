//! Reads a hub for the commands, with the controller's own watches and fold.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::time::Instant;

use super::{name, writers::Writers};
use crate::{
    api::{HubError, status::whole_second},
    engine::{Discovery, Engine, HubKind, Input, Lapse, Mode, Picture, Target, WatchState, WatchedKind, ours},
    hubs::Setup,
    runtime::{
        client::Client,
        members::{Access, READ_TIMEOUT},
        session::Session,
    },
};

const MAX_UNSEEN_SPANS: usize = 32;
const READ_LEASES_EVERY: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("this hub has no CRD {0}; check the context, or run `statusfold crds install`")]
    NotInstalled(HubKind),
    #[error("{0}")]
    NotFound(String),
}

impl LiveError {
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Hub(error) if error.is_forbidden())
    }
}

pub struct Live {
    pub session: Session,
    /// The spans in which we were not following the hub, and have ended.
    unseen: Vec<RangeInclusive<Timestamp>>,
    /// Set until everything has been listed and folded, at the start and after each failure.
    behind_since: Option<Timestamp>,
    client: Client,
    /// With the time of their read. `None` until a stored status is shown.
    writers: Option<(Writers, Instant)>,
}

impl Live {
    /// Returns once everything has been listed.
    pub async fn open(client: &Client, setup: &Setup, access: &Arc<Access>) -> Result<Self, HubError> {
        Self::start(client, setup.engine(Mode::Follow), access).await
    }

    pub async fn start(client: &Client, engine: Engine, access: &Arc<Access>) -> Result<Self, HubError> {
        let started = whole_second(Timestamp::now());
        let mut session = Session::new(client.clone(), engine, None, access.clone());
        session.settle().await;
        let engine = &session.engine;
        // Someone who may read Subscriptions but not rollups still gets a list of the former.
        let only = &engine.config().scope.only;
        let is_needed = |kind: &WatchedKind| {
            if only.is_empty() {
                ours::is_essential(kind.spec) && kind.spec != ours::ROLLUPS && engine.always_watches(kind)
            } else {
                ours::is_essential(kind.spec) || only.iter().any(|target| target.kind() == Some(kind.spec))
            }
        };
        if let Some((_, error)) = engine.start_errors().find(|(kind, _)| is_needed(kind)) {
            return Err(error.clone());
        }
        let mut live =
            Self { session, unseen: Vec::new(), behind_since: Some(started), client: client.clone(), writers: None };
        live.read_writers().await;
        Ok(live)
    }

    /// A stored status is only as fresh as its writer.
    async fn read_writers(&mut self) {
        let is_due = self.writers.as_ref().is_none_or(|(_, read_at)| read_at.elapsed() >= READ_LEASES_EVERY);
        if is_due && self.engine().shows_a_stored_status() {
            self.writers = Some((Writers::of(&self.client).await, Instant::now()));
        }
    }

    /// Finds the first of `targets` that exists, and reads no more of the hub than that one needs.
    pub async fn open_one(
        client: &Client,
        targets: &[Target],
        setup: &Setup,
        access: &Arc<Access>,
    ) -> Result<(Self, Target), LiveError> {
        let mut wanted = None;
        for target in targets {
            let mut setup = setup.clone();
            setup.config.scope.only = vec![target.clone()];
            let live = Self::open(client, &setup, access).await?;
            let engine = live.engine();
            if engine.exists(target) {
                return Ok((live, target.clone()));
            }
            if let Some((_, error)) = engine.start_errors().next() {
                return Err(error.clone().into());
            }
            let unserved = target.kind().filter(|kind| *engine.watch_states().of(*kind) == WatchState::NotInstalled);
            wanted.get_or_insert((target.clone(), engine.id_of(target), unserved));
        }
        let Some((target, id, unserved)) = wanted else { return Err(LiveError::NotFound("no name was given".into())) };

        // The whole hub is read only now that the name is not found, to suggest another.
        let mut setup = setup.clone();
        setup.config.scope.has_rollups = true;
        setup.config.scope.discovery = Discovery::On;
        let known = match Self::open(client, &setup, access).await {
            Ok(live) => live.engine().names(),
            Err(_) => Vec::new(),
        };
        if let Some(kind) = unserved.filter(|_| known.is_empty()) {
            return Err(LiveError::NotInstalled(kind));
        }
        Err(LiveError::NotFound(name::not_found(&(target, id), &known)))
    }

    /// Returns once the members have answered, or one read's time is up.
    pub async fn ask_members(&mut self) {
        self.session.handle(Input::AskMembers);
        let _ = tokio::time::timeout(READ_TIMEOUT + Duration::from_secs(1), self.session.settle()).await;
    }

    pub fn engine(&self) -> &Engine {
        &self.session.engine
    }

    /// `None` while the view of the hub is stale.
    pub fn picture(&self, target: &Target) -> Result<Option<Picture>, LiveError> {
        let engine = self.engine();
        if !engine.sees(target) {
            return Ok(None);
        }
        if !engine.exists(target) && engine.has_settled() {
            return Err(LiveError::NotFound(format!("{} has been deleted", engine.id_of(target))));
        }
        Ok(self.last_picture(target))
    }

    /// From what we hold, whether or not that is current.
    pub fn last_picture(&self, target: &Target) -> Option<Picture> {
        let mut picture = self.engine().picture(target, Timestamp::now())?;
        if picture.is_stored {
            self.writers.as_ref().map_or(&Writers::Unseen, |(writers, _)| writers).check(&mut picture);
        } else {
            picture.unseen.clone_from(&self.unseen);
            picture.unseen.extend(self.behind_since.map(|since| since..=Timestamp::MAX));
        }
        Some(picture)
    }

    /// Keeps track of when we were not following the hub. `is_silent` is for a hang that no watch has noticed yet.
    pub fn note_sight(&mut self, is_silent: bool) {
        let now = Timestamp::now();
        let engine = self.engine();
        if is_silent || engine.lapses().values().any(|lapse| *lapse != Lapse::Forbidden) {
            self.behind_since.get_or_insert(whole_second(now));
            return;
        }
        if engine.waiting().any(|target| matches!(target, Target::Gate(_) | Target::Application(_))) {
            return;
        }
        let Some(mut since) = self.behind_since.take() else { return };
        if self.unseen.len() >= MAX_UNSEEN_SPANS
            && let Some(latest) = self.unseen.pop()
        {
            since = *latest.start();
        }
        self.unseen.push(since..=now);
    }

    pub fn pictures(&self) -> Vec<Picture> {
        self.engine().subjects().iter().filter_map(|target| self.picture(target).ok().flatten()).collect()
    }

    /// From now on the engine folds at each change, and so remembers what it has seen.
    pub fn follow(&mut self) {
        self.session.handle(Input::Mode(Mode::Look));
        self.session.handle(Input::Tick);
    }

    /// Waits for news, or for half a second. A burst of news is taken together.
    pub async fn advance(&mut self) {
        self.follow();
        let _ = tokio::time::timeout(Duration::from_millis(400), self.session.step()).await;
        let burst = async {
            loop {
                self.session.step().await;
            }
        };
        let _: Result<(), _> = tokio::time::timeout(Duration::from_millis(100), burst).await;
        self.read_writers().await;
        self.note_sight(false);
    }
}
