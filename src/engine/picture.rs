//! One folded object, with everything that a person is shown.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
    sync::Arc,
};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    application::{Application, Naming},
    hub::HubInfo,
    kinds::HubId,
    state::Engine,
    stored::Stored,
    target::Target,
};
use crate::{
    api::{
        Reason, Text,
        object::Key,
        status::{Counters, FoldedStatus, Health, READY, ResourceId, State, Version, whole_second},
    },
    fold::{AssessedFeed, Cause, Confirmation, Folded, IntendedClusters, Member, Row, worst_causes},
    report::{Digest, Verdict, Way, printable, shell_word},
};

pub struct Picture {
    pub target: Target,
    /// The object that users know it by.
    pub id: ResourceId,
    /// Its hub shows an edit only once a controller has noticed it.
    pub may_lack_an_edit: bool,
    /// Its not being Ready breaks no soak.
    pub is_only_scaling: bool,
    pub created_at: Option<Timestamp>,
    /// As the controller would store it.
    pub written: Arc<FoldedStatus>,
    /// With every row.
    pub status: FoldedStatus,
    /// One for each feed of `status`.
    pub feeds: Vec<FeedPicture>,
    pub clusters: Vec<MemberPicture>,
    pub lost: Vec<Text>,
    /// How many clusters must be Healthy; `None` if the picture is of a stored status.
    pub required: Option<usize>,
    /// The stamps on the templates, where the hub shows them.
    pub template_revisions: Vec<Text>,
    /// The second in which it was folded; `None` if it is of a stored status.
    pub taken_at: Option<Timestamp>,
    /// It was not folded here.
    pub is_stored: bool,
    /// `None` for a gate that matches nothing.
    pub hub: Option<&'static HubInfo>,
    /// The application that it is, or those that it is a gate on.
    pub applications: Vec<Application>,
    /// The works behind it. They show which application a rollup's selector has found.
    pub works: BTreeSet<Digest>,
    /// When we were not following the hub. A change that is dated then may have happened earlier.
    pub unseen: Vec<RangeInclusive<Timestamp>>,
    /// Set while it cannot be seen: the last time at which it was known to be current.
    pub old_since: Option<Timestamp>,
}

/// When something changed, as far as we can know.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Since {
    Exactly(Timestamp),
    AtLeast(Timestamp),
}

pub struct MemberPicture {
    pub name: Text,
    pub health: Health,
    pub cause: Option<Cause>,
    /// That of the hub's object for it.
    pub key: Key,
    /// Its context in the members' kubeconfig.
    pub context: Option<Text>,
    /// Why a route that the user gave has failed.
    pub unread: Option<Text>,
}

impl MemberPicture {
    fn of(member: &Member, health: Health, cause: Option<Cause>, unread: Option<Text>) -> Self {
        let context = match member.route.as_ref().map(|route| &route.way) {
            Some(Way::Context(context)) => Some(context.clone()),
            Some(Way::Proxy { .. } | Way::Socket { .. } | Way::Gateway) | None => None,
        };
        Self { name: member.name.clone(), health, cause, key: member.cluster.clone(), context, unread }
    }

    /// Set if the cluster is down, which is no fault of the application.
    pub fn outage(&self) -> Option<&Verdict> {
        let verdict = &self.cause.as_ref()?.verdict;
        matches!(verdict.reason, Reason::ClusterNotReady | Reason::HeartbeatMissed).then_some(verdict)
    }
}

/// For each member. The hub's proxy is tried unasked, so its refusal is no fault.
fn failed_reads(fleet: &IntendedClusters, feeds: &[AssessedFeed]) -> Vec<Option<Text>> {
    let mut causes = vec![None; fleet.members.len()];
    for row in feeds.iter().flat_map(|feed| &feed.rows) {
        let is_given =
            fleet.members[row.member].route.as_ref().is_some_and(|route| !matches!(route.way, Way::Proxy { .. }));
        if is_given && let Confirmation::Unreadable(cause) = &row.confirmation {
            causes[row.member] = Some(cause.clone());
        }
    }
    causes
}

#[derive(Default)]
pub struct FeedPicture {
    pub is_ignored: bool,
    /// One for each row; `None` where the source has not reported the counts.
    pub replicas: Vec<Option<Replicas>>,
    /// One list for each of the feed's versions.
    pub clusters_by_version: Vec<Vec<Text>>,
    /// The members that were read themselves, and had their copy.
    pub confirmed: Vec<Text>,
}

