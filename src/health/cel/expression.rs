//! Compiles one CEL expression. The `cel` crate has no cost limit, so the expression is rewritten to pay for every loop
//! before it runs, and for every value that it builds.

use std::collections::BTreeSet;

use cel::{
    IdedExpr,
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue},
};

use super::{
    error::{CelError, MAX_NESTING, MAX_SOURCE_BYTES},
    evaluator::Evaluator,
    functions::{AT_MOST, CHARGE, ENV, MATCHES, compiled_pattern},
    reads,
};
use crate::health::reads::Read;

/// A pattern that is not a literal may have to be compiled at each call.
const COST_OF_A_NEW_PATTERN: i64 = 2000;
/// The fields at the top of an object. Any other name is taken for a slip.
pub const VARIABLES: [&str; 14] = [
    "apiVersion",
    "kind",
    "metadata",
    "spec",
    "status",
    "data",
    "binaryData",
    "rules",
    "subjects",
    "roleRef",
    "webhooks",
    "parameters",
    "provisioner",
    "subsets",
];
/// Identifiers that name types and namespaces of functions.
const PREDECLARED: &str =
    "base64 bool bytes double dyn int list map null_type string type uint optional optional_type google sets strings";
/// Their results are as large as their arguments, or larger.
const BUILDERS: &str =
    "_+_ bytes decode encode format join lowerAscii of quote replace reverse split string substring trim upperAscii";
/// `replace` and `join` multiply their arguments' sizes before the result can be charged for.
const MAX_TEXT_TO_EXPAND: i64 = 128 << 10;
const MAX_FILLER_BYTES: i64 = 64;
const MAX_NEEDLE_BYTES: i64 = 1024;
/// The generated parser recurses deeply. Only the pages that it touches cost memory.
const PARSER_STACK_BYTES: usize = 128 << 20;
/// Enough for all but the deepest expressions, under a limit on address space.
const SMALL_STACK_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub struct Expression {
    pub tree: IdedExpr,
    pub reads: BTreeSet<Read>,
}

impl Expression {
    pub fn compile(source: &str) -> Result<Self, CelError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(CelError::TooLong);
        }
        let parse = || {
            let parser = ENV.parser().max_recursion_depth(MAX_NESTING as u16).error_recovery_limit(1);
            let mut tree = parser.parse(source).map_err(|failure| match failure.errors.into_iter().next() {
                Some(error) => CelError::Syntax { line: error.pos.0, column: error.pos.1, problem: error.msg },
                None => CelError::Internal,
            })?;
            let as_written = tree.clone();
            meter(&mut tree, &VARIABLES.map(str::to_owned), 0)?;
            Ok(Self { tree, reads: reads::of(&as_written) })
        };
        std::thread::scope(|scope| {
            let spawn = |bytes| std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, parse);
            let thread = spawn(PARSER_STACK_BYTES).or_else(|_| spawn(SMALL_STACK_BYTES));
            thread.map_err(|_| CelError::Internal)?.join().map_err(|_| CelError::Internal)?
        })
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn number(value: i64) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Int(value.into())) }
}

/// Makes `node` the first argument of one of our own functions.
fn wrap(node: &mut IdedExpr, function: &str, argument: i64) {
    let args = vec![std::mem::take(node), number(argument)];
    node.expr = Expr::Call(CallExpr { func_name: function.into(), target: None, args });
}

