//! Rules for the kinds that the generic rule misreads, in a file for each project. A user's HealthRule wins.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::Rule;
use crate::api::{rule::HealthRuleSpec, status::ResourceId};

macro_rules! projects {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!($name, ".yaml")))),*] };
}

/// Their controllers write no status before the first run, or for a sidecar.
pub fn may_lack_a_status(id: &ResourceId) -> bool {
    matches!((id.group(), &*id.kind), ("argoproj.io", "CronWorkflow") | ("opentelemetry.io", "OpenTelemetryCollector"))
}

const PROJECTS: &[(&str, &str)] = projects![
    "argo",
    "capi",
    "cert-manager",
    "cnpg",
    "crossplane",
    "eso",
    "flagger",
    "flink",
    "flux",
    "gateway",
    "karmada",
    "karpenter",
    "keda",
    "knative",
    "kruise",
    "kserve",
    "kubevela",
    "kubevirt",
    "kyverno",
    "minio",
    "ocm",
    "olm",
    "openshift",
    "otel",
    "prometheus",
    "rabbitmq",
    "rook",
    "spark",
    "zalando"
];

/// A test checks that each file parses and that each rule compiles.
static RULES: LazyLock<Vec<Arc<Rule>>> =
    LazyLock::new(|| PROJECTS.iter().flat_map(|(project, yaml)| rules_in(project, yaml).unwrap_or_default()).collect());

#[derive(Deserialize)]
struct Entry {
    group: String,
    kinds: Vec<String>,
    /// The fields of a HealthRule's spec, but for its group and kind.
    rule: serde_json::Value,
}

fn rules_in(project: &str, yaml: &str) -> Option<Vec<Arc<Rule>>> {
    let mut rules = Vec::new();
    for Entry { group, kinds, mut rule } in serde_saphyr::from_str::<Vec<Entry>>(yaml).ok()? {
        for kind in kinds {
            let name = format!("{project}-{}", kind.to_lowercase());
            rule["group"] = group.as_str().into();
            rule["kind"] = kind.into();
            rules.push(Arc::new(Rule::bundled(&name, HealthRuleSpec::deserialize(&rule).ok()?)));
        }
    }
    Some(rules)
}

pub fn find(id: &ResourceId) -> Option<&'static Arc<Rule>> {
    RULES.iter().find(|rule| rule.is_exactly_for(id.group(), &id.kind))
}

#[test]
fn every_file_is_listed_and_every_rule_in_it_compiles() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/health/bundled")).unwrap();
    assert_eq!(files.count(), PROJECTS.len() + 1);
    for (project, yaml) in PROJECTS {
        for rule in rules_in(project, yaml).expect(project) {
            assert_eq!(rule.problem(), None, "{}", rule.name());
        }
    }
}