impl FeedPicture {
    fn of(feed: &AssessedFeed, versions: &[Version], fleet: &IntendedClusters) -> Self {
        let name_of = |row: &Row| fleet.members[row.member].name.clone();
        let mut clusters_by_version = Vec::new();
        for version in versions {
            let was_sent = |row: &&Row| {
                row.sent
                    .as_ref()
                    .is_some_and(|sent| sent.revision == version.revision && *sent.images == *version.images)
            };
            clusters_by_version.push(feed.rows.iter().filter(was_sent).map(name_of).collect());
        }
        let is_confirmed = |row: &&Row| row.confirmation.is_confirmed();
        Self {
            is_ignored: feed.is_ignored,
            replicas: feed.rows.iter().map(Replicas::of).collect(),
            clusters_by_version,
            confirmed: feed.rows.iter().filter(is_confirmed).map(name_of).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Replicas {
    pub running: i32,
    /// `None` unless some replicas are known to be of an older spec.
    pub updated: Option<i32>,
    pub desired: i32,
}

impl Replicas {
    fn of(row: &Row) -> Option<Self> {
        let running = row.observation.as_ref()?.running_replicas()?;
        let desired = row.desired?;
        let Counters { replicas, updated_replicas, .. } = row.counters;
        let is_partly_updated = 0 < updated_replicas && updated_replicas < replicas;
        let is_rolling_out = is_partly_updated && !row.verdict.is_healthy();
        let updated = is_rolling_out.then_some(updated_replicas);
        Some(Self { running, updated, desired })
    }

    pub fn plus(self, other: Self) -> Self {
        let updated = |replicas: Self| replicas.updated.unwrap_or(replicas.running);
        Self {
            running: self.running.saturating_add(other.running),
            updated: self.updated.or(other.updated).map(|_| updated(self).saturating_add(updated(other))),
            desired: self.desired.saturating_add(other.desired),
        }
    }

    /// The count that shows how far it has come, and what it counts.
    pub fn progress(self) -> (i32, &'static str) {
        match self.updated {
            Some(updated) if updated < self.running => (updated, "updated"),
            _ => (self.running, "ready"),
        }
    }
}

impl Engine {
    /// `None` if there is no such object, or its source has not been heard from yet.
    pub fn picture(&self, target: &Target, now: Timestamp) -> Option<Picture> {
        let applications: Vec<Application> = self.applications_behind(target).into_iter().cloned().collect();
        let application = applications.first();
        let created_at = match target {
            Target::Application(application) => {
                self.hubs.of(application)?.find(application, self.world(now))?.created_at
            }
            Target::Gate(_) | Target::Object(..) | Target::Rule(_) => self.stored(target)?.created_at,
        };
        let hub = application.and_then(|application| self.hubs.of(application)).map(|hub| hub.info());
        if self.needs_the_controller(target) {
            return Some(Picture { hub, applications, ..Picture::of_stored(target, self.stored(target)?) });
        }

        let Folded { status, fleet, feeds, cluster_health, required, is_only_scaling, .. } = self.fold(target, now)?;
        let aggregated_statuses: Vec<_> = feeds.iter().map(|feed| feed.in_full(&fleet)).collect();
        let mut feed_pictures = Vec::new();
        for (feed, in_full) in feeds.iter().zip(&aggregated_statuses) {
            feed_pictures.push(FeedPicture::of(feed, &in_full.feed_status_summary.versions, &fleet));
        }
        let mut causes = worst_causes(&fleet, &feeds);
        let mut unread = failed_reads(&fleet, &feeds);
        let mut clusters = Vec::new();
        for (position, member) in fleet.members.iter().enumerate() {
            let cause = causes[position].take();
            clusters.push(MemberPicture::of(member, cluster_health[position], cause, unread[position].take()));
        }
        Some(Picture {
            target: target.clone(),
            id: self.id_of(target),
            may_lack_an_edit: application.is_some_and(|application| !application.has_stored_status()),
            is_only_scaling,
            created_at,
            status: FoldedStatus { aggregated_statuses, omitted_feeds: 0, ledger: String::new(), ..status.clone() },
            written: Arc::new(status),
            feeds: feed_pictures,
            clusters,
            lost: fleet.lost,
            required: Some(required),
            template_revisions: feeds.iter().filter_map(|feed| feed.revision.clone()).collect(),
            taken_at: Some(whole_second(now)),
            is_stored: false,
            hub,
            works: self.works_of(&applications, now),
            applications,
            unseen: vec![whole_second(now)..=now],
            old_since: None,
        })
    }

    fn works_of(&self, applications: &[Application], now: Timestamp) -> BTreeSet<Digest> {
        let mut works = BTreeSet::new();
        for application in applications.iter().filter(|application| !application.has_stored_status()) {
            let Some(hub) = self.hubs.of(application) else { continue };
            let reports = hub.reports(&Target::Application(application.clone()), self.world(now));
            works.extend(reports.into_iter().map(|report| report.identity));
        }
        works
    }

    /// Only the controller is connected to an event source, unless a dump holds events.
    pub(super) fn reads(&self, hub: HubId) -> bool {
        let mut kinds = self.hubs.get(hub).into_iter().flat_map(|hub| hub.info().kinds());
        kinds.all(|kind| kind.is_from_api() || self.watch_states.of(kind).is_current())
    }
}

impl Picture {
    /// A status counts only at the object's current generation.
    pub fn of_stored(target: &Target, stored: &Stored) -> Self {
        let is_current = stored.status.observed_generation == Some(stored.generation);
        let written = if is_current { stored.status.clone() } else { Arc::default() };
        let mut clusters = BTreeMap::new();
        for feed in &written.aggregated_statuses {
            for row in &feed.feed_status_details {
                let name = row.cluster_name.clone();
                let health = row.health.unwrap_or(Health::Unknown);
                let member = clusters.entry(name.clone()).or_insert(MemberPicture {
                    key: Key::new("", &name),
                    context: None,
                    unread: None,
                    name,
                    health: Health::Healthy,
                    cause: None,
                });
                if health > member.health {
                    member.health = health;
                    member.cause = Some(Cause {
                        feed: Some(feed.id.clone()),
                        verdict: Verdict::new(health, row.reason.clone(), &row.message),
                    });
                }
            }
        }
        Self {
            target: target.clone(),
            id: target.id(),
            may_lack_an_edit: false,
            is_only_scaling: false,
            created_at: stored.created_at,
            status: FoldedStatus { ledger: String::new(), ..(*written).clone() },
            feeds: written.aggregated_statuses.iter().map(|_| FeedPicture::default()).collect(),
            written,
            clusters: clusters.into_values().collect(),
            lost: Vec::new(),
            required: None,
            template_revisions: Vec::new(),
            taken_at: None,
            is_stored: true,
            hub: None,
            applications: Vec::new(),
            works: BTreeSet::new(),
            unseen: Vec::new(),
            old_since: None,
        }
    }

    /// What a time in its status proves.
    pub fn since(&self, time: Timestamp) -> Since {
        if self.unseen.iter().any(|span| span.contains(&time)) { Since::AtLeast(time) } else { Since::Exactly(time) }
    }

    /// Old good news is no news.
    pub fn believed(&self, health: Health) -> Health {
        if self.old_since.is_some() { health.max(Health::Unknown) } else { health }
    }

    /// The hub that its clusters have joined.
    pub fn hub_of_clusters(&self) -> Option<HubId> {
        self.hub.map(HubInfo::hub_of_clusters)
    }

    /// For a stored status whose writer is gone.
    pub fn distrust(&mut self, cause: &str) {
        for ready in
            self.status.conditions.iter_mut().filter(|condition| condition.type_ == READY && condition.is_true())
        {
            ready.status = "False".to_owned();
            ready.reason = Reason::SourceUnavailable;
            ready.message = format!("{cause}; it last said: {}", ready.message);
        }
        if let Some(summary) = &mut self.status.summary {
            summary.health = summary.health.max(Some(Health::Unknown));
        }
    }

    /// As the commands take it.
    pub fn short_name(&self) -> String {
        short_name(&self.target, &self.id)
    }

    /// The object with just its name and this status.
    pub fn object(&self) -> Value {
        self.id.object_with(json!(self.status))
    }

    pub fn health(&self) -> Health {
        self.status.summary.as_ref().and_then(|summary| summary.health).unwrap_or(Health::Unknown)
    }

    pub fn state(&self) -> State {
        self.status.state().unwrap_or(State::Reconciling)
    }

    pub fn message(&self) -> &str {
        match self.status.condition(READY) {
            Some(ready) => &ready.message,
            None => "the controller has not written a status for this spec yet",
        }
    }

    /// The name, with its namespace as a flag.
    pub fn command_arguments(&self) -> String {
        match &*self.id.namespace {
            "" => shell_word(&self.short_name()),
            namespace => format!("{} -n {}", shell_word(&self.short_name()), shell_word(namespace)),
        }
    }
}

pub fn short_name(target: &Target, id: &ResourceId) -> String {
    let prefix = match target {
        _ if target.is_made_up() => String::new(),
        Target::Gate(key) if key.namespace.is_empty() => "rollup/".to_owned(),
        Target::Gate(_) => "gate/".to_owned(),
        Target::Application(application) => match application.kind.naming {
            Naming::Bare => String::new(),
            Naming::AfterShortName | Naming::Selection => format!("{}/", application.kind.short_name),
            Naming::AfterItsKind => format!("{}/", id.kind.to_lowercase()),
        },
        Target::Object(..) | Target::Rule(_) => String::new(),
    };
    printable(&format!("{prefix}{}", id.name), 320)
}
