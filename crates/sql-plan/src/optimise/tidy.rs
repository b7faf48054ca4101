//! Rewrites that look only at a node and its input.

use std::collections::HashMap;

use penstock_spark_values::{Column, ColumnId, Expr, ExprKind};

use super::exprs::{MOST_NODES, Substitution, is_trivial, size};
use super::simplify::{is_never_true, simplified, simplify};
use crate::Plan;

pub fn tidy(mut node: Plan) -> Plan {
    if !matches!(node, Plan::Values { .. }) {
        node.exprs_mut().into_iter().for_each(simplify);
    }
    match node {
        Plan::Filter { ref condition, .. } if is_never_true(condition) => {
            Plan::empty(node.columns())
        }
        Plan::Filter { input, condition } if condition == Expr::boolean(true) => *input,
        Plan::Project { input, columns } => project(*input, columns),
        Plan::Limit { count: Some(0), .. } => Plan::empty(node.columns()),
        Plan::Limit { input, offset, count } => limit(*input, offset, count),
        Plan::Sort { input, mut order } => {
            order.retain(|key| !matches!(key.expr.kind, ExprKind::Literal(_)));
            if order.is_empty() { *input } else { Plan::Sort { input, order } }
        }
        Plan::Union { inputs, columns } => union(inputs, columns),
        other => other,
    }
}

/// Neighbours that only give constants become one input, as each input takes a thread.
fn union(all: Vec<Plan>, columns: Vec<Column>) -> Plan {
    let mut inputs = Vec::new();
    for input in all {
        match (inputs.last_mut(), as_values(input)) {
            (Some(Plan::Values { rows, .. }), Plan::Values { rows: more, .. }) => rows.extend(more),
            (_, input) => inputs.push(input),
        }
    }
    Plan::Union { inputs, columns }
}

fn as_values(node: Plan) -> Plan {
    let is_unit = |input: &Plan| matches!(input, Plan::Values { rows, .. } if *rows == [[]]);
    match node {
        Plan::Project { input, columns }
            if is_unit(&input) && columns.iter().all(|(_, expr)| is_trivial(expr)) =>
        {
            let (columns, row) = columns.into_iter().unzip();
            Plan::Values { columns, rows: vec![row] }
        }
        other => other,
    }
}

/// Lets a table skip the files that the filter straight behind it would empty.
pub fn inform_scan(mut node: Plan) -> Plan {
    if let Plan::Filter { input, condition } = &mut node
        && let Plan::Scan(scan) = &mut **input
    {
        scan.request.filters = condition.clone().conjuncts();
        scan.request.filters.retain(|filter| !filter.is_volatile());
    }
    node
}

/// Columns are computed only for the rows that are kept.
fn limit(input: Plan, offset: u64, count: Option<u64>) -> Plan {
    match input {
        Plan::Project { input, columns } if !columns.iter().any(|own| own.1.is_volatile()) => {
            limit(*input, offset, count).project(columns)
        }
        other => Plan::Limit { input: Box::new(other), offset, count },
    }
}

fn project(input: Plan, columns: Vec<(Column, Expr)>) -> Plan {
    match input {
        Plan::Project { input, columns: inner } if can_merge(&columns, &inner) => {
            let inner = Substitution::of(&inner);
            let merge = |(column, expr): (Column, Expr)| (column, simplified(inner.applied(&expr)));
            project(*input, columns.into_iter().map(merge).collect())
        }
        _ if columns.iter().all(|(column, expr)| expr.as_column() == Some(column.id)) => {
            input.select(&Vec::from_iter(columns.into_iter().map(|own| own.0)))
        }
        _ => input.project(columns),
    }
}

/// Not if something would be computed more often, or only for some rows while it is volatile.
fn can_merge(outer: &[(Column, Expr)], inner: &[(Column, Expr)]) -> bool {
    let mut uses = HashMap::new();
    outer.iter().for_each(|(_, expr)| count_uses(expr, false, &mut uses));
    let is_nested = |column: &Column| {
        outer.iter().any(|(_, expr)| !is_trivial(expr) && expr.columns().contains(&column.id))
    };
    inner.iter().filter(|(_, expr)| !is_trivial(expr)).all(|(column, expr)| {
        match uses.get(&column.id) {
            None => true,
            Some(1) => (size(expr) < MOST_NODES / 4 && !expr.is_volatile()) || !is_nested(column),
            Some(_) => false,
        }
    })
}

/// A lambda runs many times for one row.
fn count_uses(expr: &Expr, is_in_lambda: bool, uses: &mut HashMap<ColumnId, usize>) {
    if let Some(id) = expr.as_column() {
        *uses.entry(id).or_default() += 1 + usize::from(is_in_lambda);
    }
    let is_in_lambda = is_in_lambda || matches!(expr.kind, ExprKind::Lambda(_));
    expr.children().iter().for_each(|child| count_uses(child, is_in_lambda, uses));
}
