//! The controller's one loop.

use std::time::{Duration, Instant};

use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

use super::{
    dispatch::Dispatcher,
    hub::{Hub, HubError},
    leader::Elector,
    observer::{Observer, Scope},
    probes,
    state::{Config, State},
    writer::WRITE_TIMEOUT,
};

pub struct Options {
    pub config: Config,
    pub scope: Scope,
    /// The namespace of the Lease; `None` writes without an election.
    pub election_namespace: Option<String>,
    pub metrics_address: String,
    pub probe_address: String,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("cannot use the Lease (see --leader-election-namespace): {0}")]
    Lease(HubError),
    #[error("{0}")]
    Process(String),
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(hub: Hub, options: Options) -> Result<(), RunError> {
    let listen = |kind| signal(kind).map_err(|error| RunError::Process(format!("cannot listen for signals: {error}")));
    let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    let state = State::new(options.config);
    let mut elector =
        options.election_namespace.map(|namespace| Elector::new(hub.clone(), &namespace, state.manager()));
    let observer = Observer::new(hub.clone(), options.scope, state);
    let (unready, readiness) = watch::channel(observer.unreadiness());
    let _servers = [
        probes::serve(
            "--metrics-bind-address",
            &options.metrics_address,
            probes::metrics_routes(observer.metrics.clone()),
        )
        .await
        .map_err(RunError::Process)?,
        probes::serve("--health-probe-bind-address", &options.probe_address, probes::probe_routes(readiness))
            .await
            .map_err(RunError::Process)?,
    ];
    let mut controller = Controller {
        dispatcher: Dispatcher::new(hub, observer.metrics.clone()),
        observer,
        mandate: elector.as_ref().map(|elector| elector.mandate.subscribe()),
        is_leader: false,
        unready,
    };
    let result = tokio::select! {
        () = stop => Ok(()),
        result = controller.work(elector.as_mut()) => result,
    };
    if result.is_ok() {
        tracing::info!("stopping");
        controller.drain().await;
        if let Some(elector) = &mut elector {
            elector.release().await;
        }
    }
    result
}

struct Controller {
    observer: Observer,
    dispatcher: Dispatcher,
    /// `None` without an election.
    mandate: Option<watch::Receiver<Option<Instant>>>,
    is_leader: bool,
    unready: watch::Sender<Option<String>>,
}

impl Controller {
    async fn work(&mut self, elector: Option<&mut Elector>) -> Result<(), RunError> {
        self.first_lists().await?;
        tracing::info!(
            version = env!("CARGO_PKG_VERSION"),
            objects = self.observer.state.targets().len(),
            "watching the hub"
        );
        // Only a process that can see the hub asks to lead it.
        let campaign = async {
            match elector {
                Some(elector) => elector.campaign().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            error = campaign => Err(RunError::Lease(error)),
            error = self.reconcile_for_ever() => Err(error),
        }
    }

    /// A hub that cannot be reached or read at the start is a mistake to report. Later it is an outage to sit out.
    async fn first_lists(&mut self) -> Result<(), HubError> {
        self.observer.settle().await;
        let is_mistake = |error: &HubError| {
            matches!(error.code(), Some(401 | 403)) || (error.code().is_none() && !self.observer.has_reached_hub())
        };
        // A driver's trouble is reported on the rollups that need it.
        let mut errors = self.observer.start_errors().filter(|(kind, _)| kind.source().is_none());
        errors.find(|(_, error)| is_mistake(error)).map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    fn mandate(&self) -> Option<Instant> {
        match &self.mandate {
            Some(mandate) => mandate.borrow().filter(|until| Instant::now() < *until),
            None => Some(Instant::now() + Duration::from_hours(1)),
        }
    }

    async fn reconcile_for_ever(&mut self) -> RunError {
        let mut measure = tokio::time::interval(Duration::from_secs(1));
        loop {
            self.advance();
            let due = self.dispatcher.next_due(&self.observer.state).filter(|_| self.is_leader);
            let election = async {
                match &mut self.mandate {
                    Some(mandate) => drop(mandate.changed().await),
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                () = self.observer.step() => {}
                () = election => {}
                _ = measure.tick() => self.dispatcher.measure(),
                () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now).into()), if due.is_some() => {}
                Some(done) = self.dispatcher.jobs.join_next() => match done {
                    Ok(done) => {
                        let may_write = self.is_leader && self.mandate().is_some();
                        self.dispatcher.finish(&mut self.observer.state, done, may_write);
                    }
                    // Its key would stay in flight for ever; a restart is better than one frozen status.
                    Err(error) => return RunError::Process(format!("a write ended abnormally: {error}")),
                },
            }
        }
    }

    fn advance(&mut self) {
        let (mandate, now) = (self.mandate(), Instant::now());
        let state = &mut self.observer.state;
        if self.is_leader != mandate.is_some() {
            self.is_leader = mandate.is_some();
            self.observer.metrics.set_leader(self.is_leader);
            if self.is_leader {
                tracing::info!("leading");
                state.mark_everything();
            } else {
                tracing::warn!("the Lease was not renewed in time; standing by");
                state.stand_by();
                self.dispatcher.stand_by();
            }
        }
        // A standby keeps its index warm, and looks at everything once it leads.
        let changed = state.take_changed();
        if let Some(mandate) = mandate {
            changed.iter().for_each(|target| self.dispatcher.mark(target, now));
            self.dispatcher.dispatch(state, mandate);
            state.take_changed().iter().for_each(|target| self.dispatcher.mark(target, now));
        }
        self.unready.send_replace(self.observer.unreadiness());
    }

    /// Lets the writes in flight end, so that none lands after the Lease is released.
    async fn drain(&mut self) {
        let finished = async {
            while self.dispatcher.jobs.join_next().await.is_some() {}
            while self.dispatcher.events.join_next().await.is_some() {}
        };
        let _ = tokio::time::timeout(WRITE_TIMEOUT, finished).await;
    }
}
