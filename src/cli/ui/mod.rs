//! `statusfold ui`. One loop keeps a board up to date, and another draws the views from it.

mod application;
mod board;
mod cluster;
mod fleet;
mod follow;
mod frame;
mod grid;
mod parts;
mod server;

use std::{cell::RefCell, net::SocketAddr, path::PathBuf};

use clap::Args;
use http::StatusCode;
use jiff::Timestamp;
use tokio::{net::TcpListener, sync::mpsc};

use self::{
    board::{Board, Origin},
    follow::Follower,
    frame::Page,
    server::{Query, Reply, Request},
};
use super::{
    args::{Failure, FoldArgs, HubArgs, MemberArgs, ReservedNamespace, namespace},
    dump::Dump,
    next::Commands,
    output::{self, Format},
};
use crate::{
    engine::{Discovery, Picture, WatchScope},
    hubs::Options,
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold ui
  statusfold ui --listen 127.0.0.1:9000 -f dump.yaml")]
pub struct Ui {
    /// A loopback address; the port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:8347", value_parser = loopback, value_name = "ADDRESS")]
    listen: SocketAddr,
    /// Show saved objects instead of a hub
    #[arg(short, long, num_args = 1.., value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// Read only this namespace [default: all, or the context's if you may read no more]
    #[arg(short, long, value_parser = namespace, conflicts_with = "filename")]
    namespace: Option<String>,
    #[command(flatten)]
    fold: FoldArgs,
    #[command(flatten)]
    reserved: ReservedNamespace,
    #[command(flatten)]
    members: MemberArgs,
}

fn loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address: SocketAddr =
        text.replace("localhost", "127.0.0.1").parse().map_err(|_| "expected an address such as 127.0.0.1:8347")?;
    if address.ip().is_loopback() {
        Ok(address)
    } else {
        Err("the page has no login, so it listens on loopback only; reach it with ssh -L")
    }
}

impl Ui {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        if !self.filename.is_empty() {
            let board = RefCell::new(self.saved()?);
            let (_server, requests) = self.listen().await?;
            answer(requests, &board).await;
            return Ok(0);
        }
        let scope = WatchScope { discovery: Discovery::On, ..WatchScope::whole_hub() };
        let mut setup = self.fold.setup(scope, self.reserved.options());
        let access = self.members.open(&mut setup)?;
        let client = hub.connect().await?;
        let commands = Commands::new(hub, &self.fold, &self.reserved, &self.members);
        let board = RefCell::new(Board::new(Origin::Loading, Some(commands), Timestamp::now()));
        let follower = Follower { client: &client, setup, access, namespace: self.namespace.as_deref(), board: &board };
        let (_server, requests) = self.listen().await?;
        tokio::select! {
            () = answer(requests, &board) => Ok(0),
            never = follower.run() => match never {},
            never = follow::probe(&client, &board) => match never {},
        }
    }

    fn saved(&self) -> Result<Board, Failure> {
        let scope = WatchScope { discovery: Discovery::On, ..WatchScope::default() };
        let dump = Dump::read(&self.filename, None, &self.fold.setup(scope, Options::default()))?;
        let engine = &dump.snapshot.engine;
        let mut board = Board::new(Origin::Saved(dump.now), None, dump.now);
        for target in engine.subjects() {
            board.pictures.extend(engine.picture(&target, dump.now).map(|picture| (target, picture)));
        }
        board.known_clusters = engine.known_clusters();
        Ok(board)
    }

    async fn listen(&self) -> Result<(impl Drop, mpsc::Receiver<Request>), Failure> {
        let listener = TcpListener::bind(self.listen).await;
        let listener = listener
            .map_err(|error| format!("cannot listen on {}: {error}; choose another with --listen", self.listen))?;
        output::print(&format!("Open http://{}/ (Ctrl-C stops it)\n", listener.local_addr()?))?;
        Ok(server::start(listener))
    }
}

async fn answer(mut requests: mpsc::Receiver<Request>, board: &RefCell<Board>) {
    while let Some(Request { path, query, reply }) = requests.recv().await {
        let now = Timestamp::now();
        let mut board = board.borrow_mut();
        board.age(now);
        let answer = if path == "/api/applications" {
            data(&board, now)
        } else {
            let page = page(&board, &path, &query, now);
            Reply::Html(page.code, page.framed(&board, now).into_string())
        };
        // The browser may have gone.
        let _ = reply.send(answer);
    }
}

fn data(board: &Board, now: Timestamp) -> Reply {
    if matches!(board.origin, Origin::Loading | Origin::Failed(_)) {
        return Reply::Json(StatusCode::SERVICE_UNAVAILABLE, String::new());
    }
    let list = output::list(board.pictures.values().map(Picture::object).collect());
    // Old data is still given, but not as a success.
    let code = if board.staleness(now).is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    Reply::Json(code, output::encode(&list, Format::Json).unwrap_or_default())
}

fn page(board: &Board, path: &str, query: &Query, now: Timestamp) -> Page {
    match (&board.origin, path) {
        (Origin::Loading, _) => Page::notice("Reading the hub", "The first list of a large hub takes some seconds."),
        (Origin::Failed(error), _) if error.is_forbidden() => {
            let advice = format!("{error}. If you have rights in one namespace, start the page with `-n NAMESPACE`.");
            Page::notice("You may not read this hub", &advice).with_code(StatusCode::FORBIDDEN)
        }
        (Origin::Failed(error), _) => Page::notice("The hub cannot be read", &format!("{error}. It keeps trying."))
            .with_code(StatusCode::SERVICE_UNAVAILABLE),
        (_, "/") => fleet::page(board, query, now),
        (_, "/application") => application::page(board, query, now),
        (_, "/clusters") => cluster::list(board, query, now),
        (_, "/cluster") => cluster::page(board, query, now),
        _ => Page::notice("Not found", "There is no such page.").with_code(StatusCode::NOT_FOUND),
    }
}
