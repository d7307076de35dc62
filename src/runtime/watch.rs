//! Lists and watches one collection, reducing each object as it arrives.
//!
//! kube's own watcher is not used: it cannot say when a broken watch is live again, retries an
//! expired version for ever, has no deadline on lists, and logs whole pages, Secrets included.

use std::{borrow::Cow, sync::Arc, time::Duration};

use http_body_util::BodyExt;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::{Notify, mpsc},
    time::Instant,
};

use super::client::{Call, Client, JSON, refusal};
use crate::{
    api::{
        HubError,
        object::{Key, Object, Part},
    },
    engine::{Collection, WatchId, back_off},
    hubs::{Change, Signal, clusternet::kinds::SUBSCRIPTIONS},
    report::Pool,
};

/// Short, since a connection that hangs in silence is noticed only when this has passed.
const WATCH_SECONDS: u64 = 30;
const WATCH_MARGIN: Duration = Duration::from_secs(5);
const LIST_TIMEOUT: Duration = Duration::from_secs(30);
const LOOK_FOR_KIND_EVERY: Duration = Duration::from_secs(3);
/// A resumed watch has caught up once it pauses this long, or has run for ten times as long.
const CAUGHT_UP: Duration = Duration::from_millis(250);
/// Pages are sized to about this, since a page is what a list costs in memory.
const PAGE_BYTES: usize = 1 << 20;
const FIRST_PAGE_ITEMS: usize = 50;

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
    pub client: Client,
    pub collection: Collection,
    pub pool: Pool,
    /// Asks for a new list.
    pub relist: Arc<Notify>,
    pub sink: Sink,
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: PageMetadata,
    items: Option<Vec<T>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMetadata {
    resource_version: String,
    r#continue: String,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: Object<'a>,
}

impl Watch {
    /// Runs until its task is aborted.
    pub async fn run(mut self) {
        let (mut version, mut failures, mut last_code) = (None, 0, None);
        loop {
            let started = Instant::now();
            let result = match &mut version {
                None => self.list().await.map(|listed| version = Some(listed)),
                Some(since) => self
                    .watch(since, failures > 0)
                    .await
                    .map(|can_resume| version = version.take().filter(|_| can_resume)),
            };
            // A list that works proves little if the watch after it fails at once, so only time forgives.
            if started.elapsed() > WATCH_MARGIN {
                failures = 0;
            }
            match result {
                Ok(()) => {}
                Err(error) if error.code() == Some(404) => {
                    version = None;
                    self.sink.send(Signal::NotInstalled).await;
                    tokio::time::sleep(LOOK_FOR_KIND_EVERY).await;
                }
                Err(error) => {
                    // 504 is the answer to a version from the future, as after etcd was restored.
                    version = version.take().filter(|_| !matches!(error.code(), Some(410 | 504)));
                    // A hub that is back after an outage refuses old versions; that is progress, not one more failure.
                    failures = if last_code.is_none() && error.code().is_some() { 1 } else { failures + 1 };
                    last_code = error.code();
                    let delay = back_off(failures, started.elapsed().subsec_nanos().into()).max(error.retry_after());
                    self.sink.send(Signal::Failed(error)).await;
                    tokio::time::sleep(delay).await;
                }
            }
        }
    }

    fn url(&self, parameters: &[(&str, &str)]) -> String {
        let Collection { kind, namespace, labels } = &self.collection;
        let parameters = parameters
            .iter()
            .copied()
            .chain([("labelSelector", labels.as_str())])
            .filter(|(_, value)| !value.is_empty());
        format!(
            "{}?{}",
            kind.names.path(namespace),
            form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
        )
    }

    fn accept(&self, shape: &str) -> String {
        if self.collection.kind.metadata_only {
            format!("{JSON};as={shape};g=meta.k8s.io;v=v1")
        } else {
            JSON.to_owned()
        }
    }

    fn change(&mut self, object: &Object) -> (Key, Change) {
        (object.metadata.key(), (self.collection.kind.reduce)(Some(object), &mut self.pool))
    }

