//! What every view shares: the frame around it, and the small parts that show a health.

use std::collections::BTreeMap;

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

use super::server::Query;
use crate::{
    api::status::{Health, State, whole_second},
    engine::{Engine, Picture, Target},
};

/// What the views are drawn from.
pub struct Fleet<'a> {
    pub engine: &'a Engine,
    pub pictures: &'a BTreeMap<Target, Picture>,
    pub age: Age,
}

/// How far the data can be believed.
pub enum Age {
    Loading,
    Live(Timestamp),
    Saved(Timestamp),
    /// With the cause.
    Stale(String),
}

pub struct Page {
    pub title: String,
    /// A form, which is left alone when the rest is updated.
    pub controls: Markup,
    pub content: Markup,
}

impl Page {
    pub fn new(title: impl ToString, content: Markup) -> Self {
        Self { title: title.to_string(), controls: html! {}, content }
    }

    pub fn notice(title: &str, advice: &str) -> Self {
        Self::new(title, notice(title, advice))
    }

    pub fn framed(self, age: &Age) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · statusfold" }
                    link rel="icon" href="/icon.svg";
                    link rel="stylesheet" href="/page.css";
                    script src="/page.js" defer {}
                }
                body {
                    header {
                        a.brand href="/" { img src="/icon.svg" alt=""; "statusfold" }
                        nav { a href="/" { "Fleet" } a href="/clusters" { "Clusters" } }
                        span #age { (age_line(age)) }
                    }
                    p #offline .alarm role="alert" hidden {
                        "This is old: statusfold ui has stopped answering. Start it again, and the page will go on."
                    }
                    div #warning role="alert" {
                        @if let Age::Stale(cause) = age {
                            p.alarm { "This may be old or incomplete: " (cause) ". Check the connection and your rights; it keeps trying." }
                        }
                    }
                    div #controls { (self.controls) }
                    main #content { (self.content) }
                }
            }
        }
    }
}

fn age_line(age: &Age) -> Markup {
    html! {
        @match age {
            Age::Loading => "Loading",
            Age::Live(now) => { "Live, " (now.strftime("%T")) " UTC" }
            Age::Saved(then) => { "Saved objects, as of " (time(*then)) }
            Age::Stale(_) => "Not live",
        }
    }
}

pub fn notice(title: &str, advice: &str) -> Markup {
    html! { section.notice { h1 { (title) } p { (advice) } } }
}

pub fn time(time: Timestamp) -> Markup {
    html! { time datetime=(whole_second(time)) { (time.strftime("%F %T")) " UTC" } }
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

/// An application is never shown as Healthy unless it is Ready.
pub fn standing(picture: &Picture) -> Health {
    match picture.state() {
        State::Ready => picture.health(),
        State::Reconciling if picture.health() == Health::Healthy => Health::Progressing,
        State::Reconciling => picture.health(),
        State::Stalled => Health::Degraded,
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn application_address(picture: &Picture) -> String {
    Query::default().with("namespace", &picture.id.namespace).with("name", picture.short_name()).at("/application")
}

pub fn application_link(picture: &Picture) -> Markup {
    html! { a href=(application_address(picture)) { (picture.short_name()) } " " small { (picture.id.namespace) } }
}

pub fn cluster_link(name: &str) -> Markup {
    html! { a href=(Query::default().with("name", name).at("/cluster")) { (name) } }
}

/// The part of a long list that the query's `parameter` asks for, and the links to the others.
pub fn paged<'a, T>(
    all: &'a [T],
    size: usize,
    noun: &str,
    (path, query, parameter): (&str, &Query, &str),
) -> (&'a [T], Markup) {
    let last = all.len().saturating_sub(1) / size;
    let number = query.get(parameter).parse().unwrap_or(0).min(last);
    let start = number * size;
    let end = all.len().min((number + 1) * size);
    let address = |number: usize| query.clone().with(parameter, number).at(path);
    let links = html! {
        @if last > 0 {
            span.pages {
                (noun) " " (start + 1) "–" (end) " of " (all.len()) ", worst first"
                @if number > 0 { a href=(address(number - 1)) { "Previous" } }
                @if number < last { a href=(address(number + 1)) { "Next" } }
            }
        }
    };
    (&all[start..end], links)
}
