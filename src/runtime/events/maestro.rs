//! Recovers the full picture from Maestro's REST API. It only ever sends GET.

use std::{convert::Infallible, time::Duration};

use http::{StatusCode, Uri};
use http_body_util::{BodyExt, Empty, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{client::legacy::connect::HttpConnector, rt::TokioExecutor};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    error::{ConfigError, LinkError},
    session::Session,
    tls::Tls,
    token::Token,
};

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 2000;
const MAX_RESPONSE_BYTES: usize = 128 << 20;
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// A new spec makes no event until its agent reports, so only a list shows it.
const LIST_EVERY: Duration = Duration::from_secs(30);

type Client = hyper_util::client::legacy::Client<HttpsConnector<HttpConnector>, Empty<&'static [u8]>>;

pub struct Maestro {
    bundles: String,
    search: String,
    tls: Tls,
    token: Option<Token>,
}

#[derive(Deserialize)]
struct Page<'a> {
    /// Required, so that the wrong server's JSON does not read as "no works".
    #[serde(rename = "kind")]
    _kind: serde::de::IgnoredAny,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Maestro {
    pub(super) fn new(url: &str, source_id: &str, tls: Option<Tls>, token: Option<Token>) -> Result<Self, ConfigError> {
        let uri = url.parse::<Uri>().ok().filter(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none() && !url.contains('@')
        });
        let uri =
            uri.ok_or_else(|| ConfigError::invalid("--maestro-url", "must look like https://maestro.example:8000"))?;
        // The token is for gRPC. Over plain HTTP it would travel in clear, and Maestro asks for none there.
        let token = if uri.scheme_str() == Some("https") { token } else { None };
        // Maestro splices the value into its query.
        if source_id.contains(['\'', '"', '\\']) {
            return Err(ConfigError::invalid("--source-id", "must not hold quotes or backslashes"));
        }
        let bundles = format!(
            "{}/api/maestro/v1/resource-bundles",
            url.trim_end_matches('/').trim_end_matches("/api/maestro/v1")
        );
        Ok(Self { bundles, search: encoded(&format!("source='{source_id}'")), tls: tls.unwrap_or_default(), token })
    }

    async fn list(&self, session: &Session) -> Result<(), LinkError> {
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(self.tls.client_config()?)
            .https_or_http()
            .enable_http1()
            .build();
        let client: Client = hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build(connector);
        session.store().begin_round(Timestamp::now());
        for number in 1.. {
            let url = format!("{}?page={number}&size={PAGE_SIZE}&orderBy=id&search={}", self.bundles, self.search);
            let body = self.get(&client, &url).await?.ok_or(LinkError::NotMaestro)?;
            let page: Page = serde_json::from_slice(&body).map_err(|_| LinkError::NotMaestro)?;
            let items = page.items.unwrap_or_default();
            for bundle in items.iter() {
                merge(bundle.get().as_bytes(), session);
            }
            if items.len() < PAGE_SIZE {
                break;
            } else if number >= MAX_PAGES {
                return Err(LinkError::TooManyBundles(MAX_PAGES * PAGE_SIZE));
            }
        }
        // Paging has no snapshot and can skip rows, so an absence is confirmed before it counts.
        let unseen = session.store().unseen();
        for key in unseen {
            match self.get(&client, &format!("{}/{}", self.bundles, encoded(&key.name))).await? {
                Some(bundle) => merge(&bundle, session),
                None => session.store().remove_if_unseen(&key),
            }
        }
        session.store().finish_list();
        Ok(())
    }

    /// `None` for 404.
    async fn get(&self, client: &Client, url: &str) -> Result<Option<Vec<u8>>, LinkError> {
        let mut request = http::Request::get(url);
        if let Some(token) = &self.token {
            request = request.header(http::header::AUTHORIZATION, token.header()?);
        }
        let call = async {
            let response = client
                .request(request.body(Empty::new()).map_err(LinkError::transport)?)
                .await
                .map_err(LinkError::transport)?;
            match response.status() {
                StatusCode::NOT_FOUND => Ok(None),
                StatusCode::OK => {
                    let body = Limited::new(response.into_body(), MAX_RESPONSE_BYTES)
                        .collect()
                        .await
                        .map_err(LinkError::transport)?;
                    Ok(Some(body.to_bytes().into()))
                }
                status => Err(LinkError::Refused { what: "a request", why: status.to_string() }),
            }
        };
        let result =
            tokio::time::timeout(CALL_TIMEOUT, call).await.unwrap_or_else(|_| Err(LinkError::TimedOut("a request")));
        result.map_err(|error| LinkError::Maestro(Box::new(error)))
    }
}

/// Lists once the subscription stands, so that nothing falls between the two, and then at intervals.
pub async fn keep_listing(maestro: Option<&Maestro>, session: &Session) -> Result<Infallible, LinkError> {
    let Some(maestro) = maestro else { return std::future::pending().await };
    session.subscribed.notified().await;
    loop {
        maestro.list(session).await?;
        tokio::time::sleep(LIST_EVERY).await;
    }
}

fn merge(bundle: &[u8], session: &Session) {
    let bundle: Value = serde_json::from_slice(bundle).unwrap_or_default();
    let mut store = session.store();
    if let Err(problem) = store.receive_item(&bundle, Timestamp::now()) {
        store.receive(Err(problem), Timestamp::now());
    }
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
