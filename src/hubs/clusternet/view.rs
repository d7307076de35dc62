//! A Subscription → the view to fold.

use std::{cell::OnceCell, collections::HashSet};

use kube::core::SelectorExt;

use super::{
    Index, Manifest, Subscription,
    freshness::{Checks, Wanted, schedule_is_old},
};
use crate::{
    api::{Reason, Text, object::Key, status::ResourceId},
    fold::{Content, Delivery, Feed, Fleet, Member, Slot, Tracker, View},
    report::{Digest, Kind, Outcome, Report, Resource, Sent, Verdict},
};

/// The Subscription's CRD would refuse a whole status for one longer name.
const MAX_CLUSTER_NAME: usize = 30;

impl Index {
    pub fn view<'a>(&'a self, subscription: &'a Subscription, is_strict: bool, tracker: &mut Tracker) -> View<'a> {
        let builder = Builder::new(self, subscription, is_strict, tracker);
        let feeds = subscription.intent.feeds.iter().map(|feed| builder.feed(feed, feed, tracker)).collect();
        View { fleet: self.fleet(subscription), feeds }
    }

    /// The same, with just the object of one Manifest.
    pub fn workload_view<'a>(
        &'a self,
        subscription: &'a Subscription,
        manifest: &Manifest,
        tracker: &mut Tracker,
    ) -> View<'a> {
        let builder = Builder::new(self, subscription, false, tracker);
        let feed = subscription.intent.feeds.iter().find(|feed| feed.covers(&manifest.id));
        let feeds = feed.map(|feed| builder.feed(feed, &manifest.id, tracker)).into_iter().collect();
        View { fleet: self.fleet(subscription), feeds }
    }

    fn fleet(&self, subscription: &Subscription) -> Fleet {
        let members = subscription.intent.bound.iter().map(|cluster| self.member(cluster)).collect();
        Fleet { members, lost: self.lost(subscription), ..Fleet::default() }
    }

    fn member(&self, key: &Key) -> Member {
        let cluster = self.clusters.get(key);
        let outage = match cluster {
            Some(cluster) => self.clusters.outage(cluster),
            None => Some(Verdict::unknown(Reason::ClusterMissing, "the cluster has no ManagedCluster")),
        };
        Member {
            key: Digest::of(&*key.namespace).and(&*key.name),
            name: key.name.clone(),
            label: row_name(&key.name),
            id: cluster.and_then(|cluster| cluster.id.clone()),
            outage,
        }
    }

    /// Under plain Replication the scheduler unbinds a dead cluster, which would turn an outage green.
    fn lost(&self, subscription: &Subscription) -> Vec<Text> {
        let intent = &subscription.intent;
        let dead: Vec<_> = if intent.wants_every_match { self.clusters.dead().collect() } else { Vec::new() };
        if dead.is_empty() {
            return Vec::new();
        }
        let bound: HashSet<&Key> = intent.bound.iter().collect();
        let mut lost = Vec::new();
        for (key, cluster) in dead {
            if !bound.contains(key) && intent.subscribers.iter().any(|wanted| wanted.matches(&cluster.labels)) {
                lost.push(key.name.clone());
            }
        }
        lost
    }
}

struct Builder<'a> {
    index: &'a Index,
    subscription: &'a Subscription,
    owner: Digest,
    is_strict: bool,
    old_schedule: Option<Verdict>,
    /// Changes with every edit of the Subscription or of one of its feeds. Only a failure needs it.
    inputs_digest: OnceCell<Digest>,
}

/// What one feed stands for.
struct Templates<'a> {
    all: Vec<(&'a Manifest, &'a Sent)>,
    /// Under Dividing, each bound cluster's replicas.
    shares: &'a [i32],
    /// Why no copy can be the one that was asked for.
    unscheduled: Option<Verdict>,
}

impl<'a> Builder<'a> {
    fn new(index: &'a Index, subscription: &'a Subscription, is_strict: bool, tracker: &mut Tracker) -> Self {
        let old_schedule = schedule_is_old(&subscription.intent, tracker);
        Self {
            index,
            subscription,
            owner: subscription.owner(),
            is_strict,
            old_schedule,
            inputs_digest: OnceCell::new(),
        }
    }

