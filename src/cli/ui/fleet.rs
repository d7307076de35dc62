//! The fleet: its filters, its totals, and the clusters that are down.

use std::collections::BTreeSet;

use jiff::Timestamp;
use kube::core::{Selector, SelectorExt};
use maud::{Markup, html};

use super::{
    board::Board,
    cluster::{alive_count, outage_command},
    frame::Page,
    grid::grid,
    parts::{badge, cluster_link, command, notice, prose},
    server::Query,
};
use crate::{
    api::status::{Health, State},
    cli::{
        outline::counted,
        overview::{Entry, Standing, entries},
    },
    engine::{ClusterPicture, Picture, Target, parse_selector, selector_from_text},
};

const MAX_OUTAGES: usize = 2;
const MAX_FOUND_CLUSTERS: usize = 12;

pub fn page(board: &Board, query: &Query, now: Timestamp) -> Page {
    if board.pictures.is_empty() {
        return Page::absent(
            board,
            "No application",
            "The hub has none yet. `statusfold doctor` checks its set-up.",
            now,
        );
    }
    let selector = selector(query.get("label"));
    let content = html! {
        (controls(board, query, selector.is_err()))
        @match &selector {
            Ok(selector) => (results(board, query, selector.as_ref())),
            Err(problem) => p #invalid .remark role="alert" { "The label selector is invalid: " (problem) },
        }
    };
    Page::new("Fleet", content)
}

fn selector(text: &str) -> Result<Option<Selector>, String> {
    if text.is_empty() {
        return Ok(None);
    }
    selector_from_text(text).and_then(|selector| parse_selector(&selector)).map(Some).map_err(|error| error.to_string())
}

fn results(board: &Board, query: &Query, selector: Option<&Selector>) -> Markup {
    let search = query.get("search").to_lowercase();
    let is_named = |entry: &Entry| {
        let name_of = |picture: &Picture| format!("{}/{}", picture.id.namespace, picture.short_name()).to_lowercase();
        entry.pictures().any(|picture| name_of(picture).contains(&search))
    };
    let is_found = |cluster: &ClusterPicture| !search.is_empty() && cluster.name.to_lowercase().contains(&search);
    let passes_filters = |picture: &Picture| {
        ["", &*picture.id.namespace].contains(&query.get("namespace"))
            && ["", Standing::of(picture).health.as_str()].contains(&query.get("health"))
    };

    let mut entries = entries(board.pictures.values());
    entries.retain(|entry| entry.pictures().any(passes_filters));
    let mut clusters = board.clusters(&entries);
    clusters.retain(|cluster| selector.is_none_or(|selector| selector.matches(&cluster.labels)));
    let in_found_clusters = placed_in(clusters.iter().filter(|cluster| is_found(cluster)));
    let in_selected_clusters = placed_in(clusters.iter());
    let names_an_application = entries.iter().any(is_named);
    entries.retain(|entry| {
        let target = &entry.picture.target;
        (is_named(entry) || in_found_clusters.contains(target))
            && (selector.is_none() || in_selected_clusters.contains(target))
    });
    if !names_an_application {
        clusters.retain(is_found);
    }
    let found: Vec<&ClusterPicture> = clusters.iter().filter(|cluster| is_found(cluster)).collect();
    html! {
        @if !found.is_empty() {
            p #found .names {
                span { (counted(found.len(), "cluster")) " found:" }
                @for cluster in found.iter().take(MAX_FOUND_CLUSTERS) { (cluster_link(cluster)) " " }
            }
        }
        @if !entries.is_empty() {
            (totals(&entries, &clusters))
            (outages(board, &clusters))
            (grid(&entries, &clusters, query))
        } @else if found.is_empty() {
            (notice("Nothing matches", "Clear the search or a filter."))
        }
    }
}

fn placed_in<'a: 'b, 'b>(clusters: impl Iterator<Item = &'b ClusterPicture<'a>>) -> BTreeSet<&'a Target> {
    clusters.flat_map(|cluster| &cluster.applications).map(|placed| &placed.picture.target).collect()
}

fn controls(board: &Board, query: &Query, is_selector_invalid: bool) -> Markup {
    let mut namespaces: BTreeSet<&str> = board.pictures.values().map(|picture| &*picture.id.namespace).collect();
    namespaces.insert(query.get("namespace"));
    namespaces.remove("");
    let choice = |name: &str, options: Vec<&str>| {
        html! {
            select name=(name) {
                option value="" { "Any" }
                @for option in options { option data-key=(option) selected[option == query.get(name)] { (option) } }
            }
        }
    };
    html! {
        // With autocomplete, Back would show what was typed later above the list from before.
        form role="search" action="/" autocomplete="off" {
            label { "Search" input type="search" name="search" value=(query.get("search")) placeholder="Application or cluster"; }
            label {
                "Cluster labels"
                input name="label" value=(query.get("label")) placeholder="region in (eu,us),!gpu" aria-invalid=(is_selector_invalid);
            }
            label { "Health" (choice("health", Health::WORST_FIRST.map(Health::as_str).into())) }
            label { "Namespace" (choice("namespace", namespaces.into_iter().collect())) }
            button { "Filter" }
        }
    }
}

fn totals(entries: &[Entry], clusters: &[ClusterPicture]) -> Markup {
    let is_ready = |entry: &&Entry| entry.picture.state() == State::Ready && entry.picture.old_since.is_none();
    let count = |health| entries.iter().filter(|entry| Standing::of(entry.picture).health == health).count();
    html! {
        h1 { (entries.iter().filter(is_ready).count()) " of " (counted(entries.len(), "application")) " Ready" }
        p #totals .totals {
            @for health in Health::WORST_FIRST {
                @if count(health) > 0 { (badge(health, format!("{} {health}", count(health)))) }
            }
            span { (alive_count(clusters)) }
        }
    }
}

/// Each is said once here, rather than in the row of every application. Many are folded, to leave room for the grid.
fn outages(board: &Board, clusters: &[ClusterPicture]) -> Markup {
    let dead: Vec<_> = clusters.iter().filter_map(|cluster| Some((cluster, cluster.outage()?))).collect();
    let findings = html! {
        @for (cluster, outage) in &dead {
            div.remark.outage data-key=(cluster.label()) {
                p.message {
                    strong { (cluster_link(cluster)) " is down" } ", with " (counted(cluster.applications.len(), "application"))
                    ": " (prose(&outage.message))
                }
                @if let Some(text) = outage_command(board, cluster) { details { summary { "What to run" } (command(&text)) } }
            }
        }
    };
    if dead.len() <= MAX_OUTAGES {
        return findings;
    }
    html! { details #outages .remark { summary { strong { (dead.len()) " clusters are down" } } (findings) } }
}
