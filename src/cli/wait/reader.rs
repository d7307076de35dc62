//! Where `wait` gets the picture of one application from.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    api::Text,
    cli::{
        args::Failure,
        live::{Live, LiveError},
        name, stored,
        writers::Writers,
    },
    engine::{Mode, Picture, Target},
    hubs::Setup,
    runtime::{client::Client, members::Access},
};

pub const READ_STORED_EVERY: Duration = Duration::from_millis(400);

pub enum Reader {
    Live(Box<Live>, Target),
    /// Only the controller knows how long a gate has soaked, and a pipeline need read nothing else.
    Stored(Target),
}

pub enum Look {
    /// With the revision that a gate's spec asks for.
    Picture(Box<Picture>, Option<Text>),
    /// Users' rules are running on another thread.
    Judging,
    Unseen(String),
}

impl Reader {
    pub async fn of_name(
        client: &Client,
        name: &str,
        namespace: &str,
        setup: &Setup,
        access: &Arc<Access>,
    ) -> Result<Self, Failure> {
        let targets = name::targets(name, namespace)?;
        let gate = match &targets[..] {
            [target @ Target::Gate(_)] => Some(target),
            _ => None,
        };
        if let Some(gate) = gate.filter(|gate| !gate.key().namespace.is_empty()) {
            return Self::of_stored(client, name, gate, setup).await;
        }
        // A gate with no namespace is a rollup, which is folded here where that is possible.
        match (Live::open_one(client, &targets, setup, access).await, gate) {
            (Ok((live, target)), _) if !live.engine().needs_the_controller(&target) => {
                Ok(Self::following(live, target).await)
            }
            (Err(error), _) if !error.is_forbidden() => Err(error.into()),
            (_, Some(rollup)) => Self::of_stored(client, name, rollup, setup).await,
            (Err(error), None) => {
                let advice = "a pipeline needs no such right: add a StatusGate for the application, and run `statusfold wait gate/NAME`";
                Err(format!("{error}; {advice}").into())
            }
            (Ok(_), None) => Err("only a StatusRollup can read events".into()),
        }
    }

    async fn of_stored(client: &Client, name: &str, target: &Target, setup: &Setup) -> Result<Self, Failure> {
        let asked = &setup.config.asked;
        if asked.must_confirm || asked.cluster_selector.is_some() || asked.ignore_health.is_some() {
            let flags = "--confirm, --cluster-selector or --ignore-health";
            return Err(
                format!("the controller judges {name}, so set that on the object rather than with {flags}").into()
            );
        }
        // An object that is missing or forbidden is an error now, rather than at the timeout.
        stored::read(client, target).await?;
        Writers::of(client).await.warn_if_frozen(&target.key().namespace);
        Ok(Self::Stored(target.clone()))
    }

    /// `selector` is in the form of an object's field.
    pub async fn of_selector(
        client: &Client,
        target: Target,
        selector: &Value,
        setup: &Setup,
        access: &Arc<Access>,
    ) -> Result<Self, Failure> {
        let mut setup = setup.clone();
        setup.config.scope.namespaces = vec![target.key().namespace.to_string()];
        setup.config.scope.only = vec![target.clone()];
        let mut engine = setup.engine(Mode::Follow);
        engine.make_up_gate(&target, selector, Timestamp::now());
        Ok(Self::following(Live::start(client, engine, access).await?, target).await)
    }

    async fn following(mut live: Live, target: Target) -> Self {
        live.ask_members().await;
        live.follow();
        Self::Live(Box::new(live), target)
    }

    pub async fn look(&self, client: &Client) -> Result<Look, LiveError> {
        match self {
            Self::Live(live, target) if live.engine().awaits_rules(target) => Ok(Look::Judging),
            Self::Live(live, target) => Ok(match live.picture(target)? {
                Some(picture) => {
                    let gate = live.engine().gate(target);
                    Look::Picture(Box::new(picture), gate.and_then(|gate| gate.release.revision.clone()))
                }
                None => Look::Unseen(live.engine().unreadiness().unwrap_or_default()),
            }),
            Self::Stored(target) => match stored::read(client, target).await {
                Ok((picture, asked)) => Ok(Look::Picture(Box::new(picture), asked)),
                Err(LiveError::Hub(error)) if !matches!(error.code(), Some(401 | 403)) => {
                    Ok(Look::Unseen(error.to_string()))
                }
                Err(error) => Err(error),
            },
        }
    }

    pub async fn advance(&mut self) {
        match self {
            Self::Live(live, _) => live.advance().await,
            Self::Stored(_) => tokio::time::sleep(READ_STORED_EVERY).await,
        }
    }
}
