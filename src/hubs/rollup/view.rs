//! Works, and what their owners want → the view to fold.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Intent, Work, feeds::Feeds, source::SourceTrouble};
use crate::{
    api::{Reason, Text, object::Key, rollup::Source, status::ResourceId},
    fold::{Fleet, Member, Problem, Tracker, View},
    hubs::{Application, Hub, Index, Role},
    report::{Digest, Verdict},
};

/// What to fold.
pub struct Scope<'a> {
    pub source: Source,
    pub works: Vec<&'a Work>,
    /// The clusters that must run the application; if there are none, the hub decides.
    pub listed: &'a [Text],
    /// Clusters that had works before a restart and have not answered since, and the feeds that they then had.
    pub awaited: BTreeSet<&'a Text>,
    pub remembered: Vec<&'a ResourceId>,
    /// What is wrong with the selection itself.
    pub invalid: Option<Problem>,
}

/// `None` while the source is still being listed.
pub fn view<'a>(index: &'a Index, scope: Scope<'a>, tracker: &mut Tracker) -> Option<View<'a>> {
    let trouble = SourceTrouble::of(index, scope.source)?;
    let mut by_cluster: BTreeMap<&Text, Vec<&Work>> = BTreeMap::new();
    for work in &scope.works {
        by_cluster.entry(&work.cluster).or_default().push(work);
    }
    // A half-finished resync must not shrink the denominator.
    let seen: BTreeSet<&Text> = by_cluster.keys().chain(&scope.awaited).copied().collect();
    let names: Vec<&Text> =
        if scope.listed.is_empty() { seen.iter().copied().collect() } else { scope.listed.iter().collect() };
    let works: Vec<Vec<&Work>> = names.iter().map(|name| by_cluster.remove(name).unwrap_or_default()).collect();
    let intents = intents_of(index, &scope);

    let members = names.iter().zip(&works).map(|(name, works)| Member {
        key: Digest::of(&***name),
        name: (*name).clone(),
        label: (*name).clone(),
        id: None,
        outage: trouble.outage.clone().or_else(|| outage(index, scope.source, name, !works.is_empty())),
    });
    let members: Vec<Member> = members.collect();
    let unmatched =
        seen.is_empty().then(|| Problem::new(Reason::NoMatchingWorks, "no work matches the selector or workName"));
    let wanted =
        if scope.listed.is_empty() { intents.values().map(|intent| intent.wanted_clusters).max() } else { None };
    let fleet = Fleet {
        unnamed: wanted.unwrap_or(0).saturating_sub(members.len()),
        blocker: scope.invalid.clone().or(trouble.blocker).or(unmatched),
        members,
        ..Fleet::default()
    };
    let feeds = Feeds { index, scope: &scope, names: &names, works: &works, intents: &intents }.build(tracker);
    Some(View { fleet, feeds })
}

fn intents_of<'a>(index: &Index, scope: &Scope<'a>) -> BTreeMap<&'a Application, Intent> {
    let mut by_owner: BTreeMap<&Application, Vec<&Work>> = BTreeMap::new();
    for work in &scope.works {
        if let Some(owner) = &work.owner {
            by_owner.entry(owner).or_default().push(work);
        }
    }
    let hub = index.intents(scope.source);
    by_owner.into_iter().map(|(owner, works)| (owner, hub.intent(owner, &Context { works }))).collect()
}

/// A cluster that is only named in the rollup, and unknown to the hub, is simply waited for.
pub(super) fn outage(index: &Index, source: Source, name: &Text, has_works: bool) -> Option<Verdict> {
    let kind = Hub::Works(source).kind_for(Role::Cluster)?;
    let clusters = &index.works(source).clusters;
    match clusters.get(&Key { namespace: Text::default(), name: name.clone() }) {
        Some(cluster) => clusters.outage(cluster),
        None if has_works => {
            Some(Verdict::unknown(Reason::ClusterMissing, format!("the cluster has no {}", kind.names.kind)))
        }
        None => None,
    }
}
