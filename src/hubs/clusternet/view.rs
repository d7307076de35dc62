//! A Subscription → the view to fold.

use std::cell::OnceCell;

use jiff::Timestamp;

use super::{
    expected::{Expected, Template},
    freshness::{Checks, Rendered, schedule_is_old},
    holds,
    index::Index,
    manifest::Manifest,
    overrides::describe,
    render::Prediction,
    subscription::Subscription,
};
use crate::{
    api::{Reason, object::Key, status::ResourceId},
    engine::counter,
    fold::{Content, Delivery, Feed, GRACE, Problem, Proof, Slot, Tracker, View},
    health,
    report::{Digest, Evidence, Kind, Outcome, Resource, Sent, Verdict},
};

impl Index {
    pub fn view<'a>(&'a self, subscription: &'a Subscription, tracker: &mut Tracker) -> View<'a> {
        let mut builder = Builder::new(self, subscription, tracker);
        let feeds = subscription.intent.feeds.iter().map(|feed| builder.feed(feed, feed, tracker)).collect();
        View { fleet: self.intended_clusters(subscription), feeds }
    }

    /// Why no Manifest of this Subscription may be written now.
    pub fn hold(&self, subscription: &Subscription, tracker: &mut Tracker) -> Option<Problem> {
        let mut builder = Builder::new(self, subscription, tracker);
        for feed in &subscription.intent.feeds {
            builder.feed(feed, feed, tracker);
        }
        builder.hold
    }

    /// A Subscription's view with just the object of one Manifest.
    pub fn workload_view<'a>(
        &'a self,
        subscription: &'a Subscription,
        manifest: &Manifest,
        tracker: &mut Tracker,
    ) -> View<'a> {
        let mut builder = Builder::new(self, subscription, tracker);
        let feed = subscription.intent.feeds.iter().find(|feed| feed.covers(&manifest.id));
        let feeds = feed.map(|feed| builder.feed(feed, &manifest.id, tracker)).into_iter().collect();
        View { fleet: self.intended_clusters(subscription), feeds }
    }
}

