//! The causes behind rows that wait and would wait for ever.

use crate::{
    api::{
        Reason,
        object::Key,
        status::{FeedStatus, FoldedStatus},
    },
    engine::Finding,
    fold::name_some,
    hubs::clusternet::{
        index::Index,
        kinds::CREATOR_LABEL,
        manifest::{JobFault, Manifest},
    },
};

pub fn findings(subscription: &Key, status: &FoldedStatus, index: &Index) -> Vec<Finding> {
    let mut found = Vec::new();
    for feed in &status.aggregated_statuses {
        let about = format!("Subscription {subscription}: {}", feed.id);
        for (key, manifest) in index.manifests_of(&feed.id) {
            found.extend(without_base(&about, key, manifest, feed, index));
            found.extend(manifest.job_fault.map(|fault| of_job(&about, fault)));
            if !manifest.has_creator && !clusters_with(feed, &[Reason::AwaitingStatus]).is_empty() {
                let patch =
                    format!(r#"{{"template":{{"metadata":{{"labels":{{"{CREATOR_LABEL}":"clusternet-hub"}}}}}}}}"#);
                found.push(Finding::new(
                    format!("{about} lacks the label {CREATOR_LABEL}, so no agent reports on it, even with its Recovery gate on."),
                    format!(
                        "Add it where the Manifest comes from, as `statusfold manifests` does, or: {}",
                        patch_command(key, "merge", &patch)
                    ),
                ));
            }
        }
        let stale = clusters_with(feed, &[Reason::AwaitingReport, Reason::RevisionUnconfirmed, Reason::ReportLost]);
        if !stale.is_empty() {
            found.push(Finding::new(
                format!(
                    "{about} has an old report in {}. An agent reports again only when the object changes.",
                    stale.join(", ")
                ),
                "If no rollout is under way, add an annotation to the feed, or restart those agents.",
            ));
        }
    }
    found
}

fn of_job(about: &str, fault: JobFault) -> Finding {
    match fault {
        JobFault::HasGeneratedSelector => Finding::new(
            format!("{about} has the selector that the shadow API's dry run gave it, which no member accepts."),
            "Create it again with `manualSelector: true` and a selector of your own.",
        ),
        JobFault::Expires => Finding::new(
            format!(
                "{about} has ttlSecondsAfterFinished, so each member deletes it and the agent runs it again, for ever."
            ),
            "Remove ttlSecondsAfterFinished from the Job.",
        ),
    }
}

fn clusters_with<'a>(feed: &'a FeedStatus, reasons: &[Reason]) -> Vec<&'a str> {
    feed.feed_status_details.iter().filter(|row| reasons.contains(&row.reason)).map(|row| &*row.cluster_name).collect()
}

/// When a Manifest and its Subscription are created together, Clusternet can miss the label that ties them.
fn without_base(about: &str, key: &Key, manifest: &Manifest, feed: &FeedStatus, index: &Index) -> Option<Finding> {
    let waiting = clusters_with(feed, &[Reason::AwaitingRender]);
    let sibling = index
        .subscribers_of(&manifest.id)
        .flat_map(|(_, subscription)| index.manifests_in(subscription))
        .find(|(_, other)| other.has_base);
    if manifest.has_base || (waiting.is_empty() && sibling.is_none()) {
        return None;
    }
    let effect = if waiting.is_empty() {
        String::new()
    } else {
        format!(", and {} still lack its last edit", name_some(&waiting))
    };
    Some(Finding::new(
        format!("{about}: its Manifest {key} has no Base label, so Clusternet does not render its edits{effect}."),
        format!(
            "Label it for each Base that `kubectl get bases -A -o custom-columns=UID:.metadata.uid,FEEDS:.spec.feeds[*].name` shows with this feed: \
             `kubectl -n {} label manifests.apps.clusternet.io {} UID=Base`. Then edit the feed again.",
            key.namespace, key.name
        ),
    ))
}

pub fn patch_command(manifest: &Key, patch_type: &str, patch: &str) -> String {
    let Key { namespace, name } = manifest;
    format!("kubectl -n {namespace} patch manifests.apps.clusternet.io {name} --type={patch_type} -p '{patch}'")
}
