//! A HelmChart, which is the template of a Helm feed.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    api::{Reason, Text, json::Json, object::Object},
    report::{Digest, Verdict, printable, stamp_in},
};

/// The fields of a chart that decide what its releases run. Clusternet copies them into each HelmRelease.
const FIELDS: [&str; 4] = ["repo", "chart", "version", "targetNamespace"];

/// These too are copied, and a change of one makes the agent upgrade the release.
const OPTIONS: [&str; 2] = ["wait", "atomic"];

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub uid: Digest,
    /// Only `FIELDS` and `OPTIONS`.
    pub spec: Value,
    pub edited_at: Option<Timestamp>,
    pub revision: Option<Text>,
    /// Why Clusternet renders nothing from it.
    pub problem: Option<Verdict>,
}

impl Chart {
    pub fn of(object: &Object) -> Self {
        let status = object.status.value();
        let message = format!(
            "the chart was not found, so its releases stay as they were: {}",
            printable(status["reason"].text(), 180)
        );
        Self {
            uid: Digest::of(&*object.metadata.uid),
            spec: deciding_fields(&object.spec.value()),
            edited_at: object.metadata.writes().of_spec(),
            revision: stamp_in(&object.metadata.annotations.value()),
            problem: (status["phase"] == "NotFound").then(|| Verdict::degraded(Reason::ChartNotFound, message)),
        }
    }

    /// Of a release with no override.
    pub fn digest(&self) -> Digest {
        release_digest(&self.spec, &Value::Null)
    }
}

fn deciding_fields(spec: &Value) -> Value {
    let fields = FIELDS.iter().map(|name| (*name, Value::from(spec[name].text())));
    let options = OPTIONS.iter().filter(|name| spec[name] == true).map(|name| (*name, Value::from(true)));
    fields.chain(options).collect()
}

pub fn release_digest(spec: &Value, values: &Value) -> Digest {
    let values = if *values == json!({}) { &Value::Null } else { values };
    Digest::of_json(&deciding_fields(spec)).and_digest(Digest::of_json(values))
}

#[test]
fn an_option_alone_makes_another_release() {
    let digest = |spec: Value| release_digest(&spec, &Value::Null);
    let plain = digest(json!({"version": "1"}));
    assert_eq!(digest(json!({"version": "1", "wait": false})), plain);
    assert_ne!(digest(json!({"version": "1", "wait": true})), plain);
    assert_ne!(digest(json!({"version": "1", "atomic": true})), plain);
}
