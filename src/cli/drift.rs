//! KubeFleet's differing values. No status or index holds them, so they are read with the caller's own permissions.

use std::time::{Duration, Instant};

use crate::{
    api::HubError,
    engine::{Engine, Target},
    hubs::kubefleet,
    runtime::client::Client,
};

/// Unless the output is wide.
const MAX_WORKS_READ: usize = 10;
const READ_EVERY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Values {
    pub rows: Vec<(String, [String; 4])>,
    pub unread: usize,
    read_at: Option<Instant>,
}

impl Values {
    pub async fn refresh(
        &mut self,
        client: &Client,
        engine: &Engine,
        target: &Target,
        is_wide: bool,
    ) -> Result<(), HubError> {
        if self.read_at.is_some_and(|read_at| read_at.elapsed() < READ_EVERY) {
            return Ok(());
        }
        let mut drifted = engine.works_of(target);
        drifted.retain(|work| work.report.resources.iter().any(|resource| resource.drift.is_some()));
        let limit = if is_wide { usize::MAX } else { MAX_WORKS_READ };
        *self = Self { rows: Vec::new(), unread: drifted.len().saturating_sub(limit), read_at: Some(Instant::now()) };
        for work in drifted.into_iter().take(limit) {
            let collection =
                kubefleet::kinds::WORKS.names.path(&format!("{}{}", kubefleet::NAMESPACE_PREFIX, work.cluster));
            let object = client.find(&collection, &work.name).await?.unwrap_or_default();
            self.rows.extend(
                kubefleet::differing_values(&object).into_iter().map(|values| (work.cluster.to_string(), values)),
            );
        }
        Ok(())
    }
}
