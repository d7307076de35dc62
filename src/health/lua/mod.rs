//! Argo CD's health scripts: Lua that reads `obj` and returns a table with `status` and `message`.

#![cfg_attr(not(feature = "lua"), allow(dead_code))]

mod error;
mod likely;
#[cfg_attr(not(feature = "lua"), path = "not_built.rs")]
mod sandbox;

use serde_json::{Value, json};

pub use self::error::LuaError;
use self::error::MAX_SOURCE_BYTES;
use super::{
    facts::{Answer, Facts},
    reads::Read,
};
use crate::api::status::Health;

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

    pub fn likely_reads(&self) -> Vec<Read> {
        likely::reads(&self.0)
    }

    pub fn judge(&self, facts: &Facts) -> Result<Answer, LuaError> {
        let mut object = facts.body.as_object().cloned().unwrap_or_default();
        let has_status = facts.status.as_object().is_some_and(|status| !status.is_empty());
        object.entry("metadata").or_insert(json!({}));
        object.insert("apiVersion".into(), json!(facts.api_version));
        object.insert("kind".into(), json!(facts.kind));
        if has_status || facts.is_partial() {
            object.insert("status".into(), facts.status.clone());
        }
        let (status, message) = sandbox::run(&self.0, &Value::Object(object), facts)?;
        let health = match status.as_str() {
            // Nil or an empty table says that the kind has no health.
            "Healthy" | "" => Health::Healthy,
            "Suspended" => Health::Suspended,
            "Progressing" | "Missing" => Health::Progressing,
            "Degraded" => Health::Degraded,
            "Unknown" => Health::Unknown,
            _ => return Err(LuaError::NoStatus),
        };
        Ok(Answer { health, message: message.filter(|message| !message.is_empty()) })
    }
}

#[cfg(all(test, feature = "lua"))]
#[test]
fn a_run_notes_each_unreported_field_that_it_touches() {
    let id = crate::api::status::ResourceId::new("example.com/v1", "Widget", "", "");
    let status = json!({"phase": "Up", "sync": {"state": "Done"}});
    let partial = crate::report::Partial { fields: vec!["phase".into(), "sync.state".into(), "absent".into()] };
    for (reads, gaps) in [
        ("local s = obj.status; local _ = {s.phase, s.sync.state, s.absent}", vec![]),
        ("local _ = obj['sta' .. 'tus'].message", vec!["message"]),
        ("local _ = obj.status.sync.error", vec!["sync.error"]),
        ("for _ in pairs(obj.status) do end", vec!["*"]),
        ("next(obj.status.sync)", vec!["sync.*"]),
    ] {
        let facts = Facts::new(&id, &Value::Null, &status, Some(&partial));
        Script::compile(&format!("{reads}; return {{status = 'Healthy'}}")).unwrap().judge(&facts).unwrap();
        assert_eq!(facts.gaps(), gaps, "{reads}");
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
    let healthy = Ok(Answer { health: Health::Healthy, message: None });
    let healthy_if = |test: &str| run(&format!("return {{status = ({test}) and 'Healthy' or 'Degraded'}}"));
    for test in [
        "obj.status.phase:lower() == 'up' and obj.spec.nothing == nil and obj.kind == 'Widget'",
        "math.max(obj.spec.size, 1) == 2 and table.concat({'a', 'b'}) == 'ab'",
        "require('os').time() > 0 and os.date('!%Y', 0) == '1970'",
        "not (io or debug or package or dofile or loadfile or loadstring or load or os.execute or os.getenv)",
    ] {
        assert_eq!(healthy_if(test), healthy, "{test}");
    }
    assert_eq!(run("while true do end"), Err(LuaError::TooSlow));
    assert_eq!(run("while true do pcall(function() while true do end end) end"), Err(LuaError::TooSlow));
    for source in [
        "string.rep('x', 60000):match('(.*)error: (.*)')",
        "string.rep('a', 300):find('a*a*a*a*a*b')",
        "string.rep('', 2e9)",
        "error = function() end while true do pcall(function() while true do end end) end",
        "local s = string.rep('x', 2e6) while true do local t = s .. 'y' end",
    ] {
        assert_eq!(run(source), Err(LuaError::TooSlow), "{source}");
    }
    assert_eq!(healthy_if("(string.rep('waiting; ', 200) .. 'error: x'):match('(.*)error: (.*)')"), healthy);
    assert_eq!(run("local s = 'x' while true do s = s .. s end"), Err(LuaError::TooLarge));
    assert!(run("for i = 1, 2 do goto next ::next:: end return {status = 'Healthy'}").is_ok());
    assert!(run("setmetatable({}, {__gc = function() while true do end end}) return {status = 'Healthy'}").is_ok());
    let finalizer = "rawset = function() end setmetatable({}, {__gc = function() while true do end end})";
    assert_eq!(run(finalizer), healthy);
    let growing = "local n = -2e9 table.insert(setmetatable({}, {__len = function() n = n + 2e9 return n end}), 1, 1)";
    assert!(matches!(run(growing), Err(LuaError::Failed(why)) if why.contains("metatable")));
    assert_eq!(run("return {status = '', message = 'x'}"), Err(LuaError::NoStatus));
    assert_eq!(run("return 1"), Err(LuaError::NoStatus));
    assert!(matches!(run("return obj.a.b"), Err(LuaError::Failed(why)) if why.contains(":1:")));
    assert!(matches!(run("if"), Err(LuaError::Failed(_))));
}
