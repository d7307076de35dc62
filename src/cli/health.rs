//! `statusfold health`.

use std::{path::PathBuf, sync::Arc};

use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    args::Failure,
    files,
    output::{self, Format},
    view,
};
use crate::{
    api::{json::Json, names::group_of, object::Key, rule::HealthRuleSpec, status},
    engine::ours,
    health::{Rule, Rules, judge_saved},
};

#[derive(Args)]
#[command(after_help = "Examples:
  kubectl get deployments -o yaml | statusfold health -f -
  statusfold health -f widgets.yaml --rules rule.yaml")]
pub struct Health {
    /// Files or folders of YAML or JSON; - for standard input
    #[arg(short, long, required = true, num_args = 1.., value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// HealthRules to use, as on a hub
    #[arg(long, num_args = 1.., value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// json prints one line per object
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

#[derive(Serialize)]
struct Line {
    kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    namespace: String,
    name: String,
    health: status::Health,
    reason: String,
    message: String,
}

impl Health {
    pub fn execute(self) -> Result<u8, Failure> {
        let rules = read_rules(&self.rules)?;
        let mut lines = Vec::new();
        let judge = |_: &str, object| {
            lines.push(line(&object, &rules));
            Ok(())
        };
        files::each_object(&self.filename, |_| false, judge)?;
        output::print(&match self.output {
            Some(Format::Json) => lines
                .iter()
                .map(|line| serde_json::to_string(line).map(|text| text + "\n"))
                .collect::<Result<String, _>>()?,
            Some(Format::Yaml) => output::encode(&json!(lines), Format::Yaml)?,
            format => {
                let rows = lines.into_iter().map(|line| {
                    vec![
                        line.kind,
                        Key::new(&line.namespace, &line.name).to_string(),
                        line.health.to_string(),
                        line.reason,
                        line.message,
                    ]
                });
                view::table(&["KIND", "NAME", "HEALTH", "REASON", "MESSAGE"], rows.collect(), output::style(format))
            }
        })?;
        Ok(0)
    }
}

fn line(object: &Value, rules: &Rules) -> Line {
    let verdict = judge_saved(object, rules);
    Line {
        kind: object["kind"].text().to_owned(),
        namespace: object["metadata"]["namespace"].text().to_owned(),
        name: object["metadata"]["name"].text().to_owned(),
        health: verdict.health,
        reason: verdict.reason.to_string(),
        message: verdict.message.to_string(),
    }
}

pub fn read_rules(paths: &[PathBuf]) -> Result<Rules, Failure> {
    let mut rules = Rules::default();
    if paths.is_empty() {
        return Ok(rules);
    }
    for (file, object) in files::objects(paths)? {
        let names = ours::RULES.names;
        if group_of(object["apiVersion"].text()) != names.group || object["kind"].text() != names.kind {
            continue;
        }
        let name = object["metadata"]["name"].text();
        let blame = |problem: &str| Failure::from(format!("{file}: HealthRule {name}: {problem}"));
        let spec = HealthRuleSpec::deserialize(&object["spec"]).map_err(|error| blame(&error.to_string()))?;
        // A hub would refuse a misspelt field, and the rule would silently test less.
        let known = json!(spec);
        let mut fields = object["spec"].as_object().into_iter().flatten();
        if let Some((unknown, _)) = fields.find(|(field, value)| known.get(field).is_none() && !value.is_null()) {
            return Err(blame(&format!("unknown field spec.{unknown}")));
        }
        let rule = Rule::new(name, spec);
        if let Some(problem) = rule.problem() {
            return Err(blame(&problem.to_string()));
        }
        rules.insert(name.into(), object["metadata"]["creationTimestamp"].time(), Arc::new(rule));
    }
    if rules.has_user_rules() { Ok(rules) } else { Err("--rules holds no HealthRule".into()) }
}
