//! What is said of the fleet, in a terminal or on the page: each application once, in the order of the harm done, and why.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    fmt,
};

use super::outline::describe_cause;
use crate::{
    api::{
        Reason,
        status::{Health, READY, State},
    },
    engine::{MemberPicture, Picture, Target},
    fold::name_some,
};

pub const NO_HUB: &str = "this cluster is no hub: it serves none of the APIs of Clusternet, OCM, KubeFleet, Karmada or \
                          Argo CD. Choose the hub with `--context`";

/// Longer lists of clusters would push the cause out of a narrow view.
const MAX_NAMES_BYTES: usize = 48;

/// An application with its gates and rollups, or a gate whose application is not listed.
pub struct Entry<'a> {
    pub picture: &'a Picture,
    pub gates: Vec<&'a Picture>,
}

impl<'a> Entry<'a> {
    pub fn pictures(&self) -> impl Iterator<Item = &'a Picture> {
        std::iter::once(self.picture).chain(self.gates.iter().copied())
    }

    /// `None` where it would only repeat the application's.
    pub fn why_of_gate(&self, gate: &'a Picture) -> Option<Why<'a>> {
        let of_application = Why::of(self.picture).map(|why| why.to_string());
        Why::of(gate).filter(|why| Some(why.to_string()) != of_application)
    }
}

/// Worst first.
pub fn entries<'a>(pictures: impl IntoIterator<Item = &'a Picture>) -> Vec<Entry<'a>> {
    let is_gate = |picture: &&Picture| matches!(picture.target, Target::Gate(_));
    let (gates, applications): (Vec<_>, Vec<_>) = pictures.into_iter().partition(is_gate);
    let mut by_application = HashMap::new();
    let mut by_work = HashMap::new();
    for (position, picture) in applications.iter().enumerate() {
        by_application.extend(picture.applications.iter().map(|application| (application, position)));
        by_work.extend(picture.works.iter().map(|work| (work, position)));
    }
    let mut entries: Vec<Entry> = applications.iter().map(|picture| Entry { picture, gates: Vec::new() }).collect();
    for gate in gates {
        let mut owners: BTreeSet<&usize> = gate.applications.iter().filter_map(|its| by_application.get(its)).collect();
        // A rollup names no application, so it is matched by its works. One work with no owner gives it a row of its own.
        if owners.is_empty() && gate.works.iter().all(|work| by_work.contains_key(work)) {
            owners = gate.works.iter().filter_map(|work| by_work.get(work)).collect();
        }
        if owners.is_empty() {
            entries.push(Entry { picture: gate, gates: Vec::new() });
        }
        for position in owners {
            entries[*position].gates.push(gate);
        }
    }
    entries.sort_by_cached_key(|entry| {
        // A gate on several applications may be failing for another's sake.
        let is_its_own = |gate: &&Picture| gate.applications.len() <= 1 && gate.works.is_subset(&entry.picture.works);
        let of_gates = entry.gates.iter().copied().filter(is_its_own).map(|gate| Harm::of(gate).min(Harm::Failing));
        let harm = of_gates.fold(Harm::of(entry.picture), Harm::max);
        let id = &entry.picture.id;
        (Reverse((harm, harmed_share(entry.picture))), id.namespace.clone(), entry.picture.short_name())
    });
    entries
}

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    None,
    Suspended,
    /// Nothing is wrong but clusters that are down, and each of those is a finding of its own.
    ClusterDown,
    Progressing,
    Unverified,
    Failing,
    ServesNowhere,
}

impl Harm {
    fn of(picture: &Picture) -> Self {
        if serves_nowhere(picture) {
            return Self::ServesNowhere;
        }
        let own = own_faults(picture).map(|member| member.health).max();
        let has_dead = !picture.lost.is_empty() || picture.clusters.iter().any(|member| member.outage().is_some());
        let health = match own {
            Some(health) => picture.believed(health),
            None if has_dead => picture.believed(Health::Healthy),
            None => Standing::of(picture).health,
        };
        match health {
            _ if picture.state() == State::Stalled => Self::Failing,
            Health::Degraded => Self::Failing,
            Health::Unknown => Self::Unverified,
            Health::Progressing => Self::Progressing,
            Health::Suspended | Health::Healthy if has_dead => Self::ClusterDown,
            Health::Suspended => Self::Suspended,
            Health::Healthy => Self::None,
        }
    }
}

/// The clusters that are up, but in which the application is not Healthy.
fn own_faults(picture: &Picture) -> impl Iterator<Item = &MemberPicture> {
    picture.clusters.iter().filter(|member| member.health != Health::Healthy && member.outage().is_none())
}

/// In thousandths of its clusters, and then in clusters.
fn harmed_share(picture: &Picture) -> (usize, usize) {
    let harmed = own_faults(picture).count();
    (harmed * 1000 / picture.clusters.len().max(1), harmed)
}