struct Builder<'a> {
    index: &'a Index,
    subscription: &'a Subscription,
    owner: Digest,
    /// The first reason found why a render may change a copy. A hold that needs the user replaces `AwaitingRender`,
    /// which ends by itself.
    hold: Option<Problem>,
    old_schedule: Option<Verdict>,
    /// Changes with every edit of the Subscription or of one of its feeds. Only a failure needs it.
    inputs: OnceCell<(Digest, Option<Timestamp>)>,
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
    fn new(index: &'a Index, subscription: &'a Subscription, tracker: &mut Tracker) -> Self {
        let old_schedule = schedule_is_old(&subscription.intent, tracker);
        Self { index, subscription, owner: subscription.owner(), hold: None, old_schedule, inputs: OnceCell::new() }
    }

    /// `object` is the feed, or one of the objects that it covers.
    fn feed(&mut self, feed: &'a ResourceId, object: &ResourceId, tracker: &mut Tracker) -> Feed<'a> {
        let templates = self.templates(feed, object);
        let is_chart = Kind::of(feed) == Kind::HelmChart;
        let mut slots = Vec::with_capacity(self.subscription.intent.bound.len());
        for (member, cluster) in self.subscription.intent.bound.iter().enumerate() {
            let contents = if is_chart {
                self.releases(cluster, feed, tracker)
            } else {
                self.copies(cluster, templates.shares.get(member).copied(), object, &templates, tracker)
            };
            slots.extend(contents.into_iter().map(|content| Slot { member, content }));
        }
        let of_chart = self.index.chart_of(feed).map(|(_, chart)| &chart.revision);
        let stamps = templates.all.iter().map(|(_, template)| &template.revision).chain(of_chart);
        Feed { id: feed.clone(), revision: stamps.flatten().next().cloned(), slots }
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
        &mut self,
        cluster: &'a Key,
        share: Option<i32>,
        object: &ResourceId,
        templates: &Templates<'a>,
        tracker: &mut Tracker,
    ) -> Vec<Content<'a>> {
        let mut contents = Vec::new();
        let mut sent_keys = Vec::new();
        let mut unreadable = None;
        let mut has_description = false;
        let has_two = self.index.has_two_descriptions(self.owner, cluster);
        for report in self.index.reports_in(self.owner, cluster) {
            let found_before = sent_keys.len();
            has_description |= !report.resources.is_empty();
            let first = report.resources.partition_point(|resource| resource.sent().id.name < object.name);
            let namesakes =
                report.resources[first..].iter().take_while(|resource| resource.sent().id.name == object.name);
            for resource in namesakes.filter(|resource| object.covers(&resource.sent().id)) {
                let checks = Checks { report, resource };
                let sent = resource.sent();
                let source = templates.all.iter().find(|(_, template)| template.key == sent.key);
                let template = source.map(|(manifest, template)| Template::of_manifest(manifest, template, share));
                let mut delivery = self.delivery(&checks, template, sent.digest(), cluster, tracker);
                if let Some(unscheduled) = &templates.unscheduled {
                    delivery.is_sent = Proof::Lacking(unscheduled.clone());
                }
                if has_two && let Proof::Lacking(old) = &delivery.is_reported {
                    let cause =
                        "the cluster has two Descriptions, which its agent applies in turn; see `statusfold doctor`";
                    delivery.is_reported = Proof::Lacking(Verdict::new(old.health, old.reason.clone(), cause));
                }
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
            if has_description && !templates.all.is_empty() {
                self.note_hold(holds::not_rendered(object, cluster));
            }
            contents.push(Content::Absent(Verdict::not_delivered()));
        }
        contents
    }

    /// A Helm Description's phase is that of whichever release wrote last, so each HelmRelease is read instead.
    fn releases(&mut self, cluster: &'a Key, feed: &'a ResourceId, tracker: &mut Tracker) -> Vec<Content<'a>> {
        let is_the_feed =
            |chart: &&Key| chart.name == feed.name && (feed.namespace.is_empty() || chart.namespace == feed.namespace);
        if let Some(problem) = self.index.chart_of(feed).and_then(|(_, chart)| chart.problem.clone()) {
            return vec![Content::Absent(problem)];
        }
        let mut contents = Vec::new();
        for (key, description) in self.index.descriptions.in_namespace(&self.owner, &cluster.namespace) {
            for chart in description.charts.iter().filter(is_the_feed) {
                let name = format!("{}-{}-{}", key.name, chart.namespace, chart.name);
                if let Some(release) = self.index.releases.get(&Key::new(&key.namespace, &name))
                    && release.owner == self.owner
                    && let Some(resource) = release.report.resources.first()
                {
                    let template = self.index.charts.get(chart).map(|chart| Template::of_chart(feed, chart));
                    let checks = Checks { report: &release.report, resource };
                    contents.push(Content::Delivered(self.delivery(
                        &checks,
                        template,
                        release.rendered,
                        cluster,
                        tracker,
                    )));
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
        &mut self,
        checks: &Checks<'a>,
        template: Option<Template<'a>>,
        copy: Digest,
        cluster: &'a Key,
        tracker: &mut Tracker,
    ) -> Delivery<'a> {
        let has_an_entry = |resource: &Resource| !matches!(resource.observation.evidence, Evidence::Missing(_));
        let has_entry = has_an_entry(checks.resource);
        let mut unsent = Some(Verdict::progressing(Reason::AwaitingRender, "its template is not on the hub"));
        let mut edited_at = None;
        let mut is_new = false;
        if let Some(template) = template {
            let expected = self.index.expected(self.owner, template, cluster);
            let rendered = checks.rendered(&expected, copy, tracker);
            if let Some(hold) = holds::hold(&expected, copy, rendered, template.id, cluster) {
                self.note_hold(hold);
            }
            if expected.share.is_some() && self.index.has_two_shares(template.id, cluster) {
                self.note_hold(holds::two_shares(template.id, cluster));
            }
            unsent = (rendered == Rendered::NotYet).then(|| awaiting_render(&expected));
            edited_at = expected.asked_at;
            // Our watch of Manifests may be behind, and then the copy is of a later version.
            is_new = template.is_first && expected.overrides.is_empty() && expected.render.allows(copy);
        } else if checks.resource.sent().kind == Kind::HelmChart {
            // A release names its chart itself, and Clusternet lets no HelmChart go while a feed uses it.
            unsent = None;
        }
        let is_first = is_new && has_entry;
        // Every check runs, since each leaves its mark.
        let mut old_report = checks.old_report(edited_at, is_first, tracker);
        let heartbeat = self.index.clusters.get(cluster).and_then(|cluster| cluster.heartbeat);
        let is_applied = checks.applied(heartbeat, edited_at, is_first, tracker);
        // If other feeds have entries and this new one has none, the agent may not have seen it yet.
        if is_new && !has_entry && is_applied != Proof::Shown && checks.report.resources.iter().any(has_an_entry) {
            tracker.timer.wake_in(counter::MOMENT);
            old_report = old_report.or(is_applied.objection().cloned());
        }
        let mut delivery = Delivery {
            report: checks.report,
            resource: checks.resource,
            is_sent: Proof::unless(unsent),
            is_applied,
            is_reported: Proof::unless(old_report.or_else(|| self.old_schedule.clone())),
            is_unedited: edited_at.is_some() && edited_at < checks.report.reported_at,
            is_old_failure: false,
            unverifiable: None,
            advice: None,
            may_lose_a_report: true,
        };
        if let Outcome::Failed(failure) = &checks.resource.outcome {
            let (inputs, edited_at) = self.inputs();
            delivery.is_old_failure = checks.failure_is_old(failure, inputs, edited_at, tracker);
        }
        let lacks_status = !has_entry && health::needs_status(checks.resource.sent());
        if lacks_status && checks.report.sent_at.is_none_or(|sent_at| !tracker.timer.is_within(GRACE, sent_at)) {
            delivery.advice = Some("This has lasted; `statusfold doctor` names the cause");
        }
        delivery
    }

    fn note_hold(&mut self, hold: Problem) {
        let ends_by_itself = |hold: &Problem| hold.reason == Reason::AwaitingRender;
        if self.hold.as_ref().is_none_or(|known| ends_by_itself(known) && !ends_by_itself(&hold)) {
            self.hold = Some(hold);
        }
    }

    /// A digest of the Subscription and its templates, and when the last of them was edited.
    fn inputs(&self) -> (Digest, Option<Timestamp>) {
        *self.inputs.get_or_init(|| {
            let mut digest = Digest::default().and_number(self.subscription.generation);
            let mut edited_at = self.subscription.intent.edited_at;
            for (_, manifest) in self.index.manifests_in(self.subscription) {
                let Some(template) = &manifest.template else { continue };
                digest = digest.and_digest(template.storable_digest(manifest.generation));
                edited_at = edited_at.max(manifest.edited_at);
            }
            (digest, edited_at)
        })
    }
}

fn awaiting_render(expected: &Expected) -> Verdict {
    if let Some(orphan) = expected.orphan() {
        let message = format!(
            "Clusternet no longer applies the {}, since its feed was created again; edit its spec",
            describe(orphan)
        );
        return Verdict::progressing(Reason::AwaitingRender, message);
    }
    match &expected.render {
        Prediction::Fails(error) => {
            Verdict::progressing(Reason::AwaitingRender, format!("it may never be sent: {error}"))
        }
        _ => Verdict::progressing(Reason::AwaitingRender, "the cluster has not been sent the new spec yet"),
    }
}

fn unscheduled_replicas(template: &Sent, shares: &[i32]) -> Option<Verdict> {
    // A ReplicationController is replicated too, but Clusternet does not divide it.
    let is_divisible = template.kind.is_replicated() && template.id.group() == "apps";
    let asked = template.replicas?;
    let placed = shares.iter().copied().map(i64::from).sum::<i64>();
    if i64::from(asked) == placed || (shares.is_empty() && !is_divisible) {
        return None;
    }
    Some(Verdict::progressing(
        Reason::ReplicasUnscheduled,
        format!("the scheduler has placed {placed} of {asked} replicas"),
    ))
}
