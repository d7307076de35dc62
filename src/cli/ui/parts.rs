//! The small parts that the views share.

use jiff::Timestamp;
use maud::{Markup, html};

use super::server::Query;
use crate::{
    api::status::{Health, whole_second},
    cli::overview::Standing,
    engine::{ClusterPicture, HubId, Picture, Since},
};

pub fn notice(title: &str, advice: &str) -> Markup {
    html! { section.notice { h1 { (title) } p.message { (prose(advice)) } } }
}

/// Text in which a pair of backticks marks code. A lone one stays as it is.
pub fn prose(text: &str) -> Markup {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        pieces.push((before, code));
        rest = after;
    }
    html! { @for (before, code) in pieces { (before) code { (code) } } (rest) }
}

pub fn command(text: &str) -> Markup {
    html! { pre.command { (text) } }
}

pub fn time(time: Timestamp) -> Markup {
    html! { time datetime=(whole_second(time)) { (time.strftime("%F %T")) " UTC" } }
}

pub fn since(since: Since) -> Markup {
    match since {
        Since::Exactly(then) => html! { "since " (time(then)) },
        Since::AtLeast(then) => html! { "at least since " (time(then)) },
    }
}

/// Each health has a shape of its own, so that colour is never the only signal.
pub fn shape(health: Health) -> &'static str {
    match health {
        Health::Healthy => "✓",
        Health::Suspended => "‖",
        Health::Progressing => "◐",
        Health::Unknown => "?",
        Health::Degraded => "✕",
    }
}

pub fn badge(health: Health, text: impl ToString) -> Markup {
    html! { span.badge.(health) { span aria-hidden="true" { (shape(health)) } " " (text.to_string()) } }
}

pub fn standing(picture: &Picture) -> Markup {
    let Standing { health, word, aside } = Standing::of(picture);
    html! { (badge(health, word)) @if let Some(aside) = aside { " " small { (aside) } } }
}

pub fn application_address(picture: &Picture) -> String {
    Query::default().with("namespace", &picture.id.namespace).with("name", picture.short_name()).at("/application")
}

pub fn application_link(picture: &Picture) -> Markup {
    html! { a href=(application_address(picture)) { (picture.short_name()) } " " small { (picture.id.namespace) } }
}

pub fn cluster_address(hub: Option<HubId>, name: &str) -> String {
    Query::default().with("name", name).with("hub", hub.map_or("", |hub| hub.0)).at("/cluster")
}

pub fn cluster_link(cluster: &ClusterPicture) -> Markup {
    html! { a href=(cluster_address(cluster.hub, &cluster.name)) { (cluster.label()) } }
}

/// A long list, cut into pages by one parameter of a query.
pub struct Pages<'a> {
    pub path: &'a str,
    pub query: &'a Query,
    pub parameter: &'a str,
    pub size: usize,
    pub noun: &'a str,
}

impl Pages<'_> {
    /// The part that is asked for, and the links to the others.
    pub fn of<'a, T>(&self, all: &'a [T]) -> (&'a [T], Markup) {
        let last = all.len().saturating_sub(1) / self.size;
        let number = self.query.get(self.parameter).parse().unwrap_or(0).min(last);
        let start = number * self.size;
        let end = all.len().min(start + self.size);
        let address = |number: usize| self.query.clone().with(self.parameter, number).at(self.path);
        let links = html! {
            @if last > 0 {
                span.pages {
                    (self.noun) " " (start + 1) "–" (end) " of " (all.len()) ", worst first"
                    @if number > 0 { a href=(address(number - 1)) { "Previous" } }
                    @if number < last { a href=(address(number + 1)) { "Next" } }
                }
            }
        };
        (&all[start..end], links)
    }
}

#[test]
fn backticks_become_code_and_the_rest_stays_text() {
    assert_eq!(prose("run `a <b>` or ` <i>").into_string(), "run <code>a &lt;b&gt;</code> or ` &lt;i&gt;");
}
