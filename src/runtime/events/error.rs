//! Why the event driver cannot start, or has lost its connection.

use std::{path::PathBuf, time::Duration};

use crate::report::with_causes;

/// Names the key and never its value, which may be a credential.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{key} {demand}")]
    Invalid { key: String, demand: String },
    #[error("{key}: cannot read {}: {cause}", path.display())]
    Unreadable { key: String, path: PathBuf, cause: std::io::Error },
    #[error("this build lacks the Cargo feature {0}")]
    NotBuilt(&'static str),
}

impl ConfigError {
    pub fn invalid(key: impl Into<String>, demand: impl Into<String>) -> Self {
        Self::Invalid { key: key.into(), demand: demand.into() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// Certificates and tokens are read again at each connection.
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("{}", with_causes(&**.0))]
    Transport(Box<dyn std::error::Error + Send + Sync>),
    #[error("{what} was refused: {why}")]
    Refused { what: &'static str, why: String },
    #[error("{0} timed out")]
    TimedOut(&'static str),
    #[error("no heartbeat for {0:?}")]
    Silent(Duration),
    #[error("the server closed the stream")]
    Closed,
    #[error("Maestro's REST API: {0}")]
    Maestro(Box<Self>),
    #[error("Maestro's REST API was not found at --maestro-url")]
    NotMaestro,
    #[error("Maestro lists more than the limit of {0} bundles")]
    TooManyBundles(usize),
}

impl LinkError {
    pub fn transport(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Transport(error.into())
    }
}
