//! Evaluates expressions over the variables of one object.

use std::collections::HashMap;

use cel::{Context, ExecutionError, IdedExpr, Value};

use super::{
    error::CelError,
    functions::{self, Budget, ENV},
};

pub struct Evaluator {
    context: Context<'static, 'static>,
    budget: Budget,
}

impl Evaluator {
    pub fn new(variables: &[(&str, &serde_json::Value)]) -> Result<Self, CelError> {
        let mut context = Context::with_env(ENV.clone());
        for (name, value) in variables {
            let empty = serde_json::json!({});
            context.add_variable_from_value(*name, to_cel(if value.is_null() { &empty } else { value }));
        }
        let budget = functions::add_to(&mut context)?;
        Ok(Self { context, budget })
    }

    pub fn test(&self, expression: &IdedExpr) -> Result<bool, CelError> {
        match self.evaluate(expression)? {
            Value::Bool(is_true) => Ok(is_true),
            other => Err(CelError::NotBoolean(other.type_of().to_string())),
        }
    }

    pub fn text(&self, expression: &IdedExpr) -> Option<String> {
        match self.evaluate(expression) {
            Ok(Value::String(text)) if !text.is_empty() => Some(text.to_string()),
            _ => None,
        }
    }

    pub fn evaluate(&self, expression: &IdedExpr) -> Result<Value, CelError> {
        // The interpreter is young, and its input is someone else's.
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.context.resolve(expression)));
        // CEL's logical operators swallow errors, so the budget is checked whatever the result.
        if self.budget.is_spent() {
            return Err(CelError::TooCostly);
        }
        result.map_err(|_| CelError::Internal)?.map_err(|error| describe(&error))
    }
}

/// Most of the library's messages quote values, and a spec can hold secrets.
fn describe(error: &ExecutionError) -> CelError {
    CelError::Failed(match error {
        ExecutionError::UndeclaredReference(name) => return CelError::UnknownFunction(name.to_string()),
        ExecutionError::NoSuchKey(key) => format!("no such key: {key}"),
        ExecutionError::NoSuchOverload(_) => error.to_string(),
        ExecutionError::FunctionError { function, .. } => format!("{function}() failed"),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".into(),
        ExecutionError::IndexOutOfBounds(_) => "index out of bounds".into(),
        ExecutionError::Overflow(..) => "integer overflow".into(),
        _ => "an operand has the wrong type".into(),
    })
}

/// Whole numbers become `int`, as in Kubernetes. The library's own conversion makes them `uint`, to which 1 cannot be added.
fn to_cel(value: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Null,
        Json::Bool(is_true) => Value::Bool(*is_true),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or_default()), Value::Int)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Json::Object(members) => {
            members.iter().map(|(key, value)| (key.as_str(), to_cel(value))).collect::<HashMap<_, _>>().into()
        }
    }
}
