//! Predicts a render: a template and its overrides → the digest of the copy that a cluster would be sent.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::{
    chart, json_patch,
    overrides::Override,
    patch::{MAX_HANDLED_NODES, Patch, PatchError},
};
use crate::report::{Digest, Sent};

/// Clusternet's own Localization for a share has this priority, which is the highest.
const PRIORITY_OF_A_SHARE: i64 = 1000;
const MAX_ORDERS_TRIED: usize = 16;

/// By the key of their recipe.
pub type Predictions = HashMap<Digest, Prediction>;

#[derive(Clone, Debug, PartialEq)]
pub enum Prediction {
    Exact(Digest),
    /// A document is written into a string, which Clusternet may lay out differently.
    Approximate(Digest),
    /// Overrides are tied, and their order matters.
    OneOf(Arc<[Digest]>),
    Fails(PatchError),
    /// The template's body has not been read.
    Unknown,
}

impl Prediction {
    pub fn allows(&self, copy: Digest) -> bool {
        match self {
            Self::Exact(digest) | Self::Approximate(digest) => *digest == copy,
            Self::OneOf(digests) => digests.contains(&copy),
            Self::Fails(_) | Self::Unknown => false,
        }
    }
}

/// What is done to one template for one cluster.
#[derive(Clone)]
pub struct Recipe {
    /// In order. Each step is a set of overrides whose order among themselves is chance.
    steps: Vec<Vec<Arc<[Patch]>>>,
}

impl Recipe {
    /// Equal for recipes that give the same copy. `overrides` are in order.
    pub fn key(template: Digest, overrides: &[&Override], share: Option<i32>) -> Digest {
        let start = template.and_number(share.map_or(-1, i64::from));
        overrides.iter().fold(start, |key, rule| key.and_digest(rule.version))
    }

    pub fn new(overrides: &[&Override], share: Option<i32>) -> Self {
        // With a share, a user's Localization of the same priority may come before or after it.
        let is_beside_share =
            |rule: &Override| share.is_some() && rule.rank.is_local && rule.rank.priority >= PRIORITY_OF_A_SHARE;
        let (last, first): (Vec<&Override>, Vec<&Override>) = overrides.iter().partition(|rule| is_beside_share(rule));
        let patches = |tied: &[&Override]| tied.iter().map(|rule| rule.patches.clone()).collect::<Vec<_>>();
        let mut steps: Vec<_> = first.chunk_by(|a, b| a.rank == b.rank).map(patches).collect();
        if let Some(share) = share {
            steps.push([patches(&last), vec![[Patch::of_share(share)].into()]].concat());
        }
        Self { steps }
    }

    pub fn of_template(&self, template: &Value) -> Prediction {
        self.predict(|patches, budget| {
            let mut copy = template.clone();
            for patch in patches.iter().filter(|patch| !patch.override_chart) {
                patch.apply(&mut copy, budget)?;
            }
            Ok(Sent::of(copy, |_| false).ok_or(PatchError::Malformed)?.digest())
        })
    }

    /// `spec` is the HelmChart's.
    pub fn of_chart(&self, spec: &Value) -> Prediction {
        self.predict(|patches, budget| {
            let mut values = Value::Null;
            let mut changes = Value::Null;
            for patch in patches {
                // After the first, only a patch of the type Helm goes to the chart's own fields.
                let is_for_chart = patch.override_chart && (changes.is_null() || patch.is_helm());
                patch.apply(if is_for_chart { &mut changes } else { &mut values }, budget)?;
            }
            let mut spec = spec.clone();
            if let Some(fields) = changes.get_mut("spec").and_then(Value::as_object_mut) {
                fields.retain(|name, _| name != "chart" && name != "targetNamespace");
                json_patch::merge(&mut spec, &changes["spec"]);
            }
            if let Some(values) = values.as_object_mut() {
                values.remove("status");
            }
            Ok(chart::release_digest(&spec, &values))
        })
    }

    /// Tries each tied override in the last place, forwards and backwards.
    fn predict(&self, render: impl Fn(&[&Patch], &mut usize) -> Result<Digest, PatchError>) -> Prediction {
        let longest = self.steps.iter().map(Vec::len).max().unwrap_or(1);
        let orders = if longest == 1 { 1 } else { (2 * longest).min(MAX_ORDERS_TRIED) };
        let mut digests = Vec::new();
        let mut budget = MAX_HANDLED_NODES;
        for order in 0..orders {
            let mut patches = Vec::new();
            for step in &self.steps {
                let mut tied: Vec<_> = step.iter().collect();
                tied.rotate_left(order / 2 % step.len());
                if order % 2 == 1 {
                    tied.reverse();
                }
                patches.extend(tied.into_iter().flat_map(|patches| patches.iter()));
            }
            match render(&patches, &mut budget) {
                Ok(digest) if digests.contains(&digest) => {}
                Ok(digest) => digests.push(digest),
                Err(error) => return Prediction::Fails(error),
            }
        }
        let serialises = self.steps.iter().flatten().flat_map(|patches| patches.iter()).any(Patch::serialises);
        match digests[..] {
            [only] if serialises => Prediction::Approximate(only),
            [only] => Prediction::Exact(only),
            _ => Prediction::OneOf(digests.into()),
        }
    }
}
