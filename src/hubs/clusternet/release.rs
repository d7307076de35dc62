//! A HelmRelease → a report. Its values can be secret, so only digests of them are kept.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::{
    chart,
    description::{OwnerLabels, dated},
};
use crate::{
    api::{Reason, annotations::REVISION, json::Json, object::Object},
    report::{Digest, FreshnessCheck, Outcome, Pool, Reading, Report, Resource, Verdict, without_secrets},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub owner: Digest,
    pub report: Report,
    /// Of its chart and values.
    pub rendered: Digest,
}

impl Release {
    pub fn of(object: &Object, pool: &mut Pool) -> Option<Self> {
        let labels = OwnerLabels::of(object)?;
        // Without the Description's name, which differs per cluster, copies can be shared.
        let name = object.metadata.name.strip_prefix(&*labels.description).unwrap_or(&object.metadata.name);
        let options = object.spec.value();
        let values = STANDARD
            .decode(options["overrides"].text())
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let spec = json!({"digest": Digest::of_json(&options).to_string()});
        let sent = pool.sent(json!({
            "apiVersion": "apps.clusternet.io/v1alpha1",
            "kind": "HelmChart",
            "metadata": {"name": name, "annotations": {REVISION: object.metadata.annotations.value()[REVISION]}},
            "spec": spec,
        }))?;

        let status = object.status.value();
        // Notes often hold passwords. Only when Helm returned no release are they its error.
        let has_release = status["version"].as_i64().is_some_and(|version| version > 0);
        let description = status["description"].as_str().filter(|text| !text.is_empty() || has_release);
        let description = description.unwrap_or(if has_release { "" } else { status["notes"].text() });
        let resource = match status["phase"].text() {
            "" => {
                let pending = Verdict::progressing(Reason::AwaitingApply, "the release has not been installed yet");
                Resource::new(pool.observe(sent, Reading::Missing(pending.clone())), Outcome::Pending(pending.into()))
            }
            phase => {
                let description = without_secrets(description, false, "HelmRelease");
                let status = json!({"phase": phase, "version": status["version"], "description": description});
                Resource::new(pool.observe(sent, Reading::Whole(status)), Outcome::Applied)
            }
        };
        Some(Self {
            owner: Digest::of(&*labels.owner),
            report: Report {
                resources: [Resource { freshness_check: FreshnessCheck::ByLooseMarker, ..resource }].into(),
                ..dated(object)
            },
            rendered: chart::release_digest(&options, &values.unwrap_or_default()),
        })
    }
}
