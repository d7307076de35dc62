//! Reads a hub for `status` and `wait`, with the controller's own watches and fold.

use jiff::Timestamp;

use super::{Failure, view::Picture};
use crate::{
    api::{kinds::HubKind, object::Key},
    controller::{
        hub::Hub,
        observer::{Observer, Rollups, Scope},
        state::{Config, Sight, State, Target},
    },
    fold::Settings,
};

/// `NAME` is a Subscription, or `rollup/NAME`.
pub fn target(name: &str, namespace: &str) -> Result<Target, Failure> {
    let (kind, name) = name.split_once('/').unwrap_or(("subscription", name));
    match kind.to_lowercase().split('.').next().unwrap_or_default().trim_end_matches('s') {
        "subscription" | "sub" => Ok(Target { kind: HubKind::Subscription, key: Key::new(namespace, name) }),
        "rollup" | "statusrollup" => Ok(Target { kind: HubKind::StatusRollup, key: Key::new("", name) }),
        _ => {
            Err(format!("{kind}/{name} is neither a Subscription's name nor rollup/NAME; give a namespace with -n")
                .into())
        }
    }
}

pub struct Live {
    pub observer: Observer,
}

impl Live {
    /// Returns once everything has been listed. With no target, `namespace` narrows the Subscriptions.
    pub async fn open(
        hub: Hub,
        target: Option<&Target>,
        namespace: Option<&str>,
        reserved_namespace: String,
        settings: Settings,
    ) -> Result<Self, Failure> {
        let namespaces = Some(namespace.into_iter().map(str::to_owned).collect());
        let (namespaces, rollups) = match target {
            None => (namespaces, Rollups::All),
            Some(target) if target.kind == HubKind::Subscription => (namespaces, Rollups::None),
            Some(target) => (None, Rollups::Named(target.key.name.clone())),
        };
        let scope = Scope { namespaces, reserved_namespace, rollups, events: None };
        let mut observer = Observer::new(hub, scope, State::new(Config { settings, ..Config::default() }));
        observer.settle().await;
        // Someone who may read Subscriptions but not rollups still gets a list of the former.
        let is_optional =
            |kind: HubKind| target.is_none() && (kind == HubKind::StatusRollup || kind.source().is_some());
        if let Some((_, error)) = observer.start_errors().find(|(kind, _)| !is_optional(*kind)) {
            return Err(error.clone().into());
        }
        Ok(Self { observer })
    }

    /// `None` while the view of the hub is stale.
    pub fn picture(&mut self, target: &Target) -> Result<Option<Picture>, Failure> {
        let state = &mut self.observer.state;
        let kind = &target.kind;
        match state.stored(target) {
            _ if !state.can_write(*kind) => Ok(None),
            Some(_) => Ok(Picture::take(state, target, Timestamp::now())),
            None if *state.sight(*kind) == Sight::Absent => {
                Err(format!("this hub has no CRD {kind}; check the context, or run `statusfold crds install`").into())
            }
            None => Err(not_found(target, &state.targets()).into()),
        }
    }

    /// Waits for news, or for half a second. A burst of news is taken together.
    pub async fn advance(&mut self) {
        self.observer.step().await;
        let burst = async {
            loop {
                self.observer.step().await;
            }
        };
        let _: Result<(), _> = tokio::time::timeout(std::time::Duration::from_millis(100), burst).await;
        self.observer.state.take_changed();
    }
}

/// Names the nearest of the objects that do exist, if one is near enough to have been meant.
fn not_found(Target { kind, key }: &Target, known: &[Target]) -> String {
    let mut message = format!("{} {:?} not found", kind.names().kind, key.name);
    if !key.namespace.is_empty() {
        message += &format!(" in the namespace {}", key.namespace);
    }
    let typed = key.name.to_lowercase();
    let names = known.iter().filter(|other| other.kind == *kind).map(|other| &other.key.name);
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
