//! Stands in for the sandbox in a build without the feature `lua`.

use serde_json::Value;

use super::error::LuaError;
use crate::health::facts::Facts;

pub fn check(_: &str) -> Result<(), LuaError> {
    Err(LuaError::NotBuilt)
}

pub fn run(_: &str, _: &Value, _: &Facts) -> Result<(String, Option<String>), LuaError> {
    Err(LuaError::NotBuilt)
}
