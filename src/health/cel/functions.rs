//! The functions that a rule can call beyond CEL's own, and the budget that they draw on.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock, Mutex, PoisonError,
        atomic::{AtomicI64, Ordering},
    },
};

use cel::{Context, Env, ExecutionError, Value, extensions};
use regex::{Regex, RegexBuilder};

use super::error::{CelError, MAX_COST};

// No CEL source can spell these names.
pub const CHARGE: &str = "@charge";
pub const AT_MOST: &str = "@at_most";
pub const MATCHES: &str = "@matches";

const MAX_CACHED_PATTERNS: usize = 64;
const MAX_PATTERN_BYTES: usize = 256 << 10;

pub static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // Adding an extension fails only on a name that is taken. A test calls a function of each extension.
    let _ = env.add_extension(extensions::strings);
    let _ = env.add_extension(extensions::encoders);
    Arc::new(env)
});

static PATTERNS: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);

type List = Arc<Vec<Value>>;

/// What the expressions of one object may still spend.
#[derive(Clone)]
pub struct Budget(Arc<AtomicI64>);

impl Budget {
    fn spend(&self, cost: i64) -> Result<(), ExecutionError> {
        if self.0.fetch_sub(cost.min(MAX_COST + 1), Ordering::Relaxed) < cost {
            return Err(ExecutionError::function_error(CHARGE, "over budget"));
        }
        Ok(())
    }

    pub fn is_spent(&self) -> bool {
        self.0.load(Ordering::Relaxed) < 0
    }
}

pub fn add_to(context: &mut Context) -> Result<Budget, CelError> {
    let budget = Budget(Arc::new(AtomicI64::new(MAX_COST)));
    let left = budget.clone();
    let charge = move |value: Value, price: i64| {
        left.spend(length(&value).saturating_mul(price).saturating_add(bulk(&value))).map(|()| value)
    };
    let left = budget.clone();
    let at_most = move |value: Value, limit: i64| {
        let cost = if length(&value) > limit { MAX_COST + 1 } else { 0 };
        left.spend(cost).map(|()| value)
    };
    let left = budget.clone();
    let matches = move |text: Arc<String>, source: Arc<String>| {
        left.spend(count(text.len() / 16))?;
        let pattern = compiled_pattern(&source).ok_or(ExecutionError::function_error("matches", "invalid pattern"))?;
        Ok(Value::Bool(pattern.is_match(&text)))
    };
    let of_sets = |test: fn(&[Value], &[Value]) -> bool| {
        let left = budget.clone();
        move |one: List, other: List| {
            left.spend(count(one.len().saturating_mul(other.len()))).map(|()| Value::Bool(test(&one, &other)))
        }
    };
    let added = [
        context.add_function(CHARGE, charge),
        context.add_function(AT_MOST, at_most),
        context.add_function(MATCHES, matches),
        context.add_function("sets.contains", of_sets(contains)),
        context.add_function("sets.equivalent", of_sets(|one, other| contains(one, other) && contains(other, one))),
        context.add_function("sets.intersects", of_sets(|one, other| one.iter().any(|item| other.contains(item)))),
    ];
    if added.iter().all(Result::is_ok) { Ok(budget) } else { Err(CelError::Internal) }
}

fn contains(all: &[Value], some: &[Value]) -> bool {
    some.iter().all(|item| all.contains(item))
}

/// `None` if it is invalid or too large.
pub fn compiled_pattern(source: &str) -> Option<Arc<Regex>> {
    let cache = || PATTERNS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = cache().get(source) {
        return Some(known.clone());
    }
    let pattern = RegexBuilder::new(source).size_limit(MAX_PATTERN_BYTES).dfa_size_limit(MAX_PATTERN_BYTES).build();
    let pattern = Arc::new(pattern.ok()?);
    let mut cache = cache();
    if cache.len() >= MAX_CACHED_PATTERNS {
        cache.clear();
    }
    cache.insert(source.to_owned(), pattern.clone());
    Some(pattern)
}

fn count(number: usize) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn length(value: &Value) -> i64 {
    count(match value {
        Value::List(items) => items.len(),
        Value::Map(entries) => entries.map.len(),
        Value::String(text) => text.len(),
        _ => 1,
    })
}

fn bulk(value: &Value) -> i64 {
    1 + match value {
        Value::List(items) => items.iter().map(bulk).sum(),
        Value::Map(entries) => entries.map.values().map(bulk).sum(),
        Value::String(text) => count(text.len() / 16),
        Value::Bytes(bytes) => count(bytes.len() / 16),
        Value::Opaque(opaque) => {
            opaque.downcast_ref::<cel::objects::OptionalValue>().and_then(|optional| optional.value()).map_or(0, bulk)
        }
        _ => 0,
    }
}
