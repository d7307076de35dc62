//! Which collections to watch.

use std::collections::BTreeSet;

use super::Target;
use crate::{
    api::gate::Source,
    hubs::{
        Application, Hub, HubKind, Index, Role, WatchState, cloudevents,
        clusternet::{CONFIG_LABEL, NAMESPACE_LABEL, OWNER_LABEL, kinds},
        gate::Subject,
        ocm, ours,
        rollup::Narrowing,
    },
    report::Kind,
};

#[derive(Clone, Default)]
pub struct Scope {
    /// Of Subscriptions and StatusGates; empty for all.
    pub namespaces: Vec<String>,
    pub reserved_namespace: String,
    pub has_rollups: bool,
    pub has_event_driver: bool,
    pub discovery: Discovery,
    /// Reads nothing that this one does not need.
    pub only: Option<Target>,
}

/// Whether applications that no object of ours names are folded too.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Discovery {
    #[default]
    Off,
    /// Only where there is no Subscription, rollup or gate.
    AsFallback,
    On,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Collection {
    pub kind: HubKind,
    pub narrowing: Narrowing,
}

#[derive(Default)]
struct Wanted(BTreeSet<Collection>);

impl Wanted {
    fn add(&mut self, kind: HubKind, narrowing: Narrowing) {
        self.0.insert(Collection { kind, narrowing });
    }

    fn add_all(&mut self, kind: HubKind) {
        self.add(kind, Narrowing::default());
    }

    fn add_hub(&mut self, source: Source, index: &Index) {
        let templates = if source == Source::Karmada { index.karmada.template_kinds() } else { Vec::new() };
        for kind in Hub::Works(source).kinds().iter().chain(&templates).filter(|kind| kind.is_from_api()) {
            self.add_all(kind);
        }
    }
}

