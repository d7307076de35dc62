//! Reads a hub for `status` and `wait`, with the controller's own watches and fold.

use std::time::Duration;

use jiff::Timestamp;

use super::Failure;
use crate::{
    api::object::Key,
    engine::{Config, Engine, Input, Mode, Picture, RollupScope, Scope, Target},
    fold::Settings,
    hubs::{HubKind, WatchState, ours},
    runtime::{client::Client, session::Session},
};

/// `NAME` is a Subscription, or `rollup/NAME`.
pub fn target(name: &str, namespace: &str) -> Result<Target, Failure> {
    let (kind, name) = name.split_once('/').unwrap_or(("subscription", name));
    match kind.to_lowercase().split('.').next().unwrap_or_default().trim_end_matches('s') {
        "subscription" | "sub" => Ok(Target::Subscription(Key::new(namespace, name))),
        "rollup" | "statusrollup" => Ok(Target::Rollup(Key::new("", name))),
        _ => {
            Err(format!("{kind}/{name} is neither a Subscription's name nor rollup/NAME; give a namespace with -n")
                .into())
        }
    }
}

pub struct Live {
    session: Session,
}

impl Live {
    /// Returns once everything has been listed. With no target, `namespace` narrows the Subscriptions.
    pub async fn open(
        client: Client,
        target: Option<&Target>,
        namespace: Option<&str>,
        reserved_namespace: String,
        settings: Settings,
    ) -> Result<Self, Failure> {
        let namespaces = Some(namespace.into_iter().map(str::to_owned).collect());
        let (namespaces, rollups) = match target {
            None => (namespaces, RollupScope::All),
            Some(Target::Rollup(key)) => (None, RollupScope::Named(key.name.clone())),
            Some(_) => (namespaces, RollupScope::None),
        };
        let scope = Scope { namespaces, reserved_namespace, rollups, has_event_driver: false };
        let mut session =
            Session::new(client, Engine::new(Config { scope, settings, ..Config::default() }, Mode::Follow), None);
        session.settle().await;
        // Someone who may read Subscriptions but not rollups still gets a list of the former.
        let is_optional = |kind: HubKind| target.is_none() && (kind == ours::ROLLUPS || kind.source().is_some());
        if let Some((_, error)) = session.engine.start_errors().find(|(kind, _)| !is_optional(kind)) {
            return Err(error.clone().into());
        }
        Ok(Self { session })
    }

    pub fn engine(&self) -> &Engine {
        &self.session.engine
    }

    /// `None` while the view of the hub is stale.
    pub fn picture(&self, target: &Target) -> Result<Option<Picture>, Failure> {
        let (engine, kind) = (self.engine(), target.kind());
        if !engine.sees_inputs_of(kind) {
            return Ok(None);
        }
        if engine.stored(target).is_some() {
            return Ok(engine.picture(target, Timestamp::now()));
        }
        if *engine.index().watch_state(kind) == WatchState::NotInstalled {
            return Err(
                format!("this hub has no CRD {kind}; check the context, or run `statusfold crds install`").into()
            );
        }
        Err(not_found(target, &engine.subjects()).into())
    }

    /// Waits for news, or for half a second. A burst of news is taken together.
    pub async fn advance(&mut self) {
        self.session.handle(Input::Mode(Mode::Look));
        self.session.handle(Input::Tick);
        let _ = tokio::time::timeout(Duration::from_millis(400), self.session.step()).await;
        let burst = async {
            loop {
                self.session.step().await;
            }
        };
        let _: Result<(), _> = tokio::time::timeout(Duration::from_millis(100), burst).await;
    }
}

/// Names the nearest of the objects that do exist, if one is near enough to have been meant.
fn not_found(target: &Target, known: &[Target]) -> String {
    let key = target.key();
    let mut message = format!("{} {:?} not found", target.kind_name(), key.name);
    if !key.namespace.is_empty() {
        message += &format!(" in the namespace {}", key.namespace);
    }
    let typed = key.name.to_lowercase();
    let names = known.iter().filter(|other| other.kind() == target.kind()).map(|other| &other.key().name);
    let near = names
        .map(|name| (strsim::damerau_levenshtein(&typed, name), name))
        .filter(|(edits, name)| *edits <= typed.len().div_ceil(3) || (typed.len() >= 3 && name.contains(&typed)));
    match near.min() {
        Some((_, name)) => format!("{message}; did you mean {name:?}?"),
        None => message,
    }
}

#[test]
fn a_mistyped_name_suggests_the_nearest_and_an_unrelated_one_suggests_none() {
    let known = ["shop", "shop-canary", "billing-europe"].map(|name| target(name, "retail").unwrap());
    for (typed, ending) in [
        ("shpo", r#"did you mean "shop"?"#),
        ("Shop", r#"did you mean "shop"?"#),
        ("shop-canery", r#"did you mean "shop-canary"?"#),
        ("billing", r#"did you mean "billing-europe"?"#),
        ("mail", "not found in the namespace retail"),
        ("rollup/shop", r#"StatusRollup "shop" not found"#),
    ] {
        let message = not_found(&target(typed, "retail").unwrap(), &known);
        assert!(message.ends_with(ending), "{typed}: {message}");
    }
}
