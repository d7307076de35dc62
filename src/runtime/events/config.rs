//! OCM's driver configuration file. An error names the key and never its value, which may be a credential.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::SignedDuration;
use serde_json::Value;

use super::{
    error::ConfigError,
    maestro::Maestro,
    tls::{Pem, Tls},
    token::Token,
    topics::Topics,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Mqtt,
    Grpc,
}

pub struct Driver {
    pub source_id: String,
    pub(super) client_id: String,
    pub(super) transport: Transport,
    pub(super) tls: Option<Tls>,
    pub(super) maestro: Option<Maestro>,
}

pub(super) enum Transport {
    Mqtt(Mqtt),
    Grpc(Grpc),
}

pub(super) struct Mqtt {
    pub host: String,
    pub port: u16,
    pub username: Option<String>,
    pub password: Option<String>,
    pub keep_alive_seconds: u16,
    pub dial_timeout: Duration,
    pub publish_qos: u8,
    pub subscribe_qos: u8,
    pub topics: Topics,
}

pub(super) struct Grpc {
    pub address: String,
    pub token: Option<Token>,
    /// The time between pings, and how long to wait for each.
    pub keep_alive_interval: Duration,
    pub keep_alive_timeout: Duration,
    pub heartbeat_timeout: Option<Duration>,
}

impl Driver {
    pub fn new(
        protocol: Protocol,
        config: &Value,
        source_id: &str,
        client_id: Option<&str>,
    ) -> Result<Self, ConfigError> {
        let (feature, is_built) = match protocol {
            Protocol::Mqtt => ("mqtt", cfg!(feature = "mqtt")),
            Protocol::Grpc => ("grpc", cfg!(feature = "grpc")),
        };
        if !is_built {
            return Err(ConfigError::NotBuilt(feature));
        }
        let config = Fields(config);
        let transport = match protocol {
            Protocol::Mqtt => Transport::Mqtt(config.mqtt(source_id)?),
            Protocol::Grpc => Transport::Grpc(config.grpc()?),
        };
        let has_token = matches!(transport, Transport::Grpc(Grpc { token: Some(_), .. }));
        // A broker disconnects the earlier holder of an id, and replicas share their flags.
        let suffix = &uuid::Uuid::new_v4().simple().to_string()[..8];
        let client_id = format!("{}-{suffix}", client_id.unwrap_or("statusfold"));
        Ok(Self { source_id: source_id.to_owned(), client_id, transport, tls: config.tls(has_token)?, maestro: None })
    }

    /// Recovers by listing Maestro's REST API, with the same certificates and token, rather than by resync.
    pub fn with_maestro(self, url: &str) -> Result<Self, ConfigError> {
        let Transport::Grpc(grpc) = &self.transport else {
            return Err(ConfigError::invalid("--maestro-url", "needs --work-driver=grpc"));
        };
        let maestro = Maestro::new(url, &self.source_id, self.tls.clone(), grpc.token.clone())?;
        Ok(Self { maestro: Some(maestro), ..self })
    }
}

struct Fields<'a>(&'a Value);

