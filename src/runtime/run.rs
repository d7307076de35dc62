//! The controller's one loop.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

use super::{
    client::Client,
    events::Driver,
    leader::Elector,
    members::Access,
    probes::{self, ListenError},
    session::Session,
    writer::WRITE_TIMEOUT,
};
use crate::{
    api::HubError,
    engine::{Input, Mode, ours::is_essential},
    hubs::Setup,
};

pub struct Options {
    pub setup: Setup,
    pub access: Arc<Access>,
    pub driver: Option<Arc<Driver>>,
    /// The namespace of the Lease; `None` writes without an election.
    pub election_namespace: Option<String>,
    pub metrics_address: String,
    pub probe_address: String,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("{0}; grant that permission (deploy/rbac.yaml has all that the controller needs)")]
    Forbidden(HubError),
    #[error("cannot use the Lease (see --leader-election-namespace): {0}")]
    Lease(HubError),
    #[error(transparent)]
    Listen(#[from] ListenError),
    #[error("cannot listen for signals: {0}")]
    Signals(#[from] std::io::Error),
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(client: Client, options: Options) -> Result<(), RunError> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let config = &options.setup.config;
    let mut elector = options
        .election_namespace
        .map(|namespace| Elector::new(client.clone(), &namespace, config.manager(), &config.scope));
    let session = Session::new(client, options.setup.engine(Mode::Follow), options.driver, options.access);
    let (unready, readiness) = watch::channel(session.engine.unreadiness());
    let metrics = probes::metrics_routes(session.reporter.metrics.clone());
    let _servers = [
        probes::serve("--metrics-bind-address", &options.metrics_address, metrics).await?,
        probes::serve("--health-probe-bind-address", &options.probe_address, probes::probe_routes(readiness)).await?,
    ];

    let mut controller = Controller { session, unready, is_blind: watch::Sender::new(false) };
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        Err(error) = controller.work(elector.as_mut()) => return Err(error),
    }
    tracing::info!("stopping");
    // No write may land after the Lease is released.
    let _ = tokio::time::timeout(WRITE_TIMEOUT, controller.session.drain()).await;
    if let Some(elector) = &mut elector {
        elector.release().await;
    }
    Ok(())
}

struct Controller {
    session: Session,
    unready: watch::Sender<Option<String>>,
    is_blind: watch::Sender<bool>,
}

impl Controller {
    async fn work(&mut self, elector: Option<&mut Elector>) -> Result<Infallible, RunError> {
        self.first_lists().await?;
        let objects = self.session.engine.subjects().len();
        tracing::info!(version = env!("CARGO_PKG_VERSION"), objects, "watching the hub");
        // Only a process that can see the hub asks to lead it.
        let Some(elector) = elector else {
            self.session.handle(Input::Mode(Mode::Write { deadline: None }));
            return Ok(self.reconcile_for_ever(None).await);
        };
        let deadlines = elector.write_deadline.subscribe();
        tokio::select! {
            error = elector.campaign(self.is_blind.subscribe()) => Err(RunError::Lease(error)),
            never = self.reconcile_for_ever(Some(deadlines)) => Ok(never),
        }
    }

    /// A hub that cannot be reached or read at the start is a mistake to report. Later it is an outage to sit out.
    async fn first_lists(&mut self) -> Result<(), RunError> {
        self.session.settle().await;
        let engine = &self.session.engine;
        // The trouble of another hub's kinds is reported on the rollups that need them.
        let errors = engine.start_errors().filter(|(kind, _)| engine.always_watches(kind) && is_essential(kind.spec));
        for (_, error) in errors {
            match error.code() {
                Some(403) => return Err(RunError::Forbidden(error.clone())),
                Some(401) => return Err(error.clone().into()),
                None if !engine.has_reached_hub() => return Err(error.clone().into()),
                Some(_) | None => {}
            }
        }
        Ok(())
    }

    async fn reconcile_for_ever(&mut self, mut deadlines: Option<watch::Receiver<Option<Instant>>>) -> Infallible {
        let mut measure = tokio::time::interval(Duration::from_secs(1));
        loop {
            self.unready.send_replace(self.session.engine.unreadiness());
            tokio::select! {
                () = self.session.step() => {}
                deadline = next_deadline(&mut deadlines) => {
                    let mode = match deadline {
                        Some(deadline) => Mode::Write { deadline: Some(self.session.uptime_at(deadline)) },
                        None => Mode::Follow,
                    };
                    self.session.handle(Input::Mode(mode));
                }
                _ = measure.tick() => {
                    self.is_blind.send_replace(self.session.engine.is_blind());
                    self.session.reporter.metrics.set_queue_depths(&self.session.engine);
                }
            }
        }
    }
}

/// Waits for the next result of the election.
async fn next_deadline(deadlines: &mut Option<watch::Receiver<Option<Instant>>>) -> Option<Instant> {
    if let Some(deadlines) = deadlines
        && deadlines.changed().await.is_ok()
    {
        return *deadlines.borrow();
    }
    std::future::pending().await
}
