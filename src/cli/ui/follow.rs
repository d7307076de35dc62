//! Keeps the board up to date, from as much of the hub as the caller may read.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::board::{Board, News, Origin};
use crate::{
    api::HubError,
    cli::{live::Live, stored},
    engine::{Lapse, Target, WatchedKind, ours},
    hubs::Setup,
    runtime::{
        client::{Call, Client},
        members::Access,
    },
};

const PROBE_EVERY: Duration = Duration::from_secs(2);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
const REFRESH_EVERY: Duration = Duration::from_millis(500);
const READ_STORED_EVERY: Duration = Duration::from_secs(2);
const RETRY_EVERY: Duration = Duration::from_secs(3);

/// A watch that hangs looks like a quiet one for half a minute, so the hub is also asked directly.
pub async fn probe(client: &Client, board: &RefCell<Board>) -> Infallible {
    loop {
        let result = match client.bytes(Call { accept: "*/*", timeout: PROBE_TIMEOUT, ..Call::get("/readyz") }).await {
            Ok(_) => Ok(()),
            // A gateway may not pass this path on, but it has answered.
            Err(error) if matches!(error.code(), Some(403 | 404)) => Ok(()),
            Err(error) => Err(error),
        };
        board.borrow_mut().note_probe(result, Timestamp::now());
        tokio::time::sleep(PROBE_EVERY).await;
    }
}

pub struct Follower<'a> {
    pub client: &'a Client,
    pub setup: Setup,
    pub access: Arc<Access>,
    /// From `--namespace`.
    pub namespace: Option<&'a str>,
    pub board: &'a RefCell<Board>,
}

impl Follower<'_> {
    pub async fn run(&self) -> Infallible {
        loop {
            let Err(error) = self.follow().await;
            self.board.borrow_mut().origin = Origin::Failed(error);
            tokio::time::sleep(RETRY_EVERY).await;
        }
    }

    /// Tries the whole hub, then the context's namespace, and then the same for stored statuses.
    async fn follow(&self) -> Result<Infallible, HubError> {
        let namespaces = match self.namespace {
            Some(namespace) => vec![Some(namespace)],
            None => vec![None, Some(self.client.namespace())],
        };
        for namespace in &namespaces {
            let mut setup = self.setup.clone();
            setup.config.scope.namespaces.extend(namespace.map(str::to_owned));
            match Live::open(self.client, &setup, &self.access).await {
                Ok(live) => return Ok(self.fold(live, *namespace).await),
                Err(error) if error.is_forbidden() => {}
                Err(error) => return Err(error),
            }
        }
        self.follow_stored().await
    }

    /// Of the whole hub, unless more kinds can be listed in the context's namespace. Only the first list can fail it.
    async fn follow_stored(&self) -> Result<Infallible, HubError> {
        let mut namespace = self.namespace;
        let mut listing = stored::list(self.client, namespace.unwrap_or_default()).await;
        if namespace.is_none() {
            let narrow = stored::list(self.client, self.client.namespace()).await;
            let failures =
                |listing: &Result<stored::Listing, _>| listing.as_ref().map_or(usize::MAX, |it| it.failures.len());
            if failures(&narrow) < failures(&listing) {
                listing = narrow;
                namespace = Some(self.client.namespace());
            }
        }
        self.show_stored(listing?, namespace);
        loop {
            tokio::time::sleep(READ_STORED_EVERY).await;
            match stored::list(self.client, namespace.unwrap_or_default()).await {
                Ok(listing) => self.show_stored(listing, namespace),
                Err(error) => {
                    let mut board = self.board.borrow_mut();
                    let all_news = board.pictures.keys().map(|target| (target.clone(), News::Unseen(None))).collect();
                    board.refresh(all_news, Some(error.to_string()), Timestamp::now());
                }
            }
        }
    }

    fn show_stored(&self, listing: stored::Listing, namespace: Option<&str>) {
        let mut board = self.board.borrow_mut();
        let mut all_news = BTreeMap::new();
        let mut unseen_kinds = BTreeSet::new();
        for target in board.pictures.keys() {
            let failed = listing.failures.iter().find(|(kind, _)| Some(*kind) == target.kind());
            unseen_kinds.extend(failed.map(|(kind, _)| *kind));
            all_news.insert(target.clone(), if failed.is_some() { News::Unseen(None) } else { News::Deleted });
        }
        for picture in listing.pictures {
            all_news.insert(picture.target.clone(), News::Changed(Box::new(picture)));
        }
        let mut lapse = None;
        board.forbidden.clear();
        for (kind, error) in listing.failures {
            if error.code() != Some(403) || unseen_kinds.contains(kind) {
                lapse = Some(format!("cannot list {}: {error}", kind.names));
            } else if kind != ours::ROLLUPS || namespace.is_none() {
                board.forbidden.push(kind.names.to_string());
            }
        }
        board.origin = Origin::Stored;
        board.namespace = namespace.map(str::to_owned);
        board.refresh(all_news.into_iter().collect(), lapse, Timestamp::now());
    }

    async fn fold(&self, mut live: Live, namespace: Option<&str>) -> Infallible {
        self.board.borrow_mut().namespace = namespace.map(str::to_owned);
        live.session.reporter.folded = Some(BTreeSet::new());
        live.follow();
        let mut lapses = BTreeMap::new();
        loop {
            let started = Instant::now();
            refresh(&mut live, &mut lapses, &mut self.board.borrow_mut());
            // On a large hub, most of the time must be left to the watches.
            let pause = REFRESH_EVERY.max(started.elapsed() * 4);
            let steps = async {
                loop {
                    live.session.step().await;
                }
            };
            let _: Result<(), _> = tokio::time::timeout(pause, steps).await;
        }
    }
}

