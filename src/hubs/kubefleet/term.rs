//! One term of a placement's required affinity: labels, and amounts such as a count of nodes.

use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use crate::{api::json::Json, engine::parse_selector, report::Cluster};

const SUFFIXES: [(&str, f64); 11] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("Pi", 1_125_899_906_842_624.0),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    labels: Selector,
    properties: Vec<Comparison>,
}

#[derive(Clone, Debug, PartialEq)]
struct Comparison {
    property: String,
    operator: String,
    amount: String,
}

impl Term {
    pub fn of(term: &Value) -> Option<Self> {
        let comparison = |test: &Value| Comparison {
            property: test["name"].text().to_owned(),
            operator: test["operator"].text().to_owned(),
            amount: test["values"][0].text().to_owned(),
        };
        Some(Self {
            labels: term.get("labelSelector").map_or(Ok(Selector::default()), parse_selector).ok()?,
            properties: term["propertySelector"]["matchExpressions"].items().iter().map(comparison).collect(),
        })
    }

    pub fn matches(&self, cluster: &Cluster) -> bool {
        self.labels.matches(&cluster.labels) && self.properties.iter().all(|comparison| comparison.is_met_by(cluster))
    }
}

impl Comparison {
    fn is_met_by(&self, cluster: &Cluster) -> bool {
        let Some(found) = cluster.amounts.get(&self.property) else { return false };
        // What cannot be compared rules no cluster out.
        let (Some(found), Some(wanted)) = (quantity(found), quantity(&self.amount)) else { return true };
        match self.operator.as_str() {
            "Gt" => found > wanted,
            "Ge" => found >= wanted,
            "Eq" => found == wanted,
            "Ne" => found != wanted,
            "Lt" => found < wanted,
            "Le" => found <= wanted,
            _ => true,
        }
    }
}

fn quantity(text: &str) -> Option<f64> {
    let scaled = SUFFIXES.iter().find_map(|(suffix, factor)| Some((text.strip_suffix(suffix)?, *factor)));
    let (digits, factor) = scaled.unwrap_or((text, 1.0));
    Some(digits.parse::<f64>().ok()? * factor)
}

#[test]
fn quantities_are_read_in_each_notation() {
    assert_eq!(
        ["500m", "2", "1e3", "2Ki", "many"].map(quantity),
        [Some(0.5), Some(2.0), Some(1e3), Some(2048.0), None]
    );
}
