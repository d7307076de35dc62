//! When and from what Clusternet last rendered each copy, as far as that can be seen.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{State, Target, index::feed_group};
use crate::{
    api::{kinds::HubKind, object::Key},
    report::{Digest, Report, Sent},
    source::clusternet::{Manifest, Subscription},
};

/// What each copy of a Subscription was last rendered from, as far as we saw.
#[derive(Default)]
pub struct Renders {
    /// Our writes to the Subscription's Manifests.
    writes: u64,
    /// For the copies that have not changed since our first look.
    first: Option<Render>,
    by_report: HashMap<Digest, Render>,
    /// By cluster: an override that was deleted, and the last render before that.
    pub(super) deletions: HashMap<Key, (Key, RenderTime)>,
}

/// By the hub's clock; `None` where it keeps no write times.
type RenderTime = Option<Timestamp>;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Render {
    pub templates: Digest,
    overrides: Digest,
    writes: u64,
}

impl Render {
    pub fn inputs(self) -> u64 {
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

impl State {
    pub(super) fn manifests_in<'a>(&'a self, subscription: &'a Subscription) -> impl Iterator<Item = &'a Manifest> {
        subscription.intent.feeds.iter().flat_map(|feed| self.index.manifests_of(feed)).map(|(_, manifest)| manifest)
    }

    pub(super) fn templates_digest(&self, subscription: &Subscription) -> Digest {
        // This digest can be stored, so a Secret stands in it by the time of its edit alone.
        let version = |manifest: &Manifest| match &*manifest.id.kind {
            "Secret" => Digest::default().and_number(manifest.edited_at.map_or(0, Timestamp::as_second)),
            _ => manifest.template_digest().unwrap_or_default(),
        };
        self.manifests_in(subscription).map(version).fold(Digest::default(), Digest::and_digest)
    }

    pub(super) fn render_now(&self, subscription: &Subscription, writes: u64) -> Render {
        let overrides = subscription.intent.feeds.iter().flat_map(|feed| self.index.overrides.of(feed_group(feed)));
        Render {
            templates: self.templates_digest(subscription),
            overrides: overrides.map(|(_, rule)| rule.version).fold(Digest::default(), Digest::and_digest),
            writes,
        }
    }

    /// Takes the copies as we first find them to have been rendered from what exists now.
    pub(super) fn note_first_look(&mut self, key: &Key) -> Option<&mut Renders> {
        let target = Target::new(HubKind::Subscription, key);
        let first = self
            .memories
            .get(&target)?
            .renders
            .first
            .or_else(|| Some(self.render_now(self.index.subscriptions.get(key)?, 0)));
        let renders = &mut self.memories.get_mut(&target)?.renders;
        renders.first = first;
        Some(renders)
    }

    pub(super) fn note_write(&mut self, key: &Key) {
        self.note_first_look(key).into_iter().for_each(|renders| renders.writes += 1);
    }

    /// The Description at `key` has just replaced `old`. If a copy changed with nothing but our write to explain it, renders are unstable.
    pub(super) fn note_render(&mut self, key: &Key, old: &Report) -> Option<()> {
        let new = self
            .index
            .descriptions
            .get(key)
            .filter(|new| new.report.identity == old.identity && new.report.revision != old.revision)?;
        let (user, subscription) =
            self.index.subscribers.get(new.owner).find_map(|user| self.index.subscriptions.get_key_value(user))?;
        let (target, is_divided) = (Target::new(HubKind::Subscription, user), subscription.intent.is_divided);
        let renders = &self.memories.get(&target)?.renders;
        let now = self.render_now(subscription, renders.writes);
        let has_strayed = |sent: &Sent| {
            let is_changed =
                old.resources.iter().any(|was| was.sent().key == sent.key && !is_same(was.sent(), sent, is_divided));
            is_changed
                && !self
                    .index
                    .manifests_of(&sent.id)
                    .iter()
                    .filter_map(|(_, m)| m.template.as_deref())
                    .any(|template| is_same(template, sent, is_divided))
        };
        let is_unexplained =
            renders.of(old).is_some_and(|last| last.inputs() == now.inputs() && last.writes < now.writes);
        let is_unstable = is_unexplained && new.report.resources.iter().any(|resource| has_strayed(resource.sent()));

        let copies = self.index.descriptions.of(new.owner);
        let memory = self.memories.get_mut(&target)?;
        if memory.renders.by_report.len() > 2 * subscription.intent.bound.len() + 16 {
            let present: Vec<Digest> = copies.map(|(_, description)| description.report.identity).collect();
            memory.renders.by_report.retain(|identity, _| present.contains(identity));
        }
        memory.renders.by_report.insert(old.identity, now);
        is_unstable.then(|| memory.ledger.unstable = now.inputs())
    }

    /// An edit ends the hold for good, so that a rollback to the same inputs does not revive it.
    pub(super) fn forget_old_instability(&mut self, target: &Target) -> Option<()> {
        let unstable = Some(self.memories.get(target)?.ledger.unstable).filter(|unstable| *unstable != 0)?;
        let inputs = self.render_now(self.index.subscriptions.get(&target.key)?, 0).inputs();
        self.memories.get_mut(target).filter(|_| inputs != unstable).map(|memory| memory.ledger.unstable = 0)
    }

    /// The override at `name` is about to go. Where another remains, no difference from the template will give that away.
    pub(super) fn note_deletion(&mut self, name: &Key) -> Option<()> {
        let rule = self.index.overrides.get(name).filter(|rule| rule.applies_later)?;
        let mut pending = Vec::new();
        for (user, subscription) in self.index.subscribers_of(&rule.feed) {
            let written = self.templates_written(subscription);
            for cluster in &subscription.intent.bound {
                let names: Vec<&Key> = self.overrides_for(&rule.feed, cluster).map(|(name, _)| name).collect();
                let rendered = self.last_render(subscription, cluster, written);
                if let Some(rendered) =
                    rendered.filter(|at| names.len() > 1 && names.contains(&name) && rule.edited_at <= *at)
                {
                    pending.push((Target::new(HubKind::Subscription, user), cluster.clone(), rendered));
                }
            }
        }
        for (target, cluster, rendered) in pending {
            self.memories.get_mut(&target)?.renders.deletions.insert(cluster, (name.clone(), rendered));
        }
        Some(())
    }

    pub(super) fn templates_written(&self, subscription: &Subscription) -> Option<Timestamp> {
        self.manifests_in(subscription).flat_map(|manifest| [manifest.edited_at, manifest.synced_at]).max().flatten()
    }

    /// `None` for a cluster with no Description yet, which gets its first render whatever we do.
    pub(super) fn last_render(
        &self,
        subscription: &Subscription,
        cluster: &Key,
        written: Option<Timestamp>,
    ) -> Option<RenderTime> {
        self.index.reports_in(subscription.owner(), cluster).map(|report| report.sent_at.max(written)).max()
    }
}
