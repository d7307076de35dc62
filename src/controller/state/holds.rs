//! When a write to a Manifest would change what runs. Any template write makes Clusternet render
//! every feed of every Subscription that uses it, with whatever overrides exist by then.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::{State, Target, index::feed_group, subscription::owner_of};
use crate::{
    api::{kinds::HubKind, object::Key},
    fold::Problem,
    report::{Digest, Report, Sent},
    source::clusternet::{Manifest, Subscription},
};

/// How long a copy may lag behind an edit of its template before that counts as a difference.
const RENDER_TAKES: SignedDuration = SignedDuration::from_secs(30);

/// What each copy of a Subscription was last rendered from, as far as we saw.
#[derive(Default)]
pub struct Renders {
    /// Our writes to the Subscription's Manifests.
    writes: u64,
    /// For the copies that have not changed since our first look.
    first: Option<Render>,
    by_report: HashMap<Digest, Render>,
}

#[derive(Clone, Copy, PartialEq)]
struct Render {
    templates: Digest,
    overrides: Digest,
    writes: u64,
}

impl Render {
    fn inputs(self) -> u64 {
        self.templates.and_digest(self.overrides).short()
    }
}

impl Renders {
    fn of(&self, report: &Report) -> Option<Render> {
        self.by_report.get(&report.identity).copied().or(self.first)
    }
}

fn is_same(a: &Sent, b: &Sent, is_divided: bool) -> bool {
    a.content == b.content && (is_divided || a.replicas == b.replicas)
}

impl State {
    fn manifests_in<'a>(&'a self, subscription: &'a Subscription) -> impl Iterator<Item = &'a Manifest> {
        subscription.intent.feeds.iter().flat_map(|feed| self.index.manifests_of(feed)).map(|(_, manifest)| manifest)
    }

    fn render_now(&self, subscription: &Subscription, writes: u64) -> Render {
        // This digest can be stored, so a Secret stands in it by the time of its edit alone.
        let version = |manifest: &Manifest| match &*manifest.id.kind {
            "Secret" => Digest::default().and_number(manifest.edited_at.map_or(0, Timestamp::as_second)),
            _ => manifest.template_digest().unwrap_or_default(),
        };
        let overrides = subscription.intent.feeds.iter().flat_map(|feed| self.index.overrides.of(feed_group(feed)));
        Render {
            templates: self.manifests_in(subscription).map(version).fold(Digest::default(), Digest::and_digest),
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

    /// Why no Manifest of this Subscription may be written now.
    pub fn hold(&self, key: &Key, now: Timestamp) -> Option<Problem> {
        let (subscription, memory) =
            self.index.subscriptions.get(key).zip(self.memories.get(&Target::new(HubKind::Subscription, key)))?;
        let current = self.render_now(subscription, 0);
        if memory.ledger.unstable == current.inputs() {
            let message = format!(
                "a copy of a feed of {key} changed after a status write, with no change to templates or overrides; \
                 give conflicting overrides different priorities, or edit the template"
            );
            return Some(Problem::new("RenderUnstable", message));
        }
        let manifests: Vec<&Manifest> = self.manifests_in(subscription).collect();
        let template_written =
            manifests.iter().flat_map(|manifest| [manifest.edited_at, manifest.synced_at]).max().flatten();
        for cluster in &subscription.intent.bound {
            let reports = || {
                self.index
                    .descriptions
                    .in_namespace(owner_of(subscription), cluster)
                    .map(|(_, description)| &description.report)
            };
            // A cluster with no Description yet gets its first render whatever we do.
            let Some(rendered) = reports().map(|report| report.sent_at.max(template_written)).max() else { continue };
            let mut overrides = subscription.intent.feeds.iter().flat_map(|feed| self.overrides_for(feed, cluster));
            if let Some((name, rule)) = overrides.find(|(_, rule)| rule.applies_later && rule.edited_at > rendered) {
                let kind = if name.namespace.is_empty() { "Globalization" } else { "Localization" };
                let message = format!(
                    "the {kind} {name} is staged (ApplyLater) for {}, and a status write would roll it out",
                    rule.feed
                );
                return Some(Problem::new("StagedOverride", message));
            }
            for (report, manifest) in
                reports().flat_map(|report| manifests.iter().map(move |manifest| (report, manifest)))
            {
                let was_edited = manifest.edited_at > report.sent_at
                    || memory.renders.of(report).is_some_and(|last| last.templates != current.templates);
                let is_being_rendered = was_edited
                    && manifest.edited_at.is_some_and(|edited_at| now.duration_since(edited_at) < RENDER_TAKES);
                let copy = |template: &Sent| {
                    report.resources.iter().map(|resource| resource.sent()).find(|sent| sent.key == template.key)
                };
                let differs = manifest
                    .template
                    .as_deref()
                    .is_some_and(|t| copy(t).is_some_and(|sent| !is_same(t, sent, subscription.intent.is_divided)));
                if differs && !is_being_rendered && self.overrides_for(&manifest.id, cluster).next().is_none() {
                    let message = format!(
                        "the copy of {} in {} differs from its template and no override explains it, as after one was deleted; a status write would roll that out",
                        manifest.id, cluster.name
                    );
                    return Some(Problem::new("StagedOverride", message));
                }
            }
        }
        None
    }
}
