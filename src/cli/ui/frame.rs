//! The frame around every view, which says how far the view can be believed.

use http::StatusCode;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

use super::{
    board::{Board, Origin},
    parts::{notice, prose, time},
};
use crate::{cli::overview::NO_HUB, fold::name_some};

pub struct Page {
    pub title: String,
    pub code: StatusCode,
    pub content: Markup,
}

impl Page {
    pub fn new(title: impl ToString, content: Markup) -> Self {
        Self { title: title.to_string(), code: StatusCode::OK, content }
    }

    pub fn notice(title: &str, advice: &str) -> Self {
        Self::new(title, notice(title, advice))
    }

    pub fn with_code(self, code: StatusCode) -> Self {
        Self { code, ..self }
    }

    /// For what is not on the board. It is said not to exist only if we would have seen it.
    pub fn absent(board: &Board, title: &str, advice: &str, now: Timestamp) -> Self {
        if let Some(staleness) = board.staleness(now) {
            let advice = format!("There may be more than is shown: {}.", staleness.cause);
            Self::notice("It cannot be seen now", &advice).with_code(StatusCode::SERVICE_UNAVAILABLE)
        } else if board.is_no_hub {
            Self::notice("Not a hub", &format!("There is nothing to show, since {NO_HUB}."))
        } else if !board.forbidden.is_empty() {
            let advice = format!("It may be among the {}, which you may not list.", name_some(&board.forbidden));
            Self::notice("Nothing that you may read", &advice).with_code(StatusCode::FORBIDDEN)
        } else {
            Self::notice(title, advice)
        }
    }

    /// The same, for an address that names one thing.
    pub fn not_found(board: &Board, advice: &str, now: Timestamp) -> Self {
        let page = Self::absent(board, "Not found", advice, now);
        if page.code == StatusCode::OK { page.with_code(StatusCode::NOT_FOUND) } else { page }
    }

    pub fn framed(self, board: &Board, now: Timestamp) -> Markup {
        let has_data = !matches!(board.origin, Origin::Loading | Origin::Failed(_));
        let staleness = board.staleness(now);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { @if staleness.is_some() { "(Old) " } (self.title) " · statusfold" }
                    link rel="icon" href="/icon.svg";
                    link rel="stylesheet" href="/page.css";
                    script src="/page.js" defer {}
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    header {
                        div.bar {
                            a.brand href="/" { img src="/icon.svg" alt=""; "statusfold" }
                            nav { a href="/" { "Fleet" } a href="/clusters" { "Clusters" } }
                            span #age {
                                @match staleness.as_ref().filter(|_| has_data) {
                                    Some(staleness) => strong { "Not live: " (age(staleness.since, now)) " old" },
                                    None => (origin(&board.origin, now)),
                                }
                            }
                        }
                        p #offline .alarm hidden {
                            span role="alert" { "This is old: statusfold ui has stopped answering. " } span #silence {}
                        }
                        div #warning role="alert" {
                            @if let Some(staleness) = &staleness {
                                p.alarm { "This is old or incomplete: " (prose(&staleness.cause)) }
                            }
                        }
                    }
                    main #content tabindex="-1" { (limits(board)) (self.content) }
                }
            }
        }
    }
}

fn origin(origin: &Origin, now: Timestamp) -> Markup {
    html! {
        @match origin {
            Origin::Loading => "Loading",
            Origin::Failed(_) => "Not live",
            Origin::Folded => { "Live, " (now.strftime("%T")) " UTC" }
            Origin::Stored => { "Stored statuses, read " (now.strftime("%T")) " UTC" }
            Origin::Saved(then) => { "Saved objects, as of " (time(*then)) }
        }
    }
}

fn age(since: Timestamp, now: Timestamp) -> String {
    match now.duration_since(since).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    }
}

/// What the page leaves out, and why.
fn limits(board: &Board) -> Markup {
    let mut limits = Vec::new();
    if let Some(namespace) = &board.namespace {
        limits.push(format!("Only the namespace `{namespace}` is read."));
    }
    if matches!(board.origin, Origin::Stored) {
        limits.push(
            "You may not read the clusters' reports, so these are the statuses that the controller stored.".into(),
        );
    }
    if !board.forbidden.is_empty() {
        limits.push(format!("You may not list {}, so what depends on them is missing.", board.forbidden.join(", ")));
    }
    html! { @if !limits.is_empty() { p #limits .remark { (prose(&limits.join(" "))) } } }
}
