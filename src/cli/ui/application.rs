//! One application: what is broken, why, and what to run next. Then its versions and its history.

use http::StatusCode;
use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    board::Board,
    frame::Page,
    parts::{application_link, badge, cluster_address, command, prose, since, standing, time},
    server::Query,
};
use crate::{
    api::{
        Reason,
        status::{Health, PastRelease, ResourceId},
    },
    cli::{
        outline::{FeedOutline, Group, Outline, counted, describe_version, without_reason},
        overview::{Why, entries},
    },
    engine::{Picture, Replicas},
    fold::Cause,
    report::Verdict,
};

const MAX_NAMES: usize = 12;
/// More causes of one resource than this are in a list that is closed.
const MAX_OPEN_CAUSES: usize = 6;

pub fn page(board: &Board, query: &Query, now: Timestamp) -> Page {
    let namespace = query.get("namespace");
    let name = query.get("name");
    let is_asked_for = |picture: &&Picture| *picture.id.namespace == *namespace && picture.short_name() == name;
    if let Some(picture) = board.pictures.values().find(is_asked_for) {
        return Page::new(name, View { board, picture }.draw());
    }
    if let Some(then) = board.deleted_at(namespace, name) {
        let advice = format!("`{name}` was seen to be deleted at {} UTC.", then.strftime("%F %T"));
        return Page::notice("Deleted", &advice).with_code(StatusCode::NOT_FOUND);
    }
    if board.namespace.as_ref().is_some_and(|only| only != namespace) {
        let advice = "It is outside the one namespace that this page may read, or was told to.";
        return Page::notice("Not read here", advice).with_code(StatusCode::FORBIDDEN);
    }
    Page::not_found(board, "No application of this name is listed. Fleet shows all that are.", now)
}

struct View<'a> {
    board: &'a Board,
    picture: &'a Picture,
}

