//! Applications by clusters, worst first.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use maud::{Markup, html};

use super::{
    frame::{
        Fleet, Page, application_address, application_link, badge, cluster_link, counted, notice, paged, shape,
        standing,
    },
    server::Query,
};
use crate::{
    api::status::{Health, State},
    engine::{ClusterPicture, Picture},
};

const ROWS_PER_PAGE: usize = 50;
const COLUMNS_PER_PAGE: usize = 30;
const MAX_HEADLINES: usize = 3;

pub fn page(fleet: &Fleet, query: &Query) -> Page {
    if fleet.pictures.is_empty() {
        return Page::notice("No application", "Check the kubeconfig's context, or run `statusfold doctor`.");
    }
    let search = query.get("search").to_lowercase();
    let is_named = |picture: &Picture| {
        format!("{}/{}", picture.id.namespace, picture.short_name()).to_lowercase().contains(&search)
    };
    // A search that names no application is for clusters.
    let is_for_clusters = !fleet.pictures.values().any(is_named);
    let is_wanted = |picture: &&Picture| {
        ["", &*picture.id.namespace].contains(&query.get("namespace"))
            && ["", standing(picture).as_str()].contains(&query.get("health"))
            && (is_for_clusters || is_named(picture))
    };
    let mut applications: Vec<&Picture> = fleet.pictures.values().filter(is_wanted).collect();
    let mut clusters = fleet.engine.clusters(applications.iter().copied());
    clusters.retain(|cluster| {
        has_labels(cluster, query.get("label")) && (!is_for_clusters || cluster.name.to_lowercase().contains(&search))
    });
    if is_for_clusters || !query.get("label").is_empty() {
        let present: BTreeSet<_> =
            clusters.iter().flat_map(|cluster| &cluster.applications).map(|(picture, ..)| &picture.target).collect();
        applications.retain(|picture| present.contains(&picture.target));
    }
    applications.sort_by_cached_key(|picture| {
        Reverse((standing(picture), picture.clusters.iter().filter(|member| member.health != Health::Healthy).count()))
    });

    let content = if applications.is_empty() {
        notice("Nothing matches", "Clear the search or a filter.")
    } else {
        html! { (totals(&applications, &clusters)) (grid(&applications, &clusters, query)) }
    };
    Page { title: "Fleet".into(), controls: controls(fleet, query), content }
}

/// `wanted` is such as `region=eu,gpu`.
fn has_labels(cluster: &ClusterPicture, wanted: &str) -> bool {
    wanted.split(',').map(str::trim).filter(|term| !term.is_empty()).all(|term| {
        let (key, value) = term.split_once('=').map_or((term, None), |(key, value)| (key, Some(value)));
        cluster.labels.get(key).is_some_and(|found| value.is_none_or(|value| found == value))
    })
}

fn controls(fleet: &Fleet, query: &Query) -> Markup {
    let namespaces: BTreeSet<&str> =
        fleet.pictures.values().map(|picture| &*picture.id.namespace).filter(|name| !name.is_empty()).collect();
    let choice = |name: &str, options: Vec<&str>| {
        html! {
            select name=(name) {
                option value="" { "Any" }
                @for option in options { option selected[option == query.get(name)] { (option) } }
            }
        }
    };
    html! {
        form role="search" action="/" {
            label { "Search" input type="search" name="search" value=(query.get("search")) placeholder="Application or cluster"; }
            label { "Health" (choice("health", Health::WORST_FIRST.map(Health::as_str).into())) }
            label { "Namespace" (choice("namespace", namespaces.into_iter().collect())) }
            label { "Cluster label" input name="label" value=(query.get("label")) placeholder="region=eu"; }
            button { "Filter" }
        }
    }
}

fn totals(applications: &[&Picture], clusters: &[ClusterPicture]) -> Markup {
    let ready = applications.iter().filter(|picture| picture.state() == State::Ready).count();
    let dead: Vec<_> = clusters.iter().filter(|cluster| cluster.outage.is_some()).collect();
    let count = |health| applications.iter().filter(|picture| standing(picture) == health).count();
    html! {
        h1 { (ready) " of " (counted(applications.len(), "application")) " Ready" }
        p.totals {
            @for health in Health::WORST_FIRST {
                @if count(health) > 0 { (badge(health, format!("{} {health}", count(health)))) }
            }
            span { (clusters.len() - dead.len()) " of " (counted(clusters.len(), "cluster")) " alive" }
            @for cluster in dead.iter().take(MAX_HEADLINES) { span { (cluster_link(&cluster.name)) " is down" } }
        }
    }
}

fn grid(applications: &[&Picture], clusters: &[ClusterPicture], query: &Query) -> Markup {
    let (rows, row_links) = paged(applications, ROWS_PER_PAGE, "Applications", ("/", query, "rows"));
    let (columns, column_links) = paged(clusters, COLUMNS_PER_PAGE, "Clusters", ("/", query, "columns"));
    let mut cells = HashMap::new();
    for cluster in columns {
        cells.extend(
            cluster
                .applications
                .iter()
                .map(|(picture, health, cause)| ((&picture.target, &cluster.name), (*health, *cause))),
        );
    }
    html! {
        p.totals { (row_links) (column_links) }
        div.scroll tabindex="0" role="region" aria-label="Applications by clusters" {
            table.grid {
                thead { tr {
                    th scope="col" { "Application" } th scope="col" { "State" } th.number scope="col" { "Healthy" }
                    @for cluster in columns { th.cluster.dead[cluster.outage.is_some()] scope="col" { (cluster_link(&cluster.name)) } }
                    th scope="col" { "Why" }
                } }
                tbody { @for picture in rows { tr {
                    th scope="row" { (application_link(picture)) }
                    td { (badge(standing(picture), picture.state().as_str())) }
                    td.number { (picture.status.summary.as_ref().map_or("", |summary| &summary.ready)) }
                    @for cluster in columns {
                        td.cell {
                            @if let Some((health, cause)) = cells.get(&(&picture.target, &cluster.name)) {
                                @let cause = cause.map(|cause| format!(". {cause}")).unwrap_or_default();
                                a.(health) href=(application_address(picture)) tabindex="-1" aria-label=(health)
                                    title={ (cluster.name) ": " (health) (cause) } { (shape(*health)) }
                            }
                        }
                    }
                    @let why = picture.message().split_once("; ").map_or(picture.message(), |(_, causes)| causes);
                    td.why title=(why) { @if standing(picture) != Health::Healthy { (why) } }
                } } }
            }
        }
        p.totals.legend { @for health in Health::WORST_FIRST { (badge(health, health)) } span { "Empty: not placed there" } }
    }
}
