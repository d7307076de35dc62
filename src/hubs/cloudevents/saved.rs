//! Events at rest: the items of Maestro's REST API, and messages that were saved to a file.

use jiff::Timestamp;
use serde_json::Value;

use super::{
    codec::{Envelope, Malformed, Parts, STRUCTURED, Spec, key_of},
    store::Store,
};
use crate::api::json::Json;

/// A Maestro item, an MQTT message with its `userProperties` and `payload`, or a structured CloudEvent.
pub fn is_saved_event(document: &Value) -> bool {
    document["kind"] == "ResourceBundle"
        || document["userProperties"].is_object()
        || document["specversion"].is_string()
}

impl Store {
    pub fn receive_saved(&mut self, document: &Value, now: Timestamp) -> Result<(), Malformed> {
        if document["kind"] == "ResourceBundle" {
            return self.receive_item(document, now);
        }
        let mut event = Envelope {
            content_type: STRUCTURED.into(),
            data: document.to_string().into_bytes(),
            ..Envelope::default()
        };
        if let Some(properties) = document["userProperties"].as_object() {
            let attribute = |(name, value): (&String, &Value)| {
                Some((name.strip_prefix("ce-")?.to_owned(), value.text().to_owned()))
            };
            let payload = &document["payload"];
            event = Envelope {
                attributes: properties.iter().filter_map(attribute).collect(),
                content_type: document["contentType"].text().to_owned(),
                data: payload.as_str().map_or_else(|| payload.to_string(), str::to_owned).into_bytes(),
            };
        }
        let news = event.decode(&mut self.pool)?;
        self.take_in(news, now);
        Ok(())
    }

    /// One resource bundle of Maestro's REST API.
    pub fn receive_item(&mut self, bundle: &Value, now: Timestamp) -> Result<(), Malformed> {
        let key = key_of(bundle["consumer_name"].text(), bundle["id"].text())?;
        let status = &bundle["status"];
        let parts = Parts {
            metadata: &bundle["metadata"],
            manifests: &bundle["manifests"],
            configs: &bundle["manifest_configs"],
            status,
            entries: status["resourceStatus"].items(),
        };
        let sequence = status["SequenceID"].text().parse().unwrap_or(0);
        let update = parts.update(key, sequence, status["ObservedVersion"].as_i64().unwrap_or(0), &mut self.pool);
        let spec =
            Spec { version: bundle["version"].as_i64().unwrap_or(0), is_deleting: !bundle["deleted_at"].is_null() };
        self.apply(update, Some(spec), now);
        Ok(())
    }
}
