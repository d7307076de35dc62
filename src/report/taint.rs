//! Taints on clusters, and the tolerations of placements. Every hub has Kubernetes' meaning for them.

use serde_json::Value;

use crate::api::json::Json;

#[derive(Clone, Debug, PartialEq)]
pub struct Taint {
    pub key: String,
    value: String,
    pub effect: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Toleration {
    /// An empty key or effect stands for any.
    of: Taint,
    takes_any_value: bool,
}

impl Taint {
    pub fn of(taint: &Value) -> Self {
        let [key, value, effect] = ["key", "value", "effect"].map(|name| taint[name].text().to_owned());
        Self { key, value, effect }
    }

    pub fn is_tolerated_by(&self, tolerations: &[Toleration]) -> bool {
        tolerations.iter().any(|Toleration { of, takes_any_value }| {
            (of.key.is_empty() || of.key == self.key)
                && (of.effect.is_empty() || of.effect == self.effect)
                && (*takes_any_value || of.value == self.value)
        })
    }
}

impl Toleration {
    /// Without those that expire: a cluster that is let in only for a while is not one that must run it.
    pub fn all_in(list: &Value) -> Vec<Self> {
        let read = |entry: &Value| Self { of: Taint::of(entry), takes_any_value: entry["operator"] == "Exists" };
        list.items().iter().filter(|entry| entry["tolerationSeconds"].is_null()).map(read).collect()
    }
}

#[test]
fn a_toleration_covers_its_own_key_value_and_effect() {
    use serde_json::json;

    let taint = Taint::of(&json!({"key": "gpu", "value": "only", "effect": "NoSchedule"}));
    for (toleration, expected) in [
        (json!({"key": "gpu", "value": "only"}), true),
        (json!({"operator": "Exists"}), true),
        (json!({"operator": "Exists", "tolerationSeconds": 300}), false),
        (json!({"key": "spot", "operator": "Exists"}), false),
        (json!({"key": "gpu", "value": "some"}), false),
        (json!({"key": "gpu", "operator": "Exists", "effect": "NoExecute"}), false),
    ] {
        assert_eq!(taint.is_tolerated_by(&Toleration::all_in(&json!([toleration]))), expected, "{toleration}");
    }
}
