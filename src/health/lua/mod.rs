//! Argo CD's health scripts: Lua that reads `obj` and returns a table with `status` and `message`.

#![cfg_attr(not(feature = "lua"), allow(dead_code))]

#[cfg(feature = "lua")]
mod sandbox;

use serde_json::{Value, json};

use super::{facts::Facts, rule::Answer};
use crate::api::status::Health;

const MAX_SOURCE_BYTES: usize = 64 << 10;
const MAX_INSTRUCTIONS: u32 = 5_000_000;
const MAX_MEMORY_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LuaError {
    #[error("longer than the limit of {} KiB", MAX_SOURCE_BYTES >> 10)]
    TooLong,
    #[error("exceeded the limit of {MAX_INSTRUCTIONS} instructions")]
    TooSlow,
    #[error("exceeded the limit of {} MiB of memory", MAX_MEMORY_BYTES >> 20)]
    TooLarge,
    #[error("{0}")]
    Failed(String),
    #[error(
        "the script must return a table whose status is Healthy, Progressing, Suspended, Degraded, Missing or Unknown"
    )]
    NoStatus,
    #[cfg(not(feature = "lua"))]
    #[error("this statusfold was built without the feature lua")]
    NotBuilt,
}

#[derive(Debug)]
pub struct Script(String);

impl Script {
    pub fn compile(source: &str) -> Result<Self, LuaError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(LuaError::TooLong);
        }
        sandbox::check(source)?;
        Ok(Self(source.to_owned()))
    }

    pub fn judge(&self, facts: &Facts) -> Result<Answer, LuaError> {
        let mut object = facts.body.as_object().cloned().unwrap_or_default();
        let has_status = facts.status.as_object().is_some_and(|status| !status.is_empty());
        object.entry("metadata").or_insert(json!({}));
        object.insert("apiVersion".into(), json!(facts.api_version));
        object.insert("kind".into(), json!(facts.kind));
        if has_status {
            object.insert("status".into(), facts.status.clone());
        }
        let (status, message) = sandbox::run(&self.0, &Value::Object(object))?;
        let health = match status.as_str() {
            "Healthy" => Health::Healthy,
            "Suspended" => Health::Suspended,
            "Progressing" | "Missing" => Health::Progressing,
            "Degraded" => Health::Degraded,
            "Unknown" => Health::Unknown,
            _ => return Err(LuaError::NoStatus),
        };
        Ok((health, message.filter(|message| !message.is_empty())))
    }
}

#[cfg(not(feature = "lua"))]
mod sandbox {
    use super::{LuaError, Value};

    pub fn check(_: &str) -> Result<(), LuaError> {
        Err(LuaError::NotBuilt)
    }

    pub fn run(_: &str, _: &Value) -> Result<(String, Option<String>), LuaError> {
        Err(LuaError::NotBuilt)
    }
}

#[cfg(all(test, feature = "lua"))]
#[test]
fn a_script_has_argo_cds_libraries_and_nothing_that_reaches_out_or_runs_for_ever() {
    let object = json!({"spec": {"size": 2, "nothing": null}});
    let status = json!({"phase": "UP"});
    let run = |source: &str| {
        let id = crate::api::status::ResourceId::new("example.com/v1", "Widget", "", "");
        Script::compile(source).and_then(|script| script.judge(&Facts::new(&id, &object, &status, None)))
    };
    let healthy_if = |test: &str| run(&format!("return {{status = ({test}) and 'Healthy' or 'Degraded'}}"));
    for test in [
        "obj.status.phase:lower() == 'up' and obj.spec.nothing == nil and obj.kind == 'Widget'",
        "math.max(obj.spec.size, 1) == 2 and table.concat({'a', 'b'}) == 'ab'",
        "require('os').time() > 0 and os.date('!%Y', 0) == '1970'",
        "not (io or debug or package or dofile or loadfile or loadstring or load or os.execute or os.getenv)",
    ] {
        assert_eq!(healthy_if(test), Ok((Health::Healthy, None)), "{test}");
    }
    assert_eq!(run("while true do end"), Err(LuaError::TooSlow));
    assert_eq!(run("while true do pcall(function() while true do end end) end"), Err(LuaError::TooSlow));
    assert_eq!(run("local s = 'x' while true do s = s .. s end"), Err(LuaError::TooLarge));
    assert!(run("for i = 1, 2 do goto next ::next:: end return {status = 'Healthy'}").is_ok());
    assert!(run("setmetatable({}, {__gc = function() while true do end end}) return {status = 'Healthy'}").is_ok());
    assert_eq!(run("return 1"), Err(LuaError::NoStatus));
    assert!(matches!(run("return obj.a.b"), Err(LuaError::Failed(why)) if why.contains(":1:")));
    assert!(matches!(run("if"), Err(LuaError::Failed(_))));
}
