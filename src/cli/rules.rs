//! `statusfold rules`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use clap::Subcommand;
use serde_json::{Value, json};

use super::{
    args::Failure,
    files::{self, syntax},
    output,
};
use crate::{
    api::{json::Json, names::alternatives, rule::HealthRuleSpec},
    engine::ours,
    health::Rule,
};

const KEY_PREFIX: &str = "resource.customizations.health.";
const SCRIPT_FILE: &str = "health.lua";

#[derive(Subcommand)]
#[command(after_help = "Examples:
  kubectl -n argocd get configmap argocd-cm -o yaml | statusfold rules import -
  statusfold rules import resource_customizations/ > rules.yaml")]
pub enum RulesCommand {
    /// Print a HealthRule for each of Argo CD's health scripts
    Import {
        /// A saved argocd-cm, - for standard input, or a folder of GROUP/KIND/health.lua
        path: PathBuf,
    },
}

/// By group and kind.
type Scripts = BTreeMap<(String, String), String>;

impl RulesCommand {
    pub fn execute(self) -> Result<u8, Failure> {
        let Self::Import { path } = self;
        let scripts = if path.is_dir() { scripts_in_folder(&path)? } else { scripts_in_config_maps(&path)? };
        if scripts.is_empty() {
            let wanted =
                format!("a ConfigMap with keys {KEY_PREFIX}GROUP_KIND, or a folder of GROUP/KIND/{SCRIPT_FILE}");
            return Err(format!("{}: no health script found; give {wanted}", path.display()).into());
        }
        let mut text = String::new();
        let names = ours::RULES.names;
        for (group, kind, script) in with_each_kind(&scripts) {
            if format!("{group}{kind}").contains(['[', '?', '{']) {
                output::note(&format!(
                    "{group}/{kind} is left out: a HealthRule's only wildcard is *, so write a rule for each kind"
                ));
                continue;
            }
            let name = name_for(&group, &kind);
            let rule = Rule::new(&name, HealthRuleSpec { group, kind, lua: Some(script), ..HealthRuleSpec::default() });
            if let Some(problem) = rule.problem() {
                output::note(&format!("the rule {name} will not work: {problem}"));
            }
            let api_version = names.api_version();
            let object =
                json!({"apiVersion": api_version, "kind": names.kind, "metadata": {"name": name}, "spec": rule.spec()});
            text += &format!("---\n{}", serde_saphyr::to_string(&object)?);
        }
        output::print(&text)?;
        Ok(0)
    }
}

/// Each group, kind and script, with the alternatives in braces spelt out.
fn with_each_kind(scripts: &Scripts) -> Vec<(String, String, String)> {
    let mut spelt_out = Vec::new();
    for ((groups, kinds), script) in scripts {
        for group in alternatives(groups) {
            for kind in alternatives(kinds) {
                spelt_out.push((group.clone(), kind, script.clone()));
            }
        }
    }
    spelt_out
}

fn name_for(group: &str, kind: &str) -> String {
    format!("{kind}.{group}").trim_end_matches('.').replace('*', "any").to_lowercase()
}

fn scripts_in_config_maps(path: &Path) -> Result<Scripts, Failure> {
    let mut scripts = Scripts::new();
    for (file, object) in files::objects(&[path.to_owned()])?.iter().filter(|(_, object)| object["kind"] == "ConfigMap")
    {
        // The older form is one YAML map, and the only one in which a name can have a wildcard.
        let older = syntax::parse(object["data"]["resource.customizations"].text())
            .map_err(|error| format!("{file}: in resource.customizations: {error}"))?;
        for (name, settings) in older.iter().filter_map(Value::as_object).flatten() {
            if let Some(script) = settings[SCRIPT_FILE].as_str() {
                scripts.insert(split(name, '/'), script.to_owned());
            }
        }
        for (key, script) in object["data"].as_object().into_iter().flatten() {
            if let Some(name) = key.strip_prefix(KEY_PREFIX) {
                scripts.insert(split(name, '_'), script.text().to_owned());
            }
        }
    }
    Ok(scripts)
}

/// A name with no separator is a kind of the core group.
fn split(name: &str, separator: char) -> (String, String) {
    if name == "all" || name == "*" {
        return ("*".to_owned(), "*".to_owned());
    }
    let (group, kind) = name.rsplit_once(separator).unwrap_or(("", name));
    (group.to_owned(), kind.to_owned())
}

/// In these folders' names, `_` is the wildcard.
fn scripts_in_folder(root: &Path) -> Result<Scripts, Failure> {
    let mut scripts = Scripts::new();
    for (group, folder) in folders_in(root)? {
        let of_core_kind = ((String::new(), group.clone()), folder.clone());
        let of_kinds = folders_in(&folder)?.into_iter().map(|(kind, folder)| ((group.clone(), kind), folder));
        for (name, folder) in of_kinds.chain([of_core_kind]) {
            let file = folder.join(SCRIPT_FILE);
            if file.is_file() {
                scripts.insert(name, files::text(&file)?);
            }
        }
    }
    Ok(scripts)
}

fn folders_in(parent: &Path) -> Result<Vec<(String, PathBuf)>, Failure> {
    let entries: Result<Vec<_>, _> = std::fs::read_dir(parent).and_then(Iterator::collect);
    let entries = entries.map_err(|error| format!("{}: {error}", parent.display()))?;
    let folders = entries.into_iter().filter(|entry| entry.path().is_dir());
    Ok(folders.map(|entry| (entry.file_name().to_string_lossy().replace('_', "*"), entry.path())).collect())
}