impl Scope {
    /// Everything on the hub that has a stored status.
    pub fn whole_hub(reserved_namespace: String) -> Self {
        Self { reserved_namespace, has_rollups: true, ..Self::default() }
    }

    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || namespace.is_empty() || self.namespaces.iter().any(|known| known == namespace)
    }

    pub fn discovers(&self, index: &Index) -> bool {
        let is_known = |kind| !matches!(index.watch_state(kind), WatchState::Syncing | WatchState::Unwatched);
        let has_none = index.gates.is_empty() && index.clusternet.subscriptions.is_empty();
        match self.discovery {
            Discovery::Off => false,
            Discovery::AsFallback => {
                has_none && [kinds::SUBSCRIPTIONS, ours::ROLLUPS, ours::GATES].into_iter().all(is_known)
            }
            Discovery::On => true,
        }
    }

    /// Whether the application has a status of its own, rather than only its gates.
    pub fn shows(&self, application: &Application, index: &Index) -> bool {
        let Some(source) = application.source() else { return false };
        if let Some(only) = &self.only {
            return matches!(only, Target::Application(named) if named == application);
        }
        let is_listed = || index.intents(source).listed_as(application).as_ref() == Some(application);
        self.discovers(index) && self.covers(&application.key.namespace) && is_listed()
    }

    /// Another hub's kinds are watched only while something needs them.
    pub(super) fn collections(&self, index: &Index) -> BTreeSet<Collection> {
        let mut wanted = Wanted::default();
        wanted.add_all(ours::RULES);
        match &self.only {
            Some(target) => self.add_only(target, index, &mut wanted),
            None => self.add_everything(index, &mut wanted),
        }
        wanted.0
    }

    fn add_everything(&self, index: &Index, wanted: &mut Wanted) {
        for &kind in Hub::Clusternet.kinds().iter().chain(&[ours::GATES]) {
            match kind.role {
                Role::Workload => wanted.add(kind, Narrowing::in_namespace(&self.reserved_namespace)),
                Role::Subject if !self.namespaces.is_empty() => {
                    self.namespaces.iter().for_each(|namespace| wanted.add(kind, Narrowing::in_namespace(namespace)));
                }
                Role::Report if !self.namespaces.is_empty() => {
                    wanted.add(kind, Narrowing::labelled(NAMESPACE_LABEL, self.namespaces.iter().map(String::as_str)));
                }
                _ => wanted.add_all(kind),
            }
        }
        if self.has_rollups {
            wanted.add_all(ours::ROLLUPS);
        }
        let mut sources: BTreeSet<Source> = index.gates.values().filter_map(|gate| gate.hub()?.source()).collect();
        let to_discover: &[Source] = if self.discovers(index) { &Source::ALL } else { &[] };
        for &source in to_discover {
            // Its works tell whether the hub is of this kind at all.
            let Some(works) = Hub::Works(source).kind_for(Role::Report).filter(|kind| kind.is_from_api()) else {
                continue;
            };
            wanted.add_all(works);
            if *index.watch_state(works) == WatchState::Synced || index.is_watching_clusters_of(source) {
                sources.insert(source);
            }
        }
        sources.into_iter().for_each(|source| wanted.add_hub(source, index));
        if self.has_event_driver {
            wanted.add_all(cloudevents::WORKS);
            // Where they exist, they say which clusters should answer.
            wanted.add_all(ocm::kinds::CLUSTERS);
        }
    }

    fn add_only(&self, target: &Target, index: &Index, wanted: &mut Wanted) {
        let key = target.key();
        let application = match target {
            Target::Subscription(_) => Application { kind: kinds::SUBSCRIPTION, key: key.clone() },
            Target::Application(application) => application.clone(),
            Target::Gate(_) | Target::Workload(_) | Target::Rule(_) => {
                wanted.add(target.kind(), Narrowing::named(&key.namespace, &key.name));
                match index.gates.get(key).map(|gate| &gate.subject) {
                    Some(Subject::Application(application)) => application.clone(),
                    // A selector can reach owners and dependencies that its labels do not show.
                    Some(Subject::Works(selection)) => return wanted.add_hub(selection.source, index),
                    Some(Subject::Invalid(_)) | None => return,
                }
            }
        };
        let Some(source) = application.source() else { return self.add_subscription(&application, index, wanted) };
        let essential = Hub::Works(source).kinds().iter().filter(|kind| kind.is_essential());
        for &kind in essential.chain(application.kind.intent_kinds).chain(&index.karmada.template_kinds()) {
            for narrowing in index.intents(source).narrow(kind, &application) {
                wanted.add(kind, narrowing);
            }
        }
    }

    fn add_subscription(&self, application: &Application, index: &Index, wanted: &mut Wanted) {
        let key = &application.key;
        wanted.add(kinds::SUBSCRIPTIONS, Narrowing::named(&key.namespace, &key.name));
        let Some(subscription) = index.clusternet.subscriptions.get(key) else { return };
        let feeds = &subscription.intent.feeds;
        for &kind in Hub::Clusternet.kinds() {
            match kind.role {
                Role::Subject => {}
                Role::Report => wanted.add(kind, Narrowing::labelled(OWNER_LABEL, [&*subscription.stored.uid])),
                Role::Workload => {
                    let mut labels =
                        Narrowing::labelled(&format!("{CONFIG_LABEL}name"), feeds.iter().map(|feed| &*feed.name))
                            .labels;
                    if feeds.iter().all(|feed| !feed.namespace.is_empty()) {
                        let namespaces = feeds.iter().map(|feed| &*feed.namespace);
                        labels = format!(
                            "{labels},{}",
                            Narrowing::labelled(&format!("{CONFIG_LABEL}namespace"), namespaces).labels
                        );
                    }
                    wanted.add(kind, Narrowing { labels, ..Narrowing::in_namespace(&self.reserved_namespace) });
                }
                Role::Intent => {
                    let charts = feeds.iter().filter(|feed| Kind::of(feed) == Kind::HelmChart);
                    charts.for_each(|chart| wanted.add(kind, Narrowing::named(&chart.namespace, &chart.name)));
                }
                Role::Cluster | Role::Override | Role::Template => wanted.add_all(kind),
            }
        }
    }
}
