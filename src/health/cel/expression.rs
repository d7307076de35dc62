//! One CEL expression under limits. The `cel` crate has no cost limit, so every loop is
//! rewritten to pay for its range before it runs.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicI64, Ordering},
    },
};

use cel::{
    Context, Env, ExecutionError, IdedExpr, Value,
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue},
};

const MAX_SOURCE_BYTES: usize = 4096;
const MAX_NESTING: usize = 48;
/// Per object, in expression nodes times the values that they loop over.
const MAX_COST: i64 = 200_000;
/// A pattern is compiled at each call.
const COST_OF_MATCHES: i64 = 2000;
/// No CEL source can spell this name.
const CHARGE: &str = "@charge";
const VARIABLES: [&str; 3] = ["metadata", "spec", "status"];
/// Identifiers that name types and namespaces of functions.
const PREDECLARED: &str =
    "bool bytes double dyn int list map null_type string type uint optional optional_type google strings";
/// The generated parser recurses deeply. Only the pages that it touches cost memory.
const PARSER_STACK_BYTES: usize = 128 << 20;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

#[derive(Debug)]
pub struct Expression(IdedExpr);

impl Expression {
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(format!("longer than the limit of {MAX_SOURCE_BYTES} bytes"));
        }
        let parse = || {
            let parser = ENV.parser().max_recursion_depth(MAX_NESTING as u16).error_recovery_limit(1);
            let mut tree = parser.parse(source).map_err(|errors| {
                errors
                    .errors
                    .first()
                    .map(|e| format!("line {}, column {}: {}", e.pos.0, e.pos.1, e.msg))
                    .unwrap_or_default()
            })?;
            meter(&mut tree, &VARIABLES.map(str::to_owned), 0)?;
            Ok(Self(tree))
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, parse);
            thread.map_err(|error| error.to_string())?.join().map_err(|_| "cannot be parsed".to_owned())?
        })
    }
}

/// Checks nesting and names, makes each loop pay, and returns the cost of one pass over `node`.
fn meter(node: &mut IdedExpr, names: &[String], depth: usize) -> Result<i64, String> {
    if depth > MAX_NESTING {
        return Err(format!("nested deeper than the limit of {MAX_NESTING}"));
    }
    let sum = |children: Vec<&mut IdedExpr>, names: &[String]| -> Result<i64, String> {
        children.into_iter().try_fold(1, |cost, child| Ok(cost + meter(child, names, depth + 1)?))
    };
    match &mut node.expr {
        Expr::Ident(name) if !names.contains(name) && !PREDECLARED.split(' ').any(|known| known == name) => {
            Err(format!("unknown name {name}; a rule can read metadata, spec and status"))
        }
        Expr::Call(call) => {
            let extra = if call.func_name == "matches" { COST_OF_MATCHES } else { 0 };
            Ok(extra + sum(call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(), names)?)
        }
        Expr::Select(select) => sum(vec![&mut select.operand], names),
        Expr::List(list) => sum(list.elements.iter_mut().collect(), names),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => Some([&mut entry.key, &mut entry.value]),
                EntryExpr::StructField(_) => None,
            });
            sum(entries.flatten().collect(), names)
        }
        Expr::Struct(_) => Err("message types are not supported".into()),
        Expr::Comprehension(each) => {
            let bound = [each.iter_var.clone(), each.accu_var.clone()].into_iter().chain(each.iter_var2.clone());
            let inner: Vec<String> = names.iter().cloned().chain(bound).collect();
            let range = sum(vec![&mut each.iter_range, &mut each.accu_init], names)?;
            let pass = sum(vec![&mut each.loop_cond, &mut each.loop_step, &mut each.result], &inner)?;
            let price = IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Int(pass.into())) };
            let args = vec![std::mem::take(&mut each.iter_range), price];
            each.iter_range.expr = Expr::Call(CallExpr { func_name: CHARGE.into(), target: None, args });
            Ok(range + 1)
        }
        _ => Ok(1),
    }
}

/// The variables of one object, and what its expressions may still spend.
pub struct Scope {
    context: Context<'static, 'static>,
    budget: Arc<AtomicI64>,
}

impl Scope {
    pub fn new(variables: [(&str, &serde_json::Value); 3]) -> Result<Self, String> {
        let mut context = Context::with_env(ENV.clone());
        for (name, value) in variables {
            let empty = serde_json::json!({});
            context.add_variable_from_value(name, to_cel(if value.is_null() { &empty } else { value }));
        }
        let budget = Arc::new(AtomicI64::new(MAX_COST));
        let left = budget.clone();
        let charge = move |range: Value, price: i64| {
            let cost = length(&range).saturating_mul(price).saturating_add(bulk(&range));
            if left.fetch_sub(cost.min(MAX_COST + 1), Ordering::Relaxed) < cost {
                return Err(ExecutionError::function_error(CHARGE, "over budget"));
            }
            Ok(range)
        };
        context.add_function(CHARGE, charge).map_err(|error| error.to_string())?;
        Ok(Self { context, budget })
    }

    pub fn test(&self, expression: &Expression) -> Result<bool, String> {
        match self.evaluate(expression)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(format!("gave a {}, not a boolean", other.type_of())),
        }
    }

    pub fn text(&self, expression: &Expression) -> Option<String> {
        match self.evaluate(expression) {
            Ok(Value::String(text)) if !text.is_empty() => Some(text.to_string()),
            _ => None,
        }
    }

    fn evaluate(&self, expression: &Expression) -> Result<Value, String> {
        // The interpreter is young, and its input is someone else's.
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.context.resolve(&expression.0)));
        // CEL's logical operators swallow errors, so the budget is checked whatever the result.
        if self.budget.load(Ordering::Relaxed) < 0 {
            return Err(format!("exceeded the cost limit of {MAX_COST}"));
        }
        result.map_err(|_| "cannot be evaluated".to_owned())?.map_err(|error| describe(&error))
    }
}

/// Most of the library's messages quote values, and a spec can hold secrets.
fn describe(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("no such key: {key}"),
        ExecutionError::NoSuchOverload(_) | ExecutionError::UndeclaredReference(_) => error.to_string(),
        ExecutionError::FunctionError { function, .. } => format!("{function}() failed"),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => "division by zero".into(),
        ExecutionError::IndexOutOfBounds(_) => "index out of bounds".into(),
        ExecutionError::Overflow(..) => "integer overflow".into(),
        _ => "an operand has the wrong type".into(),
    }
}

fn length(range: &Value) -> i64 {
    let length = match range {
        Value::List(items) => items.len(),
        Value::Map(entries) => entries.map.len(),
        _ => 1,
    };
    length.try_into().unwrap_or(i64::MAX)
}

/// Charged too, or a chain of one-element loops could double a string at each link.
fn bulk(value: &Value) -> i64 {
    let of_bytes = |count: usize| i64::try_from(count / 16).unwrap_or(MAX_COST);
    1 + match value {
        Value::List(items) => items.iter().map(bulk).sum(),
        Value::Map(entries) => entries.map.values().map(bulk).sum(),
        Value::String(text) => of_bytes(text.len()),
        Value::Bytes(bytes) => of_bytes(bytes.len()),
        _ => 0,
    }
}

/// Whole numbers become `int`, as in Kubernetes. The library's own conversion makes them `uint`, to which 1 cannot be added.
fn to_cel(value: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Null,
        Json::Bool(holds) => Value::Bool(*holds),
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
