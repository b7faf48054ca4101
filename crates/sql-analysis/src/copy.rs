//! Copies of plans, and what a subquery reads from outside.

use std::collections::{BTreeMap, HashMap};

use penstock_core::Result;
use penstock_spark_values::{Column, ColumnId, Expr, ExprKind};
use penstock_sql_plan::{JoinKind, Plan};

use crate::context::Context;

/// The nodes of `plan`, but for those within a shared one.
pub fn own_nodes(plan: &Plan) -> Vec<&Plan> {
    let mut nodes = vec![plan];
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        if !matches!(node, Plan::Shared { .. }) {
            nodes.extend(node.inputs());
        }
        next += 1;
    }
    nodes
}

/// The columns that `plan` reads and does not make.
pub fn outer_columns(plan: &Plan) -> BTreeMap<ColumnId, Column> {
    let nodes = own_nodes(plan);
    let mut read = BTreeMap::new();
    for expr in nodes.iter().flat_map(|node| node.exprs()) {
        note_columns(expr, &mut read);
    }
    for column in nodes.iter().flat_map(|node| node.own_columns()) {
        read.remove(&column.id);
    }
    read
}

/// Adds the columns that `expr` reads to `read`.
pub fn note_columns(expr: &Expr, read: &mut BTreeMap<ColumnId, Column>) {
    expr.children().iter().for_each(|child| note_columns(child, read));
    match &expr.kind {
        ExprKind::Column(id, name) => {
            let data_type = expr.data_type.clone();
            read.insert(*id, Column { id: *id, name: name.clone(), data_type });
        }
        ExprKind::Lambda(lambda) => lambda.parameters.iter().for_each(|parameter| {
            read.remove(&parameter.id);
        }),
        _ => {}
    }
}

/// The same plan with columns of its own.
pub fn renewed(cx: Context<'_>, plan: &Plan) -> Result<Plan> {
    let nodes = own_nodes(plan);
    cx.spend(nodes.len())?;
    let columns = nodes.iter().flat_map(|node| node.own_columns());
    let renewals = columns.map(|column| (column.id, column.fresh())).collect();
    let mut copy = plan.clone();
    substitute(&mut copy, &renewals);
    Ok(copy)
}

/// Puts other columns in the place of some, where they are made and where they are read.
pub fn substitute(plan: &mut Plan, others: &HashMap<ColumnId, Column>) {
    let mut pending = vec![plan];
    while let Some(node) = pending.pop() {
        for expr in node.exprs_mut() {
            expr.replace(&mut |part| others.get(&part.as_column()?).map(Column::expr));
        }
        for column in listed_columns(node) {
            if let Some(other) = others.get(&column.id) {
                *column = other.clone();
            }
        }
        if let Plan::LastRound { of, .. } = node {
            *of = others.get(of).map_or(*of, |other| other.id);
        }
        pending.extend(node.inputs_mut());
    }
}

fn listed_columns(node: &mut Plan) -> Vec<&mut Column> {
    fn firsts<T>(pairs: &mut [(Column, T)]) -> impl Iterator<Item = &mut Column> {
        pairs.iter_mut().map(|pair| &mut pair.0)
    }
    match node {
        Plan::Scan(scan) => scan.request.columns.iter_mut().map(|own| &mut own.1).collect(),
        Plan::Values { columns, .. }
        | Plan::Expand { columns, .. }
        | Plan::Generate { columns, .. }
        | Plan::Union { columns, .. }
        | Plan::Shared { columns, .. }
        | Plan::Recursive { columns, .. }
        | Plan::LastRound { columns, .. }
        | Plan::Distinct { keys: columns, .. } => columns.iter_mut().collect(),
        Plan::Project { columns, .. } => firsts(columns).collect(),
        Plan::Window { functions, .. } => firsts(functions).collect(),
        Plan::Aggregate(own) => firsts(&mut own.keys).chain(firsts(&mut own.measures)).collect(),
        Plan::Sessions { session: only, .. }
        | Plan::Watermark { time: only, .. }
        | Plan::Join { kind: JoinKind::Exists(only) | JoinKind::In(only, _), .. } => vec![only],
        Plan::Join { .. } | Plan::Filter { .. } | Plan::Sort { .. } | Plan::Limit { .. } => {
            Vec::new()
        }
    }
}
