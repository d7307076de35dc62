//! `statusfold ui`. One loop owns the engine, and answers the server's requests between its steps.

mod application;
mod cluster;
mod fleet;
mod frame;
mod server;

use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf};

use clap::Args;
use http::StatusCode;
use jiff::Timestamp;
use tokio::{net::TcpListener, sync::mpsc};

use self::{
    frame::{Age, Fleet, Page},
    server::{Query, Reply, Request},
};
use super::{
    args::{Failure, FoldArgs, HubArgs, MemberArgs, ReservedNamespace, namespace},
    dump::Dump,
    live::Live,
    output::{self, Format},
};
use crate::{
    engine::{Discovery, Input, Mode, Picture, Target, WatchScope},
    hubs::Options,
    runtime::session::Session,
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
    /// Read only this namespace [default: all]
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
            let scope = WatchScope { discovery: Discovery::On, ..WatchScope::default() };
            let dump = Dump::read(&self.filename, None, &self.fold.setup(scope, Options::default()))?;
            let engine = &dump.snapshot.engine;
            let pictures = engine
                .subjects()
                .into_iter()
                .filter_map(|target| Some((target.clone(), engine.picture(&target, dump.now)?)));
            let fleet = Fleet { engine, pictures: &pictures.collect(), age: Age::Saved(dump.now) };
            let (_server, mut requests) = self.listen().await?;
            while let Some(request) = requests.recv().await {
                fleet.answer(request);
            }
            return Ok(0);
        }
        let mut scope = WatchScope { discovery: Discovery::On, ..WatchScope::whole_hub() };
        scope.namespaces.extend(self.namespace.clone());
        let mut setup = self.fold.setup(scope, self.reserved.options());
        let access = self.members.open(&mut setup)?;
        let mut session = Session::new(hub.connect().await?, setup.engine(Mode::Follow), None, access);
        session.reporter.folded = Some(Default::default());
        let (_server, requests) = self.listen().await?;
        follow(Live { session }, requests).await;
        Ok(0)
    }

    async fn listen(&self) -> Result<(impl Drop, mpsc::Receiver<Request>), Failure> {
        let listener = TcpListener::bind(self.listen).await;
        let listener = listener
            .map_err(|error| format!("cannot listen on {}: {error}; choose another with --listen", self.listen))?;
        output::print(&format!("Open http://{}/ (Ctrl-C stops it)\n", listener.local_addr()?))?;
        Ok(server::start(listener))
    }
}

async fn follow(mut live: Live, mut requests: mpsc::Receiver<Request>) {
    let mut pictures = BTreeMap::new();
    let mut has_listed = false;
    loop {
        if !has_listed && live.engine().has_settled() {
            has_listed = true;
            live.session.handle(Input::Mode(Mode::Look));
        }
        let request = tokio::select! {
            () = live.session.step() => continue,
            request = requests.recv() => request,
        };
        let Some(request) = request else { return };
        if has_listed {
            refresh(&mut live, &mut pictures);
        }
        let age = match live.engine().unreadiness() {
            _ if !has_listed => Age::Loading,
            Some(cause) => Age::Stale(cause),
            None => Age::Live(Timestamp::now()),
        };
        Fleet { engine: live.engine(), pictures: &pictures, age }.answer(request);
    }
}

/// Draws again only what the engine has folded since. What cannot be seen now keeps its last picture.
fn refresh(live: &mut Live, pictures: &mut BTreeMap<Target, Picture>) {
    let folded = live.session.reporter.folded.replace(Default::default()).unwrap_or_default();
    let mut old = std::mem::take(pictures);
    for target in live.engine().subjects() {
        let known = old.remove(&target);
        let is_current = known.is_some() && !folded.contains(&target);
        let new = if is_current { None } else { live.picture(&target).ok().flatten() };
        if new.is_none() && !is_current {
            live.session.reporter.folded.get_or_insert_default().insert(target.clone());
        }
        pictures.extend(new.or(known).map(|picture| (target, picture)));
    }
}

impl Fleet<'_> {
    fn answer(&self, Request { path, query, reply }: Request) {
        // The browser may have gone.
        let _ = reply.send(if path == "/api/applications" { self.data() } else { self.page(&path, &query) });
    }

    fn data(&self) -> Reply {
        if matches!(self.age, Age::Loading | Age::Stale(_)) && self.pictures.is_empty() {
            return Reply::Json(StatusCode::SERVICE_UNAVAILABLE, String::new());
        }
        let list = output::list(self.pictures.values().map(Picture::object).collect());
        // Old data is still given, but not as a success.
        let code = if matches!(self.age, Age::Stale(_)) { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
        Reply::Json(code, output::encode(&list, Format::Json).unwrap_or_default())
    }

    fn page(&self, path: &str, query: &Query) -> Reply {
        let page = match path {
            _ if matches!(self.age, Age::Loading) => {
                Some(Page::notice("Reading the hub", "The first list of a large hub takes some seconds."))
            }
            "/" => Some(fleet::page(self, query)),
            "/application" => application::page(self, query),
            "/clusters" => Some(cluster::list(self, query)),
            "/cluster" => cluster::page(self, query.get("name")),
            _ => None,
        };
        let code = if page.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
        let page = page
            .unwrap_or_else(|| Page::notice("Not found", "It may have been deleted. Fleet lists all that there is."));
        Reply::Html(code, page.framed(&self.age).into_string())
    }
}
