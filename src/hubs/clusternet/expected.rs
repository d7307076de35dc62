//! What each copy should be: which overrides apply to it, and what has been predicted from them.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    chart::Chart,
    index::Index,
    manifest::Manifest,
    overrides::Override,
    render::{Prediction, Recipe},
    subscription::Subscription,
};
use crate::{
    api::{object::Key, status::ResourceId},
    report::{Digest, Sent},
};

/// A Manifest's template or a HelmChart, as far as predictions need it.
#[derive(Clone, Copy)]
pub struct Template<'a> {
    pub id: &'a ResourceId,
    uid: Digest,
    /// It has never been edited.
    pub is_first: bool,
    digest: Digest,
    storable_digest: Digest,
    /// The copy that no user's override touches.
    plain_copy: Digest,
    share: Option<i32>,
    /// By the hub's clock; `None` where the hub's write times were not kept.
    edited_at: Option<Timestamp>,
}

impl<'a> Template<'a> {
    pub fn of_manifest(manifest: &'a Manifest, template: &Sent, share: Option<i32>) -> Self {
        let share = template.replicas.and(share);
        Self {
            id: &manifest.id,
            uid: manifest.uid,
            is_first: manifest.generation <= 1,
            digest: template.digest(),
            storable_digest: template.storable_digest(manifest.generation),
            plain_copy: template.digest_with(share.or(template.replicas)),
            share,
            edited_at: manifest.edited_at,
        }
    }

    pub fn of_chart(id: &'a ResourceId, chart: &Chart) -> Self {
        let digest = chart.digest();
        Self {
            id,
            uid: chart.uid,
            is_first: false,
            digest,
            storable_digest: digest,
            plain_copy: digest,
            share: None,
            edited_at: chart.edited_at,
        }
    }
}

/// One cluster's copy of one template.
pub struct Expected<'a> {
    /// Of the template.
    uid: Digest,
    /// In the order in which they apply.
    pub overrides: Vec<(&'a Key, &'a Override)>,
    /// What a render would give now.
    pub render: Prediction,
    /// What it would give without some staged overrides. A copy that equals one of these has all that was asked for.
    pub unstaged: Vec<Prediction>,
    /// Of what was asked for: the template, the share and the ApplyNow overrides.
    pub asked: Digest,
    /// The last edit of any of those that the hub dates.
    pub asked_at: Option<Timestamp>,
    pub share: Option<i32>,
}

impl Expected<'_> {
    /// An override that is asked for, but has only the label of an earlier template. No render applies it.
    pub fn orphan(&self) -> Option<&Key> {
        let is_orphaned =
            |rule: &Override| !rule.applies_later && !rule.labelled.is_empty() && !rule.labelled.contains(&self.uid);
        self.overrides.iter().find(|(_, rule)| is_orphaned(rule)).map(|(key, _)| *key)
    }

    /// The staged override that was edited last.
    pub fn newest_staged(&self) -> Option<(&Key, &Override)> {
        self.overrides.iter().copied().filter(|(_, rule)| rule.applies_later).max_by_key(|(_, rule)| rule.edited_at)
    }
}

/// A render to predict, and where its template is.
pub struct Wanted {
    pub key: Digest,
    pub recipe: Recipe,
    pub template: TemplateAt,
}

pub enum TemplateAt {
    /// With the digest that its body must have.
    Manifest(Key, Digest),
    Chart(Key),
}

/// The sets of overrides that a copy may have been rendered with, in this order: all of them; all, as they were before
/// their last staged edits; all but the newest staged override; and only those that are not staged.
fn variants<'a>(overrides: &[(&Key, &'a Override)]) -> Vec<Vec<&'a Override>> {
    let all: Vec<&Override> = overrides.iter().map(|(_, rule)| *rule).collect();
    let newest =
        all.iter().filter(|rule| rule.applies_later).max_by_key(|rule| rule.edited_at).map(|rule| rule.version);
    let but_newest = all.iter().copied().filter(|rule| Some(rule.version) != newest).collect();
    let unstaged = all.iter().copied().filter(|rule| !rule.applies_later).collect();
    let as_before = all.iter().map(|rule| rule.previous.as_deref().unwrap_or(rule)).collect();
    let mut variants = vec![all, as_before, but_newest, unstaged];
    variants.dedup_by(|one, other| one.iter().map(|rule| rule.version).eq(other.iter().map(|rule| rule.version)));
    variants
}

impl Index {
    pub(super) fn expected<'a>(&'a self, owner: Digest, template: Template<'a>, cluster: &'a Key) -> Expected<'a> {
        let mut expected = Expected {
            uid: template.uid,
            overrides: self.overrides_for(template.id, template.uid, cluster),
            render: Prediction::Exact(template.plain_copy),
            unstaged: Vec::new(),
            asked: template.storable_digest.and_number(template.share.map_or(-1, i64::from)),
            asked_at: template.edited_at,
            share: template.share,
        };
        if expected.overrides.is_empty() {
            return expected;
        }
        for (_, rule) in expected.overrides.iter().filter(|(_, rule)| !rule.applies_later) {
            expected.asked = expected.asked.and_digest(rule.version);
            expected.asked_at = expected.asked_at.and(expected.asked_at.max(rule.edited_at));
        }
        let predict = |overrides: Vec<&Override>| {
            if overrides.is_empty() {
                return Prediction::Exact(template.plain_copy);
            }
            let key = Recipe::key(template.digest, &overrides, template.share);
            self.predictions.get(&owner).and_then(|all| all.get(&key)).cloned().unwrap_or(Prediction::Unknown)
        };
        expected.unstaged = variants(&expected.overrides).into_iter().map(predict).collect();
        expected.render = expected.unstaged.remove(0);
        expected
    }

    /// Every render that a fold of the Subscription will ask about.
    pub fn wanted_predictions(&self, subscription: &Subscription) -> Vec<Wanted> {
        let mut wanted: HashMap<Digest, Wanted> = HashMap::new();
        let intent = &subscription.intent;
        let mut want = |template: Template, cluster: &Key, at: &dyn Fn() -> TemplateAt| {
            for overrides in variants(&self.overrides_for(template.id, template.uid, cluster))
                .iter()
                .filter(|variant| !variant.is_empty())
            {
                let key = Recipe::key(template.digest, overrides, template.share);
                wanted.entry(key).or_insert_with(|| Wanted {
                    key,
                    recipe: Recipe::new(overrides, template.share),
                    template: at(),
                });
            }
        };
        for feed in intent.feeds.iter().filter(|feed| self.is_overridden(feed)) {
            let manifests = self.manifests_of(feed);
            let shares = intent.shares(feed);
            let chart = self.chart_of(feed);
            for (position, cluster) in intent.bound.iter().enumerate() {
                if let Some((key, chart)) = chart {
                    want(Template::of_chart(feed, chart), cluster, &|| TemplateAt::Chart(key.clone()));
                }
                for (key, manifest) in &manifests {
                    let Some(sent) = &manifest.template else { continue };
                    let template = Template::of_manifest(manifest, sent, shares.get(position).copied());
                    want(template, cluster, &|| TemplateAt::Manifest((*key).clone(), sent.digest()));
                }
            }
        }
        wanted.into_values().collect()
    }
}
