//! The Subscription reconciler: follows the user's spec and the scheduler's answer, and builds the view to fold.

use std::collections::HashSet;

use super::{State, Target, digest_of, index::feed_group};
use crate::{
    api::{Text, kinds::HubKind, object::Key, status::ResourceId},
    fold::{Content, Copy, Feed, IGNORE_HEALTH, MIN_HEALTHY, Member, Policy, Schedule, Slot, View, Wanted},
    report::{Digest, Kind, Report, Sent, Verdict},
    source::clusternet::{Intent, Manifest, Override, Subscription},
};

use kube::core::SelectorExt;

/// The Subscription's CRD would refuse a whole status for one longer name.
const MAX_CLUSTER_NAME: usize = 30;

impl State {
    pub(super) fn set_subscription(&mut self, key: &Key, mut new: Option<Subscription>) {
        let target = Target::new(HubKind::Subscription, key);
        let old = self.index.subscriptions.remove(key);
        let needs_look =
            self.remember(&target, old.as_ref().map(|old| &old.stored), new.as_mut().map(|new| &mut new.stored));
        let is_same = old
            .as_ref()
            .zip(new.as_ref())
            .is_some_and(|(old, new)| old.intent == new.intent && old.stored.uid == new.stored.uid);
        if let Some(old) = old.filter(|_| !is_same) {
            groups_of(&old).for_each(|group| self.index.subscribers.unlink(group, key));
            // A Manifest that has lost its last Subscription must lose our status too.
            let manifests = old.intent.feeds.iter().flat_map(|feed| self.index.manifests_of(feed));
            self.changed.extend(manifests.map(|(key, _)| Target::new(HubKind::Manifest, key)));
            let is_edited =
                new.as_ref().is_some_and(|new| new.stored.uid == old.stored.uid && new.intent.spec != old.intent.spec);
            if let Some((schedule, memory)) =
                schedule_of(&old.intent).filter(|_| is_edited).zip(self.memories.get_mut(&target))
            {
                memory.ledger.note_replaced_schedule(schedule);
            }
        }
        if let Some(new) = new {
            groups_of(&new).filter(|_| !is_same).for_each(|group| self.index.subscribers.link(group, key));
            self.index.subscriptions.insert(key.clone(), new);
        }
        if needs_look || !is_same {
            self.changed.insert(target);
        }
    }

    /// With `only`, the view has just the feed and the object of that Manifest.
    pub(super) fn subscription_view<'a>(&'a self, key: &Key, only: Option<&'a Manifest>) -> Option<View<'a>> {
        let subscription = self.index.subscriptions.get(key)?;
        let (intent, memory) = (&subscription.intent, self.memories.get(&Target::new(HubKind::Subscription, key))?);
        let feeds = match only {
            None => intent.feeds.iter().map(|feed| self.feed(subscription, feed, feed)).collect(),
            Some(manifest) => {
                vec![self.feed(subscription, intent.feeds.iter().find(|feed| feed.covers(&manifest.id))?, &manifest.id)]
            }
        };
        Some(View {
            generation: subscription.stored.generation,
            edition: self.templates_digest(subscription).and_number(subscription.stored.generation),
            policy: Policy::parse(intent.annotations[MIN_HEALTHY].as_str(), intent.annotations[IGNORE_HEALTH].as_str()),
            schedule: schedule_of(intent),
            members: intent.bound.iter().map(|cluster| self.member(cluster)).collect(),
            lost: self.lost(intent),
            feeds,
            workload_sync: only.is_none().then(|| self.workload_sync(intent, &memory.status)).flatten(),
            room: memory.room(&subscription.stored),
            ..View::default()
        })
    }

    fn member(&self, key: &Key) -> Member {
        let cluster = self.index.cluster(HubKind::ClusternetCluster, key);
        let outage = match cluster {
            Some(cluster) => self.outage(HubKind::ClusternetCluster, cluster),
            None => Some(Verdict::unknown("ClusterMissing", "the cluster has no ManagedCluster")),
        };
        Member {
            key: digest_of(key),
            name: key.name.clone(),
            label: row_name(&key.name),
            id: cluster.and_then(|cluster| cluster.id.clone()),
            outage,
        }
    }

