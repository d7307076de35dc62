//! Serves HTTP to a bounded number of clients.

use std::{collections::VecDeque, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

const MAX_CONNECTIONS: usize = 32;
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// A new client pushes out the oldest, so that idle ones can use up neither the server nor the process's files.
pub fn serve(listener: TcpListener, routes: Router) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
        let mut connections: VecDeque<AbortOnDropHandle<_>> = VecDeque::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                connections.pop_front();
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            connections.retain(|connection| !connection.is_finished());
            if connections.len() >= MAX_CONNECTIONS {
                connections.pop_front();
            }
            let mut builder = http1::Builder::new();
            builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
            let connection = builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
            connections.push_back(AbortOnDropHandle::new(tokio::spawn(connection)));
            // Lets the connections that were pushed out close.
            tokio::task::yield_now().await;
        }
    }))
}
