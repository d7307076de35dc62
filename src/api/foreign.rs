//! What others wrote in a status that we replace whole.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{Text, json::Json, status::OUR_CONDITIONS};

const CONDITIONS: &str = "conditions";
const OUR_MEMBERS: [&str; 10] = [
    "observedGeneration",
    "summary",
    CONDITIONS,
    "completedReleases",
    "aggregatedStatuses",
    "omittedFeeds",
    "knownClusters",
    "ledger",
    "revision",
    "history",
];

/// The members and conditions of a status that are not ours, such as the scheduler's, as JSON that is never reinterpreted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ForeignStatus(Text);

impl ForeignStatus {
    pub fn of(status: &str) -> Self {
        let mut members = members_of(status);
        let mut conditions = conditions_in(&members);
        conditions.retain(|condition| {
            let condition: Value = serde_json::from_str(condition.get()).unwrap_or_default();
            !OUR_CONDITIONS.contains(&condition["type"].text())
        });
        members.retain(|name, _| !OUR_MEMBERS.contains(&name.as_str()));
        Self(encode(members, &conditions).get().into())
    }

    pub fn json(&self) -> &str {
        &self.0
    }

    /// The JSON of the whole status.
    pub fn with(&self, ours: &impl Serialize) -> Box<RawValue> {
        let ours = serde_json::to_string(ours).unwrap_or_default();
        let mut members = members_of(&ours);
        let foreign = members_of(&self.0);
        let conditions = [conditions_in(&members), conditions_in(&foreign)].concat();
        members.extend(foreign);
        encode(members, &conditions)
    }
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

fn members_of(status: &str) -> Members<'_> {
    serde_json::from_str(status).unwrap_or_default()
}

fn conditions_in<'a>(members: &Members<'a>) -> Vec<&'a RawValue> {
    members.get(CONDITIONS).and_then(|list| serde_json::from_str(list.get()).ok()).unwrap_or_default()
}

fn encode(members: Members, conditions: &[&RawValue]) -> Box<RawValue> {
    let list = to_raw_value(conditions).unwrap_or_default();
    // The new binding has a shorter lifetime, so that it can borrow `list`.
    let mut members: Members = members;
    if !conditions.is_empty() {
        members.insert(CONDITIONS.to_owned(), &list);
    }
    to_raw_value(&members).unwrap_or_default()
}

#[test]
fn every_field_of_ours_is_told_from_foreign_ones() {
    let ours = schemars::schema_for!(super::status::FoldedStatus).to_value()["properties"].take();
    assert_eq!(ForeignStatus::of(&ours.to_string()).json(), "{}");
    assert_eq!(
        ForeignStatus::of(r#"{"summary":1,"specHash":18446744073709551616}"#).json(),
        r#"{"specHash":18446744073709551616}"#
    );
}
