//! Label selectors, as users write them.

use std::sync::LazyLock;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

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

/// One term of a selector as `kubectl -l` takes it, with the comma after it.
static TERM: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let set = r"\s+(?<set>in|notin)\s*\((?<values>[\w.,\s-]*)\)";
    Regex::new(&format!(
        r"^\s*(?<not>!)?\s*(?<key>[\w./-]+)(?:\s*(?<sign>==?|!=)\s*(?<value>[\w.-]*)|{set})?\s*(?:,|$)"
    ))
    .ok()
});

/// From the syntax of `kubectl -l` to that of an object's field.
pub fn selector_from_text(text: &str) -> Result<Value, InvalidSelector> {
    let mut terms = Vec::new();
    let mut rest = text;
    while !rest.trim().is_empty() || terms.is_empty() {
        let invalid =
            || InvalidSelector::Malformed(format!("expected a term such as app=shop or tier in (a,b) at {rest:?}"));
        let found = TERM.as_ref().and_then(|term| term.captures(rest)).ok_or_else(invalid)?;
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        let operator = match (part("not"), part("sign").or(part("set"))) {
            (None, None) => "Exists",
            (Some(_), None) => "DoesNotExist",
            (None, Some("!=" | "notin")) => "NotIn",
            (None, Some(_)) => "In",
            (Some(_), Some(_)) => return Err(invalid()),
        };
        let mut term = json!({"key": part("key"), "operator": operator});
        if let Some(values) = part("value").or(part("values")) {
            term["values"] = values.split(',').map(str::trim).collect();
        }
        terms.push(term);
        rest = &rest[found.get_match().end()..];
    }
    Ok(json!({"matchExpressions": terms}))
}

#[test]
fn a_selector_is_read_as_kubectl_reads_it() {
    let read =
        |text| selector_from_text(text).and_then(|selector| parse_selector(&selector)).map(|all| all.to_string()).ok();
    assert_eq!(read("a==1, b != 2,c in (x, y),!d,e").unwrap(), "a in (1),b notin (2),c in (x,y),!d,e");
    assert_eq!(["", "a=b=c", "!a=b", "a in b", "a b"].map(read), [None, None, None, None, None]);
}
