//! Runs one script in an interpreter of its own, under limits.

use std::{cell::Cell, rc::Rc};

use mlua::{ChunkMode, Function, HookTriggers, Lua, LuaOptions, LuaSerdeExt, SerializeOptions, StdLib, Value, VmState};

use super::{LuaError, MAX_INSTRUCTIONS, MAX_MEMORY_BYTES};

const INSTRUCTIONS_PER_CHECK: u32 = 1000;

/// Argo CD's Lua is 5.1 with `goto`. This is 5.2, given back the functions that it lost.
/// Leaves what Argo CD gives a script with `useOpenLibs`, less all that reaches outside or escapes the limits.
const PRELUDE: &str = r#"
local is_exhausted, protected = ..., pcall
os = {time = os.time, date = os.date}
local modules = {os = os, string = string, table = table, math = math}
function require(name) return modules[name] or error("no module " .. tostring(name), 2) end
function print() end
unpack, table.getn = table.unpack, function(list) return #list end
local set = setmetatable
function setmetatable(object, methods)
  -- No limit applies inside a finalizer.
  if methods then rawset(methods, "__gc", nil) end
  return set(object, methods)
end
local function unless_exhausted(...)
  if is_exhausted() then error("exhausted") end
  return ...
end
function pcall(...) return unless_exhausted(protected(...)) end
function xpcall(body, handler)
  local results = {pcall(body)}
  if results[1] then return unpack(results) end
  return false, handler(results[2])
end
dofile, loadfile, load, loadstring, module, package, coroutine, newproxy, collectgarbage, string.dump = nil
"#;

pub fn check(source: &str) -> Result<(), LuaError> {
    let lua = Lua::new_with(StdLib::NONE, LuaOptions::new()).map_err(described)?;
    load(&lua, source).map(drop).map_err(described)
}

/// The status and the message that the script returns.
pub fn run(source: &str, object: &serde_json::Value) -> Result<(String, Option<String>), LuaError> {
    let spent = Rc::new(Cell::new(0));
    let result = run_counting(source, object, &spent);
    if spent.get() > MAX_INSTRUCTIONS {
        return Err(LuaError::TooSlow);
    }
    result.map_err(described)?.ok_or(LuaError::NoStatus)
}

fn run_counting(
    source: &str,
    object: &serde_json::Value,
    spent: &Rc<Cell<u32>>,
) -> mlua::Result<Option<(String, Option<String>)>> {
    let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::OS, LuaOptions::new())?;
    let (seen, counted) = (spent.clone(), spent.clone());
    lua.load(PRELUDE).call::<()>(lua.create_function(move |_, ()| Ok(seen.get() > MAX_INSTRUCTIONS))?)?;
    let as_in_argo_cd = SerializeOptions::new().set_array_metatable(false).serialize_unit_to_null(false);
    lua.globals().set("obj", lua.to_value_with(object, as_in_argo_cd)?)?;

    lua.set_memory_limit(MAX_MEMORY_BYTES)?;
    lua.set_hook(HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK), move |_, _| {
        counted.set(counted.get().saturating_add(INSTRUCTIONS_PER_CHECK));
        if counted.get() > MAX_INSTRUCTIONS { Err(mlua::Error::runtime("exhausted")) } else { Ok(VmState::Continue) }
    })?;
    let Value::Table(answer) = load(&lua, source)?.call(())? else { return Ok(None) };
    let text = |name: &str| answer.raw_get::<mlua::String>(name).ok().map(|text| text.to_string_lossy());
    Ok(text("status").map(|status| (status, text("message"))))
}

fn load(lua: &Lua, source: &str) -> mlua::Result<Function> {
    lua.load(source).set_name("=script").set_mode(ChunkMode::Text).into_function()
}

fn described(error: mlua::Error) -> LuaError {
    match error {
        mlua::Error::MemoryError(_) => LuaError::TooLarge,
        other => LuaError::Failed(other.to_string().lines().next().unwrap_or_default().to_owned()),
    }
}