    /// Returns the version to watch from.
    async fn list(&mut self) -> Result<String, HubError> {
        let (started, accept) = (Timestamp::now(), self.accept("PartialObjectMetadataList"));
        let (mut next, mut limit, mut body) = (String::new(), FIRST_PAGE_ITEMS, Vec::new());
        loop {
            let url = self.url(&[("limit", &limit.to_string()), ("continue", &next)]);
            self.client
                .read_into(&mut body, Call { accept: &accept, timeout: LIST_TIMEOUT, ..Call::get(&url) })
                .await?;
            let (metadata, objects) =
                decode_page(&body).ok_or_else(|| self.client.unreachable("its answer is not a list"))?;
            let changes: Vec<_> = objects.iter().map(|object| self.change(object)).collect();
            limit = (PAGE_BYTES * changes.len() / body.len().max(1)).clamp(10, 1000);
            if next.is_empty() {
                self.sink.send(Signal::Listing).await;
            }
            self.sink.send(Signal::Changes(changes)).await;
            next = metadata.r#continue;
            if next.is_empty() {
                self.sink.send(Signal::Listed(started)).await;
                return Ok(metadata.resource_version);
            }
        }
    }

    /// Returns whether the next watch may carry on from `version`.
    async fn watch(&mut self, version: &mut String, mut is_behind: bool) -> Result<bool, HubError> {
        let seconds = WATCH_SECONDS.to_string();
        let url = self.url(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds),
            ("resourceVersion", version),
        ]);
        let mut body = self
            .client
            .open(Call { accept: &self.accept("PartialObjectMetadata"), ..Call::get(&url) })
            .await?
            .into_body();
        let (started, relist) = (Instant::now(), self.relist.clone());
        let ends = started + Duration::from_secs(WATCH_SECONDS);
        let (mut pending, mut last_heard) = (Vec::new(), started);
        loop {
            let caught_up = (last_heard + CAUGHT_UP).min(started + 10 * CAUGHT_UP);
            let frame = tokio::select! {
                biased;
                () = relist.notified() => return Ok(false),
                () = tokio::time::sleep_until(caught_up), if is_behind => {
                    is_behind = false;
                    self.sink.send(Signal::Resumed).await;
                    continue;
                }
                frame = body.frame() => frame,
                () = tokio::time::sleep_until(ends.max(last_heard) + WATCH_MARGIN) => return Err(self.client.unreachable("a watch went silent")),
            };
            let Some(frame) = frame else { break };
            let Ok(data) = frame.map_err(|_| self.client.unreachable("a watch was cut"))?.into_data() else { continue };
            last_heard = Instant::now();
            pending.extend_from_slice(&data);
            let Some(last_break) = data.iter().rposition(|byte| *byte == b'\n') else { continue };
            let complete = pending.len() - (data.len() - last_break - 1);
            self.deliver(&pending[..complete], version).await?;
            pending.drain(..complete);
        }
        if started.elapsed() < CAUGHT_UP {
            return Err(self.client.unreachable("it closed a watch at once"));
        }
        // A change to a CRD closes its watches, and changes how stored objects read without any event.
        let was_cut_short = Instant::now() + WATCH_MARGIN < ends;
        Ok(!(was_cut_short && self.collection.kind == SUBSCRIPTIONS))
    }

    async fn deliver(&mut self, lines: &[u8], version: &mut String) -> Result<(), HubError> {
        let (mut changes, mut result) = (Vec::new(), Ok(()));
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
                "DELETED" => changes.push((object.metadata.key(), self.collection.kind.removal())),
                _ => changes.push(self.change(&object)),
            }
        }
        if !changes.is_empty() {
            self.sink.send(Signal::Changes(changes)).await;
        }
        result
    }
}

/// An item whose metadata cannot be read is left out; it must not hold up the rest.
fn decode_page(body: &[u8]) -> Option<(PageMetadata, Vec<Object<'_>>)> {
    let body = str::from_utf8(body).ok()?;
    if let Ok(page) = serde_json::from_str::<Page<Object>>(body) {
        return Some((page.metadata, page.items.unwrap_or_default()));
    }
    let page: Page<Part> = serde_json::from_str(body).ok()?;
    Some((page.metadata, page.items.unwrap_or_default().into_iter().filter_map(Part::decode).collect()))
}

#[test]
fn one_undecodable_object_does_not_fail_its_page() {
    let page =
        br#"{"metadata": {}, "items": [{"metadata": {"name": 7}}, {"metadata": {"name": "good"}, "status": 7}]}"#;
    let names: Option<Vec<Key>> =
        decode_page(page).map(|(_, objects)| objects.iter().map(|object| object.metadata.key()).collect());
    assert_eq!(names, Some(vec![Key::new("", "good")]));
}
