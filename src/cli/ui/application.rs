//! One application: its causes, its versions and its history.

use maud::{Markup, html};

use super::{
    frame::{Fleet, Page, badge, cluster_link, counted, standing, time},
    server::Query,
};
use crate::{
    api::{
        Reason,
        status::{Health, PastRelease},
    },
    cli::outline::{FeedOutline, Group, Outline, describe_version},
    engine::{Picture, Replicas},
};

const MAX_NAMES: usize = 24;

pub fn page(fleet: &Fleet, query: &Query) -> Option<Page> {
    let is_asked_for = |picture: &&Picture| {
        *picture.id.namespace == *query.get("namespace") && picture.short_name() == query.get("name")
    };
    let picture = fleet.pictures.values().find(is_asked_for)?;
    let outline = Outline::of(picture, false);
    let status = &picture.status;
    let summary = status.summary.clone().unwrap_or_default();
    let since = status.condition(picture.state().as_str()).map(|condition| condition.last_transition_time);
    let content = html! {
        h1 { (picture.id.to_string()) " " (badge(standing(picture), picture.state().as_str())) }
        p.totals {
            progress value=(summary.healthy) max=(summary.total.max(1)) aria-label="Healthy clusters" {}
            span { (summary.healthy) " of " (summary.total) " clusters healthy" }
            @if let Some(revision) = &status.revision { span { "Revision " code { (revision) } } }
            // A condition that began with this very fold has no known start.
            @if let Some(since) = since.filter(|since| Some(*since) != picture.taken_at) { span { "Since " (time(since)) } }
        }
        @for remark in &outline.remarks { p.remark { (remark) } }
        @if !picture.lost.is_empty() {
            section { h2 { (badge(Health::Unknown, "Dead, and unbound by the scheduler")) } (names(&Vec::from_iter(picture.lost.iter().map(AsRef::as_ref)))) }
        }
        @if !outline.shared.is_empty() {
            section { h2 { "Every resource" } @for group in &outline.shared { (cause(group)) } }
        }
        @for feed in &outline.feeds { (resource(feed)) }
        (history(&status.history))
        section {
            h2 { "Gate a pipeline on it" }
            pre { "statusfold wait " (picture.command_arguments()) @if status.revision.is_some() { " --revision \"$REVISION\"" } " --timeout 10m" }
        }
    };
    Some(Page::new(picture.short_name(), content))
}

fn resource(feed: &FeedOutline) -> Markup {
    html! {
        section {
            h2 { (badge(feed.health, feed.health)) span { (feed.id.to_string()) @if feed.is_ignored { " (ignored)" } } (progress(feed.replicas)) }
            @for version in feed.versions {
                p.version { code { (describe_version(version)) } " sent to " (counted(version.clusters.try_into().unwrap_or(0), "cluster")) }
            }
            @if feed.health != Health::Healthy || feed.has_remarks { @for group in &feed.groups { (cause(group)) } }
            @if feed.omitted_clusters > 0 { p { "And " (counted(feed.omitted_clusters, "more cluster")) ", none of them worse." } }
        }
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

fn cause(group: &Group) -> Markup {
    let first = group.first;
    let health = group.health();
    html! {
        div.cause.(health) {
            p.totals {
                (badge(health, format!("{health} in {}", counted(group.clusters.len(), "cluster"))))
                (progress(group.replicas))
                @if let Some(since) = group.since { small { "since " (time(since)) } }
            }
            @if first.reason != Reason::None {
                p.message { strong { (first.reason) } @if !group.has_one_message { ", such as" } ": " (first.message) }
            }
            @if let Some(drift) = group.drift() { p.message { (drift) } }
            (names(&group.clusters))
        }
    }
}

fn names(clusters: &[&str]) -> Markup {
    let (shown, rest) = clusters.split_at(clusters.len().min(MAX_NAMES));
    let links = |names: &[&str]| html! { p.names { @for name in names { (cluster_link(name)) " " } } };
    html! {
        (links(shown))
        @if let Some(first) = rest.first() { details data-key=(first) { summary { (rest.len()) " more" } (links(rest)) } }
    }
}

fn history(releases: &[PastRelease]) -> Markup {
    html! {
        @if !releases.is_empty() {
            section.scroll {
                h2 { "History" }
                table {
                    thead { tr { th { "Revision" } th { "Outcome" } th { "Started" } th { "Ready" } } }
                    tbody { @for release in releases { tr {
                        td { code { (release.revision) } }
                        td { (format!("{:?}", release.outcome)) }
                        td { (time(release.started_at)) }
                        td { @if let Some(ready_at) = release.ready_at { (time(ready_at)) } }
                    } } }
                }
            }
        }
    }
}
