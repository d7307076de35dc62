//! Lists and watches one collection, reducing each object as it arrives.
//!
//! kube's own watcher is not used: it cannot say when a broken watch is live again, retries an
//! expired version for ever, has no deadline on lists, and logs whole pages, Secrets included.

mod decoder;
mod list;

use std::{borrow::Cow, sync::Arc, time::Duration};

use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::{Notify, mpsc},
    time::Instant,
};

use super::client::{Call, Client, JSON, refusal};
use crate::{
    api::{HubError, names::collection_path, object::Object},
    engine::{Collection, Form, Narrowing, Reduce, Role, Signal, Update, WatchId, back_off},
    report::Pool,
};

/// Short, since a connection that hangs in silence is noticed only when this has passed.
const WATCH_SECONDS: u64 = 30;
const WATCH_MARGIN: Duration = Duration::from_secs(5);
const SHORTEST_WATCH: Duration = Duration::from_millis(250);

/// Where one watch's signals go.
pub struct Sink {
    id: WatchId,
    sender: mpsc::Sender<(WatchId, Signal)>,
}

impl Sink {
    pub fn new(id: WatchId, sender: mpsc::Sender<(WatchId, Signal)>) -> Self {
        Self { id, sender }
    }

    pub async fn send(&self, signal: Signal) {
        // The receiver goes only with the session, which aborts the watch.
        let _ = self.sender.send((self.id, signal)).await;
    }
}

pub struct Watch {
    client: Client,
    collection: Collection,
    plural: String,
    reduce: Reduce,
    pool: Pool,
    /// Asks for a new list.
    relist: Arc<Notify>,
    sink: Sink,
    /// It is of one application, whose own object says which reports there must be.
    is_for_one: bool,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: Object<'a>,
}

/// How a watch that did not fail came to an end.
#[derive(PartialEq)]
enum Ending {
    OnTime,
    /// On time, without a single event or bookmark.
    Silent,
    Early,
}

impl Watch {
    pub fn new(
        client: Client,
        collection: Collection,
        reduce: Reduce,
        pool: Pool,
        relist: Arc<Notify>,
        sink: Sink,
        is_for_one: bool,
    ) -> Self {
        Self {
            client,
            plural: collection.kind.names().plural.to_owned(),
            collection,
            reduce,
            pool,
            relist,
            sink,
            is_for_one,
        }
    }

    /// Runs until its task is aborted.
    ///
    /// Every failure leads to a new list. A server whose etcd was restored accepts a watch from a version that it
    /// has not reached, and then says nothing.
    pub async fn run(mut self) {
        let mut failures = 0;
        loop {
            let started = Instant::now();
            let result = self.list_and_watch().await;
            // Reset the back-off only after a watch has lasted a few seconds: a list can succeed while every watch fails.
            if started.elapsed() > WATCH_MARGIN {
                failures = 0;
            }
            let Err(error) = result else { continue };
            if self.is_not_served(&error).await {
                self.sink.send(Signal::NotInstalled).await;
                self.until_served().await;
                continue;
            }
            failures += 1;
            let delay = back_off(failures, started.elapsed().subsec_nanos().into()).max(error.retry_after());
            self.sink.send(Signal::Failed(error)).await;
            tokio::time::sleep(delay).await;
        }
    }

    /// Permissions are checked first, so a kind that does not exist can also be refused.
    async fn is_not_served(&self, error: &HubError) -> bool {
        match error.code() {
            Some(404) => true,
            Some(403) => self.client.plural_of(&self.collection.kind.names()).await == Ok(None),
            _ => false,
        }
    }

    async fn until_served(&self) {
        let seconds = match self.collection.kind.spec.role {
            Role::Template => 60,
            Role::Intent => 10,
            _ => 3,
        };
        loop {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            if self.client.plural_of(&self.collection.kind.names()).await != Ok(None) {
                return;
            }
        }
    }

    /// Returns when a new list is needed.
    async fn list_and_watch(&mut self) -> Result<(), HubError> {
        if self.collection.kind.spec.role == Role::Template {
            self.find_template_kind().await?;
        }
        let mut version = self.list().await?;
        loop {
            match self.watch(&mut version).await? {
                Ending::OnTime => {}
                Ending::Silent if is_at_least(&self.current_version().await?, &version) => {}
                // A change to a CRD closes its watches, and changes how stored objects read without any event.
                Ending::Silent | Ending::Early => return Ok(()),
            }
        }
    }

