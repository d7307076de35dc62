//! Tries the route to each member, and says which step refuses.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use jiff::Timestamp;

use crate::{
    api::Text,
    cli::output,
    engine::{Answer, Finding},
    fold::name_some,
    report::Way,
    runtime::session::Session,
};

pub async fn findings(session: &Session, has_kubeconfig: bool) -> Vec<Finding> {
    let now = Timestamp::now();
    let trials = session.engine.trial_reads(now).into_iter().map(|(route, read)| async move {
        let (change, _) = session.reader.run(read).await?;
        let answer: Answer = change.take().ok()?;
        Some((route, answer.result.err()?))
    });
    let mut by_fix: BTreeMap<&str, (Text, Vec<Text>)> = BTreeMap::new();
    let mut has_closed_proxy = false;
    for (route, failure) in join_all(trials).await.into_iter().flatten() {
        // The hub's proxy is tried unasked, so it is no finding that the right to use it was never granted.
        if matches!(route.way, Way::Proxy { .. }) && !failure.is_silence && !failure.cause.contains("forbidden") {
            has_closed_proxy = true;
            continue;
        }
        let (_, clusters) =
            by_fix.entry(fix(&failure.cause, failure.is_silence)).or_insert((failure.cause, Vec::new()));
        clusters.push(route.cluster.clone());
    }
    if has_closed_proxy {
        output::note("members are not read, so no row has a pod's cause; deploy/members opens the hub's proxy");
    }
    let mut found = Vec::new();
    for (fix, (cause, clusters)) in by_fix {
        found.push(Finding::new(format!("{} cannot be read: {cause}.", name_some(&clusters)), fix));
    }
    let unrouted = session.engine.unrouted_members(now);
    if unrouted.iter().any(|member| member.needs_probe) {
        output::note(
            "this hub does not show a dead cluster, which stays Healthy; with --member-kubeconfig each is asked",
        );
    }
    let unrouted = Vec::from_iter(BTreeSet::from_iter(unrouted.into_iter().map(|member| member.name)));
    if has_kubeconfig && !unrouted.is_empty() {
        let problem = format!("The members' kubeconfig has no context for {}.", name_some(&unrouted));
        found.push(Finding::new(
            problem,
            "Name each context as the hub names its cluster: `kubectl config rename-context OLD NEW`.",
        ));
    }
    found
}

/// Only the words of a proxy's answer show whether the hub or the member has refused.
fn fix(cause: &str, is_silence: bool) -> &'static str {
    if cause.contains("impersonat") || cause.contains("/proxy") {
        "The hub refuses. Apply this hub's file of deploy/members there."
    } else if cause.contains("forbidden") {
        "The member refuses. Apply deploy/members/reader.yaml there, and bind its role to this user."
    } else if is_silence || cause.contains("disconnected") {
        "The member or its agent does not answer. Check its address and that it is up."
    } else {
        "Check the credential that was given for it."
    }
}
