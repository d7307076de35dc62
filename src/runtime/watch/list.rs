//! The list that a watch starts from. It must be current, and the API server's cache, which is far cheaper to list than
//! etcd, may lag behind.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use http_body_util::BodyExt;
use jiff::Timestamp;
use serde_json::Value;

use super::{
    Watch,
    decoder::{ListDecoder, ListMetadata},
    is_at_least,
};
use crate::{
    api::{
        HubError,
        json::Json,
        object::{Key, Object},
    },
    engine::{Narrowing, Role, Signal, back_off},
    runtime::client::Call,
};

const LIST_TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_PAGE_ITEMS: &str = "100";
const PAGE_ITEMS: &str = "500";
const CHANGES_PER_SIGNAL: usize = 50;
const TRIES_PER_PAGE: usize = 5;
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
/// Past this many, a scan of etcd is as cheap as a read of each.
const MAX_CHECKED: usize = 2000;
const CHECKS_AT_ONCE: usize = 8;

impl Watch {
    /// Returns the version to watch from.
    pub(super) async fn list(&mut self) -> Result<String, HubError> {
        let started = Timestamp::now();
        let Narrowing { namespace, labels, .. } = &self.collection.narrowing;
        let is_a_scan = self.collection.kind.spec.role == Role::Report && namespace.is_empty() && !labels.is_empty();
        let few = if self.is_for_one && is_a_scan { self.list_few().await? } else { None };
        let version = match few {
            Some(version) => version,
            None => self.list_all().await?,
        };
        self.sink.send(Signal::Listed(started)).await;
        Ok(version)
    }

    async fn list_all(&mut self) -> Result<String, HubError> {
        self.sink.send(Signal::Listing).await;
        let mut page = self.page(&[("limit", FIRST_PAGE_ITEMS)], |_| ()).await?;
        if !page.r#continue.is_empty() && self.cache_has_reached(&page.resource_version).await {
            self.sink.send(Signal::Listing).await;
            let cached = [("resourceVersion", &*page.resource_version), ("resourceVersionMatch", "NotOlderThan")];
            page = self.page(&cached, |_| ()).await?;
        }
        while !page.r#continue.is_empty() {
            page = self.page(&[("limit", PAGE_ITEMS), ("continue", &page.r#continue)], |_| ()).await?;
        }
        Ok(page.resource_version)
    }

    /// etcd finds labels only by reading every object of the kind. So the cache finds them, and where it cannot be shown
    /// to be current, etcd confirms each. A report that the cache lacks is missed by its application until the watch
    /// brings it. `None` if the cache is behind.
    async fn list_few(&mut self) -> Result<Option<String>, HubError> {
        let current = self.current_version().await?;
        self.sink.send(Signal::Listing).await;
        let mut found = Vec::new();
        let note = |object: &Object| found.push((object.metadata.key(), object.metadata.resource_version.to_string()));
        let page = self.page(&[("resourceVersion", "0")], note).await?;
        let is_current = is_at_least(&page.resource_version, &current)
            || (found.len() <= MAX_CHECKED && self.are_current(found).await?);
        Ok(is_current.then_some(page.resource_version))
    }

    async fn are_current(&self, found: Vec<(Key, String)>) -> Result<bool, HubError> {
        let check = |(key, version): (Key, String)| async move {
            let list = self.metadata(&self.url_of(&Narrowing::named(&key.namespace, &key.name), &[])).await?;
            Ok(list["items"][0]["metadata"]["resourceVersion"] == version)
        };
        stream::iter(found).map(check).buffer_unordered(CHECKS_AT_ONCE).try_all(std::future::ready).await
    }

    async fn metadata(&self, url: &str) -> Result<Value, HubError> {
        let list = self.client.bytes(Call { accept: METADATA_LIST, ..Call::get(url) }).await?;
        Ok(serde_json::from_slice(&list).unwrap_or_default())
    }

    async fn version_of(&self, url: &str) -> Result<String, HubError> {
        Ok(self.metadata(url).await?["metadata"]["resourceVersion"].text().to_owned())
    }

    /// With no labels, for which etcd would be scanned. A name stays, since a role may grant no other.
    pub(super) async fn current_version(&self) -> Result<String, HubError> {
        let unlabelled = Narrowing { labels: String::new(), ..self.collection.narrowing.clone() };
        self.version_of(&self.url_of(&unlabelled, &[("limit", "1")])).await
    }

    async fn cache_has_reached(&self, version: &str) -> bool {
        let nothing =
            self.url(&[("resourceVersion", "0"), ("labelSelector", "statusfold.io/none,!statusfold.io/none")]);
        self.version_of(&nothing).await.is_ok_and(|cached| !cached.is_empty() && is_at_least(&cached, version))
    }

    /// A page that is throttled is asked for again, or a long list would never end.
    async fn page(
        &mut self,
        parameters: &[(&str, &str)],
        mut note: impl FnMut(&Object),
    ) -> Result<ListMetadata, HubError> {
        let url = self.url(parameters);
        let accept = self.accept("PartialObjectMetadataList");
        let mut tries = 1;
        let mut body = loop {
            match self.client.open(Call { accept: &accept, timeout: LIST_TIMEOUT, ..Call::get(&url) }).await {
                Err(error) if error.code() == Some(429) && tries < TRIES_PER_PAGE => {
                    let delay = back_off(tries, 0).max(error.retry_after());
                    if tries > 1 {
                        self.sink.send(Signal::Failed(error)).await;
                    }
                    tokio::time::sleep(delay).await;
                    tries += 1;
                }
                other => break other?.into_body(),
            }
        };

        let client = self.client.clone();
        let mut decoder = ListDecoder::default();
        let mut changes = Vec::new();
        let mut reduce = |watch: &mut Self, object: &Object| {
            note(object);
            watch.change(object)
        };
        while let Some(frame) = client.typed(LIST_TIMEOUT, async { body.frame().await.transpose() }).await? {
            let data = frame.data_ref().map_or(&[][..], |data| data);
            decoder
                .push(data, &mut |object| changes.push(reduce(self, object)))
                .map_err(|error| client.unreachable(error.to_string()))?;
            if changes.len() >= CHANGES_PER_SIGNAL {
                self.sink.send(Signal::Changes(std::mem::take(&mut changes))).await;
            }
        }
        let metadata = decoder.finish(&mut |object| changes.push(reduce(self, object)));
        self.sink.send(Signal::Changes(changes)).await;
        metadata.map_err(|error| client.unreachable(error.to_string()))
    }
}