impl Fields<'_> {
    fn mqtt(&self, source_id: &str) -> Result<Mqtt, ConfigError> {
        let (host, port) = self.address("brokerHost")?;
        Ok(Mqtt {
            host,
            port,
            username: self.text("username")?,
            password: self.text("password")?,
            keep_alive_seconds: self.number("keepAlive", u16::MAX)?.filter(|seconds| *seconds > 0).unwrap_or(60),
            dial_timeout: self.duration("dialTimeout")?.unwrap_or(Duration::from_secs(60)),
            publish_qos: self.number("pubQoS", 2)?.unwrap_or(1),
            subscribe_qos: self.number("subQoS", 2)?.unwrap_or(1),
            topics: Topics::parse(&self.0["topics"], source_id)?,
        })
    }

    fn grpc(&self) -> Result<Grpc, ConfigError> {
        self.address("url")?;
        let token =
            self.text("token")?.map(Token::Given).or(self.text("tokenFile")?.map(|path| Token::File(path.into())));
        token.as_ref().map(Token::header).transpose()?;
        // Pings are always on, or a dead connection would look like a quiet fleet. Servers refuse them more often than every 5 s.
        let keep_alive = Fields(&self.0["keepAliveConfig"]);
        let duration = |key: &str| {
            keep_alive
                .duration(key)
                .map_err(|_| ConfigError::invalid(format!("keepAliveConfig.{key}"), "must be a duration such as 30s"))
        };
        let interval = duration("time")?.unwrap_or(Duration::from_secs(30)).max(Duration::from_secs(10));
        Ok(Grpc {
            address: self.text("url")?.unwrap_or_default(),
            token,
            keep_alive_interval: interval,
            keep_alive_timeout: duration("timeout")?.unwrap_or(Duration::from_secs(10)),
            heartbeat_timeout: self.duration("serverHealthinessTimeout")?,
        })
    }

    /// Unlike upstream, a CA alone means TLS. So does a token.
    fn tls(&self, has_token: bool) -> Result<Option<Tls>, ConfigError> {
        let ca = self.pem("ca")?;
        let certificate = self.pem("clientCert")?;
        let key = self.pem("clientKey")?;
        if certificate.is_some() != key.is_some() {
            return Err(ConfigError::invalid(
                "clientCertFile and clientKeyFile",
                "(or their Data forms) must both be set, or neither",
            ));
        }
        let tls = Some(Tls { ca, identity: certificate.zip(key) })
            .filter(|tls| has_token || tls.ca.is_some() || tls.identity.is_some());
        tls.as_ref().map(Tls::client_config).transpose()?;
        Ok(tls)
    }

    fn pem(&self, stem: &str) -> Result<Option<Pem>, ConfigError> {
        let data_key = format!("{stem}Data");
        let file_key = format!("{stem}File");
        match self.text(&data_key)? {
            Some(data) => {
                let bytes = STANDARD
                    .decode(data.split_whitespace().collect::<String>())
                    .map_err(|_| ConfigError::invalid(&data_key, "is not base64"))?;
                Ok(Some(Pem::Given(data_key, bytes)))
            }
            None => Ok(self.text(&file_key)?.map(|path| Pem::File(file_key, path.into()))),
        }
    }

    fn text(&self, key: &str) -> Result<Option<String>, ConfigError> {
        match &self.0[key] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
            _ => Err(ConfigError::invalid(key, "must be a string; put it in quotes")),
        }
    }

    fn number<N: TryFrom<u64> + PartialOrd + std::fmt::Display>(
        &self,
        key: &str,
        most: N,
    ) -> Result<Option<N>, ConfigError> {
        let parse = |value: &Value| N::try_from(value.as_u64()?).ok().filter(|number| *number <= most);
        let value = self.0.get(key).filter(|value| !value.is_null());
        value
            .map(|value| {
                parse(value)
                    .ok_or_else(|| ConfigError::invalid(key, format!("must be a whole number from 0 to {most}")))
            })
            .transpose()
    }

    fn duration(&self, key: &str) -> Result<Option<Duration>, ConfigError> {
        let parse = |value: &Value| Duration::try_from(value.as_str()?.parse::<SignedDuration>().ok()?).ok();
        let value = self.0.get(key).filter(|value| !value.is_null());
        let duration = value
            .map(|value| parse(value).ok_or_else(|| ConfigError::invalid(key, "must be a duration such as 30s")))
            .transpose()?;
        Ok(duration.filter(|duration| !duration.is_zero()))
    }

    fn address(&self, key: &str) -> Result<(String, u16), ConfigError> {
        let address = self.text(key)?.ok_or_else(|| ConfigError::invalid(key, "is required"))?;
        let parts = address.rsplit_once(':').filter(|(host, _)| !host.is_empty() && !host.contains(['/', '@']));
        let parsed =
            parts.and_then(|(host, port)| Some((host.trim_matches(['[', ']']).to_owned(), port.parse().ok()?)));
        parsed.ok_or_else(|| ConfigError::invalid(key, "must be host:port, with no scheme"))
    }
}
