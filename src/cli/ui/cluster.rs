//! The clusters, and everything that is wrong in one.

use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    board::Board,
    frame::Page,
    parts::{Pages, application_address, application_link, badge, cluster_link, command, prose},
    server::Query,
};
use crate::{
    api::status::Health,
    cli::{
        outline::{counted, describe_cause},
        overview::entries,
    },
    engine::{ClusterPicture, HubId, Life, Placed},
    fold::Cause,
    report::Verdict,
};

const ROWS_PER_PAGE: usize = 100;

pub fn list(board: &Board, query: &Query, now: Timestamp) -> Page {
    let clusters = board.clusters(&entries(board.pictures.values()));
    if clusters.is_empty() {
        return Page::absent(board, "No cluster", "None has joined the hub, or none can be seen from here.", now);
    }
    let pages = Pages { path: "/clusters", query, parameter: "rows", size: ROWS_PER_PAGE, noun: "Clusters" };
    let (rows, links) = pages.of(&clusters);
    let content = html! {
        h1 { (alive_count(&clusters)) }
        p.totals { (links) }
        div.scroll tabindex="0" role="region" aria-label="Clusters" { table.cards {
            thead { tr { th { "Cluster" } th { "Health" } th.number { "Healthy applications" } th { "Worst" } } }
            tbody { @for cluster in rows { tr data-key=(cluster.label()) {
                th scope="row" { (cluster_link(cluster)) }
                td.state { (state(cluster)) }
                td.number { (cluster.healthy()) "/" (cluster.applications.len()) }
                td.message { (prose(&cluster.summary())) }
            } } }
        } }
    };
    Page::new("Clusters", content)
}

pub fn alive_count(clusters: &[ClusterPicture]) -> String {
    let count = |life: Life| clusters.iter().filter(|cluster| cluster.life == life).count();
    let all = counted(clusters.len(), "cluster");
    match count(Life::Unknown) {
        0 => format!("{} of {all} alive", count(Life::Alive)),
        unknown if unknown == clusters.len() => format!("{all}, liveness unknown"),
        unknown => format!("{} of {all} alive, {unknown} of unknown liveness", count(Life::Alive)),
    }
}

fn state(cluster: &ClusterPicture) -> Markup {
    match cluster.life {
        Life::Down(_) => badge(cluster.health(), "Down"),
        Life::Unknown if cluster.applications.is_empty() => badge(Health::Unknown, Health::Unknown),
        Life::Alive | Life::Unknown => badge(cluster.health(), cluster.health()),
    }
}

pub fn outage_command(board: &Board, cluster: &ClusterPicture) -> Option<String> {
    if let Some(object) = &cluster.object {
        return Some(board.commands.as_ref()?.describe_object(object));
    }
    let shows_it = |placed: &&Placed| placed.cause.is_some_and(|cause| Some(&cause.verdict) == cluster.outage());
    next_command(board, cluster, cluster.applications.iter().find(shows_it)?)
}

fn next_command(board: &Board, cluster: &ClusterPicture, placed: &Placed) -> Option<String> {
    let member = placed.picture.clusters.iter().find(|member| member.name == cluster.name)?;
    Some(board.commands.as_ref()?.inspect(placed.picture, member, placed.cause))
}

pub fn page(board: &Board, query: &Query, now: Timestamp) -> Page {
    let name = query.get("name");
    let mut clusters = board.clusters(&entries(board.pictures.values()));
    clusters.retain(|cluster| {
        *cluster.name == *name && ["", cluster.hub.map_or("", |hub| hub.0)].contains(&query.get("hub"))
    });
    if clusters.is_empty() {
        return Page::not_found(board, "No cluster of this name is known here.", now);
    }
    Page::new(name, html! { @for cluster in &clusters { (detail(board, cluster)) } })
}

fn detail(board: &Board, cluster: &ClusterPicture) -> Markup {
    html! {
        h1 { "Cluster " (cluster.name) " " (state(cluster)) }
        p.totals {
            @if let Some(HubId(hub)) = cluster.hub { span { (hub) } }
            @match cluster.life {
                Life::Alive => span { "Alive" },
                Life::Unknown => span { "Liveness unknown: no current cluster object can be seen" },
                Life::Down(_) => {}
            }
            span { (cluster.healthy()) " of " (counted(cluster.applications.len(), "application")) " healthy" }
        }
        @if let Some(outage) = cluster.outage() {
            div.remark {
                p.message { strong { (outage.reason) } ": " (prose(&outage.message)) ". Its reports are not believed until it is back; check its agent." }
                @if let Some(text) = outage_command(board, cluster) { (command(&text)) }
            }
        }
        p.names { @for (key, value) in &cluster.labels { code { (key) "=" (value) } " " } }
        @if !cluster.applications.is_empty() {
            div.scroll tabindex="0" role="region" aria-label="Applications" { table.cards {
                thead { tr { th { "Application" } th { "Health here" } th { "Why" } } }
                tbody { @for placed in &cluster.applications { tr data-key=(application_address(placed.picture)) {
                    th scope="row" { (application_link(placed.picture)) }
                    td.state { (badge(placed.health, placed.health)) }
                    td.message { (why(board, cluster, placed)) }
                } } }
            } }
        }
    }
}

fn why(board: &Board, cluster: &ClusterPicture, placed: &Placed) -> Markup {
    let own = placed.cause.filter(|cause| Some(&cause.verdict) != cluster.outage());
    html! {
        @if placed.picture.old_since.is_some() { p { "This is old." } }
        @if own.is_some() {
            @for cause in causes(cluster, placed) { p { strong { (cause.verdict.reason) } ": " (prose(&describe_cause(&cause))) } }
            @if let Some(text) = next_command(board, cluster, placed) { (command(&text)) }
        } @else if cluster.outage().is_some() {
            "The cluster is down"
        }
    }
}

/// The worst, and then whatever else the application's other resources say in this cluster.
fn causes(cluster: &ClusterPicture, placed: &Placed) -> Vec<Cause> {
    let mut causes: Vec<Cause> = placed.cause.into_iter().cloned().collect();
    for feed in &placed.picture.status.aggregated_statuses {
        for row in feed.feed_status_details.iter().filter(|row| row.cluster_name == cluster.name) {
            let health = row.health.unwrap_or(Health::Unknown);
            let is_said = |cause: &Cause| {
                cause.verdict.message == row.message && cause.feed.as_ref().is_none_or(|id| *id == feed.id)
            };
            if health != Health::Healthy && !causes.iter().any(is_said) {
                let verdict = Verdict::new(health, row.reason.clone(), &row.message);
                causes.push(Cause { feed: Some(feed.id.clone()), verdict });
            }
        }
    }
    causes
}
