//! When a write to a Manifest would change what runs. Any template write makes Clusternet render every feed of every
//! Subscription that uses it, with whatever overrides exist by then. So each copy must equal its predicted render.

use super::{expected::Expected, freshness::Rendered, overrides::describe, render::Prediction};
use crate::{
    api::{Reason, object::Key, status::ResourceId},
    fold::{Problem, name_some},
    report::Digest,
};

/// Why a render may change this copy.
pub fn hold(
    expected: &Expected,
    copy: Digest,
    rendered: Rendered,
    feed: &ResourceId,
    cluster: &Key,
) -> Option<Problem> {
    let unpredictable = |cause: &dyn std::fmt::Display| {
        Problem::new(
            Reason::RenderUnpredictable,
            format!("the render of {feed} for {} cannot be predicted: {cause}", cluster.name),
        )
    };
    Some(match &expected.render {
        Prediction::Exact(_) | Prediction::Approximate(_) if expected.render.allows(copy) => return None,
        Prediction::OneOf(_) => {
            let names: Vec<String> = expected.overrides.iter().map(|(key, _)| key.to_string()).collect();
            let message = format!(
                "the overrides of {feed} ({}) conflict, and their order is chance; give them different priorities",
                name_some(&names)
            );
            Problem::new(Reason::RenderUnstable, message)
        }
        Prediction::Fails(error) => unpredictable(error),
        Prediction::Unknown => unpredictable(&"its Manifest could not be read"),
        _ if rendered == Rendered::NotYet => not_rendered(feed, cluster),
        Prediction::Approximate(_) => unpredictable(
            &"an override patches a document inside a string, and Clusternet lays that out in its own way",
        ),
        Prediction::Exact(_) => {
            let cause = match expected.newest_staged() {
                Some((key, _)) => {
                    format!("the {} is staged (ApplyLater) for {feed}, or another was deleted", describe(key))
                }
                None => format!("the copy of {feed} in {} still has an override that was deleted", cluster.name),
            };
            Problem::new(Reason::StagedOverride, format!("{cause}; a status write would roll that out"))
        }
    })
}

pub fn not_rendered(feed: &ResourceId, cluster: &Key) -> Problem {
    Problem::new(Reason::AwaitingRender, format!("Clusternet has yet to send {} the current {feed}", cluster.name))
}

pub fn two_shares(feed: &ResourceId, cluster: &Key) -> Problem {
    let message = format!(
        "{} has two Localizations for its share of {feed}, and each render takes either; delete the one with the old count",
        cluster.name
    );
    Problem::new(Reason::RenderUnstable, message)
}
