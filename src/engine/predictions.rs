//! Keeps the predicted renders of overridden feeds up to date.
//!
//! No template's body is kept, since it may be a Secret. A Manifest is fetched when a render must be predicted from it,
//! and only digests remain.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::Duration,
};

use serde_json::Value;

use super::{Dirty, Impact};
use crate::{
    api::object::Key,
    hubs::clusternet::{self, Prediction, Recipe, TemplateAt},
    report::{Digest, Sent},
};

const RETRY_AFTER: Duration = Duration::from_secs(3);

/// A Manifest to read, and the renders to predict from it.
pub struct Fetch {
    pub manifest: Key,
    subscription: Key,
    template: Digest,
    recipes: Vec<(Digest, Recipe)>,
}

pub struct Predicted {
    subscription: Key,
    /// `None` if the Manifest could not be read, or has changed.
    predictions: Option<Vec<(Digest, Prediction)>>,
}

impl Fetch {
    pub fn predict(self, manifest: Option<&Value>) -> Predicted {
        let is_the_one = |template: &&Value| {
            Sent::of((*template).clone(), |_| false).is_some_and(|sent| sent.digest() == self.template)
        };
        let template = manifest.map(|manifest| &manifest["template"]).filter(is_the_one);
        let predict =
            |template| self.recipes.iter().map(|(key, recipe)| (*key, recipe.of_template(template))).collect();
        Predicted { predictions: template.map(predict), subscription: self.subscription }
    }
}

/// Each by Subscription.
#[derive(Default)]
pub struct Predictions {
    stale: BTreeSet<Key>,
    fetching: HashMap<Key, usize>,
    failed: BTreeSet<Key>,
    retry_at: Option<Duration>,
}

impl Predictions {
    pub fn invalidate(&mut self, subscription: &Key) {
        self.stale.insert(subscription.clone());
    }

    pub fn is_fetching(&self, subscription: &Key) -> bool {
        self.fetching.contains_key(subscription)
    }

    pub fn is_idle(&self) -> bool {
        self.fetching.is_empty()
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.retry_at
    }

    pub fn retry(&mut self, now: Duration) {
        if self.retry_at.take_if(|due| *due <= now).is_some() {
            self.stale.append(&mut self.failed);
        }
    }

    pub fn start(&mut self, index: &mut clusternet::Index) -> Vec<Fetch> {
        let ready: Vec<Key> = self.stale.extract_if(.., |key| !self.fetching.contains_key(key)).collect();
        let mut all = Vec::new();
        for key in ready {
            let fetches = refresh(&key, index);
            if !fetches.is_empty() {
                self.fetching.insert(key, fetches.len());
            }
            all.extend(fetches);
        }
        all
    }

    pub fn finish(&mut self, done: Predicted, index: &mut clusternet::Index, now: Duration, dirty: &mut Dirty) {
        let Predicted { subscription: key, predictions } = done;
        match (predictions, index.subscriptions.get(&key)) {
            (Some(predictions), Some(subscription)) => {
                index.predictions.entry(subscription.owner()).or_default().extend(predictions)
            }
            (None, Some(_)) => {
                self.failed.insert(key.clone());
                self.retry_at.get_or_insert(now + RETRY_AFTER);
            }
            (_, None) => {}
        }
        if let Some(left) = self.fetching.get_mut(&key).filter(|left| **left > 1) {
            *left -= 1;
            return;
        }
        self.fetching.remove(&key);
        // Not `Anything`, which would ask for the predictions again.
        dirty.mark_rows(&key, Impact::Clusters(usize::MAX));
    }
}

/// Drops the predictions that are no longer wanted, and returns what must be fetched for the rest.
fn refresh(key: &Key, index: &mut clusternet::Index) -> Vec<Fetch> {
    let Some(subscription) = index.subscriptions.get(key) else { return Vec::new() };
    let (owner, wanted) = (subscription.owner(), index.wanted_predictions(subscription));
    let mut old = index.predictions.remove(&owner).unwrap_or_default();
    let (mut kept, mut fetches) = (HashMap::new(), BTreeMap::new());
    for wanted in wanted {
        match (old.remove(&wanted.key), wanted.template) {
            (Some(known), _) => drop(kept.insert(wanted.key, known)),
            (None, TemplateAt::Chart(chart)) => {
                kept.extend(index.charts.get(&chart).map(|chart| (wanted.key, wanted.recipe.of_chart(&chart.spec))));
            }
            (None, TemplateAt::Manifest(manifest, template)) => {
                let new =
                    || Fetch { manifest: manifest.clone(), subscription: key.clone(), template, recipes: Vec::new() };
                fetches.entry(manifest.clone()).or_insert_with(new).recipes.push((wanted.key, wanted.recipe));
            }
        }
    }
    if !kept.is_empty() {
        index.predictions.insert(owner, kept);
    }
    fetches.into_values().collect()
}