    /// `object` is the feed, or one of the objects that it covers.
    fn feed(&self, feed: &ResourceId, object: &ResourceId, tracker: &mut Tracker) -> Feed<'a> {
        let (templates, is_chart) = (self.templates(feed, object), Kind::of(feed) == Kind::HelmChart);
        let mut slots = Vec::with_capacity(self.subscription.intent.bound.len());
        for (member, cluster) in self.subscription.intent.bound.iter().enumerate() {
            let contents = if is_chart {
                self.releases(cluster, feed, tracker)
            } else {
                self.copies(cluster, templates.shares.get(member).copied(), object, &templates, tracker)
            };
            slots.extend(contents.into_iter().map(|content| Slot { member, content }));
        }
        Feed { id: feed.clone(), slots }
    }

    fn templates(&self, feed: &ResourceId, object: &ResourceId) -> Templates<'a> {
        let intent = &self.subscription.intent;
        let manifests = self.index.manifests_of(object).into_iter();
        let all: Vec<_> =
            manifests.filter_map(|(_, manifest)| Some((manifest, manifest.template.as_deref()?))).collect();
        let shares = intent.shares(feed);
        let unscheduled = match all[..] {
            [(_, template)] if intent.is_divided => unscheduled_replicas(template, shares),
            _ => None,
        };
        Templates { all, shares, unscheduled }
    }

    fn copies(
        &self,
        cluster: &Key,
        share: Option<i32>,
        object: &ResourceId,
        templates: &Templates<'a>,
        tracker: &mut Tracker,
    ) -> Vec<Content<'a>> {
        let (mut contents, mut sent_keys, mut unreadable) = (Vec::new(), Vec::new(), None);
        for report in self.index.reports_in(self.owner, cluster) {
            let found_before = sent_keys.len();
            for resource in report.resources.iter().filter(|resource| object.covers(&resource.sent().id)) {
                let wanted = self.wanted(resource.sent(), cluster, share, templates);
                let mut delivery = self.delivery(report, resource, wanted, tracker);
                delivery.stale = templates.unscheduled.clone().or(delivery.stale);
                contents.push(Content::Delivered(delivery));
                sent_keys.push(resource.sent().key);
            }
            // The part of a Description that cannot be read may be this object.
            if sent_keys.len() == found_before {
                unreadable = unreadable.max(report.unreadable.as_deref());
            }
        }
        let lacks_one =
            templates.all.len() > 1 && templates.all.iter().any(|(_, template)| !sent_keys.contains(&template.key));
        if let Some(unreadable) = unreadable {
            contents.push(Content::Absent(unreadable.clone()));
        } else if contents.is_empty() || lacks_one {
            contents.push(Content::Absent(Verdict::not_delivered()));
        }
        contents
    }

    fn wanted(&self, sent: &Sent, cluster: &Key, share: Option<i32>, templates: &Templates<'a>) -> Option<Wanted<'a>> {
        let (manifest, template) = match templates.all[..] {
            [only] => only,
            _ => *templates.all.iter().find(|(_, template)| template.key == sent.key)?,
        };
        Some(Wanted {
            template,
            replicas: share.or(template.replicas),
            edited_at: manifest.edited_at,
            is_overridden: self.index.overrides_for(&manifest.id, cluster).next().is_some(),
        })
    }

    /// A Helm Description's phase is that of whichever release wrote last, so each HelmRelease is read instead.
    fn releases(&self, cluster: &Key, feed: &ResourceId, tracker: &mut Tracker) -> Vec<Content<'a>> {
        let is_the_feed =
            |chart: &&Key| chart.name == feed.name && (feed.namespace.is_empty() || chart.namespace == feed.namespace);
        let mut contents = Vec::new();
        for (key, description) in self.index.descriptions.in_namespace(&self.owner, &cluster.namespace) {
            for chart in description.charts.iter().filter(is_the_feed) {
                let name = format!("{}-{}-{}", key.name, chart.namespace, chart.name);
                if let Some(release) = self.index.releases.get(&Key::new(&key.namespace, &name))
                    && release.owner == self.owner
                    && let Some(resource) = release.report.resources.first()
                {
                    contents.push(Content::Delivered(self.delivery(&release.report, resource, None, tracker)));
                } else {
                    contents
                        .push(Content::Absent(Verdict::progressing(Reason::NotDelivered, "it has no HelmRelease yet")));
                }
            }
        }
        if contents.is_empty() {
            let reports = self.index.reports_in(self.owner, cluster);
            let unreadable = reports.filter_map(|report| report.unreadable.as_deref()).max();
            contents.push(Content::Absent(unreadable.cloned().unwrap_or_else(Verdict::not_delivered)));
        }
        contents
    }

    fn delivery(
        &self,
        report: &'a Report,
        resource: &'a Resource,
        wanted: Option<Wanted>,
        tracker: &mut Tracker,
    ) -> Delivery<'a> {
        let checks = Checks { report, resource, wanted };
        let stale = checks.stale(self.is_strict, tracker).or_else(|| self.old_schedule.clone());
        let is_old_failure = match &resource.outcome {
            Outcome::Failed(failure) => checks.failure_is_old(failure, self.inputs_digest(), tracker),
            _ => false,
        };
        Delivery { report, resource, stale, is_old_failure }
    }

    fn inputs_digest(&self) -> Digest {
        let generation = self.subscription.stored.generation;
        *self.inputs_digest.get_or_init(|| self.index.templates_digest(self.subscription).and_number(generation))
    }
}

fn unscheduled_replicas(template: &Sent, shares: &[i32]) -> Option<Verdict> {
    // A ReplicationController is replicated too, but Clusternet does not divide it.
    let is_divisible = template.kind.is_replicated() && template.id.group() == "apps";
    let (asked, placed) = (template.replicas?, shares.iter().copied().map(i64::from).sum::<i64>());
    if i64::from(asked) == placed || (shares.is_empty() && !is_divisible) {
        return None;
    }
    Some(Verdict::progressing(
        Reason::ReplicasUnscheduled,
        format!("the scheduler has placed {placed} of {asked} replicas"),
    ))
}

fn row_name(name: &Text) -> Text {
    let is_plain = name.chars().any(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if is_plain && name.len() <= MAX_CLUSTER_NAME {
        return name.clone();
    }
    let head = &name[..name.floor_char_boundary(MAX_CLUSTER_NAME - 7)];
    format!("{head}-{}", &Digest::of(&**name).to_string()[..6]).into()
}
