//! How much of a CTE runs once for all its readers.
//!
//! Spark runs it again for each reader, so a reader's filter keeps rows from the columns that only
//! it reads. A shared plan computes the columns of any reader for the rows of all.

use penstock_spark_values::{ColumnId, Expr, Type};
use penstock_sql_plan::Plan;

use crate::copy::{outer_columns, own_nodes};
use crate::is_streaming;

/// A plan of so few scans, filters and projections runs again for each read, with its own filters.
const CHEAP_NODES: usize = 8;
/// A larger plan is shared even if it may need a guard, or a chain of CTEs would double at each.
const MOST_REPEATED_NODES: usize = 64;

/// The calls that fail on values which queries commonly filter out first.
const GUARDED_CALLS: [&str; 11] = [
    "/",
    "%",
    "div",
    "pmod",
    "[]",
    "element_at",
    "make_date",
    "raise_error",
    "to_number",
    "to_timestamp",
    "unix_timestamp",
];

/// Shares the parts of `plan` that lie below all columns which may need a guard.
pub fn for_readers(mut plan: Plan) -> Plan {
    if !is_worth_sharing(&plan) {
        return plan;
    }
    let nodes = own_nodes(&plan);
    // All readers must see the same draws, and the same rows of an unordered limit.
    let is_single =
        is_volatile(&plan) || matches!(plan, Plan::Limit { .. } | Plan::Recursive { .. });
    if is_single || nodes.len() > MOST_REPEATED_NODES || !nodes.into_iter().any(may_need_guard) {
        return plan.share();
    }
    for input in plan.inputs_mut() {
        *input = for_readers(input.take());
    }
    plan
}

fn is_volatile(node: &Plan) -> bool {
    node.exprs().into_iter().any(Expr::is_volatile)
}

fn may_need_guard(node: &Plan) -> bool {
    let is_risky = |expr: &Expr| {
        expr.has_call(&|call| match (&*call.name, &call.arguments[..]) {
            ("cast", [only]) => only.data_type == Type::String,
            (name, _) => {
                let is_variant = |rest: &str| rest.is_empty() || rest.starts_with('[');
                GUARDED_CALLS.iter().any(|own| name.strip_prefix(own).is_some_and(is_variant))
            }
        })
    };
    !matches!(node, Plan::Filter { .. } | Plan::Join { .. } | Plan::Values { .. })
        && node.exprs().into_iter().any(is_risky)
}

fn is_worth_sharing(plan: &Plan) -> bool {
    let nodes = own_nodes(plan);
    let is_cheap = |node: &&Plan| match node {
        Plan::Filter { .. } | Plan::Project { .. } => !is_volatile(node),
        _ => node.inputs().is_empty() || matches!(node, Plan::Shared { .. }),
    };
    let is_own = |id: &ColumnId| {
        nodes.iter().any(|node| match node {
            Plan::Recursive { columns, .. } => columns.iter().any(|own| own.id == *id),
            _ => false,
        })
    };
    (nodes.len() > CHEAP_NODES || !nodes.iter().all(is_cheap))
        && !nodes.iter().any(|node| matches!(node, Plan::LastRound { of, .. } if !is_own(of)))
        && outer_columns(plan).is_empty()
        && !is_streaming(plan)
}
