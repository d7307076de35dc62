//! Applications by clusters, worst first.

use std::collections::HashMap;

use maud::{Markup, html};

use super::{
    parts::{Pages, application_address, application_link, badge, cluster_address, prose, shape, standing},
    server::Query,
};
use crate::{
    api::status::Health,
    cli::overview::{Entry, Why},
    engine::{ClusterPicture, HubId, Picture},
    fold::Cause,
};

const ROWS_PER_PAGE: usize = 50;
const COLUMNS_PER_PAGE: usize = 30;
/// With more clusters than this, the healthy ones are folded away.
const MAX_UNFOLDED: usize = 16;
const NAME_START_CHARS: usize = 6;
const NAME_END_CHARS: usize = 15;

pub fn grid(entries: &[Entry], clusters: &[ClusterPicture], query: &Query) -> Markup {
    // The clusters are sorted worst first, so the healthy ones are at the end.
    let healthy = clusters.iter().filter(|cluster| cluster.health() == Health::Healthy).count();
    let can_fold = clusters.len() > MAX_UNFOLDED && healthy > 0;
    let is_folded = can_fold && query.get("healthy").is_empty();
    let shown = if is_folded { &clusters[..clusters.len() - healthy] } else { clusters };
    let toggled = query.clone().with("columns", "").with("healthy", if is_folded { "shown" } else { "" }).at("/");

    let pages = |parameter, size, noun| Pages { path: "/", query, parameter, size, noun };
    let (rows, row_links) = pages("rows", ROWS_PER_PAGE, "Applications").of(entries);
    let (columns, column_links) = pages("columns", COLUMNS_PER_PAGE, "Clusters").of(shown);
    html! {
        p #pages .totals {
            (row_links)
            span.wide { (column_links) }
            @if can_fold { a.wide href=(toggled) { (if is_folded { "Show " } else { "Fold away " }) (healthy) " healthy clusters" } }
        }
        div #grid .scroll tabindex="0" role="region" aria-label="Applications by clusters" {
            table.grid {
                thead { tr {
                    th scope="col" { "Application" } th scope="col" { "State" } th.number scope="col" { "Healthy" }
                    th scope="col" { "Why" }
                    @for cluster in columns { (head(cluster)) }
                } }
                @for entry in rows {
                    tbody data-key=(application_address(entry.picture)) {
                        (row(entry.picture, false, Why::of(entry.picture), columns))
                        @for gate in &entry.gates { (row(gate, true, entry.why_of_gate(gate), columns)) }
                    }
                }
            }
        }
        p #legend .totals.wide { @for health in Health::WORST_FIRST { (badge(health, health)) } span { "Empty: not placed there" } }
    }
}

fn head(cluster: &ClusterPicture) -> Markup {
    let hub = cluster.hub.filter(|_| cluster.has_namesake);
    html! {
        th.cluster.dead[cluster.outage().is_some()] scope="col" data-key=(cluster.label()) {
            a href=(cluster_address(cluster.hub, &cluster.name)) title=(cluster.label()) aria-label=(cluster.label()) {
                (shortened(&cluster.name)) @if let Some(HubId(hub)) = hub { " (" (hub) ")" }
            }
        }
    }
}

/// Generated names differ at the end, so the middle is what goes.
fn shortened(name: &str) -> String {
    let chars: Vec<char> = name.chars().collect();
    if chars.len() <= NAME_START_CHARS + NAME_END_CHARS + 1 {
        return name.to_owned();
    }
    chars[..NAME_START_CHARS].iter().chain(&['…']).chain(&chars[chars.len() - NAME_END_CHARS..]).collect()
}

fn row(picture: &Picture, is_gate: bool, why: Option<Why>, columns: &[ClusterPicture]) -> Markup {
    let mut cells: HashMap<&str, (Health, Option<&Cause>)> = HashMap::new();
    for member in &picture.clusters {
        cells.insert(&member.name, (picture.believed(member.health), member.cause.as_ref()));
    }
    for name in &picture.lost {
        cells.insert(name, (Health::Unknown, None));
    }
    let address = application_address(picture);
    html! {
        tr.gate[is_gate] data-key=(address) {
            th scope="row" { (application_link(picture)) }
            td.state { (standing(picture)) }
            td.number { (picture.status.summary.as_ref().map_or("", |summary| &summary.ready)) }
            td.why {
                @match why {
                    // The outage itself is said once, above the grid.
                    Some(why) if why.is_only_outage => {
                        div.quiet { "Only where a cluster is down" }
                    }
                    Some(why) => div title=(why) { (prose(&why.to_string())) },
                    None => {}
                }
            }
            @for cluster in columns {
                @let cell = cells.get(&*cluster.name).filter(|_| cluster.hub == picture.hub_of_clusters());
                td.cell {
                    @if let Some((health, cause)) = cell {
                        @let cause = cause.map(|cause| format!(". {cause}")).unwrap_or_default();
                        a.(health) href=(address) tabindex="-1" aria-label=(health)
                            title={ (cluster.label()) ": " (health) (cause) } { (shape(*health)) }
                    }
                }
            }
        }
    }
}

#[test]
fn a_long_name_keeps_its_end() {
    assert_eq!(shortened("production-europe-west4-payments-017"), "produc…t4-payments-017");
    assert_eq!(shortened("lima"), "lima");
}
