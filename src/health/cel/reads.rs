//! Which parts of a status an expression reads. Any form that is not known here reads the whole value.

use std::collections::BTreeSet;

use cel::{
    IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators},
};

use crate::health::reads::Read;

pub fn of(tree: &IdedExpr) -> BTreeSet<Read> {
    let mut reads = BTreeSet::new();
    walk(tree, false, &mut reads);
    reads
}

fn walk(node: &IdedExpr, is_compound: bool, reads: &mut BTreeSet<Read>) {
    if let Some(path) = path_of(node, "status") {
        reads.insert(Read::field(&path, is_compound));
        return;
    }
    match &node.expr {
        Expr::Comprehension(each) => match searched_conditions(each) {
            Some(conditions) => {
                reads.extend(conditions);
                walk(&each.loop_step, false, reads);
            }
            None => {
                walk(&each.iter_range, true, reads);
                for child in children(node).into_iter().skip(1) {
                    walk(child, false, reads);
                }
            }
        },
        Expr::Call(call)
            if [operators::LOGICAL_AND, operators::LOGICAL_OR, operators::CONDITIONAL].contains(&&*call.func_name) =>
        {
            walk_guarded(call, reads);
        }
        _ => {
            let takes_a_list =
                [operators::INDEX, operators::OPT_INDEX, "size"].iter().any(|name| call_of(node, name).is_some());
            let is_a_search = call_of(node, operators::IN).is_some();
            for (position, child) in children(node).into_iter().enumerate() {
                walk(child, (takes_a_list && position == 0) || (is_a_search && position == 1), reads);
            }
        }
    }
}

/// A test that a path exists is no read of it where it only guards the read of something inside.
fn walk_guarded(call: &CallExpr, reads: &mut BTreeSet<Read>) {
    let mut guards = Vec::new();
    let mut guarded = BTreeSet::new();
    for (position, operand) in operands(call).into_iter().enumerate() {
        let test = match &*call.func_name {
            operators::LOGICAL_OR => call_of(operand, operators::LOGICAL_NOT).and_then(|not| not.args.first()),
            operators::CONDITIONAL if position > 0 => None,
            _ => Some(operand),
        };
        let is_a_test = |node: &&IdedExpr| matches!(&node.expr, Expr::Select(select) if select.test);
        match test.filter(is_a_test).and_then(|test| path_of(test, "status")) {
            Some(path) => guards.push(Read::field(&path, false)),
            None => walk(operand, false, &mut guarded),
        }
    }
    for guard in guards.into_iter().rev() {
        if !guarded.iter().any(|read| read.is_inside(&guard)) {
            guarded.insert(guard);
        }
    }
    reads.extend(guarded);
}

/// Of a chain such as `a && b && c`.
fn operands(call: &CallExpr) -> Vec<&IdedExpr> {
    let mut all = Vec::new();
    for argument in &call.args {
        match call_of(argument, &call.func_name).filter(|_| call.func_name != operators::CONDITIONAL) {
            Some(inner) => all.extend(operands(inner)),
            None => all.push(argument),
        }
    }
    all
}

/// A search for conditions of some types reads only those. `None` for any other loop.
fn searched_conditions(each: &ComprehensionExpr) -> Option<Vec<Read>> {
    if path_of(&each.iter_range, "status")? != ["conditions"] || each.iter_var2.is_some() {
        return None;
    }
    // This is what `exists` expands to.
    let [result, predicate] = &call_of(&each.loop_step, operators::LOGICAL_OR)?.args[..] else { return None };
    if !matches!(&result.expr, Expr::Ident(name) if *name == each.accu_var) {
        return None;
    }
    let mut members = BTreeSet::from(["status".to_owned()]);
    collect_members(predicate, &each.iter_var, &mut members)?;
    members.remove("type");
    let types = types_that_can_pass(predicate, &each.iter_var)?;
    let of_type = |name: &String| {
        Vec::from_iter(members.iter().map(|member| Read::Condition { name: name.clone(), member: member.clone() }))
    };
    Some(types.iter().flat_map(of_type).collect())
}

/// `None` if the condition is used as a whole.
fn collect_members(node: &IdedExpr, condition: &str, members: &mut BTreeSet<String>) -> Option<()> {
    match path_of(node, condition) {
        Some(path) => {
            members.insert(path.into_iter().next()?);
            Some(())
        }
        None => children(node).into_iter().try_for_each(|child| collect_members(child, condition, members)),
    }
}

