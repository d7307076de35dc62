//! The Description reconciler. It writes nothing: it takes in what Clusternet renders and the reports on that, and
//! predicts what Clusternet should render.
//!
//! No template's body is kept, since it may be a Secret. A Manifest is read when a render must be predicted from it,
//! and only digests remain.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::{
    api::{object::Key, status::ResourceId},
    engine::{Action, Change, Dirty, Impact, Plan, Read, Target},
    hubs::clusternet::{
        chart::Chart,
        description::Description,
        expected::TemplateAt,
        index::Index,
        kinds::{self, subscription_at},
        overrides::{Override, Share},
        release::Release,
        render::{Prediction, Recipe},
    },
    report::{Digest, Report, Sent},
};

const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(2);
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(3);

/// A report, with the digest of its Subscription's uid.
type Owned<'a> = (Digest, &'a Report);

pub fn put(key: &Key, new: Option<Description>, index: &mut Index, dirty: &mut Dirty) {
    let old = index.put_description(key, new);
    let new = index.descriptions.get(key);
    if !matches!((&old, new), (Some(old), Some(new)) if old.says_the_same_as(new)) {
        take_in([old.as_ref(), new].map(|version| version.map(|found| (found.owner, &found.report))), index, dirty);
    }
}

pub fn put_release(key: &Key, new: Option<Release>, index: &mut Index, dirty: &mut Dirty) {
    let old = index.put_release(key, new);
    let new = index.releases.get(key);
    if !matches!((&old, new), (Some(old), Some(new)) if old.owner == new.owner && old.report.says_the_same_as(&new.report))
    {
        take_in([old.as_ref(), new].map(|version| version.map(|found| (found.owner, &found.report))), index, dirty);
    }
}

pub fn put_override(key: &Key, new: Option<Override>, index: &mut Index, dirty: &mut Dirty) {
    let old = index.put_override(key, new.clone());
    if old != new {
        for rule in old.iter().chain(&new) {
            let labelled = rule.labelled.iter().filter_map(|uid| index.templates_by_uid.get(uid));
            for object in labelled.chain([&rule.feed]) {
                mark_subscribers_of(object, index, dirty);
            }
        }
    }
}

pub fn put_share(key: &Key, new: Option<Share>, index: &mut Index, dirty: &mut Dirty) {
    let old = index.put_share(key, new.clone());
    if let Some(share) = new.as_ref().or(old.as_ref()).filter(|_| old != new) {
        mark_subscribers_of(&share.feed, index, dirty);
    }
}

pub fn put_chart(key: &Key, new: Option<Chart>, index: &mut Index, dirty: &mut Dirty) {
    if index.put_chart(key, new.clone()) != new {
        mark_subscribers_of(&kinds::chart_id(key), index, dirty);
    }
}

pub fn mark_subscribers_of(id: &ResourceId, index: &Index, dirty: &mut Dirty) {
    for (key, _) in index.subscribers_of(id) {
        dirty.mark_application(subscription_at(key), Impact::Anything);
    }
}

fn take_in([old, new]: [Option<Owned>; 2], index: &Index, dirty: &mut Dirty) {
    if let (Some((owner, old)), Some((_, new))) = (old, new)
        && new.is_new_spec_of(old)
        && let Some((key, _)) = index.owner(owner)
    {
        dirty.replaced.push((subscription_at(key), old.clone()));
    }
    let mut owners: Vec<Digest> = old.into_iter().chain(new).map(|(owner, _)| owner).collect();
    owners.dedup();
    for (key, _) in owners.into_iter().filter_map(|owner| index.owner(owner)) {
        dirty.mark_application(subscription_at(key), Impact::ONE_CLUSTER);
    }
}

/// The Subscriptions whose predictions are not up to date.
#[derive(Default)]
pub struct Descriptions {
    phases: HashMap<Key, Phase>,
    waits: HashMap<Key, Wait>,
}

/// How long folds have waited for a Subscription's predictions.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Until(Timestamp),
    /// Another feed may have failed meanwhile, so the Subscription is folded with the predictions that there are.
    Over,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Stale,
    Reading { left: usize, is_stale: bool, has_failed: bool },
    Failed { retry_at: Timestamp },
}

pub struct Predicted {
    subscription: Key,
    /// `None` if the Manifest could not be read, or has changed.
    predictions: Option<Vec<(Digest, Prediction)>>,
}

impl Descriptions {
    /// Whether a fold should wait for the Subscription's predictions. The end of the wait marks it again.
    pub fn is_worth_waiting_for(&self, subscription: &Key) -> bool {
        self.is_predicting(subscription) && self.waits.get(subscription) != Some(&Wait::Over)
    }

    pub fn is_predicting(&self, subscription: &Key) -> bool {
        matches!(self.phases.get(subscription), Some(Phase::Stale | Phase::Reading { .. }))
    }