/// Draws again only what the engine has folded since, or everything if a watch has failed or recovered.
fn refresh(live: &mut Live, last_lapses: &mut BTreeMap<WatchedKind, Lapse>, board: &mut Board) {
    let now = Timestamp::now();
    live.note_sight(board.silence(now).is_some());
    let folded = live.session.reporter.folded.replace(BTreeSet::new()).unwrap_or_default();
    let engine = live.engine();
    let lapses = engine.lapses();
    let is_all_due = lapses != *last_lapses;
    let lapse = lapses.iter().find_map(|(kind, lapse)| match lapse {
        Lapse::Failing(error) => Some(format!("cannot watch {kind}: {error}")),
        Lapse::Listing => Some(format!("{kind} are being listed again")),
        Lapse::Forbidden => None,
    });

    let subjects: BTreeSet<Target> = engine.subjects().into_iter().collect();
    let mut all_news = Vec::new();
    for target in board.pictures.keys().filter(|target| !subjects.contains(target)) {
        let news = if engine.exists(target) {
            News::Unlisted
        } else if lapse.is_some() {
            News::Unseen(None)
        } else {
            News::Deleted
        };
        all_news.push((target.clone(), news));
    }
    for target in subjects {
        let known = board.pictures.get(&target);
        let is_due = is_all_due || folded.contains(&target) || known.is_none_or(|known| known.old_since.is_some());
        let news = if !engine.sees(&target) {
            News::Unseen(if known.is_none() { live.last_picture(&target).map(Box::new) } else { None })
        } else if !is_due {
            News::Unchanged
        } else {
            live.last_picture(&target).map_or(News::Unseen(None), |picture| News::Changed(Box::new(picture)))
        };
        all_news.push((target, news));
    }

    let forbidden = lapses.iter().filter(|(_, lapse)| **lapse == Lapse::Forbidden);
    board.forbidden = forbidden.map(|(kind, _)| kind.to_string()).collect();
    board.origin = Origin::Folded;
    board.is_no_hub = engine.is_no_hub();
    board.known_clusters = engine.known_clusters();
    board.refresh(all_news, lapse, now);
    *last_lapses = lapses;
}