fn serves_nowhere(picture: &Picture) -> bool {
    if picture.clusters.is_empty() {
        let is_unplaced = picture.status.condition(READY).is_some_and(|ready| ready.reason == Reason::NotScheduled);
        return is_unplaced || !picture.lost.is_empty();
    }
    let mut running_by_feed = Vec::new();
    for feed in picture.feeds.iter().filter(|feed| !feed.is_ignored) {
        let counts = feed.replicas.iter().flatten().filter(|replicas| replicas.desired > 0);
        running_by_feed.extend(counts.map(|replicas| replicas.running).max());
    }
    let is_out = |member: &MemberPicture| {
        let reason = member.cause.as_ref().map(|cause| &cause.verdict.reason);
        member.health == Health::Degraded
            || member.outage().is_some()
            || matches!(reason, Some(Reason::NoReplicasAvailable | Reason::NotScheduled))
    };
    match running_by_feed.into_iter().min() {
        // Progressing counts too: a fold that never saw replicas run cannot tell an outage from a first rollout.
        Some(0) => picture.clusters.iter().all(|member| member.health > Health::Suspended),
        // A release that fails everywhere is no outage while the pods from before still serve.
        Some(_) => false,
        None => picture.clusters.iter().all(is_out),
    }
}

/// The one word for an object, and the health that colours it. The two always agree.
pub struct Standing {
    pub health: Health,
    pub word: &'static str,
    /// What the word leaves out.
    pub aside: Option<String>,
}

impl Standing {
    pub fn of(picture: &Picture) -> Self {
        let plain = |health: Health| Self { health, word: health.as_str(), aside: None };
        let last = match (picture.state(), picture.health()) {
            (State::Ready, Health::Healthy) => Self { word: "Ready", ..plain(Health::Healthy) },
            (State::Ready, health) => Self { aside: Some("enough clusters for Ready".into()), ..plain(health) },
            (State::Reconciling, Health::Healthy) => plain(Health::Progressing),
            (State::Reconciling, health) => plain(health),
            (State::Stalled, _) => Self { word: "Stalled", ..plain(Health::Degraded) },
        };
        match picture.old_since {
            Some(_) => Self { health: Health::Unknown, word: "Old", aside: Some(format!("was {}", last.word)) },
            None => last,
        }
    }
}

/// The cause that leads. An application's own fault comes before any cluster that is down.
pub struct Why<'a> {
    pub reason: Reason,
    /// With the clusters that it is about.
    pub text: String,
    /// The first of those; `None` for a cause in the object as a whole.
    pub member: Option<&'a MemberPicture>,
    /// Nothing is wrong but clusters that are down.
    pub is_only_outage: bool,
}

impl<'a> Why<'a> {
    /// `None` if all is well.
    pub fn of(picture: &'a Picture) -> Option<Self> {
        let own = Self::of_worst(own_faults(picture).collect());
        let is_failing = own.as_ref().and_then(|own| own.member).is_some_and(|it| it.health == Health::Degraded);
        let reason = picture.status.condition(READY).map(|ready| &ready.reason);
        let is_about_rows = reason.is_some_and(Reason::is_a_health);
        if !is_failing && !is_about_rows {
            return Some(Self::of_whole(picture));
        }
        if own.is_some() {
            return own;
        }
        let dead = picture.clusters.iter().filter(|member| member.outage().is_some()).collect();
        if let Some(outage) = Self::of_worst(dead) {
            return Some(Self { is_only_outage: true, ..outage });
        }
        if picture.state() == State::Ready && picture.health() == Health::Healthy {
            return None;
        }
        Some(Self { reason: Reason::None, is_only_outage: !picture.lost.is_empty(), ..Self::of_whole(picture) })
    }

    fn of_worst(members: Vec<&'a MemberPicture>) -> Option<Self> {
        let first = *members.iter().min_by_key(|member| Reverse(member.health))?;
        let cause = first.cause.as_ref()?;
        let alike = members.iter().filter(|member| member.cause.as_ref() == Some(cause));
        let names: Vec<&str> = alike.map(|member| &*member.name).collect();
        let mut place = name_some(&names);
        if place.len() > MAX_NAMES_BYTES && names.len() > 1 {
            place = format!("{} clusters", names.len());
        }
        let mut text = format!("{place}: {}", describe_cause(cause));
        let has_its_reason = |member: &&&MemberPicture| {
            member.cause.as_ref().is_some_and(|its| its.verdict.reason == cause.verdict.reason)
        };
        let with_its_reason = members.iter().filter(has_its_reason).count();
        // A message can name what differs in each cluster, such as its Application.
        if with_its_reason > names.len() {
            text += &format!("; {} more with this reason", with_its_reason - names.len());
        }
        if members.len() > with_its_reason {
            text += &format!("; {} more with another cause", members.len() - with_its_reason);
        }
        Some(Self { reason: cause.verdict.reason.clone(), text, member: Some(first), is_only_outage: false })
    }

    fn of_whole(picture: &Picture) -> Self {
        let reason = picture.status.condition(READY).map(|ready| ready.reason.clone()).unwrap_or_default();
        // The count has a column of its own.
        let count = picture.status.summary.as_ref().map(|summary| format!("{} clusters healthy; ", summary.ready));
        let text = picture.message().strip_prefix(&count.unwrap_or_default()).unwrap_or(picture.message());
        Self { reason, text: text.to_owned(), member: None, is_only_outage: false }
    }
}

impl fmt::Display for Why<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.reason, self.member) {
            (Reason::None, _) => f.write_str(&self.text),
            (reason, Some(_)) => write!(f, "{reason} in {}", self.text),
            (reason, None) => write!(f, "{reason}: {}", self.text),
        }
    }
}
