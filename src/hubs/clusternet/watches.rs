//! Which of Clusternet's objects to watch.

use super::{
    kinds::{self, CONFIG_LABEL, NAMESPACE_LABEL, OWNER_LABEL},
    subscription::Subscription,
};
use crate::{
    api::object::Key,
    engine::{Collection, HubInfo, Narrowing, Role},
    report::Kind,
};

/// With no namespace, the whole hub.
pub fn of_namespaces(info: &HubInfo, namespaces: &[String], reserved_namespace: &str) -> Vec<Collection> {
    let mut wanted = Vec::new();
    for kind in info.kinds() {
        match kind.role {
            Role::Workload => wanted.push(Collection::new(kind, Narrowing::in_namespace(reserved_namespace))),
            Role::Subject if !namespaces.is_empty() => {
                wanted.extend(
                    namespaces.iter().map(|namespace| Collection::new(kind, Narrowing::in_namespace(namespace))),
                );
            }
            Role::Report if !namespaces.is_empty() => {
                wanted.push(Collection::new(
                    kind,
                    Narrowing::labelled(NAMESPACE_LABEL, namespaces.iter().map(String::as_str)),
                ));
            }
            _ => wanted.push(Collection::all(kind)),
        }
    }
    wanted
}

pub fn of_one(
    info: &HubInfo,
    key: &Key,
    subscription: Option<&Subscription>,
    reserved_namespace: &str,
) -> Vec<Collection> {
    let mut wanted = vec![Collection::new(kinds::SUBSCRIPTIONS, Narrowing::named(&key.namespace, &key.name))];
    let Some(subscription) = subscription else { return wanted };
    let feeds = &subscription.intent.feeds;
    for kind in info.kinds() {
        match kind.role {
            Role::Subject => {}
            Role::Report => wanted.push(Collection::new(kind, Narrowing::labelled(OWNER_LABEL, [&*subscription.uid]))),
            Role::Workload => {
                let mut labels =
                    Narrowing::labelled(&format!("{CONFIG_LABEL}name"), feeds.iter().map(|feed| &*feed.name)).labels;
                if feeds.iter().all(|feed| !feed.namespace.is_empty()) {
                    let namespaces = feeds.iter().map(|feed| &*feed.namespace);
                    labels += ",";
                    labels += &Narrowing::labelled(&format!("{CONFIG_LABEL}namespace"), namespaces).labels;
                }
                wanted.push(Collection::new(kind, Narrowing { labels, ..Narrowing::in_namespace(reserved_namespace) }));
            }
            Role::Intent => {
                let charts = feeds.iter().filter(|feed| Kind::of(feed) == Kind::HelmChart);
                wanted
                    .extend(charts.map(|chart| Collection::new(kind, Narrowing::named(&chart.namespace, &chart.name))));
            }
            _ => wanted.push(Collection::all(kind)),
        }
    }
    wanted
}
