//! A work's `manifestConfigs`, as they apply to one of its objects.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::api::json::Json;

pub struct Config<'a> {
    pub feedback_rules: &'a [Value],
    /// A later config has rules too, which the agent never looks at.
    pub hides_rules: bool,
    strategy: &'a Value,
}

impl<'a> Config<'a> {
    /// `meta` is the `resourceMeta` of the object's entry in the status. The first config that has a field wins.
    pub fn of(meta: &Value, configs: &'a [Value]) -> Self {
        let covers = |config: &&Value| {
            let id = &config["resourceIdentifier"];
            ["group", "resource"].iter().all(|key| id[key].text() == meta[key].text())
                && ["namespace", "name"].iter().all(|key| WildMatch::new(id[key].text()).matches(meta[key].text()))
        };
        let matching = || configs.iter().filter(covers);
        Self {
            feedback_rules: matching()
                .map(|config| config["feedbackRules"].items())
                .find(|rules| !rules.is_empty())
                .unwrap_or_default(),
            hides_rules: matching().filter(|config| !config["feedbackRules"].items().is_empty()).count() > 1,
            strategy: matching()
                .map(|config| &config["updateStrategy"])
                .find(|strategy| strategy.is_object())
                .unwrap_or(&Value::Null),
        }
    }

    pub fn is_create_only(&self) -> bool {
        self.strategy["type"] == "CreateOnly"
    }

    /// The agent sends the whole object again whenever anything in the work changes.
    pub fn is_update(&self) -> bool {
        self.strategy["type"].as_str().is_none_or(|strategy| strategy == "Update")
    }

    /// The agent only watches the object, so the manifest says nothing about it.
    pub fn is_read_only(&self) -> bool {
        self.strategy["type"] == "ReadOnly"
    }

    /// Whether the cluster may run another number of replicas than the manifest has.
    pub fn leaves_replicas_alone(&self) -> bool {
        let names_replicas =
            |path: &Value| path.text().trim_matches(['.', '/', '$']).replace('/', ".") == "spec.replicas";
        let ignores_them = |entry: &Value| {
            ["jsonPaths", "jsonPointers", "jqPathExpressions"]
                .iter()
                .any(|list| entry[list].items().iter().any(names_replicas))
        };
        self.is_read_only()
            || self.is_create_only()
            || self.strategy["serverSideApply"]["ignoreFields"].items().iter().any(ignores_them)
    }
}
