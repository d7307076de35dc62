//! When and from what Clusternet last rendered each copy, as far as that can be seen.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Description, Index, Manifest, Subscription, index::feed_group};
use crate::{
    api::object::Key,
    report::{Digest, Report, Sent, ShortDigest},
};

/// What each copy of a Subscription was last rendered from, as far as we saw.
#[derive(Default)]
pub struct Renders {
    /// Our writes to the Subscription's Manifests.
    pub writes: u64,
    /// For the copies that have not changed since our first look.
    first: Option<Render>,
    by_report: HashMap<Digest, Render>,
    /// By cluster: an override that was deleted, and the last render before that.
    pub(super) deletions: HashMap<Key, (Key, RenderTime)>,
}

/// By the hub's clock; `None` where it keeps no write times.
type RenderTime = Option<Timestamp>;

#[derive(Clone, Copy, PartialEq)]
pub struct Render {
    pub templates: Digest,
    overrides: Digest,
    writes: u64,
}

impl Render {
    pub fn inputs(self) -> ShortDigest {
        self.templates.and_digest(self.overrides).short()
    }
}

impl Renders {
    pub(super) fn of(&self, report: &Report) -> Option<Render> {
        self.by_report.get(&report.identity).copied().or(self.first)
    }
}

pub(super) fn is_same(a: &Sent, b: &Sent, is_divided: bool) -> bool {
    a.content == b.content && (is_divided || a.replicas == b.replicas)
}

impl Index {
    pub(super) fn templates_digest(&self, subscription: &Subscription) -> Digest {
        // This digest can be stored, so a Secret stands in it by the time of its edit alone.
        let version = |manifest: &Manifest| match &*manifest.id.kind {
            "Secret" => Digest::default().and_number(manifest.edited_at.map_or(0, Timestamp::as_second)),
            _ => manifest.template_digest().unwrap_or_default(),
        };
        self.manifests_in(subscription)
            .map(|(_, manifest)| version(manifest))
            .fold(Digest::default(), Digest::and_digest)
    }

    pub fn render_now(&self, subscription: &Subscription, writes: u64) -> Render {
        let overrides = subscription.intent.feeds.iter().flat_map(|feed| self.overrides.of(&feed_group(feed)));
        Render {
            templates: self.templates_digest(subscription),
            overrides: overrides.map(|(_, rule)| rule.version).fold(Digest::default(), Digest::and_digest),
            writes,
        }
    }

    /// Takes the copies as we first find them to have been rendered from what exists now.
    pub fn note_first_look(&self, subscription: &Subscription, renders: &mut Renders) {
        if renders.first.is_none() {
            renders.first = Some(self.render_now(subscription, 0));
        }
    }

    /// `new` has just replaced `old`. If a copy changed with nothing but our write to explain it, renders are
    /// unstable, and their inputs are returned.
    pub fn note_render(&self, old: &Report, new: &Description, renders: &mut Renders) -> Option<ShortDigest> {
        let (_, subscription) = self.owner(new.owner)?;
        let (is_divided, now) = (subscription.intent.is_divided, self.render_now(subscription, renders.writes));
        let has_strayed = |sent: &Sent| {
            let mut before = old.resources.iter().map(|resource| resource.sent());
            let mut templates =
                self.manifests_of(&sent.id).into_iter().filter_map(|(_, manifest)| manifest.template.as_deref());
            before.any(|was| was.key == sent.key && !is_same(was, sent, is_divided))
                && !templates.any(|template| is_same(template, sent, is_divided))
        };
        let is_unexplained =
            renders.of(old).is_some_and(|last| last.inputs() == now.inputs() && last.writes < now.writes);
        let is_unstable = is_unexplained && new.report.resources.iter().any(|resource| has_strayed(resource.sent()));

        if renders.by_report.len() > 2 * subscription.intent.bound.len() + 16 {
            let present: Vec<Digest> =
                self.descriptions.of(&new.owner).map(|(_, description)| description.report.identity).collect();
            renders.by_report.retain(|identity, _| present.contains(identity));
        }
        renders.by_report.insert(old.identity, now);
        is_unstable.then(|| now.inputs())
    }

    /// The override at `name` is about to go. Where another remains, no difference from the template will give that away.
    pub fn note_deletion(&self, name: &Key, renders: &mut HashMap<Key, Renders>) {
        let Some(rule) = self.overrides.get(name).filter(|rule| rule.applies_later) else { return };
        for (user, subscription) in self.subscribers_of(&rule.feed) {
            let written = self.templates_written(subscription);
            for cluster in &subscription.intent.bound {
                let names: Vec<&Key> = self.overrides_for(&rule.feed, cluster).map(|(name, _)| name).collect();
                if let Some(rendered) = self.last_render(subscription, cluster, written)
                    && names.len() > 1
                    && names.contains(&name)
                    && rule.edited_at <= rendered
                {
                    renders
                        .entry(user.clone())
                        .or_default()
                        .deletions
                        .insert(cluster.clone(), (name.clone(), rendered));
                }
            }
        }
    }

    pub(super) fn templates_written(&self, subscription: &Subscription) -> Option<Timestamp> {
        self.manifests_in(subscription)
            .flat_map(|(_, manifest)| [manifest.edited_at, manifest.synced_at])
            .max()
            .flatten()
    }

    /// `None` for a cluster with no Description yet, which gets its first render whatever we do.
    pub(super) fn last_render(
        &self,
        subscription: &Subscription,
        cluster: &Key,
        written: Option<Timestamp>,
    ) -> Option<RenderTime> {
        self.reports_in(subscription.owner(), cluster).map(|report| report.sent_at.max(written)).max()
    }
}
