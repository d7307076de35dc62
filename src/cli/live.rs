//! Reads a hub for the commands, with the controller's own watches and fold.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::name;
use crate::{
    api::HubError,
    engine::{Discovery, Engine, HubKind, Input, Mode, Picture, Target, WatchState, WatchedKind, ours},
    hubs::Setup,
    runtime::{
        client::Client,
        members::{Access, READ_TIMEOUT},
        session::Session,
    },
};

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
        matches!(self, Self::Hub(error) if error.code() == Some(403))
    }
}

pub struct Live {
    pub session: Session,
}

impl Live {
    /// Returns once everything has been listed.
    pub async fn open(client: &Client, setup: &Setup, access: &Arc<Access>) -> Result<Self, HubError> {
        Self::start(client, setup.engine(Mode::Follow), access).await
    }

    pub async fn start(client: &Client, engine: Engine, access: &Arc<Access>) -> Result<Self, HubError> {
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
        Ok(Self { session })
    }

    /// Reads only what the first of `targets` that exists needs.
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
            } else if let Some((_, error)) = engine.start_errors().next() {
                return Err(error.clone().into());
            }
            let unserved = target.kind().filter(|kind| *engine.watch_states().of(*kind) == WatchState::NotInstalled);
            wanted.get_or_insert((target.clone(), engine.id_of(target), unserved));
        }
        let Some((target, id, unserved)) = wanted else { return Err(LiveError::NotFound("no name was given".into())) };

        // Only a mistake pays for a look at everything else.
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
        Ok(engine.picture(target, Timestamp::now()))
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
    }
}