    /// Under plain Replication the scheduler unbinds a dead cluster, which would turn an outage green.
    fn lost(&self, intent: &Intent) -> Vec<Text> {
        let kind = HubKind::ClusternetCluster;
        let was_alive = self
            .index
            .clusters_of(kind)
            .filter(|(_, cluster)| intent.wants_every_match && cluster.heartbeat.is_some() && !cluster.is_leaving);
        let dead: Vec<_> = was_alive
            .filter(|(key, cluster)| self.outage(kind, cluster).is_some() || self.returned.contains_key(*key))
            .collect();
        let bound: HashSet<&Key> = intent.bound.iter().filter(|_| !dead.is_empty()).collect();
        let lost = dead.into_iter().filter(|(key, cluster)| {
            !bound.contains(key) && intent.subscribers.iter().any(|wanted| wanted.matches(&cluster.labels))
        });
        lost.map(|(key, _)| key.name.clone()).collect()
    }

    /// `object` is the feed, or one of the objects that it covers.
    fn feed<'a>(&'a self, subscription: &'a Subscription, feed: &ResourceId, object: &ResourceId) -> Feed<'a> {
        let (intent, owner) = (&subscription.intent, subscription.owner());
        let manifests = self.index.manifests_of(object);
        let templates: Vec<(&Manifest, &Sent)> =
            manifests.iter().filter_map(|(_, manifest)| Some((*manifest, manifest.template.as_deref()?))).collect();
        let shares = if intent.is_divided { intent.shares(feed) } else { &[] };
        let mut slots = Vec::with_capacity(intent.bound.len());
        for (member, cluster) in intent.bound.iter().enumerate() {
            let wanted = |sent: &Sent| {
                let (manifest, template) =
                    templates.iter().find(|(_, template)| templates.len() == 1 || template.key == sent.key)?;
                let is_overridden = self.overrides_for(&manifest.id, cluster).next().is_some();
                Some(Wanted {
                    template,
                    replicas: shares.get(member).copied().or(template.replicas),
                    edited_at: manifest.edited_at,
                    is_overridden,
                })
            };
            let mut contents = match Kind::of(feed) {
                Kind::HelmChart => self.releases(owner, cluster, feed),
                _ => self.copies(owner, cluster, object, &wanted),
            };
            let is_sent = |template: &Sent| {
                contents
                    .iter()
                    .any(|content| matches!(content, Content::Copy(copy) if copy.resource.sent().key == template.key))
            };
            if contents.is_empty() || (templates.len() > 1 && !templates.iter().all(|(_, template)| is_sent(template)))
            {
                contents
                    .push(Content::Absent(self.flaw(owner, cluster, object).unwrap_or_else(Verdict::not_delivered)));
            } else if Kind::of(feed) != Kind::HelmChart {
                contents.extend(self.flaw(owner, cluster, object).map(Content::Absent));
            }
            slots.extend(contents.into_iter().map(|content| Slot { member, content }));
        }
        // A ReplicationController is replicated too, but Clusternet does not divide it.
        let is_divisible = |template: &Sent| template.kind.is_replicated() && template.id.group() == "apps";
        let divided = templates
            .iter()
            .filter(|(_, template)| intent.is_divided && (is_divisible(template) || !shares.is_empty()));
        let (asked, placed) = (
            divided.filter_map(|(_, template)| template.replicas).max(),
            shares.iter().map(|share| i64::from(*share)).sum::<i64>(),
        );
        let unsettled = asked.filter(|asked| i64::from(*asked) != placed && templates.len() == 1);
        let unsettled = unsettled.map(|asked| {
            Verdict::progressing(
                "ReplicasUnscheduled",
                format!("the scheduler has placed {placed} of {asked} replicas"),
            )
        });
        Feed { id: feed.clone(), slots, unsettled }
    }

