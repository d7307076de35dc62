//! What a binding wants, and whether each of its works has that.

use super::{binding::Binding, template::Template};
use crate::{
    api::Reason,
    hubs::works::{Intent, Revision, Surroundings, Work},
    report::Verdict,
};

pub fn of(binding: &Binding, template: Option<&Template>, surroundings: &Surroundings) -> Intent {
    let Some(clusters) = &binding.clusters else {
        return Intent::unreadable(format!("the binding of {}", binding.resource));
    };
    let mut intent = Intent {
        clusters: Some(clusters.keys().cloned().collect()),
        resources: vec![binding.resource.clone()],
        blocker: binding.problem.clone(),
        is_scaled_to_zero: clusters.is_empty() && binding.problem.is_none() && binding.everywhere.is_none(),
        ..Intent::default()
    };
    if let Some(revision) = template.and_then(|template| template.revision.clone()) {
        intent.revisions.push((binding.resource.clone(), revision));
    }
    for work in &surroundings.works {
        if is_behind(work, binding, template, clusters.get(&work.cluster).copied().flatten()) {
            let message =
                "its Work lacks the latest template; if this lasts, look for a failed override in the binding's Events";
            intent.waiting.insert(work.cluster.clone(), Verdict::progressing(Reason::AwaitingRollout, message));
        }
    }
    if let Some(affinity) = &binding.everywhere {
        let dead = surroundings.clusters.dead().filter(|(key, cluster)| affinity.matches(&key.name, cluster));
        intent.lost = dead.map(|(key, _)| key.name.clone()).filter(|name| !clusters.contains_key(name)).collect();
    }
    intent
}

fn is_behind(work: &Work, binding: &Binding, template: Option<&Template>, share: Option<i32>) -> bool {
    let Revision::Template { uid, generation, is_overridden } = work.revision else { return false };
    let is_of_another_template = matches!((uid, binding.template_uid), (Some(sent), Some(bound)) if sent != bound);
    let is_older = match (template, generation) {
        // A template that was created again counts from 1.
        (Some(template), Some(sent)) if uid.is_some_and(|uid| uid != template.uid) => sent != template.generation,
        (Some(template), Some(sent)) => sent < template.generation,
        _ => false,
    };
    // An override applies after the share, and may change it.
    let sent_replicas = work.report.resources.first().and_then(|resource| resource.sent().replicas);
    let has_another_share =
        !is_overridden && matches!((sent_replicas, share), (Some(sent), Some(share)) if sent != share);
    is_of_another_template || is_older || has_another_share
}
