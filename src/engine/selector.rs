//! Label selectors, as users write them.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde::Deserialize;
use serde_json::Value;

use crate::api::json::Json;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InvalidSelector {
    #[error("neither selector nor workName is set")]
    Missing,
    #[error("the operator {operator:?} on {key:?} needs values")]
    NoValues { operator: String, key: String },
    #[error("{0}")]
    Malformed(String),
}

pub fn parse_selector(selector: &Value) -> Result<Selector, InvalidSelector> {
    for term in selector["matchExpressions"].items() {
        let operator = term["operator"].text();
        if ["In", "NotIn"].contains(&operator) && term["values"].items().is_empty() {
            return Err(InvalidSelector::NoValues { operator: operator.into(), key: term["key"].text().into() });
        }
    }
    let selector =
        LabelSelector::deserialize(selector).map_err(|error| InvalidSelector::Malformed(error.to_string()))?;
    Selector::try_from(selector).map_err(|error| InvalidSelector::Malformed(error.to_string()))
}
