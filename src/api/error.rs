//! Why a call to the hub's API server failed.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HubError {
    #[error(
        "cannot reach the hub at {server}: {cause}; check that it is up, and that the kubeconfig's context names it"
    )]
    Unreachable { server: String, cause: String },
    #[error("{}{}", .0.message, remedy(.0.code))]
    Refused(Refusal),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
    /// Zero unless the server asked for a pause.
    pub retry_after: Duration,
    pub is_too_large: bool,
}

fn remedy(code: u16) -> &'static str {
    if code == 401 {
        "; the hub does not accept these credentials, so log in again or check the kubeconfig"
    } else {
        ""
    }
}

impl HubError {
    pub fn refused(code: u16, message: &str) -> Self {
        Self::Refused(Refusal { code, message: message.to_owned(), ..Refusal::default() })
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            Self::Unreachable { .. } => None,
        }
    }

    pub fn code(&self) -> Option<u16> {
        self.refusal().map(|refusal| refusal.code)
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    /// The object has changed or gone. That is routine, and the watch is about to show it.
    pub fn is_conflict(&self) -> bool {
        matches!(self.code(), Some(404 | 409))
    }

    pub fn retry_after(&self) -> Duration {
        self.refusal().map_or(Duration::ZERO, |refusal| refusal.retry_after)
    }
}
