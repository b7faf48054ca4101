//! Moves conditions below a projection.

use penstock_core::Result;
use penstock_spark_values::{Column, Effort, Expr, ExprKind};

use super::Readers;
use crate::Plan;
use crate::optimise::exprs::{MOST_NODES, Substitution, can_fail, filtered, reads_only, size};
use crate::optimise::simplify::simplified;

/// These keep a condition from growing with each of many projections.
const MOST_ADDED_NODES: usize = 64;
const MOST_DEPTH: usize = 12;

pub fn push(
    input: Plan,
    columns: Vec<(Column, Expr)>,
    conjuncts: Vec<Expr>,
    readers: &mut Readers,
) -> Result<Plan> {
    if conjuncts.is_empty() || columns.iter().any(|(_, expr)| expr.is_volatile()) {
        return Ok(filtered(super::push(input, Vec::new(), readers)?.project(columns), conjuncts));
    }
    let (inner, own) = (Substitution::of(&columns), input.column_ids());
    let can_go_on = has_work_below(&input);
    let is_worth_repeating = |expr: &Expr| {
        size(expr) < MOST_ADDED_NODES
            && (expr.effort() <= Effort::Cheap || (can_go_on && !is_heavy(expr)))
            && reads_only(expr, &own)
    };
    let (mut moved, mut kept) = (Vec::new(), Vec::new());
    for mut conjunct in conjuncts {
        let sources = Vec::from_iter(conjunct.columns().into_iter().filter_map(|id| inner.get(id)));
        let is_renamed = sources.iter().all(|expr| expr.as_column().is_some());
        let can_grow =
            || is_renamed || (depth(&conjunct) < MOST_DEPTH && size(&conjunct) < MOST_NODES);
        // One that stays may be what keeps a later one from failing.
        let is_free = kept.is_empty() || !can_fail(&conjunct);
        if is_free && can_grow() && sources.into_iter().all(is_worth_repeating) {
            inner.apply(&mut conjunct);
            moved.extend(if is_renamed { conjunct } else { simplified(conjunct) }.conjuncts());
        } else {
            kept.push(conjunct);
        }
    }
    Ok(interleave(super::push(input, moved, readers)?, columns, kept))
}

/// Computes each column just before the first condition that reads it, and the others last.
fn interleave(mut plan: Plan, mut columns: Vec<(Column, Expr)>, conjuncts: Vec<Expr>) -> Plan {
    let mut waiting = Vec::new();
    for conjunct in conjuncts {
        let (read, mut needed) = (conjunct.columns(), Vec::new());
        for (column, expr) in &mut columns {
            if read.contains(&column.id) && expr.as_column() != Some(column.id) {
                needed.push((column.clone(), std::mem::replace(expr, column.expr())));
            }
        }
        if !needed.is_empty() {
            plan = filtered(plan, std::mem::take(&mut waiting)).with_columns(needed);
        }
        waiting.push(conjunct);
    }
    filtered(plan, waiting).project(columns)
}

/// Whether a condition could save more than the projection itself by going below it.
fn has_work_below(input: &Plan) -> bool {
    match input {
        Plan::Filter { input, .. } => has_work_below(input),
        Plan::Shared { .. } | Plan::Limit { .. } => false,
        other => !other.inputs().is_empty(),
    }
}

fn depth(expr: &Expr) -> usize {
    1 + expr.children().iter().map(depth).max().unwrap_or(0)
}

/// Parsers, regular expressions and loops over arrays.
fn is_heavy(expr: &Expr) -> bool {
    expr.has_call(&|call| {
        ["json", "csv", "regexp"].iter().any(|word| call.name.contains(word))
            || call.arguments.iter().any(|own| matches!(own.kind, ExprKind::Lambda(_)))
    })
}
