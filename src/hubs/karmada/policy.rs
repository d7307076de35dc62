//! A PropagationPolicy, an OverridePolicy, or the cluster-wide kind of either.

use jiff::Timestamp;
use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use super::cluster::Affinity;
use crate::{
    api::{
        json::{Json, without_zeros},
        object::{Labels, Object},
        status::ResourceId,
    },
    engine::parse_selector,
    report::{Cluster, Digest},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub placement: Digest,
    /// An edit of it is meant to wait for the next edit of each template.
    pub is_lazy: bool,
    /// The templates that it selects by name.
    pub named: Vec<ResourceId>,
    pub labels: Labels,
    pub created_at: Option<Timestamp>,
}

impl Policy {
    pub fn of(object: &Object) -> Self {
        let spec = object.spec.value();
        let selectors = spec["resourceSelectors"].items().iter().map(|entry| TemplateSelector::of(entry, object).id);
        Self {
            placement: Digest::of_json(&without_zeros(&spec["placement"])),
            is_lazy: spec["activationPreference"] == "Lazy",
            // Karmada sends Namespaces everywhere by itself, with no binding.
            named: selectors.filter(|id| !id.name.is_empty() && &*id.kind != "Namespace").collect(),
            labels: object.metadata.label_map(),
            created_at: object.metadata.creation_timestamp,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
struct TemplateSelector {
    /// An empty namespace or name stands for any.
    id: ResourceId,
    labels: Option<Selector>,
}

impl TemplateSelector {
    fn of(entry: &Value, policy: &Object) -> Self {
        let namespace =
            entry["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or(&policy.metadata.namespace);
        Self {
            id: ResourceId::new(entry["apiVersion"].text(), entry["kind"].text(), namespace, entry["name"].text()),
            labels: entry.get("labelSelector").and_then(|selector| parse_selector(selector).ok()),
        }
    }

    fn matches(&self, template: &ResourceId, labels: &Labels) -> bool {
        let is_among = match &*self.id.name {
            "" => self.labels.as_ref().is_none_or(|selector| selector.matches(labels)),
            name => *name == *template.name,
        };
        (&self.id.api_version, &self.id.kind) == (&template.api_version, &template.kind)
            && (self.id.namespace.is_empty() || self.id.namespace == template.namespace)
            && is_among
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct OverridePolicy {
    /// With none, every template.
    selectors: Vec<TemplateSelector>,
    /// Each with the digest of its entry in a work's annotation.
    rules: Vec<(Option<Affinity>, Digest)>,
}

impl OverridePolicy {
    pub fn of(object: &Object) -> Self {
        let spec = object.spec.value();
        // The spec itself is the one rule of a policy in the older form.
        let listed = spec["overrideRules"].items();
        let rules = if listed.is_empty() { std::slice::from_ref(&spec) } else { listed };
        let rule = |rule: &Value| {
            (Affinity::of(&rule["targetCluster"]), entry_digest(&object.metadata.name, &rule["overriders"]))
        };
        Self {
            selectors: spec["resourceSelectors"]
                .items()
                .iter()
                .map(|entry| TemplateSelector::of(entry, object))
                .collect(),
            rules: rules.iter().map(rule).collect(),
        }
    }

    pub fn covers(&self, template: &ResourceId, labels: &Labels) -> bool {
        self.selectors.is_empty() || self.selectors.iter().any(|selector| selector.matches(template, labels))
    }

    pub fn entries_for<'a>(&'a self, name: &'a str, cluster: &'a Cluster) -> impl Iterator<Item = Digest> + 'a {
        let applies = move |affinity: &Option<Affinity>| affinity.as_ref().is_some_and(|to| to.matches(name, cluster));
        self.rules.iter().filter(move |(affinity, _)| applies(affinity)).map(|(_, entry)| *entry)
    }
}

pub fn entry_digest(policy: &str, overriders: &Value) -> Digest {
    Digest::of(policy).and_digest(Digest::of_json(&without_zeros(overriders)))
}

/// Of the overrides in one work, in any order. `None` for none.
pub fn overrides_digest(entries: impl Iterator<Item = Digest>) -> Option<Digest> {
    let mut entries = Vec::from_iter(entries);
    entries.sort();
    entries.into_iter().reduce(Digest::and_digest)
}

/// The keys of the taints that a ClusterTaintPolicy gives a cluster for its conditions.
pub fn taint_keys(object: &Object) -> Vec<String> {
    object.spec.value()["taints"].items().iter().map(|taint| taint["key"].text().to_owned()).collect()
}