impl View<'_> {
    fn draw(&self) -> Markup {
        let picture = self.picture;
        let outline = Outline::of(picture, true);
        let commands = self.board.commands.as_ref();
        let is_about_the_whole = Why::of(picture).is_some_and(|why| why.member.is_none() && !why.is_only_outage);
        html! {
            h1 { (picture.id.to_string()) " " (standing(picture)) }
            (self.totals())
            (self.relatives())
            @if let Some(then) = picture.old_since { p #old .remark { "It cannot be seen now. This is how it stood at " (time(then)) "." } }
            @for remark in &outline.remarks { p.remark.message { (prose(remark)) } }
            @if let Some(commands) = commands.filter(|_| is_about_the_whole) { (command(&commands.describe(picture))) }
            @if !outline.shared.is_empty() {
                section #shared { h2 { "Every resource" } (self.causes(None, &outline.shared)) }
            }
            @for feed in &outline.feeds { (self.resource(feed)) }
            @if !picture.lost.is_empty() {
                section #lost {
                    h2 { (badge(Health::Unknown, "Dead, and unbound by the scheduler")) }
                    (self.names(&picture.lost))
                    @if let Some(text) = self.command_for_lost() { (command(&text)) }
                }
            }
            (history(&picture.status.history))
            @if let Some(commands) = commands {
                section #wait { h2 { "Wait for it" } (command(&commands.wait(picture))) }
            }
        }
    }

    fn totals(&self) -> Markup {
        let picture = self.picture;
        let summary = picture.status.summary.clone().unwrap_or_default();
        let state = picture.state().as_str();
        let turned_at = picture.status.condition(state).map(|condition| condition.last_transition_time);
        html! {
            p #totals .totals {
                progress value=(summary.healthy) max=(summary.total.max(1)) aria-label="Healthy clusters" {}
                span { (summary.healthy) " of " (summary.total) " clusters healthy" }
                @if summary.confirmed > 0 { span { (summary.confirmed) " confirmed in the members" } }
                @if let Some(revision) = &picture.status.revision { span { "Revision " code { (revision) } } }
                @if let Some(then) = turned_at { span { (state) " " (since(picture.since(then))) } }
            }
        }
    }

    /// The gates on an application, or the applications behind a gate.
    fn relatives(&self) -> Markup {
        let is_it = |other: &Picture| other.target == self.picture.target;
        let mut relatives = Vec::new();
        for entry in entries(self.board.pictures.values()) {
            if is_it(entry.picture) {
                relatives.extend(entry.gates.iter().map(|gate| ("Gated by ", *gate)));
            } else if entry.gates.iter().any(|gate| is_it(gate)) {
                relatives.push(("Gate on ", entry.picture));
            }
        }
        html! {
            p #relatives .totals {
                @for (relation, other) in relatives { span { (relation) (application_link(other)) " " (standing(other)) } }
            }
        }
    }

    fn resource(&self, feed: &FeedOutline) -> Markup {
        let health = self.picture.believed(feed.health);
        html! {
            section data-key=(feed.id) {
                h2 { (badge(health, health)) span { (feed.id.to_string()) @if feed.is_ignored { " (ignored)" } } (progress(feed.replicas)) }
                @if feed.health != Health::Healthy || feed.has_remarks { (self.causes(Some(feed.id), &feed.groups)) }
                @if feed.omitted_clusters > 0 { p { "And " (counted(feed.omitted_clusters, "more cluster")) ", none of them worse." } }
                @for (position, version) in feed.versions.iter().enumerate() {
                    @let name = describe_version(version);
                    @let head = html! { code { (name) } " sent to " (counted(version.clusters.try_into().unwrap_or(0), "cluster")) };
                    @match feed.clusters_by_version.get(position) {
                        Some(clusters) => details.version data-key=(name) { summary { (head) } (self.links(clusters)) },
                        None => p.version { (head) },
                    }
                }
                @if !feed.confirmed.is_empty() {
                    details.version data-key="confirmed" {
                        summary { "Confirmed by reading " (counted(feed.confirmed.len(), "member")) }
                        (self.links(feed.confirmed))
                    }
                }
            }
        }
    }

    fn causes(&self, feed: Option<&ResourceId>, groups: &[Group]) -> Markup {
        let (shown, rest) = groups.split_at(groups.len().min(MAX_OPEN_CAUSES));
        html! {
            @for group in shown { (self.cause(feed, group)) }
            @if !rest.is_empty() {
                details data-key="causes" {
                    summary { (counted(rest.len(), "more cause")) ", none of them worse" }
                    @for group in rest { (self.cause(feed, group)) }
                }
            }
        }
    }

    fn cause(&self, feed: Option<&ResourceId>, group: &Group) -> Markup {
        let first = group.first;
        let health = self.picture.believed(group.health());
        html! {
            div.cause.(health) data-key={ (group.health()) (first.reason) } data-detail=(first.message) {
                p.totals {
                    (badge(health, format!("{health} in {}", counted(group.clusters.len(), "cluster"))))
                    (progress(group.replicas))
                    @if let Some(then) = group.since { small { (since(then)) } }
                }
                @if first.reason != Reason::None { p.message { strong { (first.reason) } ": " (prose(without_reason(&first.message, &first.reason))) } }
                @for remark in group.left_running().into_iter().chain(group.drift()) { p.message.quiet { (remark) } }
                (self.names(&group.clusters))
                @if let Some(text) = self.next_command(feed, group) { (command(&text)) }
            }
        }
    }

    /// For the first of the group's clusters. Each other cluster's page has its own.
    fn next_command(&self, feed: Option<&ResourceId>, group: &Group) -> Option<String> {
        if group.health() == Health::Healthy {
            return None;
        }
        let row = group.first;
        let member = self.picture.clusters.iter().find(|member| member.name == row.cluster_name)?;
        let cause = Cause { feed: feed.cloned(), verdict: Verdict::new(group.health(), row.reason.clone(), "") };
        Some(self.board.commands.as_ref()?.inspect(self.picture, member, Some(&cause)))
    }

    fn command_for_lost(&self) -> Option<String> {
        let name = self.picture.lost.first()?;
        let hub = self.picture.hub_of_clusters()?;
        let cluster = self.board.known_clusters.iter().find(|known| known.hub == hub && known.name == *name)?;
        Some(self.board.commands.as_ref()?.describe_object(cluster.object.as_ref()?))
    }

    fn names(&self, clusters: &[impl AsRef<str>]) -> Markup {
        let (shown, rest) = clusters.split_at(clusters.len().min(MAX_NAMES));
        html! {
            (self.links(shown))
            @if !rest.is_empty() { details { summary { (rest.len()) " more" } (self.links(rest)) } }
        }
    }

    fn links(&self, clusters: &[impl AsRef<str>]) -> Markup {
        let hub = self.picture.hub_of_clusters();
        html! { p.names { @for name in clusters { a href=(cluster_address(hub, name.as_ref())) { (name.as_ref()) } " " } } }
    }
}

fn progress(replicas: Option<Replicas>) -> Markup {
    html! {
        @if let Some(replicas) = replicas.filter(|replicas| replicas.desired > 0) {
            @let (count, what) = replicas.progress();
            small { progress value=(count) max=(replicas.desired) aria-label="Replicas" {} " " (count) "/" (replicas.desired) " " (what) }
        }
    }
}

fn history(releases: &[PastRelease]) -> Markup {
    html! {
        @if !releases.is_empty() {
            section #history .scroll tabindex="0" {
                h2 { "History" }
                table {
                    thead { tr { th { "Revision" } th { "Outcome" } th { "Started" } th { "Ready" } th { "Images" } } }
                    tbody { @for release in releases { tr data-key=(release.revision) {
                        td { code { (release.revision) } }
                        td { (format!("{:?}", release.outcome)) }
                        td { (time(release.started_at)) }
                        td { @if let Some(ready_at) = release.ready_at { (time(ready_at)) } }
                        td { code { (release.images.join(", ")) } }
                    } } }
                }
            }
        }
    }
}
