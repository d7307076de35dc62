//! The values that differ between the hub and a cluster. No status or index holds them, so they are read with the caller's own permissions.

use std::time::{Duration, Instant};

use crate::{
    api::HubError,
    engine::{Difference, Target},
    runtime::session::Session,
};

/// Unless the output is wide.
const MAX_WORKS_READ: usize = 10;
const READ_EVERY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Values {
    pub rows: Vec<Difference>,
    pub unread: usize,
    read_at: Option<Instant>,
}

impl Values {
    pub async fn refresh(&mut self, session: &Session, target: &Target, is_wide: bool) -> Result<(), HubError> {
        if self.read_at.is_some_and(|read_at| read_at.elapsed() < READ_EVERY) {
            return Ok(());
        }
        let drifted = session.engine.differences(target);
        let limit = if is_wide { usize::MAX } else { MAX_WORKS_READ };
        *self = Self { rows: Vec::new(), unread: drifted.len().saturating_sub(limit), read_at: Some(Instant::now()) };
        for read in drifted.into_iter().take(limit) {
            let Some((answer, error)) = session.reader.run(read).await else { continue };
            if let Some(error) = error {
                return Err(error);
            }
            self.rows.extend(answer.take::<Vec<Difference>>().unwrap_or_default());
        }
        Ok(())
    }
}