    /// A template that we may not read is as good as absent, and asking first keeps refusals out of the audit log.
    async fn find_template_kind(&mut self) -> Result<(), HubError> {
        let names = self.collection.kind.names();
        let absent = || HubError::refused(404, "it is not served to us");
        self.plural = self.client.plural_of(&names).await?.ok_or_else(absent)?;
        let is_allowed = self.client.may_watch(names.group, &self.plural, &self.collection.narrowing.namespace).await?;
        if is_allowed { Ok(()) } else { Err(absent()) }
    }

    fn url(&self, parameters: &[(&str, &str)]) -> String {
        self.url_of(&self.collection.narrowing, parameters)
    }

    fn url_of(&self, narrowing: &Narrowing, parameters: &[(&str, &str)]) -> String {
        let kind = &self.collection.kind;
        let query = narrowing.query(kind.spec.selector, parameters);
        format!("{}?{query}", collection_path(&kind.names().api_version(), &narrowing.namespace, &self.plural))
    }

    fn accept(&self, shape: &str) -> String {
        if self.collection.kind.spec.form == Form::Metadata {
            format!("{JSON};as={shape};g=meta.k8s.io;v=v1")
        } else {
            JSON.to_owned()
        }
    }

    fn change(&mut self, object: &Object) -> Update {
        let key = self.pool.key(&object.metadata.namespace, &object.metadata.name);
        Update { key, change: (self.reduce)(Some(object), &mut self.pool), is_gone: false }
    }

    async fn watch(&mut self, version: &mut String) -> Result<Ending, HubError> {
        let seconds = WATCH_SECONDS.to_string();
        let url = self.url(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds),
            ("resourceVersion", version),
        ]);
        let accept = self.accept("PartialObjectMetadata");
        let mut body = self.client.open(Call { accept: &accept, ..Call::get(&url) }).await?.into_body();
        let started = Instant::now();
        let relist = self.relist.clone();
        let ends = started + Duration::from_secs(WATCH_SECONDS);
        let mut pending = Vec::new();
        let mut last_heard = None;
        loop {
            let frame = tokio::select! {
                biased;
                () = relist.notified() => return Ok(Ending::Early),
                frame = body.frame() => frame,
                () = tokio::time::sleep_until(ends.max(last_heard.unwrap_or(ends)) + WATCH_MARGIN) => {
                    return Err(self.client.unreachable("a watch went silent"));
                }
            };
            let Some(frame) = frame else { break };
            let Ok(data) = frame.map_err(|_| self.client.unreachable("a watch was cut"))?.into_data() else { continue };
            last_heard = Some(Instant::now());
            pending.extend_from_slice(&data);
            let Some(last_break) = data.iter().rposition(|byte| *byte == b'\n') else { continue };
            let complete = pending.len() - (data.len() - last_break - 1);
            self.deliver(&pending[..complete], version).await?;
            pending.drain(..complete);
        }
        if started.elapsed() < SHORTEST_WATCH {
            return Err(self.client.unreachable("it closed a watch at once"));
        }
        if Instant::now() + WATCH_MARGIN < ends {
            // Until the next list is in, what we hold may be stale.
            self.sink.send(Signal::Restarted).await;
            return Ok(Ending::Early);
        }
        Ok(if last_heard.is_some() { Ending::OnTime } else { Ending::Silent })
    }

    async fn deliver(&mut self, lines: &[u8], version: &mut String) -> Result<(), HubError> {
        let mut changes = Vec::new();
        let mut result = Ok(());
        // The strict check is much faster than the lossy one.
        let text = str::from_utf8(lines).map_or_else(|_| String::from_utf8_lossy(lines), Cow::Borrowed);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let Some(Event { r#type, object }) =
                serde_json::from_str::<Event>(line).ok().filter(|event| event.r#type != "ERROR")
            else {
                // An event that cannot be read is as good as a lost one, so it too leads to a new list.
                let event: Value = serde_json::from_str(line).unwrap_or_default();
                let status = kube::core::Status::deserialize(&event["object"]).unwrap_or_default();
                let code = if event["type"] == "ERROR" && status.code != 0 { status.code } else { 410 };
                result = Err(HubError::Refused(refusal(code, &status)));
                break;
            };
            version.replace_range(.., &object.metadata.resource_version);
            match r#type {
                "BOOKMARK" => {}
                "DELETED" => changes.push(Update {
                    key: object.metadata.key(),
                    change: (self.reduce)(None, &mut self.pool),
                    is_gone: true,
                }),
                _ => changes.push(self.change(&object)),
            }
        }
        if !changes.is_empty() {
            self.sink.send(Signal::Changes(changes)).await;
        }
        result
    }
}

/// Versions that are not numbers cannot be compared, and then only equality counts.
fn is_at_least(version: &str, other: &str) -> bool {
    match (version.parse::<u128>(), other.parse::<u128>()) {
        (Ok(version), Ok(other)) => version >= other,
        _ => version == other,
    }
}