    fn copies<'a>(
        &'a self,
        owner: Digest,
        cluster: &Key,
        object: &ResourceId,
        wanted: &dyn Fn(&Sent) -> Option<Wanted<'a>>,
    ) -> Vec<Content<'a>> {
        let reports = self.index.reports_in(owner, cluster);
        let resources = reports.flat_map(|report| report.resources.iter().map(move |resource| (report, resource)));
        let covered = resources.filter(|(_, resource)| object.covers(&resource.sent().id));
        covered
            .map(|(report, resource)| {
                Content::Copy(Copy { wanted: wanted(resource.sent()), ..Copy::new(report, resource) })
            })
            .collect()
    }

    /// A Helm Description's phase is that of whichever release wrote last, so each HelmRelease is read instead.
    fn releases(&self, owner: Digest, cluster: &Key, chart: &ResourceId) -> Vec<Content<'_>> {
        let mut contents = Vec::new();
        for (key, description) in self.index.descriptions.in_namespace(owner, cluster) {
            for sent in description.charts.iter().filter(|sent| {
                sent.name == chart.name && (chart.namespace.is_empty() || sent.namespace == chart.namespace)
            }) {
                let release = self
                    .index
                    .releases
                    .get(&Key::new(&key.namespace, &format!("{}-{}-{}", key.name, sent.namespace, sent.name)));
                let copy = release
                    .filter(|release| release.owner == owner)
                    .and_then(|release| Some(Copy::new(&release.report, release.report.resources.first()?)));
                contents.push(copy.map_or_else(
                    || Content::Absent(Verdict::progressing("NotDelivered", "it has no HelmRelease yet")),
                    Content::Copy,
                ));
            }
        }
        contents
    }

    /// What is wrong with a Description whose unreadable part may be this object.
    fn flaw(&self, owner: Digest, cluster: &Key, object: &ResourceId) -> Option<Verdict> {
        let reports = self.index.reports_in(owner, cluster);
        let lacks_it = |report: &Report| !report.resources.iter().any(|resource| object.covers(&resource.sent().id));
        reports.filter_map(|report| report.flaw.as_deref().filter(|_| lacks_it(report))).max().cloned()
    }

    /// The users' overrides that a render of this object for this cluster applies.
    pub(super) fn overrides_for<'a>(
        &'a self,
        object: &'a ResourceId,
        cluster: &'a Key,
    ) -> impl Iterator<Item = (&'a Key, &'a Override)> {
        let labels = || self.index.cluster(HubKind::ClusternetCluster, cluster).map(|cluster| &cluster.labels);
        let is_selected = move |rule: &Override| {
            rule.affinity.as_ref().is_none_or(|affinity| labels().is_none_or(|labels| affinity.matches(labels)))
        };
        let global = self
            .index
            .overrides
            .in_namespace(feed_group(object), &Key { namespace: Text::default(), name: Text::default() });
        let local = self.index.overrides.in_namespace(feed_group(object), cluster);
        global
            .filter(move |(_, rule)| is_selected(rule))
            .chain(local)
            .filter(|(_, rule)| rule.feed.covers(object) || object.covers(&rule.feed))
    }
}

fn groups_of(subscription: &Subscription) -> impl Iterator<Item = Digest> {
    subscription.intent.feeds.iter().map(feed_group).chain([subscription.owner()])
}

fn schedule_of(intent: &Intent) -> Option<Schedule> {
    Some(Schedule {
        spec: intent.spec,
        spec_hash: intent.spec_hash?,
        edited_at: intent.edited_at,
        is_dated_behind: intent.is_schedule_older,
    })
}

fn row_name(name: &Text) -> Text {
    let is_plain = name.chars().any(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if is_plain && name.len() <= MAX_CLUSTER_NAME {
        return name.clone();
    }
    let head = &name[..name.floor_char_boundary(MAX_CLUSTER_NAME - 7)];
    format!("{head}-{}", &Digest::of(&**name).to_string()[..6]).into()
}