/// Checks nesting and names, adds the charges, and returns the cost of one pass over `node`.
fn meter(node: &mut IdedExpr, names: &[String], depth: usize) -> Result<i64, CelError> {
    if depth > MAX_NESTING {
        return Err(CelError::TooDeep);
    }
    let sum = |children: Vec<&mut IdedExpr>, names: &[String]| -> Result<i64, CelError> {
        children.into_iter().try_fold(1, |cost, child| Ok(cost + meter(child, names, depth + 1)?))
    };
    let copied = |mut children: Vec<&mut IdedExpr>| -> Result<i64, CelError> {
        let cost = sum(children.iter_mut().map(|child| &mut **child).collect(), names)?;
        let computed = children.into_iter().filter(|child| !matches!(child.expr, Expr::Literal(_)));
        for child in computed {
            wrap(child, CHARGE, 0);
        }
        Ok(cost)
    };
    match &mut node.expr {
        Expr::Ident(name) if !names.contains(name) && !is_among(name, PREDECLARED) => {
            Err(CelError::UnknownName(name.clone()))
        }
        Expr::Call(call) => {
            check_exists(call)?;
            let operands = call.target.as_deref_mut().into_iter().chain(&mut call.args).collect();
            let cost = sum(operands, names)? + bound(call)?;
            // A loop that appends to its own result has paid for each item already.
            let is_appending =
                matches!(call.args.first().map(|first| &first.expr), Some(Expr::Ident(name)) if name.starts_with('@'));
            if is_among(&call.func_name, BUILDERS) && !is_appending {
                wrap(node, CHARGE, 0);
            }
            Ok(cost)
        }
        Expr::Select(select) => sum(vec![&mut select.operand], names),
        Expr::List(list) => copied(list.elements.iter_mut().collect()),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => Some([&mut entry.key, &mut entry.value]),
                EntryExpr::StructField(_) => None,
            });
            copied(entries.flatten().collect())
        }
        Expr::Struct(_) => Err(CelError::MessageType),
        Expr::Comprehension(each) => {
            let declared = [each.iter_var.clone(), each.accu_var.clone()].into_iter().chain(each.iter_var2.clone());
            let inner: Vec<String> = names.iter().cloned().chain(declared).collect();
            let range = sum(vec![&mut each.iter_range, &mut each.accu_init], names)?;
            let pass = sum(vec![&mut each.loop_cond, &mut each.loop_step, &mut each.result], &inner)?;
            wrap(&mut each.iter_range, CHARGE, pass);
            Ok(range + 1)
        }
        _ => Ok(1),
    }
}

/// The library looks a function up only when it is called, so this calls it with dummy arguments.
fn check_exists(call: &CallExpr) -> Result<(), CelError> {
    if !call.func_name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Ok(());
    }
    let target = call.target.as_ref().map(|target| match &target.expr {
        Expr::Ident(name) if is_among(name, PREDECLARED) => target.clone(),
        _ => Box::new(number(0)),
    });
    let trial = CallExpr { func_name: call.func_name.clone(), target, args: vec![number(0); call.args.len()] };
    match Evaluator::new(&[])?.evaluate(&IdedExpr { id: 0, expr: Expr::Call(trial) }) {
        Err(CelError::UnknownFunction(_)) => Err(CelError::UnknownFunction(call.func_name.clone())),
        _ => Ok(()),
    }
}

/// Bounds the functions whose cost is not that of their result. Returns what a call costs on top.
fn bound(call: &mut CallExpr) -> Result<i64, CelError> {
    match (call.func_name.as_str(), call.target.as_deref_mut(), &mut call.args[..]) {
        ("replace", Some(text), [_, filler, ..]) | ("join", Some(text), [filler]) => {
            wrap(text, AT_MOST, MAX_TEXT_TO_EXPAND);
            wrap(filler, AT_MOST, MAX_FILLER_BYTES);
            Ok(0)
        }
        // These compare at every position, a character at a time.
        ("indexOf" | "lastIndexOf", Some(text), [needle, ..]) => {
            wrap(text, CHARGE, 1);
            wrap(needle, AT_MOST, MAX_NEEDLE_BYTES);
            Ok(0)
        }
        // These take as long as their operands are large.
        (
            "contains" | "startsWith" | "endsWith" | "charAt" | "size" | "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_"
            | "_>=_" | "@in",
            target,
            operands,
        ) => {
            // A comparison with a literal takes no longer than the literal is large.
            let is_comparison = call.func_name.starts_with('_');
            if is_comparison && operands.iter().any(|operand| matches!(operand.expr, Expr::Literal(_))) {
                return Ok(0);
            }
            let target =
                target.filter(|target| !matches!(&target.expr, Expr::Ident(name) if is_among(name, PREDECLARED)));
            for operand in target.into_iter().chain(operands) {
                wrap(operand, CHARGE, 0);
            }
            Ok(0)
        }
        ("matches", Some(_), [pattern]) | ("matches", None, [_, pattern]) => {
            let cost = match &pattern.expr {
                Expr::Literal(LiteralValue::String(source)) => {
                    compiled_pattern(source).map(|_| 0).ok_or(CelError::InvalidPattern)?
                }
                _ => COST_OF_A_NEW_PATTERN,
            };
            call.args.splice(0..0, call.target.take().map(|text| *text));
            call.func_name = MATCHES.into();
            Ok(cost)
        }
        _ => Ok(0),
    }
}
