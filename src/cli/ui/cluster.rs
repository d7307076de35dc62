//! The clusters, and everything that is wrong in one.

use maud::{Markup, html};

use super::{
    frame::{Fleet, Page, application_link, badge, cluster_link, counted, paged},
    server::Query,
};
use crate::{api::status::Health, engine::ClusterPicture};

const ROWS_PER_PAGE: usize = 100;

pub fn list(fleet: &Fleet, query: &Query) -> Page {
    let clusters = fleet.engine.clusters(fleet.pictures.values());
    if clusters.is_empty() {
        return Page::notice("No cluster", "Check the kubeconfig's context, or join a cluster to the hub.");
    }
    let alive = clusters.iter().filter(|cluster| cluster.outage.is_none()).count();
    let (rows, links) = paged(&clusters, ROWS_PER_PAGE, "Clusters", ("/clusters", query, "rows"));
    let content = html! {
        h1 { (alive) " of " (counted(clusters.len(), "cluster")) " alive" }
        p.totals { (links) }
        div.scroll { table {
            thead { tr { th { "Cluster" } th { "Health" } th.number { "Healthy applications" } th { "Worst" } } }
            tbody { @for cluster in rows { tr {
                th scope="row" { (cluster_link(&cluster.name)) }
                td { (state(cluster)) }
                td.number { (cluster.healthy()) "/" (cluster.applications.len()) }
                td.message { (cluster.summary()) }
            } } }
        } }
    };
    Page::new("Clusters", content)
}

fn state(cluster: &ClusterPicture) -> Markup {
    badge(cluster.health(), if cluster.outage.is_some() { "Down" } else { cluster.health().as_str() })
}

pub fn page(fleet: &Fleet, name: &str) -> Option<Page> {
    let cluster = fleet.engine.clusters(fleet.pictures.values()).into_iter().find(|cluster| *cluster.name == *name)?;
    let content = html! {
        h1 { "Cluster " (name) " " (state(&cluster)) }
        p.totals {
            @if cluster.outage.is_none() { span { "Alive" } }
            span { (cluster.healthy()) " of " (counted(cluster.applications.len(), "application")) " healthy" }
        }
        @if let Some(outage) = &cluster.outage {
            p.remark { strong { (outage.reason) } ": " (outage.message) ". Its reports are not believed until it is back; check its agent." }
        }
        p.names { @for (key, value) in &cluster.labels { code { (key) "=" (value) } " " } }
        @if !cluster.applications.is_empty() {
            div.scroll { table {
                thead { tr { th { "Application" } th { "Health here" } th { "Why" } } }
                tbody { @for (picture, health, cause) in &cluster.applications { tr {
                    th scope="row" { (application_link(picture)) }
                    td { (badge(*health, health)) }
                    td.message {
                        @if cluster.outage.is_some() {
                            "The cluster is down"
                        } @else if *health != Health::Healthy {
                            @if let Some(cause) = cause { strong { (cause.verdict.reason) } ": " (cause) }
                        }
                    }
                } } }
            } }
        }
    };
    Some(Page::new(name, content))
}
