//! When a write to a Manifest would change what runs. Any template write makes Clusternet render
//! every feed of every Subscription that uses it, with whatever overrides exist by then.

use jiff::{SignedDuration, Timestamp};

use super::{Index, Manifest, Renders, Subscription, renders::is_same};
use crate::{
    api::{Reason, object::Key},
    fold::{Problem, name_some},
    report::{Report, ShortDigest},
};

/// How long a copy may lag behind an edit of its template before that counts as a difference.
const RENDER_TAKES: SignedDuration = SignedDuration::from_secs(30);

impl Index {
    /// Why no Manifest of this Subscription may be written now.
    pub fn hold(&self, key: &Key, renders: &Renders, unstable: Option<ShortDigest>, now: Timestamp) -> Option<Problem> {
        let subscription = self.subscriptions.get(key)?;
        let current = self.render_now(subscription, 0);
        if unstable == Some(current.inputs()) {
            return Some(Problem::new(Reason::RenderUnstable, self.instability(key, subscription)));
        }
        let (manifests, written) = (
            self.manifests_in(subscription).map(|(_, manifest)| manifest).collect::<Vec<_>>(),
            self.templates_written(subscription),
        );
        let staged_in = |cluster: &Key| {
            let rendered = self.last_render(subscription, cluster, written)?;
            let mut overrides = subscription.intent.feeds.iter().flat_map(|feed| self.overrides_for(feed, cluster));
            if let Some((name, rule)) = overrides.find(|(_, rule)| rule.applies_later && rule.edited_at > rendered) {
                return Some(format!("the {} is staged (ApplyLater) for {}", override_name(name), rule.feed));
            }
            if let Some((name, _)) = renders.deletions.get(cluster).filter(|(_, then)| *then == rendered) {
                return Some(format!("the {} was deleted, but is still in effect", override_name(name)));
            }
            let has_strayed = |report: &Report, manifest: &Manifest| {
                let was_edited = manifest.edited_at > report.sent_at
                    || renders.of(report).is_some_and(|last| last.templates != current.templates);
                let is_being_rendered = was_edited
                    && manifest.edited_at.is_some_and(|edited_at| now.duration_since(edited_at) < RENDER_TAKES);
                !is_being_rendered
                    && differs(report, manifest, subscription.intent.is_divided)
                    && self.overrides_for(&manifest.id, cluster).next().is_none()
            };
            let mut reports = self.reports_in(subscription.owner(), cluster);
            let manifest =
                reports.find_map(|report| manifests.iter().find(|manifest| has_strayed(report, manifest)))?;
            Some(format!(
                "the copy of {} in {} differs from its template and no override explains it, as after one was deleted",
                manifest.id, cluster.name
            ))
        };
        let staged = subscription.intent.bound.iter().find_map(staged_in)?;
        Some(Problem::new(Reason::StagedOverride, format!("{staged}; a status write would roll that out")))
    }

    /// The ledger has no room for names, so this blames the copy with the most overrides.
    fn instability(&self, key: &Key, subscription: &Subscription) -> String {
        let intent = &subscription.intent;
        let copies = intent.feeds.iter().flat_map(|feed| intent.bound.iter().map(move |cluster| (feed, cluster)));
        let suspect = copies.rev().max_by_key(|(feed, cluster)| self.overrides_for(feed, cluster).count());
        let suspects = suspect.map(|(feed, cluster)| {
            let names: Vec<String> = self.overrides_for(feed, cluster).map(|(name, _)| name.to_string()).collect();
            format!("the overrides of {feed} ({})", name_some(&names))
        });
        format!(
            "a copy of a feed of {key} changed after a status write, with no change to templates or overrides; \
             give {} different priorities, or edit the template",
            suspects.as_deref().unwrap_or("conflicting overrides")
        )
    }
}

fn differs(report: &Report, manifest: &Manifest, is_divided: bool) -> bool {
    manifest.template.as_deref().is_some_and(|template| {
        let copy = report.resources.iter().map(|resource| resource.sent()).find(|sent| sent.key == template.key);
        copy.is_some_and(|sent| !is_same(template, sent, is_divided))
    })
}

fn override_name(name: &Key) -> String {
    format!("{} {name}", if name.namespace.is_empty() { "Globalization" } else { "Localization" })
}
