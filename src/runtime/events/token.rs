//! The bearer token of a gRPC or Maestro connection.

use std::path::PathBuf;

use super::error::ConfigError;

#[derive(Clone)]
pub enum Token {
    Given(String),
    /// Read at each use, since mounted tokens rotate.
    File(PathBuf),
}

impl Token {
    pub fn header(&self) -> Result<String, ConfigError> {
        let token = match self {
            Self::Given(token) => token.clone(),
            Self::File(path) => std::fs::read_to_string(path).map_err(|cause| ConfigError::Unreadable {
                key: "tokenFile".into(),
                path: path.clone(),
                cause,
            })?,
        };
        if !token.trim().chars().all(|c| c.is_ascii_graphic()) {
            return Err(ConfigError::invalid("token or tokenFile", "has characters that a header cannot hold"));
        }
        Ok(format!("Bearer {}", token.trim()))
    }
}