/// `None` if a condition of any type may pass.
fn types_that_can_pass(predicate: &IdedExpr, condition: &str) -> Option<Vec<String>> {
    let Expr::Call(call) = &predicate.expr else { return None };
    let is_the_type = |node: &IdedExpr| path_of(node, condition).is_some_and(|path| path == ["type"]);
    match (&*call.func_name, &call.args[..]) {
        (operators::LOGICAL_AND, all) => all.iter().find_map(|operand| types_that_can_pass(operand, condition)),
        (operators::LOGICAL_OR, all) => {
            let each: Option<Vec<_>> = all.iter().map(|operand| types_that_can_pass(operand, condition)).collect();
            Some(each?.concat())
        }
        (operators::EQUALS, [left, right]) if is_the_type(left) => Some(vec![text_of(right)?]),
        (operators::EQUALS, [left, right]) if is_the_type(right) => Some(vec![text_of(left)?]),
        (operators::IN, [left, IdedExpr { expr: Expr::List(list), .. }]) if is_the_type(left) => {
            list.elements.iter().map(text_of).collect()
        }
        _ => None,
    }
}

/// The fields by which the node leads down from the variable `root`, if that is all that it does.
fn path_of(node: &IdedExpr, root: &str) -> Option<Vec<String>> {
    let (parent, field) = match &node.expr {
        Expr::Ident(name) => return (name == root).then(Vec::new),
        Expr::Select(select) => (&*select.operand, select.field.clone()),
        Expr::Call(call) => match (&*call.func_name, call.target.as_deref(), &call.args[..]) {
            (operators::OPT_SELECT | operators::INDEX | operators::OPT_INDEX, None, [parent, key]) => {
                (parent, text_of(key).filter(|key| !key.contains('.'))?)
            }
            ("orValue", Some(value), [fallback])
                if children(fallback).is_empty() && path_of(fallback, root).is_none() =>
            {
                return path_of(value, root);
            }
            _ => return None,
        },
        _ => return None,
    };
    let mut path = path_of(parent, root)?;
    path.push(field);
    Some(path)
}

fn text_of(node: &IdedExpr) -> Option<String> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.to_string()),
        _ => None,
    }
}

fn call_of<'a>(node: &'a IdedExpr, function: &str) -> Option<&'a CallExpr> {
    match &node.expr {
        Expr::Call(call) if call.func_name == function => Some(call),
        _ => None,
    }
}

fn children(node: &IdedExpr) -> Vec<&IdedExpr> {
    match &node.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => {
            let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some([&entry.key, &entry.value]),
                EntryExpr::StructField(_) => None,
            });
            entries.flatten().collect()
        }
        Expr::Comprehension(each) => {
            vec![&each.iter_range, &each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}

#[test]
fn an_expression_reads_the_paths_and_conditions_that_it_names() {
    for (source, reads) in [
        ("spec.size > 0", ""),
        ("status.?a.?b.orValue(0) == status.c", ".status.a.b .status.c"),
        ("has(status.a) && status.a.b && has(status.c)", ".status.a.b .status.c"),
        ("status.pods.all(p, p.status == 'status')", ".status.pods[]"),
        ("[status].all(s, s.ready)", ".status[]"),
        (
            "status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')",
            r#".status.conditions("Ready").status"#,
        ),
        ("status.conditions.exists(c, c.reason == 'Broken')", ".status.conditions[]"),
        ("status.conditions.all(c, c.type == 'Ready' || c.status == 'False')", ".status.conditions[]"),
        ("status.conditions.exists(c, c.type == 'Ready' ? c.status == 'False' : true)", ".status.conditions[]"),
        (
            "status.conditions.exists(c, c['type'] == 'A' && has(c.severity))",
            r#".status.conditions("A").severity .status.conditions("A").status"#,
        ),
        ("has(status.a) || status.a.b", ".status.a .status.a.b"),
        ("has(spec.size)?status.?message.orValue(false):false", ".status.message"),
    ] {
        assert_eq!(crate::health::reads::shown(super::Expression::compile(source).unwrap().reads), reads, "{source}");
    }
}