    pub fn invalidate(&mut self, key: &Key, index: &mut Index, dirty: &mut Dirty) {
        if let Some(Phase::Reading { is_stale, .. }) = self.phases.get_mut(key) {
            *is_stale = true;
        } else if refresh(key, index).is_empty() {
            self.phases.remove(key);
            self.waits.remove(key);
        } else {
            self.phases.insert(key.clone(), Phase::Stale);
            dirty.mark(Target::Object(kinds::DESCRIPTION_RECONCILER, key.clone()));
        }
    }

    pub fn plan(&mut self, key: &Key, index: &mut Index, now: Timestamp, dirty: &mut Dirty) -> Plan {
        let wait = self.waits.entry(key.clone()).or_insert(Wait::Until(now + LONGEST_WAIT));
        if matches!(*wait, Wait::Until(end) if end <= now) {
            *wait = Wait::Over;
            dirty.mark_application(subscription_at(key), Impact::Rows);
        }
        let wake = if let Wait::Until(end) = *wait { Some(end) } else { None };
        match self.phases.get(key) {
            None => {
                self.waits.remove(key);
                return Plan::gone();
            }
            Some(Phase::Reading { .. }) => return Plan { wake, ..Plan::idle() },
            Some(Phase::Failed { retry_at }) if now < *retry_at => {
                return Plan { wake: Some(*retry_at), ..Plan::idle() };
            }
            Some(Phase::Stale | Phase::Failed { .. }) => {}
        }
        let reads = refresh(key, index);
        if reads.is_empty() {
            self.phases.remove(key);
            self.waits.remove(key);
            dirty.mark_application(subscription_at(key), Impact::Rows);
            return Plan::gone();
        }
        self.phases.insert(key.clone(), Phase::Reading { left: reads.len(), is_stale: false, has_failed: false });
        Plan { wake, ..Plan::of(Action::Read(reads)) }
    }

    pub fn on_read(&mut self, answer: Predicted, index: &mut Index, now: Timestamp, dirty: &mut Dirty) {
        let Predicted { subscription: key, predictions } = answer;
        let Some(Phase::Reading { left, is_stale, has_failed }) = self.phases.remove(&key) else { return };
        let has_failed = has_failed || predictions.is_none();
        if let (Some(predictions), Some(subscription)) = (predictions, index.subscriptions.get(&key)) {
            index.predictions.entry(subscription.owner()).or_default().extend(predictions);
        }
        if left > 1 {
            self.phases.insert(key, Phase::Reading { left: left - 1, is_stale, has_failed });
            return;
        }
        dirty.mark_application(subscription_at(&key), Impact::Rows);
        if is_stale {
            self.invalidate(&key, index, dirty);
        } else if has_failed {
            self.phases.insert(key.clone(), Phase::Failed { retry_at: now + RETRY_AFTER });
            dirty.mark(Target::Object(kinds::DESCRIPTION_RECONCILER, key));
        } else {
            self.waits.remove(&key);
        }
    }
}

/// Drops the predictions that are no longer wanted, and returns what must be read for the rest.
fn refresh(key: &Key, index: &mut Index) -> Vec<Read> {
    let Some(subscription) = index.subscriptions.get(key) else { return Vec::new() };
    let owner = subscription.owner();
    let wanted = index.wanted_predictions(subscription);
    let mut old = index.predictions.remove(&owner).unwrap_or_default();
    let mut kept = HashMap::new();
    let mut to_read: BTreeMap<(Key, Digest), Vec<(Digest, Recipe)>> = BTreeMap::new();
    for wanted in wanted {
        match (old.remove(&wanted.key), wanted.template) {
            (Some(known), _) => {
                kept.insert(wanted.key, known);
            }
            (None, TemplateAt::Chart(chart)) => {
                kept.extend(index.charts.get(&chart).map(|chart| (wanted.key, wanted.recipe.of_chart(&chart.spec))));
            }
            (None, TemplateAt::Manifest(manifest, template)) => {
                to_read.entry((manifest, template)).or_default().push((wanted.key, wanted.recipe));
            }
        }
    }
    if !kept.is_empty() {
        index.predictions.insert(owner, kept);
    }
    to_read.into_iter().map(|((manifest, template), recipes)| read(key.clone(), &manifest, template, recipes)).collect()
}

/// `digest` is the one that the Manifest's template must have.
fn read(subscription: Key, manifest: &Key, digest: Digest, recipes: Vec<(Digest, Recipe)>) -> Read {
    Read::on_hub(kinds::MANIFESTS.names.path(&manifest.namespace), &manifest.name, move |manifest| {
        let is_the_one =
            |template: &Value| Sent::of(template.clone(), |_| false).is_some_and(|sent| sent.digest() == digest);
        let template = manifest.ok().map(|manifest| manifest["template"].clone()).filter(is_the_one);
        let predict =
            |template: Value| recipes.iter().map(|(key, recipe)| (*key, recipe.of_template(&template))).collect();
        Change::new(Predicted { subscription, predictions: template.map(predict) })
    })
}
