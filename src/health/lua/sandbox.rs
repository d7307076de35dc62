//! Runs one script in an interpreter of its own, under limits.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use mlua::{ChunkMode, Function, HookTriggers, Lua, LuaOptions, LuaSerdeExt, SerializeOptions, StdLib, Value, VmState};

use super::error::{LuaError, MAX_INSTRUCTIONS, MAX_MEMORY_BYTES};
use crate::health::facts::Facts;

const MAX_GAPS: usize = 8;
const INSTRUCTIONS_PER_CHECK: u32 = 100;
/// A step of a library's loop, at its worst, against one of the interpreter's.
const STEPS_PER_INSTRUCTION: f64 = 20.0;
/// An operator can copy or compare a string as long as all the memory in use, so that is charged at each check.
const BYTES_PER_INSTRUCTION: usize = 256;

/// Argo CD's Lua is 5.1 with `goto`. This is 5.2, given back the functions that it lost.
/// Leaves what Argo CD gives a script with `useOpenLibs`, less all that reaches outside or escapes the limits.
const PRELUDE: &str = r#"
local is_exhausted, protected, error, rawset = ..., pcall, error, rawset
os = {time = os.time, date = os.date, difftime = os.difftime}
math.mod, math.pow = math.fmod, function(base, power) return base ^ power end
math.log10 = function(number) return math.log(number, 10) end
function table.maxn(list)
  local last = 0
  for key in pairs(list) do if type(key) == "number" and key > last then last = key end end
  return last
end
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

/// Stands between a script and a status of which only some fields were reported, and notes each other one that the
/// script touches.
const WATCH_STATUS: &str = r#"
local is_reported, has_reported_part, note_gap = ...
local behind = {}
local function watched(fields, prefix)
  local function whole() note_gap(prefix .. "*") return fields end
  local proxy = setmetatable({}, {
    __metatable = false,
    __index = function(_, key)
      local path, value = prefix .. tostring(key), fields[key]
      if is_reported(path) then return value end
      if path ~= "conditions" and has_reported_part(path) then return watched(value or {}, path .. ".") end
      note_gap(path)
      return value
    end,
    __pairs = function() return pairs(whole()) end,
    __ipairs = function() return ipairs(whole()) end,
    __len = function() return #whole() end,
  })
  behind[proxy] = whole
  return proxy
end
for _, name in ipairs({"next", "rawget", "rawlen"}) do
  local raw = _G[name]
  _G[name] = function(value, ...) return raw(behind[value] and behind[value]() or value, ...) end
end
obj.status = watched(obj.status, "")
"#;

pub fn check(source: &str) -> Result<(), LuaError> {
    let lua = Lua::new_with(StdLib::NONE, LuaOptions::new()).map_err(described)?;
    load(&lua, source).map(drop).map_err(described)
}

/// The status and the message that the script returns.
pub fn run(source: &str, object: &serde_json::Value, facts: &Facts) -> Result<(String, Option<String>), LuaError> {
    let spent = Rc::new(Cell::new(0));
    let gaps = Rc::new(RefCell::new(Vec::new()));
    let result = run_counting(source, object, facts, &spent, &gaps);
    for gap in gaps.borrow().iter() {
        facts.note_gap(gap);
    }
    if spent.get() > MAX_INSTRUCTIONS {
        return Err(LuaError::TooSlow);
    }
    result.map_err(described)?.ok_or(LuaError::NoStatus)
}

fn run_counting(
    source: &str,
    object: &serde_json::Value,
    facts: &Facts,
    spent: &Rc<Cell<u32>>,
    gaps: &Rc<RefCell<Vec<String>>>,
) -> mlua::Result<Option<(String, Option<String>)>> {
    let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::OS, LuaOptions::new())?;
    let seen = spent.clone();
    let counted = spent.clone();
    lua.load(PRELUDE).call::<()>(lua.create_function(move |_, ()| Ok(seen.get() > MAX_INSTRUCTIONS))?)?;
    let charged = spent.clone();
    lua.load(include_str!("charges.lua")).call::<()>(lua.create_function(move |_, steps: f64| {
        charged.set(charged.get().saturating_add((steps / STEPS_PER_INSTRUCTION) as u32));
        if charged.get() > MAX_INSTRUCTIONS { Err(mlua::Error::runtime("exhausted")) } else { Ok(()) }
    })?)?;
    let as_in_argo_cd = SerializeOptions::new().set_array_metatable(false).serialize_unit_to_null(false);
    lua.globals().set("obj", lua.to_value_with(object, as_in_argo_cd)?)?;

    if let Some(partial) = facts.partial() {
        let whole = partial.clone();
        let in_part = partial.clone();
        let gaps = gaps.clone();
        let note_gap = move |_: &Lua, path: String| {
            let mut gaps = gaps.borrow_mut();
            if gaps.len() < MAX_GAPS && !gaps.contains(&path) {
                gaps.push(path);
            }
            Ok(())
        };
        lua.load(WATCH_STATUS).call::<()>((
            lua.create_function(move |_, path: String| Ok(whole.has(&path)))?,
            lua.create_function(move |_, path: String| Ok(in_part.has_part_of(&path)))?,
            lua.create_function(note_gap)?,
        ))?;
    }
    let at_start = lua.used_memory();
    lua.set_memory_limit(MAX_MEMORY_BYTES)?;
    lua.set_hook(HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK), move |lua, _| {
        let for_memory =
            u32::try_from(lua.used_memory().saturating_sub(at_start) / BYTES_PER_INSTRUCTION).unwrap_or(u32::MAX);
        counted.set(counted.get().saturating_add(INSTRUCTIONS_PER_CHECK).saturating_add(for_memory));
        if counted.get() > MAX_INSTRUCTIONS { Err(mlua::Error::runtime("exhausted")) } else { Ok(VmState::Continue) }
    })?;
    let answer = match load(&lua, source)?.call(())? {
        Value::Table(answer) if !answer.is_empty() => answer,
        Value::Table(_) | Value::Nil => return Ok(Some((String::new(), None))),
        _ => return Ok(None),
    };
    let text = |name: &str| answer.raw_get::<mlua::String>(name).ok().map(|text| text.to_string_lossy());
    Ok(text("status").filter(|status| !status.is_empty()).map(|status| (status, text("message"))))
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
